//! Answers go to standard output, as text or JSON. All else goes to standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use biprime::{ErrorKind, Result, printable};
use serde_json::{Map, Value, json};

use crate::flags::explain;
use crate::terminal::{tell, usage};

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

/// Where a command's answer goes.
pub struct Console {
    /// Whether it is printed as JSON.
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
                tell("error", explain(&error));
                let status = match error.kind() {
                    ErrorKind::Rejected => 1,
                    ErrorKind::Absent | ErrorKind::Interrupted => 3,
                    ErrorKind::Cheated => 4,
                    _ => 2,
                };
                let fields = json!({
                    "error": explain(&error),
                    "reason": error.reason(),
                    "status": status,
                    "suspects": error.suspects(),
                });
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
