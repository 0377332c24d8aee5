//! biprime's own files.

use std::fs;
use std::io::Cursor;
use std::sync::LazyLock;

use biprime::compute::{Study, Submission};
use biprime::modulus::Transcript;
use biprime::tally::{Count, Entries, Entry, Tally, TallyResult};
use biprime::{Identity, KeyRecord, Keyring, Partial, Request, Retirement, Share, Trusted};

use super::{SHARE, fixture, in_file};

static SEVERAL: LazyLock<(Tally, Count)> = LazyLock::new(|| {
    let tally =
        Tally::from_bytes(include_bytes!("../../tests/fixtures/tally-v1/several.tally")).unwrap();
    let files: [&[u8]; 2] = [
        include_bytes!("../../tests/fixtures/tally-v1/several/1.entry"),
        include_bytes!("../../tests/fixtures/tally-v1/several/2.entry"),
    ];
    let add = |entries: Entries, bytes| entries.entry("", Entry::from_bytes(bytes).unwrap());
    let count = tally.count(&files.into_iter().fold(Entries::default(), add), drop).unwrap();
    (tally, count)
});

pub fn share(bytes: &[u8]) -> biprime::Result<()> {
    let share = Share::from_bytes(bytes)?;
    assert!(Share::from_bytes(&share.to_bytes()).is_ok(), "what is written can be read");
    share.check(share.record())
}

pub fn record(bytes: &[u8]) -> biprime::Result<()> {
    let record = KeyRecord::from_bytes(bytes)?;
    assert_eq!(KeyRecord::from_bytes(&record.to_bytes()).as_ref().ok(), Some(&record));
    _ = Request::sign(&record, biprime::Hash::Sha512, "", bytes);
    record.check()
}

pub fn request(bytes: &[u8]) -> biprime::Result<()> {
    let request = Request::from_bytes(bytes)?;
    request.describe();
    _ = request.check(&SHARE);
    Ok(())
}

pub fn partial(bytes: &[u8]) -> biprime::Result<()> {
    let request = Request::from_bytes(include_bytes!("../../tests/fixtures/use-v1/crl.request"))?;
    let partials = [Partial::from_bytes(bytes)?];
    let outcome = request.combine(SHARE.record(), &partials, &Keyring::default(), |_| {});
    assert!(outcome.is_err(), "one partial is no quorum");
    Ok(())
}

pub fn tally(bytes: &[u8]) -> biprime::Result<()> {
    let tally = Tally::from_bytes(bytes)?;
    tally.describe();
    tally.cautions();
    _ = tally.enter("a", None);
    Ok(())
}

pub fn entry(bytes: &[u8]) -> biprime::Result<usize> {
    let entries = Entries::default().entry("input", Entry::from_bytes(bytes)?);
    SEVERAL.0.count(&entries, drop).map(|count| count.entries())
}

pub fn result(bytes: &[u8]) -> biprime::Result<()> {
    let result = TallyResult::from_bytes(bytes)?;
    SEVERAL.0.verify(&result, &SEVERAL.1)
}

pub fn transcript(bytes: &[u8]) -> biprime::Result<()> {
    let transcript = Transcript::from_reader(Cursor::new(bytes.to_vec()), "input")?;
    transcript.audit_shard(1, 1, |_| {}).map(drop)
}

pub fn submission(bytes: &[u8]) -> bool {
    let study = Study::load(fixture("study-v1/pay.study")).unwrap();
    let server = Identity::load(fixture("study-v1/s1.identity"), &Keyring::default()).unwrap();
    in_file(bytes, |path| {
        let received = study.receive(&server, &[path], path.with_file_name("runs")).unwrap();
        Submission::load(path).is_ok() & received.ignored().is_empty()
    })
}

/// All else that `biprime info` reads, policies and logs.
pub fn other(bytes: &[u8]) -> bool {
    in_file(bytes, |path| {
        for card in ["service-v1/app.card", "inbox-v1/ci.card"].map(fixture) {
            fs::copy(&card, path.with_file_name(card.file_name().unwrap())).unwrap();
        }
        biprime::inspect(path, &Keyring::default(), Trusted::default()).is_ok()
            | biprime::service::Policy::load(path).is_ok()
            | biprime::service::check_log(&[path]).is_ok()
    })
}

/// As the `saved.txt` that allows an old share to be erased.
pub fn handover_receipt(bytes: &[u8]) -> bool {
    bytes.starts_with(b"biprime")
        && in_file(bytes, |path| {
            fs::rename(path, path.with_file_name("saved.txt")).unwrap();
            for name in ["key.json", "party-1.share", "party-2.share"] {
                fs::copy(fixture("handover-v2/3").join(name), path.with_file_name(name)).unwrap();
            }
            let [old, new] =
                [fixture("handover-v2/1/party-1.share"), path.with_file_name("key.json")];
            Retirement::check(old, new, &Keyring::default(), None, false).is_ok()
        })
}
