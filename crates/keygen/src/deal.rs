//! From the masked secret exponent to a share for each party, and the values that check them.

use biprime_math::{Nat, Vector};
use biprime_mpc::Engine;
use biprime_session::{Numbers, Result, Session};
use biprime_threshold::{Committee, Dealing, KeyShare, Kind, Partial, PublicKey, SharedKey};
use futures_util::future::try_join;

use crate::PUBLIC_EXPONENT;
use crate::exponent::MaskedExponent;

/// The end of every ceremony.
pub async fn share_key(
    session: &Session,
    engine: &Engine,
    modulus: Nat,
    exponent: MaskedExponent,
) -> Result<(SharedKey, KeyShare)> {
    let public = PublicKey { modulus, exponent: Nat::from(PUBLIC_EXPONENT) };
    let committee = Committee { parties: session.size(), quorum: engine.threshold() + 1 };
    let (key, share) = deal(&session.step("deal"), engine, public, committee, exponent).await?;
    trial_signature(&session.step("trial"), engine, &key, &share).await?;
    session.step("confirm").confirm_broadcasts().await?;
    Ok((key, share))
}

/// Each piece's mask is dealt on an integer polynomial. Their sum, less the excess, shares Δd.
async fn deal(
    session: &Session,
    engine: &Engine,
    public: PublicKey,
    committee: Committee,
    exponent: MaskedExponent,
) -> Result<(SharedKey, KeyShare)> {
    let mut coins = engine.coins(&session.step("base")).await?;
    let dealing = Dealing::new(public, exponent.kind, committee, &mut coins);
    let polynomials =
        engine.sample(&session.step("polynomials"), committee.quorum, |piece, rng| {
            let mask = exponent.masks.0.get(piece).expect("both are fresh secrets").get(0);
            dealing.polynomial(&mask, rng)
        });

    let commitments =
        polynomials.map(committee.quorum - 1, |_, polynomial| dealing.commit(polynomial));
    let shape = Numbers { len: 1, below: &dealing.value_bound() };
    let (values, commitments) = try_join(
        engine.distribute(&session.step("values"), &polynomials, shape, |f, party| {
            dealing.value(f, party)
        }),
        engine.publish(&session.step("commitments"), &commitments, dealing.modulus()),
    )
    .await?;

    let key = dealing.key(&commitments);
    if !key.has_fit_check_values() {
        return Err(engine.blame(session, "the check values are unfit"));
    }
    match key.share(session.me(), &values, &exponent.excess) {
        Some(share) => Ok((key, share)),
        None => Err(engine.blame(session, "this party's share does not fit the key")),
    }
}

/// Uses every share once before any is saved, on an input whose result is public already.
async fn trial_signature(
    session: &Session,
    engine: &Engine,
    key: &SharedKey,
    share: &KeyShare,
) -> Result<()> {
    let mut coins = engine.coins(&session.step("message")).await?;
    let answer = key.public.random_unit(&mut coins);
    let input = match key.kind {
        Kind::Rsa => key.public.apply(&answer),
        Kind::Paillier { .. } => key.public.paillier_encrypt(&answer, &mut coins),
    };
    let ring = key.ring();
    let own = Vector::from_nats(ring.width(), [&key.partials(&[share], &input)[0].value]);
    let all =
        session.step("partials").exchange(own, Numbers { len: 1, below: ring.modulus() }).await?;

    all.iter().for_each(|partial| session.step("partials").note_opened(|| partial.clone()));

    // Each party tries the quorum that starts with itself, so together they try every share.
    let members = session.parties().cycle().skip(session.me().index()).take(key.committee.quorum);
    let partials: Vec<_> =
        members.clone().map(|party| Partial { party, value: all[party.index()].get(0) }).collect();
    match key.combine(&input, &partials).filter(|result: &Nat| *result == answer) {
        Some(_) => Ok(()),
        None => Err(session.blame(members.skip(1), "the trial signature is wrong")),
    }
}
