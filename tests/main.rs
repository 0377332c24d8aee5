//! The whole program, run as users run it, with OpenSSL as the judge.

#![allow(clippy::unwrap_used)]

mod audit;
mod bad_input;
mod bench;
mod ca;
mod cheater;
mod compute;
mod encryption;
mod faults;
mod formats;
mod fuzzed;
mod group;
mod harness;
mod keygen;
mod life;
mod limits;
mod manual;
mod meeting;
mod modulus;
mod paillier;
mod pkcs11;
mod requests;
mod servers;
mod service;
mod service_faults;
mod sign;
mod test_biprime;
mod two_party;
mod vectors;
