//! The two ways to run a protocol: every party in this process, or one party of a group.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use biprime::{Card, Group, Identity, Interrupt, Local, Member, Result};
use biprime_console::{LocalParties, usage};
use clap::{ArgGroup, Args, value_parser};

use crate::secrets::Unlock;

/// Who takes part.
#[derive(Args)]
#[command(next_help_heading = "Parties", group = ArgGroup::new("way").required(true))]
pub struct Parties {
    /// Run every party in this process, for trials: this machine sees all secrets
    #[arg(long, group = "way")]
    local: bool,

    #[command(flatten)]
    local_parties: LocalParties,

    /// Run as one party of this group
    #[arg(
        long,
        group = "way",
        value_name = "FILE",
        requires = "identity",
        conflicts_with = "latency"
    )]
    group: Option<PathBuf>,

    /// This party's secret identity
    #[arg(long, value_name = "FILE", conflicts_with = "local")]
    identity: Option<PathBuf>,

    /// Give a party up that is late or silent for this many seconds [default: 300]
    #[arg(long, value_name = "S", conflicts_with = "local", value_parser = value_parser!(u64).range(1..=604_800))]
    timeout: Option<u64>,

    /// Listen here, and not at this party's address in the group, as is needed behind NAT
    #[arg(long, value_name = "ADDRESS", conflicts_with = "local")]
    listen: Option<String>,

    /// Dial only the coordinator with this card, and listen nowhere
    #[arg(long, value_name = "CARD", conflicts_with_all = ["local", "listen"])]
    coordinator: Option<PathBuf>,

    /// Where each partner's unfinished ceremonies are counted, under the ot and lattice protocols [default: NAME.attempts, beside the identity]
    #[arg(long, value_name = "DIR", conflicts_with = "local")]
    attempts: Option<PathBuf>,
}

/// Parties that are ready to run.
pub enum Way {
    Local(Local),
    Group(Box<Member>),
}

impl Parties {
    /// Returns the way to run, and the number of parties.
    pub fn open(&self, unlock: &Unlock, interrupt: &Interrupt) -> Result<(Way, usize)> {
        let Some((group, file)) = self.group()?.zip(self.group.as_ref()) else {
            let count = self.local_parties.count();
            return Ok((Way::Local(self.local(count).interrupt(interrupt)), count));
        };
        let member = self.member(group, unlock, interrupt)?;
        let count = member.group().cards().len();
        if let Some(asked) = self.asked_count().filter(|&asked| asked != count) {
            return Err(usage(format!("--parties is {asked}, but {} has {count}", file.display())));
        }
        Ok((Way::Group(Box::new(member)), count))
    }

    pub fn asked_count(&self) -> Option<usize> {
        self.local_parties.parties
    }

    pub fn local(&self, count: usize) -> Local {
        LocalParties { parties: Some(count), ..self.local_parties }.local()
    }

    /// None, for a local run.
    pub fn group(&self) -> Result<Option<Group>> {
        self.group.as_ref().map(Group::load).transpose()
    }

    /// This process as one party of `group`.
    pub fn member(&self, group: Group, unlock: &Unlock, interrupt: &Interrupt) -> Result<Member> {
        let file = self.identity.as_ref().ok_or_else(|| usage("give --identity"))?;
        let member = Member::new(group, Identity::load(file, &unlock.keyring()?)?);
        let member = member.map_err(|error| error.about(file.display()))?;
        let member =
            member.timeout(self.timeout.map_or(Member::DEFAULT_TIMEOUT, Duration::from_secs));
        let card = self.coordinator.as_ref().map(Card::load).transpose()?;
        let member = card.into_iter().try_fold(member, Member::coordinator)?;
        let beside = file.is_file().then(|| file.with_extension("attempts"));
        let member = self.attempts.clone().or(beside).into_iter().fold(member, Member::attempts);
        Ok(self
            .listen
            .iter()
            .try_fold(member, |member, address| member.listen(address))?
            .interrupt(interrupt))
    }
}

/// From now on Ctrl-C and its kin raise `interrupt`, so that a run ends in good order. A second
/// one ends the process.
pub fn catch_signals(interrupt: Interrupt) -> Result<()> {
    let has_come = AtomicBool::new(false);
    let handler = move || {
        if has_come.swap(true, Ordering::Relaxed) {
            std::process::exit(3);
        }
        interrupt.raise();
    };
    ctrlc::set_handler(handler).map_err(|cause| usage(format!("cannot catch Ctrl-C: {cause}")))
}
