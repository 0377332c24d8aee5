//! A coordinator's checks of the parties, done by other processes or machines.

use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::Path;
use std::sync::Arc;

use biprime_keygen::Shard;
use biprime_session::{Party, star};
use serde::{Deserialize, Serialize};

use super::Transcript;
use super::audit::check_numbers;
use crate::error::{ErrorReason, Result};

/// What a part of the checks of one batch has found. It is not signed, and is not meant to be stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BatchShard {
    transcript: String,
    shard: usize,
    shards: usize,
    /// The numbers of the parties whose opening or proof is false.
    cheaters: Vec<usize>,
}

type Check = dyn Fn(&Path, usize) -> Result<Vec<BatchShard>> + Send + Sync;

/// See [`ModulusOptions::checked_by`](super::ModulusOptions::checked_by).
#[derive(Clone)]
pub(super) struct Checker(pub Arc<Check>);

// The options promise these, and keep no state that a panic in the check could leave half changed.
impl UnwindSafe for Checker {}
impl RefUnwindSafe for Checker {}

impl Transcript {
    /// Part `shard` of `shards`, counted from 1, of the checks that the coordinator of this unfinished
    /// transcript waits for.
    pub fn check_last_batch(&self, shard: usize, shards: usize) -> Result<BatchShard> {
        check_numbers(shard, shards)?;
        let part = Shard { index: shard - 1, count: shards };
        let cheaters = self.terms.ceremony().check_last_batch(&self.inner, part);
        let cheaters = cheaters.map_err(|error| self.error(error))?.into_iter().map(Party::number);
        Ok(BatchShard {
            transcript: self.fingerprint(),
            shard,
            shards,
            cheaters: cheaters.collect(),
        })
    }
}

impl BatchShard {
    /// For its way back to the coordinator.
    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("the fields are plain data")
    }

    /// The inverse of [`Self::to_bytes`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        serde_json::from_slice(bytes)
            .map_err(|_| ErrorReason::Damaged.error("this is no result of a batch's checks"))
    }
}

impl Checker {
    /// Those who have cheated in the last batch of `transcript`, whose file is at `path`.
    pub fn cheaters(&self, path: &Path, transcript: &star::Transcript) -> Result<Vec<Party>> {
        let present = transcript.roster().present();
        let mut results = self.0(path, present.len())?;
        results.sort_by_key(|result| result.shard);
        let fingerprint = base16ct::lower::encode_string(&transcript.hash());
        if results.iter().any(|result| result.transcript != fingerprint) {
            return Err(ErrorReason::InvalidInput.error(format!(
                "a worker has checked another or an older copy of {}",
                path.display()
            )));
        }
        let count = results.len().max(1);
        let numbers = results.iter().map(|result| (result.shard, result.shards));
        if !numbers.eq((1..=count).map(|shard| (shard, count))) {
            return Err(ErrorReason::InvalidInput.error("some of a batch's checks were not done"));
        }
        let has_cheated =
            |party: &Party| results.iter().any(|result| result.cheaters.contains(&party.number()));
        Ok(present.iter().copied().filter(has_cheated).collect())
    }
}

impl fmt::Debug for Checker {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Checker")
    }
}
