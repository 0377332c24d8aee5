//! Equality, order and minimum.

use biprime_session::Result;

use crate::{Bits, Integer, Shared, planes};

/// How secrets are compared.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Order {
    /// From 0 to 2^n - 1.
    Unsigned,
    /// From -2^(n-1) to 2^(n-1) - 1.
    Signed,
    /// By the sign of their difference, for a third of the work. It must be below 2^(n-1) in size.
    Close,
}

impl<W: Integer> Shared<W> {
    /// Algorithm 7: the difference is zero if one half is the other's negative.
    pub async fn equal(&self, other: &Self) -> Result<Bits> {
        // With 1 taken off, the halves of zero differ in every bit.
        let half = self.half_of_difference(other, W::of(1));
        let mut words = self.trio().differences(&half).await?;
        for _ in 0..W::BITS.ilog2() {
            words = words.folded().await?;
        }
        Ok(Bits { words, len: self.len() })
    }

    /// The top bit of each secret.
    pub async fn is_negative(&self) -> Result<Bits> {
        let [first, second] = self.trio().integer_planes(&self.half()).await?;
        let carry = planes::carries(&first, &second, &[W::BITS - 2]).await?.remove(0);
        Ok(&(&first[W::BITS - 1] ^ &second[W::BITS - 1]) ^ &carry)
    }

    /// Whether each secret is less than the other.
    pub async fn less(&self, other: &Self, order: Order) -> Result<Bits> {
        if order == Order::Close {
            return (self - other).is_negative().await;
        }
        // Where the top bits agree the difference cannot wrap, and elsewhere they decide.
        let tops = Self::stack(&[self.clone(), other.clone(), self - other]).is_negative().await?;
        let tops = Bits::unstack(&tops.words, 3, self.len());
        let decisive = usize::from(order == Order::Unsigned);
        Ok(planes::select(&(&tops[0] ^ &tops[1]), &tops[decisive..=decisive], &tops[2..])
            .await?
            .remove(0))
    }

    /// The least secret, and the first index at which it stands.
    ///
    /// # Panics
    /// If there is none, or an index does not fit the type.
    pub async fn minimum(&self, order: Order) -> Result<(Self, Self)> {
        assert!(
            W::of(self.len() as u128 - 1).into() == self.len() as u128 - 1,
            "an index does not fit"
        );
        let indices: Vec<W> = (0..self.len() as u128).map(W::of).collect();
        let mut best = [self.clone(), self.trio().constant(&indices)];
        while best[0].len() > 1 {
            // An odd one out meets itself.
            let last = best[0].len() - 1;
            let len = best[0].len().div_ceil(2);
            let [left, right] = [0, 1].map(|side| {
                best.each_ref().map(|all| all.gather(len, |at| last.min(2 * at + side)))
            });
            let is_right = right[0].less(&left[0], order).await?;
            let both = Bits::stack(&[is_right.clone(), is_right])
                .select(&Self::stack(&right), &Self::stack(&left))
                .await?;
            best.clone_from_slice(&both.unstack(2, len));
        }
        Ok(best.into())
    }
}

/// For equally long `vectors`: the least at each place, and for each vector whether it is the first
/// that has it.
///
/// # Panics
/// If there are none.
pub async fn least<W: Integer>(
    mut vectors: Vec<Shared<W>>,
    order: Order,
) -> Result<(Shared<W>, Vec<Bits>)> {
    let trio = vectors[0].trio().clone();
    let len = vectors[0].len();
    let zeros = trio.constant(&vec![Default::default(); len.div_ceil(64)]);
    let mut is_first = vec![!&Bits { words: zeros, len }; vectors.len()];
    let mut level = 0;
    while vectors.len() > 1 {
        let (pairs, unpaired) = vectors.as_chunks::<2>();
        let [left, right] = [0, 1].map(|side| {
            Shared::stack(&pairs.iter().map(|pair| pair[side].clone()).collect::<Vec<_>>())
        });
        let is_right = right.less(&left, order).await?;
        let mut winners = is_right.select(&right, &left).await?.unstack(pairs.len(), len);

        let has_won: Vec<Bits> = Bits::unstack(&is_right.words, pairs.len(), len)
            .into_iter()
            .flat_map(|right| [!&right, right])
            .collect();
        let played = is_first
            .iter()
            .enumerate()
            .filter_map(|(at, so_far)| Some((so_far, has_won.get(at >> level)?)));
        let still = Bits::and_all(&played.collect::<Vec<_>>()).await?;
        is_first.splice(..still.len(), still);
        winners.extend_from_slice(unpaired);
        vectors = winners;
        level += 1;
    }
    Ok((vectors.remove(0), is_first))
}
