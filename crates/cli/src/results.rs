//! Writing what a quorum has done.

use std::path::Path;

use biprime::ca::{Authority, CertificateSummary};
use biprime::files::Output;
use biprime::tally::TallyResult;
use biprime::{Outcome, Request, Result};
use biprime_console::{Answer, usage, warn};
use serde_json::json;

use crate::tallies::with_result;

/// Writes an outcome, and who approved it. An authority's ledger comes first, so nothing is out
/// that it does not know.
pub fn deliver(
    request: &Request,
    outcome: &Outcome,
    authority: Option<Authority>,
    path: &Path,
    approvals: Option<&Path>,
) -> Result<()> {
    let output = Output::public(path)?.secret_if(outcome.is_secret);
    if let Some(mut authority) = authority {
        authority.expect_replaceable(request, path)?;
        authority.enter(outcome)?;
        authority.take_notices().into_iter().for_each(warn);
    }
    if let Some((approvals, path)) = outcome.approvals.as_ref().zip(approvals) {
        approvals.save(path)?;
    }
    output.write(&outcome.bytes)
}

/// Adds to `answer` which certificate an authority's `request` is for, unless the file at `path` is
/// standard output.
pub fn with_certificate(answer: Answer, request: &Request, path: &Path) -> Answer {
    let summary = request.authority_folder().and_then(|_| CertificateSummary::of_request(request));
    let Some(summary) = summary.filter(|_| path.as_os_str() != "-") else { return answer };
    let CertificateSummary { serial, subject, names, not_before, not_after, .. } = summary;
    let valid = format!(
        "from {} to {}",
        not_before.as_deref().unwrap_or_default(),
        not_after.as_deref().unwrap_or_default()
    );
    let answer = answer.row("subject", &subject);
    let answer = if names.is_empty() { answer } else { answer.row("names", names.join(", ")) };
    answer.row("serial", &serial).row("valid", valid).fields(json!({
        "serial": serial, "subject": subject, "names": names, "not_before": not_before, "not_after": not_after,
    }))
}

/// The same for one that has been signed and written, or the figures of a tally that has been closed.
pub fn with_outcome(answer: Answer, request: &Request, outcome: &Outcome, path: &Path) -> Answer {
    if request.authority_folder().is_none() && request.tally().is_none() || path.as_os_str() == "-"
    {
        return answer;
    }
    let parties = Vec::from_iter(outcome.parties.iter().map(usize::to_string)).join(", ");
    let signers =
        if parties.is_empty() { "the servers".into() } else { format!("parties {parties}") };
    if let Some(Ok(result)) = request.tally().map(|_| TallyResult::from_bytes(&outcome.bytes)) {
        let answer = answer.line(format!("Wrote {}, opened by {signers}", path.display()));
        return with_result(answer, &result).fields(json!({ "approved": outcome.parties }));
    }
    let answer = answer.line(format!("Wrote {}, signed by {signers}", path.display()));
    with_certificate(answer, request, path).fields(json!({ "approved": outcome.parties }))
}

/// Checks --approvals before anyone is asked.
pub fn expect_recordable(
    request: &Request,
    approvals: Option<&Path>,
    out: Option<&Path>,
) -> Result<()> {
    let Some(path) = approvals else { return Ok(()) };
    if request.is_decryption() {
        return Err(usage(
            "a decryption has no --approvals, since its partials give the plaintext",
        ));
    } else if path.as_os_str() == "-"
        || out.is_some_and(|out| std::path::absolute(out).ok() == std::path::absolute(path).ok())
    {
        return Err(usage("--approvals needs a file of its own"));
    }
    Output::public(path)?.expect_writable().map(drop)
}

/// The authority that made `request`, if one did. `moved` is where its folder is now.
pub fn authority_of(request: &Request, moved: Option<&Path>) -> Result<Option<Authority>> {
    request.authority_folder().map(|folder| Authority::open(moved.unwrap_or(folder))).transpose()
}
