//! Tests of secrets that are known to be short, at the cost of their own length and not the ring's.

use std::ops::Range;

use biprime_math::Wiped;
use biprime_session::Result;

use crate::convert::limbs_of;
use crate::{Bits, Integer, Shared, Trio, planes};

/// How many bits `number` has.
pub fn length_of(number: u128) -> usize {
    (u128::BITS - number.leading_zeros()) as usize
}

impl<W: Integer> Shared<W> {
    /// The secrets modulo the size of a type that is not longer.
    pub fn narrow<V: Integer>(&self) -> Shared<V> {
        assert!(V::BITS <= W::BITS, "the type is longer");
        self.linear(|part| Wiped::map(part, |x| V::of(x.into())))
    }

    /// The lowest `bits` planes of the secrets.
    pub async fn low_bits(&self, bits: usize) -> Result<Vec<Bits>> {
        let [first, second] = self.low_planes(bits).await?;
        let mut sum = planes::add(&first, &second).await?;
        sum.pop();
        Ok(sum)
    }

    /// Whether each secret is negative, if it is from −2^`bits` to 2^`bits` − 1.
    pub async fn is_below_zero(&self, bits: usize) -> Result<Bits> {
        let bits = bits.max(1);
        let [first, second] = self.low_planes(bits + 1).await?;
        let carry = planes::carries(&first, &second, &[bits - 1]).await?.remove(0);
        Ok(&(&first[bits] ^ &second[bits]) ^ &carry)
    }

    /// Whether each secret's lowest `bits` are zero, as in [`Self::equal`].
    pub async fn is_zero(&self, bits: usize) -> Result<Bits> {
        // The public addend goes to the first half.
        let [first, second] = (self - W::of(1)).low_planes(bits.max(1)).await?;
        planes::all(first.iter().zip(&second).map(|(a, b)| a ^ b).collect()).await
    }

    /// Whether each secret, whatever it is, is from 0 to `most`, which has at most n − 2 bits.
    ///
    /// It takes no carry through the high places. Where the halves' bits a and b add up to zero at
    /// one place, the carry out of it is a ∨ b, and the next is zero if its a ⊕ b equals that.
    pub async fn is_at_most(&self, most: u128) -> Result<Bits> {
        let bits = length_of(most).max(1);
        let [a, b] = self.low_planes(W::BITS).await?;
        let either = |at: usize| &a[at] ^ &b[at];
        let carry = planes::carries(&a, &b, &[bits - 1]).await?.remove(0);
        let pairs = Vec::from_iter((bits..W::BITS - 1).map(|at| (&a[at], &b[at])));
        let carries =
            (bits..).zip(Bits::and_all(&pairs).await?).map(|(at, both)| &either(at) ^ &both);
        let carries = [carry].into_iter().chain(carries);
        let mut holds = Vec::from_iter((bits..).zip(carries).map(|(at, c)| !&(&either(at) ^ &c)));
        holds.push((self - W::of(most + 1)).is_below_zero(bits).await?);
        planes::all(holds).await
    }

    /// `test` on the secrets, batch by batch.
    pub async fn test_all<F: Future<Output = Result<Bits>>>(
        &self,
        test: impl Fn(Self) -> F,
    ) -> Result<Bits> {
        let mut parts = Vec::new();
        let batch = |trio: Trio, range: Range<usize>| test(self.part(&trio, range));
        self.trio().pipeline(self.len(), Trio::BATCH, batch, |part| parts.push(part)).await?;
        Ok(Bits::concat(self.trio(), &parts))
    }

    async fn low_planes(&self, bits: usize) -> Result<[Vec<Bits>; 2]> {
        let half = self.half();
        self.trio().planes_of(half.len(), bits, |range, limb| limbs_of(&half[range], limb)).await
    }
}
