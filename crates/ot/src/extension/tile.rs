//! The hot loops of the extension, on one tile of 8,192 OTs, which stays in the cache.
//!
//! This is the small-field VOLE of Roy, "SoftSpokenOT": see "Extension" in `docs/protocols/ot.md`.
//! For one digit δ of Δ, let r_x be the AES stream of leaf x, which the sender lacks for x = δ. For
//! each bit b of the digit:
//!
//! ```text
//! receiver:  u = ⊕ r_x over all x,  v_b = ⊕ r_x over the x that have bit b
//! sender:    ⊕ r_x over the x for which x ⊕ δ has bit b,  which is v_b ⊕ δ_b·u
//! ```

use std::array::from_fn;

use biprime_math::{Kernel, mask, wipe};
use polyval::Polyval;
use polyval::universal_hash::UniversalHash;

use crate::Block;
use crate::cipher::{Bytes, Cipher, xor};
use crate::hash::hash;

/// The bits of Δ.
pub const COLUMNS: usize = 128;
/// The paper's k. One more would save a fifth of the traffic for 60% more of AES.
pub const DIGIT_BITS: usize = 4;
pub const LEAVES: usize = 1 << DIGIT_BITS;
pub const TILE: usize = 8192;
/// What the receiver sends for a tile: one column for each digit of Δ.
pub const TILE_BYTES: usize = COLUMNS / DIGIT_BITS * TILE / 8;
/// OTs that are transposed and hashed at once.
pub const RUN: usize = 512;

const BLOCKS: usize = TILE / 128;
const WORDS: usize = TILE / 64;

/// One bit for each OT. That of OT 512r + 8b + w is bit b of word 8r + w, which suits
/// [`Kernel::transpose`].
pub type Column = [Bytes; BLOCKS];

/// A column and a spare cache line, so that neighbours do not compete for one set of the cache.
type PaddedColumn = [Bytes; BLOCKS + 4];

/// One thread's workspace. Every part starts a cache line.
#[repr(C, align(64))]
pub struct Tile {
    streams: [PaddedColumn; LEAVES],
    columns: [PaddedColumn; COLUMNS],
    rows: [Bytes; RUN],
    pads: [[Block; RUN]; 2],
}

impl Tile {
    const ZERO: Self = Self {
        streams: [[[0; 16]; BLOCKS + 4]; LEAVES],
        columns: [[[0; 16]; BLOCKS + 4]; COLUMNS],
        rows: [[0; 16]; RUN],
        pads: [[0; RUN]; 2],
    };

    /// Not inlined, lest every frame of a recursive caller hold room for a tile.
    #[inline(never)]
    pub fn new() -> Box<Self> {
        Box::new(Self::ZERO)
    }

    /// The receiver's columns v_b. For each digit it writes u ⊕ c to `message`, unless that is
    /// empty, where c are the `choices`.
    pub fn fill_as_receiver(
        &mut self,
        keys: &[Cipher],
        counter: Block,
        choices: &Column,
        message: &mut [u8],
    ) {
        let mut message = message.chunks_exact_mut(TILE / 8);
        self.fill(
            keys,
            counter,
            #[inline(always)]
            |_, u, _| {
                if let Some(sent) = message.next() {
                    sent.copy_from_slice(u.as_flattened());
                    xor(sent, choices.as_flattened());
                }
            },
        );
    }

    /// The sender's columns: w_b = (v_b ⊕ δ_b·u) ⊕ δ_b·(u ⊕ c) = v_b ⊕ δ_b·c.
    pub fn fill_as_sender(
        &mut self,
        keys: &[Cipher],
        counter: Block,
        delta: &Block,
        message: &[u8],
    ) {
        self.fill(
            keys,
            counter,
            #[inline(always)]
            |digit, _, columns| {
                for (bit, column) in columns.iter_mut().enumerate() {
                    let mask = mask(delta >> (DIGIT_BITS * digit + bit) & 1 == 1) as u8;
                    let sent = &message[digit * TILE / 8..][..TILE / 8];
                    let bytes = column.as_flattened_mut().iter_mut();
                    bytes.zip(sent).for_each(|(w, c)| *w ^= c & mask);
                }
            },
        );
    }

    /// For each digit, gives `finish` the XOR u of all its streams, and for each bit b the XOR of
    /// those whose index has that bit.
    #[inline(always)]
    fn fill(
        &mut self,
        keys: &[Cipher],
        counter: Block,
        mut finish: impl FnMut(usize, &[Bytes], &mut [PaddedColumn]),
    ) {
        Kernel::chosen().vectorised(
            #[inline(always)]
            || {
                let trees = keys.chunks(LEAVES).zip(self.columns.chunks_mut(DIGIT_BITS));
                for (digit, (keys, columns)) in trees.enumerate() {
                    // Under the same counters, one guess at a key would test all trees.
                    let first = counter.wrapping_add((digit * BLOCKS) as Block);
                    let mut counters: Column = [[0; 16]; BLOCKS];
                    for (block, counter) in counters.iter_mut().enumerate() {
                        *counter = first.wrapping_add(block as Block).to_le_bytes();
                    }
                    keys.iter().zip(&mut self.streams).for_each(|(key, stream)| {
                        key.encrypt_into(&counters, &mut stream[..BLOCKS])
                    });
                    for strip in 0..WORDS / 8 {
                        let mut sums: [Strip; LEAVES] = from_fn(
                            #[inline(always)]
                            |leaf| load(&self.streams[leaf], strip),
                        );
                        for bit in (0..DIGIT_BITS).rev() {
                            let mut column = [0; 8];
                            for low in 0..1 << bit {
                                let high = sums[low + (1 << bit)];
                                column = xor_strips(column, high);
                                sums[low] = xor_strips(sums[low], high);
                            }
                            store(&mut columns[bit], strip, column);
                        }
                        store(&mut self.streams[0], strip, sums[0]);
                        prevent_loop_vectorisation();
                    }
                    finish(digit, &self.streams[0][..BLOCKS], columns);
                }
            },
        );
    }

