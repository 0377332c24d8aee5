//! The operations on secrets that must take constant time. Two tests go through them all: one with a
//! clock, and one with Valgrind.

use std::hint::black_box;
use std::slice::from_ref;

use biprime_math::valgrind::classify;
use biprime_math::{
    Field, Kernel, Nat, Ntt, Power, PowerOfTwo, Residues, Ring, Rng, Seed, Vector, mask,
};
use biprime_proofs::{Claim, OneOfMany, Opening};
use biprime_threshold::{
    Blind, Committee, Dealing, Hash, KeyShare, Operands, SharedKey, oaep, partials,
};

use super::throwaway::throwaway_key;

/// One for each size of window: shares and nonces take the last. A longer exponent only repeats its steps.
const EXPONENT_BITS: [usize; 3] = [64, 128, 800];

/// A test that is put to each subject.
pub trait Probe {
    /// Runs `subject` on what `make` gives. A subject that is slow has a `weight` above 1.
    fn examine<S, R>(
        &mut self,
        name: &str,
        weight: usize,
        make: impl Fn(&mut Source) -> S,
        subject: impl Fn(&mut S) -> R,
    );
}

/// What the secrets of one run are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Secrets {
    Random,
    Zero,
    /// Random, but the same in every run.
    Repeated,
}

/// Makes secrets of any kind by the same steps, and marks them for Valgrind.
pub struct Source {
    rng: Rng,
    kept: u64,
}

/// Every subject, for a modulus of so many `bits`.
pub fn all(probe: &mut impl Probe, bits: usize, rng: &mut Rng) {
    let (key, shares) = throwaway_key(bits / 2, Committee { parties: 3, quorum: 2 }, rng);
    let ring = key.ring();
    powers(probe, &ring);
    arithmetic(probe, &ring);
    unpadding(probe, bits / 8);
    holding(probe, &key, &shares[0]);
    entering(probe, &key);
}

/// Leaks on purpose, by a branch.
pub fn branching_control(probe: &mut impl Probe, name: &str) {
    let first_set = |secret: &mut Vec<u8>| secret.iter().position(|byte| *black_box(byte) != 0);
    probe.examine(name, 1, |source| source.bytes(256), first_set);
}

/// Leaks on purpose, by an address.
pub fn indexing_control(probe: &mut impl Probe, name: &str) {
    let table = black_box([1u8; 256]);
    probe.examine(
        name,
        1,
        |source| source.bytes(1),
        |secret| black_box(&table)[usize::from(secret[0])],
    );
}

fn powers(probe: &mut impl Probe, ring: &Ring) {
    let modulus = ring.modulus();
    let secrets = |bits: usize| {
        move |source: &mut Source| -> [Vec<Nat>; 2] {
            [modulus, &Nat::power_of_two(bits)]
                .map(|bound| source.numbers(bound, Kernel::LANES).iter().collect())
        }
    };
    for kernel in Kernel::available() {
        for bits in EXPONENT_BITS {
            let length =
                if bits == EXPONENT_BITS[0] { String::new() } else { format!(", {bits} bits") };
            probe.examine(
                &format!("{kernel}, any base{length}"),
                bits / 64,
                secrets(bits),
                |[bases, exponents]| {
                    let powers = bases.iter().zip(&*exponents).map(|(base, exponent)| Power {
                        base,
                        exponent,
                        modulus,
                    });
                    kernel.powers(&Vec::from_iter(powers), bits)
                },
            );
        }
        probe.examine(&format!("{kernel}, base 2"), 1, secrets(64), |[_, exponents]| {
            let powers = exponents.iter().map(|exponent| PowerOfTwo { exponent, modulus });
            kernel.powers_of_two(&Vec::from_iter(powers), 64)
        });
        probe.examine(&format!("{kernel}, table"), 4, secrets(20), |[bases, exponents]| {
            kernel.power_table(ring, bases, exponents, 20)
        });
    }
}

fn arithmetic(probe: &mut impl Probe, ring: &Ring) {
    let bound = ring.modulus();
    let square = bound * bound;
    let pair = |source: &mut Source| [(); 2].map(|()| source.numbers(bound, 4));
    probe.examine("add", 1, pair, |[left, right]| ring.add(left, right));
    probe.examine("subtract", 1, pair, |[left, right]| ring.sub(left, right));
    probe.examine("multiply", 1, pair, |[left, right]| ring.mul(left, right));
    probe.examine("compare", 1, pair, |[left, right]| left.get(0) == right.get(0));
    probe.examine("reduce", 1, |source| source.numbers(&square, 4), |wide| ring.reduce(wide));
    let positive = |source: &mut Source| &source.numbers(bound, 1).get(0) + 1;
    probe.examine("invert", 1, positive, |number| number.invert(bound).is_some());
    let residues = Residues::covering(bound);
    probe.examine("residues", 1, pair, |[numbers, _]| residues.join(&residues.split(numbers)));

    let field = Field::largest(1)[0];
    let ntt = Ntt::new(field, 256);
    let prime = Nat::from(field.prime());
    let values = |source: &mut Source| -> Vec<u64> {
        source.numbers(&prime, ntt.len()).rows().map(|row| row[0]).collect()
    };
    probe.examine("transform", 1, values, |values| ntt.forward(values));
}

