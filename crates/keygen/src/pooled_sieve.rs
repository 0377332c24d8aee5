//! A sieve against cheaters whose cost does not grow with the pieces.
//!
//! It draws shared x and y modulo M, and opens xy. Modulo each prime of M at which that is not zero,
//! they are uniform units, and become p and q. The other residues come from spare draws. After Figure 2
//! of Chen, Hazay, Ishai, Kashnikov, Micciancio, Riviere, shelat, Venkitasubramaniam and Wang,
//! "Diogenes: Lightweight Scalable RSA Modulus Generation with a Dishonest Majority". See
//! "The sieve" in `docs/protocols/active.md`.

use biprime_math::{Nat, Replacement, Ring, Smooth, Vector};
use biprime_mpc::{Engine, Shared, SharedIntegers};
use biprime_session::{Result, Session};
use futures_util::future::try_join;

use crate::Sampler;

/// So many more spare draws are made than the mean calls for, so that few candidates lack one.
const MARGIN: usize = 24;

pub struct PooledSieve {
    /// The first primes of M, which need most of the spare draws, and fit one word.
    smallest: Smooth,
    /// With 4M, its modulus tells apart all values of N.
    rest: Ring,
    /// 4M, and its inverse in `rest`.
    period: Nat,
    period_inverse: Nat,
}

/// Candidates whose moduli are known modulo 4M.
pub struct Sieved {
    /// Every p, then every q.
    pub factors: SharedIntegers,
    pub residues: Vector,
}

/// Pairs of secrets, every x and then every y, with their products.
struct Draws {
    pairs: Shared,
    products: Shared,
}

/// A residue of a candidate, and the spare draw that takes its place.
struct Swap {
    candidate: usize,
    prime: usize,
    /// Of the draws modulo M, and those modulo the smallest primes.
    pool: usize,
    draw: usize,
}

impl PooledSieve {
    /// For moduli of `bits` bits.
    pub fn new(sampler: &Sampler, engine: &Engine, bits: usize) -> Self {
        let period = (sampler.smooth.ring().modulus() * 4).trimmed_vartime();
        let rest = engine
            .ring_above(&Nat::power_of_two(bits).div_rem_vartime(&period).0.trimmed_vartime());
        let period_inverse = period.invert(rest.modulus()).expect("the modulus is a greater prime");
        Self { smallest: Smooth::up_to(&Nat::from(u64::MAX)), rest, period, period_inverse }
    }

    /// Where the rest of each modulus is computed.
    pub fn rest(&self) -> &Ring {
        &self.rest
    }

    /// Up to `count` candidates: now and then the spare draws run out before the last few.
    pub async fn sample(
        &self,
        session: &Session,
        engine: &Engine,
        sampler: &Sampler,
        count: usize,
    ) -> Result<Sieved> {
        let smooth = &sampler.smooth;
        // A pair is of no use with a chance of 5/9 modulo 3, and of 1/30 modulo the first prime beyond
        // the smallest.
        let (whole, smallest) = try_join(
            draw(&session.step("whole"), engine, smooth.ring(), count + count / 20 + MARGIN),
            draw(&session.step("smallest"), engine, self.smallest.ring(), count * 3 / 2 + MARGIN),
        )
        .await?;
        let products =
            engine.open_candidates(session, [&whole.products, &smallest.products]).await?;
        let zeros = [smooth.zeros_vartime(&products[0]), self.smallest.zeros_vartime(&products[1])];
        let (count, swaps) = plan(count, &zeros, products.each_ref().map(Vector::len));

        let mend = |sources: [&Vector; 2], halves: usize| {
            let half = |pool: usize, half: usize| half * sources[pool].len() / halves;
            let kept: Vec<usize> =
                (0..halves).flat_map(|at| half(0, at)..half(0, at) + count).collect();
            let replacements = (0..halves).flat_map(|at| {
                swaps.iter().map(move |swap| Replacement {
                    index: at * count + swap.candidate,
                    prime: swap.prime,
                    source: sources[swap.pool].row(half(swap.pool, at) + swap.draw),
                })
            });
            smooth.replace_residues(&sources[0].select(&kept), replacements)
        };
        let residues = whole.pairs.pieces().map(2 * count, |piece, own| {
            mend([own, smallest.pairs.pieces().get(piece).expect("both are fresh secrets")], 2)
        });
        let products = mend(products.each_ref(), 1);
        Ok(Sieved {
            factors: sampler.lift_residues(session, engine, &residues),
            residues: sampler.with_residue_modulo_4(&products, 1),
        })
    }

    /// Each N from its `residues` A modulo 4M and B in the `rest`: A + 4M·((B − A)/4M).
    pub fn moduli(&self, residues: &Vector, mut in_rest: Vector) -> Vector {
        self.rest.sub(&mut in_rest, &self.rest.reduce(residues));
        let mut moduli = residues.resized(self.period.width() + self.rest.width());
        moduli.add_scaled(&self.rest.scale(&in_rest, &self.period_inverse), &self.period);
        moduli
    }
}

async fn draw(session: &Session, engine: &Engine, ring: &Ring, len: usize) -> Result<Draws> {
    let pairs = engine.random(&session.step("draw"), ring, 2 * len);
    let (x, y) = pairs.halves();
    let products = engine.multiply(&session.step("multiply"), &x, &y).await?;
    Ok(Draws { pairs, products })
}

/// Gives each zero among the first `count` draws the next spare draw that is not zero at its prime.
/// `zeros` has, for each pool and prime, the draws that are zero. Also tells how many candidates are
/// then whole.
fn plan(mut count: usize, zeros: &[Vec<Vec<usize>>; 2], lengths: [usize; 2]) -> (usize, Vec<Swap>) {
    let first_spare = [count, 0];
    let mut swaps = Vec::new();
    for (prime, wanting) in zeros[0].iter().enumerate() {
        let pool = usize::from(prime < zeros[1].len());
        let is_unit = |draw: &usize| zeros[pool][prime].binary_search(draw).is_err();
        let mut spares = (first_spare[pool]..lengths[pool]).filter(is_unit);
        for &candidate in wanting.iter().take_while(|&&candidate| candidate < first_spare[0]) {
            match spares.next() {
                Some(draw) => swaps.push(Swap { candidate, prime, pool, draw }),
                None => count = count.min(candidate),
            }
        }
    }
    swaps.retain(|swap| swap.candidate < count);
    (count, swaps)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_spare_residue_is_zero_or_serves_twice() {
        let zeros = [vec![vec![0, 2, 3], vec![1, 2, 5, 7]], vec![vec![1]]];
        let (count, swaps) = plan(5, &zeros, [9, 3]);
        let swaps = Vec::from_iter(
            swaps.iter().map(|swap| [swap.candidate, swap.prime, swap.pool, swap.draw]),
        );
        assert_eq!(
            (count, swaps),
            (3, vec![[0, 0, 1, 0], [2, 0, 1, 2], [1, 1, 0, 6], [2, 1, 0, 8]])
        );
    }
}
