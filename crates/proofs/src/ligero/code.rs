//! The Reed-Solomon code. A row is a polynomial's values at the roots of X^ℓ + 1, and its codeword
//! the values at the roots of X^(4ℓ) + 1. See "Ligero" in `docs/protocols/proofs.md`.

use biprime_math::{Field, Ntt, Rng, Seed, Wiped};

/// The queries let a false proof through with probability at most 2^−`QUERY_SECURITY`.
const QUERY_SECURITY: usize = 130;

/// The code for rows of one length.
pub struct Code {
    row: Ntt,
    word: Ntt,
    queries: usize,
}

impl Code {
    /// The code for rows of ℓ = `len` numbers, with the least number t of queries for which
    /// (3/4 + t/4ℓ)^t ≤ 2^−130.
    ///
    /// # Panics
    /// Unless `len` is a power of two from 2^11 to 2^15.
    pub fn new(len: usize) -> Self {
        assert!((1 << 11..=1 << 15).contains(&len), "the soundness is derived for these lengths");
        let field = Field::largest(1)[0];
        // Only exactly rounded operations, so that all processors agree.
        let allowed_error = (0..QUERY_SECURITY).fold(1.0, |all, _| all / 2.0);
        let is_enough = |&queries: &usize| {
            let passes = 0.75 + queries as f64 / (4 * len) as f64;
            (0..queries).fold(1.0, |all, _| all * passes) <= allowed_error
        };
        let queries = (1..len).find(is_enough).expect("the length was checked");
        Self { row: Ntt::new(field, len), word: Ntt::new(field, 4 * len), queries }
    }

    /// The field of all values.
    pub fn field(&self) -> Field {
        self.row.field()
    }

    /// The numbers in a row.
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.row.len()
    }

    /// The length of a codeword.
    pub fn columns(&self) -> usize {
        self.word.len()
    }

    /// How many columns are opened.
    pub fn queries(&self) -> usize {
        self.queries
    }

    /// ℓ + t: how many coefficients a secret row's polynomial has.
    pub(super) fn dimension(&self) -> usize {
        self.len() + self.queries
    }

    /// The codeword of a public row.
    pub(super) fn encode(&self, row: &[u64]) -> Wiped<u64> {
        self.encode_padded(row, &[])
    }

    /// The codeword of R + (X^ℓ + 1)·M, where R interpolates the secret `row` and M has t uniform
    /// coefficients. Any t of its columns are uniform.
    pub(super) fn encode_hiding(&self, row: &[u64], seed: Seed) -> Wiped<u64> {
        let mut padding = Wiped::zeros(self.queries);
        self.field().fill_random(&mut Rng::new(seed), &mut padding);
        self.encode_padded(row, &padding)
    }

    /// Adds `padding` times X^len + 1.
    fn encode_padded(&self, row: &[u64], padding: &[u64]) -> Wiped<u64> {
        let len = self.len();
        let mut word = Wiped::zeros(self.columns());
        word[..len].copy_from_slice(row);
        self.row.inverse(&mut word[..len]);
        self.field().add_to(&mut word[..padding.len()], padding);
        word[len..][..padding.len()].copy_from_slice(padding);
        self.word.forward(&mut word);
        word
    }

    /// A polynomial's value in each column.
    pub(super) fn evaluate(&self, coefficients: &[u64]) -> Wiped<u64> {
        let mut word = Wiped::zeros(self.columns());
        word[..coefficients.len()].copy_from_slice(coefficients);
        self.word.forward(&mut word);
        word
    }

    /// Undoes [`Self::evaluate`].
    pub(super) fn interpolate(&self, mut word: Wiped<u64>) -> Wiped<u64> {
        self.word.inverse(&mut word);
        word
    }

    /// A polynomial modulo X^len + 1. Its constant is the mean of the row.
    pub(super) fn remainder(&self, coefficients: &[u64]) -> Wiped<u64> {
        let mut remainder = Wiped::zeros(self.len());
        for (turn, part) in coefficients.chunks(self.len()).enumerate() {
            let fold = if turn % 2 == 0 { Field::add_to } else { Field::sub_from };
            fold(self.field(), &mut remainder[..part.len()], part);
        }
        remainder
    }

    pub(super) fn draw_columns(&self, challenge: Seed) -> Vec<usize> {
        let mut rng = Rng::new(challenge);
        let last = self.columns() as u64 - 1;
        (0..self.queries).map(|_| rng.word_up_to(last) as usize).collect()
    }
}
