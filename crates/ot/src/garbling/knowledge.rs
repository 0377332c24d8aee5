//! A zero-knowledge argument of knowledge for a small circuit: Jawurek, Kerschbaum and Orlandi,
//! "Zero-Knowledge Using Garbled Circuits".
//!
//! The verifier garbles, and the prover commits to the label that it gets. It opens that only once
//! the verifier's seed has shown every message to be honest, for the other choices too.
//!
//! See "Garbled circuits" in `docs/protocols/ot.md`.

use biprime_math::{Rng, Seed};
use biprime_session::{Party, Payload, Result, Session};

use super::{Gates, Wire, Wires};
use crate::{Block, base, first_block, nonce, only_if};

/// Convinces `peer` that this party knows a `witness` for which `statement` gives 1.
///
/// It gets the witness's labels by OT, evaluates the circuit to a label Z, and sends H(salt, Z).
/// From the verifier's seed it then garbles the circuit again, and sends the salt only if all
/// tables and corrections are the same.
pub async fn prove_knowledge(
    session: &Session,
    peer: Party,
    witness: &[bool],
    statement: impl Fn(&mut Gates, &[Wire]) -> Wire,
) -> Result<()> {
    let transfer = session.step("transfer");
    let received = base::receive(&transfer, peer, witness).await?;
    let corrections: Vec<[u8; 16]> =
        session.step("corrections").receive(peer, witness.len()).await?;
    let label = |at: usize| {
        first_block(received.keys[at].as_bytes())
            ^ only_if(witness[at], Block::from_le_bytes(corrections[at]))
    };
    let mut gates = Gates::evaluator(nonce(session));
    gates.tables = session.step("tables").receive_payload(peer).await?;
    let output = statement(&mut gates, &Wires::from_fn(witness.len(), |at| Wire(label(at))));
    let salt = session.rng().seed();
    session.step("commitment").send(peer, &commitment(session, &salt, output));

    let seed: Seed = session.step("seed").receive(peer, ()).await?;
    let keys = received.opened(&transfer, &seed.derive(b"transfer"));
    let honest = keys.map(|keys| garble(session, &seed, &keys, statement));
    let differs =
        |honest: Garbled| honest.corrections != corrections || *honest.tables != *gates.tables;
    if honest.is_none_or(differs) {
        return Err(session.blame([peer], "it garbled a wrong circuit"));
    }
    session.step("salt").send(peer, &salt);
    Ok(())
}

/// The other side of [`prove_knowledge`], for a witness of `bits` bits.
///
/// It accepts if the commitment is H(salt, Z_1), for the output's label Z_1 of 1.
pub async fn verify_knowledge(
    session: &Session,
    peer: Party,
    bits: usize,
    statement: impl Fn(&mut Gates, &[Wire]) -> Wire,
) -> Result<()> {
    let seed = session.rng().seed();
    let keys = base::send(&session.step("transfer"), peer, &seed.derive(b"transfer"), bits).await?;
    let Garbled { corrections, tables, accepting } = garble(session, &seed, &keys, statement);
    session.step("corrections").send(peer, &corrections);
    session.step("tables").send_payload(peer, tables);

    let committed: [u8; 32] = session.step("commitment").receive(peer, ()).await?;
    session.step("seed").send(peer, &seed);
    let salt = session.step("salt").receive(peer, ()).await?;
    (commitment(session, &salt, accepting) == committed)
        .then_some(())
        .ok_or_else(|| session.blame([peer], "it does not know the secret that it committed to"))
}

struct Garbled {
    corrections: Vec<[u8; 16]>,
    tables: Payload,
    accepting: Wire,
}

/// All that the verifier derives from its `seed` and the `keys` of the OTs.
fn garble(
    session: &Session,
    seed: &Seed,
    keys: &[[Seed; 2]],
    statement: impl Fn(&mut Gates, &[Wire]) -> Wire,
) -> Garbled {
    let mut gates = Gates::garbler(nonce(session), Rng::new(seed.derive(b"delta")).block());
    let [zeros, ones] = [0, 1]
        .map(|side| Wires::from_fn(keys.len(), |at| Wire(first_block(keys[at][side].as_bytes()))));
    let correction = |(&zero, &one): (&Wire, &Wire)| gates.flip(zero ^ one, true).0.to_le_bytes();
    let corrections = zeros.iter().zip(&*ones).map(correction).collect();
    let output = statement(&mut gates, &zeros);
    Garbled { corrections, accepting: gates.flip(output, true), tables: gates.tables }
}

fn commitment(session: &Session, salt: &Seed, label: Wire) -> [u8; 32] {
    session.hasher().update(salt.as_bytes()).update(&label.0.to_le_bytes()).finalize().into()
}
