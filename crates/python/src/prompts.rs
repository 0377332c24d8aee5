//! How an age plugin reaches the user, by the means that Python has for that.

use biprime::{Passphrase, PluginPrompts};
use pyo3::prelude::*;

pub struct Interpreter;

/// Nothing if the function raises, as it does at the end of its input.
fn answer(module: &str, function: &str, question: &str) -> Option<String> {
    Python::attach(|py| {
        let answer = py.import(module).ok()?.call_method1(function, (format!("{question}: "),));
        answer.ok()?.extract().ok()
    })
}

impl PluginPrompts for Interpreter {
    fn show(&self, message: &str) {
        Python::attach(|py| {
            let stream = py.import("sys").and_then(|sys| sys.getattr("stderr"));
            // If standard error is closed there is nowhere left to show it.
            drop(stream.and_then(|stream| stream.call_method1("write", (format!("{message}\n"),))));
        });
    }

    fn ask(&self, question: &str) -> Option<String> {
        answer("builtins", "input", question)
    }

    fn ask_secret(&self, question: &str) -> Option<Passphrase> {
        Passphrase::new(&answer("getpass", "getpass", question)?).ok()
    }
}
