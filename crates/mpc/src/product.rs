//! Products of many factors.

use biprime_session::{Result, Session};
use futures_util::future::try_join_all;

use crate::{Engine, Shared, SharedFactors};

/// Mult with many arguments (section 4.1), as a tree: each level takes one multiplication's rounds.
///
/// # Panics
/// If there are no factors.
pub async fn product(
    session: &Session,
    engine: &Engine,
    mut factors: Vec<Shared>,
) -> Result<Shared> {
    while factors.len() > 1 {
        let level = session.step(format!("{} factors", factors.len()));
        let (pairs, unpaired) = factors.as_chunks();
        let steps: Vec<Session> = (0..pairs.len()).map(|index| level.step(index)).collect();
        let products = steps.iter().zip(pairs).map(|(step, [x, y])| engine.multiply(step, x, y));
        let mut next = try_join_all(products.collect::<Vec<_>>()).await?;
        next.extend_from_slice(unpaired);
        factors = next;
    }
    Ok(factors.remove(0))
}

/// Mult-to-add, Figure 4.8: from the product of pieces to their sum.
pub async fn mult_to_add(session: &Session, engine: &Engine, x: &SharedFactors) -> Result<Shared> {
    // Step 1. A factor is a sum of one piece. The back end shares it as it multiplies.
    let alone = |piece| {
        let own = |_| x.pieces.get(piece).expect("only held pieces are asked for").clone();
        Shared::new(&x.ring, x.pieces.only(piece, own))
    };
    // Step 2.
    product(session, engine, x.pieces.support().iter().map(alone).collect()).await
}
