//! A Paillier key that protects nothing.

use biprime_math::{Nat, Rng};
use biprime_threshold::{Committee, Dealing, KeyShare, Kind, PublicKey, SharedKey};

/// Made whole and split, since a ceremony among 64 would take far longer than what is timed.
pub fn throwaway_key(
    bits: usize,
    committee: Committee,
    rng: &mut Rng,
) -> (SharedKey, Vec<KeyShare>) {
    let mut prime_minus_one = || loop {
        let half =
            &(&Nat::power_of_two(bits / 2 - 3) * 3) + &rng.below(&Nat::power_of_two(bits / 2 - 3));
        let even = (&half << 1).trimmed_vartime();
        if (&even + 1).is_prime_vartime() {
            break even;
        }
    };
    let [p, q] = [prime_minus_one(), prime_minus_one()];
    let public =
        PublicKey { modulus: (&(&p + 1) * &(&q + 1)).trimmed_vartime(), exponent: 65_537.into() };
    let phi = (&p * &q).trimmed_vartime();
    let dealing = Dealing::new(public, Kind::Paillier { theta: phi.clone() }, committee, rng);
    dealing.split(&phi, rng).expect("φ is the secret exponent for θ = φ")
}
