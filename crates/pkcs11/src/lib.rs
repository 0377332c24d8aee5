//! A PKCS #11 module, versions 2.40 and 3.0. Each client file in `BIPRIME_CLIENT` is one token.
//! See `docs/pkcs11.md`. Sections are those of the OASIS specification, version 3.0.
//!
//! The caller's pointers end in `tables`, `entry` and `foreign`, and `state` keeps one of
//! our own. The rest is safe code.

#[allow(unsafe_code)]
mod entry;
#[allow(unsafe_code)]
mod foreign;
mod mechanism;
mod module;
mod objects;
mod public;
mod session;
#[allow(unsafe_code)]
mod state;
#[allow(unsafe_code)]
mod tables;
mod token;

use std::alloc::System;
use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};

use cryptoki_sys::{CK_RV, CK_VERSION};
use zeroizing_alloc::ZeroAlloc;

/// Our own types wipe their secrets. This also wipes the copies that libraries make. It serves the
/// module alone, and not the program that loads it.
#[global_allocator]
static ALLOCATOR: ZeroAlloc<System> = ZeroAlloc(System);

/// The error is one of the standard's return values.
type Result<T> = std::result::Result<T, CK_RV>;

/// PKCS #11 has no way to say why, so causes go to standard error.
fn report(message: impl std::fmt::Display) {
    let text = message.to_string().replace(char::is_control, " ");
    // Past the stream's lock, which a forked child may find held.
    #[cfg(unix)]
    let stream =
        std::os::fd::AsFd::as_fd(&std::io::stderr()).try_clone_to_owned().map(std::fs::File::from);
    #[cfg(not(unix))]
    let stream = std::io::Result::Ok(std::io::stderr());
    _ = stream.and_then(|mut stream| stream.write_all(format!("biprime: {text}\n").as_bytes()));
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The standard's strings are padded with blanks, and have no terminator.
fn padded<const N: usize>(text: &str) -> [u8; N] {
    std::array::from_fn(|at| text.as_bytes().get(at).copied().unwrap_or(b' '))
}

fn own_version() -> CK_VERSION {
    let major = env!("CARGO_PKG_VERSION_MAJOR").parse().unwrap_or(0);
    let minor = env!("CARGO_PKG_VERSION_MINOR").parse().unwrap_or(0);
    CK_VERSION { major, minor }
}
