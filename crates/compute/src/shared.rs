//! Vectors of secrets, and their arithmetic.
//!
//! Resharing and multiplication are Algorithms 1 and 2 of Bogdanov, Niitsoo, Toft and Willemson,
//! "High-performance secure multi-party computation for data mining applications". On replicated
//! shares each takes one message from each party. See "Shares and messages" in
//! `docs/protocols/compute.md`.

use std::ops::{Add, Mul, Neg, Range, Sub};

use biprime_math::{Kernel, Wiped};
use biprime_session::{Party, Result};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use crate::component::Component;
use crate::word::as_numbers;
use crate::{Counting, Trio, Word};

/// This party's two components of a vector of secrets. Operators work element by element. Only the
/// product of two secrets takes a message, and so must be awaited.
#[derive(Clone)]
pub struct Shared<W: Word> {
    trio: Trio,
    pub(crate) components: [Component<W>; 2],
}

/// The ways to make secrets.
impl Trio {
    /// Shares the `len` values of `owner`, in one round. Other parties' `values` are not read.
    ///
    /// The owner i draws x_(i+1) from the stream that it has with party i + 1, and sends
    /// x_i = x − x_(i+1) to party i − 1. The third component is zero.
    pub async fn input<W: Word>(
        &self,
        owner: Party,
        len: usize,
        values: &[W],
    ) -> Result<Shared<W>> {
        let step = self.step();
        let components = match self.distance_from(owner) {
            0 => {
                assert_eq!(values.len(), len, "the owner brings as many values as all expect");
                let mask = self.draw::<W>(1, len);
                let masked = Wiped::zip(values, &mask, W::minus);
                self.send(&step, 2, &masked);
                [masked, mask]
            }
            1 => [self.draw(0, len), Wiped::zeros(len)],
            _ => [Wiped::zeros(len), self.receive(&step, 1, len).await?],
        };
        Ok(Shared::new(self, components))
    }

    /// Secrets that were shared beforehand, of which party i has components i and i + 1.
    pub fn dealt<W: Word>(&self, components: [Wiped<W>; 2]) -> Shared<W> {
        assert_eq!(components[0].len(), components[1].len(), "the lengths differ");
        Shared::new(self, components)
    }

    /// Uniform secrets, without a message.
    pub fn random<W: Word>(&self, len: usize) -> Shared<W> {
        Shared::new(self, [0, 1].map(|side| self.draw(side, len)))
    }

    /// Public values as secrets: x_0 = x, and x_1 = x_2 = 0.
    pub fn constant<W: Word>(&self, values: &[W]) -> Shared<W> {
        let part = |side| {
            if self.component(side) == 0 {
                Wiped::concat(&[values])
            } else {
                Wiped::zeros(values.len())
            }
        };
        Shared::new(self, [0, 1].map(part))
    }

    /// Algorithm 1: fresh shares of the sum of each party's `terms` t_i, in one round. Party i
    /// sends z_i = t_i + α_i to party i − 1, where Σα_i = 0.
    pub async fn sum_of<W: Word>(&self, mut terms: Wiped<W>) -> Result<Shared<W>> {
        let step = self.step();
        let len = terms.len();
        self.add_zero_share(&mut terms);
        self.send(&step, 2, &terms);
        Ok(Shared::new(self, [terms, self.receive(&step, 1, len).await?]))
    }
}

impl<W: Word> Shared<W> {
    pub(crate) fn new(trio: &Trio, components: [impl Into<Component<W>>; 2]) -> Self {
        Self { trio: trio.clone(), components: components.map(Into::into) }
    }