    /// The universal hash of each column.
    pub fn digests(&self, hash: &Polyval) -> [Bytes; COLUMNS] {
        from_fn(|column| digest(hash, &self.columns[column][..BLOCKS]))
    }

    /// For each of `offsets`, H(`first_tweak` + i, row i ⊕ offset), for the rows of one run.
    pub fn pads<const SIDES: usize>(
        &mut self,
        run: usize,
        first_tweak: Block,
        offsets: [&Block; SIDES],
    ) -> [&[Block]; SIDES] {
        Kernel::chosen().transpose(&self.columns, run, &mut self.rows);
        self.hash_rows(first_tweak, &offsets);
        from_fn(|side| &self.pads[side][..])
    }

    /// Not generic, so that it is compiled with this crate's options and not with its caller's.
    fn hash_rows(&mut self, first_tweak: Block, offsets: &[&Block]) {
        for (pads, &offset) in self.pads.iter_mut().zip(offsets) {
            let rows = pads.iter_mut().zip(&self.rows);
            rows.for_each(|(pad, &row)| *pad = Block::from_le_bytes(row) ^ offset);
        }
        match offsets.len() {
            1 => hash(first_tweak, std::array::from_mut(&mut self.pads[0])),
            _ => hash(first_tweak, &mut self.pads),
        }
    }
}

impl Drop for Tile {
    fn drop(&mut self) {
        wipe(self.streams.as_flattened_mut());
        wipe(self.columns.as_flattened_mut());
        wipe(&mut self.rows);
        wipe(self.pads.as_flattened_mut());
    }
}

/// Up to a tile of `choices`, each 0 or 1, as a column.
pub fn pack(choices: &[u8]) -> Column {
    let mut words = [0; WORDS];
    Kernel::chosen().vectorised(
        #[inline(always)]
        || {
            for (words, run) in words.as_chunks_mut::<8>().0.iter_mut().zip(choices.chunks(RUN)) {
                let (whole, rest) = run.as_chunks::<8>();
                let last = from_fn(|lane| rest.get(lane).copied().unwrap_or(0));
                // A byte of each word at a time: eight choices in one step.
                for (byte, group) in whole.chunks(8).enumerate() {
                    let bits =
                        group.iter().rfold(0, |bits, &eight| bits << 1 | u64::from_le_bytes(eight));
                    add_bits(words, bits.to_le_bytes(), 8 * byte);
                }
                add_bits(words, last, whole.len() % 64);
            }
        },
    );
    from_fn(|block| {
        (Block::from(words[2 * block]) | Block::from(words[2 * block + 1]) << 64).to_le_bytes()
    })
}

#[inline(always)]
fn add_bits(words: &mut Strip, bits: [u8; 8], shift: usize) {
    words.iter_mut().zip(bits).for_each(|(word, bits)| *word |= u64::from(bits) << shift);
}

/// A polynomial hash, which is linear over the bits.
pub fn digest(hash: &Polyval, blocks: &[Bytes]) -> Bytes {
    let mut hash = hash.clone();
    hash.update_padded(blocks.as_flattened());
    hash.finalize().into()
}

/// Eight words of a column: one vector register.
type Strip = [u64; 8];

#[inline(always)]
fn load(column: &PaddedColumn, strip: usize) -> Strip {
    let words = &column.as_flattened().as_chunks().0[8 * strip..][..8];
    from_fn(
        #[inline(always)]
        |lane| u64::from_le_bytes(words[lane]),
    )
}

#[inline(always)]
fn store(column: &mut PaddedColumn, strip: usize, value: Strip) {
    let words = &mut column.as_flattened_mut().as_chunks_mut().0[8 * strip..][..8];
    words.iter_mut().zip(value).for_each(
        #[inline(always)]
        |(to, word)| *to = word.to_le_bytes(),
    );
}

#[inline(always)]
fn xor_strips(left: Strip, right: Strip) -> Strip {
    from_fn(
        #[inline(always)]
        |lane| left[lane] ^ right[lane],
    )
}

/// Keeps the optimiser from spreading a loop's iterations over the lanes, with slow gathers.
#[inline(always)]
fn prevent_loop_vectorisation() {
    std::hint::black_box(());
}
