//! The verifier. See "Ligero" in `docs/protocols/proofs.md`.

use biprime_math::{Seed, Wiped};

use super::checks::{Checks, Columns, RESPONSES, Test, tests};
use super::merkle::{HASH_BYTES, root_of};
use super::{Code, Combinations, Product};
use crate::{Reader, Verdict};

/// Follows a [`Prover`](super::Prover), call by call.
pub struct Verifier<'a> {
    code: &'a Code,
    /// The number of bits of each block.
    bits: Vec<usize>,
    /// For each stage, with the number of its rows.
    roots: Vec<(Vec<u8>, usize)>,
}

struct Opened {
    columns: Vec<usize>,
    rows: Vec<Wiped<u64>>,
}

impl<'a> Verifier<'a> {
    /// Before the first stage.
    pub fn new(code: &'a Code) -> Self {
        Self { code, bits: Vec::new(), roots: Vec::new() }
    }

    /// One stage: takes the commitment to further blocks, of so many `bits` each.
    pub fn commit(&mut self, proof: &mut Reader, bits: &[usize]) -> Verdict {
        self.bits.extend(bits);
        self.roots.push((proof.receive(HASH_BYTES)?.to_vec(), bits.iter().sum()));
        Ok(())
    }

    /// Checks the `products`, the blocks' ranges, and what `combine` makes of a challenge.
    ///
    /// 1. Each quadratic response is 0 modulo X^ℓ + 1, so it vanishes on the row.
    /// 2. For each linear response modulo X^ℓ + 1, ℓ times the constant term is the total. That is
    ///    the response's sum over the row.
    /// 3. Each opened column leads to its stage's Merkle root.
    /// 4. In each opened column, every response is its mask plus its combination of the rows.
    pub fn verify(
        mut self,
        proof: &mut Reader,
        products: &[Product],
        combine: impl FnOnce(Seed) -> Combinations,
    ) -> Verdict {
        let code = self.code;
        let field = code.field();
        self.roots.push((proof.receive(HASH_BYTES)?.to_vec(), RESPONSES));
        let linear = &combine(proof.challenge());
        let challenge = proof.challenge();

        let receive = |test: Test| proof.receive_values(field, test.coefficients(code));
        let responses = tests().map(receive).collect::<Verdict<Vec<_>>>()?;
        for ([_, sum, quadratic], linear) in responses.as_chunks().0.iter().zip(linear) {
            if code.remainder(quadratic).iter().any(|&coefficient| coefficient != 0) {
                return Err("its proof shows a secret out of range, or a wrong product");
            }
            if field.mul(code.remainder(sum)[0], code.len() as u64) != linear.total {
                return Err("its proof shows secrets that do not give its messages");
            }
        }

        let mut opened = self.open(proof)?;
        let mut sums = opened.rows.split_off(opened.rows.len() - RESPONSES);
        Checks { code, bits: &self.bits, linear, products, challenge }.add(&opened, &mut sums);
        let agrees = |(sum, response): (&Wiped<u64>, &Vec<u64>)| {
            **sum == *opened.restrict(code.evaluate(response))
        };
        let agree = sums.iter().zip(&responses).all(agrees);
        agree.then_some(()).ok_or("its proof's responses are not those of its commitment")
    }

    fn open(&self, proof: &mut Reader) -> Verdict<Opened> {
        let columns = self.code.draw_columns(proof.challenge());
        let path = HASH_BYTES * (1 + self.code.columns().ilog2() as usize);
        let mut rows = Vec::new();
        for (root, count) in &self.roots {
            let first = rows.len();
            rows.resize(first + count, Wiped::zeros(columns.len()));
            for (query, &column) in columns.iter().enumerate() {
                let values = proof.receive_values(self.code.field(), *count)?;
                if root_of(column, &values, proof.receive(path)?.as_chunks().0) != **root {
                    return Err("its proof opens a column that it did not commit to");
                }
                rows[first..].iter_mut().zip(values).for_each(|(row, value)| row[query] = value);
            }
        }
        Ok(Opened { columns, rows })
    }
}

impl Columns for Opened {
    fn row(&self, index: usize) -> Wiped<u64> {
        self.rows[index].clone()
    }

    fn restrict(&self, word: Wiped<u64>) -> Wiped<u64> {
        Wiped::map(&self.columns, |column| word[column])
    }
}
