//! What a ceremony, a handover or an import gives.

use std::path::PathBuf;
use std::sync::Arc;

use super::CeremonyRecord;
use super::receipt::Receipt;
use crate::key::{KeyRecord, Share};
use crate::party::Identity;
use crate::run::Report;

/// A key that has just been made.
#[derive(Debug)]
#[non_exhaustive]
pub struct NewKey {
    /// All that is public about it.
    pub record: KeyRecord,
    /// The shares of the parties that ran in this process, in order.
    pub shares: Vec<Share>,
    /// What the parties signed, if they ran as a group.
    pub ceremony: Option<CeremonyRecord>,
    /// What it took.
    pub report: Report,
    /// What a party of a group has saved. A local key is saved by [`KeyFolder::save`](crate::KeyFolder::save).
    pub files: Vec<PathBuf>,
    /// After a handover, what lets the old shares that took part here be retired.
    pub(crate) receipt: Option<Receipt>,
}

impl NewKey {
    /// A key that is not saved yet, and that no group has signed for.
    pub(crate) fn new(record: KeyRecord, shares: Vec<Share>, report: Report) -> Self {
        Self { record, shares, ceremony: None, report, files: Vec::new(), receipt: None }
    }

    /// This key, as the outcome of a handover in which this process brought the `old` shares.
    pub(crate) fn handed_over(self, old: &[Share], identity: Option<&Identity>) -> Self {
        let receipt = Receipt::new(old, identity, &self.record, &self.shares);
        let text: Arc<str> = receipt.to_text(self.record.epoch()).into();
        let shares = self.shares.into_iter().map(|share| share.dealt_with(&text)).collect();
        Self { shares, receipt: Some(receipt), ..self }
    }
}
