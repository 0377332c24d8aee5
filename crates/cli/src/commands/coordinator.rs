use std::path::PathBuf;
use std::time::Duration;

use biprime::modulus::{Coordinator, ModulusFolder};
use biprime::{Group, Identity, Interrupt, Result};
use biprime_console::{Answer, Status};
use clap::value_parser;
use indicatif::DecimalBytes;
use serde_json::json;

use super::modulus::{self, Wanted};
use crate::parties::catch_signals;
use crate::secrets::Unlock;

#[derive(clap::Args)]
pub struct Arguments {
    /// The parties that may join
    #[arg(long, value_name = "FILE")]
    group: PathBuf,

    /// The coordinator's secret identity; the parties are given its card
    #[arg(long, value_name = "FILE")]
    identity: PathBuf,

    /// The folder for modulus.txt and the transcript
    #[arg(long, value_name = "DIR", required_unless_present = "relay")]
    out: Option<PathBuf>,

    /// Make no modulus, but pass on the encrypted messages of another ceremony, such as keygen
    #[arg(long, conflicts_with_all = ["out", "Wanted"])]
    relay: bool,

    /// Listen here, and not at the address on the card, as is needed behind NAT
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<String>,

    /// Begin after this many seconds, even if not all have joined [default: the timeout]
    #[arg(long, value_name = "S", value_parser = value_parser!(u64).range(1..=604_800))]
    deadline: Option<u64>,

    /// Drop a party that is late or silent for this many seconds
    #[arg(long, value_name = "S", default_value_t = 300, value_parser = value_parser!(u64).range(1..=604_800))]
    timeout: u64,

    /// Turn a party away whose link carries fewer bytes a second; 0 skips the test
    #[arg(long, value_name = "BYTES", default_value_t = Coordinator::DEFAULT_RATE)]
    least_rate: u64,

    #[command(flatten)]
    wanted: Wanted,

    #[command(flatten)]
    unlock: Unlock,
}

pub fn run(arguments: &Arguments) -> Result<Answer> {
    let group = Group::load(&arguments.group)?;
    let identity = Identity::load(&arguments.identity, &arguments.unlock.keyring()?)?;
    let interrupt = Interrupt::default();
    let coordinator = Coordinator::new(group, identity)?
        .deadline(Duration::from_secs(arguments.deadline.unwrap_or(arguments.timeout)))
        .timeout(Duration::from_secs(arguments.timeout))
        .least_rate(arguments.least_rate)
        .interrupt(&interrupt);
    let coordinator =
        arguments.listen.as_deref().into_iter().try_fold(coordinator, Coordinator::listen)?;
    catch_signals(interrupt)?;

    let Some(out) = &arguments.out else {
        let status = Status::start();
        let bytes = coordinator.relay(|progress| status.show(progress))?;
        let line = format!("Relayed {}, and all parties have left", DecimalBytes(bytes));
        return Ok(Answer::default().line(line).fields(json!({ "bytes_relayed": bytes })));
    };
    let options = arguments.wanted.options();
    options.method(coordinator.group().cards().len())?;
    let folder = ModulusFolder::prepare(out)?;
    let status = Status::start();
    let options = options.transcript(folder.transcript());
    let made = coordinator.modulus(&options, |progress| status.show(progress))?;
    drop(status);
    modulus::save(&made, folder, out)
}
