//! Joint sums, minima and maxima of what each party has worked out from its own table.
//!
//! These are the project's own uses of the basic operations: see "What the commands open" in
//! `docs/protocols/compute.md`.

use biprime_math::{Nat, Ring, Vector};
use biprime_session::{Party, Result};

use crate::{Modular, Order, Shared, Trio, least};

/// A square of a value has 253 bits, so this holds the sum of 2^66.
pub const SUM_BITS: usize = 320;

/// Opens t_0 + t_1 + t_2 modulo 2^[`SUM_BITS`], for each of the parties' `terms` t_i. They are
/// reshared first, so that only the sum is shown.
pub async fn joint_sums(trio: &Trio, terms: &[Nat]) -> Result<Vec<Nat>> {
    let ring = Ring::new(&Nat::power_of_two(SUM_BITS));
    let terms = ring.reduce(&Vector::from_nats(ring.width(), terms));
    Ok(Modular::sum_of(trio, &ring, terms).await?.open().await?.iter().collect())
}

/// Opens the least over all parties of each of `values`, and not whose it is.
pub async fn joint_minima(trio: &Trio, values: &[i128]) -> Result<Vec<i128>> {
    let own: biprime_math::Wiped<u128> = values.iter().map(|value| value.cast_unsigned()).collect();
    let mut all: Vec<Shared<u128>> = Vec::new();
    for owner in Party::first(3) {
        all.push(trio.input(owner, own.len(), &own).await?);
    }
    let (minima, _) = least(all, Order::Signed).await?;
    Ok(minima.open_as("minima").await?.into_iter().map(u128::cast_signed).collect())
}
