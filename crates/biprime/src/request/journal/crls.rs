//! What a journal remembers of CRLs, by which it refuses one that would lose a revocation.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::request::Request;
use crate::request::revocations::{NextCrl, by_serial};
use crate::storage::document::checksum;
use crate::x509::serial::Serial;

/// Which CRLs of one key must follow each other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// All of one issuer's name. A holder who approves takes no requester's word for more.
    Issuer,
    /// Those that also come from one folder. Whoever has shares at hand can run trials beside it.
    Folder,
}

impl Scope {
    pub fn series(self, next: &NextCrl, request: &Request) -> String {
        let folder =
            (self == Self::Folder).then(|| request.authority_folder().unwrap_or(Path::new("")));
        checksum(&(next.list.issuer.comparable(), folder))
    }
}

/// One approved CRL, as its difference from the one that the holder approved before.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CrlStep {
    pub series: String,
    number: u64,
    digest: String,
    added: Vec<Serial>,
    dropped: Vec<Serial>,
}

impl CrlStep {
    /// Whether one of `steps` has a number as high as that of `next`, and none lists more.
    pub fn is_overtaken<'a>(
        next: &NextCrl,
        mut steps: impl Iterator<Item = &'a Self> + Clone,
    ) -> bool {
        let listed = by_serial(&next.list);
        steps.clone().any(|step| next.list.number().is_ok_and(|number| number <= step.number))
            && steps.all(|step| step.added.iter().all(|serial| listed.contains_key(serial)))
    }

    /// The step to `next`, from the `earlier` steps of its `series`. None, if it is the last one again.
    /// To `catch_up` is to forget entries that a later CRL, signed by a quorum, has dropped.
    pub fn to<'a>(
        next: &NextCrl,
        series: String,
        earlier: impl Iterator<Item = &'a Self>,
        catch_up: bool,
    ) -> Result<Option<Self>> {
        let mut last = None;
        let mut known = BTreeSet::new();
        for step in earlier {
            known.extend(&step.added);
            step.dropped.iter().for_each(|serial| _ = known.remove(serial));
            last = Some(step);
        }
        if let Some(last) = last {
            if last.digest == next.digest {
                return Ok(None);
            }
            let later = next.previous.as_ref().filter(|previous| {
                catch_up && previous.number().is_ok_and(|number| number > last.number)
            });
            let kept = later.map(|later| by_serial(later));
            let is_kept =
                |serial: &&Serial| kept.as_ref().is_none_or(|kept| kept.contains_key(serial));
            let serials = known.iter().copied().filter(is_kept);
            next.expect_to_follow("the last one that you approved", last.number, serials)?;
        }
        let listed = BTreeSet::from_iter(next.list.entries().iter().map(|entry| &entry.serial));
        Ok(Some(Self {
            series,
            number: next.list.number()?,
            digest: next.digest.clone(),
            added: listed.difference(&known).map(|&serial| serial.clone()).collect(),
            dropped: known.difference(&listed).map(|&serial| serial.clone()).collect(),
        }))
    }
}
