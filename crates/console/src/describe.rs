//! Parts of answers that several commands give.

use std::path::PathBuf;

use biprime::inbox::InboxClient;
use biprime::modulus::{Dropped, RsaModulus, Transcript};
use biprime::service::ClientConfig;
use biprime::{
    Card, Cost, Group, KeyRecord, Method, PreviousSharing, Protection, PublicKey, Request,
    Security, Usage,
};
use indicatif::DecimalBytes;
use serde_json::{Value, json};

use crate::answer::Answer;

impl Answer {
    /// Adds a key's length and fingerprint.
    pub fn public_key(self, key: &PublicKey) -> Self {
        self.row("key", format!("RSA, {} bits", key.bits()))
            .row("fingerprint", key.fingerprint())
            .fields(json!({ "bits": key.bits(), "fingerprint": key.fingerprint() }))
    }

    /// Adds what a key record says.
    pub fn record(self, record: &KeyRecord) -> Self {
        self.record_held_by(record, record.group())
    }

    /// `group` is the holders' fingerprint, which an older record does not have itself.
    pub fn record_held_by(self, record: &KeyRecord, group: Option<&str>) -> Self {
        let parties = record.parties();
        let quorum = record.quorum();
        let usage = record.usage();
        let epoch = record.epoch();
        let job = match usage {
            Usage::Paillier => "decrypt Paillier numbers".into(),
            Usage::Tally => "close tallies".into(),
            _ => usage.to_string(),
        };
        let method = record.method();
        let refuses = record.refuses_digests();
        let answer = self
            .public_key(&record.public_key())
            .row(
                "holders",
                format!(
                    "any {quorum} of {parties} parties can {job}{}",
                    if refuses { ", but no bare digests" } else { "" }
                ),
            )
            .row("epoch", format!("{epoch}, the sharing {}", record.sharing()))
            .fields(json!({ "sharing": record.sharing() }))
            .fields(json!({ "parties": parties, "quorum": quorum, "usage": usage, "epoch": epoch }))
            .fields(json!({ "imported": method.is_none(), "refuses_digests": refuses }));
        let openpgp = record.openpgp_fingerprint();
        let answer = openpgp.into_iter().fold(answer, |answer, key| {
            answer.row("OpenPGP key", &key).fields(json!({ "openpgp": key }))
        });
        let answer = group.into_iter().fold(answer, |answer, group| answer.row("group", group));
        answer.fields(json!({ "group": group })).history(record)
    }

    /// Where a key comes from. What a protocol withstands is said only of a key that it protects.
    fn history(mut self, record: &KeyRecord) -> Self {
        if let Some(PreviousSharing { sharing, dealers, .. }) = record.previous() {
            let dealers: Vec<String> = dealers.iter().map(usize::to_string).collect();
            self = self
                .row("made from", format!("the sharing {sharing}"))
                .row("dealt by", format!("its parties {}", dealers.join(", ")));
        }
        self =
            self.fields(json!({ "was_whole": record.was_whole(), "previous": record.previous() }));
        let Some(method) = record.method() else {
            return self.row("origin", "imported: this key once was whole");
        };
        let origin = match record.was_whole() {
            Some(false) => return self.method(method),
            Some(true) => "this key once was whole on one machine, which may have kept a copy",
            None => "an older record does not say whether this key ever was on one machine",
        };
        let answer = match method.security {
            Security::Passive => self.method(method),
            security => self.protocol(method).row("security", security),
        };
        answer.row("origin", origin)
    }

    /// Adds a modulus and its fingerprint.
    pub fn modulus(self, modulus: &RsaModulus) -> Self {
        let bits = modulus.bits();
        let fingerprint = modulus.fingerprint();
        self.row("modulus", format!("{bits} bits")).row("fingerprint", &fingerprint).fields(
            json!({ "modulus": modulus.to_string(), "bits": bits, "fingerprint": fingerprint }),
        )
    }

    /// Adds who took part in making a modulus.
    pub fn transcript(self, transcript: &Transcript, is_audited: bool) -> Self {
        let coordinator = transcript.coordinator();
        let fingerprint = transcript.fingerprint();
        let shown = |card: &Card| format!("{}, with the key {}", card.name(), card.public_key());
        let fields = |card: &Card| json!({ "name": card.name(), "public_key": card.public_key() });
        let mut answer =
            self.row("transcript", &fingerprint).row("coordinator", shown(coordinator));
        let mut members = Vec::new();
        for (party, card) in transcript.parties() {
            answer = answer.row(&format!("party {party}"), shown(card));
            members.push(
                json!({ "party": party, "name": card.name(), "public_key": card.public_key() }),
            );
        }
        answer
            .fields(json!({ "transcript": fingerprint, "bits": transcript.bits() }))
            .fields(json!({ "coordinator": fields(coordinator), "parties": members.len() }))
            .fields(json!({ "members": members }))
            .dropped(&transcript.dropped(), is_audited)
    }

