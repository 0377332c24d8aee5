//! Each parser, and what is then done with what it accepts. None may panic, hang or swell.

mod authority;
mod documents;
mod foreign;
mod http;
mod messages;
mod tables;
mod typed;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use biprime::compute::Study;
use biprime::{Group, RequestKind, Share};
use serde_json::Value;
use sha2::{Digest, Sha256};

/// Says whether it accepts the bytes.
pub type Reader = fn(&[u8]) -> bool;

pub const READERS: [(&str, Reader); 24] = [
    ("share", |bytes| documents::share(&resealed(bytes)).is_ok()),
    ("record", |bytes| documents::record(&resealed(bytes)).is_ok()),
    ("request", |bytes| documents::request(&resealed(bytes)).is_ok()),
    ("partial", |bytes| documents::partial(&resealed(bytes)).is_ok()),
    ("group", |bytes| Group::from_bytes(bytes).map(|group| group.to_bytes()).is_ok()),
    ("transcript", |bytes| documents::transcript(bytes).is_ok()),
    ("tally", |bytes| documents::tally(&resealed(bytes)).is_ok()),
    ("entry", |bytes| documents::entry(&resealed(bytes)).is_ok_and(|counted| counted == 1)),
    ("result", |bytes| documents::result(&resealed(bytes)).is_ok()),
    ("study", |bytes| Study::from_bytes(&resealed(bytes)).is_ok()),
    ("submission", documents::submission),
    ("other", |bytes| documents::other(&resealed(bytes))),
    ("folder", |bytes| authority::ledger(&resealed(bytes)) | documents::handover_receipt(bytes)),
    ("authority", authority::files),
    ("signed", |bytes| foreign::signed(bytes).is_ok_and(|kinds| kinds != [RequestKind::File])),
    ("private", foreign::private_key),
    ("public", foreign::public_key),
    ("table", tables::table),
    ("workbook", tables::workbook),
    ("typed", typed::text),
    ("frames", messages::frames),
    ("star", messages::star),
    ("calls", http::call),
    ("replies", http::reply),
];

/// Of the key that the fixtures' authorities have.
static SHARE: LazyLock<Share> = LazyLock::new(|| share("key-v1/party-1.share"));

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

/// The fuzzer runs in the project's folder, and the tests in a folder below it.
fn fixture(name: &str) -> PathBuf {
    let here = std::env::current_dir().unwrap();
    let mut places = here.ancestors().map(|folder| folder.join("tests/fixtures").join(name));
    places.find(|place| place.exists()).expect("this runs within the project")
}

fn share(name: &str) -> Share {
    Share::load(fixture(name), &Default::default()).unwrap()
}

/// `read` gets the path of `bytes`, in a folder that is its own.
fn in_file(bytes: &[u8], read: impl FnOnce(&Path) -> bool) -> bool {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("input");
    std::fs::write(&file, bytes).unwrap();
    read(&file)
}
