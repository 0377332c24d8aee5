use std::collections::BTreeSet;

use biprime_math::{Field, Nat, Ring, Rng, Seed, Vector};
use biprime_proofs::{Combination, Congruences, Many, Powers, Reader, System, Verdict, Writer};
use num_bigint::BigUint;

use crate::{LEN, LINEAR, RANGE};

fn nat(number: &BigUint) -> Nat {
    Nat::from_be_bytes(&number.to_bytes_be())
}

fn two_to(power: usize) -> BigUint {
    BigUint::from(1u8) << power
}

/// A row of 60-bit secrets with public residues modulo three primes; x below a bound, with a public
/// multiple modulo 3^60; and powers to x.
#[derive(Clone)]
struct Example {
    row: Vec<u64>,
    x: BigUint,
    residues: Vec<Vec<u64>>,
    multiple: BigUint,
    powers: Vec<BigUint>,
}

struct Residues<'a>(Many, &'a [Vec<u64>]);

impl Congruences for Residues<'_> {
    fn primes(&self) -> usize {
        self.1.len()
    }

    fn combine(&self, index: usize, rng: &mut Rng) -> Combination {
        let field = Field::largest(index + 1)[index];
        let mut weights = vec![0; LEN];
        field.fill_random(rng, &mut weights);
        let total = field.dot(&weights, &self.1[index]);
        Combination { rows: vec![(self.0, weights)], numbers: vec![], total }
    }
}

fn bound() -> BigUint {
    two_to(299) + 12345u32
}

fn bucket() -> BigUint {
    BigUint::from(3u8).pow(60)
}

/// It has the factor 3, so that there are elements of small order and numbers that are no units.
fn modulus() -> BigUint {
    two_to(301) + 1u8
}

fn bases() -> impl Iterator<Item = BigUint> {
    (1..12).map(two_to)
}

impl Example {
    fn new(top: u64, x: BigUint) -> Self {
        let mut rng = Rng::new(Seed::for_tests(top));
        let row: Vec<u64> = (1..LEN).map(|_| rng.word() >> 4).chain([top]).collect();
        let residues = |field: &Field| row.iter().map(|value| value % field.prime()).collect();
        Self {
            residues: Field::largest(3).iter().map(residues).collect(),
            multiple: &x * two_to(90) % bucket(),
            powers: bases().map(|base| base.modpow(&x, &modulus())).collect(),
            row,
            x,
        }
    }

    fn build(&self, seed: Option<Seed>) -> (System, Residues<'_>, Powers) {
        let mut system = System::new(LEN);
        let is_prover = seed.is_some();
        let row = system.many(60, is_prover.then_some(&Vector::from_words(1, &self.row)));
        let x = system.below(&nat(&bound()), is_prover.then(|| nat(&self.x)));
        let multiple = (!is_prover).then(|| nat(&self.multiple));
        system.congruence(&[(&nat(&two_to(90)), &x)], &nat(&bucket()), multiple.as_ref());
        let bases = Vector::from_nats(5, &bases().map(|base| nat(&base)).collect::<Vec<_>>());
        let powers = Powers::new(&mut system, Ring::new(&nat(&modulus())), bases, vec![x], seed);
        (system, Residues(row, &self.residues), powers)
    }

    fn verdict(&self) -> Verdict {
        let (system, residues, powers) = self.build(Some(Seed::for_tests(1)));
        let mut proof = Writer::new(b"");
        system.prove(&mut proof, &residues, |proof| powers.prove(proof), Seed::for_tests(2));
        let proof = proof.finish();

        let (system, residues, powers) = self.build(None);
        assert_eq!(proof.len(), system.length() + powers.length());
        let claimed = Vector::from_nats(5, &self.powers.iter().map(nat).collect::<Vec<_>>());
        system.verify(&mut Reader::new(b"", &proof), &residues, |proof| {
            powers.verify(proof, &claimed)
        })
    }
}

#[test]
fn ranges_are_exact() {
    assert_eq!(Example::new(0, BigUint::ZERO).verdict(), Ok(()));
    assert_eq!(Example::new((1 << 60) - 1, bound() - 1u8).verdict(), Ok(()));
    assert_eq!(Example::new(1 << 60, bound() - 1u8).verdict(), Err(RANGE));
    assert_eq!(Example::new(0, bound()).verdict(), Err(LINEAR));
}

#[test]
fn one_false_claim_is_refused() {
    let honest = Example::new(1, two_to(280) / 7u8);
    let with = |change: &dyn Fn(&mut Example)| {
        let mut example = honest.clone();
        change(&mut example);
        example.verdict()
    };
    for prime in 0..3 {
        assert_eq!(with(&|example| example.residues[prime][77] ^= 1), Err(LINEAR));
    }
    assert_eq!(with(&|example| example.multiple += 1u8), Err(LINEAR));
    // False, but true modulo the primes of the congruences, or modulo all that are used.
    let primes = |count| Field::largest(count).iter().map(|one| one.prime()).product::<BigUint>();
    assert_eq!(with(&|example| example.multiple += primes(3)), Err(LINEAR));
    assert!(with(&|example| example.multiple += primes(20)).is_err());

    let wrong = Err("its proof shows powers that are not those of its share");
    assert_eq!(with(&|example| example.powers[10] = modulus() - &example.powers[10]), wrong);
    assert_eq!(with(&|example| example.powers[0] = modulus() / 3u8), wrong);
    assert_eq!(with(&|example| example.powers.swap(3, 4)), wrong);
    assert_eq!(with(&|example| example.powers = Example::new(1, two_to(9)).powers), wrong);
}

#[test]
fn the_masks_of_an_exponent_are_95_bits_longer_and_all_differ() {
    let (_, _, powers) = Example::new(0, BigUint::ZERO).build(Some(Seed::for_tests(1)));
    let mut proof = Writer::new(b"");
    powers.prove(&mut proof);
    // With the exponent 0, a response is its mask. They follow the commitments, of 5 words each.
    let responses = proof.finish().split_off(576 * 8 * 5);
    let masks =
        BTreeSet::from_iter(responses.chunks(responses.len() / 576).map(BigUint::from_bytes_le));
    assert_eq!(masks.len(), 576);
    assert!(masks.last().unwrap().bits() >= bound().bits() + 95);
    assert!(masks.first().unwrap().bits() >= bound().bits() + 95 - 20);
}

#[test]
fn at_least_130_of_576_subsets_are_wrong() {
    let mut ways = BigUint::from(1u8);
    let mut fewer = BigUint::ZERO;
    for count in 0..130u32 {
        fewer += &ways;
        ways = ways * (576 - count) / (count + 1);
    }
    assert!(fewer << 133 < two_to(576));
}
