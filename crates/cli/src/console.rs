//! Answers go to standard output, as text or JSON. All else goes to standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use biprime::{Description, Error, ErrorKind, Result};
use serde_json::{Map, Value, json};

/// What a command has to say, in both forms.
#[derive(Default)]
pub struct Answer {
    lines: Vec<String>,
    fields: Map<String, Value>,
    is_no: bool,
}

impl Answer {
    /// Adds a line for people.
    pub fn line(mut self, line: impl Display) -> Self {
        self.lines.push(line.to_string());
        self
    }

    /// Adds a labelled line for people.
    pub fn row(self, label: &str, value: impl Display) -> Self {
        self.line(format!("  {label:<13} {value}"))
    }

    /// Adds the fields of a JSON object, for scripts.
    pub fn fields(mut self, object: Value) -> Self {
        if let Value::Object(fields) = object {
            self.fields.extend(fields);
        }
        self
    }

    /// Makes the exit status 1 unless `yes`.
    pub fn verdict(self, yes: bool) -> Self {
        Self { is_no: !yes, ..self }
    }
}

pub struct Console {
    pub json: bool,
}

impl Console {
    /// Refuses to mix a result with the JSON object.
    pub fn reserve(&self, output: &Path) -> Result<()> {
        if self.json && output.as_os_str() == "-" {
            return Err(usage("--json and --out - would both write to standard output"));
        }
        Ok(())
    }

    /// Prints how a command ended, and gives its exit status.
    pub fn finish(&self, outcome: Result<Answer>) -> u8 {
        let (answer, status) = match outcome {
            Ok(answer) => {
                let status = u8::from(answer.is_no);
                (answer, status)
            }
            Err(error) => {
                tell("error", &error);
                let status = match error.kind() {
                    ErrorKind::Rejected => 1,
                    ErrorKind::Absent | ErrorKind::Interrupted => 3,
                    ErrorKind::Cheated => 4,
                    _ => 2,
                };
                let fields = json!({ "error": error.to_string(), "status": status, "suspects": error.suspects() });
                (Answer::default().fields(fields), status)
            }
        };
        let text = match self.json {
            true => format!("{:#}\n", Value::Object(answer.fields)),
            false => answer.lines.iter().map(|line| printable(line) + "\n").collect(),
        };
        match io::stdout().write_all(text.as_bytes()) {
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe && status < 2 => {
                tell("error", format!("cannot write to standard output: {cause}"));
                2
            }
            _ => status,
        }
    }
}

pub fn usage(message: impl Display) -> Error {
    Error::new(ErrorKind::Input, message)
}

pub fn warn(message: impl Display) {
    tell("warning", message);
}

pub fn tell(label: &str, message: impl Display) {
    // If standard error is closed there is nowhere left to complain.
    drop(writeln!(io::stderr(), "{label}: {}", printable(&message.to_string())));
}

/// Labelled lines, as a holder reads them.
pub fn rows(shown: &Description) -> String {
    shown.iter().map(|(label, value)| format!("  {label:<13} {}\n", printable(value))).collect()
}

pub fn has_terminal() -> bool {
    io::stdin().is_terminal()
}

/// Asks `question` on the terminal. Anything but a yes is a no.
pub fn agrees(question: &str) -> bool {
    let mut answer = String::new();
    let asking = write!(io::stderr(), "{} [y/N] ", printable(question));
    asking.and_then(|()| io::stdin().read_line(&mut answer)).is_ok()
        && ["y", "yes"].contains(&&*answer.trim().to_lowercase())
}

/// Warns of each of `cautions`. On a terminal it then goes on only after a yes to `question`.
pub fn confirm(cautions: &[impl Display], question: &str) -> Result<()> {
    cautions.iter().for_each(warn);
    if cautions.is_empty() || !has_terminal() || agrees(question) {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Rejected, "not agreed, so nothing was done"))
}

/// Escapes what could move the cursor or reorder a line, so that users' text stays text.
pub fn printable(text: &str) -> String {
    let is_command =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars()
        .map(|c| if is_command(c) { c.escape_default().to_string() } else { c.into() })
        .collect()
}
