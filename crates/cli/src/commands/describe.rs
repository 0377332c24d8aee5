//! Parts of answers that several commands give.

use biprime::{Cost, KeyRecord, Method, PublicKey, Security};
use indicatif::DecimalBytes;
use serde_json::json;

use crate::console::Answer;

impl Answer {
    pub fn public_key(self, key: &PublicKey) -> Self {
        self.row("key", format!("RSA, {} bits", key.bits()))
            .row("fingerprint", key.fingerprint())
            .fields(json!({ "bits": key.bits(), "fingerprint": key.fingerprint() }))
    }

    pub fn record(self, record: &KeyRecord) -> Self {
        let (parties, quorum, usage, epoch) =
            (record.parties(), record.quorum(), record.usage(), record.epoch());
        self.public_key(&record.public_key())
            .row("holders", format!("any {quorum} of {parties} parties can {usage}"))
            .fields(json!({ "parties": parties, "quorum": quorum, "usage": usage, "epoch": epoch }))
            .method(record.method())
    }

    pub fn method(self, method: Method) -> Self {
        let meaning = match method.security {
            Security::Active => "safe even if parties short of a quorum cheat",
            _ => "safe only if every party follows the protocol",
        };
        self.row("protocol", format!("{}, with the {} test", method.protocol, method.test))
            .row("security", format!("{}: {meaning}", method.security))
            .fields(json!(method))
    }

    pub fn cost(self, cost: Cost) -> Self {
        let (seconds, rounds, bytes) = (cost.time.as_secs_f64(), cost.rounds, cost.bytes_sent);
        let sent = DecimalBytes(bytes);
        self.row(
            "cost",
            format!("{seconds:.3} s, {rounds} rounds, {sent} sent by the busiest party"),
        )
        .fields(json!({ "seconds": seconds, "rounds": rounds, "bytes_sent": bytes }))
    }
}
