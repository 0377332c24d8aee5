//! Secrets modulo any public number.

use std::ops::{Add, Mul, Range, Sub};

use biprime_math::{Nat, Ring, Vector};
use biprime_session::{Numbers, Party, Result};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use crate::bits::bit;
use crate::{Bits, Trio, planes};

/// As [`crate::Shared`], in a [`Ring`]. A vector must fit one message.
#[derive(Clone)]
pub struct Modular {
    pub(crate) trio: Trio,
    ring: Ring,
    parts: [Vector; 2],
}

impl Modular {
    /// As [`Trio::input`], for reduced `values`.
    pub async fn input(trio: &Trio, ring: &Ring, owner: Party, values: &Vector) -> Result<Self> {
        let step = trio.step();
        let len = values.len();
        let parts = match trio.distance_from(owner) {
            0 => {
                let mut masked = values.clone();
                let mask = ring.random(&mut trio.stream(1), len);
                ring.sub(&mut masked, &mask);
                step.send(trio.after(2), &masked);
                [masked, mask]
            }
            1 => [ring.random(&mut trio.stream(0), len), ring.zeros(len)],
            _ => [
                ring.zeros(len),
                step.receive(owner, Numbers { len, below: ring.modulus() }).await?,
            ],
        };
        Ok(Self { trio: trio.clone(), ring: ring.clone(), parts })
    }

    /// Uniform secrets, without a message.
    pub fn random(trio: &Trio, ring: &Ring, len: usize) -> Self {
        let parts = [0, 1].map(|side| ring.random(&mut trio.stream(side), len));
        Self { trio: trio.clone(), ring: ring.clone(), parts }
    }

    /// Fresh shares of the sum of each party's `terms`, in one round.
    pub async fn sum_of(trio: &Trio, ring: &Ring, mut terms: Vector) -> Result<Self> {
        let step = trio.step();
        let mut sum = Self::random(trio, ring, terms.len());
        ring.add(&mut terms, &sum.parts[0]);
        ring.sub(&mut terms, &sum.parts[1]);
        step.send(trio.after(2), &terms);
        sum.parts = [terms, step.receive(trio.after(1), sum.shape()).await?];
        Ok(sum)
    }

