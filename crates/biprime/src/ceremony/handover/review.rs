//! What a holder is shown, and asked, before a handover.

use super::plan::next_committee;
use super::{Handover, expect_holders};
use crate::error::{Hint, Result};
use crate::key::KeyRecord;
use crate::party::Card;
use crate::request::Description;

/// What a handover would change. It cannot be undone: a quorum of the new holders has the key.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HandoverReview {
    /// The key, the names, the groups' fingerprints, and the old and the new quorum.
    pub shown: Description,
    /// What the holder has not asked for in so many words, and should agree to first. Each
    /// comes with the way to ask for it.
    pub cautions: Vec<(String, Hint)>,
}

impl HandoverReview {
    /// For sharing the key of `old` among so many `parties` with
    /// [`Local::reshare`](crate::Local::reshare).
    pub fn local(old: &KeyRecord, parties: usize, quorum: Option<usize>) -> Result<Self> {
        let new_quorum = next_committee(old, parties, quorum)?.quorum;
        let old_quorum = old.quorum();
        let key = format!("{}, epoch {}", old.public_key().fingerprint(), old.epoch());
        let change =
            format!("{old_quorum} of {} now, {new_quorum} of {parties} afterwards", old.parties());
        let falling = (quorum.is_none() && new_quorum < old_quorum).then(|| {
            let caution = format!(
                "the quorum falls from {old_quorum} to {new_quorum}, which is the default for \
                 {parties} holders"
            );
            (caution, Hint::new("choose the quorum[quorum]"))
        });
        Ok(Self {
            shown: vec![("key", key), ("quorum", change)],
            cautions: Vec::from_iter(falling),
        })
    }
}

impl Handover {
    /// What this handover would change. `known_group` is the fingerprint that this party's own files
    /// give for the old holders: see [`Share::group`](crate::Share::group). Any other is an error.
    pub fn review(&self, known_group: Option<&str>) -> Result<HandoverReview> {
        expect_holders(&self.old_group, known_group)?;
        let new_cards = self.new_group.cards();
        let mut review = HandoverReview::local(&self.plan.old, new_cards.len(), self.asked_quorum)?;
        let old_fingerprint = self.old_group.fingerprint();
        let new_fingerprint = self.new_group.fingerprint();

        let doubt = if known_group.is_none() { ", NOT CONFIRMED by the key's files" } else { "" };
        review.shown.push(("old group", format!("{old_fingerprint}{doubt}")));
        for card in self.old_group.cards() {
            let deals = self.dealers().any(|(_, dealer)| dealer == card);
            let part = if deals { "brings a share" } else { "is absent" };
            let stays = new_cards.iter().any(|new| new.key == card.key);
            let fate = if stays { "stays" } else { "leaves" };
            review.shown.push(("old holder", format!("{} {part}, and {fate}", card.name())));
        }
        review.shown.push(("new group", new_fingerprint.clone()));
        for card in new_cards {
            let mut remark = self.novelty(card);
            if remark.is_empty() && known_group.is_none() {
                remark = format!(", with the key {}", card.public_key());
            }
            review.shown.push(("new holder", format!("{}{remark}", card.name())));
        }

        let situation = match known_group {
            _ if self.is_expected => return Ok(review),
            None => "this party's files do not say which group holds the key, and it goes to",
            Some(_) if new_fingerprint != old_fingerprint => "the key goes to another group,",
            Some(_) => return Ok(review),
        };
        let caution = format!(
            "{situation} {new_fingerprint}. Any {} of that group will have the whole key",
            self.plan.committee.quorum
        );
        let hint = Hint::new(
            "Compare the fingerprint with the other holders by voice; a script gives it[expect]",
        );
        review.cautions.insert(0, (caution, hint));
        Ok(review)
    }

    /// How `card` differs from the old holders' cards.
    fn novelty(&self, card: &Card) -> String {
        let old = self.old_group.cards();
        let has_name = |old: &Card| old.name().to_lowercase() == card.name().to_lowercase();
        match old.iter().find(|old| old.key == card.key) {
            Some(old) if old.name() == card.name() => String::new(),
            Some(old) => format!(", who has the key of {}", old.name()),
            None if old.iter().any(has_name) => {
                format!(", with ANOTHER KEY than before: {}", card.public_key())
            }
            None => format!(", who is NEW, with the key {}", card.public_key()),
        }
    }
}
