//! Vectors of secret bits, 64 to a word.
//!
//! Bits are shared like integers, modulo 2: XOR is their sum and AND their product. See section 5
//! of Bogdanov, Niitsoo, Toft and Willemson, "High-performance secure multi-party computation for
//! data mining applications", and `docs/protocols/compute.md`.

use std::ops::{Add, BitAnd, BitOr, BitXor, Not, Range};

use biprime_math::Wiped;
use biprime_session::{Party, Result};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use crate::word::Packed;
use crate::{Shared, Trio};

/// A vector of secret bits. `&` and `|` take a message, and so must be awaited.
#[derive(Clone)]
pub struct Bits {
    /// The bits beyond `len` in the last word are arbitrary, and must not be opened.
    pub(crate) words: Shared<Packed>,
    pub(crate) len: usize,
}

impl Bits {
    /// As [`Trio::input`].
    pub async fn input(trio: &Trio, owner: Party, len: usize, values: &[bool]) -> Result<Self> {
        let word =
            |bits: &[bool]| Packed(bits.iter().rfold(0, |word, &bit| word << 1 | u64::from(bit)));
        let words: Wiped<Packed> = values.chunks(64).map(word).collect();
        Ok(Self { words: trio.input(owner, len.div_ceil(64), &words).await?, len })
    }

    /// Uniform bits, without a message.
    pub fn random(trio: &Trio, len: usize) -> Self {
        Self { words: trio.random(len.div_ceil(64)), len }
    }

    /// Public zeros.
    pub fn zeros(trio: &Trio, len: usize) -> Self {
        Self { words: trio.constant(&vec![Packed(0); len.div_ceil(64)]), len }
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Shows the bits to all three, in one round.
    pub async fn open(&self) -> Result<Vec<bool>> {
        self.open_as("result").await
    }

    /// [`Self::open`], under the `name` that the protocol's page has for it.
    pub(crate) async fn open_as(&self, name: &str) -> Result<Vec<bool>> {
        Ok(Self::open_all_as(std::slice::from_ref(self), name).await?.remove(0))
    }

    /// [`Self::open`] for equally long vectors.
    pub async fn open_all(vectors: &[Self]) -> Result<Vec<Vec<bool>>> {
        Self::open_all_as(vectors, "result").await
    }

    pub(crate) async fn open_all_as(vectors: &[Self], name: &str) -> Result<Vec<Vec<bool>>> {
        let (len, width) = (vectors[0].len, vectors[0].words.len());
        let words = Self::without_padding(vectors).open_as(name).await?;
        let unpack =
            |index: usize| (0..len).map(|at| bit(&words[index * width..], at) == 1).collect();
        Ok((0..vectors.len()).map(unpack).collect())
    }

    /// The AND of each of the equally long `pairs`, in one round:
    /// z_i = x_i·y_i ⊕ x_i·y_(i+1) ⊕ x_(i+1)·y_i ⊕ α_i, where the α_i share zero.
    pub async fn and_all(pairs: &[(&Self, &Self)]) -> Result<Vec<Self>> {
        let Some(&(first, _)) = pairs.first() else { return Ok(Vec::new()) };
        let mut terms = Wiped::zeros(pairs.len() * first.words.len());
        for (terms, (left, right)) in terms.chunks_mut(first.words.len().max(1)).zip(pairs) {
            assert!(left.len == first.len && right.len == first.len, "the lengths differ");
            let products = left.words.product_terms(&right.words);
            terms.iter_mut().zip(products).for_each(|(to, term)| *to = term);
        }
        Ok(Self::unstack(&first.words.trio().sum_of(terms).await?, pairs.len(), first.len))
    }

    /// One bit for each of the equally long `vectors`, which are not empty: whether any of it is set.
    pub async fn any_in_each(vectors: &[Self]) -> Result<Self> {
        let count = vectors.len();
        let mut clear = &Self::without_padding(vectors) + Packed(u64::MAX);
        while clear.len() > count {
            // An odd one out meets itself.
            let width = clear.len() / count;
            let half = width.div_ceil(2);
            let [left, right] = [0, width - half].map(|start| {
                clear.gather(count * half, |at| at / half * width + start + at % half)
            });
            clear = (&left * &right).await?;
        }
        for places in [32, 16, 8, 4, 2, 1] {
            let upper = clear.linear(|part| Wiped::map(part, |word| Packed(word.0 >> places)));
            clear = (&clear * &upper).await?;
        }
        let lowest = |words: &[Packed]| Packed(words.iter().rfold(0, |all, x| all << 1 | x.0 & 1));
        Ok(!&Self { words: clear.linear(|part| part.chunks(64).map(lowest).collect()), len: count })
    }

    /// As [`Shared::part`], for a `range` that starts at a multiple of 64.
    pub(crate) fn part(&self, trio: &Trio, range: Range<usize>) -> Self {
        let words = self.words.part(trio, range.start / 64..range.end.div_ceil(64));
        Self { words, len: range.len() }
    }

    /// The inverse of [`Self::part`].
    pub(crate) fn concat(trio: &Trio, parts: &[Self]) -> Self {
        let words = Shared::concat(trio, parts.iter().map(|part| &part.words));
        Self { words, len: parts.iter().map(Self::len).sum() }
    }

    /// The words of equally long vectors, with zeros beyond their ends.
    fn without_padding(vectors: &[Self]) -> Shared<Packed> {
        let (len, width) = (vectors[0].len, vectors[0].words.len());
        Self::stack(vectors).words.linear(|part| {
            Wiped::from_fn(part.len(), |at| {
                let padding = (64 * (at % width + 1)).saturating_sub(len);
                Packed(part[at].0 & u64::MAX >> padding)
            })
        })
    }

    /// Equally long vectors as one, each filled up to whole words.
    pub(crate) fn stack(vectors: &[Self]) -> Self {
        let words =
            Shared::concat(vectors[0].words.trio(), vectors.iter().map(|vector| &vector.words));
        Self { len: 64 * words.len(), words }
    }

    /// The inverse of [`Self::stack`].
    pub(crate) fn unstack(words: &Shared<Packed>, count: usize, len: usize) -> Vec<Self> {
        words.split(count).into_iter().map(|words| Self { words, len }).collect()
    }
}

#[inline(always)]
pub(crate) fn bit(words: &[Packed], at: usize) -> u64 {
    words[at / 64].0 >> (at % 64) & 1
}

impl BitXor for &Bits {
    type Output = Bits;
    fn bitxor(self, other: Self) -> Bits {
        assert_eq!(self.len, other.len, "the lengths differ");
        Bits { words: self.words.add(&other.words), len: self.len }
    }
}

impl Not for &Bits {
    type Output = Bits;
    fn not(self) -> Bits {
        Bits { words: &self.words + Packed(u64::MAX), len: self.len }
    }
}

impl<'a> BitAnd for &'a Bits {
    type Output = BoxFuture<'a, Result<Bits>>;
    fn bitand(self, other: Self) -> Self::Output {
        async move { Ok(Bits::and_all(&[(self, other)]).await?.remove(0)) }.boxed()
    }
}

impl<'a> BitOr for &'a Bits {
    type Output = BoxFuture<'a, Result<Bits>>;
    /// x ⊕ y ⊕ (x ∧ y).
    fn bitor(self, other: Self) -> Self::Output {
        async move { Ok(&(self ^ other) ^ &self.bitand(other).await?) }.boxed()
    }
}
