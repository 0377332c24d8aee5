//! Asking the person at the terminal for a passphrase, or for what a hardware key wants.

use std::fs::File;
use std::io::{BufRead, BufReader, IsTerminal, Write, stderr, stdin};

use biprime::{Passphrase, PluginPrompts};
use biprime_console::{printable, warn};
use zeroize::Zeroizing;

/// Standard input may be a message to sign.
const KEYBOARD: &str = if cfg!(windows) { "CONIN$" } else { "/dev/tty" };

/// Nothing, if nobody is there to answer or the answer is empty.
pub fn ask(question: &str) -> Option<Passphrase> {
    if !is_attended() {
        return None;
    }
    let answer = rpassword::prompt_password(format!("{}: ", printable(question))).ok()?;
    Passphrase::new(&Zeroizing::new(answer)).ok()
}

/// Asks twice.
pub fn ask_for_new(what: &str) -> Option<Passphrase> {
    for _ in 0..3 {
        let first = ask(&format!("New passphrase for {what}"))?;
        if ask("The same again").as_ref() == Some(&first) {
            return Some(first);
        }
        warn("the two differ");
    }
    None
}

fn is_attended() -> bool {
    stdin().is_terminal() || stderr().is_terminal()
}

pub struct Terminal;

impl Terminal {
    /// A plugin is only told that there is no answer, so its own error would hide the cause.
    fn can_ask(question: &str) -> Option<()> {
        if !is_attended() {
            warn(format!("there is no terminal on which to answer {question}"));
        }
        is_attended().then_some(())
    }
}

impl PluginPrompts for Terminal {
    fn show(&self, message: &str) {
        drop(writeln!(stderr(), "{message}"));
    }

    fn ask(&self, question: &str) -> Option<String> {
        Self::can_ask(question)?;
        write!(stderr(), "{question}: ").ok()?;
        BufReader::new(File::open(KEYBOARD).ok()?).lines().next()?.ok()
    }

    fn ask_secret(&self, question: &str) -> Option<Passphrase> {
        Self::can_ask(question)?;
        ask(question)
    }
}
