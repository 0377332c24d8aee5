//! Blinding changes no result, so these tests watch the bases that secret exponents are applied to.

use std::cell::RefCell;
use std::collections::BTreeSet;

use biprime_math::{Nat, Rng, Seed};
use biprime_session::Party;
use num_bigint::BigUint;

use crate::blinding::USES;
use crate::{
    Blind, Blinder, Committee, KeyShare, Kind, Operands, Partial, PublicKey, SharedKey, partials,
};

thread_local! {
    static BASES: RefCell<Vec<Nat>> = const { RefCell::new(Vec::new()) };
}

pub fn observe<'a>(bases: impl IntoIterator<Item = &'a Nat>) {
    BASES.with_borrow_mut(|seen| seen.extend(bases.into_iter().cloned()));
}

fn last_base() -> Nat {
    BASES.take().pop().unwrap()
}

fn big(number: &Nat) -> BigUint {
    BigUint::from_bytes_be(&number.to_be_bytes_vartime())
}

fn rng(seed: u64) -> Rng {
    Rng::new(Seed::for_tests(seed))
}

/// The first party's view of a key whose factors are the primes 2^127 − 1 and 2^107 − 1.
fn key_and_share(kind: Kind) -> (SharedKey, KeyShare) {
    let [p, q] = [127, 107].map(|bits| Nat::power_of_two(bits).checked_sub(&1.into()).unwrap());
    let public = PublicKey { modulus: (&p * &q).trimmed_vartime(), exponent: 65537.into() };
    let committee = Committee { parties: 3, quorum: 2 };
    let mut key =
        SharedKey { public, kind, committee, check_base: 9.into(), check_values: Vec::new() };
    let value = rng(0).below(&Nat::power_of_two(key.share_bits()));
    key.check_values.push(key.ring().pow_vartime(&key.check_base, &value));
    (key, KeyShare { party: Party::at(0), value })
}

fn kinds() -> [Kind; 2] {
    [Kind::Rsa, Kind::Paillier { theta: 1.into() }]
}

#[test]
fn a_share_meets_no_chosen_or_repeated_base_and_gives_the_plain_power() {
    for (key, share) in kinds().map(key_and_share) {
        let modulus = key.ring().modulus().clone();
        let minus_one = modulus.checked_sub(&1.into()).unwrap();
        let chosen = [0.into(), 1.into(), 2.into(), minus_one, rng(1).below(&modulus)];
        let blinder = Blinder::default();
        let mut seen: BTreeSet<BigUint> = chosen.iter().map(big).collect();
        for x in chosen.iter().cycle().take(USES + 10) {
            let blind = blinder.next(&key, &share).unwrap();
            let partial = partials(vec![Operands { key: &key, share: &share, x, blind }]).remove(0);
            let plain = big(x).modpow(&(big(&share.value) * 2u8), &big(&modulus));
            assert_eq!(big(&partial.value), plain);
            assert!(seen.insert(big(&last_base())) || x.is_zero());
        }
    }
}

#[test]
fn a_protocols_blind_depends_on_the_share_and_the_number() {
    let (key, share) = key_and_share(Kind::Rsa);
    let other = KeyShare { value: &share.value >> 1, ..share.clone() };
    let mut factors = BTreeSet::from([BigUint::from(1u8)]);
    let [high, higher] = [200, 201].map(|bit| &Nat::power_of_two(bit) + 2);
    let of_share = [2.into(), 3.into(), high, higher].map(|x| (&share, x));
    for (share, x) in of_share.into_iter().chain([(&other, 2.into())]) {
        key.partials(&[share], &x);
        let inverse = x.invert(&key.public.modulus).unwrap();
        assert!(factors.insert(big(&key.ring().product(&last_base(), &inverse))));
    }
}

