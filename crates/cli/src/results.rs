//! Writing what a quorum has done.

use std::path::Path;

use biprime::ca::Authority;
use biprime::files::Output;
use biprime::{Outcome, Request, Result};
use biprime_console::{usage, warn};

/// Writes an outcome, and who approved it. An authority's ledger comes first, so nothing is out
/// that it does not know.
pub fn deliver(
    outcome: &Outcome,
    authority: Option<Authority>,
    path: &Path,
    approvals: Option<&Path>,
) -> Result<()> {
    let output = Output::public(path)?.secret_if(outcome.is_secret);
    if let Some(mut authority) = authority {
        authority.enter(outcome)?;
        authority.take_notices().into_iter().for_each(warn);
    }
    if let Some((approvals, path)) = outcome.approvals.as_ref().zip(approvals) {
        approvals.save(path)?;
    }
    output.write(&outcome.bytes)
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
