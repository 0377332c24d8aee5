//! Between integers and bits: Algorithms 5, 6 and 10 to 12 of Bogdanov, Niitsoo, Toft and
//! Willemson, "High-performance secure multi-party computation for data mining applications". See
//! `docs/protocols/compute.md`.
//!
//! Algorithm 10, ReshareToTwo, takes no message here. A secret is x = h_0 + h_1 − λ·2ⁿ, where party
//! 0 knows the *half* h_0 = x_0 + x_1, the other two know h_1 = x_2, and λ is the overflow. The
//! halves are shared bit by bit, and carries come from an adder.

use std::ops::Range;

use biprime_math::{Kernel, Wiped, transpose_square, wipe};
use biprime_session::{Party, Result};
use bytemuck::cast_slice;

use crate::component::Component;
use crate::word::Packed;
use crate::{Bits, Counting, Integer, Shared, Trio, Word, planes};

impl Trio {
    pub(crate) fn has_first_half(&self) -> bool {
        self.me().index() == 0
    }

    /// Shares of each half, in one round, from this party's `half`.
    pub(crate) async fn share_halves<W: Word>(&self, half: &[W]) -> Result<[Shared<W>; 2]> {
        Ok([self.input(Party::at(0), half.len(), half).await?, self.second_half(half)])
    }

    /// Shares of the second half, without a message.
    pub(crate) fn second_half<W: Word>(&self, half: &[W]) -> Shared<W> {
        let part = |side| {
            if self.component(side) == 2 {
                Wiped::concat(&[half])
            } else {
                Wiped::zeros(half.len())
            }
        };
        Shared::new(self, [0, 1].map(part))
    }

    /// The lowest `bits` planes of both halves of `len` numbers. `limbs` gives one word of each of
    /// a range of this party's.
    pub(crate) async fn planes_of<I: Iterator<Item = u64>>(
        &self,
        len: usize,
        bits: usize,
        limbs: impl Fn(Range<usize>, usize) -> I,
    ) -> Result<[Vec<Bits>; 2]> {
        let planes = transposed(len, bits, limbs);
        Ok(self.share_halves(&planes).await?.map(|words| Bits::unstack(&words, bits, len)))
    }

    /// Shares of all planes of both halves, from this party's `half`.
    pub(crate) async fn integer_planes<W: Integer>(&self, half: &[W]) -> Result<[Vec<Bits>; 2]> {
        self.planes_of(half.len(), W::BITS, |range, limb| limbs_of(&half[range], limb)).await
    }

    /// The XOR of both halves' planes, one plane after another.
    pub(crate) async fn xor_of_halves<W: Integer>(&self, half: &[W]) -> Result<Shared<Packed>> {
        let planes = transposed(half.len(), W::BITS, |range, limb| limbs_of(&half[range], limb));
        let mut both = self.input(Party::at(0), planes.len(), &planes).await?;
        if let Some(side) = (0..2).find(|&side| self.component(side) == 2) {
            both.components[side] =
                Wiped::zip(&both.components[side], &planes, Packed::plus).into();
        }
        Ok(both)
    }
}

impl<W: Word> Shared<W> {
    /// The half that this party knows: x_0 + x_1 at party 0, and x_2 at the others.
    pub(crate) fn half(&self) -> Component<W> {
        match self.trio().me().index() {
            0 => Wiped::zip(&self.components[0], &self.components[1], W::plus).into(),
            me => self.components[2 - me].clone(),
        }
    }

    /// The half of `self - other`, less `offset` at the first party, in one pass.
    pub(crate) fn half_of_difference(&self, other: &Self, offset: W) -> Wiped<W> {
        assert_eq!(self.len(), other.len(), "the lengths differ");
        match self.trio().me().index() {
            0 => {
                let [own, others] =
                    [self, other].map(|x| x.components[0].iter().zip(&*x.components[1]));
                own.zip(others)
                    .map(|((a, &b), (&c, &d))| a.plus(b).minus(c).minus(d).minus(offset))
                    .collect()
            }
            me => Wiped::zip(&self.components[2 - me], &other.components[2 - me], W::minus),
        }
    }
}