#[test]
fn a_series_is_no_squaring_and_ends_after_its_uses_or_a_fork() {
    let (key, share) = key_and_share(Kind::Rsa);
    let ring = key.ring();
    let blinder = Blinder::default();
    let next = |process| blinder.next_in(process, &key, &share).unwrap();
    let is_series = |three: &[Blind]| {
        let [first, second, third] = [0, 1, 2].map(|at| &three[at].factor);
        assert!(ring.product(first, first) != *second);
        ring.product(first, third) == ring.product(second, second)
    };
    let blinds: Vec<Blind> = (0..=USES).map(|_| next(1)).collect();
    assert!(blinds[..USES].windows(3).all(is_series));
    assert!(!is_series(&blinds[USES - 2..]));
    assert!(!is_series(&[next(1), next(1), next(2)]));
}

#[test]
fn threads_that_share_a_blinder_get_different_blinds() {
    let (key, share) = key_and_share(Kind::Rsa);
    let blinder = Blinder::default();
    let draw =
        || Vec::from_iter((0..300).map(|_| big(&blinder.next(&key, &share).unwrap().factor)));
    let (own, other) = std::thread::scope(|scope| {
        let other = scope.spawn(draw);
        (draw(), other.join().unwrap())
    });
    assert_eq!(BTreeSet::from_iter(own.into_iter().chain(other)).len(), 600);
}

#[test]
fn a_proofs_nonces_meet_no_chosen_or_repeated_base() {
    for (key, share) in kinds().map(key_and_share) {
        let x = Nat::from(2);
        let partial = key.partials(&[&share], &x).remove(0);
        let mut seen = BTreeSet::from([BigUint::from(16u8)]);
        for seed in 1..4 {
            let proof = key.prove(&share, &x, &partial, b"context", &mut rng(seed));
            assert!(seen.insert(big(&last_base())));
            assert!(key.check_proof(&x, &partial, b"context", &proof));
        }
    }
}

fn batch(key: &SharedKey, share: &KeyShare) -> (Vec<Nat>, Vec<Partial>) {
    let inputs = Vec::from_iter((2..5).map(Nat::from));
    let powers = inputs.iter().flat_map(|x| key.partials(&[share], x)).collect();
    (inputs, powers)
}

#[test]
fn a_short_proof_holds_for_its_own_partials_and_context_only() {
    for (key, share) in kinds().map(key_and_share) {
        let ring = key.ring();
        let (inputs, powers) = batch(&key, &share);
        let is_provable = |powers: &[Partial]| {
            let proof = key.prove_short(&share, &inputs, powers, b"a", &mut rng(1));
            key.check_short_proof(&inputs, powers, b"a", &proof)
        };
        assert!(is_provable(&powers));
        let error = rng(2).below(ring.modulus());
        for at in 0..inputs.len() {
            let mut wrong = powers.clone();
            wrong[at].value = ring.product(&wrong[at].value, &error);
            assert!(!is_provable(&wrong));
            // Nor do two errors cancel.
            let next = (at + 1) % inputs.len();
            wrong[next].value =
                ring.product(&wrong[next].value, &error.invert(ring.modulus()).unwrap());
            assert!(!is_provable(&wrong));
        }

        let proof = key.prove_short(&share, &inputs, &powers, b"a", &mut rng(1));
        assert!(!key.check_short_proof(&inputs, &powers, b"b", &proof));
        assert!(!key.check_short_proof(&inputs[..2], &powers[..2], b"a", &proof));
        assert!(!key.check_short_proof(&inputs[..2], &powers, b"a", &proof));
        for at in 0..proof.len() {
            let mut changed = proof.clone();
            changed[at] ^= 0x80;
            assert!(!key.check_short_proof(&inputs, &powers, b"a", &changed));
        }
        let padded = [&proof[..16], &[0], &proof[16..]].concat();
        assert!(!key.check_short_proof(&inputs, &powers, b"a", &padded));
    }
}

