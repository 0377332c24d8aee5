//! Which entries count, and their encrypted sum.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use biprime_math::Nat;
use rayon::prelude::*;
use serde::Serialize;

use super::entries::Source;
use super::{Entries, Tally};
use crate::ballot::entry::{Checked, Valid};
use crate::error::{Error, Result};
use crate::key::KeyRecord;
use crate::party::Card;
use crate::random::secret_rng;
use crate::request::Request;
use crate::request::job::{Closing, Job};
use crate::run::Progress;
use crate::storage::hex::Hex;

/// Entries that have been checked and added up. Whoever has the same entries gets the same count.
#[derive(Clone, Debug)]
pub struct Count {
    pub(super) tally: Tally,
    /// The code and the name of each entry that counts, in the order of the codes.
    pub(super) counted: Vec<(String, String)>,
    pub(super) sum: Nat,
    rejected: Vec<Rejected>,
}

/// An entry that is left out.
#[derive(Clone, PartialEq, Eq, Debug, Serialize)]
#[non_exhaustive]
pub struct Rejected {
    /// Its file, or the name that it was given.
    pub file: String,
    /// Why.
    pub reason: String,
}

impl Tally {
    /// Checks and adds up `entries`, on all threads. That needs no secret, and opens nothing.
    ///
    /// Copies count once. Of a voter's valid entries the one that they dated latest counts, and at
    /// equal times the one with the lower code.
    pub fn count(&self, entries: &Entries, progress: impl Fn(Progress) + Sync) -> Result<Count> {
        let sources = &entries.sources;
        let total = sources.len();
        let done = AtomicUsize::new(0);
        let check = |batch: &[Source]| -> Result<Vec<Checked>> {
            entries.interrupt.0.check().map_err(Error::from_session)?;
            // One file at a time, since a wrong one may be far larger than an entry.
            let mut unreadable = Ok(());
            let read = batch
                .iter()
                .map_while(|one| one.read().map_err(|error| unreadable = Err(error)).ok());
            let checked = self.check_entries(read, &mut secret_rng()?);
            unreadable?;
            let done = done.fetch_add(batch.len(), Ordering::Relaxed) + batch.len();
            progress(Progress::Counting { done, total });
            Ok(checked)
        };
        let length = total.div_ceil(rayon::current_num_threads()).clamp(1, self.batch_length());
        let batches = sources.par_chunks(length).with_max_len(1).map(check);
        let checked = Vec::from_iter(batches.collect::<Result<Vec<_>>>()?.into_iter().flatten());
        Ok(self.select(sources, &checked))
    }

    fn select(&self, sources: &[Source], checked: &[Checked]) -> Count {
        let maker =
            |entry: &Valid| entry.voter.map_or_else(|| entry.code.clone(), Card::public_key);
        let mut best: HashMap<String, (usize, &Valid)> = HashMap::new();
        for (place, entry) in checked.iter().enumerate() {
            let Ok(entry) = entry else { continue };
            let rival = best.entry(maker(entry)).or_insert((place, entry));
            if (entry.made, Reverse(&entry.code)) > (rival.1.made, Reverse(&rival.1.code)) {
                *rival = (place, entry);
            }
        }
        let reason = |place: usize, entry: &Valid| {
            let (counting, rival) = best[&maker(entry)];
            let file = sources[counting].name();
            (counting != place).then(|| match entry.voter.filter(|_| rival.code != entry.code) {
                Some(voter) => format!("{} has replaced it by {file}", voter.name()),
                None => format!("it is a copy of {file}"),
            })
        };
        let rejected = checked.iter().enumerate().filter_map(|(place, entry)| {
            let reason = entry
                .as_ref()
                .map_or_else(|cause| Some(cause.clone()), |entry| reason(place, entry))?;
            Some(Rejected { file: sources[place].name(), reason })
        });
        let mut counted = Vec::from_iter(
            best.values().map(|(place, entry)| (entry.code.clone(), sources[*place].name())),
        );
        counted.sort_unstable();
        Count {
            tally: self.clone(),
            counted,
            sum: self.add_up(best.values().map(|(_, entry)| *entry)),
            rejected: rejected.collect(),
        }
    }
}

impl Count {
    /// The tally whose entries these are.
    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    /// How many count.
    pub fn entries(&self) -> usize {
        self.counted.len()
    }

    /// Their codes, in ascending order.
    pub fn codes(&self) -> Vec<String> {
        self.counted.iter().map(|(code, _)| code.clone()).collect()
    }

    /// All the others, in the order in which they were given.
    pub fn rejected(&self) -> &[Rejected] {
        &self.rejected
    }

    /// To close the tally with these entries, under the present `record` of its key. The outcome is
    /// the file of a [`TallyResult`](super::TallyResult).
    pub fn request(&self, record: &KeyRecord) -> Result<Request> {
        let closing = Closing {
            tally: self.tally.clone(),
            codes: self.codes(),
            ciphertext: Hex::public(&self.sum),
        };
        let mut request = Request::new(record, Job::Tally(closing.into()))?;
        request.add_up(self).map(|()| request)
    }
}
