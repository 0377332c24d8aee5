use std::fmt::Display;

use serde::{Deserialize, Serialize};

const VERSION: &str = "protocol version";

/// Named values on which all parties must agree. They are bound into the session's id.
#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub struct Terms(Vec<(String, String)>);

impl Default for Terms {
    fn default() -> Self {
        Self::new(1)
    }
}

impl Terms {
    /// The terms of a protocol at `version`. That changes with any of the protocol's messages, so
    /// that unlike programs say so before they start.
    pub fn new(version: u32) -> Self {
        Self(Vec::new()).and(VERSION, version)
    }

    /// These terms and one more.
    pub fn and(mut self, name: &str, value: impl Display) -> Self {
        self.0.push((name.to_owned(), value.to_string()));
        self
    }

    /// How the terms of the party called `who` differ from these, if they do.
    pub(crate) fn difference(&self, who: &str, theirs: &Self) -> Option<String> {
        let differences: Vec<String> = (self.0.iter().zip(&theirs.0))
            .take_while(|((ours, _), (theirs, _))| ours == theirs)
            .filter(|(ours, theirs)| ours != theirs)
            .map(|((name, ours), (_, theirs))| {
                format!("{who} has {name} {theirs:.80}, we have {ours}")
            })
            .collect();
        match &differences[..] {
            [] => (self != theirs).then(|| format!("{who} has options that we do not know")),
            [only] if self.0.first() != theirs.0.first() => {
                Some(format!("{only}: the party with the lower one needs a newer biprime"))
            }
            _ => Some(differences.join("; ")),
        }
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("strings can be encoded")
    }
}
