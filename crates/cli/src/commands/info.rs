use std::path::PathBuf;

use biprime::files::Output;
use biprime::{Card, CeremonyRecord, Group, Inspected, KeyRecord, Result, Trusted, inspect};
use biprime_console::{Answer, Console, usage, warn, warn_of};
use serde_json::json;

use crate::secrets::Unlock;
use crate::tallies::{describe, with_result};

#[derive(clap::Args)]
pub struct Arguments {
    /// Any of biprime's files
    file: PathBuf,

    /// Also check that the file belongs to this key record
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,

    /// Also check that the file belongs to this group
    #[arg(long, value_name = "FILE")]
    group: Option<PathBuf>,

    /// Write all that a request would sign to this file
    #[arg(long, value_name = "FILE")]
    extract: Option<PathBuf>,

    #[command(flatten)]
    unlock: Unlock,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<Answer> {
    let record = arguments.key.as_ref().map(KeyRecord::load).transpose()?;
    let group = arguments.group.as_ref().map(Group::load).transpose()?;
    let mut trusted = Trusted::default();
    trusted.record = record.as_ref();
    trusted.group = group.as_ref();
    let heading = |kind: &str, what: &str| {
        Answer::default()
            .line(format!("{}: {what}", arguments.file.display()))
            .fields(json!({ "kind": kind }))
    };
    let found = inspect(&arguments.file, &arguments.unlock.keyring()?, trusted)?;
    if let Some(path) = &arguments.extract {
        console.reserve(path)?;
        let contents = contents(&found).map_err(|error| error.about(arguments.file.display()))?;
        Output::public(path)?.write(&contents)?;
        if path.as_os_str() == "-" {
            return Ok(Answer::default());
        }
    }
    let is_checked = record.is_some();
    Ok(match found {
        Inspected::Share(share) => {
            heading("share", &format!("the secret share of party {}", share.party()))
                .fields(json!({ "party": share.party(), "valid": true }))
                .record_held_by(share.record(), or_warn(share.group()).as_deref())
                .row("check", "the share matches the key record")
        }
        Inspected::KeyRecord(record) => heading("key record", "a key record, which is public")
            .fields(json!({ "valid": true }))
            .record_held_by(&record, or_warn(record.group_beside(&arguments.file)).as_deref())
            .row("check", "the check values fit the public key"),
        Inspected::PublicKey(key) => heading("public key", "a public key").public_key(&key),
        Inspected::CeremonyRecord(ceremony) => {
            signers(heading("ceremony record", "a ceremony record, which is public"), &ceremony)
                .record_held_by(ceremony.key(), Some(&ceremony.group_fingerprint()))
                .row("check", "every party's signature is good")
        }
        Inspected::Identity(card) => heading("identity", "a secret identity").card(&card),
        Inspected::Card(card) => heading("card", "a party's card, which is public").card(&card),
        Inspected::Group(group) => heading("group", "a group, which is public").group(&group),
        Inspected::Request(request) => heading("request", "a request").request(&request),
        Inspected::Approvals(approvals) => {
            let parties: Vec<String> = approvals.parties().iter().map(|party| format!("party {party}")).collect();
            let check = if is_checked { "every holder's proof is good" } else { "NONE: give --key" };
            heading("record of approvals", "a record of who approved")
                .request(&approvals.request()?)
                .row("approved by", parties.join(", "))
                .row("check", check)
                .fields(json!({ "approved": approvals.parties(), "valid": is_checked.then_some(true) }))
        }
        Inspected::Refusal(refusal) => heading("refusal", &format!("a refusal of party {}", refusal.party()))
            .row("request", refusal.request_id())
            .row("note", refusal.note())
            .fields(json!({ "party": refusal.party(), "request": refusal.request_id(), "note": refusal.note() })),
        Inspected::Journal(journal) => {
            let answer = heading("journal", "a holder's journal").fields(json!({ "decisions": journal.decisions() }));
            journal.decisions().iter().fold(answer, |answer, one| {
                let verdict = if one.approved { "approved" } else { "declined" };
                answer.row(verdict, format!("{} {} {}", one.time, one.request, one.summary))
            })
        }
        Inspected::InboxAddress(address) => heading("inbox", "where an inbox is served").card(address.server()),
        Inspected::InboxClient(config) => heading("inbox client", "a client of an inbox").inbox_client(&config),
        Inspected::Partial(partial) => {
            heading("partial", &format!("a partial of party {}", partial.party()))
                .row("request", partial.request_id())
                .fields(json!({ "party": partial.party(), "request": partial.request_id() }))
        }
        Inspected::Client(config) => heading("client", "a client of the servers").client(&config),
        Inspected::Transcript(transcript) => heading("transcript", "a transcript, which is public")
            .transcript(&transcript, false)
            .row("check", "only its outline; biprime audit checks the rest"),
        Inspected::ModulusReceipt(receipt) => {
            heading("modulus receipt", &format!("the receipt of party {}", receipt.party()))
                .row("transcript", receipt.transcript())
                .fields(json!({ "party": receipt.party(), "transcript": receipt.transcript() }))
        }
        Inspected::AuditShard(shard) => {
            super::audit::describe(heading("audit shard", "a shard of an audit"), &shard)
        }
        Inspected::Study(study) => super::study::describe(heading("study", "a study, which is public"), &study),
        Inspected::Submission(one) => heading("submission", "a submission, which only two servers together can read")
            .row("owner", one.owner())
            .row("study", one.study())
            .row("made", one.made())
            .row("check", "it is whole and signed; biprime study run --check checks the rest")
            .fields(json!({ "owner": one.owner(), "fingerprint": one.study(), "made": one.made() })),
        Inspected::Tally(tally) => {
            tally.cautions().iter().for_each(warn);
            let roll = Vec::from_iter(tally.roll().iter().map(|card| json!({ "name": card.name(), "public_key": card.public_key() })));
            let answer = describe(heading("tally", "a tally, which is public"), &tally);
            let voter = |answer: Answer, card: &Card| answer.row("voter", format!("{} {}", card.public_key(), card.name()));
            tally.roll().into_iter().fold(answer, voter).fields(json!({ "roll": roll }))
        }
        Inspected::Entry(entry) => heading("entry", "an encrypted entry to a tally")
            .row("tally", entry.tally())
            .row("voter", entry.voter().zip(entry.made()).map_or("none".into(), |(key, time)| format!("{key}, at {time}")))
            .row("code", entry.code())
            .fields(json!({ "voter": entry.voter(), "made": entry.made() }))
            .row("check", "NONE: run biprime tally check")
            .fields(json!({ "tally": entry.tally(), "code": entry.code() })),
        Inspected::TallyResult(result) => with_result(heading("tally result", "the result of a tally").row("tally", result.tally()), &result)
            .row("check", "NONE: run biprime tally verify"),
        _ => heading("other", "one of biprime's files"),
    })
}

fn contents(found: &Inspected) -> Result<Vec<u8>> {
    match found {
        Inspected::Request(request) => request.contents(),
        Inspected::Approvals(approvals) => approvals.request()?.contents(),
        _ => Err(usage("--extract takes a request, or a record of approvals")),
    }
}

/// A damaged ceremony record beside a file is no fault of that file.
fn or_warn(group: Result<Option<String>>) -> Option<String> {
    group.map_err(|error| warn_of(&error)).ok().flatten()
}

fn signers(mut answer: Answer, ceremony: &CeremonyRecord) -> Answer {
    let mut members = Vec::new();
    for ((card, time), number) in ceremony.parties().zip(1..) {
        answer = answer
            .row(&format!("party {number}"), format!("{}, who signed at {time}", card.name()));
        members.push(json!({ "name": card.name(), "public_key": card.public_key(), "time": time }));
    }
    let old_group = ceremony.old_group_fingerprint();
    answer = old_group.into_iter().fold(answer, |answer, group| answer.row("old group", group));
    let mut dealers = Vec::new();
    for (party, card) in ceremony.dealers() {
        answer = answer.row("dealer", format!("{}, who was party {party}", card.name()));
        dealers
            .push(json!({ "party": party, "name": card.name(), "public_key": card.public_key() }));
    }
    answer
        .fields(json!({ "valid": true, "members": members }))
        .fields(json!({ "old_group": old_group, "dealers": dealers }))
}
