//! Bytes that are of no other kind.

use super::{Description, File, Kind, Recognised, RequestKind, Subject, WARNING};
use crate::storage::text::as_plain;

struct Plain<'a>(&'a [u8]);

pub fn recognise(subject: Subject) -> Option<Recognised> {
    Some(Box::new(Plain(subject.bytes()?)))
}

impl Kind for Plain<'_> {
    fn name(&self) -> RequestKind {
        RequestKind::File
    }

    fn describe(&self) -> Description {
        let warning = match self.0 {
            bytes if as_plain(bytes).is_some() => None,
            // Another parser may accept what ours does not.
            [0x30 | 0x3f, ..] => Some("it starts like a certificate, but cannot be read as one"),
            _ => Some(
                "it is binary, of no known kind; some program may take it for more than a file",
            ),
        };
        let mut lines = vec![("sign", format!("a file of {} bytes", self.0.len()))];
        lines.extend(warning.map(|warning| (WARNING, warning.into())));
        lines
    }

    fn file(&self) -> Option<File<'_>> {
        Some(File::Whole(self.0))
    }
}
