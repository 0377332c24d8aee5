//! What a certificate authority is handed, and what it keeps.

use std::fs;
use std::path::Path;

use biprime::ca::{Authority, Issuance, Profile, Reason, Takeover};
use serde_json::Value;

use super::{SHARE, fixture, in_file};

/// A request for a certificate, a certificate, a CRL, OpenSSL's index or a profile.
pub fn files(bytes: &[u8]) -> bool {
    let record = SHARE.record();
    in_file(bytes, |path| {
        let mut authority = new_beside(path);
        let mut is_accepted = Issuance::from_bytes(bytes).is_ok();
        for profile in [Profile::default(), Profile::Intermediate] {
            let mut issuance = Issuance::default();
            (issuance.profile, issuance.days) = (profile, 30);
            let requests = [
                authority.issue(record, path, &issuance),
                authority.cross_sign(record, path, &issuance),
            ];
            for request in requests.iter().flatten() {
                is_accepted |= !request.describe_fully().is_empty();
            }
        }
        is_accepted |= authority.revoke(path, Reason::default()).is_ok();
        is_accepted |= authority.adopt(path).is_ok();
        drop(authority);

        for [index, crl] in [[Some(path.to_owned()), None], [None, Some(path.to_owned())]] {
            let mut takeover = Takeover::default();
            takeover.certificate = fixture("authority-v2/root.pem");
            (takeover.index, takeover.crl) = (index, crl);
            let imported = Authority::import(path.with_file_name("ca"), record, &takeover);
            is_accepted |= imported.is_ok_and(use_all);
        }
        is_accepted
    })
}

/// An entry of a ledger, in the place that it names, or else the ledger's summary.
pub fn ledger(bytes: &[u8]) -> bool {
    let Ok(document) = serde_json::from_slice::<Value>(bytes) else { return false };
    in_file(bytes, |path| {
        let folder = path.with_file_name("ca");
        copy_ledger(&folder, usize::MAX);
        let place = match document["number"].as_u64() {
            Some(number) => format!("ledger/{:08}.json", number.min(99)),
            None => "summary.json".into(),
        };
        fs::rename(path, folder.join(place)).unwrap();
        Authority::open(&folder).is_ok_and(use_all) | Authority::repair(&folder).is_ok_and(use_all)
    })
}

pub fn new_beside(path: &Path) -> Authority {
    let folder = path.with_file_name("ca");
    copy_ledger(&folder, 4);
    Authority::open(folder).unwrap()
}

fn copy_ledger(folder: &Path, entries: usize) {
    fs::create_dir_all(folder.join("ledger")).unwrap();
    let whole = fixture("authority-v2/ca");
    let names = (1..=entries).map(|number| format!("ledger/{number:08}.json"));
    for name in names.take_while(|name| whole.join(name).exists()) {
        fs::copy(whole.join(&name), folder.join(name)).unwrap();
    }
}

fn use_all(mut authority: Authority) -> bool {
    _ = authority.status();
    _ = authority.crl(SHARE.record(), 30).map(|request| request.describe_fully());
    authority.list().is_ok()
}
