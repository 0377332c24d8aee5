//! Big numbers, vector kernels and sieves. Internal to biprime: no interface here is stable.
//!
//! Every function takes time that depends on the widths of its operands and on moduli, which are
//! public, and never on other values, unless it has `vartime` in its name.

mod fixed_primes;
mod invert;
mod jacobi;
mod kernel;
#[cfg(target_arch = "x86_64")]
mod lanes;
mod nat;
mod ntt;
mod power;
mod reduce;
#[cfg(target_arch = "x86_64")]
mod registers;
mod residues;
mod ring;
mod rng;
mod small_primes;
mod smooth;
mod transpose;
mod trial;
pub mod valgrind;
mod vector;
mod wide_primes;
mod wiped;
mod words;
#[cfg(feature = "yardstick")]
pub mod yardstick;

pub use fixed_primes::prime_rings_above;
pub use kernel::Kernel;
pub use nat::Nat;
pub use ntt::{Field, Ntt};
pub use power::{Power, PowerOfTwo};
pub use residues::{Residues, SmallPrime};
pub use ring::Ring;
pub use rng::{Rng, Seed};
pub use smooth::{Replacement, Smooth};
pub use transpose::transpose_square;
pub use trial::TRIAL_DIVISION_LIMIT;
pub use vector::Vector;
pub use wide_primes::WidePrime;
pub use wiped::Wiped;
pub use words::{bit_field, mask, wipe};
