//! A BLS signature from a key that nobody holds: section 6.1 of Ohara, Watanabe, Iwamoto and Ohta.
//! Run it with `cargo run --release --example bls -- MESSAGE`.
//!
//! BLS needs a pairing, so the group is the curve BLS12-381 and not the numbers modulo a prime. Its
//! order is the modulus of the shares, so the powers to the three components multiply to the power to
//! the key. Each party computes two and is sent the third, which tells no more than the result does.

use std::error::Error;

use base16ct::lower::encode_string;
use biprime_compute::{Modular, Trio};
use biprime_math::{Nat, Ring};
use biprime_session::{Party, Result, Session, Simulator};
use blst::min_pk::{AggregatePublicKey, AggregateSignature, PublicKey, SecretKey, Signature};

const ORDER: &str = "52435875175126190479447740508185965837690552500527637822603658699938581184513";

/// The basic scheme of the IETF's draft on BLS signatures. Its hash always lands in the subgroup.
const SUITE: &[u8] = b"BLS_SIG_BLS12381G2_XMD:SHA-256_SSWU_RO_NUL_";

fn main() -> std::result::Result<(), Box<dyn Error>> {
    let message = &std::env::args().nth(1).unwrap_or("a message".into());
    let run = Simulator::new(3)?.run(|session| party(session, message.as_bytes()));
    let (key, signature) = run.outputs()?.remove(0);
    println!("{}\n{}", encode_string(&key.compress()), encode_string(&signature.compress()));
    Ok(())
}

async fn party(session: Session, message: &[u8]) -> Result<(PublicKey, Signature)> {
    let order = Nat::from_decimal_vartime(ORDER).expect("these are digits");
    let key = Modular::random(&Trio::start(&session).await?, &Ring::new(&order), 1);
    let component =
        |part: &biprime_math::Vector| SecretKey::from_bytes(&part.get(0).to_be_bytes(32));
    let [own, next] =
        key.components().each_ref().map(|part| component(part).expect("it is all but never zero"));
    let invalid = |_| session.blame(session.others(), "a point is not in the group");

    let third = pass_on(&session.step("key"), next.sk_to_pk().compress()).await?;
    let points =
        [&own.sk_to_pk(), &next.sk_to_pk(), &PublicKey::from_bytes(&third).map_err(invalid)?];
    let public = AggregatePublicKey::aggregate(&points, true).map_err(invalid)?.to_public_key();

    let [own, next] = [own, next].map(|part| part.sign(message, SUITE, &[]));
    let third = Signature::from_bytes(&pass_on(&session.step("signature"), next.compress()).await?)
        .map_err(invalid)?;
    Ok((
        public,
        AggregateSignature::aggregate(&[&own, &next, &third], true)
            .map_err(invalid)?
            .to_signature(),
    ))
}

/// Gives the party before this one the point that it lacks, and gets that of the party after it.
async fn pass_on<const N: usize>(session: &Session, point: [u8; N]) -> Result<[u8; N]> {
    let me = session.me().index();
    session.send(Party::at((me + 2) % 3), &point);
    session.receive(Party::at((me + 1) % 3), ()).await
}
