//! What a journal remembers of tallies, by which it refuses to close one with other entries.

use serde::{Deserialize, Serialize};

use super::Decision;
use crate::error::{ErrorReason, Result};
use crate::request::Request;
use crate::storage::document::checksum;

/// One approved closing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Closed {
    tally: String,
    /// A hash of the codes.
    entries: String,
}

impl Closed {
    /// What to remember of `request`, unless it contradicts one of the `earlier` decisions.
    pub fn after(earlier: &[Decision], request: &Request) -> Result<Option<Self>> {
        let Some(closing) = request.fields.job.closing() else { return Ok(None) };
        let next =
            Self { tally: closing.tally.fingerprint().into(), entries: checksum(&closing.codes) };
        let differs = |closed: &Self| closed.tally == next.tally && closed.entries != next.entries;
        match earlier.iter().find(|decision| decision.closed.as_ref().is_some_and(differs)) {
            None => Ok(Some(next)),
            Some(Decision { time, party, .. }) => Err(ErrorReason::Forbidden.error(format!(
                "party {party} approved a closing of this tally with other entries at {time}; a second \
                 result would show the entries in which the two differ"
            ))),
        }
    }
}
