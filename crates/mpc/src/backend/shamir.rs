//! Multiplication among 2t + 1 parties by Shamir sharing, modulo any number.
//!
//! Plain Shamir sharing leaks modulo a prime that divides a party's point. So a secret is dealt
//! times a `scale` that holds those primes, modulo the modulus times the scale squared, and the
//! product is divided by the scale squared in a second round. Most moduli have a scale of 1.

use biprime_math::{Nat, Ring, Vector};
use biprime_session::{Numbers, Party, Result, Session};
use futures_util::future::try_join;

use super::PairSeeds;
use crate::Shared;

pub async fn multiply(
    session: &Session,
    seeds: &PairSeeds,
    threshold: usize,
    x: &Shared,
    y: &Shared,
) -> Result<Vector> {
    let parties = 2 * threshold + 1;
    let scale = scale(x.ring().modulus(), parties);
    let square = (&scale * &scale).trimmed_vartime();
    let wide =
        if scale.is_one() { x.ring().clone() } else { Ring::new(&(x.ring().modulus() * &square)) };

    let dealing = Dealing { wide: &wide, scale: &scale, threshold };
    let left = session.step("x");
    let right = session.step("y");
    let (x_point, y_point) = try_join(dealing.deal(&left, x), dealing.deal(&right, y)).await?;

    let weight = lagrange_weight(&wide, parties, session.me());
    let mut piece = wide.scale(&wide.mul(&x_point, &y_point), &weight);
    seeds.rerandomise(&session.step("zero"), &wide, &mut piece);
    if scale.is_one() {
        return Ok(piece);
    }
    let quotient = divide(&session.step("remainders"), parties, &piece, &square).await?;
    Ok(x.ring().reduce(&quotient))
}

/// The part of `parties`! whose primes divide `modulus`.
fn scale(modulus: &Nat, parties: usize) -> Nat {
    let factorial = Nat::factorial(parties);
    let power = Ring::new(&factorial).pow_vartime(modulus, &Nat::from(parties as u64));
    factorial.gcd(&power).trimmed_vartime()
}

/// The weight of party i's point in the value at 0. For the points 1 to n it is an integer:
/// (-1)^(i-1) times n choose i.
fn lagrange_weight(ring: &Ring, parties: usize, party: Party) -> Nat {
    let binomial = (0..party.number() as u128).fold(1, |c, i| c * (parties as u128 - i) / (i + 1));
    let magnitude = ring.repeat(&Nat::from(binomial as u64), 1);
    let mut weight = ring.zeros(1);
    if party.number() % 2 == 1 {
        ring.add(&mut weight, &magnitude)
    } else {
        ring.sub(&mut weight, &magnitude)
    }
    weight.get(0).trimmed_vartime()
}

struct Dealing<'a> {
    wide: &'a Ring,
    scale: &'a Nat,
    threshold: usize,
}

impl Dealing<'_> {
    /// Every holder deals its piece. Returns this party's point on the sum of the polynomials.
    async fn deal(&self, session: &Session, x: &Shared) -> Result<Vector> {
        let wide = self.wide;
        let len = x.len();
        let me = session.me();
        let mut point = wide.zeros(len);
        if let Some(piece) = x.pieces().get(me.index()) {
            let mut rng = session.rng();
            let mut coefficients = vec![wide.scale(piece, self.scale)];
            coefficients.extend((0..self.threshold).map(|_| wide.random(&mut rng, len)));
            for party in Party::first(2 * self.threshold + 1) {
                let value = wide.evaluate(&coefficients, party.number() as u64);
                if party == me { point = value } else { session.send(party, &value) }
            }
        }
        for dealer in x.pieces().support().iter().map(Party::at).filter(|&dealer| dealer != me) {
            let value = session.receive(dealer, Numbers { len, below: wide.modulus() }).await?;
            wide.add(&mut point, &value);
        }
        Ok(point)
    }
}

/// Divides random pieces of a multiple of `divisor` by it.
///
/// The remainders are a random sharing of zero, whatever the secret, so the first party may
/// gather them. They add up to the carry that the quotients lack.
async fn divide(
    session: &Session,
    parties: usize,
    piece: &Vector,
    divisor: &Nat,
) -> Result<Vector> {
    let mut dividend = piece.resized(piece.width() + 1);
    if session.me().index() == 0 {
        for party in Party::first(parties).skip(1) {
            let theirs =
                session.receive(party, Numbers { len: piece.len(), below: divisor }).await?;
            dividend.add_scaled(&theirs, &Nat::from(1));
        }
    }
    let (quotients, remainders): (Vec<Nat>, Vec<Nat>) =
        dividend.iter().map(|number| number.div_rem_vartime(divisor)).unzip();
    if session.me().index() != 0 {
        session.send(Party::at(0), &Vector::from_nats(divisor.width(), &remainders));
    }
    Ok(Vector::from_nats(dividend.width(), &quotients))
}
