use std::collections::BTreeSet;

use biprime_keygen::Sampler;
use biprime_math::Ring;
use biprime_mpc::Engine;
use biprime_threshold::{Hash, Partial, SharedKey, pkcs1};
use openssl::hash::MessageDigest;
use openssl::pkey::PKey;
use openssl::rsa::Rsa;
use openssl::sign::Verifier;

use super::*;

const MESSAGE: &[u8] = b"a message";

fn openssl_accepts(key: &SharedKey, signature: &Nat) -> bool {
    let rsa =
        Rsa::from_public_components(big(&key.public.modulus), big(&key.public.exponent)).unwrap();
    let public = PKey::from_rsa(rsa).unwrap();
    let mut verifier = Verifier::new(MessageDigest::sha256(), &public).unwrap();
    verifier.verify_oneshot(&signature.to_be_bytes(key.public.byte_length()), MESSAGE).unwrap()
}

/// Every set of `size` parties, or every run of neighbours where sets would be too many.
fn coalitions(partials: &[Partial], size: usize) -> Vec<Vec<Partial>> {
    let count = partials.len();
    if count > 8 {
        return partials.windows(size).map(<[_]>::to_vec).collect();
    }
    let members =
        |set: u32| (0..count).filter(|i| set >> i & 1 == 1).map(|i| partials[i].clone()).collect();
    (0..1u32 << count).filter(|set| set.count_ones() as usize == size).map(members).collect()
}

/// Makes a key and checks all that can be checked. Returns the winner's position and its primes.
fn check_key(seed: u64, parties: usize, ceremony: Ceremony) -> (u64, [Nat; 2]) {
    let outcomes = make_key(Simulator::seeded(parties, seed), ceremony);
    check_outcomes(&outcomes, ceremony.bits, ceremony.scheme.threshold() + 1)
}

pub fn check_outcomes(outcomes: &[Outcome], bits: usize, quorum: usize) -> (u64, [Nat; 2]) {
    let key = &outcomes[0].key;
    let effort = outcomes[0].effort;
    assert!(outcomes.iter().all(|outcome| outcome.key == *key && outcome.effort == effort));
    assert!(effort.position <= effort.candidates && effort.tested < effort.candidates);
    assert_eq!((key.public.modulus.bits(), &key.public.exponent), (bits, &Nat::from(65537)));
    assert!(key.is_consistent() && outcomes.iter().all(|outcome| key.matches(&outcome.share)));

    let PrivateKey { p, q, .. } = open_key(outcomes);
    assert_eq!(&big(&p) * &big(&q), big(&key.public.modulus));
    for prime in [&p, &q] {
        assert!(is_prime(prime) && prime.bits() == bits / 2 && prime.words()[0] % 4 == 3);
    }

    let digest = openssl::sha::sha256(MESSAGE);
    let padded =
        Nat::from_be_bytes(&pkcs1::pad(Hash::Sha256, &digest, key.public.byte_length()).unwrap());
    let shares: Vec<&KeyShare> = outcomes.iter().map(|outcome| &outcome.share).collect();
    let partials = key.partials(&shares, &padded);
    for coalition in coalitions(&partials, quorum) {
        assert!(openssl_accepts(key, &key.combine(&padded, &coalition).unwrap()));
    }
    for coalition in coalitions(&partials, quorum - 1) {
        assert!(key.combine(&padded, &coalition).is_none());
    }
    assert!(key.recover(&shares[..quorum - 1]).is_none());
    (effort.position, [p, q])
}

#[test]
fn many_small_keys_are_sound_and_take_the_expected_search() {
    let worlds =
        [(3, Scheme::Replicated), (3, verified(1)), (3, shamir(1)), (4, shamir(1)), (5, shamir(2))];
    let keys = quick_or_full(50, 400);
    let mut positions = 0;
    let mut primes = BTreeSet::new();
    for seed in 0..keys {
        let (parties, scheme) = worlds[seed % worlds.len()];
        let ceremony = small(scheme, TESTS[seed % 2]);
        let (position, factors) = check_key(seed as u64, parties, ceremony);
        positions += position;
        primes.extend(factors);
    }
    assert_eq!(primes.len(), 2 * keys);

    // For 256 bits M holds the odd primes up to 191; each factor is prime with 2M / (φ(M) ln p).
    let sieved = (3..=191u32).filter(|&n| (2..n).all(|d| n % d != 0)).map(f64::from);
    let chance =
        2.0 * sieved.map(|prime| prime / (prime - 1.0)).product::<f64>() / (256.0 * 2f64.ln());
    let ratio = positions as f64 / keys as f64 * chance * chance;
    // A geometric count deviates by its mean, so this is three standard errors.
    assert!((ratio - 1.0).abs() < 3.0 / (keys as f64).sqrt(), "{ratio}");
}

