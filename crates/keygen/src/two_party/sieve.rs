//! Candidate generation: each party draws shares, and OT tells which sums have a small factor.

use biprime_math::{Nat, Residues, SmallPrime, Vector, Wiped};
use biprime_ot::{Link, any_equal};
use biprime_session::{Party, Result, Session};

use crate::sample::{draws_per_survivor, expected_pairs};

/// The primes up to each of these are tested together, and only on the survivors of the last.
const STAGES: [u16; 3] = [32, 256, u16::MAX];

/// Tests in one message.
const TESTS_AT_ONCE: usize = 1 << 18;

/// Factors of k bits are 3·2^(k-2) + 3 + 4 times the sum of two shares of k - 5 bits. So whatever
/// the shares are, a factor is 3 modulo 4 and a product of two has exactly 2k bits.
#[derive(Clone, Copy)]
pub struct FactorForm {
    pub factor_bits: usize,
}

impl FactorForm {
    pub fn share_bits(self) -> usize {
        self.factor_bits - 5
    }

    /// The factor whose shares are both zero.
    pub fn least(self) -> Nat {
        &(&Nat::from(3) << (self.factor_bits - 2)) + 3
    }

    /// The pieces that `party` has of the factors, which are their sums.
    pub fn pieces(self, party: Party, shares: &Vector) -> Vector {
        let offset = if party.index() == 0 { self.least() } else { Nat::from(0) };
        let mut pieces =
            Vector::repeat(&offset.resized(self.factor_bits.div_ceil(64)), shares.len());
        pieces.add_scaled(shares, &Nat::from(4));
        pieces
    }
}

/// Trial division of shared numbers.
pub struct Sieve {
    form: FactorForm,
    residues: Residues,
}

impl Sieve {
    /// The bound B1 is the factors' length. The total cost is flat from there to three times as much.
    pub fn new(form: FactorForm) -> Self {
        Self { form, residues: Residues::below(form.factor_bits) }
    }

    pub fn form(&self) -> FactorForm {
        self.form
    }

    /// Whether each of these whole `factors` has none of the primes.
    pub fn verdicts(&self, factors: &Vector) -> Vec<bool> {
        let residues = self.residues.split(factors);
        residues.chunks(self.residues.primes().len()).map(|row| !row.contains(&0)).collect()
    }

    /// How many pairs of survivors it takes on average until both are prime.
    pub fn expected_pairs(&self) -> u64 {
        expected_pairs(self.form.factor_bits, self.primes())
    }

    /// How many numbers it takes on average for `survivors`.
    pub fn draws(&self, survivors: usize) -> usize {
        (survivors as f64 * draws_per_survivor(self.primes())) as usize
    }

    /// Step 3: the indices of the numbers without a small factor, given this party's `pieces`.
    pub async fn survivors(
        &self,
        session: &Session,
        link: &Link,
        pieces: &Vector,
    ) -> Result<Vec<usize>> {
        let primes = self.residues.primes();
        let mut residues = self.residues.split(pieces);
        if session.me().index() == 1 {
            let negate = |(residue, prime): (&mut u16, &SmallPrime)| {
                *residue = prime.reduce((prime.value() - *residue).into())
            };
            residues.iter_mut().zip(primes.iter().cycle()).for_each(negate);
        }
        let mut alive: Vec<usize> = (0..pieces.len()).collect();
        let mut start = 0;
        for bound in STAGES {
            let stage = primes[start..].iter().take_while(|prime| prime.value() < bound);
            let sizes: Vec<u32> = stage.map(|prime| prime.value().into()).collect();
            if sizes.is_empty() {
                break;
            }
            let mut is_divisible = Vec::new();
            for (part, rows) in alive.chunks(TESTS_AT_ONCE / sizes.len()).enumerate() {
                let value = |at: usize| {
                    let row = rows[at / sizes.len()];
                    let column = start + at % sizes.len();
                    residues[row * primes.len() + column].into()
                };
                let values = Wiped::from_fn(rows.len() * sizes.len(), value);
                let step = session.step(format!("from {}, part {part}", sizes[0]));
                is_divisible.extend(any_equal(&step, link, &sizes, &values).await?);
            }
            let verdicts = alive.into_iter().zip(is_divisible);
            alive =
                verdicts.filter_map(|(index, divisible)| (!divisible).then_some(index)).collect();
            start += sizes.len();
        }
        Ok(alive)
    }

    fn primes(&self) -> impl Iterator<Item = u64> {
        self.residues.primes().iter().map(|prime| prime.value().into())
    }
}