impl<W: Integer> Shared<W> {
    /// Algorithm 6: the planes of the secrets, lowest first. They are the lowest n bits of
    /// h_0 + h_1.
    pub async fn bits(&self) -> Result<Vec<Bits>> {
        self.low_bits(W::BITS).await
    }

    /// The inverse of [`Self::bits`]: Σ2^i·b_i, with each bit converted by [`Bits::convert`].
    pub async fn from_bits(planes: &[Bits]) -> Result<Self> {
        let bits = Bits::convert_all::<W>(planes).await?;
        let horner = |high: Self, bit: Self| &(&high + &high) + &bit;
        Ok(bits.into_iter().rev().reduce(horner).expect("there is a plane"))
    }

    /// Algorithm 12: each unsigned secret divided by 2^p and rounded down, for p = `places`.
    ///
    /// ```text
    /// ⌊x/2^p⌋ = ⌊h_0/2^p⌋ + ⌊h_1/2^p⌋ + c − λ·2^(n−p)
    /// ```
    ///
    /// Here c is the carry out of the lowest p bits of h_0 + h_1, and λ the carry out of all n.
    pub async fn shift_right(&self, places: usize) -> Result<Self> {
        if places == 0 || places >= W::BITS {
            return Ok(self * W::of((places == 0).into()));
        }
        let trio = self.trio();
        let half = self.half();
        let [first, second] =
            trio.share_halves(&Wiped::map(&half, |x| W::of(x.into() >> places))).await?;
        let [left, right] = trio.integer_planes(&half).await?;
        let carries = planes::carries(&left, &right, &[places - 1, W::BITS - 1]).await?;
        let carries = Bits::convert_all::<W>(&carries).await?;
        let overflow = &carries[1] * W::of(1 << (W::BITS - places));
        Ok(&(&(&first + &second) + &carries[0]) - &overflow)
    }

    /// The unsigned secrets in a longer type: h_0 + h_1 − λ·2ⁿ. The overflow λ is that of Algorithm
    /// 11, here found as the carry out of h_0 + h_1.
    pub async fn widen<V: Integer>(&self) -> Result<Shared<V>> {
        assert!(V::BITS > W::BITS, "the type is not longer");
        let trio = self.trio();
        let half = self.half();
        let [first, second] = trio.share_halves(&Wiped::map(&half, |x| V::of(x.into()))).await?;
        let [left, right] = trio.integer_planes(&half).await?;
        let overflow =
            planes::carries(&left, &right, &[W::BITS - 1]).await?[0].convert::<V>().await?;
        Ok(&(&first + &second) - &(&overflow * V::of(1 << W::BITS)))
    }
}

impl<W: Word> Shared<W> {
    /// Equally long vectors as one, each filled up to a multiple of 64 as [`Bits::stack`] does.
    pub(crate) fn stack(vectors: &[Self]) -> Self {
        let trio = vectors[0].trio();
        let len = vectors[0].len();
        let filler = trio.constant(&vec![W::default(); len.next_multiple_of(64) - len]);
        Self::concat(trio, vectors.iter().flat_map(|vector| [vector, &filler]))
    }

    /// The inverse of [`Self::stack`].
    pub(crate) fn unstack(&self, count: usize, len: usize) -> Vec<Self> {
        let stride = len.next_multiple_of(64);
        (0..count).map(|index| self.slice(index * stride..index * stride + len)).collect()
    }
}

