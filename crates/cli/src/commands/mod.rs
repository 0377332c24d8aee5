//! One module a command: its arguments, and how it words the library's answer.

pub mod bench;
mod describe;
pub mod export_private;
pub mod group;
pub mod identity;
pub mod info;
pub mod keygen;
pub mod sign;
pub mod test_biprime;
pub mod verify;
