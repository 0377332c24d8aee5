use std::slice::from_ref;

use biprime_session::Party;
use biprime_threshold::Partial;

use super::*;

/// Each way in which a holder shows that they have their share.
#[derive(Clone, Copy, Debug)]
enum Way {
    Short,
    Long,
    Signature,
}

const WAYS: [Way; 3] = [Way::Short, Way::Long, Way::Signature];

/// The first holder's partial for one number.
struct Case {
    known: Known,
    x: Nat,
    partial: Partial,
}

impl Case {
    fn both() -> [Self; 2] {
        Known::both().map(|known| {
            let x = known.key.public.random_unit(&mut rng(3));
            let partial = known.key.partials(&[&known.shares[0]], &x).remove(0);
            Self { known, x, partial }
        })
    }

    fn prove(&self, way: Way, partial: &Partial, seed: u64) -> Vec<u8> {
        let Known { key, shares, .. } = &self.known;
        let rng = &mut rng(seed);
        match way {
            Way::Short => {
                key.prove_short(&shares[0], from_ref(&self.x), from_ref(partial), b"context", rng)
            }
            Way::Long => key.prove(&shares[0], &self.x, partial, b"context", rng),
            Way::Signature => key.sign_as_holder(&shares[0], b"context", rng),
        }
    }

    fn holds(&self, way: Way, partial: &Partial, context: &[u8], proof: &[u8]) -> bool {
        let key = &self.known.key;
        match way {
            Way::Short => {
                key.check_short_proof(from_ref(&self.x), from_ref(partial), context, proof)
            }
            Way::Long => key.check_proof(&self.x, partial, context, proof),
            Way::Signature => key.is_signed_by(partial.party, context, proof),
        }
    }

    /// The bits of a nonce, and the bytes of a response.
    fn sizes(&self, way: Way) -> (usize, usize) {
        let bits = self.known.key.share_bits() + if let Way::Long = way { 128 } else { 256 };
        (bits, (bits + 1).div_ceil(8))
    }
}

#[test]
fn a_proof_holds_for_its_own_holder_context_and_bytes_only() {
    for (case, way) in Case::both().iter().flat_map(|case| WAYS.map(|way| (case, way))) {
        let partial = &case.partial;
        let proof = case.prove(way, partial, 1);
        assert!(case.holds(way, partial, b"context", &proof));
        assert!(!case.holds(way, partial, b"another", &proof));
        for party in [1, 3].map(Party::at) {
            assert!(!case.holds(way, &Partial { party, ..partial.clone() }, b"context", &proof));
        }
        for at in [0, 15, 17, proof.len() / 2, proof.len() - 1] {
            let mut changed = proof.clone();
            changed[at] ^= 1;
            assert!(!case.holds(way, partial, b"context", &changed), "{way:?} at {at}");
        }
        let padded = [&proof[..16], &[0], &proof[16..]].concat();
        for malformed in [&padded, &proof[..proof.len() - 1], &proof[..16], &[]] {
            assert!(!case.holds(way, partial, b"context", malformed));
        }
    }
}

#[test]
fn no_wrong_partial_can_be_proven() {
    for (case, way) in Case::both().iter().flat_map(|case| [(case, Way::Short), (case, Way::Long)])
    {
        let key = &case.known.key;
        for error in [Nat::from(0), Nat::from(2), &key.public.modulus + 1] {
            let value = key.ring().product(&case.partial.value, &error);
            let wrong = Partial { value, ..case.partial.clone() };
            let is_right = wrong.value == case.partial.value;
            assert_eq!(case.holds(way, &wrong, b"context", &case.prove(way, &wrong, 1)), is_right);
        }
    }
}

/// A short nonce shows the top of the share in the response.
#[test]
fn every_nonce_is_128_bits_longer_than_what_it_hides() {
    for (case, way) in Case::both().iter().flat_map(|case| WAYS.map(|way| (case, way))) {
        let (bits, length) = case.sizes(way);
        let seeds = if let Way::Long = way { 0..1 } else { 0..32 };
        let responses = Vec::from_iter(
            seeds.flat_map(|seed| case.prove(way, &case.partial, seed).split_off(16)),
        );
        let mut lengths = Vec::from_iter(
            responses.chunks(length).map(|one| BigUint::from_bytes_be(one).bits() as usize),
        );
        lengths.sort_unstable();
        assert_eq!(lengths.len(), if let Way::Long = way { 128 } else { 32 });
        assert!(
            lengths[0] > bits - 16 && lengths[lengths.len() - 1] == bits,
            "{way:?}: {lengths:?}"
        );
    }
}

/// With a multiple of the group's order added, a response still fits its equations.
#[test]
fn a_response_beyond_its_bound_is_refused() {
    for (case, way) in Case::both().iter().flat_map(|case| [(case, Way::Short), (case, Way::Long)])
    {
        let (bits, length) = case.sizes(way);
        let [p, q] = &case.known.primes;
        let order = (p - 1u8) * (q - 1u8) * case.known.modulus() / (p * q);
        let proof = case.prove(way, &case.partial, 1);
        for (longer, is_accepted) in [(bits + 1, true), (bits + 2, false)] {
            let least = BigUint::from(1u8) << (longer - 1);
            let response = BigUint::from_bytes_be(&proof[16..][..length]) % &order
                + (least / &order + 1u8) * &order;
            assert!(response.bits() as usize == longer && longer <= 8 * length);
            let changed =
                [&proof[..16], &nat(&response).to_be_bytes(length), &proof[16 + length..]].concat();
            assert_eq!(
                case.holds(way, &case.partial, b"context", &changed),
                is_accepted,
                "{way:?}"
            );
        }
    }
}

/// Released programs must go on accepting ours.
#[test]
fn seeded_proofs_are_pinned() {
    let mut hasher = openssl::sha::Sha256::new();
    for case in Case::both() {
        WAYS.iter().for_each(|&way| hasher.update(&case.prove(way, &case.partial, 1)));
        let inputs = [2, 3, 5].map(Nat::from);
        let Known { key, shares, .. } = &case.known;
        let partials = Vec::from_iter(inputs.iter().flat_map(|x| key.partials(&[&shares[0]], x)));
        hasher.update(&key.prove_short(&shares[0], &inputs, &partials, b"", &mut rng(1)));
    }
    assert_eq!(format!("{:x}", BigUint::from_bytes_be(&hasher.finish()[..8])), "5271aba2e82f0afe");
}

#[test]
fn a_response_has_room_for_its_carry_whatever_the_length_of_a_share() {
    for (quorum, parties) in (2..10).flat_map(|parties| [(2, parties), (parties, parties)]) {
        let Known { key, shares, .. } = Known::new(false, quorum, parties);
        let length = 16 + (key.share_bits() + 257).div_ceil(8);
        assert_eq!(key.sign_as_holder(&shares[0], b"", &mut rng(1)).len(), length);
        assert_eq!(key.short_proof_length(), length);
    }
}
