//! Whether a secret is in a public set.
//!
//! This is Membership, Figure 4.12 of Burkhardt, Damgård, Frederiksen, Ghosh and Orlandi, "Improved
//! Distributed RSA Key Generation Using the Miller-Rabin Test". Here one chain of masks gives all
//! powers of the secret: see "Other forms" in `docs/protocols/miller-rabin.md`.

use biprime_math::{Nat, Ring, Vector};
use biprime_session::{Result, Session};

use crate::product::{running_products, tree_product};
use crate::{Engine, Form, Shared};

/// Shares of F(x) = ∏(x − m), over the members m of the non-empty `set`, in a field. That is zero
/// exactly if x is a member.
///
/// The tree multiplies the factors x − m. The constant-round form computes the powers of x by
/// `running_products`, and then F(x) = Σc_i·x^i locally. For that form x must not be zero.
///
/// Where the result is not zero it tells about x, so it must not be opened on its own.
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
        let coefficients = polynomial_with_roots(x.ring(), set);
        let terms = powers.iter().zip(coefficients.iter().skip(1));
        let constant_term = x.constant(&coefficients.get(0));
        return Ok(terms.fold(constant_term, |sum, (power, c)| &sum + &power.scale(&c)));
    }
    tree_product(session, engine, set.iter().map(|&member| x - member).collect()).await
}

/// The coefficients of the product of X - root, constant term first.
fn polynomial_with_roots(field: &Ring, roots: &[u64]) -> Vector {
    roots.iter().fold(field.repeat(&Nat::from(1), 1), |so_far, &root| {
        let zero = field.zeros(1);
        let mut product = Vector::concat(&[&zero, &so_far]);
        field.sub(&mut product, &field.scale(&Vector::concat(&[&so_far, &zero]), &Nat::from(root)));
        product
    })
}
