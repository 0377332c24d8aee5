//! Random OT of one out of N messages, from one OT for each bit of the choice (Naor and Pinkas,
//! "Oblivious Transfer and Polynomial Evaluation"). See "One out of N, and equality" in
//! `docs/protocols/ot.md`.
//!
//! If OT b has the keys k_b(0) and k_b(1), and j has the bits j_b, then message j is m_j = H(j,
//! k_0(j_0), k_1(j_1), …). The XOR of those keys would relate the messages to each other.

use biprime_math::Wiped;
use biprime_session::{Result, Session};
use rayon::prelude::*;
use zeroize::Zeroizing;

use crate::{Block, Link, first_block, only_if};

/// The sender's side of many OTs.
pub struct Offer {
    table: Table,
    keys: Wiped<[Block; 2]>,
}

/// Rows of OTs, in which the one in column c has `sizes[c]` messages.
struct Table {
    key: [u8; 32],
    /// Where each column's bits start in a row, and the row's end.
    starts: Vec<usize>,
}

/// The chosen messages. `choices` has rows as long as `sizes`, and each is below its column's size.
pub async fn choose(
    session: &Session,
    link: &Link,
    sizes: &[u32],
    choices: &[u32],
) -> Result<Wiped<Block>> {
    let table = Table::new(session, sizes);
    let mut bits = Wiped::zeros(table.bits(choices.len()).start);
    for (index, choice) in choices.iter().enumerate() {
        for (bit, at) in bits[table.bits(index)].iter_mut().zip(0..) {
            *bit = (choice >> at & 1) as u8;
        }
    }
    let keys = link.receive_pads(session, &bits).await?;
    Ok(table.messages(choices, |at, _| keys[at]))
}

/// The other side of [`choose`], for `rows` rows.
pub async fn offer(session: &Session, link: &Link, sizes: &[u32], rows: usize) -> Result<Offer> {
    let table = Table::new(session, sizes);
    let keys = link.send_pairs(session, table.bits(rows * sizes.len()).start).await?;
    Ok(Offer { table, keys })
}

impl Offer {
    /// For each OT, the message at its secret index.
    pub fn messages(&self, indices: &[u32]) -> Wiped<Block> {
        self.table.messages(indices, |at, bit| {
            let [zero, one] = self.keys[at];
            zero ^ only_if(bit, zero ^ one)
        })
    }
}

impl Table {
    fn new(session: &Session, sizes: &[u32]) -> Self {
        let mut starts = vec![0];
        for (column, size) in sizes.iter().enumerate() {
            starts.push(starts[column] + size.next_power_of_two().ilog2() as usize);
        }
        Self { key: session.hasher().finalize().into(), starts }
    }

    /// The 1-out-of-2 OTs that serve the choice at `index`.
    fn bits(&self, index: usize) -> std::ops::Range<usize> {
        let columns = self.starts.len() - 1;
        let row = index / columns * self.starts[columns];
        let column = index % columns;
        row + self.starts[column]..row + self.starts[column + 1]
    }

    fn messages(&self, indices: &[u32], key: impl Fn(usize, bool) -> Block + Sync) -> Wiped<Block> {
        let mut messages = Wiped::zeros(indices.len());
        let each = messages.par_iter_mut().zip(indices).enumerate().with_min_len(1024);
        let buffer = || Zeroizing::new([[0; 16]; 33]);
        each.for_each_init(buffer, |input, (position, (message, &index))| {
            let bits = self.bits(position);
            input[0] = ((position as Block) << 32 | Block::from(index)).to_le_bytes();
            for (bit, at) in bits.clone().enumerate() {
                input[1 + bit] = key(at, index >> bit & 1 == 1).to_le_bytes();
            }
            let hash = blake3::keyed_hash(&self.key, input[..=bits.len()].as_flattened());
            *message = first_block(hash.as_bytes());
        });
        messages
    }
}
