//! Fuzzes the reader that `READER` names. One program for all, since each would be linked anew.

#![no_main]

mod readers;

use std::sync::LazyLock;

static READER: LazyLock<readers::Reader> =
    LazyLock::new(|| readers::named(&std::env::var("READER").expect("READER names a reader")));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    READER(bytes);
});
