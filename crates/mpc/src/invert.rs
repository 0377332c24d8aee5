//! Inversion of a secret in a field.
//!
//! This is Invert, Figure 4.10 of Burkhardt, Damgård, Frederiksen, Ghosh and Orlandi, "Improved
//! Distributed RSA Key Generation Using the Miller-Rabin Test". See
//! `docs/protocols/miller-rabin.md`.

use biprime_session::{Result, Session};

use crate::{Engine, Shared};

/// Shares of 1/x. For a uniform secret r it opens v = r·x, which is uniform too, and returns r/v.
///
/// Returns nothing if some x is zero, or some r is. In a field of P elements, r is zero with
/// probability 1/P.
pub async fn invert(session: &Session, engine: &Engine, x: &Shared) -> Result<Option<Shared>> {
    // Step 1.
    let r = engine.random(&session.step("mask"), x.ring(), x.len());
    // Step 2.
    let masked = engine.multiply(&session.step("multiply"), &r, x).await?;
    let v = engine.open(&session.step("open"), &masked).await?;
    // Step 3.
    Ok(x.ring().invert_vartime(&v).map(|v_inverse| r.scale_each(&v_inverse)))
}
