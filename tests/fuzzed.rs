//! The fuzzer's readers, on its seeds and on any input that has failed.

#[path = "../fuzz/readers/mod.rs"]
pub mod readers;

use std::fs;

use crate::harness::{Scratch, project};

/// Their seeds are biprime's own documents, which have a checksum or a fingerprint.
const SEALED: [&str; 11] = [
    "share",
    "record",
    "request",
    "partial",
    "group",
    "transcript",
    "tally",
    "entry",
    "result",
    "study",
    "submission",
];

/// With each file that the shell's `patterns` name.
fn contents(patterns: &str) -> Vec<(String, Vec<u8>)> {
    let names = Scratch::new().ok(&format!("cd '{}'; ls -d {patterns}", project().display()));
    names.lines().map(|name| (name.into(), fs::read(project().join(name)).unwrap())).collect()
}

#[test]
fn each_reader_accepts_its_seeds_but_no_half_of_a_document() {
    let seeds = fs::read_to_string(project().join("fuzz/seeds")).unwrap();
    assert_eq!(seeds.lines().count(), readers::READERS.len());
    let mut refused = Vec::new();
    for (name, patterns) in seeds.lines().map(|line| line.split_once(' ').unwrap()) {
        let read = readers::named(name);
        for (file, bytes) in contents(patterns) {
            let takes_half = read(&bytes[..bytes.len() / 2]);
            assert!(!(takes_half && SEALED.contains(&name)), "half of {file}");
            refused.extend((!read(&bytes)).then_some(file));
        }
        for failed in fs::read_dir(project().join("fuzz/inputs").join(name)).into_iter().flatten() {
            read(&fs::read(failed.unwrap().path()).unwrap());
        }
    }
    assert!(refused.is_empty(), "{refused:#?}");
}
