//! Modular arithmetic in vectors of doubles, which hold signed integers exactly up to 2^53.
//!
//! Every number here is an integer, or the prime's reciprocal, so none is subnormal and each
//! instruction takes constant time. Bounds are on magnitudes, and p < 2^50 is the prime.
//!
//! Everything is `#[inline(always)]`, to be compiled inside `Avx2::run` or `Avx512::run`.

mod avx2;
mod avx512;
mod butterflies;
mod lanes;
mod modulus;
pub mod slices;
pub mod transform;

pub use avx2::Avx2;
pub use avx512::Avx512;
pub use modulus::Modulus;