#[test]
fn full_size_keys_are_sound() {
    let [miller_rabin, boneh_franklin] = TESTS;
    for (seed, (bits, parties, scheme, test)) in (0..quick_or_full(3, 8)).zip([
        (2048, 3, Scheme::Replicated, miller_rabin),
        (2048, 2, gilboa(1), boneh_franklin),
        (2048, 5, shamir(2), miller_rabin),
        (2048, 3, Scheme::Replicated, boneh_franklin),
        (2048, 3, verified(1), miller_rabin),
        (2048, 5, verified(2), miller_rabin),
        (3072, 3, shamir(1), miller_rabin),
        (4096, 3, Scheme::Replicated, miller_rabin),
    ]) {
        check_key(seed, parties, Ceremony { bits, scheme, test, paillier: false });
    }
}

#[test]
fn any_quorum_makes_keys_by_oblivious_transfer() {
    for (seed, (parties, quorum)) in
        (0..quick_or_full(2, 5)).zip([(2, 2), (3, 3), (3, 2), (5, 4), (16, 3)])
    {
        for test in TESTS {
            check_key(seed, parties, small(gilboa(quorum - 1), test));
        }
    }
}

#[test]
fn large_groups_make_keys() {
    for (parties, threshold) in [(7, 3), (8, 2), (32, 1), quick_or_full((15, 7), (32, 15))] {
        check_key(2, parties, small(shamir(threshold), Test::MillerRabin));
    }
}

#[test]
fn every_active_group_makes_keys() {
    let groups = [(4, 1, 0), (5, 2, 0), (12, 1, 0), (6, 2, 1), (7, 3, 1)];
    for &(parties, threshold, test) in quick_or_full(&groups[..3], &groups) {
        check_key(2, parties, small(verified(threshold), TESTS[test]));
    }
}

#[test]
fn lengths_that_end_inside_a_word_are_exact() {
    for bits in [514, 520, 630, 636, 638, 642, 1000, 1026] {
        check_key(
            3,
            3,
            Ceremony { bits, scheme: Scheme::Replicated, test: Test::MillerRabin, paillier: false },
        );
    }
}

#[test]
fn the_expected_search_at_full_size_is_as_derived() {
    for (bits, expected) in [(2048, 3600.0), (3072, 7200.0), (4096, 11900.0)] {
        for scheme in [Scheme::Replicated, shamir(15)] {
            let ratio = Sampler::new(bits / 2, &scheme.layout()).expected_pairs() as f64 / expected;
            assert!((0.98..1.02).contains(&ratio), "{bits}: {ratio}");
        }
    }
}

#[test]
fn samples_have_no_small_factor_and_every_other_residue() {
    for (parties, scheme) in
        [(3, Scheme::Replicated), (3, shamir(1)), (7, shamir(3)), (3, verified(1))]
    {
        let run = Simulator::seeded(parties, 4).run(|session| async move {
            let engine = Engine::start(&session.step("seeds"), scheme).await?;
            let sampler = Sampler::new(1024, engine.layout());
            let factors = sampler.sample(&session.step("sample"), &engine, 600).await?;
            let ring = Ring::new(&Nat::power_of_two(1100));
            engine.open(&session.step("open"), &factors.modulo(&ring)).await
        });
        let factors: Vec<BigNum> =
            run.outputs().unwrap()[0].iter().map(|factor| big(&factor)).collect();
        let residues =
            |modulus| factors.iter().map(|f| f.mod_word(modulus).unwrap()).collect::<BTreeSet<_>>();
        assert!(factors.iter().all(|factor| (factor * factor).num_bits() == 2048));
        assert!(residues(4).into_iter().eq([3]));
        assert!((2..720).all(|divisor| !residues(divisor).contains(&0)));
        assert!(
            [3, 5, 7, 11, 13].into_iter().all(|prime| residues(prime).len() == prime as usize - 1)
        );
    }
}

#[test]
fn a_seed_repeats_a_key() {
    let ceremony = small(Scheme::Replicated, Test::MillerRabin);
    let key = |seed| make_key(Simulator::seeded(3, seed), ceremony).remove(0).key;
    assert!(key(5) == key(5) && key(5) != key(6));
}

#[test]
fn the_lattice_makes_a_key_for_parties_with_and_without_pieces() {
    let scheme = Scheme::Lattice { threshold: 2 };
    let ceremony = small(scheme, Test::BonehFranklin);
    let outcomes = make_key(Simulator::seeded(4, 1), ceremony);
    let key = open_key(&outcomes);
    assert!(is_prime(&key.p) && is_prime(&key.q) && outcomes[3].key.public.modulus.bits() == 512);
    assert!(outcomes.iter().all(|outcome| outcome.effort == outcomes[0].effort));
}
