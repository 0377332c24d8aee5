//! Before a handover, each dealer proves to all parties that it holds the share of its seat.
//!
//! Without this, whoever fills a quorum of seats in one honest dealer's group learns that dealer's
//! mask from the dealt values, and then nearly all of its share from its part. Dealers without
//! shares could also give a few new holders shares that fit the key and are of no use.

use biprime_math::{Nat, Rng, Seed, Vector};
use biprime_session::{Numbers, Party, Payload, Result, Session};
use biprime_threshold::{KeyShare, Kind, Partial, SharedKey};

/// A dealer sends every other party x^(2·share) with its proof, and every party checks those of the
/// `dealers`. Each is given as a party of this session and of the sharing.
pub(crate) async fn prove_shares(
    session: &Session,
    key: &SharedKey,
    dealers: &[(Party, Party)],
    share: Option<&KeyShare>,
) -> Result<()> {
    let powers = session.step("powers");
    let proofs = session.step("proofs");
    let ring = key.ring();
    let x = input_with_known_result(&session.step("input"), key);
    // With the session in it, a proof cannot be replayed; with the seat, not reflected.
    let context = |dealer: Party| session.step(dealer.number()).hasher().finalize();

    if let Some(share) = share {
        let partial = key.partials(&[share], &x).remove(0);
        let own_context = context(session.me());
        let proof = key.prove(share, &x, &partial, own_context.as_bytes(), &mut proofs.rng());
        for party in session.others() {
            powers.send(party, &Vector::from_nats(ring.width(), [&partial.value]));
            proofs.send_payload(party, Payload(proof.clone()));
        }
    }
    for &(dealer, holder) in dealers.iter().filter(|(dealer, _)| *dealer != session.me()) {
        let shape = Numbers { len: 1, below: ring.modulus() };
        let value = powers.receive::<Vector>(dealer, shape).await?.get(0);
        let proof = proofs.receive_payload(dealer).await?;
        let partial = Partial { party: holder, value };
        if !key.check_proof(&x, &partial, context(dealer).as_bytes(), &proof) {
            return Err(session.blame([dealer], format!("it does not prove the share of {holder}")));
        }
    }
    Ok(())
}

/// An input whose result everyone knows, so that a quorum's partials for it tell nothing: w^e for
/// RSA, and the encryption of zero w^N for Paillier. The session's id gives w.
fn input_with_known_result(session: &Session, key: &SharedKey) -> Nat {
    let mut coins = Rng::new(Seed::from_bytes(session.hasher().finalize().into()));
    let w = key.public.random_unit(&mut coins);
    match key.kind {
        Kind::Rsa => key.public.apply(&w),
        Kind::Paillier { .. } => key.ring().pow_vartime(&w, &key.public.modulus),
    }
}
