use biprime_session::{Result, Session};

use crate::{Engine, Shared, product};

/// Membership (section 4.8), in a field: zero where `x` lies in the non-empty `set`.
///
/// Elsewhere the result tells about `x`, so it must not be opened on its own. This evaluates the
/// polynomial F of Figure 4.12 as a tree over its linear factors.
pub async fn membership(
    session: &Session,
    engine: &Engine,
    set: &[u64],
    x: &Shared,
) -> Result<Shared> {
    product(session, engine, set.iter().map(|&member| x - member).collect()).await
}
