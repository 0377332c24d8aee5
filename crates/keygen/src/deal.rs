//! From the masked private exponent to a share for each party, and the values that check them.

use biprime_math::{Kernel, Nat, Power, Ring, Vector};
use biprime_mpc::{Engine, Pieces};
use biprime_session::{Numbers, Party, Result, Session};
use biprime_threshold::{Committee, KeyShare, Partial, PublicKey, SharedKey};
use futures_util::future::try_join;

use crate::biprimality::{UNITS, toss_bases};
use crate::exponent::MaskedExponent;

/// Each piece's mask is dealt on an integer polynomial. Their sum, less the excess, shares Δd.
pub async fn deal(
    session: &Session,
    engine: &Engine,
    public: PublicKey,
    committee: Committee,
    exponent: MaskedExponent,
) -> Result<(SharedKey, KeyShare)> {
    let (ring, bits, delta) = (public.ring(), public.modulus.bits(), committee.delta());

    // With v = u^(2e), everyone knows v^(Δd) = u^(2Δ) without being told.
    let u = toss_bases(&session.step("base"), engine, &public.modulus, 1, UNITS).await?.remove(0);
    let u_squared = ring.product(&u, &u);
    let (check_base, constant_power) =
        (public.apply(&u_squared), ring.pow_vartime(&u_squared, &delta));

    let coefficient_bits = committee.coefficient_bits(bits);
    let polynomials =
        engine.sample(&session.step("polynomials"), committee.quorum, |piece, rng| {
            let mask = exponent.masks.0.get(piece).expect("both are fresh secrets").get(0);
            let higher =
                rng.vector_below(&Nat::power_of_two(coefficient_bits), committee.quorum - 1);
            Vector::concat(&[&Vector::from_nats(higher.width(), [&(&mask * &delta)]), &higher])
        });

    let bound = Nat::power_of_two(committee.dealt_bits(bits));
    let value_at = |polynomial: &Vector, party| {
        Vector::from_nats(bound.width(), [&Committee::evaluate(polynomial, party)])
    };
    let commitments = commit(&ring, &check_base, &polynomials, coefficient_bits);
    let (values, commitments) = try_join(
        engine.distribute(
            &session.step("values"),
            &polynomials,
            Numbers { len: 1, below: &bound },
            value_at,
        ),
        engine.publish(&session.step("commitments"), &commitments, ring.modulus()),
    )
    .await?;

    let check_values = check_values(&ring, constant_power, &commitments, committee);
    let key = SharedKey { public, committee, check_base, check_values };
    let sum = values.iter().fold(Nat::from(0), |sum, value| &sum + &value.get(0));
    let share = sum.checked_sub(&(&exponent.excess * &delta)).map(|value| KeyShare {
        party: session.me(),
        value: value.resized(key.share_bits().div_ceil(64)),
    });
    match share.filter(|share| share.value.bits() <= key.share_bits() && key.matches(share)) {
        Some(share) => Ok((key, share)),
        None => Err(engine.blame(session, "this party's share does not fit the key")),
    }
}

/// v to the power of each coefficient but the constant term.
fn commit(ring: &Ring, base: &Nat, polynomials: &Pieces, bits: usize) -> Pieces {
    polynomials.map(polynomials.len() - 1, |_, polynomial| {
        let exponents: Vec<Nat> = polynomial.iter().skip(1).collect();
        let power = |exponent| Power { base, exponent, modulus: ring.modulus() };
        let powers: Vec<_> = exponents.iter().map(power).collect();
        Vector::from_nats(ring.width(), &Kernel::chosen().powers(&powers, bits))
    })
}

/// v to the power of each party's share, by Horner's rule in the exponent.
fn check_values(
    ring: &Ring,
    constant_power: Nat,
    commitments: &[Vector],
    committee: Committee,
) -> Vec<Nat> {
    let summed =
        commitments[1..].iter().fold(commitments[0].clone(), |all, one| ring.mul(&all, one));
    let powers: Vec<Nat> = [constant_power].into_iter().chain(summed.iter()).collect();
    let value = |party: Party| {
        let point = Nat::from(party.number() as u64);
        let horner = |value: Nat, power| ring.product(&ring.pow_vartime(&value, &point), power);
        powers.iter().rev().fold(Nat::from(1), horner)
    };
    Party::first(committee.parties).map(value).collect()
}

/// Makes a signature with every share before any is saved.
///
/// What is signed is the e-th power of a public random number, so the result is no news.
pub async fn trial_signature(
    session: &Session,
    engine: &Engine,
    key: &SharedKey,
    share: &KeyShare,
) -> Result<()> {
    let modulus = &key.public.modulus;
    let root = toss_bases(&session.step("message"), engine, modulus, 1, UNITS).await?.remove(0);
    let message = key.public.apply(&root);
    let own = Vector::from_nats(modulus.width(), [&key.partials(&[share], &message)[0].value]);
    let all = session.step("partials").exchange(own, Numbers { len: 1, below: modulus }).await?;

    // Each party tries the quorum that starts with itself, so together they try every share.
    let members = session.parties().cycle().skip(session.me().index()).take(key.committee.quorum);
    let partials: Vec<_> =
        members.clone().map(|party| Partial { party, value: all[party.index()].get(0) }).collect();
    match key.combine(&message, &partials) {
        Some(_) => Ok(()),
        None => Err(session.blame(members.skip(1), "the trial signature is wrong")),
    }
}
