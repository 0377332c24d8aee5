//! The multiplications behind a secret that have yet to be verified.
//!
//! Only [`crate::backend::verified`] makes claims, and [`crate::verify`] checks them. See
//! `docs/protocols/active.md`.

use std::collections::BTreeMap;
use std::sync::Arc;

use biprime_math::Ring;
use biprime_session::Party;

use crate::holding::Holding;

/// The hash of what each dealer of a product sent, where this party sent or received it.
pub(crate) type Receipts = BTreeMap<Party, blake3::Hash>;

/// One batch of multiplications, which claims that z = xy.
pub(crate) struct Claim {
    /// The same at every party, and different for every other claim.
    pub id: blake3::Hash,
    /// The ring of the products.
    pub ring: Ring,
    /// x, y and z.
    pub triple: [Holding; 3],
    pub receipts: Receipts,
}

/// Claims in an order that is the same at every party. The semi-honest back ends make none.
#[derive(Clone, Default)]
pub(crate) struct History(Vec<Arc<Claim>>);

impl History {
    pub fn claims(&self) -> &[Arc<Claim>] {
        &self.0
    }

    pub fn receipts(&self) -> impl Iterator<Item = &Receipts> {
        self.0.iter().map(|claim| &claim.receipts)
    }

    pub fn push(&mut self, claim: Arc<Claim>) {
        if self.0.iter().all(|known| known.id != claim.id) {
            self.0.push(claim);
        }
    }

    pub fn union<'a>(histories: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut union = Self::default();
        histories.into_iter().flat_map(Self::claims).for_each(|claim| union.push(claim.clone()));
        union
    }
}
