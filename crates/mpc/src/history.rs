//! The multiplications behind a secret that have yet to be verified.

use std::collections::BTreeMap;
use std::sync::Arc;

use biprime_session::Party;

use crate::Shared;

/// One batch of multiplications, which claims that z = xy.
pub(crate) struct Claim {
    /// The same at every party, and different for every other claim.
    pub id: blake3::Hash,
    /// Without histories of their own.
    pub triple: [Shared; 3],
    /// The hash of what each dealer sent, where this party sent or received it.
    pub receipts: BTreeMap<Party, blake3::Hash>,
}

/// Claims in an order that is the same at every party. Passive back ends make none.
#[derive(Clone, Default)]
pub(crate) struct History(Vec<Arc<Claim>>);

impl History {
    pub fn claims(&self) -> &[Arc<Claim>] {
        &self.0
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

    /// Only the multiplications of one column; see [`Shared::column`].
    pub fn column(&self, index: usize, columns: usize) -> Self {
        let narrow = |claim: &Arc<Claim>| {
            let position = [index, columns].map(|number| (number as u64).to_le_bytes());
            Arc::new(Claim {
                id: blake3::keyed_hash(claim.id.as_bytes(), position.as_flattened()),
                triple: claim.triple.each_ref().map(|shared| shared.column(index, columns)),
                receipts: claim.receipts.clone(),
            })
        };
        Self(self.0.iter().map(narrow).collect())
    }
}
