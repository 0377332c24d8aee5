//! Vectors of secrets, and their arithmetic.

use std::ops::{Add, Mul, Neg, Range, Sub};

use biprime_math::{Kernel, Wiped};
use biprime_session::Result;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use crate::component::Component;
use crate::{Integer, Trio, Word};

/// This party's two components of a vector of secrets. Operators work element by element. Only the
/// product of two secrets takes a message, and so must be awaited.
#[derive(Clone)]
pub struct Shared<W: Word> {
    trio: Trio,
    pub(crate) parts: [Component<W>; 2],
}

impl<W: Word> Shared<W> {
    pub(crate) fn new(trio: &Trio, parts: [impl Into<Component<W>>; 2]) -> Self {
        Self { trio: trio.clone(), parts: parts.map(Into::into) }
    }

    /// Whose secrets these are.
    pub fn trio(&self) -> &Trio {
        &self.trio
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.parts[0].len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Shows the secrets to all three, in one round. The component that a party lacks follows from
    /// them, so nothing else is shown.
    pub async fn open(&self) -> Result<Vec<W>> {
        let step = self.trio.step();
        self.trio.send(&step, 2, &self.parts[1]);
        let third = self.trio.receive::<W>(&step, 1, self.len()).await?;
        let both = self.parts[0].iter().zip(&*self.parts[1]);
        Ok(both.zip(&*third).map(|((own, &next), &third)| own.plus(next).plus(third)).collect())
    }

    /// The same secrets in shares that are independent of these, in one round.
    pub async fn reshare(&self) -> Result<Self> {
        self.trio.sum_of(Wiped::concat(&[&self.parts[0]])).await
    }

    /// A linear map, which `map` applies to one component.
    pub fn linear<V: Word>(&self, map: impl Fn(&[W]) -> Wiped<V>) -> Shared<V> {
        Shared::new(&self.trio, self.parts.each_ref().map(|part| map(part)))
    }

    /// The secrets in `range`. They keep the whole vector in memory.
    pub fn slice(&self, range: Range<usize>) -> Self {
        self.part(&self.trio, range)
    }

    /// [`Self::slice`], for use within a batch of a [`Trio::pipeline`], or after it.
    pub fn part(&self, trio: &Trio, range: Range<usize>) -> Self {
        Self::new(trio, self.parts.each_ref().map(|part| part.slice(range.clone())))
    }

    /// `len` secrets, each taken from the public place that `place` gives.
    pub fn gather(&self, len: usize, place: impl Fn(usize) -> usize) -> Self {
        self.linear(|part| Wiped::from_fn(len, |at| part[place(at)]))
    }

    /// The vectors one after another, as secrets of `trio`.
    pub fn concat<'a>(trio: &Trio, vectors: impl IntoIterator<Item = &'a Self>) -> Self {
        let vectors: Vec<&Self> = vectors.into_iter().collect();
        let part = |side: usize| {
            Wiped::concat(&vectors.iter().map(|vector| &*vector.parts[side]).collect::<Vec<_>>())
        };
        Self::new(trio, [0, 1].map(part))
    }

    /// The inverse of [`Self::concat`] for `count` equally long vectors.
    pub fn split(&self, count: usize) -> Vec<Self> {
        let len = self.len() / count.max(1);
        (0..count).map(|index| self.slice(index * len..(index + 1) * len)).collect()
    }

    /// One secret: the sum of all.
    pub fn sum(&self) -> Self {
        self.linear(|part| {
            Wiped::from_fn(1, |_| part.iter().fold(W::default(), |sum, &x| sum.plus(x)))
        })
    }

    /// One secret: the dot product, for the traffic of a single product.
    pub async fn dot(&self, other: &Self) -> Result<Self> {
        let sum = self.product_terms(other).fold(W::default(), W::plus);
        self.trio.sum_of(Wiped::from_fn(1, |_| sum)).await
    }

    /// Algorithm 2: this party's three of the nine products of components.
    #[inline(always)]
    pub(crate) fn product_terms<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = W> {
        assert_eq!(self.len(), other.len(), "the lengths differ");
        let [left, right] = [self, other].map(|x| x.parts.each_ref().map(|part| &part[..]));
        terms(left, right)
    }

    /// The products of the first half of the secrets with the second, in one round.
    pub(crate) async fn folded(&self) -> Result<Self> {
        let [(x0, y0), (x1, y1)] = self.parts.each_ref().map(|part| part.split_at(part.len() / 2));
        self.trio.sum_of(terms([x0, x1], [y0, y1]).collect()).await
    }

    fn zip(&self, other: &Self, operation: impl Fn(W, W) -> W + Copy) -> Self {
        assert_eq!(self.len(), other.len(), "the lengths differ");
        Self::new(
            &self.trio,
            [0, 1].map(|side| Wiped::zip(&self.parts[side], &other.parts[side], operation)),
        )
    }
}

#[inline(always)]
fn terms<W: Word>([x0, x1]: [&[W]; 2], [y0, y1]: [&[W]; 2]) -> impl Iterator<Item = W> {
    let left = x0.iter().zip(x1);
    let right = y0.iter().zip(y1);
    left.zip(right).map(|((x0, x1), (&y0, &y1))| x0.times(y0.plus(y1)).plus(x1.times(y0)))
}

impl<W: Word> Add for &Shared<W> {
    type Output = Shared<W>;
    fn add(self, other: Self) -> Shared<W> {
        self.zip(other, W::plus)
    }
}

impl<W: Word> Sub for &Shared<W> {
    type Output = Shared<W>;
    fn sub(self, other: Self) -> Shared<W> {
        self.zip(other, W::minus)
    }
}

impl<W: Word> Neg for &Shared<W> {
    type Output = Shared<W>;
    fn neg(self) -> Shared<W> {
        self.linear(|part| Wiped::map(part, |x| W::default().minus(x)))
    }
}

impl<'a, W: Word> Mul for &'a Shared<W> {
    type Output = BoxFuture<'a, Result<Shared<W>>>;
    fn mul(self, other: Self) -> Self::Output {
        let terms = Kernel::chosen().vectorised(
            #[inline(always)]
            || {
                let mut terms = Wiped::zeros(self.len());
                terms.iter_mut().zip(self.product_terms(other)).for_each(|(to, term)| *to = term);
                terms
            },
        );
        self.trio.sum_of(terms).boxed()
    }
}

impl<W: Word> Add<W> for &Shared<W> {
    type Output = Shared<W>;
    fn add(self, public: W) -> Shared<W> {
        let addend = |side| if self.trio.component(side) == 0 { public } else { W::default() };
        Shared::new(
            &self.trio,
            [0, 1]
                .map(|side| (side, addend(side)))
                .map(|(side, c)| Wiped::map(&self.parts[side], |x| x.plus(c))),
        )
    }
}

impl<W: Integer> Sub<W> for &Shared<W> {
    type Output = Shared<W>;
    fn sub(self, public: W) -> Shared<W> {
        self.add(W::default().minus(public))
    }
}

impl<W: Integer> Mul<W> for &Shared<W> {
    type Output = Shared<W>;
    fn mul(self, public: W) -> Shared<W> {
        self.linear(|part| Wiped::map(part, |x| x.times(public)))
    }
}
