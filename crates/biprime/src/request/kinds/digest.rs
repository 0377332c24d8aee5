//! A digest whose message the request does not carry.

use super::{Description, Kind, Recognised, RequestKind, Subject};

struct Digest {
    is_seen: bool,
}

pub fn recognise(subject: Subject) -> Option<Recognised> {
    let Subject::Digest { is_seen } = subject else { return None };
    Some(Box::new(Digest { is_seen }))
}

impl Kind for Digest {
    fn name(&self) -> RequestKind {
        RequestKind::Digest
    }

    fn describe(&self) -> Description {
        let what = match self.is_seen {
            true => "a large file, of which you have a copy",
            false => "a BARE DIGEST: it could stand for anything, a CA certificate too",
        };
        vec![("sign", what.into())]
    }
}
