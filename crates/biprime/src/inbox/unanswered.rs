//! The holder's side: what still waits for an answer.

use super::name::{Name, by_request};
use super::{Answer, Inbox};
use crate::clock::{DAY, now};
use crate::error::{Error, ErrorReason, Result};
use crate::key::Share;
use crate::request::Journal;
use crate::storage::hex::sha256_hex;

/// A request that has expired is still offered for this long, with a warning.
const GRACE: u64 = 7 * DAY;

impl Inbox {
    /// The ids of the requests for the key of `share` that its holder has not answered, oldest
    /// first. Those whose result was collected, or that expired over a week ago, are left out.
    /// Each file that cannot be used is told to `on_trouble`.
    pub fn unanswered(
        &self,
        share: &Share,
        journal: &Journal,
        mut on_trouble: impl FnMut(&Error),
    ) -> Result<Vec<String>> {
        let mut waiting = Vec::new();
        for (id, files) in by_request(self.store.list("")?) {
            let mut own =
                files.answers.iter().filter(|name| name.part.party() == Some(share.party()));
            if files.is_collected || own.any(|name| self.is_own_answer(name, share, journal)) {
                continue;
            }
            let request = match self.request(&id) {
                Ok(request) => request,
                Err(error) if error.reason() == ErrorReason::PartyAbsent => return Err(error),
                Err(error) => {
                    on_trouble(&error);
                    continue;
                }
            };
            let asking = request.fields.asking.as_ref();
            if asking.is_some_and(|asking| asking.until.saturating_add(GRACE) < now()) {
                continue;
            }
            match request.expect_key(share.record()) {
                Ok(()) => waiting.push((asking.map(|asking| asking.at), id)),
                // An inbox may serve several keys.
                Err(error) if error.reason() == ErrorReason::WrongKey => {}
                Err(error) => on_trouble(&error.about(format!("the request {id}"))),
            }
        }
        waiting.sort();
        Ok(waiting.into_iter().map(|(_, id)| id).collect())
    }

    /// The journal spares checking a signature for each old request.
    fn is_own_answer(&self, name: &Name, share: &Share, journal: &Journal) -> bool {
        let Ok(bytes) = self.store.read(name) else { return false };
        journal.decision(&name.id, share).is_some_and(|known| known.answer == sha256_hex(&bytes))
            || self.answer(name, &bytes, share.record()).is_ok_and(|answer| match answer {
                Answer::Partial(partial) => partial.party() == share.party(),
                Answer::Refusal(refusal) => refusal.party() == share.party(),
            })
    }
}
