//! Seeds, and the streams of randomness that BLAKE3 expands them to.

use std::fmt;

use zeroize::{Zeroize, Zeroizing};

use crate::valgrind::declassify;
use crate::{Nat, Vector, words};

/// Enough output at once to fill BLAKE3's widest vector path.
const BUFFER_BYTES: usize = 2048;

/// 256 secret bits.
#[derive(Clone)]
pub struct Seed(Zeroizing<[u8; 32]>);

impl Seed {
    /// A fresh seed from the operating system.
    pub fn from_os() -> std::io::Result<Self> {
        let mut bytes = Zeroizing::new([0; 32]);
        getrandom::fill(&mut *bytes).map_err(|error| std::io::Error::other(error.to_string()))?;
        Ok(Self(bytes))
    }

    /// A seed with exactly these bytes.
    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(Zeroizing::new(bytes))
    }

    /// A guessable seed, so that a test can be repeated.
    pub fn for_tests(number: u64) -> Self {
        Self::from_bytes(blake3::derive_key("biprime test seed", &number.to_le_bytes()))
    }

    /// The secret bytes.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }

    /// An independent seed for each `label`.
    pub fn derive(&self, label: &[u8]) -> Self {
        Self::from_bytes(*blake3::keyed_hash(&self.0, label).as_bytes())
    }
}

impl fmt::Debug for Seed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("<secret>")
    }
}

/// The stream of one seed. It is the same on every machine.
///
/// Sampling rejects and draws again, so its time depends only on draws that are thrown away.
pub struct Rng {
    stream: blake3::OutputReader,
    buffer: Box<[u8; BUFFER_BYTES]>,
    used: usize,
}

impl Rng {
    /// The stream of `seed`, which is then used for nothing else.
    pub fn new(seed: Seed) -> Self {
        let hasher = Zeroizing::new(blake3::Hasher::new_keyed(seed.as_bytes()));
        let buffer = Box::new([0; BUFFER_BYTES]);
        Self { stream: hasher.finalize_xof(), buffer, used: BUFFER_BYTES }
    }

    /// A uniform word.
    #[inline]
    pub fn word(&mut self) -> u64 {
        let mut word = [0];
        self.fill(&mut word);
        word[0]
    }

    /// Fills `words` uniformly.
    #[inline]
    pub fn fill(&mut self, mut words: &mut [u64]) {
        while !words.is_empty() {
            if self.used == BUFFER_BYTES {
                self.stream.fill(&mut *self.buffer);
                self.used = 0;
            }
            let available = self.buffer[self.used..].as_chunks().0;
            let (now, later) = words.split_at_mut(available.len().min(words.len()));
            for (word, &bytes) in now.iter_mut().zip(available) {
                *word = u64::from_le_bytes(bytes);
            }
            self.used += 8 * now.len();
            words = later;
        }
    }

    /// Fills `bytes` uniformly, straight from the stream.
    pub fn fill_bytes(&mut self, bytes: &mut [u8]) {
        self.stream.fill(bytes);
    }

    /// 128 uniform bits.
    pub fn block(&mut self) -> u128 {
        u128::from(self.word()) | u128::from(self.word()) << 64
    }

    /// A fresh seed.
    pub fn seed(&mut self) -> Seed {
        let mut bytes = Zeroizing::new([0; 32]);
        for chunk in bytes.as_chunks_mut().0 {
            *chunk = self.word().to_le_bytes();
        }
        Seed(bytes)
    }

    /// A uniform word of at most `most`.
    #[inline]
    pub fn word_up_to(&mut self, most: u64) -> u64 {
        let mask = u64::MAX.checked_shr(most.leading_zeros()).unwrap_or(0);
        loop {
            let word = self.word() & mask;
            if declassify(word <= most) {
                return word;
            }
        }
    }

    /// A uniform number below `bound`, in the fewest words that hold `bound`.
    pub fn below(&mut self, bound: &Nat) -> Nat {
        self.vector_below(bound, 1).get(0)
    }

    /// `len` uniform numbers below `bound`, in the fewest words that hold `bound`.
    ///
    /// # Panics
    /// If `bound` is zero.
    pub fn vector_below(&mut self, bound: &Nat, len: usize) -> Vector {
        assert!(!bound.is_zero(), "nothing is below zero");
        let bound = bound.trimmed_vartime();
        let top = bound.width() - 1;
        let mut vector = Vector::zeros(bound.width(), len);
        for row in vector.rows_mut() {
            loop {
                row[top] = self.word_up_to(bound.words()[top]);
                self.fill(&mut row[..top]);
                if declassify(words::less(row, bound.words())) {
                    break;
                }
            }
        }
        vector
    }
}

impl Drop for Rng {
    fn drop(&mut self) {
        self.stream.zeroize();
        words::wipe(&mut *self.buffer);
    }
}
