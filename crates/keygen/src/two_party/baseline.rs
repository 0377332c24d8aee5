//! Protocols 3.2 and 3.3, for two parties that follow them. The ceremony on
//! [`biprime_mpc::Scheme::Gilboa`] is faster and opens less, so this is only its yardstick.

use biprime_math::{Nat, Ring, Vector};
use biprime_mpc::{Engine, SharedIntegers};
use biprime_ot::gilboa::multiply_full_width;
use biprime_session::{Numbers, Result, Session};
use biprime_threshold::{Committee, Kind};

use super::ceremony::{TwoParty, start, totient_part};
use super::search::{Search, Survivor};
use crate::deal::share_key;
use crate::exponent::MaskedExponent;
use crate::{Outcome, PUBLIC_EXPONENT, Test};

/// Bounds the bytes of one multiplication's corrections.
const MESSAGE_BYTES: usize = 24 << 20;

impl TwoParty {
    /// Makes an RSA key of `bits` bits by the paper's passive protocol, which reveals φ modulo e.
    ///
    /// # Panics
    /// Unless the session has two parties.
    pub async fn baseline(session: &Session, bits: usize) -> Result<Outcome> {
        let (engine, link) = &start(session).await?;
        let ring = &Ring::new(&Nat::power_of_two(bits));
        // Construct modulus, steps 1 to 5.
        let multiply = |session: Session, p: Vector, q: Vector| async move {
            let p = ring.reduce(&p);
            let q = ring.reduce(&q);
            let mut share = multiply_full_width(&session, link, ring, bits / 2, &p, &q).await?;
            ring.add(&mut share, &ring.mul(&p, &q));
            open_sum(&session.step("shares"), ring, share).await
        };
        let at_once = MESSAGE_BYTES / (bits / 2 * 8 * ring.width());
        let mut search = Search::new(session.step("search"), engine, link, None, bits, at_once);
        loop {
            let survivor = search.next(multiply, &|_| Ok(()), &|_| {}).await?;
            let step = session.step(format!("candidate {}", search.effort().position));
            let test = Test::BonehFranklin;
            let iterations = test.worst_case_iterations();
            if test.run(&step.step("test"), engine, &survivor.candidate, iterations).await?
                && let Some(exponent) =
                    private_exponent(&step.step("exponent"), engine, &survivor).await?
            {
                let (key, share) =
                    share_key(session, engine, survivor.candidate.modulus, exponent).await?;
                session.forget_randomness();
                return Ok(Outcome { key, share, effort: search.effort() });
            }
        }
    }
}

/// Steps 6 and 7, and "Generate shared key". With ζ = -1/φ modulo e, d is (1 + ζφ) / e. Both parties'
/// parts of that leave the same remainder, so each rounds its own quotient down.
async fn private_exponent(
    session: &Session,
    engine: &Engine,
    survivor: &Survivor,
) -> Result<Option<MaskedExponent>> {
    let e = Nat::from(PUBLIC_EXPONENT);
    let is_first = session.me().index() == 0;
    let field = Ring::new(&e);
    let part = totient_part(session, survivor);
    let sign = Nat::from(if is_first { PUBLIC_EXPONENT - 1 } else { 1 });
    let signed = field.scale(&field.repeat(&part, 1), &sign);
    let minus_totient = open_sum(&session.step("w"), &field, signed).await?;
    let Some(zeta) = field.invert_vartime(&minus_totient) else {
        return Ok(None);
    };
    let quotient = (&(&part * &zeta.get(0)) + u64::from(is_first)).div_rem_vartime(&e).0;

    let mask_bound = Nat::power_of_two(Committee::mask_bits(survivor.candidate.modulus.bits()));
    let masks = engine.sample(&session.step("masks"), 1, |_, rng| rng.vector_below(&mask_bound, 1));
    let ring = Ring::new(&(&mask_bound * 4));
    let mut excess =
        ring.reduce(masks.get(session.me().index()).expect("each party holds a piece"));
    let quotient = ring.repeat(&quotient, 1);
    if is_first {
        ring.sub(&mut excess, &quotient)
    } else {
        ring.add(&mut excess, &quotient)
    }
    let excess = open_sum(&session.step("excess"), &ring, excess).await?.get(0);
    Ok(Some(MaskedExponent { masks: SharedIntegers(masks), excess, kind: Kind::Rsa }))
}

async fn open_sum(session: &Session, ring: &Ring, own: Vector) -> Result<Vector> {
    let shape = Numbers { len: own.len(), below: ring.modulus() };
    let mut both = session.exchange(own, shape).await?;
    let mut sum = both.remove(0);
    ring.add(&mut sum, &both[0]);
    session.note_opened(|| sum.clone());
    Ok(sum)
}