    /// Adds who was dropped, and on whose word.
    pub fn dropped(self, all: &[Dropped], is_audited: bool) -> Self {
        let row = |answer: Self, Dropped { name, cause, cheated, .. }: &Dropped| {
            let ground = match (cheated, is_audited) {
                (true, true) => "for cheating, as the audit confirms",
                (true, false) => "for cheating, says the coordinator",
                (false, _) => "on the coordinator's word",
            };
            answer.row("dropped", format!("{name}, {ground}: {cause}"))
        };
        let fields = |Dropped { party, name, cause, cheated, .. }: &Dropped| json!({ "party": party, "name": name, "cheated": cheated, "cause": cause });
        all.iter()
            .fold(self, row)
            .fields(json!({ "dropped": all.iter().map(fields).collect::<Value>() }))
    }

    /// Adds what a client's file says.
    pub fn client(self, config: &ClientConfig) -> Self {
        self.row("label", config.label())
            .fields(json!({ "label": config.label() }))
            .group(config.group())
            .record(config.record())
    }

    /// Adds what the file of an inbox's client says.
    pub fn inbox_client(self, config: &InboxClient) -> Self {
        self.row("label", config.label())
            .row("inbox", config.place().display())
            .fields(json!({ "label": config.label(), "inbox": config.place().to_string_lossy() }))
            .record(config.record())
    }

    /// Adds what a holder is shown of a request.
    pub fn request(self, request: &Request) -> Self {
        let shown = request.describe();
        let answer = self
            .fields(json!({ "request": request.id(), "shown": shown, "kinds": request.kinds() }));
        shown.into_iter().fold(answer, |answer, (label, value)| answer.row(label, value))
    }

    /// Adds the names of the files that were written.
    pub fn files(self, files: &[PathBuf]) -> Self {
        let names: Vec<_> =
            files.iter().filter_map(|file| Some(file.file_name()?.to_string_lossy())).collect();
        self.row("files", names.join(", ")).fields(json!({ "files": names }))
    }

    /// Adds a protocol, and what it withstands.
    pub fn method(self, method: Method) -> Self {
        let meaning = match method.security {
            Security::Active => "safe even if parties short of a quorum cheat",
            Security::Robust => "one cheating party can neither mislead nor stop the others",
            _ => "safe only if every party follows the protocol",
        };
        self.protocol(method).row("security", format!("{}: {meaning}", method.security))
    }

    fn protocol(self, method: Method) -> Self {
        self.row("protocol", format!("{}, with the {} test", method.protocol, method.test))
            .fields(json!(method))
    }

    /// Adds what a card says.
    pub fn card(self, card: &Card) -> Self {
        self.row("name", card.name())
            .row("address", card.address().unwrap_or("none"))
            .row("public key", card.public_key())
            .fields(card_fields(card))
    }

    /// Adds a group's fingerprint and members.
    pub fn group(self, group: &Group) -> Self {
        let row = |answer: Self, (card, number): (&Card, usize)| {
            answer.row(
                &format!("party {number}"),
                card.address().map_or(card.name().into(), |at| format!("{} at {at}", card.name())),
            )
        };
        let members: Vec<Value> = group.cards().iter().map(card_fields).collect();
        let answer = self.row("fingerprint", group.fingerprint());
        (group.cards().iter().zip(1..).fold(answer, row))
            .fields(json!({ "fingerprint": group.fingerprint(), "parties": members.len(), "members": members }))
    }

    /// Adds whether `what` is encrypted.
    pub fn protection(self, what: &str, protection: &Protection) -> Self {
        let encrypted = protection.is_encrypted();
        self.row(what, if encrypted { "encrypted, in the age format" } else { "not encrypted" })
            .fields(json!({ "encrypted": encrypted }))
    }

    /// Adds the time, rounds and traffic of a run.
    pub fn cost(self, cost: Cost) -> Self {
        let seconds = cost.time.as_secs_f64();
        let rounds = cost.rounds;
        let bytes = cost.bytes_sent;
        let sent = DecimalBytes(bytes);
        self.row(
            "cost",
            format!("{seconds:.3} s, {rounds} rounds, {sent} sent by the busiest party"),
        )
        .fields(json!({ "seconds": seconds, "rounds": rounds, "bytes_sent": bytes }))
    }
}

fn card_fields(card: &Card) -> Value {
    json!({ "name": card.name(), "address": card.address(), "public_key": card.public_key() })
}
