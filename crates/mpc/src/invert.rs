use biprime_session::{Result, Session};

use crate::{Engine, Shared};

/// Invert, Figure 4.10, in a field.
///
/// Returns nothing if some secret is zero, or a mask is, which happens once in the field's size.
pub async fn invert(session: &Session, engine: &Engine, x: &Shared) -> Result<Option<Shared>> {
    // Step 1.
    let r = engine.random(&session.step("mask"), x.ring(), x.len());
    // Step 2.
    let masked = engine.multiply(&session.step("multiply"), &r, x).await?;
    let v = engine.open(&session.step("open"), &masked).await?;
    // Step 3.
    Ok(x.ring().invert_vartime(&v).map(|v_inverse| r.scale_each(&v_inverse)))
}
