//! The proof of what a ciphertext holds, against plain arithmetic.

use biprime_math::{Nat, Rng, Seed};
use biprime_proofs::{Claim, OneOfMany, Opening, Verdict};
use num_bigint::BigUint;

/// The bytes of N, and of a branch.
const L: usize = 30;
const BRANCH: usize = 3 * L + 16;

fn big(number: &Nat) -> BigUint {
    BigUint::from_bytes_be(&number.to_be_bytes_vartime())
}

fn modulus() -> Nat {
    let [p, q] = [127, 107].map(|bits| Nat::power_of_two(bits).checked_sub(&1.into()).unwrap());
    (&p * &q).trimmed_vartime()
}

fn rng(seed: u64) -> Rng {
    Rng::new(Seed::for_tests(seed))
}

/// Two ciphertexts that may each hold 0, 5 or 9, and their proof.
#[derive(Clone)]
struct Case {
    ciphertexts: Vec<Nat>,
    proof: Vec<u8>,
}

impl Case {
    fn new(held: [u64; 2], claimed: [u64; 2]) -> Self {
        let proofs = OneOfMany::new(&modulus());
        let openings = |messages: [u64; 2]| {
            let mut rng = rng(1);
            messages
                .map(|message| Opening { message: message.into(), noise: rng.below(&modulus()) })
        };
        let mut case = Self { ciphertexts: proofs.encrypt(&openings(held)), proof: Vec::new() };
        case.proof =
            proofs.prove(b"context", &case.claims(&allowed()), &openings(claimed), &mut rng(2));
        case
    }

    fn honest() -> Self {
        Self::new([5, 0], [5, 0])
    }

    fn claims<'a>(&self, allowed: &'a [Nat]) -> Vec<Claim<'a>> {
        self.ciphertexts.iter().map(|one| Claim { ciphertext: one.clone(), allowed }).collect()
    }

    fn read(&self, context: &[u8]) -> Verdict {
        OneOfMany::new(&modulus()).read(context, self.claims(&allowed()), &self.proof).map(drop)
    }

    /// With the last branch's commitment or response replaced.
    fn with(&self, at: usize, length: usize, number: &Nat) -> Self {
        let mut case = self.clone();
        case.proof[5 * BRANCH + at..][..length].copy_from_slice(&number.to_be_bytes(length));
        case
    }
}

fn allowed() -> [Nat; 3] {
    [0, 5, 9].map(Nat::from)
}

fn failing(cases: &[&Case], seed: u64) -> Vec<usize> {
    let proofs = OneOfMany::new(&modulus());
    let allowed = allowed();
    let read = Vec::from_iter(
        cases
            .iter()
            .map(|case| proofs.read(b"context", case.claims(&allowed), &case.proof).unwrap()),
    );
    proofs.failing(&Vec::from_iter(&read), &mut rng(seed))
}

#[test]
fn every_branch_fits_its_equation_and_the_proof_is_pinned() {
    let n = big(&modulus());
    let square = &n * &n;
    let mut sum = BigUint::ZERO;
    for held in [[0, 5], [5, 9], [9, 0]] {
        let case = Case::new(held, held);
        assert_eq!(failing(&[&case], 1), []);
        for (at, branch) in case.proof.chunks(BRANCH).enumerate() {
            let [a, e, z] = [&branch[..2 * L], &branch[2 * L..][..16], &branch[2 * L + 16..]]
                .map(BigUint::from_bytes_be);
            let g_to_minus_m = (&n + 1u8).modpow(&(&n - big(&allowed()[at % 3])), &square);
            let base = big(&case.ciphertexts[at / 3]) * g_to_minus_m;
            assert_eq!(z.modpow(&n, &square), a * base.modpow(&e, &square) % &square);
            // A challenge that is short, or zero, would show which branch is the true one.
            assert!(e.bits() > 112 && z.bits() + 16 > n.bits());
        }
        sum += BigUint::from_bytes_be(&case.proof);
    }
    assert_eq!(format!("{:x}", sum % (u64::MAX - 58)), "9b05e8cbf4f21a23");
}

#[test]
fn each_false_proof_is_found_at_its_place_in_a_batch() {
    let honest = Case::honest();
    let false_ones = [Case::new([6, 0], [5, 0]), Case::new([5, 14], [5, 9])];
    for places in 0..1 << 5 {
        let is_false = |at: &usize| places >> at & 1 == 1;
        let batch = Vec::from_iter(
            (0..5).map(|at| if is_false(&at) { &false_ones[at % 2] } else { &honest }),
        );
        assert_eq!(failing(&batch, places), Vec::from_iter((0..5).filter(is_false)));
    }
}

#[test]
fn a_response_may_have_either_sign() {
    let honest = Case::honest();
    let response = Nat::from_be_bytes(&honest.proof[6 * BRANCH - L..]);
    let negated = honest.with(2 * L + 16, L, &modulus().checked_sub(&response).unwrap());
    assert!((0..16).all(|seed| failing(&[&negated, &honest], seed).is_empty()));
}

#[test]
fn all_but_the_equations_is_checked_on_reading() {
    let honest = Case::honest();
    let n = modulus();
    assert_eq!(honest.read(b"context"), Ok(()));
    assert_eq!(honest.read(b"another"), Err("it was made for something else"));
    let swapped =
        Case { ciphertexts: honest.ciphertexts.iter().rev().cloned().collect(), ..honest.clone() };
    let longer = Case { proof: [&honest.proof[..], &[0]].concat(), ..honest.clone() };
    let factor = Nat::power_of_two(127).checked_sub(&1.into()).unwrap();
    for (case, cause) in [
        (Case::new([5, 6], [5, 6]), "it was made for something else"),
        (swapped, "it was made for something else"),
        (honest.with(0, 2 * L, &2.into()), "it was made for something else"),
        (longer, "it has the wrong length"),
        (honest.with(0, 2 * L, &(&n * &n)), "a number is out of range"),
        (honest.with(2 * L + 16, L, &n), "a number is out of range"),
        (honest.with(0, 2 * L, &0.into()), "a number is no unit"),
        (honest.with(2 * L + 16, L, &factor), "a number is no unit"),
    ] {
        assert_eq!(case.read(b"context"), Err(cause));
    }
}
