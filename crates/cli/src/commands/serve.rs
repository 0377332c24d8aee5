use std::path::{Path, PathBuf};

use biprime::service::{LogCheck, LogNotice, Policy, Server, ServerOptions};
use biprime::{Card, Group, Identity, Keyring, Result, Share};
use biprime_console::{Answer, tell, usage, warn};
use serde_json::json;

use crate::secrets::Unlock;
use crate::signals::reloads;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("clients").required(true).multiple(true))]
pub struct Arguments {
    /// The servers of the key
    #[arg(long, value_name = "FILE")]
    group: PathBuf,

    /// This server's secret identity
    #[arg(long, value_name = "FILE")]
    identity: PathBuf,

    /// A share, or a folder whose *.share files are all served; may be repeated
    #[arg(long = "share", value_name = "FILE", required = true)]
    shares: Vec<PathBuf>,

    /// The card of a client that may use every key at any rate; may be repeated
    #[arg(long, value_name = "CARD", group = "clients")]
    allow: Vec<PathBuf>,

    /// Rules for each client and key. They go before --allow
    #[arg(long, value_name = "FILE", group = "clients")]
    policy: Option<PathBuf>,

    /// Write what the policy grants and refuses to this file, before the answer
    #[arg(long, value_name = "FILE")]
    audit_log: Option<PathBuf>,

    /// Listen here, and not at this party's address in the group
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<String>,

    /// Also serve health and metrics here, to anyone and without TLS
    #[arg(long, value_name = "ADDRESS")]
    metrics: Option<String>,

    #[command(flatten)]
    unlock: Unlock,
}

#[derive(clap::Args)]
pub struct CheckLog {
    /// An audit log, or the parts of a rotated one, oldest first
    #[arg(required = true)]
    files: Vec<PathBuf>,

    /// The card of the server, which must have signed every entry; may be repeated if it has had
    /// several identities
    #[arg(long = "card", value_name = "CARD")]
    cards: Vec<PathBuf>,

    /// The head that an earlier check showed, whose line must still be there. It also vouches for
    /// unsigned entries up to it; may be repeated
    #[arg(long = "head", value_name = "HASH")]
    heads: Vec<String>,
}

pub fn run(arguments: &Arguments) -> Result<Answer> {
    let keyring = arguments.unlock.keyring()?;
    let options = ServerOptions::new(
        &Group::load(&arguments.group)?,
        Identity::load(&arguments.identity, &keyring)?,
    )?;
    let options =
        arguments.listen.iter().try_fold(options, |options, address| options.listen(address))?;
    let options =
        arguments.metrics.iter().try_fold(options, |options, address| options.metrics(address))?;
    let options = arguments.audit_log.iter().fold(options, ServerOptions::audit_log);
    let options = options.on_log_notice(|notice| match notice {
        LogNotice::Writable { .. } => tell("recovered", notice),
        _ => warn(notice),
    });
    let (shares, policy) = arguments.load(&keyring)?;

    let reloads = reloads().map_err(|cause| usage(format!("cannot catch signals: {cause}")))?;
    let count = shares.len();
    let server = Server::start(&options, shares, policy)?;
    tell("serving", format!("{count} of our shares at {}", server.address()));
    // Nobody is there to be asked for a passphrase.
    let keyring = keyring.prompt(|_| None);
    for () in reloads {
        match arguments.load(&keyring).and_then(|(shares, policy)| server.reload(shares, policy)) {
            Ok(()) => tell("reloaded", "shares and policy"),
            Err(error) => {
                biprime_console::warn_of(&error.about("the old shares and policy stay in use"))
            }
        }
    }
    Ok(Answer::default().line("Stopped"))
}

impl Arguments {
    fn load(&self, keyring: &Keyring) -> Result<(Vec<Share>, Policy)> {
        let mut policy = self.policy.as_ref().map(Policy::load).transpose()?.unwrap_or_default();
        for card in &self.allow {
            policy = policy.allow(Card::load(card)?);
        }
        let files = self.shares.iter().map(|path| share_files(path)).collect::<Result<Vec<_>>>()?;
        Ok((
            files.iter().flatten().map(|file| Share::load(file, keyring)).collect::<Result<_>>()?,
            policy,
        ))
    }
}

fn share_files(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let entries =
        path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> =
        entries.map_err(|cause| usage(format!("cannot read {}: {cause}", path.display())))?;
    let is_hidden = |file: &Path| {
        file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    files.retain(|file| {
        file.extension().is_some_and(|extension| extension == "share") && !is_hidden(file)
    });
    files.sort();
    Ok(files)
}

pub fn check_log(CheckLog { files, cards, heads }: &CheckLog) -> Result<Answer> {
    let cards = cards.iter().map(Card::load).collect::<Result<Vec<_>>>()?;
    let check = cards.iter().fold(LogCheck::default(), LogCheck::server);
    let summary = heads.iter().try_fold(check, |check, head| check.head(head))?.run(files)?;
    if summary.first > 1 {
        warn(format!("the log starts at entry {}, so earlier parts are missing", summary.first));
    }
    for file in &summary.restarts {
        warn(format!(
            "{} begins a new chain, so nothing vouches for the end of the part before it",
            file.display()
        ));
    }
    for file in &summary.empty {
        warn(format!("{} is empty, which is right only just after a rotation", file.display()));
    }
    if cards.is_empty() && summary.unsigned > 0 {
        warn(format!(
            "{} entries are of version 1, which has no signatures, so who wrote them was not checked",
            summary.unsigned
        ));
    }
    if cards.is_empty() && !summary.signers.is_empty() {
        warn(
            "whose key signed the log was not checked, and anyone can sign a log with a key of \
             their own; give the server's card with --card",
        );
    }

    let mut answer = Answer::default()
        .line(format!("{} entries are chained", summary.entries))
        .row("head", &summary.head);
    for signer in &summary.signers {
        let card = cards.iter().find(|card| card.public_key() == *signer);
        answer = answer
            .row("signed by", format!("{signer} ({})", card.map_or("not checked", Card::name)));
    }
    Ok(answer.fields(json!({
        "entries": summary.entries, "first": summary.first, "head": summary.head,
        "signers": summary.signers, "unsigned": summary.unsigned, "pinned": !cards.is_empty(),
    })))
}
