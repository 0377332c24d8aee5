//! The `biprime` program.

use std::process::ExitCode;

fn main() -> ExitCode {
    biprime_cli::main(std::env::args_os(), std::env::current_exe().unwrap_or("biprime".into()))
        .into()
}
