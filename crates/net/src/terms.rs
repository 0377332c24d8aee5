use std::fmt::Display;

use serde::{Deserialize, Serialize};

/// Changes with any message of any protocol, so that unlike programs say so before they start.
const PROTOCOL_VERSION: u32 = 1;

/// Named values on which all parties must agree. They are bound into the session's id.
#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub struct Terms(Vec<(String, String)>);

impl Default for Terms {
    fn default() -> Self {
        Self(Vec::new()).and("protocol version", PROTOCOL_VERSION)
    }
}

impl Terms {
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
        match differences.is_empty() {
            true => (self != theirs).then(|| format!("{who} has options that we do not know")),
            false => Some(differences.join("; ")),
        }
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("strings can be encoded")
    }
}
