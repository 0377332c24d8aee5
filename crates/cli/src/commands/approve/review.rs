//! Showing a request to its holder, and asking.

use std::io::{Write, stderr, stdout};

use biprime::ca::Issuance;
use biprime::{Card, Decision, Description, ErrorReason, Hash, Request, Result, files};
use biprime_console::{agrees, has_terminal, reply_to, rows, usage};

use super::Arguments;
use crate::tallies::count;

pub struct Reviewer<'a> {
    pub arguments: &'a Arguments,
    pub allowed: Vec<Card>,
    pub profiles: Vec<Issuance>,
    pub is_json: bool,
}

#[derive(PartialEq)]
pub enum Verdict {
    Approve,
    Decline,
    Leave,
}

impl Reviewer<'_> {
    /// Holds the request called `name` against the holder's own rules and files.
    pub fn admit(&self, mut request: Request, name: &str) -> Result<Request> {
        if !self.allowed.is_empty() {
            request.expect_from(&self.allowed).map_err(|error| error.about(name))?;
        }
        let mut verdicts = self.profiles.iter().map(|profile| profile.expect_met_by(&request));
        if let Some(Err(fault)) = verdicts.next()
            && verdicts.all(|verdict| verdict.is_err())
        {
            return Err(fault.about(name));
        }
        if request.signature_hash() == Some(Hash::Sha1) && !self.arguments.allow_sha1 {
            let fault =
                "this request signs over SHA-1, which can be forged; if you must, add --allow-sha1";
            return Err(usage(fault).about(name));
        }
        if !self.arguments.entries.is_empty() {
            // Whoever brings entries means to close their tally, and to do nothing else.
            let other =
                || ErrorReason::WrongRequest.error("this request closes no tally").about(name);
            let count = count(request.tally().ok_or_else(other)?, &self.arguments.entries)?;
            request.add_up(&count).map_err(|error| error.about(name))?;
        }
        let mut mismatch = None;
        for path in &self.arguments.inputs {
            match request.compare(files::open(path)?).map_err(|error| error.about(path.display())) {
                Ok(_) => return Ok(request),
                Err(error) if error.reason() == ErrorReason::WrongRequest => mismatch = Some(error),
                Err(error) => return Err(error),
            }
        }
        mismatch.map_or(Ok(request), |error| Err(error.about(name)))
    }

    /// Prints what `request` is, and returns that.
    pub fn show(&self, request: &Request, earlier: Option<&Decision>) -> Result<Description> {
        let mut shown =
            if self.arguments.show { request.describe_fully() } else { request.describe() };
        for (_, text) in shown.iter_mut().filter(|(label, _)| *label == Request::NOT_ALL_SHOWN) {
            *text += if self.arguments.show {
                "; `biprime info --extract` writes all"
            } else {
                "; --show shows all"
            };
        }
        if request.is_bare() {
            shown.push(("advice", "check your own copy of the file with --in".into()));
        }
        shown.extend(earlier.map(|earlier| {
            let answer = if earlier.approved { "approved" } else { "DECLINED" };
            ("your journal", format!("you {answer} this at {}", earlier.time))
        }));
        self.print(&shown).map(|()| shown)
    }

    /// Only in an inbox can a request be left for later.
    pub fn ask(&self, request: &Request, can_leave: bool) -> Result<Verdict> {
        if self.arguments.yes {
            return Ok(Verdict::Approve);
        } else if !has_terminal() && self.arguments.show && can_leave {
            return Ok(Verdict::Leave);
        } else if !has_terminal() {
            return Err(usage("there is no terminal to ask on; to approve unasked, add --yes"));
        } else if !can_leave {
            return Ok(if agrees("Approve?") { Verdict::Approve } else { Verdict::Decline });
        }
        loop {
            match &*reply_to(
                "Approve? y: yes; n: decline; s: show all; Enter: leave it for later [y/n/s]",
            ) {
                "y" | "yes" => return Ok(Verdict::Approve),
                "n" | "no" => return Ok(Verdict::Decline),
                "s" | "show" => self.print(&request.describe_fully())?,
                "" => return Ok(Verdict::Leave),
                _ => {}
            }
        }
    }

    fn print(&self, shown: &Description) -> Result<()> {
        let Arguments { yes, out, inbox, requests, .. } = self.arguments;
        let gap = if inbox.is_some() || requests.len() > 1 { "\n" } else { "" };
        let text = rows(shown) + gap;
        let will_ask =
            !yes && self.arguments.share.is_some() && (has_terminal() || !self.arguments.show);
        let is_taken = self.is_json || out.as_ref().is_some_and(|out| out.as_os_str() == "-");
        let showing = match will_ask || is_taken {
            true => stderr().write_all(text.as_bytes()),
            false => stdout().write_all(text.as_bytes()),
        };
        showing.map_err(|cause| usage(format!("cannot show the request: {cause}")))
    }
}
