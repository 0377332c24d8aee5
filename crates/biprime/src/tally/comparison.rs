//! Holding a request or a result against one's own count of the entries.

use std::collections::HashSet;

use super::{Count, Tally, TallyResult};
use crate::error::{ErrorReason, Result};
use crate::request::Request;
use crate::storage::hex::Hex;

/// How many entries an error names.
const NAMED: usize = 5;

impl Request {
    /// Checks that this request closes its tally with the very entries of the holder's own `count`.
    /// Only then can it be approved.
    pub fn add_up(&mut self, count: &Count) -> Result<()> {
        let closing = self.fields.job.closing();
        let closing = closing
            .ok_or_else(|| ErrorReason::WrongRequest.error("this request closes no tally"))?;
        match count.difference(closing.tally.fingerprint(), &closing.codes, &closing.ciphertext) {
            Some(difference) => Err(ErrorReason::WrongRequest
                .error(format!("this request does not fit your entries: {difference}"))),
            None => {
                self.is_added_up = true;
                Ok(())
            }
        }
    }
}

impl Tally {
    /// Checks that `result` is the true outcome of the entries in `count`. That needs no secret.
    pub fn verify(&self, result: &TallyResult, count: &Count) -> Result<()> {
        if count.tally.fingerprint() != self.fingerprint() {
            return Err(ErrorReason::InvalidInput.error("this count is of another tally"));
        }
        if let Some(difference) =
            count.difference(result.tally(), result.codes(), &result.0.ciphertext)
        {
            return Err(ErrorReason::FalseRecord
                .error(format!("this is not the result of these entries: {difference}")));
        }
        let checked =
            self.expect_closable(count.entries()).and_then(|()| result.check_decryption(self));
        checked.map_err(|error| ErrorReason::FalseRecord.of(error).about("this result is false"))
    }
}

impl Count {
    /// How somebody else's account of the entries differs from this one, if it does.
    fn difference(&self, tally: &str, codes: &[String], ciphertext: &Hex) -> Option<String> {
        let own = self.codes();
        if tally != self.tally.fingerprint() {
            return Some("it is of another tally".into());
        } else if codes == own {
            let is_sum = ciphertext.0 == self.sum.to_be_bytes_vartime();
            return (!is_sum).then(|| "its ciphertext is not their sum".into());
        }
        let theirs: HashSet<&String> = codes.iter().collect();
        let dropped = self.counted.iter().filter(|(code, _)| !theirs.contains(code));
        let added = codes.iter().filter(|code| own.binary_search(code).is_err());
        let parts = [
            some("it leaves out", dropped.map(|(_, name)| name.clone()).collect()),
            some(
                "no entry that counts here has",
                added.map(|code| format!("the code {code:.64}")).collect(),
            ),
        ];
        let parts = Vec::from_iter(parts.into_iter().flatten());
        Some(if parts.is_empty() {
            "its codes are repeated or out of order".into()
        } else {
            parts.join("; ")
        })
    }
}

fn some(start: &str, names: Vec<String>) -> Option<String> {
    let rest = names.len().saturating_sub(NAMED);
    let more = if rest > 0 { format!(" and {rest} more") } else { String::new() };
    (!names.is_empty()).then(|| format!("{start} {}{more}", names[..names.len() - rest].join(", ")))
}
