//! Section 6.2: the Miller-Rabin test with a constant number of multiplications once N is known.
//!
//! It tests one sign of gamma at random, and the wrong sign reveals the prime. So it gives up three
//! biprimes in four at each iteration, and no key is made with it.

use biprime_math::{Nat, Ring, Vector, prime_rings_above};
use biprime_mpc::{
    Divisors, Engine, Fields, Form, Pieces, SharedFactors, SharedIntegers, mult_to_add,
};
use biprime_session::{Result, Session};
use biprime_threshold::STATISTICAL_BITS;
use futures_util::future::try_join;

use crate::Candidate;
use crate::miller_rabin::gamma_as_product;

/// Enough to hide a number below the count of pieces.
const MULTIPLE_BITS: usize = STATISTICAL_BITS + 6;

/// What one iteration needs, for p and for q. It is made before N is known, and used once.
pub struct Preprocessed {
    fields: Fields,
    /// Integers r, as products of pieces far longer than N.
    r_factors: Pieces,
    /// The same r, as `r_masks` less `r_excess`.
    r_masks: SharedIntegers,
    r_excess: Vector,
    /// Bits whose parity is the sign that will be tested.
    signs: Pieces,
    /// The paper's t.
    multiples: SharedIntegers,
}

impl Preprocessed {
    /// For factors of `factor_bits` bits. All the multiplications that grow with the parties are here.
    pub async fn new(session: &Session, engine: &Engine, factor_bits: usize) -> Result<Self> {
        let draw = |name: &str, bits: usize| {
            engine.sample(&session.step(name), 2, |_, rng| {
                rng.vector_below(&Nat::power_of_two(bits), 2)
            })
        };
        let piece_bits = 2 * factor_bits + STATISTICAL_BITS;
        let mask_bits = engine.layout().fresh_pieces() * piece_bits + STATISTICAL_BITS;
        let r_factors = draw("r", piece_bits);
        let r_masks = SharedIntegers(draw("masks", mask_bits));

        // In this ring neither r nor the masks' sum wraps around.
        let ring = Ring::new(&Nat::power_of_two(mask_bits + 6));
        let factors = SharedFactors {
            pieces: r_factors.map(2, |_, piece| ring.reduce(piece)),
            ring: ring.clone(),
        };
        let r = mult_to_add(&session.step("product"), engine, &factors, Form::Tree).await?;
        let r_excess = engine.open(&session.step("excess"), &(&r_masks.modulo(&ring) - &r)).await?;

        // Q must also hold P times the sum of the pieces of t.
        let p = Fields::new(engine.layout(), factor_bits).p;
        let [q, _] = prime_rings_above(&(p.modulus() << (MULTIPLE_BITS + 7)));
        let signs = draw("signs", 1);
        let multiples = SharedIntegers(draw("t", MULTIPLE_BITS));
        Ok(Self { fields: Fields { p, q }, r_factors, r_masks, r_excess, signs, multiples })
    }

    /// One iteration. A candidate that fails has been revealed, even if it is a biprime.
    pub async fn test(
        self,
        session: &Session,
        engine: &Engine,
        candidate: &Candidate,
    ) -> Result<bool> {
        let gamma = gamma_as_product(session, engine, candidate, 1).await?;
        let ring = &gamma.ring;

        // In place of Mult-to-add, open y = ±r gamma. The sign is the product of the holders' own.
        let blinded = gamma.pieces.map(2, |piece, gamma| {
            let [r, bit] = [&self.r_factors, &self.signs]
                .map(|own| ring.reduce(own.get(piece).expect("all are fresh secrets")));
            let mut sign = ring.repeat(&Nat::from(1), 2);
            ring.sub(&mut sign, &ring.scale(&bit, &Nat::from(2)));
            ring.mul(&ring.mul(gamma, &r), &sign)
        });
        let (blinded, divisors) = try_join(
            engine.publish(&session.step("y"), &blinded, ring.modulus()),
            Divisors::new(&session.step("invert"), engine, &self.fields, &candidate.factors),
        )
        .await?;
        let first = blinded[0].clone();
        let y = blinded[1..].iter().fold(first, |product, piece| ring.mul(&product, piece));
        let Some((y_inverse, divisors)) = ring.invert_vartime(&y).zip(divisors) else {
            return Ok(false);
        };

        // r / y is plus or minus the inverse of gamma, which is 1 or -1 exactly when gamma is.
        let masks = self.r_masks.modulo(ring);
        let delta = &(&masks - &masks.constants(&self.r_excess)).scale_each(&y_inverse) - 1;

        // In place of Membership, open u = z + P t, which is a multiple of P if z is.
        let Fields { p, q } = &self.fields;
        let z = divisors.difference(&session.step("divisible"), engine, &delta).await?;
        let u = &z + &self.multiples.modulo(q).scale(p.modulus());
        let u = engine.open(&session.step("u"), &u).await?;
        Ok(p.reduce(&u).is_zero())
    }
}
