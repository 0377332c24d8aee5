//! What one party does for each operation on two vectors of secrets.

use biprime_compute::{Order, Shared, Trio};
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
        let mut parts = Vec::new();
        let batch = |trio: Trio, range: std::ops::Range<usize>| {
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
        trio.pipeline(x.len(), Trio::BATCH, batch, |part| parts.push(part)).await?;
        Ok(Part::concat(trio, &parts))
    }
}

/// Divides the magnitudes. A negative quotient with a remainder is one less.
async fn divide(x: &Part, y: &Part) -> Result<Part> {
    let signs = [x.is_negative().await?, y.is_negative().await?];
    let x = signs[0].select(&-x, x).await?;
    let y = signs[1].select(&-y, y).await?;
    let (quotient, by_zero) = x.divide(&y).await?;
    let is_exact = x.equal(&(&quotient * &y).await?).await?;
    let rounded_up = &quotient + &(!&(&is_exact | &by_zero).await?).convert().await?;
    (&signs[0] ^ &signs[1]).select(&-&rounded_up, &quotient).await
}
