//! Equality, order and minimum.
//!
//! Equality is Algorithm 7 of Bogdanov, Niitsoo, Toft and Willemson, "High-performance secure
//! multi-party computation for data mining applications". Its comparison is the top bit of the
//! difference, which is wrong for half the range, so [`Shared::less`] corrects that. See
//! "Operations" in `docs/protocols/compute.md`.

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
    /// Algorithm 7: whether each secret is equal to the other.
    ///
    /// For the halves of the difference, h_0 + h_1 = 0 exactly if h_0 − 1 is the bitwise complement
    /// of h_1. So the result is the AND of all bits of (h_0 − 1) ⊕ h_1.
    pub async fn equal(&self, other: &Self) -> Result<Bits> {
        let half = self.half_of_difference(other, W::of(1));
        let mut words = self.trio().xor_of_halves(&half).await?;
        for _ in 0..W::BITS.ilog2() {
            words = words.fold_by_products().await?;
        }
        Ok(Bits { words, len: self.len() })
    }

    /// The top bit of each secret: the XOR of its halves' top bits and of the carry into that
    /// place.
    pub async fn is_negative(&self) -> Result<Bits> {
        self.is_below_zero(W::BITS - 1).await
    }

    /// Whether each secret is less than the other.
    ///
    /// Let a, b and c be the top bits of x, y and x − y. Where a = b the difference cannot wrap,
    /// and elsewhere a and b decide:
    ///
    /// ```text
    /// Close:     c
    /// Unsigned:  c ⊕ ((a ⊕ b) ∧ (b ⊕ c))
    /// Signed:    c ⊕ ((a ⊕ b) ∧ (a ⊕ c))
    /// ```
    pub async fn less(&self, other: &Self, order: Order) -> Result<Bits> {
        if order == Order::Close {
            return (self - other).is_negative().await;
        }
        let tops = Self::stack(&[self.clone(), other.clone(), self - other]).is_negative().await?;
        let tops = Bits::unstack(&tops.words, 3, self.len());
        let decisive = usize::from(order == Order::Unsigned);
        let tops_differ = &tops[0] ^ &tops[1];
        let mut is_less =
            planes::select(&tops_differ, &tops[decisive..=decisive], &tops[2..]).await?;
        Ok(is_less.remove(0))
    }

    /// The least secret, and the first index at which it stands.
    ///
    /// It is a tournament, in which the right one of a pair wins only if it is less than the left.
    /// Nothing is opened.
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
/// It is a tournament as in [`Shared::minimum`]. A vector's flag is the AND of its side's wins at
/// all levels.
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
