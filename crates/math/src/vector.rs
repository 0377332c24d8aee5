//! Batches of equally wide numbers in one allocation.

use std::fmt;
use std::ops::Range;

use rayon::prelude::*;

use crate::{Nat, words};

/// Words in the smallest task that is worth handing to another thread.
const TASK_WORDS: usize = 4096;

/// A batch of equally wide natural numbers. It may be secret: it is wiped and never printed.
#[derive(Clone)]
pub struct Vector {
    width: usize,
    words: Vec<u64>,
}

impl Vector {
    /// `len` zeros of `width` words each.
    pub fn zeros(width: usize, len: usize) -> Self {
        assert!(width > 0, "numbers have at least one word");
        Self { width, words: vec![0; width * len] }
    }

    /// The lowest `width` words of each number.
    pub fn from_nats<'a>(width: usize, numbers: impl IntoIterator<Item = &'a Nat>) -> Self {
        let numbers: Vec<&Nat> = numbers.into_iter().collect();
        let mut vector = Self::zeros(width, numbers.len());
        for (row, number) in vector.rows_mut().zip(numbers) {
            copy_resized(row, number.words());
        }
        vector
    }

    /// The numbers whose words these are, `width` for each.
    pub fn from_words(width: usize, words: &[u64]) -> Self {
        assert!(words.len().is_multiple_of(width), "a number is incomplete");
        Self { width, words: words.to_vec() }
    }

    /// `len` copies of `number`.
    pub fn repeat(number: &Nat, len: usize) -> Self {
        Self { width: number.width(), words: number.words().repeat(len) }
    }

    /// The parts, which are equally wide, one after another.
    pub fn concat(parts: &[&Self]) -> Self {
        let width = parts[0].width;
        assert!(parts.iter().all(|part| part.width == width), "the widths differ");
        let slices: Vec<&[u64]> = parts.iter().map(|part| &part.words[..]).collect();
        Self { width, words: slices.concat() }
    }

    /// How many numbers there are.
    pub fn len(&self) -> usize {
        self.words.len() / self.width
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// The words in each number.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number at `index`.
    pub fn get(&self, index: usize) -> Nat {
        Nat::from_words(self.row(index))
    }

    /// The numbers in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Nat> {
        self.rows().map(Nat::from_words)
    }

    /// The words of the number at `index`.
    pub fn row(&self, index: usize) -> &[u64] {
        &self.words[index * self.width..][..self.width]
    }

    /// The words of the number at `index`, to change.
    pub fn row_mut(&mut self, index: usize) -> &mut [u64] {
        &mut self.words[index * self.width..][..self.width]
    }

    /// The words of each number.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[u64]> {
        self.words.chunks_exact(self.width)
    }

    /// The words of each number, to change.
    pub fn rows_mut(&mut self) -> impl ExactSizeIterator<Item = &mut [u64]> {
        self.words.chunks_exact_mut(self.width)
    }

    /// The numbers at `indices`, which are public and may repeat.
    pub fn select(&self, indices: &[usize]) -> Self {
        let mut selected = Self::zeros(self.width, indices.len());
        for (row, &index) in selected.rows_mut().zip(indices) {
            row.copy_from_slice(self.row(index));
        }
        selected
    }

    /// The numbers in `range`.
    pub fn slice(&self, range: Range<usize>) -> Self {
        let words = self.words[range.start * self.width..range.end * self.width].to_vec();
        Self { width: self.width, words }
    }

    /// The same values in `width` words each, or their lowest `width` words.
    pub fn resized(&self, width: usize) -> Self {
        let mut resized = Self::zeros(width, self.len());
        resized.rows_mut().zip(self.rows()).for_each(|(to, from)| copy_resized(to, from));
        resized
    }

    /// Adds `factor` times each of `other` to these numbers, which must be wide enough.
    pub fn add_scaled(&mut self, other: &Self, factor: &Nat) {
        assert_eq!(self.len(), other.len());
        for (sum, row) in self.rows_mut().zip(other.rows()) {
            words::add_product(sum, factor.words(), row);
        }
    }

    /// Whether every number is zero.
    pub fn is_zero(&self) -> bool {
        self.words.iter().fold(0, |any, word| any | word) == 0
    }

    /// Whether every number is below `bound`, which is as wide as they are.
    pub fn is_below(&self, bound: &Nat) -> bool {
        assert_eq!(self.width, bound.width());
        self.rows().fold(true, |all, row| all & words::less(row, bound.words()))
    }

    /// Every word, little-endian. The caller wipes the result.
    pub fn to_le_bytes(&self) -> Vec<u8> {
        let mut bytes = vec![0; 8 * self.words.len()];
        for (chunk, word) in bytes.as_chunks_mut().0.iter_mut().zip(&self.words) {
            *chunk = word.to_le_bytes();
        }
        bytes
    }

    /// The inverse of [`Self::to_le_bytes`], if `bytes` holds a whole number of numbers.
    pub fn from_le_bytes(width: usize, bytes: &[u8]) -> Option<Self> {
        bytes.len().is_multiple_of(8 * width).then(|| {
            let words = bytes.as_chunks().0.iter().map(|&chunk| u64::from_le_bytes(chunk));
            Self { width, words: words.collect() }
        })
    }

    /// Builds a vector on all threads. `fill` gets an index, its zeroed words, and a workspace
    /// from `workspace` that no other thread is using.
    pub(crate) fn build<W>(
        width: usize,
        len: usize,
        workspace: impl Fn() -> W + Sync,
        fill: impl Fn(usize, &mut [u64], &mut W) + Sync,
    ) -> Self {
        let mut vector = Self::zeros(width, len);
        let rows = TASK_WORDS.div_ceil(width);
        let task = |(number, words): (usize, &mut [u64])| {
            let mut workspace = workspace();
            for (offset, row) in words.chunks_exact_mut(width).enumerate() {
                fill(number * rows + offset, row, &mut workspace);
            }
        };
        if len <= rows {
            task((0, &mut vector.words));
        } else {
            vector.words.par_chunks_mut(rows * width).enumerate().for_each(task);
        }
        vector
    }

    pub(crate) fn words_mut(&mut self) -> &mut [u64] {
        &mut self.words
    }
}

fn copy_resized(zeroed: &mut [u64], source: &[u64]) {
    let common = zeroed.len().min(source.len());
    zeroed[..common].copy_from_slice(&source[..common]);
}

impl Drop for Vector {
    fn drop(&mut self) {
        words::wipe(&mut self.words);
    }
}

impl fmt::Debug for Vector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("<secret>")
    }
}
