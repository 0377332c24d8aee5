//! What one party does for each operation on two vectors of secrets.

use std::ops::Range;

use biprime_compute::{Order, Shared, Trio, Word};
use biprime_session::Result;

use crate::named::named;

type Part = Shared<u64>;

named! {
    /// An operation on two vectors, element by element. Results wrap around, as those of `i64` do.
    Operation {
        /// x + y.
        #[default]
        Add = "add",
        /// x - y.
        Subtract = "subtract",
        /// x times y.
        Multiply = "multiply",
        /// x / y, rounded down, or 0 where y is 0.
        Divide = "divide",
        /// 1 where x < y, and else 0.
        Less = "less",
        /// 1 where x = y, and else 0.
        Equal = "equal",
    }
}

impl Operation {
    pub(super) async fn apply(self, trio: &Trio, x: &Part, y: &Part) -> Result<Part> {
        let batch = |trio: Trio, range: Range<usize>| {
            let x = x.part(&trio, range.clone());
            let y = y.part(&trio, range);
            async move {
                match self {
                    Self::Add => Ok(&x + &y),
                    Self::Subtract => Ok(&x - &y),
                    Self::Multiply => (&x * &y).await,
                    Self::Divide => divide(&x, &y).await,
                    Self::Less => x.less(&y, Order::Signed).await?.convert().await,
                    Self::Equal => x.equal(&y).await?.convert().await,
                }
            }
        };
        in_batches(trio, x.len(), batch).await
    }
}

/// The results of `work` on each batch of `0..len`, as one vector.
pub async fn in_batches<W: Word, F: Future<Output = Result<Shared<W>>>>(
    trio: &Trio,
    len: usize,
    work: impl FnMut(Trio, Range<usize>) -> F,
) -> Result<Shared<W>> {
    let mut parts = Vec::new();
    trio.pipeline(len, Trio::BATCH, work, |part| parts.push(part)).await?;
    Ok(Shared::concat(trio, &parts))
}

/// Divides the magnitudes. Where the signs differ, ⌊x/y⌋ = −⌊(|x| + |y| − 1)/|y|⌋.
async fn divide(x: &Part, y: &Part) -> Result<Part> {
    let both = Part::concat(x.trio(), [x, y]);
    let signs = both.is_negative().await?.convert::<u64>().await?;
    let sizes = (&both - &(&(&signs * &both).await? * 2)).split(2);
    let signs = signs.split(2);
    let differ = &(&signs[0] + &signs[1]) - &(&(&signs[0] * &signs[1]).await? * 2);
    let dividend = &sizes[0] + &(&differ * &(&sizes[1] - 1)).await?;
    let (quotient, _) = dividend.divide_fastest(&sizes[1]).await?;
    Ok(&quotient - &(&(&differ * &quotient).await? * 2))
}
