//! Tallies as a program sees them.

use std::sync::Mutex;

use biprime::Progress;
use biprime::tally::{Entries, Entry, Tally, TallyResult};

use crate::harness::{Scratch, project};

fn stored(name: &str) -> std::path::PathBuf {
    project().join("tests/fixtures/tally-v1").join(name)
}

#[test]
fn an_entry_and_a_result_tell_what_their_files_hold() {
    let tally = Tally::load(stored("vote.tally")).unwrap();
    let entry = Entry::load(stored("entries/ada.entry")).unwrap();
    assert_eq!(entry.tally(), tally.fingerprint());
    assert_eq!(entry.made().unwrap(), "2026-12-30T02:26:05Z");
    let result = TallyResult::load(stored("result.json")).unwrap();
    assert_eq!(result.parties(), [1, 2]);
    assert_eq!(result.to_bytes(), std::fs::read(stored("result.json")).unwrap());
}

#[test]
fn a_count_reports_each_entry_once_and_names_five_that_a_result_lacks() {
    let scratch = Scratch::new();
    let tally = Tally::load(stored("range.tally")).unwrap();
    let result = TallyResult::load(stored("range.json")).unwrap();
    let mut entries = Entries::default().path(stored("range")).unwrap();
    for number in 1..=7 {
        scratch.ok(&format!("biprime tally enter {:?} 1 --out {number}", stored("range.tally")));
        entries = entries.path(scratch.path(&number.to_string())).unwrap();
        let reports = Mutex::new(Vec::new());
        let count = tally.count(&entries, |step| reports.lock().unwrap().push(step)).unwrap();
        let total = count.entries();
        let done = reports.into_inner().unwrap().into_iter().map(|step| match step {
            Progress::Counting { done, .. } => done,
            _ => 0,
        });
        assert_eq!(done.max(), Some(total));

        let message = tally.verify(&result, &count).unwrap_err().to_string();
        let more = message.rsplit_once(" and ").map(|(_, more)| more);
        assert_eq!(more, (number > 5).then(|| format!("{} more", number - 5)).as_deref());
    }
}

/// Before it writes, it looks whether another voter's entry is there.
#[test]
fn an_entry_goes_into_a_pipe() {
    let enter = format!("timeout 60 biprime tally enter {:?} 1", stored("range.tally"));
    let scratch = Scratch::new();
    scratch.ok(&format!("mkfifo pipe; cat pipe > entry & {enter} --out pipe; wait"));
    Entry::load(scratch.path("entry")).unwrap();
}
