//! Batches of constant-time modular exponentiations, each with a modulus of its own.
//!
//! Moduli are public and odd. Exponents are secret, and so are bases and results. The time
//! depends on the moduli and on `exponent_bits`, a public bound on all exponents of the batch.
//!
//! Every kernel multiplies as in Montgomery, "Modular Multiplication Without Trial Division". For
//! a modulus N and a power of two R > N, a residue x is held as x·R mod N, and the product is
//!
//! ```text
//! a·b/R ≡ (a·b + q·N)/R,    where q = a·b·(−1/N) mod R makes the division exact.
//! ```
//!
//! That is below a·b/R + N. The scalar kernel then subtracts N under a mask. The vector kernels
//! leave numbers unreduced until the end, which Gueron calls almost-Montgomery multiplication in
//! "Efficient Software Implementations of Modular Exponentiation".

mod batch;
#[cfg(target_arch = "x86_64")]
mod ifma;
mod ladder;
#[cfg(target_arch = "x86_64")]
mod montgomery;
#[cfg(target_arch = "x86_64")]
mod narrow;
mod product;
mod scalar;
mod table;

use self::batch::Work;
use self::ladder::Arithmetic;
use crate::valgrind::declassify;
use crate::{Kernel, Nat};

/// `base`^`exponent` modulo `modulus`.
#[derive(Clone, Copy)]
pub struct Power<'a> {
    /// Of any size.
    pub base: &'a Nat,
    /// Below the batch's bound.
    pub exponent: &'a Nat,
    /// Odd.
    pub modulus: &'a Nat,
}

/// 2^`exponent` modulo `modulus`.
#[derive(Clone, Copy)]
pub struct PowerOfTwo<'a> {
    /// Below the batch's bound.
    pub exponent: &'a Nat,
    /// Odd.
    pub modulus: &'a Nat,
}

impl Kernel {
    /// Batches cost the least for each power when their length is a multiple of this.
    pub const LANES: usize = 8;

    /// The powers, each as wide as its modulus, computed on all threads.
    ///
    /// # Panics
    /// If a modulus is even or an exponent is longer than `exponent_bits`.
    pub fn powers(self, powers: &[Power], exponent_bits: usize) -> Vec<Nat> {
        powers.iter().for_each(|power| expect_fit(power.exponent, exponent_bits, power.modulus));
        self.batch(&ExponentBits(exponent_bits), powers)
    }

    /// As [`Self::powers`], for base 2, which needs squarings only.
    pub fn powers_of_two(self, powers: &[PowerOfTwo], exponent_bits: usize) -> Vec<Nat> {
        powers.iter().for_each(|power| expect_fit(power.exponent, exponent_bits, power.modulus));
        self.batch(&ExponentBits(exponent_bits), powers)
    }

    /// One power, in time that depends on the exponent's width.
    pub fn power(self, base: &Nat, exponent: &Nat, modulus: &Nat) -> Nat {
        self.powers(&[Power { base, exponent, modulus }], 64 * exponent.width()).remove(0)
    }
}

fn expect_fit(exponent: &Nat, exponent_bits: usize, modulus: &Nat) {
    assert!(modulus.is_odd(), "the modulus is even");
    // The bound is public, and holds.
    assert!(declassify(exponent.bits() <= exponent_bits), "the exponent exceeds its bound");
}

/// All that the powers of a batch have in common.
struct ExponentBits(usize);

impl Work<Power<'_>> for ExponentBits {
    type Output = Nat;

    fn modulus<'a>(&self, power: &'a Power) -> &'a Nat {
        power.modulus
    }

    fn run(&self, arithmetic: impl Arithmetic, powers: &[Power]) -> Vec<Nat> {
        ladder::powers(arithmetic, powers, self.0)
    }

    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code)]
    unsafe fn run_ifma(&self, powers: &[Power; 8]) -> [Nat; 8] {
        // SAFETY: the caller vouches for the instructions.
        unsafe { ifma::powers(powers, self.0) }
    }
}

impl Work<PowerOfTwo<'_>> for ExponentBits {
    type Output = Nat;

    fn modulus<'a>(&self, power: &'a PowerOfTwo) -> &'a Nat {
        power.modulus
    }

    fn run(&self, arithmetic: impl Arithmetic, powers: &[PowerOfTwo]) -> Vec<Nat> {
        ladder::powers_of_two(arithmetic, powers, self.0)
    }

    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code)]
    unsafe fn run_ifma(&self, powers: &[PowerOfTwo; 8]) -> [Nat; 8] {
        // SAFETY: the caller vouches for the instructions.
        unsafe { ifma::powers_of_two(powers, self.0) }
    }
}
