//! All that a simulated run sends and opens.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex};

use biprime_math::Vector;
use biprime_session::{Run, Simulator, Verdict, lock};

/// One run, as its parties saw it together.
pub struct Recording<T> {
    /// Each party's.
    pub outputs: Vec<T>,
    /// The step and the bytes of each message.
    pub messages: Vec<(String, Vec<u8>)>,
    /// The step and the values of each opening, once for each party that learnt them.
    pub openings: Vec<(String, Vector)>,
    /// A hash of all messages with their senders and recipients, in 16 digits.
    pub fingerprint: String,
}

impl<T> Recording<T> {
    /// Of `run` in a seeded world of so many `parties`.
    ///
    /// # Panics
    /// If a party fails.
    pub fn of(parties: usize, seed: u64, run: impl FnOnce(Simulator) -> Run<T>) -> Self {
        let mut messages = Vec::new();
        let mut hasher = blake3::Hasher::new();
        let openings = Arc::new(Mutex::new(Vec::new()));
        let noted = openings.clone();
        let simulator = Simulator::seeded(parties, seed)
            .watch(move |one| lock(&noted).push((one.step.to_owned(), one.values.clone())))
            .intercept(|envelope| {
                let payload = &envelope.frame.payload;
                let head = format!(
                    "{} {} {} {}\n",
                    envelope.from,
                    envelope.to,
                    envelope.step,
                    payload.len()
                );
                hasher.update(head.as_bytes()).update(payload);
                messages.push((envelope.step.clone(), payload.to_vec()));
                Verdict::Deliver
            });
        let outputs = run(simulator).outputs().expect("the parties are honest");
        let openings = std::mem::take(&mut *lock(&openings));
        Self { outputs, messages, openings, fingerprint: hasher.finalize().to_hex()[..16].into() }
    }

    /// The steps that opened something, without their numbers.
    pub fn opening_steps(&self) -> BTreeSet<String> {
        self.openings.iter().map(|(step, _)| without_numbers(step)).collect()
    }

    /// The length of the longest number that was opened at a step that ends in `name`.
    ///
    /// # Panics
    /// If there is none.
    pub fn longest_at(&self, name: &str) -> usize {
        let there = self.openings.iter().filter(|(step, _)| ends_in(&without_numbers(step), name));
        let lengths = there.flat_map(|(_, values)| values.iter().map(|value| value.bits()));
        lengths.max().unwrap_or_else(|| panic!("nothing is opened at {name}"))
    }
}

/// Holds the `steps` that opened something against the names on some `pages` of `docs/protocols`.
///
/// A page lists them, as the ends of paths, in the second column of a table that begins
/// `| value | step |`. All must be on some page, and all of the first page must have come up.
///
/// # Panics
/// If not.
pub fn expect_steps_listed(steps: &BTreeSet<String>, pages: &[&str]) {
    let listed = Vec::from_iter(pages.iter().map(|page| listed_on(page)));
    let is_listed = |step: &&String| listed.iter().flatten().any(|name| ends_in(step, name));
    let unlisted = Vec::from_iter(steps.iter().filter(|step| !is_listed(step)));
    assert!(unlisted.is_empty(), "{pages:?} do not say that these open something: {unlisted:#?}");
    let unseen = listed[0].iter().filter(|name| !steps.iter().any(|step| ends_in(step, name)));
    assert_eq!(Vec::from_iter(unseen), [""; 0], "{} lists these in vain", pages[0]);
}

fn listed_on(page: &str) -> Vec<String> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/protocols").join(page);
    let text = std::fs::read_to_string(path).expect("the page exists");
    let rows = text.lines().skip_while(|line| !line.starts_with("| value | step |"));
    let cells =
        rows.take_while(|line| line.starts_with('|')).filter_map(|row| row.split('|').nth(2));
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(String::from).collect()
}

fn without_numbers(step: &str) -> String {
    let names =
        step.split('/').map(|name| name.trim_matches(|c: char| c.is_ascii_digit() || c == ' '));
    Vec::from_iter(names.filter(|name| !name.is_empty())).join("/")
}

fn ends_in(step: &str, name: &str) -> bool {
    format!("/{step}").ends_with(&format!("/{name}"))
}
