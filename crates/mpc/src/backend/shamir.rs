//! Multiplication among n = 2t + 1 parties by Shamir sharing, modulo any number A, against t
//! semi-honest parties.
//!
//! Plain Shamir sharing leaks modulo a prime that divides a party's point. So a secret is dealt
//! times a *scale* S that holds those primes, modulo A·S², and the product is divided by S² in a
//! second round. Most moduli have S = 1, and then this is the standard protocol. The scale is this
//! project's own: see "Shamir sharing" in `docs/protocols/multiplication.md`.

use biprime_math::{Nat, Ring, Vector};
use biprime_session::{Numbers, Party, Result, Session};
use futures_util::future::try_join;

use super::PairSeeds;
use crate::Shared;

/// This party's piece of xy.
///
/// The factors are dealt on polynomials F and G of degree t, with F(0) = S·x and G(0) = S·y. Party
/// i takes z_i = λ_i·F(i)·G(i) + α_i, where Σα_i = 0, so that Σz_i = S²·xy mod A·S². Without the
/// α_i, the pieces would be points of a polynomial that factors.
pub async fn multiply(
    session: &Session,
    seeds: &PairSeeds,
    threshold: usize,
    x: &Shared,
    y: &Shared,
) -> Result<Vector> {
    let parties = 2 * threshold + 1;
    let scale = scale(x.ring().modulus(), parties);
    let scale_squared = (&scale * &scale).trimmed_vartime();
    let scaled_ring = if scale.is_one() {
        x.ring().clone()
    } else {
        Ring::new(&(x.ring().modulus() * &scale_squared))
    };

    let dealing = Dealing { scaled_ring: &scaled_ring, scale: &scale, threshold };
    let left = session.step("x");
    let right = session.step("y");
    let (x_point, y_point) = try_join(dealing.deal(&left, x), dealing.deal(&right, y)).await?;

    let weight = lagrange_weight(&scaled_ring, parties, session.me());
    let mut piece = scaled_ring.scale(&scaled_ring.mul(&x_point, &y_point), &weight);
    seeds.rerandomise(&session.step("zero"), &scaled_ring, &mut piece);
    if scale.is_one() {
        return Ok(piece);
    }
    let quotient =
        divide_exactly(&session.step("remainders"), parties, &piece, &scale_squared).await?;
    Ok(x.ring().reduce(&quotient))
}

/// S = gcd(n!, Aⁿ): the part of n! whose primes divide the modulus A.
fn scale(modulus: &Nat, parties: usize) -> Nat {
    let factorial = Nat::factorial(parties);
    let power = Ring::new(&factorial).pow_vartime(modulus, &Nat::from(parties as u64));
    factorial.gcd(&power).trimmed_vartime()
}

/// The Lagrange coefficient at 0 of party i. For the points 1 to n it is the integer
/// λ_i = (−1)^(i−1)·C(n, i), so nothing has to be inverted.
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
    /// Modulo A·S².
    scaled_ring: &'a Ring,
    scale: &'a Nat,
    threshold: usize,
}

impl Dealing<'_> {
    /// The holder of piece x_j draws a polynomial F_j of degree t with F_j(0) = S·x_j, and sends
    /// F_j(i) to party i. Returns this party's point F(i) = Σ_j F_j(i).
    async fn deal(&self, session: &Session, x: &Shared) -> Result<Vector> {
        let scaled_ring = self.scaled_ring;
        let len = x.len();
        let me = session.me();
        let mut point = scaled_ring.zeros(len);
        if let Some(piece) = x.pieces().get(me.index()) {
            let mut rng = session.rng();
            let mut coefficients = vec![scaled_ring.scale(piece, self.scale)];
            coefficients.extend((0..self.threshold).map(|_| scaled_ring.random(&mut rng, len)));
            for party in Party::first(2 * self.threshold + 1) {
                let value = scaled_ring.evaluate(&coefficients, party.number() as u64);
                if party == me { point = value } else { session.send(party, &value) }
            }
        }
        let shape = Numbers { len, below: scaled_ring.modulus() };
        for dealer in x.pieces().support().iter().map(Party::at).filter(|&dealer| dealer != me) {
            let value = session.receive(dealer, shape).await?;
            scaled_ring.add(&mut point, &value);
        }
        Ok(point)
    }
}

/// From uniform pieces z_i of a multiple of the `divisor` D to pieces of the quotient.
///
/// Every other party keeps ⌊z_i/D⌋ and sends z_i mod D to the first, who keeps
/// (z_1 + Σ(z_i mod D))/D. The remainders are a uniform sharing of zero modulo D whatever the
/// secret is, so they tell nothing.
async fn divide_exactly(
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