    /// Whose secrets these are.
    pub fn trio(&self) -> &Trio {
        &self.trio
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.components[0].len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Opens x = x_0 + x_1 + x_2 to all three, in one round: party i sends x_(i+1) to party i − 1.
    /// That component follows from x and the recipient's own two, so nothing else is shown.
    pub async fn open(&self) -> Result<Vec<W>> {
        self.open_as("result").await
    }

    /// [`Self::open`], under the `name` that the protocol's page has for it.
    pub(crate) async fn open_as(&self, name: &str) -> Result<Vec<W>> {
        let step = self.trio.step();
        self.trio.send(&step, 2, &self.components[1]);
        let third = self.trio.receive::<W>(&step, 1, self.len()).await?;
        let both = self.components[0].iter().zip(&*self.components[1]);
        let sums = both.zip(&*third).map(|((own, &next), &third)| own.plus(next).plus(third));
        let opened = Vec::from_iter(sums);
        step.step(name).note_opened(|| as_numbers(&opened));
        Ok(opened)
    }

    /// Opens the secrets to `party` alone, in one round.
    pub async fn open_to(&self, party: Party) -> Result<Option<Vec<W>>> {
        let step = self.trio.step();
        match self.trio.distance_from(party) {
            0 => {
                let mut sum = Wiped::zip(&self.components[0], &self.components[1], W::plus);
                self.trio.add_received(&step, 1, &mut sum).await?;
                step.step("result").note_opened(|| as_numbers(&sum));
                return Ok(Some(sum.to_vec()));
            }
            1 => self.trio.send(&step, 2, &self.components[1]),
            _ => {}
        }
        Ok(None)
    }

    /// The same secrets in shares that are independent of these, in one round: z_i = x_i + α_i,
    /// where Σα_i = 0.
    pub async fn reshare(&self) -> Result<Self> {
        self.trio.sum_of(Wiped::concat(&[&self.components[0]])).await
    }

    /// As many copies of a public `value`.
    pub fn filled(&self, value: W) -> Self {
        self.trio.constant(&vec![value; self.len()])
    }

    /// A linear map, which `map` applies to one component.
    pub fn linear<V: Word>(&self, map: impl Fn(&[W]) -> Wiped<V>) -> Shared<V> {
        Shared::new(&self.trio, self.components.each_ref().map(|part| map(part)))
    }

    /// The secrets in `range`. They keep the whole vector in memory.
    pub fn slice(&self, range: Range<usize>) -> Self {
        self.part(&self.trio, range)
    }

    /// [`Self::slice`], for use within a batch of a [`Trio::pipeline`], or after it.
    pub fn part(&self, trio: &Trio, range: Range<usize>) -> Self {
        Self::new(trio, self.components.each_ref().map(|part| part.slice(range.clone())))
    }

    /// `len` secrets, each taken from the public place that `place` gives.
    pub fn gather(&self, len: usize, place: impl Fn(usize) -> usize) -> Self {
        self.linear(|part| Wiped::from_fn(len, |at| part[place(at)]))
    }

    /// The vectors one after another, as secrets of `trio`.
    pub fn concat<'a>(trio: &Trio, vectors: impl IntoIterator<Item = &'a Self>) -> Self {
        let vectors: Vec<&Self> = vectors.into_iter().collect();
        let part = |side: usize| {
            let slices: Vec<&[W]> =
                vectors.iter().map(|vector| &*vector.components[side]).collect();
            Wiped::concat(&slices)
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

    /// One secret: Σx_j·y_j. Each party adds up its terms before they are reshared, so this takes
    /// the traffic of a single product.
    pub async fn dot(&self, other: &Self) -> Result<Self> {
        let sum = self.product_terms(other).fold(W::default(), W::plus);
        self.trio.sum_of(Wiped::from_fn(1, |_| sum)).await
    }

    /// Algorithm 2: party i's three of the nine products of components,
    /// t_i = x_i·y_i + x_i·y_(i+1) + x_(i+1)·y_i. Then xy = Σt_i, and [`Trio::sum_of`] shares that.
    #[inline(always)]
    pub(crate) fn product_terms<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = W> {
        assert_eq!(self.len(), other.len(), "the lengths differ");
        let [left, right] = [self, other].map(|x| x.components.each_ref().map(|part| &part[..]));
        cross_terms(left, right)
    }

    /// For 2m secrets, the m products of secret j and secret m + j, in one round.
    pub(crate) async fn fold_by_products(&self) -> Result<Self> {
        let [(x0, y0), (x1, y1)] =
            self.components.each_ref().map(|part| part.split_at(part.len() / 2));
        self.trio.sum_of(cross_terms([x0, x1], [y0, y1]).collect()).await
    }

    fn zip(&self, other: &Self, operation: impl Fn(W, W) -> W + Copy) -> Self {
        assert_eq!(self.len(), other.len(), "the lengths differ");
        let component =
            |side: usize| Wiped::zip(&self.components[side], &other.components[side], operation);
        Self::new(&self.trio, [0, 1].map(component))
    }
}

#[inline(always)]
fn cross_terms<W: Word>([x0, x1]: [&[W]; 2], [y0, y1]: [&[W]; 2]) -> impl Iterator<Item = W> {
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
    /// z_i = x_i·y_i + x_i·y_(i+1) + x_(i+1)·y_i + α_i, where Σα_i = 0.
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
        let component = |side: usize| {
            let addend = if self.trio.component(side) == 0 { public } else { W::default() };
            Wiped::map(&self.components[side], |x| x.plus(addend))
        };
        Shared::new(&self.trio, [0, 1].map(component))
    }
}

impl<W: Counting> Sub<W> for &Shared<W> {
    type Output = Shared<W>;
    fn sub(self, public: W) -> Shared<W> {
        self.add(W::default().minus(public))
    }
}

impl<W: Counting> Mul<W> for &Shared<W> {
    type Output = Shared<W>;
    fn mul(self, public: W) -> Shared<W> {
        self.linear(|part| Wiped::map(part, |x| x.times(public)))
    }
}
