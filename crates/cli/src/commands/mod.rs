//! One module a command: its arguments, and how it words the library's answer.

pub mod approve;
pub mod audit;
pub mod ca;
pub mod client;
pub mod combine;
pub mod compute;
pub mod coordinator;
pub mod decrypt;
pub mod export_private;
pub mod group;
pub mod handover;
pub mod identity;
pub mod import;
pub mod info;
pub mod install;
pub mod jwt;
pub mod keygen;
pub mod modulus;
pub mod paillier;
pub mod public;
pub mod relock;
pub mod retire;
pub mod serve;
pub mod sign;
pub mod test_biprime;
pub mod verify;
