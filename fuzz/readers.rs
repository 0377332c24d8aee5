//! Each parser, and what is then done with what it accepts. None may panic, hang or swell.

use std::io::Cursor;
use std::sync::LazyLock;

use biprime::compute::{Points, Study, Submission, Summary, TableOptions};
use biprime::modulus::Transcript;
use biprime::tally::{Count, Entries, Entry, Tally, TallyResult};
use biprime::{Group, KeyRecord, Keyring, Partial, Request, Share, Trusted};
use biprime_math::{Nat, Vector};
use biprime_session::{Message, Numbers};
use serde_json::Value;
use sha2::{Digest, Sha256};

/// Says whether it accepts the bytes.
pub type Reader = fn(&[u8]) -> bool;

pub const READERS: [(&str, Reader); 14] = [
    ("frames", frames),
    ("share", |bytes| share(&resealed(bytes)).is_ok()),
    ("record", |bytes| record(&resealed(bytes)).is_ok()),
    ("request", |bytes| request(&resealed(bytes)).is_ok()),
    ("partial", |bytes| partial(&resealed(bytes)).is_ok()),
    ("group", |bytes| Group::from_bytes(bytes).map(|group| group.to_bytes()).is_ok()),
    ("transcript", |bytes| transcript(bytes).is_ok()),
    ("table", table),
    ("tally", |bytes| tally(&resealed(bytes)).is_ok()),
    ("entry", |bytes| entry(&resealed(bytes)).is_ok_and(|counted| counted == 1)),
    ("result", |bytes| result(&resealed(bytes)).is_ok()),
    ("study", |bytes| Study::from_bytes(&resealed(bytes)).is_ok()),
    ("submission", |bytes| in_file(bytes, |path| Submission::load(path).is_ok())),
    ("other", |bytes| other(&resealed(bytes))),
];

static SHARE: LazyLock<Share> = LazyLock::new(|| {
    Share::from_bytes(include_bytes!("../tests/fixtures/key-v1/party-1.share")).unwrap()
});

static SEVERAL: LazyLock<(Tally, Count)> = LazyLock::new(|| {
    let tally =
        Tally::from_bytes(include_bytes!("../tests/fixtures/tally-v1/several.tally")).unwrap();
    let files: [&[u8]; 2] = [
        include_bytes!("../tests/fixtures/tally-v1/several/1.entry"),
        include_bytes!("../tests/fixtures/tally-v1/several/2.entry"),
    ];
    let add = |entries: Entries, bytes| entries.entry("", Entry::from_bytes(bytes).unwrap());
    let count = tally.count(&files.into_iter().fold(Entries::default(), add), drop).unwrap();
    (tally, count)
});

pub fn named(name: &str) -> Reader {
    READERS.iter().find(|(known, _)| *known == name).expect("there is no such reader").1
}

/// With the checksum that its fields call for, since a forger would mend that too.
pub fn resealed(bytes: &[u8]) -> Vec<u8> {
    let Ok(Value::Object(mut whole)) = serde_json::from_slice(bytes) else { return bytes.into() };
    let mut fields = whole.clone();
    fields.retain(|name, _| !["format", "version", "checksum"].contains(&&**name));
    let hash = Sha256::digest(Value::Object(fields).to_string());
    let checksum: String = hash.iter().map(|byte| format!("{byte:02x}")).collect();
    whole.get_mut("checksum").into_iter().for_each(|old| *old = checksum.as_str().into());
    Value::Object(whole).to_string().into_bytes()
}

fn frames(bytes: &[u8]) -> bool {
    let len = bytes.len() / 16;
    let below = &Nat::power_of_two(100);
    if let Ok(numbers) = Vector::decode(bytes, Numbers { len, below }) {
        assert_eq!(*numbers.encode(), bytes, "a message has one encoding");
    }
    biprime_net::count_records(bytes, 3) > 0
}

fn share(bytes: &[u8]) -> biprime::Result<()> {
    let share = Share::from_bytes(bytes)?;
    assert!(Share::from_bytes(&share.to_bytes()).is_ok(), "what is written can be read");
    share.check(share.record())
}

fn record(bytes: &[u8]) -> biprime::Result<()> {
    let record = KeyRecord::from_bytes(bytes)?;
    assert_eq!(KeyRecord::from_bytes(&record.to_bytes()).as_ref().ok(), Some(&record));
    _ = Request::sign(&record, biprime::Hash::Sha512, "", bytes);
    record.check()
}

fn request(bytes: &[u8]) -> biprime::Result<()> {
    let request = Request::from_bytes(bytes)?;
    request.describe();
    _ = request.check(&SHARE);
    Ok(())
}

fn partial(bytes: &[u8]) -> biprime::Result<()> {
    let request = Request::from_bytes(include_bytes!("../tests/fixtures/use-v1/crl.request"))?;
    let partials = [Partial::from_bytes(bytes)?];
    let outcome = request.combine(SHARE.record(), &partials, &Keyring::default(), |_| {});
    assert!(outcome.is_err(), "one partial is no quorum");
    Ok(())
}

fn tally(bytes: &[u8]) -> biprime::Result<()> {
    let tally = Tally::from_bytes(bytes)?;
    tally.describe();
    tally.cautions();
    _ = tally.enter("a", None);
    Ok(())
}

fn entry(bytes: &[u8]) -> biprime::Result<usize> {
    let entries = Entries::default().entry("input", Entry::from_bytes(bytes)?);
    SEVERAL.0.count(&entries, drop).map(|count| count.entries())
}

fn result(bytes: &[u8]) -> biprime::Result<()> {
    let result = TallyResult::from_bytes(bytes)?;
    SEVERAL.0.verify(&result, &SEVERAL.1)
}

fn transcript(bytes: &[u8]) -> biprime::Result<()> {
    let transcript = Transcript::from_reader(Cursor::new(bytes.to_vec()), "input")?;
    transcript.audit_shard(1, 1, |_| {}).map(drop)
}

fn table(bytes: &[u8]) -> bool {
    in_file(bytes, |path| {
        let options = TableOptions::default();
        Points::read(path, &options).is_ok() | Summary::read(path, &options).is_ok()
    })
}

/// Cards, identities, ceremony records, clients, receipts, shards, public keys, policies and logs.
fn other(bytes: &[u8]) -> bool {
    in_file(bytes, |path| {
        biprime::inspect(path, &Keyring::default(), Trusted::default()).is_ok()
            | biprime::service::Policy::load(path).is_ok()
            | biprime::service::check_log(&[path]).is_ok()
    })
}

fn in_file(bytes: &[u8], read: impl FnOnce(&std::path::Path) -> bool) -> bool {
    let folder = tempfile::tempdir().unwrap();
    let [file, card] = ["input", "app.card"].map(|name| folder.path().join(name));
    std::fs::write(card, include_bytes!("../tests/fixtures/service-v1/app.card")).unwrap();
    std::fs::write(&file, bytes).unwrap();
    read(&file)
}
