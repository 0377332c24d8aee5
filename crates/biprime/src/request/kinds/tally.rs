//! The sum of a tally's entries.

use super::{Description, Kind, Recognised, RequestKind, Subject};
use crate::request::job::Closing;

pub fn recognise(subject: Subject) -> Option<Recognised> {
    let Subject::Ciphertext(job) = subject else { return None };
    Some(Box::new(job.closing()?))
}

impl Kind for &Closing {
    fn name(&self) -> RequestKind {
        RequestKind::Tally
    }

    fn describe(&self) -> Description {
        let entries = self.codes.len();
        let mut lines =
            vec![("close", format!("a tally of {entries} entries, and publish their sum"))];
        lines.extend(self.tally.describe());
        lines
    }
}
