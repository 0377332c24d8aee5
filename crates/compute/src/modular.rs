//! Secrets modulo any public number q.
//!
//! The arithmetic is that of section 2.4 of Ohara, Watanabe, Iwamoto and Ohta, "Multi-Party
//! Computation for Modular Exponentiation Based on Replicated Secret Sharing", and bit
//! decomposition that of its section 3.2, here with two halves and a reduction modulo q. See
//! `docs/protocols/compute.md`.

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
    components: [Vector; 2],
}

impl Modular {
    /// As [`Trio::input`], for reduced `values`.
    pub async fn input(trio: &Trio, ring: &Ring, owner: Party, values: &Vector) -> Result<Self> {
        let step = trio.step();
        let len = values.len();
        let components = match trio.distance_from(owner) {
            0 => {
                let mut masked = values.clone();
                let mask = ring.random(&mut trio.stream(1), len);
                ring.sub(&mut masked, &mask);
                step.send(trio.after(2), &masked);
                [masked, mask]
            }
            1 => [ring.random(&mut trio.stream(0), len), ring.zeros(len)],
            _ => {
                let shape = Numbers { len, below: ring.modulus() };
                [ring.zeros(len), step.receive(owner, shape).await?]
            }
        };
        Ok(Self { trio: trio.clone(), ring: ring.clone(), components })
    }

    /// Uniform secrets, without a message.
    pub fn random(trio: &Trio, ring: &Ring, len: usize) -> Self {
        let components = [0, 1].map(|side| ring.random(&mut trio.stream(side), len));
        Self { trio: trio.clone(), ring: ring.clone(), components }
    }

    /// Fresh shares of the sum of each party's `terms` t_i, in one round. Party i sends
    /// z_i = t_i + α_i to party i − 1, where Σα_i = 0.
    pub async fn sum_of(trio: &Trio, ring: &Ring, mut terms: Vector) -> Result<Self> {
        let step = trio.step();
        let mut sum = Self::random(trio, ring, terms.len());
        ring.add(&mut terms, &sum.components[0]);
        ring.sub(&mut terms, &sum.components[1]);
        step.send(trio.after(2), &terms);
        sum.components = [terms, step.receive(trio.after(1), sum.shape()).await?];
        Ok(sum)
    }

    /// The same secrets, for use with another `trio` of the same parties.
    pub fn within(&self, trio: &Trio) -> Self {
        Self { trio: trio.clone(), ..self.clone() }
    }

