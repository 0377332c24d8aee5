use std::path::PathBuf;

use biprime::{Inspected, KeyRecord, Result, inspect};
use serde_json::json;

use crate::console::Answer;

#[derive(clap::Args)]
pub struct Arguments {
    /// Any of biprime's files
    file: PathBuf,

    /// Also check that the file belongs to this key record
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<Answer> {
    let record = arguments.key.as_ref().map(KeyRecord::load).transpose()?;
    let heading = |kind: &str, what: &str| {
        Answer::default()
            .line(format!("{}: {what}", arguments.file.display()))
            .fields(json!({ "kind": kind }))
    };
    Ok(match inspect(&arguments.file, record.as_ref())? {
        Inspected::Share(share) => {
            heading("share", &format!("the secret share of party {}", share.party()))
                .fields(json!({ "party": share.party(), "valid": true }))
                .record(share.record())
                .row("check", "the share matches the key record")
        }
        Inspected::KeyRecord(record) => heading("key record", "a key record, which is public")
            .fields(json!({ "valid": true }))
            .record(&record)
            .row("check", "the check values fit the public key"),
        Inspected::PublicKey(key) => heading("public key", "a public key").public_key(&key),
        _ => heading("other", "one of biprime's files"),
    })
}