#[test]
fn a_short_proofs_nonce_is_wide_hedged_and_meets_no_chosen_base() {
    let (key, share) = key_and_share(Kind::Rsa);
    let (inputs, powers) = batch(&key, &share);
    let mut bases = BTreeSet::from([BigUint::from(16u8)]);
    let mut nonce = |context: u8, seed| {
        let proof = key.prove_short(&share, &inputs[..1], &powers[..1], &[context], &mut rng(seed));
        assert!(bases.insert(big(&last_base())));
        let [challenge, response] = [&proof[..16], &proof[16..]].map(BigUint::from_bytes_be);
        response - challenge * big(&share.value)
    };
    // The generator repeats itself for all but the last.
    let nonces = BTreeSet::from_iter(
        (0..16).map(|context| (context, 1)).chain([(0, 2)]).map(|(a, b)| nonce(a, b)),
    );
    assert_eq!(nonces.len(), 17);
    assert_eq!(nonces.last().unwrap().bits() as usize, key.share_bits() + 256);
}

#[test]
fn errors_cannot_be_fitted_to_the_weights_and_a_nonce_follows_from_all_that_is_proven() {
    let (key, share) = key_and_share(Kind::Rsa);
    let ring = key.ring();
    let (inputs, powers) = batch(&key, &share);
    let is_provable = |powers: &[Partial]| {
        let proof = key.prove_short(&share, &inputs, powers, b"", &mut rng(1));
        key.check_short_proof(&inputs, powers, b"", &proof)
    };
    let weight = &key.batch(&inputs, &powers, b"").unwrap().weights[1];
    let mut wrong = powers.clone();
    wrong[0].value = ring.product(&wrong[0].value, &ring.pow_vartime(&5.into(), weight));
    wrong[1].value = ring.product(&wrong[1].value, &Nat::from(5).invert(ring.modulus()).unwrap());
    assert!(!is_provable(&wrong));

    let mut unreduced = powers.clone();
    unreduced[1].value = ring.modulus().clone();
    let mut mixed = powers.clone();
    mixed[1].party = Party::at(1);
    assert!([unreduced, mixed].iter().all(|powers| key.batch(&inputs, powers, b"").is_none()));

    let other = KeyShare { value: &share.value >> 1, ..share.clone() };
    let nonce = |(share, input, power): (&KeyShare, usize, usize)| {
        let proof = key.prove_short(
            share,
            &inputs[input..=input],
            &powers[power..=power],
            b"",
            &mut rng(1),
        );
        let [challenge, response] = [&proof[..16], &proof[16..]].map(BigUint::from_bytes_be);
        response - challenge * big(&share.value)
    };
    assert_eq!(
        BTreeSet::from([(&share, 0, 0), (&share, 1, 0), (&share, 0, 1), (&other, 0, 0)].map(nonce))
            .len(),
        4
    );
}

#[test]
fn a_short_proof_covers_the_plaintexts_of_paillier() {
    let (mut key, share) = key_and_share(Kind::Paillier { theta: 1.into() });
    let ring = key.ring();
    let shift = key.public.paillier_power(&1.into());
    key.check_base = ring.product(&key.check_base, &shift);
    key.check_values[0] = ring.pow_vartime(&key.check_base, &share.value);
    let (inputs, mut powers) = batch(&key, &share);
    powers[2].value = ring.product(&powers[2].value, &shift);
    for seed in 0..20 {
        let proof = key.prove_short(&share, &inputs, &powers, b"", &mut rng(seed));
        assert!(!key.check_short_proof(&inputs, &powers, b"", &proof));
    }
}

/// The base is h/g^k, so a k that is short can be found by trying.
#[test]
fn the_blind_of_a_proof_has_256_bits() {
    let (key, share) = key_and_share(Kind::Rsa);
    let x = Nat::from(2);
    let partial = key.partials(&[&share], &x).remove(0);
    key.prove(&share, &x, &partial, b"", &mut rng(1));

    let mut same = rng(1);
    same.vector_below(&Nat::power_of_two(key.share_bits() + 128), 128);
    let blind = key.ring().pow_vartime(&81.into(), &same.below(&Nat::power_of_two(256)));
    assert_eq!(big(&key.ring().product(&last_base(), &blind)), 16u8.into());
}
