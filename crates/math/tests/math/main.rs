//! The arithmetic against `num-bigint`, on seeded and on edge values.

#![allow(clippy::unwrap_used)]

mod nat;
mod ntt;
mod power;
mod primes;
mod residues;
mod ring;

use biprime_math::{Kernel, Nat, Rng, Seed, Vector};
use num_bigint::BigUint;

fn rng(seed: u64) -> Rng {
    Rng::new(Seed::for_tests(seed))
}

fn big(number: &Nat) -> BigUint {
    BigUint::from_bytes_be(&number.to_be_bytes(8 * number.width()))
}

fn bigs(vector: &Vector) -> Vec<BigUint> {
    vector.iter().map(|number| big(&number)).collect()
}

fn nat(number: &BigUint) -> Nat {
    Nat::from_be_bytes(&number.to_bytes_be())
}

fn two_to(exponent: usize) -> BigUint {
    BigUint::from(1u8) << exponent
}

/// A number of `width` words, many of which provoke carries.
fn awkward(rng: &mut Rng, width: usize) -> Nat {
    let word =
        |_| [0, 1, u64::MAX, u64::MAX, 1 << 63, rng.word(), rng.word()][rng.word_up_to(6) as usize];
    Nat::from_words(&(0..width).map(word).collect::<Vec<_>>())
}

fn kernels() -> Vec<Kernel> {
    static WARNING: std::sync::Once = std::sync::Once::new();
    let kernels = Kernel::available();
    WARNING.call_once(|| {
        for name in ["avx2", "avx512", "avx512-ifma"] {
            if !kernels.iter().any(|kernel| kernel.to_string() == name) {
                use std::io::Write;
                // Past the test harness's capture.
                let warning = format!("NOT TESTED: this processor lacks {name}\n");
                std::io::stderr().write_all(warning.as_bytes()).unwrap();
            }
        }
    });
    kernels
}
