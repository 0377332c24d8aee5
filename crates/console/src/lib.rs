//! Internal to biprime: how its commands and its benchmarks speak to people and scripts.

mod answer;
mod describe;
mod flags;
mod options;
mod progress;
mod terminal;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub use answer::{Answer, Console};
pub use biprime::printable;
pub use flags::{explain, flag};
pub use options::{LocalParties, Method, one_of};
pub use progress::Status;
pub use terminal::{agrees, confirm, has_terminal, reply_to, rows, tell, usage, warn, warn_of};

static PROGRAM: OnceLock<PathBuf> = OnceLock::new();

/// Says which file runs the command. Under Python that is not the running executable.
pub fn set_program(file: PathBuf) {
    PROGRAM.get_or_init(|| file);
}

/// The file that runs the command.
pub fn program() -> &'static Path {
    PROGRAM.get().expect("it is set before any command runs")
}
