//! Bytes that are of no other kind.

use super::{Description, Kind, RawKey, Recognised, Subject};
use crate::error::{ErrorReason, Result};

struct File<'a>(&'a [u8]);

pub fn recognise(subject: Subject) -> Option<Recognised> {
    Some(Box::new(File(subject.bytes()?)))
}

impl Kind for File<'_> {
    fn describe(&self) -> Description {
        let bytes = self.0;
        let start = String::from_utf8_lossy(&bytes[..bytes.len().min(120)]).into_owned();
        let mut lines =
            vec![("sign", format!("a file of {} bytes", bytes.len())), ("it starts", start)];
        // Another parser may accept what ours does not.
        if matches!(bytes, [0x30 | 0x3f, ..]) && str::from_utf8(bytes).is_err() {
            lines.push((
                "WARNING",
                "it starts like a certificate, but cannot be read as one".into(),
            ));
        }
        lines
    }

    fn assemble(&self, _: &[u8], _: &RawKey) -> Result<Vec<u8>> {
        Err(ErrorReason::WrongRequest
            .error("the request holds no token, certificate, CRL or request for one"))
    }
}
