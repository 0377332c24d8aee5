//! The private exponent, without opening anything of φ: not even its residue modulo e.

use biprime_math::{Nat, Ring, prime_rings_above};
use biprime_mpc::{Engine, SharedIntegers, invert};
use biprime_session::{Result, Session};
use biprime_threshold::Committee;

use crate::{Candidate, PUBLIC_EXPONENT};

/// A private exponent d = `masks` - `excess`, over the integers.
pub struct MaskedExponent {
    /// One secret, whose pieces are each far longer than d.
    pub masks: SharedIntegers,
    /// Public.
    pub excess: Nat,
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
    let (z, totient) = (zeta.larger_domain(&field), biprime.totient(&field));
    let product = engine.multiply(&session.step("multiply"), &z, &totient).await?;
    let e_inverse = field.invert_vartime(&field.repeat(&e, 1)).expect("the field is larger than e");
    let d = (&product + 1).scale_each(&e_inverse);

    // The masks' sum exceeds d except once in 2^128, so the difference does not wrap around.
    let masks = SharedIntegers(
        engine.sample(&session.step("masks"), 1, |_, rng| rng.vector_below(&mask_bound, 1)),
    );
    let excess = engine.open(&session.step("open"), &(&masks.modulo(&field) - &d)).await?.get(0);
    Ok(Some(MaskedExponent { masks, excess }))
}
