//! The library names settings, and only the front ends name flags.

use std::collections::BTreeSet;
use std::error::Error as _;

use biprime::{ErrorReason, KeyOptions, KeyRecord};

use crate::harness::{Scratch, project};

/// The library's lines of code, without comments.
fn library_code() -> String {
    let sources = project().join("crates/biprime/src");
    Scratch::new().ok(&format!("grep -rhv '^ *//' '{}'", sources.display()))
}

#[test]
fn no_message_of_the_library_names_a_flag() {
    let code = library_code();
    let names_a_flag = |line: &&str| {
        // Another program's flags stand in backticks.
        let mut words = line.split('`').step_by(2).flat_map(|part| part.split([' ', '"']));
        words.any(|word| {
            word.strip_prefix("--").is_some_and(|name| name.starts_with(char::is_lowercase))
        })
    };
    assert_eq!(Vec::from_iter(code.lines().filter(names_a_flag)), [""; 0]);
}

#[test]
fn every_setting_in_a_hint_is_a_flag() {
    let scratch = Scratch::new();
    let pages = scratch.ok("biprime man --out man >/dev/null; cat man/*").replace("\\-", "-");
    let code = library_code();
    let calls = code.split("hinting(").skip(1).chain(code.split("Hint::new(").skip(1));
    let texts = calls.filter_map(|call| call.trim_start().strip_prefix('"')?.split('"').next());
    let marks = texts.flat_map(|text| text.split('[').skip(1));
    let settings: BTreeSet<&str> = marks.filter_map(|mark| mark.split([']', '=']).next()).collect();
    assert!(settings.contains("insecure_size") && settings.len() > 20, "{settings:?}");
    for setting in settings {
        assert!(pages.contains(&format!("--{}", setting.replace('_', "-"))), "{setting}");
    }
}

#[test]
fn the_command_line_completes_a_hint_with_its_flag() {
    let error = KeyOptions::default().bits(1024).method(3).unwrap_err();
    assert!(error.to_string().ends_with("for a trial, allow that"), "{error}");
    Scratch::new().refused_as(
        ErrorReason::InsecureSize,
        "biprime keygen --local --bits 1024 --out keys",
        &["for a trial, allow that with --insecure-size"],
    );
}

#[test]
fn an_error_of_the_operating_system_is_the_source() {
    let error = KeyRecord::load(Scratch::new().path("missing.json")).unwrap_err();
    assert_eq!(error.reason(), ErrorReason::Unreadable);
    let cause = error.source().unwrap().downcast_ref::<std::io::Error>().unwrap();
    assert_eq!(cause.kind(), std::io::ErrorKind::NotFound);
}
