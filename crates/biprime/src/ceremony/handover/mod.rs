//! A key's next epoch: fresh shares for the same holders or for others, under the same public key.

mod plan;
mod retire;
mod review;
mod run;

use biprime_session::Party;

use self::plan::HandoverPlan;
pub use self::retire::{Retirement, retire};
pub use self::review::HandoverReview;
use crate::error::{ErrorReason, Result};
use crate::key::KeyRecord;
use crate::party::{Card, Group};

/// Who hands a key to whom, between machines.
#[derive(Clone, Debug)]
pub struct Handover {
    plan: HandoverPlan,
    old_group: Group,
    new_group: Group,
    participants: Group,
    asked_quorum: Option<usize>,
    /// Whether the caller has named the new group by its fingerprint.
    is_expected: bool,
}

impl Handover {
    /// From the holders in `old_group`, less those named in `absent`, to `new_group`. Unless it is
    /// given, the quorum stays if the number of holders does, and else is half of them, rounded up.
    ///
    /// Show the holder [`Self::review`] before taking part.
    pub fn new(
        record: KeyRecord,
        old_group: &Group,
        absent: &[String],
        new_group: Group,
        quorum: Option<usize>,
    ) -> Result<Self> {
        let old = old_group.cards();
        if old.len() != record.parties() {
            return Err(ErrorReason::WrongGroup.error(format!(
                "the key has {} holders, but the group {}",
                record.parties(),
                old.len()
            )));
        }
        expect_holders(old_group, record.group())?;
        if let Some(name) = absent.iter().find(|name| old.iter().all(|card| card.name() != *name)) {
            return Err(ErrorReason::WrongGroup
                .error(format!("{name} is said to be absent, but is not in the old group")));
        }
        let is_present = |card: &Card| !absent.iter().any(|name| name == card.name());
        let mut cards = new_group.cards().to_vec();
        let mut dealers = Vec::new();
        for (holder, card) in Party::first(old.len()).zip(old).filter(|(_, card)| is_present(card))
        {
            let place = cards.iter().position(|known| known.key == card.key).unwrap_or(cards.len());
            let has_name = |new: &Card| new.name().to_lowercase() == card.name().to_lowercase();
            if place == cards.len() && cards.iter().any(has_name) {
                return Err(ErrorReason::WrongGroup
                    .error(format!("{} has another key in the new group", card.name()))
                    .hinting("name the old holder as absent[absent]"));
            }
            cards.extend((place == cards.len()).then(|| card.clone()));
            dealers.push((Party::at(place), holder));
        }
        Ok(Self {
            plan: HandoverPlan::new(record, dealers, new_group.cards().len(), quorum)?,
            old_group: old_group.clone(),
            new_group,
            participants: Group::new(cards)?,
            asked_quorum: quorum,
            is_expected: false,
        })
    }

    /// An error unless the new group has this `fingerprint`, which the caller has from the other
    /// holders and not from the group's file.
    pub fn expect(self, fingerprint: &str) -> Result<Self> {
        if !self.new_group.has_fingerprint(fingerprint) {
            return Err(ErrorReason::WrongGroup.error(format!(
                "the new group has the fingerprint {}, and not {fingerprint:.60} as expected",
                self.new_group.fingerprint()
            )));
        }
        Ok(Self { is_expected: true, ..self })
    }

    /// All who must take part: the new holders, then the old ones who leave.
    pub fn participants(&self) -> &Group {
        &self.participants
    }

    /// Each old holder who takes part, with its number in the old group.
    pub(crate) fn dealers(&self) -> impl Iterator<Item = (usize, &Card)> {
        let cards = self.old_group.cards();
        self.plan.dealers.iter().map(|(_, old)| (old.number(), &cards[old.index()]))
    }
}

/// Refuses `group` as a key's holders, if the key is `known` to be held by another.
pub(crate) fn expect_holders(group: &Group, known: Option<&str>) -> Result<()> {
    match known.filter(|known| *known != group.fingerprint()) {
        None => Ok(()),
        Some(known) => Err(ErrorReason::WrongGroup.error(format!(
            "this key is held by the group {known}, but the given group has the fingerprint {}: \
             a name, a key or their order differs",
            group.fingerprint()
        )).hinting("Give the holders' own file[group], and any others as the new group[new_group]")),
    }
}
