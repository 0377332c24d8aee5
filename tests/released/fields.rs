//! The paths and types of the fields that real runs print.

use serde_json::Value;

use super::snapshot::{self, Lines};
use crate::harness::{Running, Scratch};

/// Lines such as `group new: .members[].name is string`.
#[derive(Default)]
pub struct Fields(Lines);

impl Fields {
    /// Runs `biprime COMMAND OPTIONS --json`, which must succeed.
    #[track_caller]
    pub fn run(&mut self, scratch: &Scratch, command: &str, options: &str) {
        self.add(command, &scratch.json(&format!("biprime {command} {options}")));
    }

    /// Waits for a process that has `--json`, and must succeed.
    #[track_caller]
    pub fn finish(&mut self, label: &str, running: Running) {
        self.add(label, &running.finish().expect(0, &[]).json());
    }

    pub fn add(&mut self, label: &str, answer: &Value) {
        self.add_at(label, "", answer);
    }

    pub fn add_line(&mut self, line: String) {
        self.0.insert(line);
    }

    fn add_at(&mut self, label: &str, path: &str, value: &Value) {
        let kind = match value {
            Value::Null => "null",
            Value::Bool(_) => "boolean",
            Value::Number(_) => "number",
            Value::String(_) => "string",
            Value::Array(items) => {
                items.iter().for_each(|item| self.add_at(label, &format!("{path}[]"), item));
                "array"
            }
            // Which steps a run takes is left to chance.
            Value::Object(_) if path.ends_with(".step_seconds") => "object",
            Value::Object(fields) => {
                for (name, field) in fields {
                    self.add_at(label, &format!("{path}.{name}"), field);
                }
                "object"
            }
        };
        let path = if path.is_empty() { "." } else { path };
        self.add_line(format!("{label}: {path} is {kind}"));
    }

    #[track_caller]
    pub fn expect_kept(&self, name: &str) {
        // Only Linux tells a process's memory.
        let is_untold = |line: &str| !cfg!(target_os = "linux") && line.contains("memory_bytes");
        let is_kept = |line: &str| self.0.contains(line) || is_untold(line);
        snapshot::expect_kept(name, is_kept, || self.0.clone());
    }
}
