//! Who has answered each request, and who is awaited.

use rayon::prelude::*;

use super::name::{Files, by_request};
use super::{Answer, Inbox};
use crate::clock::{date, now};
use crate::error::{Error, ErrorReason, Result};
use crate::key::KeyRecord;
use crate::request::combine::Combiner;
use crate::storage::Keyring;

/// Where one request stands. Holders are given by their numbers, and times in RFC 3339.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RequestStatus {
    /// The request's id.
    pub id: String,
    /// As [`Request::summary`](crate::Request::summary).
    pub summary: String,
    /// When it says that it was asked.
    pub asked: Option<String>,
    /// Until when its requester waits.
    pub until: Option<String>,
    /// Whether that has passed.
    pub is_expired: bool,
    /// Who has signed an approval.
    pub approved: Vec<usize>,
    /// Who has signed a refusal, and no approval.
    pub declined: Vec<usize>,
    /// Who has signed neither.
    pub awaited: Vec<usize>,
    /// Whether a quorum has approved.
    pub is_done: bool,
    /// Whether the inbox says that the requester has the result.
    pub is_collected: bool,
}

impl Inbox {
    /// Every request for the sharing `record`, oldest first. Each file that cannot be used is told
    /// to `on_trouble`.
    pub fn status(
        &self,
        record: &KeyRecord,
        mut on_trouble: impl FnMut(&Error),
    ) -> Result<Vec<RequestStatus>> {
        let examine = |(id, files): (String, Files)| {
            let mut troubles = Vec::new();
            (self.status_of(id, &files, record, &mut troubles), troubles)
        };
        let examined: Vec<_> =
            by_request(self.store.list("")?).into_par_iter().map(examine).collect();
        let mut all = Vec::new();
        for (status, troubles) in examined {
            troubles.iter().for_each(&mut on_trouble);
            match status {
                Ok(status) => all.extend(status),
                Err(error) if error.reason() == ErrorReason::PartyAbsent => return Err(error),
                Err(error) => on_trouble(&error),
            }
        }
        all.sort_by(|one, other| one.asked.cmp(&other.asked));
        Ok(all)
    }

    fn status_of(
        &self,
        id: String,
        files: &Files,
        record: &KeyRecord,
        troubles: &mut Vec<Error>,
    ) -> Result<Option<RequestStatus>> {
        let request = self.request(&id)?;
        if request.expect_key(record).is_err() {
            return Ok(None);
        }
        let keyring = Keyring::default();
        let mut combiner = Combiner::new(&request, record, &keyring)
            .map_err(|error| error.about(format!("the request {id}")))?;
        // A proof costs far more than a signature. That of a decryption only the requester can read.
        let checks_proofs = !files.is_collected && !request.is_decryption();
        let mut status =
            RequestStatus { id, summary: request.summary(), ..RequestStatus::default() };
        for name in &files.answers {
            match self.store.read(name).and_then(|bytes| self.answer(name, &bytes, record)) {
                Ok(Answer::Partial(partial)) if status.approved.contains(&partial.party()) => {}
                Ok(Answer::Partial(partial))
                    if checks_proofs && let Err(error) = combiner.add(&partial) =>
                {
                    troubles.push(error)
                }
                Ok(Answer::Partial(partial)) => status.approved.push(partial.party()),
                Ok(Answer::Refusal(refusal)) => status.declined.push(refusal.party()),
                Err(error) => troubles.push(error),
            }
        }
        status.approved.sort_unstable();
        let others = (1..=record.parties()).filter(|party| !status.approved.contains(party));
        let (declined, awaited) = others.partition(|party| status.declined.contains(party));
        let asking = request.fields.asking.as_ref();
        Ok(Some(RequestStatus {
            asked: asking.map(|asking| date(asking.at)),
            until: asking.map(|asking| date(asking.until)),
            is_expired: asking.is_some_and(|asking| asking.until <= now()),
            declined,
            awaited,
            is_done: status.approved.len() >= record.quorum(),
            is_collected: files.is_collected,
            ..status
        }))
    }
}
