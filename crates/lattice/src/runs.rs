//! Messages that hold runs of numbers, each run modulo a number of its own.

use std::sync::Mutex;

use biprime_math::{Ring, Vector};
use biprime_session::star::{Hub, Spoke};
use biprime_session::{Result, lock};

/// So many numbers in one ring.
#[derive(Clone)]
pub struct Run {
    /// Their ring.
    pub ring: Ring,
    /// How many there are.
    pub len: usize,
}

/// The shape of a message.
#[derive(Clone, Default)]
pub struct Runs(pub Vec<Run>);

impl Runs {
    /// A run of `len` numbers in each of `rings`.
    pub fn each(rings: &[Ring], len: usize) -> Self {
        Self(rings.iter().map(|ring| Run { ring: ring.clone(), len }).collect())
    }

    /// How many numbers there are.
    pub fn count(&self) -> usize {
        self.0.iter().map(|run| run.len).sum()
    }

    /// The length of a message.
    pub fn bytes(&self) -> usize {
        self.0.iter().map(|run| 8 * run.ring.width() * run.len).sum()
    }

    /// The message that holds `vectors`.
    pub fn encode(vectors: &[Vector]) -> Vec<u8> {
        vectors.iter().flat_map(Vector::to_le_bytes).collect()
    }

    /// The numbers in `message`, or what is wrong with it.
    pub fn decode(&self, mut message: &[u8]) -> std::result::Result<Vec<Vector>, &'static str> {
        if message.len() != self.bytes() {
            return Err("it has the wrong length");
        }
        let vector = |Run { ring, len }: &Run| {
            let vector =
                Vector::from_le_bytes(ring.width(), message.split_off(..8 * ring.width() * len)?);
            vector.filter(|vector| vector.is_below(ring.modulus()))
        };
        self.0.iter().map(vector).collect::<Option<_>>().ok_or("a number is out of range")
    }

    /// A running sum of such messages.
    pub fn zeros(&self) -> Mutex<Vec<Vector>> {
        Mutex::new(self.0.iter().map(|run| run.ring.zeros(run.len)).collect())
    }

    /// Adds `message` to `sums`.
    pub fn add(
        &self,
        sums: &Mutex<Vec<Vector>>,
        message: &[u8],
    ) -> std::result::Result<(), &'static str> {
        let vectors = self.decode(message)?;
        for ((run, sum), vector) in self.0.iter().zip(lock(sums).iter_mut()).zip(&vectors) {
            run.ring.add(sum, vector);
        }
        Ok(())
    }

    /// The coordinator's sum of every party's message for `step`.
    pub async fn sum(&self, hub: &mut impl Hub, step: &str) -> Result<Vec<Vector>> {
        let sums = self.zeros();
        hub.collect(step, self.bytes(), &|_, message| self.add(&sums, message)).await?;
        Ok(std::mem::take(&mut lock(&sums)))
    }

    /// A party's round in which it sends `own`, and gets numbers of this shape.
    pub async fn open(
        &self,
        spoke: &mut impl Spoke,
        step: &str,
        own: Vec<u8>,
    ) -> Result<Vec<Vector>> {
        let reply = spoke.round(step, own).await?;
        self.decode(&reply).map_err(|fault| spoke.malformed(fault))
    }
}
