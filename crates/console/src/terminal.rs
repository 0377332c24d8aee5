//! Warnings and questions, on standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use biprime::{Description, Error, ErrorReason, Result, printable};

use crate::flags::explain;

/// The error of a wrong command line.
pub fn usage(message: impl Display) -> Error {
    ErrorReason::InvalidInput.error(message)
}

/// Warns of an error that does not end the command.
pub fn warn_of(error: &Error) {
    warn(explain(error));
}

/// Prints a warning.
pub fn warn(message: impl Display) {
    tell("warning", message);
}

/// Prints a labelled line.
pub fn tell(label: &str, message: impl Display) {
    // If standard error is closed there is nowhere left to complain.
    drop(writeln!(io::stderr(), "{label}: {}", printable(&message.to_string())));
}

/// Labelled lines, as a holder reads them.
pub fn rows(shown: &Description) -> String {
    shown.iter().map(|(label, value)| format!("  {label:<13} {}\n", printable(value))).collect()
}

/// Whether somebody can answer a question.
pub fn has_terminal() -> bool {
    io::stdin().is_terminal()
}

/// Asks `question` on the terminal. Anything but a yes is a no.
pub fn agrees(question: &str) -> bool {
    ["y", "yes"].contains(&&*reply_to(&format!("{question} [y/N]")))
}

/// Asks `question` on the terminal, and gives the reply in lower case.
pub fn reply_to(question: &str) -> String {
    let mut reply = String::new();
    _ = write!(io::stderr(), "{} ", printable(question))
        .and_then(|()| io::stdin().read_line(&mut reply));
    reply.trim().to_lowercase()
}

/// Warns of each of `cautions`. On a terminal it then goes on only after a yes to `question`.
pub fn confirm(cautions: &[impl Display], question: &str) -> Result<()> {
    cautions.iter().for_each(warn);
    if cautions.is_empty() || !has_terminal() || agrees(question) {
        return Ok(());
    }
    Err(ErrorReason::Declined.error("not agreed, so nothing was done"))
}
