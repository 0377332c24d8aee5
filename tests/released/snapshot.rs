//! Files of promises, sorted, with one on each line.

use std::collections::BTreeSet;
use std::{env, fs};

use crate::harness::project;

pub type Lines = BTreeSet<String>;

/// Fails with the lines of the snapshot `name` that are not kept. While a release is recorded, it
/// then adds the lines of `today`.
#[track_caller]
pub fn expect_kept(name: &str, is_kept: impl Fn(&str) -> bool, today: impl FnOnce() -> Lines) {
    let path = project().join("tests/released").join(name);
    let released = fs::read_to_string(&path).unwrap();
    let broken: Vec<&str> = released.lines().filter(|line| !is_kept(line)).collect();
    assert!(
        broken.is_empty(),
        "these promises in tests/released/{name} are broken:\n{}",
        broken.join("\n")
    );

    if env::var_os("BIPRIME_RECORD_RELEASE").is_some() {
        let mut lines = today();
        lines.extend(released.lines().map(String::from));
        fs::write(path, lines.into_iter().map(|line| line + "\n").collect::<String>()).unwrap();
    } else {
        assert!(!released.is_empty(), "tests/released/{name} is empty");
    }
}
