//! The private exponent, without opening anything of φ: not even its residue modulo e.

use biprime_math::{Nat, Ring, prime_rings_above};
use biprime_mpc::{Engine, Shared, SharedIntegers, invert};
use biprime_session::{Result, Session};
use biprime_threshold::{Committee, Kind};

use crate::{Candidate, PUBLIC_EXPONENT};

/// A private exponent d = `masks` - `excess`, over the integers.
pub struct MaskedExponent {
    /// One secret, whose pieces are each far longer than d.
    pub masks: SharedIntegers,
    /// Public.
    pub excess: Nat,
    /// What d does.
    pub kind: Kind,
}

/// The private exponent of a biprime. There is none if e divides φ, and once in e times the mask
/// is zero; the modulus is then given up.
pub async fn private_exponent(
    session: &Session,
    engine: &Engine,
    biprime: &Candidate,
) -> Result<Option<MaskedExponent>> {
    let e = Nat::from(PUBLIC_EXPONENT);

    // Z is the integer sum of the pieces of -1/φ modulo e. So e divides 1 + Zφ.
    let minus_totient = biprime.totient(&Ring::new(&e)).scale(&Nat::from(PUBLIC_EXPONENT - 1));
    let Some(zeta) = invert(&session.step("invert"), engine, &minus_totient).await? else {
        return Ok(None);
    };

    // d = (1 + Zφ) / e, in a field large enough to hold the masks' sum.
    let mask_bound = Nat::power_of_two(Committee::mask_bits(biprime.modulus.bits()));
    let [field, _] = prime_rings_above(&(&mask_bound * engine.layout().fresh_pieces() as u64));
    let z = zeta.larger_domain(&field);
    let totient = biprime.totient(&field);
    let product = engine.multiply(&session.step("multiply"), &z, &totient).await?;
    let e_inverse = field.invert_vartime(&field.repeat(&e, 1)).expect("the field is larger than e");
    let d = (&product + 1).scale_each(&e_inverse);

    open_masked(session, engine, &d, &mask_bound, Kind::Rsa).await.map(Some)
}

/// The Paillier exponent d = βφ for a random β, with θ = d modulo N opened. There is none if θ is
/// no unit, which all but never happens.
pub async fn paillier_exponent(
    session: &Session,
    engine: &Engine,
    biprime: &Candidate,
) -> Result<Option<MaskedExponent>> {
    let ring = Ring::new(&biprime.modulus);
    let beta = engine.random(&session.step("beta"), &ring, 1);
    let theta = engine.multiply(&session.step("theta"), &beta, &biprime.totient(&ring)).await?;
    let theta = engine.open(&session.step("open theta"), &theta).await?.get(0);
    if theta.jacobi_vartime(ring.modulus()) == 0 {
        return Ok(None);
    }

    // Nothing is divided here, so any modulus will do that holds the masks' sum.
    let mask_bound = Nat::power_of_two(Committee::mask_bits(2 * biprime.modulus.bits()));
    let pieces = engine.layout().fresh_pieces().next_power_of_two() as u64;
    let wide = Ring::new(&(&mask_bound * pieces));
    let beta = beta.larger_domain(&wide);
    let d = engine.multiply(&session.step("multiply"), &beta, &biprime.totient(&wide)).await?;
    open_masked(session, engine, &d, &mask_bound, Kind::Paillier { theta }).await.map(Some)
}

async fn open_masked(
    session: &Session,
    engine: &Engine,
    d: &Shared,
    mask_bound: &Nat,
    kind: Kind,
) -> Result<MaskedExponent> {
    // The masks' sum exceeds d except once in 2^128, so the difference does not wrap around.
    let masks = engine.sample(&session.step("masks"), 1, |_, rng| rng.vector_below(mask_bound, 1));
    let masks = SharedIntegers(masks);
    let excess = engine.open(&session.step("open"), &(&masks.modulo(d.ring()) - d)).await?.get(0);
    Ok(MaskedExponent { masks, excess, kind })
}