impl Bits {
    /// Algorithm 5: each bit as the integer 0 or 1, in two rounds.
    ///
    /// For the halves a and b, the bit is a ⊕ b = b + a·(1 − 2b). Party 0 shares a mask m with
    /// party 1, and sends a − m to party 2. Those two know b, and so have the terms
    ///
    /// ```text
    /// t_1 = m·(1 − 2b),  t_2 = (a − m)·(1 − 2b) + b
    /// ```
    ///
    /// The components z_0 and z_1 come from their streams. Parties 1 and 2 swap t_1 − z_1 and
    /// t_2 − z_0, whose sum is z_2.
    pub async fn convert<W: Counting>(&self) -> Result<Shared<W>> {
        let trio = self.words.trio();
        let len = self.len;
        let half = self.words.half();
        let [split, join] = [(); 2].map(|()| trio.step());
        let me = trio.me().index();
        if me == 0 {
            let mut masked = trio.draw::<W>(1, len);
            combine_with_bits(&mut masked, &half, |mask, a| a.minus(mask));
            trio.send(&split, 2, &masked);
            return Ok(Shared::new(trio, [0, 1].map(|side| trio.draw(side, len))));
        }
        let mut term: Wiped<W> =
            if me == 1 { trio.draw(0, len) } else { trio.receive(&split, 1, len).await? };
        let fresh = trio.draw::<W>(me - 1, len);
        let weight = W::of(me as u128 - 1);
        combine_with_bits(&mut term, &half, |a, b| {
            a.minus(a.times(b.plus(b))).plus(b.times(weight))
        });
        term.iter_mut().zip(&*fresh).for_each(|(term, &fresh)| *term = term.minus(fresh));
        trio.send(&join, me, &term);
        trio.add_received(&join, me, &mut term).await?;
        Ok(Shared::new(trio, if me == 1 { [fresh, term] } else { [term, fresh] }))
    }

    /// [`Self::convert`] for equally long vectors, in the same rounds.
    pub async fn convert_all<W: Counting>(vectors: &[Self]) -> Result<Vec<Shared<W>>> {
        Ok(Self::stack(vectors).convert().await?.unstack(vectors.len(), vectors[0].len))
    }

    /// `chosen` where the bit b is set, and elsewhere `otherwise`:
    /// otherwise + b·(chosen − otherwise).
    pub async fn select<W: Integer>(
        &self,
        chosen: &Shared<W>,
        otherwise: &Shared<W>,
    ) -> Result<Shared<W>> {
        let bits = self.convert().await?;
        let change = chosen - otherwise;
        Ok(&(&bits * &change).await? + otherwise)
    }
}

/// Combines each of `words` with its bit, taken as 0 or 1.
fn combine_with_bits<W: Counting>(words: &mut [W], bits: &[Packed], combine: impl Fn(W, W) -> W) {
    Kernel::chosen().vectorised(
        #[inline(always)]
        || {
            // Runs of a fixed length, with narrow bits, take a few whole registers.
            let (runs, rest) = words.as_chunks_mut::<32>();
            let bits: &[u32] = cast_slice(bits);
            let mix = |words: &mut [W], bits: u32| {
                for (at, word) in (0u32..).zip(words) {
                    *word = combine(*word, W::of((bits >> at & 1).into()));
                }
            };
            for (words, &bits) in runs.iter_mut().zip(bits) {
                mix(words, bits);
            }
            mix(rest, bits.get(runs.len()).copied().unwrap_or(0));
        },
    );
}

pub(crate) fn limbs_of<W: Integer>(numbers: &[W], limb: usize) -> impl Iterator<Item = u64> {
    numbers.iter().map(move |&number| (number.into() >> (64 * limb)) as u64)
}

/// The lowest `bits` planes of `len` numbers, one after another.
fn transposed<I: Iterator<Item = u64>>(
    len: usize,
    bits: usize,
    limbs: impl Fn(Range<usize>, usize) -> I,
) -> Wiped<Packed> {
    let width = len.div_ceil(64);
    let mut square = [0; 64];
    let mut planes = Wiped::zeros(bits * width);
    // Short numbers lie side by side, so that one square serves several words of each plane.
    let lane = bits.next_power_of_two().min(64);
    for first in (0..width).step_by(64 / lane) {
        let words = first..width.min(first + 64 / lane);
        for low in (0..bits).step_by(64) {
            square.fill(0);
            for (shift, word) in (0..).step_by(lane).zip(words.clone()) {
                let numbers = 64 * word..len.min(64 * word + 64);
                for (row, limb) in square.iter_mut().zip(limbs(numbers, low / 64)) {
                    *row |= (limb & u64::MAX >> (64 - lane)) << shift;
                }
            }
            transpose_square(&mut square);
            for (rows, word) in square.chunks(lane).zip(words.clone()) {
                for (&row, plane) in rows.iter().zip(low..bits) {
                    planes[plane * width + word] = Packed(row);
                }
            }
        }
    }
    wipe(&mut square);
    planes
}
