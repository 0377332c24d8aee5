//! Statements about bounded integers.
//!
//! Every integer is a list of 13-bit limbs. An equation holds if it holds modulo enough primes.
//! Modulo each prime, all constraints become a few random combinations, and those are proved
//! digit by digit in Ligero's one field.
//!
//! This layer is the project's own: see "Integers" in `docs/protocols/proofs.md`.

mod carries;
mod combination;
mod proof;

pub use combination::{Combination, Congruences};

use biprime_math::{Nat, Vector, Wiped, bit_field};

use crate::ligero::Block;

const LIMB_BITS: usize = 13;

/// There are at most 2 to this many limbs.
const COUNT_BITS: usize = 22;

/// The prover keeps this many bits in a top limb. A number that is too long then fails only the
/// range check, and not its equations too.
const TOP_BITS: usize = 20;

/// Secret integers, and equations among them. Prover and verifier build the same one: the prover
/// gives the secrets, and the verifier the totals.
pub struct System {
    len: usize,
    /// Those of each [`Many`]. A verifier's are empty.
    blocks: Vec<Block>,
    /// Those of each [`Number`].
    limbs: Vec<Wiped<u64>>,
    limb_count: usize,
    equations: Vec<Equation>,
}

/// As many secret integers as a row is long.
#[derive(Clone, Copy)]
pub struct Many {
    first_block: usize,
    limbs: usize,
}

/// One secret integer.
#[derive(Clone)]
pub struct Number {
    first_limb: usize,
    limbs: usize,
    value: Option<Nat>,
}

/// Σ factor·secret = total + modulus·quotient over the integers, for public factors. The last term
/// is optional.
pub struct Equation {
    /// Without the secrets' values.
    terms: Vec<(Nat, Number)>,
    /// If there is one, the sum exceeds the total by this modulus times this quotient.
    excess: Option<(Nat, Number)>,
    total: Nat,
}

impl Number {
    /// Its value, which only the prover has.
    pub fn value(&self) -> Option<&Nat> {
        self.value.as_ref()
    }

    /// The proof shows that it has at most so many bits.
    pub fn bits(&self) -> usize {
        LIMB_BITS * self.limbs
    }
}

impl Equation {
    /// A prover need not know the `total`.
    pub fn new(terms: &[(&Nat, &Number)], total: Option<&Nat>) -> Self {
        let term = |&(factor, number): &(&Nat, &Number)| {
            (factor.clone(), Number { value: None, ..*number })
        };
        let total = total.cloned().unwrap_or(Nat::from(0));
        Self { terms: terms.iter().map(term).collect(), excess: None, total }
    }

    /// Neither the sum nor the excess has more bits.
    fn bits(&self) -> usize {
        let bits = |(factor, number): &(Nat, Number)| factor.bits() + number.bits();
        let longest = self.terms.iter().chain(&self.excess).map(bits).max().unwrap_or(0);
        longest + self.terms.len().next_power_of_two().ilog2() as usize
    }
}

impl System {
    /// For rows of `len` numbers.
    pub fn new(len: usize) -> Self {
        Self { len, blocks: vec![], limbs: vec![], limb_count: 0, equations: vec![] }
    }

    /// A row of secrets of at most `bits` bits each.
    pub fn many(&mut self, bits: usize, values: Option<&Vector>) -> Many {
        let many = Many { first_block: self.blocks.len(), limbs: bits.div_ceil(LIMB_BITS) };
        for index in 0..many.limbs {
            let limbs = |all: &Vector| all.rows().map(|row| limb(row, index, many.limbs)).collect();
            let bits = LIMB_BITS.min(bits - LIMB_BITS * index);
            self.blocks.push(Block { bits, values: values.map(limbs).unwrap_or_default() });
        }
        many
    }

    /// A secret of `bits` bits. The proof allows it up to 12 more.
    pub fn number(&mut self, bits: usize, value: Option<Nat>) -> Number {
        let first_limb = self.limb_count;
        let limbs = bits.div_ceil(LIMB_BITS);
        let words = value.as_ref().map_or(&[][..], Nat::words);
        self.limbs.push(Wiped::from_fn(limbs, |index| limb(words, index, limbs)));
        self.limb_count += limbs;
        Number { first_limb, limbs, value }
    }

    /// A secret x below `bound`. The proof shows x + x′ = `bound` − 1, for another secret x′ ≥ 0.
    pub fn below(&mut self, bound: &Nat, value: Option<Nat>) -> Number {
        let one = Nat::from(1);
        let largest = bound.checked_sub(&one).expect("something is below the bound");
        let slack = value.as_ref().and_then(|value| largest.checked_sub(value));
        let [number, slack] = [value, slack].map(|value| self.number(largest.bits(), value));
        self.equations.push(Equation::new(&[(&one, &number), (&one, &slack)], Some(&largest)));
        number
    }

    /// Requires Σ factor·secret = `residue` + `modulus`·k over the `terms`, for a new secret k. No
    /// factor may exceed the modulus. A prover need not know the residue.
    pub fn congruence(&mut self, terms: &[(&Nat, &Number)], modulus: &Nat, residue: Option<&Nat>) {
        let add = |sum: Nat, (factor, number): &(&Nat, &Number)| {
            Some(&sum + &(*factor * number.value()?))
        };
        let quotient = terms.iter().try_fold(Nat::from(0), add).map(|sum| sum.div_rem(modulus).0);
        let equation = Equation::new(terms, residue);
        // Its length does not depend on the factors, so that the proof's does not.
        let longest = terms.iter().map(|(_, number)| number.bits()).max().unwrap_or(0);
        let quotient = self.number(longest + terms.len(), quotient);
        let excess = Some((modulus.clone(), Number { value: None, ..quotient }));
        self.equations.push(Equation { excess, ..equation });
    }

    /// The bits of each block: those of the rows, and then those that the single numbers fill.
    fn shape(&self) -> Vec<usize> {
        let mut shape: Vec<usize> = self.blocks.iter().map(|block| block.bits).collect();
        shape.resize(shape.len() + self.limb_count.div_ceil(self.len), LIMB_BITS);
        assert!(shape.len() * self.len <= 1 << COUNT_BITS, "a digit's sum could wrap around");
        shape
    }

    /// The blocks of [`Self::shape`].
    fn witness(&self) -> Vec<Block> {
        let limbs = Wiped::concat(&self.limbs.iter().map(|limbs| &**limbs).collect::<Vec<_>>());
        let block = |limbs: &[u64]| Block {
            bits: LIMB_BITS,
            values: Wiped::concat(&[limbs, &vec![0; self.len - limbs.len()]]),
        };
        self.blocks.iter().cloned().chain(limbs.chunks(self.len).map(block)).collect()
    }
}

fn limb(words: &[u64], index: usize, limbs: usize) -> u64 {
    bit_field(words, LIMB_BITS * index, if index + 1 == limbs { TOP_BITS } else { LIMB_BITS })
}
