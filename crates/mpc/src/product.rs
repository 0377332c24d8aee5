//! Products of many factors: as a tree, or in a constant number of rounds.
//!
//! See sections 4.1, 4.6 and 4.8 of Burkhardt, Damgård, Frederiksen, Ghosh and Orlandi, "Improved
//! Distributed RSA Key Generation Using the Miller-Rabin Test", and "Other forms" in
//! `docs/protocols/miller-rabin.md`.

use std::time::Duration;

use biprime_math::{Nat, Ring};
use biprime_session::{Result, Session};
use futures_util::future::{try_join, try_join_all};

use crate::{Engine, Form, Scheme, Shared, SharedFactors};

const CONSTANT_ROUNDS: u32 = 3;

/// What a Shamir multiplication takes a party, for each word and each pair of pieces, as
/// measured with `bench test --form` among 9 to 31 parties.
const MULTIPLICATION_TIME: Duration = Duration::from_nanos(5);

impl Engine {
    /// The form that was asked for, or else the faster one for `len` products of `factors` units
    /// each: constant rounds, if the rounds that they save take longer than the work that they add.
    pub fn form(&self, session: &Session, ring: &Ring, factors: usize, len: usize) -> Form {
        let rounds_saved = factors.next_power_of_two().ilog2().saturating_sub(CONSTANT_ROUNDS);
        let added_work = 2 * factors * len * self.layout().pieces().pow(2) * ring.width();
        let added_time =
            MULTIPLICATION_TIME.saturating_mul(added_work.try_into().unwrap_or(u32::MAX));
        let may_pay = match self.scheme {
            Scheme::Replicated | Scheme::Shamir { .. } => true,
            // Each of the two openings would cost a verification.
            Scheme::Verified { .. } => false,
            // The added multiplications cost far more than the rounds that they save.
            Scheme::Gilboa { .. } | Scheme::Lattice { .. } => false,
        };
        let pays = may_pay && session.latency() * rounds_saved > added_time;
        self.form.unwrap_or(if pays { Form::ConstantRound } else { Form::Tree })
    }
}

/// Shares of x_1·x_2·…·x_m, by multiplying neighbours in ⌈log₂ m⌉ rounds: Mult with many arguments,
/// section 4.1. Nothing is opened.
///
/// # Panics
/// If there are no factors.
pub(crate) async fn tree_product(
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

/// Shares of x_1, x_1·x_2, and so on, for units x_i, in three rounds. The masks follow the idea of
/// Bar-Ilan and Beaver that section 4.8 describes. For uniform secret r_i and s_i, and s_0 = 1:
///
/// ```text
/// open  u_i = r_i·s_i
/// open  v_i = x_i·r_i·s_(i−1)
/// x_1·…·x_k = s_k·(v_1/u_1)·…·(v_k/u_k)
/// ```
///
/// All opened values are uniform. Returns nothing if some u_i is no unit, and has then opened no
/// v_i.
pub(crate) async fn running_products(
    session: &Session,
    engine: &Engine,
    factors: &[Shared],
) -> Result<Option<Vec<Shared>>> {
    let ring = factors[0].ring();
    let len = factors[0].len();
    let total = factors.len() * len;
    let [r, s] = ["r", "s"].map(|name| engine.random(&session.step(name), ring, total));

    let later_r = r.slice(len..total);
    let earlier_s = s.slice(0..total - len);
    let (u, chained_masks) = try_join(
        engine.multiply(&session.step("u"), &r, &s),
        engine.multiply(&session.step("links"), &later_r, &earlier_s),
    )
    .await?;
    let masks = Shared::concat(&[&r.slice(0..len), &chained_masks]);
    let x = Shared::concat(&factors.iter().collect::<Vec<_>>());
    let (u, masked) = try_join(
        engine.open(&session.step("open u"), &u),
        engine.multiply(&session.step("mask"), &masks, &x),
    )
    .await?;
    let Some(u_inverse) = ring.invert_vartime(&u) else { return Ok(None) };

    // v_i/u_i = x_i·s_(i−1)/s_i, so a running product of these telescopes.
    let v = engine.open(&session.step("open masked"), &masked).await?;
    let ratios = ring.mul(&v, &u_inverse);
    let mut running = ring.repeat(&Nat::from(1), len);
    let unmask = |start| {
        running = ring.mul(&running, &ratios.slice(start..start + len));
        s.slice(start..start + len).scale_each(&running)
    };
    Ok(Some((0..total).step_by(len).map(unmask).collect()))
}

/// Mult-to-add, Figure 4.8: from units x_k with x = ∏x_k to pieces z_k with x = Σz_k.
pub async fn mult_to_add(
    session: &Session,
    engine: &Engine,
    x: &SharedFactors,
    form: Form,
) -> Result<Shared> {
    // Step 1. A factor is a sum of one piece. The back end shares it as it multiplies.
    let as_sharing = |piece| {
        let own = |_| x.pieces.get(piece).expect("only held pieces are asked for").clone();
        Shared::new(&x.ring, x.pieces.only(piece, own))
    };
    let factors: Vec<Shared> = x.pieces.support().iter().map(as_sharing).collect();

    // Step 2.
    if form == Form::ConstantRound
        && let Some(mut products) =
            running_products(&session.step("constant"), engine, &factors).await?
    {
        return Ok(products.swap_remove(factors.len() - 1));
    }
    tree_product(session, engine, factors).await
}
