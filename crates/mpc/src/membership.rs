use biprime_math::{Nat, Ring, Vector};
use biprime_session::{Result, Session};

use crate::product::{running_products, tree_product};
use crate::{Engine, Form, Shared};

/// Membership, Figure 4.12, in a field: F(x) for the polynomial F whose roots are the non-empty
/// `set`. In constant rounds `x` must not be zero.
///
/// Where the result is not zero it tells about `x`, so it must not be opened on its own.
pub async fn membership(
    session: &Session,
    engine: &Engine,
    set: &[u64],
    x: &Shared,
    form: Form,
) -> Result<Shared> {
    // Steps 1 to 5 give the powers of x. Masking F's factors would show which one is zero.
    if form == Form::ConstantRound
        && let Some(powers) =
            running_products(&session.step("powers"), engine, &vec![x.clone(); set.len()]).await?
    {
        // Steps 6 and 7.
        let coefficients = polynomial(x.ring(), set);
        let terms = powers.iter().zip(coefficients.iter().skip(1));
        return Ok(
            terms.fold(x.constant(&coefficients.get(0)), |sum, (power, c)| &sum + &power.scale(&c))
        );
    }
    tree_product(session, engine, set.iter().map(|&member| x - member).collect()).await
}

/// The coefficients of the product of X - root, constant term first.
fn polynomial(field: &Ring, roots: &[u64]) -> Vector {
    roots.iter().fold(field.repeat(&Nat::from(1), 1), |so_far, &root| {
        let zero = field.zeros(1);
        let mut product = Vector::concat(&[&zero, &so_far]);
        field.sub(&mut product, &field.scale(&Vector::concat(&[&so_far, &zero]), &Nat::from(root)));
        product
    })
}
