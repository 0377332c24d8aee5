//! The manual's commands, run as they are printed.

use crate::harness::{Scratch, project};

/// The `sh` blocks of a page.
pub fn blocks(page: &str) -> Vec<String> {
    let text = std::fs::read_to_string(project().join(page)).unwrap();
    text.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap().to_owned()).collect()
}

#[test]
fn the_readmes_first_screen_works() {
    let scratch = Scratch::new();
    scratch.write("README.md", "something to sign");
    let script = blocks("README.md")[0].replace("cargo run --release --", "biprime");
    assert!(scratch.ok(&script).ends_with("Verified OK\n"));
}
