//! The `biprime` program.

use std::alloc::System;
use std::process::ExitCode;

use zeroizing_alloc::ZeroAlloc;

/// Our own types wipe their secrets. This also wipes the copies that libraries make.
#[global_allocator]
static ALLOCATOR: ZeroAlloc<System> = ZeroAlloc(System);

fn main() -> ExitCode {
    biprime_cli::main(std::env::args_os(), std::env::current_exe().unwrap_or("biprime".into()))
        .into()
}
