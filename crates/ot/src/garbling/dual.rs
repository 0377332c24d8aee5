//! Dual execution: Mohassel and Franklin, "Efficiency Tradeoffs for Malicious Two-Party
//! Computation". Each party garbles for the other, and the two outputs are compared by their
//! labels. See "Garbled circuits" in `docs/protocols/ot.md`.
//!
//! An output that is accepted is that of the honest party's circuit. A malicious party can mount a
//! selective-failure attack: it learns one predicate of the honest input, and is caught if that is
//! false.

use biprime_math::Vector;
use biprime_math::{Nat, Wiped};
use biprime_session::{Result, Session};
use futures_util::future::try_join;
use zeroize::Zeroizing;

use super::{Gates, Stream, Wire, Wires};
use crate::{Block, Link, nonce, only_if};

/// A function of two parties' inputs. Its constants count only at the garbler, so it may check
/// whoever evaluates it against what that party has sent. Honest parties must get the same output
/// both ways.
pub trait Circuit: Sync {
    /// How many bits the garbler and the evaluator put in.
    fn input_bits(&self) -> [usize; 2];

    /// The output, from the garbler's input and the evaluator's.
    fn run(
        &self,
        gates: &mut Stream,
        inputs: [&[Wire]; 2],
    ) -> impl Future<Output = Result<Wires>> + Send;
}

/// The output of `circuit`, which both parties learn. `inputs` are this party's bits as the garbler
/// and as the evaluator, and `link` must be a checked one.
///
/// A party that evaluated the output y computes H(L_1(y), L_2(y)), where L_i(y) are the labels for
/// y in the circuit that party i garbled. Both commit to that hash and open it, and the two must be
/// equal.
pub async fn dual_execution(
    session: &Session,
    link: &Link,
    circuit: &impl Circuit,
    inputs: [&[u8]; 2],
) -> Result<Nat> {
    link.expect_checked();
    let [evaluating, garbling] = link.directions(session);
    let ((garbler, zero_labels), (evaluated_labels, output)) = try_join(
        garble(garbling, link, circuit, inputs[0]),
        evaluate(evaluating, link, circuit, inputs[1]),
    )
    .await?;

    // A party knows the labels of both circuits only for an output that both gave. The hashes are
    // committed: a malicious party that saw one first could search it for what its own labels
    // encode.
    let garbled_labels =
        Wires::from_fn(zero_labels.len(), |at| garbler.flip(zero_labels[at], output[at]));
    let mut hasher = Zeroizing::new(session.hasher());
    let in_order = if session.me() < link.peer() {
        [&garbled_labels, &evaluated_labels]
    } else {
        [&evaluated_labels, &garbled_labels]
    };
    for labels in in_order {
        labels.iter().for_each(|label| _ = hasher.update(&label.0.to_le_bytes()));
    }
    let hashes =
        session.step("compare").exchange_committed(*hasher.finalize().as_bytes(), ()).await?;
    if hashes[0] != hashes[1] {
        return Err(session.blame([link.peer()], "the two garbled circuits gave different results"));
    }
    let word = |bits: &[bool]| bits.iter().rfold(0, |word, &bit| word << 1 | u64::from(bit));
    let output = Nat::from_words(&output.chunks(64).map(word).collect::<Vec<_>>());
    session.note_opened(|| Vector::repeat(&output, 1));
    Ok(output)
}

/// Sends the labels of this party's input, the peer's labels by OT, the tables, and the colours
/// that decode the output. Returns the garbler and the output's labels of 0.
async fn garble(
    session: Session,
    link: &Link,
    circuit: &impl Circuit,
    input: &[u8],
) -> Result<(Gates, Wires)> {
    let mut rng = session.rng();
    let peer = link.peer();
    let gates = Gates::garbler(nonce(&session), rng.block());
    let own = Wires::from_fn(circuit.input_bits()[0], |_| Wire(rng.block()));
    let active =
        own.iter().zip(input).map(|(&wire, &bit)| gates.flip(wire, bit == 1).0.to_le_bytes());
    session.step("labels").send(peer, &active.collect::<Vec<_>>());

    // The first pad is the label of 0, and the correction turns the second into that of 1.
    let pads = link.send_pairs(&session.step("transfer"), circuit.input_bits()[1]).await?;
    let corrections =
        pads.iter().map(|&[zero, one]| gates.flip(Wire(zero ^ one), true).0.to_le_bytes());
    session.step("corrections").send(peer, &corrections.collect::<Vec<_>>());
    let theirs = Wires::from_fn(pads.len(), |at| Wire(pads[at][0]));

    let mut stream = Stream::open(session.clone(), peer, gates).await?;
    let output = circuit.run(&mut stream, [&own, &theirs]).await?;
    let colours: Vec<bool> = output.iter().map(|wire| wire.colour()).collect();
    session.step("colours").send(peer, &colours);
    Ok((stream.close().await?, output))
}

/// The other side of [`garble`]. Returns the output's labels and its bits.
async fn evaluate(
    session: Session,
    link: &Link,
    circuit: &impl Circuit,
    input: &[u8],
) -> Result<(Wires, Wiped<bool>)> {
    let peer = link.peer();
    let [their_bits, own_bits] = circuit.input_bits();
    let pads = link.receive_pads(&session.step("transfer"), input).await?;
    let labels: Vec<[u8; 16]> = session.step("labels").receive(peer, their_bits).await?;
    let corrections: Vec<[u8; 16]> = session.step("corrections").receive(peer, own_bits).await?;
    let theirs = Wires::from_fn(their_bits, |at| Wire(Block::from_le_bytes(labels[at])));
    let own = Wires::from_fn(own_bits, |at| {
        Wire(pads[at] ^ only_if(input[at] == 1, Block::from_le_bytes(corrections[at])))
    });

    let mut stream = Stream::open(session.clone(), peer, Gates::evaluator(nonce(&session))).await?;
    let labels = circuit.run(&mut stream, [&theirs, &own]).await?;
    stream.close().await?;
    let colours: Vec<bool> = session.step("colours").receive(peer, labels.len()).await?;
    let output = Wiped::from_fn(labels.len(), |at| labels[at].colour() ^ colours[at]);
    Ok((labels, output))
}
