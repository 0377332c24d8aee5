//! The whole program, run as users run it, with OpenSSL as the judge.

#![allow(clippy::unwrap_used)]

mod bad_input;
mod bench;
mod formats;
mod harness;
mod keygen;
mod manual;
mod sign;
mod test_biprime;
