//! Batches of constant-time modular powers, each with a modulus of its own.
//!
//! Moduli are public and odd. Exponents are secret, and so are bases and results. The time
//! depends on the moduli and on `exponent_bits`, a public bound on all exponents of the batch.

#[cfg(target_arch = "x86_64")]
mod ifma;
#[cfg(target_arch = "x86_64")]
mod montgomery;
mod table;

use crypto_bigint::modular::{BoxedMontyForm, BoxedMontyParams};
use rayon::prelude::*;
use zeroize::Zeroizing;

use crate::Nat;
use crate::kernel::{Kernel, Kind};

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
        match self.0 {
            Kind::Portable => {
                powers.par_iter().map(|power| portable(power, exponent_bits)).collect()
            }
            #[cfg(target_arch = "x86_64")]
            #[allow(unsafe_code)]
            // SAFETY: `Kernel::vector` makes this kind only where the instructions exist.
            Kind::Ifma => in_lanes(powers, |lanes| unsafe { ifma::powers(lanes, exponent_bits) }),
        }
    }

    /// As [`Self::powers`], for base 2, which needs squarings only.
    pub fn powers_of_two(self, powers: &[PowerOfTwo], exponent_bits: usize) -> Vec<Nat> {
        powers.iter().for_each(|power| expect_fit(power.exponent, exponent_bits, power.modulus));
        match self.0 {
            Kind::Portable => {
                let base = &Nat::from(2);
                let general = |&PowerOfTwo { exponent, modulus }| Power { base, exponent, modulus };
                powers.par_iter().map(|power| portable(&general(power), exponent_bits)).collect()
            }
            #[cfg(target_arch = "x86_64")]
            #[allow(unsafe_code)]
            Kind::Ifma => in_lanes(powers, |lanes| {
                // SAFETY: `Kernel::vector` makes this kind only where the instructions exist.
                unsafe { ifma::powers_of_two(lanes, exponent_bits) }
            }),
        }
    }

    /// One power, in time that depends on the exponent's width.
    pub fn power(self, base: &Nat, exponent: &Nat, modulus: &Nat) -> Nat {
        self.powers(&[Power { base, exponent, modulus }], 64 * exponent.width()).remove(0)
    }
}

fn expect_fit(exponent: &Nat, exponent_bits: usize, modulus: &Nat) {
    assert!(modulus.is_odd(), "the modulus is even");
    assert!(exponent.bits() <= exponent_bits, "the exponent exceeds its bound");
}

/// Runs `kernel` on each group of eight; the last group is filled up with copies.
#[cfg(target_arch = "x86_64")]
fn in_lanes<T: Copy + Sync, R: Send>(
    jobs: &[T],
    kernel: impl Fn(&[T; Kernel::LANES]) -> [R; Kernel::LANES] + Sync,
) -> Vec<R> {
    let group = |group: &[T]| {
        let lanes = std::array::from_fn(|lane| group[lane % group.len()]);
        kernel(&lanes).into_iter().take(group.len())
    };
    jobs.par_chunks(Kernel::LANES).with_max_len(1).flat_map_iter(group).collect()
}

fn portable(power: &Power, exponent_bits: usize) -> Nat {
    let parameters = BoxedMontyParams::new_vartime(power.modulus.odd());
    let base = power.base.div_rem_vartime(power.modulus).1;
    let base = Zeroizing::new(BoxedMontyForm::new(base.0.clone(), &parameters));
    let exponent = power.exponent.resized(exponent_bits.div_ceil(64));
    Nat(Zeroizing::new(base.pow_bounded_exp(&exponent.0, exponent_bits as u32)).retrieve())
}
