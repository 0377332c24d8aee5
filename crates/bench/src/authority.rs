//! Issuing, and making a CRL, with a short ledger and with a long one.

use std::path::Path;

use biprime::ca::{Authority, Founding, Issuance, Profile, Takeover};
use biprime::{KeyOptions, Local, Quorum, Request, Result, Security};
use biprime_console::Answer;
use serde_json::json;

use super::runs::failed;
use super::sample::Sample;

#[derive(clap::Args)]
pub struct Arguments {
    /// How many revoked certificates the long ledger has
    #[arg(long, default_value_t = 200_000)]
    count: u32,

    /// How many certificates to time
    #[arg(long, default_value_t = 20, value_parser = super::runs())]
    runs: u32,
}

pub fn run(&Arguments { count, runs }: &Arguments) -> Result<Answer> {
    let scratch = tempfile::tempdir().map_err(failed)?;
    let path = |name: &str| scratch.path().join(name);
    let options = KeyOptions::default().bits(2048).security(Security::Passive);
    let quorum = Quorum::from_shares(Local::new(3).generate(&options, drop)?.shares)?;
    found(&quorum, scratch.path(), count)?;

    let mut issuance = Issuance::default();
    issuance.profile = Profile::Client;
    issuance.days = 1;
    let mut times: [Sample; 2] = Default::default();
    for _ in 0..runs {
        for (folder, time) in ["short", "long"].iter().zip(&mut times) {
            time.time(1, || {
                let mut authority = Authority::open(path(folder))?;
                let request = authority.issue(quorum.record(), path("request"), &issuance)?;
                authority.enter(&quorum.perform(&request)?)
            })?;
        }
    }
    let mut crl = Sample::default();
    for _ in 0..3 {
        crl.time(1, || {
            let mut authority = Authority::open(path("long"))?;
            let request = authority.crl(quorum.record(), 1)?;
            authority.enter(&quorum.perform(&request)?)
        })?;
    }
    let [short, long] = times.map(|time| time.median());
    Ok(Answer::default()
        .line(format!("An authority with shares at hand, at 2048 bits; medians of {runs} runs"))
        .row("issue", format!("{:.1} ms with an empty ledger", 1e3 * short))
        .row(
            "",
            format!(
                "{:.1} ms with {count} certificates, {:.2} times as long",
                1e3 * long,
                long / short
            ),
        )
        .row("CRL", format!("{:.2} s for {count} entries, in 3 runs", crl.median()))
        .fields(json!({ "runs": runs, "count": count, "crl_seconds": crl.median() }))
        .fields(json!({ "empty_seconds": short, "seconds": long, "ratio": long / short })))
}

/// Writes a request, and the authorities `short` and `long`, into `folder`.
fn found(quorum: &Quorum, folder: &Path, count: u32) -> Result<()> {
    let record = quorum.record();
    let write = |name: &str, bytes: &[u8]| {
        std::fs::write(folder.join(name), bytes).map(|()| folder.join(name)).map_err(failed)
    };
    write(
        "request",
        &quorum.perform(&Request::certificate_request(record, "CN=Leaf", &[])?)?.bytes,
    )?;

    let mut founding = Founding::default();
    founding.subject = "CN=Root".into();
    founding.days = Some(2);
    let (mut short, request) = Authority::found(folder.join("short"), record, &founding)?;
    let root = quorum.perform(&request)?;
    short.enter(&root)?;

    let row = |number| {
        format!(
            "R\t490101000000Z\t200101000000Z,superseded\t4{number:031X}\tunknown\t/CN={number}\n"
        )
    };
    let mut takeover = Takeover::default();
    takeover.certificate = write("root", &root.bytes)?;
    takeover.index = Some(write("index", String::from_iter((0..count).map(row)).as_bytes())?);
    Authority::import(folder.join("long"), record, &takeover).map(drop)
}
