//! Least squares from opened sums. The normal equations are solved in integers, so nothing is lost
//! however badly they are conditioned.

use num_bigint::BigInt;
use statrs::function::beta::checked_beta_reg;
use statrs::function::erf::erfc;

use super::moments::{Moments, places_in, ratio};
use super::{Field, ResultCell, Scale};

pub struct Fit<'a> {
    pub fields: &'a [Field],
    pub numbers: &'a [usize],
    pub categories: &'a [usize],
    /// Those of the `numbers`, and then of what they explain.
    pub scales: &'a [Scale],
}

#[derive(Clone, Copy)]
enum Term {
    Intercept,
    /// By its place among the scales.
    Number(usize),
    /// 1 where the category at this place of the fit's has its value at that place.
    Dummy(usize, usize),
}

impl Fit<'_> {
    /// One for each term. `parts` has the sums for each combination of the categories. Their products
    /// are right only when added up.
    pub fn rows(&self, parts: Option<&[Moments]>) -> Vec<Vec<ResultCell>> {
        let mut terms = vec![Term::Intercept];
        terms.extend((0..self.numbers.len()).map(Term::Number));
        for (place, &at) in self.categories.iter().enumerate() {
            terms.extend(
                (1..self.fields[at].categories().len()).map(|value| Term::Dummy(place, value)),
            );
        }
        let mut rows =
            Vec::from_iter(terms.iter().map(|&term| vec![ResultCell::Label(self.name(term))]));
        let Some(parts) = parts else { return rows };

        let last = terms.len();
        terms.push(Term::Number(self.numbers.len()));
        let mut matrix = self.products(&terms, parts);
        let count = matrix[0][0].clone();
        let total = &count * &matrix[last][last] - &matrix[0][last] * &matrix[0][last];
        let (determinant, is_solved) = eliminate(&mut matrix, last);
        let residual = &matrix[last][last];
        let rows_in_all = u64::try_from(&count).unwrap_or_default();
        let df = rows_in_all as f64 - is_solved.iter().filter(|&&is| is).count() as f64;
        let all = &total * &determinant;
        let r_squared = ratio(&(&all - residual * &count), &all);

        for (at, row) in rows.iter_mut().enumerate() {
            let places = if let Term::Number(at) = terms[at] { self.scales[at].places } else { 0 };
            let unit = 10f64.powi(places - self.scales[self.numbers.len()].places);
            let [mut coefficient, mut error] = [f64::NAN; 2];
            if is_solved[at] {
                coefficient = ratio(&matrix[at][last], &determinant) * unit;
                let spread = residual * &matrix[at][last + 1 + at];
                error = (ratio(&spread, &(&determinant * &determinant)) / df).sqrt() * unit;
            }
            let t = coefficient / error;
            row.extend([coefficient, error, t, p_value(t, df)].map(ResultCell::from));
            row.extend([rows_in_all.into(), r_squared.into()]);
        }
        rows
    }

    fn name(&self, term: Term) -> String {
        match term {
            Term::Intercept => "intercept".into(),
            Term::Number(at) => self.fields[self.numbers[at]].name.clone(),
            Term::Dummy(place, value) => {
                let field = &self.fields[self.categories[place]];
                format!("{}={}", field.name, field.categories()[value])
            }
        }
    }

    /// The sum of the products of each two `terms`, and to the right of that the unit matrix.
    fn products(&self, terms: &[Term], parts: &[Moments]) -> Vec<Vec<BigInt>> {
        let mut matrix = vec![vec![BigInt::ZERO; 2 * terms.len()]; terms.len()];
        for (number, part) in parts.iter().enumerate() {
            let values = places_in(self.fields, self.categories, number);
            let present = terms.iter().enumerate().filter(|(_, term)| match **term {
                Term::Dummy(place, value) => values[place] == value,
                _ => true,
            });
            for (i, one) in present.clone() {
                for (j, other) in present.clone() {
                    matrix[i][j] += match (*one, *other) {
                        (Term::Number(x), Term::Number(y)) => part.product(x, y),
                        (Term::Number(x), _) | (_, Term::Number(x)) => part.sum(x),
                        _ => part.count(),
                    };
                }
            }
        }
        matrix.iter_mut().enumerate().for_each(|(at, row)| row[terms.len() + at] = 1.into());
        matrix
    }
}

/// Bareiss's form of Gauss-Jordan elimination, on the first `count` columns. Every entry ends as a
/// multiple of the determinant's inverse. A term that those before it explain is passed over.
fn eliminate(matrix: &mut [Vec<BigInt>], count: usize) -> (BigInt, Vec<bool>) {
    let mut determinant = BigInt::from(1);
    let mut is_solved = vec![false; count];
    for at in 0..count {
        let pivots = matrix[at].clone();
        if pivots[at] == BigInt::ZERO {
            continue;
        }
        for (_, row) in matrix.iter_mut().enumerate().filter(|(other, _)| *other != at) {
            let factor = row[at].clone();
            for (entry, pivot) in row.iter_mut().zip(&pivots) {
                *entry = (&pivots[at] * &*entry - &factor * pivot) / &determinant;
            }
        }
        (determinant, is_solved[at]) = (pivots[at].clone(), true);
    }
    (determinant, is_solved)
}

/// Two-sided, for Student's distribution.
pub fn p_value(t: f64, df: f64) -> f64 {
    if t.is_nan() || df.is_nan() || df <= 0.0 {
        f64::NAN
    } else if df > 1e5 && t.is_finite() {
        // The library's continued fraction ends too early here. This is Wallace's normal form.
        let z = (8.0 * df + 1.0) / (8.0 * df + 3.0) * (df * (t * t / df).ln_1p()).sqrt();
        erfc(z / std::f64::consts::SQRT_2)
    } else {
        checked_beta_reg(df / 2.0, 0.5, df / (df + t * t)).unwrap_or(f64::NAN)
    }
}
