//! `approve`: requests from files or from an inbox, one after another.

mod review;

use std::path::{Path, PathBuf};

use biprime::Proof;
use biprime::ca::Issuance;
use biprime::files::Output;
use biprime::inbox::Inbox;
use biprime::{Card, Description, ErrorReason, Journal, Request, Result, Share};
use biprime_console::{Answer, Console, usage, warn, warn_of};
use serde_json::{Value, json};

use self::review::{Reviewer, Verdict};
use crate::people::open_inbox;
use crate::secrets::Unlock;

#[derive(clap::Args)]
pub struct Arguments {
    /// The requests' files; with --inbox, their ids [default: all that this holder has not answered]
    #[arg(value_name = "REQUEST", required_unless_present = "inbox")]
    requests: Vec<PathBuf>,

    /// This holder's share
    #[arg(long, value_name = "FILE", required_unless_present = "show")]
    share: Option<PathBuf>,

    /// This holder's own copy of the file to be signed, which must match the request; may be repeated
    #[arg(long = "in", value_name = "FILE")]
    inputs: Vec<PathBuf>,

    /// This holder's own copy of a tally's entries, which must match the request: files or folders, after REQUEST
    #[arg(long, value_name = "ENTRIES", num_args = 1..)]
    entries: Vec<PathBuf>,

    /// Where the partial of one request goes [default: beside the request, as NAME.K.partial]
    #[arg(long, value_name = "FILE", conflicts_with = "inbox")]
    out: Option<PathBuf>,

    /// Show all of a file, and not just its start
    #[arg(long)]
    show: bool,

    /// Show what is approved, but do not ask
    #[arg(long, requires = "share")]
    yes: bool,

    /// Take only requests that the identity of this card has signed; may be repeated
    #[arg(long = "allow", value_name = "CARD")]
    allowed: Vec<PathBuf>,

    /// Take only certificates of the profile in this file; may be repeated
    #[arg(long = "profile", value_name = "FILE")]
    profiles: Vec<PathBuf>,

    /// Accept that CRLs which others approved have dropped entries that this holder's journal has
    #[arg(long)]
    catch_up: bool,

    /// Give the long proof, which shows who is at fault when partials do not combine
    #[arg(long)]
    long_proof: bool,

    /// Allow SHA-1, although what is shown could then stand for another message
    #[arg(long)]
    allow_sha1: bool,

    /// Where this holder's answers are written down [default: beside the share, as NAME.journal]
    #[arg(long, value_name = "FILE")]
    journal: Option<PathBuf>,

    /// Answer the requests in this inbox: a folder, or a file from `inbox new`
    #[arg(long, value_name = "PLACE", requires = "share", help_heading = "Inbox")]
    inbox: Option<PathBuf>,

    /// Decline the requests with these ids
    #[arg(long, requires_all = ["inbox", "requests"], help_heading = "Inbox")]
    decline: bool,

    /// Tell the requester why a request is declined
    #[arg(long, value_name = "TEXT", requires = "inbox", help_heading = "Inbox")]
    note: Option<String>,

    /// Who calls a served inbox
    #[arg(long, value_name = "FILE", requires = "inbox", help_heading = "Inbox")]
    identity: Option<PathBuf>,

    #[command(flatten)]
    unlock: Unlock,
}

