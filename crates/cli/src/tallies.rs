//! Counting a tally's entries, and wording what is found. Several commands do that.

use std::cmp::Reverse;
use std::path::PathBuf;

use biprime::Result;
use biprime::tally::{Count, Entries, Rejected, Tally, TallyResult, Totals};
use biprime_console::{Answer, Status, warn};
use serde_json::json;

/// Counts the entries at `paths`, and names each that is left out.
pub fn count(tally: &Tally, paths: &[PathBuf]) -> Result<Count> {
    let status = Status::start();
    let entries = paths.iter().try_fold(Entries::default(), Entries::path)?;
    let count = tally.count(&entries, |progress| status.show(progress))?;
    drop(status);
    for Rejected { file, reason, .. } in count.rejected() {
        warn(format!("{file} is left out: {reason}"));
    }
    Ok(count)
}

pub fn describe(answer: Answer, tally: &Tally) -> Answer {
    let answer =
        tally.describe().iter().fold(answer, |answer, (label, text)| answer.row(label, text));
    let key = tally.record().public_key().fingerprint();
    answer.row("key", &key).fields(json!({
        "fingerprint": key, "tally": tally.fingerprint(), "title": tally.title(), "question": tally.question(),
        "voters": tally.voters(), "least": tally.least(), "most": tally.most(),
    }))
}

/// The choices come with the highest count first.
pub fn with_result(answer: Answer, result: &TallyResult) -> Answer {
    let entries = result.codes().len();
    let answer = answer
        .row("entries", entries)
        .fields(json!({ "tally": result.tally(), "entries": entries }));
    let answer = answer.fields(json!(result.totals()));
    match result.totals() {
        Totals::Counts(counts) => {
            let mut counts = Vec::from_iter(counts);
            counts.sort_by_key(|(_, count)| Reverse(**count));
            counts.iter().fold(answer, |answer, (choice, count)| {
                answer.line(format!("  {count:>13} {choice}"))
            })
        }
        Totals::Sum(sum) => answer.row("sum", sum),
        _ => answer,
    }
}

pub fn with_count(answer: Answer, count: &Count) -> Answer {
    answer.fields(json!({ "entries": count.entries(), "rejected": count.rejected() }))
}