    /// Where the secrets are.
    pub fn ring(&self) -> &Ring {
        &self.ring
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.components[0].len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The component with this party's own index, and the next. They are secret.
    pub fn components(&self) -> &[Vector; 2] {
        &self.components
    }

    /// Opens x = x_0 + x_1 + x_2 to all three, in one round: party i sends x_(i+1) to party i − 1.
    pub async fn open(&self) -> Result<Vector> {
        let step = self.trio.step();
        step.send(self.trio.after(2), &self.components[1]);
        let mut sum = step.receive(self.trio.after(1), self.shape()).await?;
        self.components.iter().for_each(|part| self.ring.add(&mut sum, part));
        step.step("result").note_opened(|| sum.clone());
        Ok(sum)
    }

    /// Each secret times `factor` plus `addend`, which are public.
    pub fn affine(&self, factor: &Nat, addend: &Nat) -> Self {
        let scaled = Self {
            components: self.components.each_ref().map(|part| self.ring.scale(part, factor)),
            ..self.clone()
        };
        &scaled + &Self::second_half(&self.trio, &self.ring, &self.ring.repeat(addend, self.len()))
    }

    /// Bit decomposition: the planes of each secret's least residue.
    ///
    /// For a modulus q of k bits, it adds h_0 + h_1 and (h_0 + 2^k − q) + h_1 bit by bit. The
    /// second sum carries out of k bits exactly if h_0 + h_1 ≥ q, and is then the one selected.
    pub async fn bits(&self) -> Result<Vec<Bits>> {
        // The sum of the halves, and that sum less the modulus, side by side.
        let half = self.half();
        let len = self.len();
        let bits = self.ring.modulus().bits();
        let offset_half = self.offset_half(&half);
        let stride = len.next_multiple_of(64);
        let limb = |at: usize, limb: usize| {
            if at % stride < len {
                [&half, &offset_half][at / stride].row(at % stride)[limb]
            } else {
                0
            }
        };
        let limbs = |range: Range<usize>, index| range.map(move |at| limb(at, index));
        let [left, right] = self.trio.planes_of(2 * stride, bits, limbs).await?;
        let mut cases = [Vec::new(), Vec::new()];
        for plane in planes::add(&left, &right).await? {
            for (case, plane) in cases.iter_mut().zip(Bits::unstack(&plane.words, 2, len)) {
                case.push(plane);
            }
        }
        let [sum, reduced] = &cases;
        planes::select(&reduced[bits], &reduced[..bits], &sum[..bits]).await
    }

    /// Bit injection: for equally long `vectors`, each bit as 0 or 1 in `ring`, in two rounds.
    ///
    /// The bit's halves a and b are shared in the ring, and a ⊕ b = a + b − 2ab.
    pub async fn inject(ring: &Ring, vectors: &[Bits]) -> Result<Vec<Self>> {
        let trio = vectors[0].words.trio();
        let len = vectors[0].len();
        let mut half = ring.zeros(vectors.len() * len);
        let words: Vec<_> = vectors.iter().map(|vector| vector.words.half()).collect();
        half.rows_mut().enumerate().for_each(|(at, row)| row[0] = bit(&words[at / len], at % len));
        let [a, b] = Self::share_halves(trio, ring, &half).await?;
        let both = (&a * &b).await?;
        let all = &(&a + &b) - &(&both + &both);
        let vector = |index: usize| {
            let components =
                all.components.each_ref().map(|part| part.slice(index * len..(index + 1) * len));
            Self { trio: trio.clone(), ring: ring.clone(), components }
        };
        Ok((0..vectors.len()).map(vector).collect())
    }

    /// Whether h_0 + h_1 ≥ q: the carry out of (h_0 + 2^k − q) + h_1, for a modulus q of k bits.
    pub(crate) async fn overflow(&self) -> Result<Bits> {
        let offset_half = &self.offset_half(&self.half());
        let bits = self.ring.modulus().bits();
        let limbs =
            |range: Range<usize>, limb: usize| range.map(move |at| offset_half.row(at)[limb]);
        let [left, right] = self.trio.planes_of(self.len(), bits, limbs).await?;
        Ok(planes::carries(&left, &right, &[bits - 1]).await?.remove(0))
    }

    /// This party's half, reduced.
    pub(crate) fn half(&self) -> Vector {
        let me = self.trio.me().index();
        let mut half = self.components[(2 - me) % 2].clone();
        if me == 0 {
            self.ring.add(&mut half, &self.components[1]);
        }
        half
    }

    pub(crate) async fn share_halves(trio: &Trio, ring: &Ring, half: &Vector) -> Result<[Self; 2]> {
        let first = Self::input(trio, ring, Party::at(0), half).await?;
        Ok([first, Self::second_half(trio, ring, half)])
    }

    fn second_half(trio: &Trio, ring: &Ring, half: &Vector) -> Self {
        let part =
            |side| if trio.component(side) == 2 { half.clone() } else { ring.zeros(half.len()) };
        Self { trio: trio.clone(), ring: ring.clone(), components: [0, 1].map(part) }
    }

    /// h_0 + 2^k − q at party 0, and h_1 at the others, for a modulus q of k bits.
    fn offset_half(&self, half: &Vector) -> Vector {
        let modulus = self.ring.modulus();
        let mut offset_half = half.clone();
        if self.trio.has_first_half() {
            let gap = Nat::power_of_two(modulus.bits()).checked_sub(modulus).expect("it is longer");
            let ones = Vector::repeat(&Nat::from(1), half.len());
            offset_half.add_scaled(&ones, &gap.trimmed_vartime());
        }
        offset_half
    }

    fn shape(&self) -> Numbers<'_> {
        Numbers { len: self.len(), below: self.ring.modulus() }
    }

    fn zip(&self, other: &Self, operation: fn(&Ring, &mut Vector, &Vector)) -> Self {
        assert!(self.ring == other.ring, "the rings differ");
        let mut result = self.clone();
        for (part, other) in result.components.iter_mut().zip(&other.components) {
            operation(&self.ring, part, other);
        }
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
    /// z_i = x_i·y_i + x_i·y_(i+1) + x_(i+1)·y_i + α_i, where Σα_i = 0.
    fn mul(self, other: Self) -> Self::Output {
        assert!(self.ring == other.ring, "the rings differ");
        let [x0, x1] = &self.components;
        let [y0, y1] = &other.components;
        let terms = self.ring.sum_of_products(&[(x0, y0), (x0, y1), (x1, y0)]);
        Modular::sum_of(&self.trio, &self.ring, terms).boxed()
    }
}
