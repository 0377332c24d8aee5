//! The set-up of Roy, "SoftSpokenOT". See "Extension" in `docs/protocols/ot.md`.
//!
//! For each digit δ of Δ, the extension's receiver gets 16 keys, and its sender all but key δ. They
//! come from the leaves of a GGM tree, which is punctured by one base OT for each level. In those
//! OTs the two parties' roles are swapped.

use biprime_math::{Seed, Wiped, mask};
use biprime_session::{Party, Result, Session};

use super::tile::{COLUMNS, DIGIT_BITS, LEAVES};
use crate::cipher::{Cipher, xor};
use crate::{Block, base, first_block};

type Node = [u8; 32];

/// For each tree: two sums for each level, then the sum and the hash of the leaves' tags.
const TREE_NODES: usize = 2 * DIGIT_BITS + 2;

/// The receiver's keys, tree after tree.
///
/// For each level of a tree it sends the XOR of all left children under one pad of a base OT, and
/// the XOR of all right children under the other. Each leaf then gives a key and a tag, and it
/// sends the XOR of the tags and their hash.
pub async fn grow_as_receiver(session: &Session, peer: Party) -> Result<Vec<Cipher>> {
    let mut rng = session.rng();
    let pads = base::send(&session.step("base"), peer, &rng.seed(), COLUMNS).await?;
    let mut message = Vec::<Node>::new();
    let mut keys = Vec::new();
    for pads in pads.chunks(DIGIT_BITS) {
        let mut nodes = Wiped::from_fn(1, |_| *rng.seed().as_bytes());
        for pads in pads {
            nodes = children(&nodes);
            let sides = nodes.chunks(nodes.len() / 2).zip(pads);
            message.extend(sides.map(|(side, pad)| xor_all(pad.as_bytes(), side)));
        }
        let last_level = children(&nodes);
        let (leaves, tags) = last_level.split_at(LEAVES);
        message.extend([xor_all(&[0; 32], tags), digest(session, tags)]);
        keys.extend(leaves.iter().map(|leaf| Cipher::new(first_block(leaf))));
    }
    session.step("trees").send(peer, &message);
    Ok(keys)
}

/// The sender's keys. At each level it learns the XOR of the side that δ does not take, and from
/// that the one node of that side which it lacks. It recovers the missing tag likewise, and checks
/// the hash of all tags.
///
/// Leaf x stands at x ⊕ δ. So the unknown leaf, whose value is arbitrary, is always the first, and
/// no address depends on Δ.
pub async fn puncture_as_sender(
    session: &Session,
    peer: Party,
    delta: &Block,
) -> Result<Vec<Cipher>> {
    let bits = Wiped::from_fn(COLUMNS, |column| delta >> column & 1 == 1);
    let off_path = Wiped::from_fn(COLUMNS, |i| !bits[i]);
    let pads = base::receive(&session.step("base"), peer, &off_path).await?.keys;
    let message: Vec<Node> =
        session.step("trees").receive(peer, COLUMNS / DIGIT_BITS * TREE_NODES).await?;

    let mut keys = Vec::new();
    let mut is_consistent = true;
    let trees =
        message.chunks(TREE_NODES).zip(pads.chunks(DIGIT_BITS)).zip(bits.chunks(DIGIT_BITS));
    for ((message, pads), bits) in trees {
        let mut nodes = Wiped::zeros(1);
        for (level, (pad, &bit)) in pads.iter().zip(bits).enumerate() {
            let mut sums = [message[2 * level], message[2 * level + 1]];
            let half = nodes.len();
            nodes = children(&nodes);
            swap_if(bit, &mut nodes, half);
            swap_if(bit, &mut sums, 1);
            nodes[half] = xor_all(&xor_all(pad.as_bytes(), &sums[1..]), &nodes[half + 1..]);
        }
        let mut last_level = children(&nodes);
        let (leaves, tags) = last_level.split_at_mut(LEAVES);
        keys.extend(leaves.iter().map(|leaf| Cipher::new(first_block(leaf))));

        // The hash binds the receiver to one set of leaves, whatever Δ is.
        tags[0] = xor_all(&message[TREE_NODES - 2], &tags[1..]);
        bits.iter().enumerate().for_each(|(level, &bit)| swap_if(bit, tags, 1 << level));
        is_consistent &= blake3::Hash::from(digest(session, tags)) == message[TREE_NODES - 1];
    }
    is_consistent
        .then_some(keys)
        .ok_or_else(|| session.blame([peer], "its trees of keys are inconsistent"))
}

/// Every left child, then every right child.
fn children(nodes: &[Node]) -> Wiped<Node> {
    let child = |index: usize| {
        let parent = Seed::from_bytes(nodes[index % nodes.len()]);
        *parent.derive(&[(index / nodes.len()) as u8]).as_bytes()
    };
    Wiped::from_fn(2 * nodes.len(), child)
}

fn xor_all(first: &Node, others: &[Node]) -> Node {
    let mut sum = *first;
    others.iter().for_each(|node| xor(&mut sum, node));
    sum
}

fn digest(session: &Session, tags: &[Node]) -> Node {
    session.hasher().update(tags.as_flattened()).finalize().into()
}

/// Swaps the nodes whose indices differ by the one bit `distance`, if `condition` holds.
fn swap_if(condition: bool, nodes: &mut [Node], distance: usize) {
    for group in nodes.chunks_mut(2 * distance) {
        let (low, high) = group.as_flattened_mut().split_at_mut(32 * distance);
        let mask = mask(condition) as u8;
        for (low, high) in low.iter_mut().zip(high) {
            let difference = (*low ^ *high) & mask;
            *low ^= difference;
            *high ^= difference;
        }
    }
}
