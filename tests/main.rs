//! The whole program, run as users run it, with OpenSSL as the judge.

#![allow(clippy::unwrap_used)]

mod audit;
mod bad_input;
mod bench;
mod ca;
mod cheater;
mod check_log;
mod compute;
mod encryption;
mod faults;
mod formats;
mod fuzzed;
mod group;
mod handover;
mod harness;
mod hints;
mod import;
mod inbox;
mod inputs;
mod keygen;
mod limits;
mod locks;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod log_faults;
mod manual;
mod meeting;
mod modulus;
mod openpgp;
mod paillier;
mod pkcs11;
mod proofs;
mod released;
mod requests;
mod retire;
mod review;
mod servers;
mod service;
mod service_faults;
mod sign;
mod ssh_and_cms;
mod sticks;
mod tables;
mod tally;
mod test_biprime;
mod two_party;
mod vectors;
mod versions;