/// All kinds are refused, since the verdict is no secret: zeros only by the last check.
fn unpadding(probe: &mut impl Probe, length: usize) {
    let hash = Hash::Sha256;
    let padded = |source: &mut Source| {
        let mut padded = source.bytes(length);
        let (seed, block) = padded[1..].split_at_mut(hash.length());
        block.iter_mut().zip(hash.digest(&[])).for_each(|(byte, label)| *byte ^= label);
        hash.mask(seed, block);
        hash.mask(block, seed);
        padded
    };
    probe.examine("OAEP", 1, padded, |padded| oaep::unpad(hash, hash, b"", padded));
}

/// All that is done with a share. Both the share and every nonce are secret.
fn holding(probe: &mut impl Probe, key: &SharedKey, real: &KeyShare) {
    let x = &Nat::from(2);
    let partial = &key.partials(&[real], x).remove(0);
    let secrets = |source: &mut Source| {
        let value = source.numbers(&Nat::power_of_two(key.share_bits()), 1).get(0);
        (KeyShare { party: real.party, value }, source.rng())
    };
    probe.examine("partial", 10, secrets, |(share, rng)| {
        partials(vec![Operands { key, share, x, blind: Blind::new(key, share, rng) }])
    });
    probe.examine("short proof", 10, secrets, |(share, rng)| {
        key.prove_short(share, from_ref(x), from_ref(partial), b"", rng)
    });
    probe
        .examine("long proof", 100, secrets, |(share, rng)| key.prove(share, x, partial, b"", rng));
    probe.examine("holder's signature", 10, secrets, |(share, rng)| {
        key.sign_as_holder(share, b"", rng)
    });

    let dealing = Dealing::new(
        key.public.clone(),
        key.kind.clone(),
        key.committee,
        &mut Rng::new(Seed::from_bytes([0; 32])),
    );
    let mask =
        |source: &mut Source| (source.numbers(&dealing.mask_bound(), 1).get(0), source.rng());
    probe.examine("dealing", 10, mask, |(mask, rng)| {
        let polynomial = dealing.polynomial(mask, rng);
        (dealing.value(&polynomial, real.party), dealing.commit(&polynomial))
    });
}

/// The entry of a tally, whose value and noise are secret.
fn entering(probe: &mut impl Probe, key: &SharedKey) {
    let modulus = &key.public.modulus;
    let proofs = OneOfMany::new(modulus);
    let allowed = [0, 1].map(Nat::from);
    let secrets = |source: &mut Source| {
        let message = source.numbers(&Nat::from(2), 1).get(0);
        let mut rng = source.rng();
        ([Opening { message, noise: rng.below(modulus) }], rng)
    };
    probe.examine("entry", 10, secrets, |(openings, rng)| {
        let claim = Claim { ciphertext: proofs.encrypt(openings).remove(0), allowed: &allowed };
        proofs.prove(b"", &[claim], openings, rng)
    });
}

impl Source {
    pub fn new(secrets: Secrets, rng: &mut Rng) -> Self {
        let is_fresh = mask(secrets != Secrets::Repeated) as u8;
        let seed = rng.seed().as_bytes().map(|byte| byte & is_fresh);
        Self { rng: Rng::new(Seed::from_bytes(seed)), kept: mask(secrets != Secrets::Zero) }
    }

    fn numbers(&mut self, bound: &Nat, len: usize) -> Vector {
        let mut numbers = self.rng.vector_below(bound, len);
        for row in numbers.rows_mut() {
            row.iter_mut().for_each(|word| *word &= self.kept);
            classify(row);
        }
        numbers
    }

    fn bytes(&mut self, length: usize) -> Vec<u8> {
        let mut bytes = Vec::from_iter((0..length).map(|_| (self.rng.word() & self.kept) as u8));
        classify(&mut bytes);
        bytes
    }

    fn rng(&mut self) -> Rng {
        Rng::new(Seed::from_bytes(self.bytes(32).try_into().expect("it has that length")))
    }
}