/// A holder at work.
struct Holder<'a> {
    arguments: &'a Arguments,
    reviewer: Reviewer<'a>,
    share: Share,
    journal: Journal,
    /// For each request, its part of the JSON.
    reports: Vec<Value>,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<Answer> {
    if let Some(out) = &arguments.out {
        if arguments.requests.len() > 1 {
            return Err(usage(
                "--out is for one request; without it, each partial goes beside its request",
            ));
        }
        console.reserve(out)?;
        Output::public(out)?.expect_writable()?;
    }
    let allowed = arguments.allowed.iter().map(Card::load).collect::<Result<_>>()?;
    let profiles = arguments.profiles.iter().map(Issuance::load).collect::<Result<_>>()?;
    let reviewer = Reviewer { arguments, allowed, profiles, is_json: console.json };
    let Some(share) = &arguments.share else { return only_show(arguments, &reviewer) };
    let Some(place) = &arguments.inbox else {
        // A wrong file is found before the holder is asked for a passphrase.
        let requests = load_files(arguments, &reviewer)?;
        return Holder::new(arguments, reviewer, share)?.answer_files(requests);
    };
    if arguments.yes && arguments.allowed.is_empty() && !arguments.decline {
        warn("--yes without --allow approves the requests of anyone who can write to the inbox");
    }
    let inbox = open_inbox(place, arguments.identity.as_deref(), &arguments.unlock.keyring()?)?;
    Holder::new(arguments, reviewer, share)?.answer_inbox(&inbox)
}

fn load_files(arguments: &Arguments, reviewer: &Reviewer) -> Result<Vec<Request>> {
    let load = |path: &PathBuf| reviewer.admit(Request::load(path)?, &path.display().to_string());
    arguments.requests.iter().map(load).collect()
}

fn only_show(arguments: &Arguments, reviewer: &Reviewer) -> Result<Answer> {
    if arguments.out.is_some() {
        return Err(usage("to approve, give --share"));
    }
    let mut reports = Vec::new();
    for request in load_files(arguments, reviewer)? {
        reports.push(report(&request, "shown", &reviewer.show(&request, None)?));
    }
    Ok(Answer::default().fields(json!({ "requests": reports })))
}

impl<'a> Holder<'a> {
    fn new(arguments: &'a Arguments, reviewer: Reviewer<'a>, share: &Path) -> Result<Self> {
        let share = Share::load(share, &arguments.unlock.keyring()?)?;
        let journal = arguments.journal.as_ref().map(Journal::open).transpose()?;
        let journal = journal.map_or_else(|| Journal::beside(&share), |chosen| Ok(Some(chosen)))?;
        let journal = journal.unwrap_or_else(|| {
            warn("no journal can be kept beside this share; choose a file with --journal");
            Journal::default()
        });
        let proof = if arguments.long_proof { Proof::Long } else { Proof::Short };
        let journal = journal.catching_up(arguments.catch_up).proving(proof);
        Ok(Self { arguments, reviewer, share, journal, reports: Vec::new() })
    }

    fn answer_files(mut self, requests: Vec<Request>) -> Result<Answer> {
        let mut work = Vec::new();
        for (request, path) in requests.iter().zip(&self.arguments.requests) {
            self.check(request).map_err(|error| error.about(path.display()))?;
            let beside = path.with_extension(format!("{}.partial", self.share.party()));
            let out = self.arguments.out.clone().unwrap_or(beside);
            work.push((request, Output::public(&out)?.expect_writable()?, out));
        }
        let mut answer = Answer::default();
        let mut are_all_approved = true;
        for (request, output, out) in work {
            let shown =
                self.reviewer.show(request, self.journal.decision(&request.id(), &self.share))?;
            let is_approved = self.reviewer.ask(request, false)? == Verdict::Approve;
            are_all_approved &= is_approved;
            if is_approved {
                output.write(&self.journal.approve(request, &self.share)?.to_bytes())?;
                if self.arguments.out.is_none() {
                    answer = answer.line(format!("Wrote {}", out.display()));
                }
            } else if self.journal.decision(&request.id(), &self.share).is_none() {
                self.journal.decline(request, &self.share, "")?;
            }
            self.reports.push(report(
                request,
                if is_approved { "approved" } else { "declined" },
                &shown,
            ));
        }
        match &self.reports[..] {
            [_] if !are_all_approved => return Err(ErrorReason::Declined.error("not approved")),
            [only] => answer = answer.fields(only.clone()),
            _ => {}
        }
        Ok(self.sum_up(answer).verdict(are_all_approved))
    }

