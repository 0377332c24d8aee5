//! Word-sized prime fields, and the negacyclic number-theoretic transform over them.

mod field;
#[cfg(target_arch = "x86_64")]
mod float;
mod path;
mod portable;
mod primes;
mod slices;
mod transform;

pub use field::Field;
pub use transform::Ntt;