    /// Where the secrets are.
    pub fn ring(&self) -> &Ring {
        &self.ring
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.parts[0].len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The component with this party's own index, and the next. They are secret.
    pub fn components(&self) -> &[Vector; 2] {
        &self.parts
    }

    /// Shows the secrets to all three, in one round.
    pub async fn open(&self) -> Result<Vector> {
        let step = self.trio.step();
        step.send(self.trio.after(2), &self.parts[1]);
        let mut sum = step.receive(self.trio.after(1), self.shape()).await?;
        self.parts.iter().for_each(|part| self.ring.add(&mut sum, part));
        Ok(sum)
    }

    /// Each secret times `factor` plus `addend`, which are public.
    pub fn affine(&self, factor: &Nat, addend: &Nat) -> Self {
        let scaled = Self {
            parts: self.parts.each_ref().map(|part| self.ring.scale(part, factor)),
            ..self.clone()
        };
        &scaled + &Self::second_half(&self.trio, &self.ring, &self.ring.repeat(addend, self.len()))
    }

    /// Bit decomposition: the planes of each secret's least residue.
    pub async fn bits(&self) -> Result<Vec<Bits>> {
        // The sum of the halves, and that sum less the modulus, side by side.
        let half = self.half();
        let len = self.len();
        let bits = self.ring.modulus().bits();
        let lowered = self.lowered(&half);
        let stride = len.next_multiple_of(64);
        let limb = |at: usize, limb: usize| {
            if at % stride < len {
                [&half, &lowered][at / stride].row(at % stride)[limb]
            } else {
                0
            }
        };
        let limbs = |range: Range<usize>, index| range.map(move |at| limb(at, index));
        let [left, right] = self.trio.planes_of(2 * stride, bits, limbs).await?;
        let mut cases = [Vec::new(), Vec::new()];
        for plane in planes::add(&left, &right).await? {
            cases
                .iter_mut()
                .zip(Bits::unstack(&plane.words, 2, len))
                .for_each(|(case, plane)| case.push(plane));
        }
        planes::select(&cases[1][bits], &cases[1][..bits], &cases[0][..bits]).await
    }

    /// Bit injection: for equally long `vectors`, each bit as 0 or 1 in `ring`, in two rounds.
    pub async fn inject(ring: &Ring, vectors: &[Bits]) -> Result<Vec<Self>> {
        let trio = vectors[0].words.trio();
        let len = vectors[0].len();
        let mut half = ring.zeros(vectors.len() * len);
        let words: Vec<_> = vectors.iter().map(|vector| vector.words.half()).collect();
        half.rows_mut().enumerate().for_each(|(at, row)| row[0] = bit(&words[at / len], at % len));
        let [a, b] = Self::share_halves(trio, ring, &half).await?;
        let both = (&a * &b).await?;
        let all = &(&a + &b) - &(&both + &both);
        let part = |index: usize| {
            all.parts.each_ref().map(|part| part.slice(index * len..(index + 1) * len))
        };
        Ok((0..vectors.len())
            .map(|index| Self { trio: trio.clone(), ring: ring.clone(), parts: part(index) })
            .collect())
    }

    /// Whether the halves add up to the modulus or more.
    pub(crate) async fn overflow(&self) -> Result<Bits> {
        let lowered = self.lowered(&self.half());
        let bits = self.ring.modulus().bits();
        let lowered = &lowered;
        let limbs = |range: Range<usize>, limb: usize| range.map(move |at| lowered.row(at)[limb]);
        let [left, right] = self.trio.planes_of(self.len(), bits, limbs).await?;
        Ok(planes::carries(&left, &right, &[bits - 1]).await?.remove(0))
    }

    /// This party's half, reduced.
    pub(crate) fn half(&self) -> Vector {
        let me = self.trio.me().index();
        let mut half = self.parts[(2 - me) % 2].clone();
        if me == 0 {
            self.ring.add(&mut half, &self.parts[1]);
        }
        half
    }

    pub(crate) async fn share_halves(trio: &Trio, ring: &Ring, half: &Vector) -> Result<[Self; 2]> {
        Ok([
            Self::input(trio, ring, Party::at(0), half).await?,
            Self::second_half(trio, ring, half),
        ])
    }

    fn second_half(trio: &Trio, ring: &Ring, half: &Vector) -> Self {
        let part =
            |side| if trio.component(side) == 2 { half.clone() } else { ring.zeros(half.len()) };
        Self { trio: trio.clone(), ring: ring.clone(), parts: [0, 1].map(part) }
    }

    /// Halves whose sum carries out of the modulus's length where that of the true ones reaches it.
    fn lowered(&self, half: &Vector) -> Vector {
        let modulus = self.ring.modulus();
        let mut lowered = half.clone();
        if self.trio.has_first_half() {
            let gap = Nat::power_of_two(modulus.bits()).checked_sub(modulus).expect("it is longer");
            lowered.add_scaled(&Vector::repeat(&Nat::from(1), half.len()), &gap.trimmed_vartime());
        }
        lowered
    }

    fn shape(&self) -> Numbers<'_> {
        Numbers { len: self.len(), below: self.ring.modulus() }
    }

    fn zip(&self, other: &Self, operation: fn(&Ring, &mut Vector, &Vector)) -> Self {
        assert!(self.ring == other.ring, "the rings differ");
        let mut result = self.clone();
        result
            .parts
            .iter_mut()
            .zip(&other.parts)
            .for_each(|(part, other)| operation(&self.ring, part, other));
        result
    }
}

impl Add for &Modular {
    type Output = Modular;
    fn add(self, other: Self) -> Modular {
        self.zip(other, Ring::add)
    }
}

impl Sub for &Modular {
    type Output = Modular;
    fn sub(self, other: Self) -> Modular {
        self.zip(other, Ring::sub)
    }
}

impl<'a> Mul for &'a Modular {
    type Output = BoxFuture<'a, Result<Modular>>;
    fn mul(self, other: Self) -> Self::Output {
        assert!(self.ring == other.ring, "the rings differ");
        let [x0, x1] = &self.parts;
        let [y0, y1] = &other.parts;
        Modular::sum_of(
            &self.trio,
            &self.ring,
            self.ring.sum_of_products(&[(x0, y0), (x0, y1), (x1, y0)]),
        )
        .boxed()
    }
}
