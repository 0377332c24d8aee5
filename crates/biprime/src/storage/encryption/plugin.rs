//! age's plugins: programs called `age-plugin-NAME`, which stand for hardware keys.

use std::io;
use std::slice;
use std::sync::Arc;

use age::plugin::{Identity, IdentityPluginV1, Recipient, RecipientPluginV1};
use age::secrecy::SecretString;

use super::Passphrase;
use crate::error::{Error, ErrorReason, Result};

/// How an age plugin reaches the user, as when a hardware key wants a PIN or a touch.
///
/// Each text is one line that starts with the plugin's name, with control characters escaped.
pub trait PluginPrompts: Send + Sync {
    /// Shows a message that needs no answer.
    fn show(&self, message: &str);

    /// Asks for a line that may be seen. Gives nothing if nobody is there.
    fn ask(&self, question: &str) -> Option<String>;

    /// Asks for a PIN or the like. Gives nothing if nobody is there.
    fn ask_secret(&self, question: &str) -> Option<Passphrase>;
}

pub type Prompts = Option<Arc<dyn PluginPrompts>>;

/// Finds the program for `key`, and does not run it yet.
pub fn recipient(key: &Recipient, prompts: &Prompts) -> Result<impl age::Recipient + use<>> {
    let relay = Relay { program: program(key.plugin()), prompts: prompts.clone() };
    RecipientPluginV1::new(key.plugin(), slice::from_ref(key), &[], relay)
        .map_err(|_| missing(key.plugin()))
}

/// Finds the program for `key`, and does not run it yet.
pub fn identity(key: &Identity, prompts: &Prompts) -> Result<impl age::Identity + use<>> {
    let relay = Relay { program: program(key.plugin()), prompts: prompts.clone() };
    IdentityPluginV1::new(key.plugin(), slice::from_ref(key), relay)
        .map_err(|_| missing(key.plugin()))
}

pub fn program(plugin: &str) -> String {
    format!("age-plugin-{plugin}")
}

fn missing(plugin: &str) -> Error {
    ErrorReason::PluginFailed
        .error(format!("this key needs the program {}, which is not on the PATH", program(plugin)))
}

pub fn stopped(program: &str, cause: &io::Error) -> Error {
    ErrorReason::PluginFailed.error(match cause.kind() {
        // The library's own text advises a setting that prints secrets.
        io::ErrorKind::ConnectionAborted | io::ErrorKind::BrokenPipe => {
            format!("{program} stopped without an answer")
        }
        _ => format!("{program} failed: {}", one_line(&cause.to_string())),
    })
}

/// A plugin's text, such that it cannot steer a terminal or forge a line of a log.
pub fn one_line(text: &str) -> String {
    // The library puts these marks of direction around each name in its messages.
    let text = text.replace(['\u{2068}', '\u{2069}'], "");
    let escaped = |c: char| match c {
        '\'' | '"' | '\\' => c.to_string(),
        _ => c.escape_debug().to_string(),
    };
    text.split_whitespace().collect::<Vec<_>>().join(" ").chars().map(escaped).collect()
}

#[derive(Clone)]
struct Relay {
    program: String,
    prompts: Prompts,
}

impl Relay {
    fn worded(&self, text: &str) -> String {
        format!("{}: {}", self.program, one_line(text).trim_end_matches(':'))
    }
}

impl age::Callbacks for Relay {
    fn display_message(&self, message: &str) {
        if let Some(prompts) = &self.prompts {
            prompts.show(&self.worded(message));
        }
    }

    fn confirm(&self, message: &str, yes: &str, no: Option<&str>) -> Option<bool> {
        let Some(no) = no else {
            let question = format!("{message} (press Enter for \"{yes}\")");
            return self.request_public_string(&question).map(|_| true);
        };
        let question = format!("{message} (type 1 for \"{yes}\" or 2 for \"{no}\")");
        let mut answers = (0..3).map_while(|_| self.request_public_string(&question));
        answers.find_map(|answer| match answer.trim() {
            "1" => Some(true),
            "2" => Some(false),
            _ => None,
        })
    }

    fn request_public_string(&self, question: &str) -> Option<String> {
        self.prompts.as_ref()?.ask(&self.worded(question))
    }

    fn request_passphrase(&self, question: &str) -> Option<SecretString> {
        self.prompts.as_ref()?.ask_secret(&self.worded(question)).map(|secret| secret.0)
    }
}