    fn answer_inbox(mut self, inbox: &Inbox) -> Result<Answer> {
        let named: Vec<String> =
            self.arguments.requests.iter().map(|id| id.to_string_lossy().into()).collect();
        let ids = match named.is_empty() {
            true => inbox.unanswered(&self.share, &self.journal, warn_of)?,
            false => named.clone(),
        };
        for id in &ids {
            match self.admit(inbox, id, !named.is_empty()) {
                Ok(request) => self.answer(inbox, &request)?,
                Err(error) if !named.is_empty() || error.reason() == ErrorReason::PartyAbsent => {
                    return Err(error);
                }
                Err(error) => {
                    warn_of(&error);
                    self.reports
                        .push(json!({ "request": id, "answer": "left", "reason": error.reason() }));
                }
            }
        }
        let count =
            |answer: &str| self.reports.iter().filter(|report| report["answer"] == answer).count();
        let line = match ids.len() {
            0 => format!("No request waits for party {} of this key", self.share.party()),
            _ => format!(
                "Approved {}, declined {}, and left {}",
                count("approved"),
                count("declined"),
                count("left")
            ),
        };
        let is_idle = count("approved") + count("declined") == 0;
        let has_copies = !self.arguments.inputs.is_empty() || !self.arguments.entries.is_empty();
        let answer = Answer::default().line(line).verdict(!is_idle || !has_copies);
        Ok(self.sum_up(answer))
    }

    /// The request `id`, if this holder may be asked about it.
    fn admit(&self, inbox: &Inbox, id: &str, is_named: bool) -> Result<Request> {
        let mut request = inbox.request(id)?;
        if self.arguments.decline {
            // Any request may be declined. This only has it shown as its requester's.
            _ = request.expect_from(&self.reviewer.allowed);
            return Ok(request);
        }
        let name = format!("the request {id}");
        let earlier = self.journal.decision(id, &self.share);
        // Whoever controls the inbox could remove a refusal, and wait for a run with --yes.
        if self.arguments.yes && !is_named && earlier.is_some_and(|earlier| !earlier.approved) {
            return Err(ErrorReason::Declined
                .error("you have declined it, but the inbox has lost that")
                .about(name));
        }
        let request = self.reviewer.admit(request, &name)?;
        self.check(&request).map_err(|error| error.about(name)).map(|()| request)
    }

    fn check(&self, request: &Request) -> Result<()> {
        request.check(&self.share).and_then(|()| self.journal.check(request))?;
        let Some(tally) = request.tally() else { return Ok(()) };
        if self.journal.path().is_none() {
            return Err(usage(
                "only a journal keeps a tally from being closed twice; give --journal",
            ));
        }
        tally.cautions_under(self.share.record()).iter().for_each(warn);
        Ok(())
    }

    fn answer(&mut self, inbox: &Inbox, request: &Request) -> Result<()> {
        let shown =
            self.reviewer.show(request, self.journal.decision(&request.id(), &self.share))?;
        let verdict = if self.arguments.decline {
            Verdict::Decline
        } else {
            self.reviewer.ask(request, true)?
        };
        let note = self.arguments.note.as_deref().unwrap_or_default();
        let answer = match verdict {
            Verdict::Approve => inbox
                .post_partial(&self.journal.approve(request, &self.share)?)
                .map(|()| "approved")?,
            Verdict::Decline => inbox
                .post_refusal(&self.journal.decline(request, &self.share, note)?)
                .map(|()| "declined")?,
            Verdict::Leave => "left",
        };
        self.reports.push(report(request, answer, &shown));
        Ok(())
    }

    fn sum_up(self, answer: Answer) -> Answer {
        answer.fields(json!({ "party": self.share.party(), "requests": self.reports }))
    }
}

fn report(request: &Request, answer: &str, shown: &Description) -> Value {
    json!({ "request": request.id(), "answer": answer, "shown": shown })
}
