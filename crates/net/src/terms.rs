use std::fmt::Display;

use biprime_session::Advice;
use serde::{Deserialize, Serialize};

const VERSION: &str = "protocol version";

/// Marks the name of a term that a user sets. Released programs send these bytes, and hash them
/// into the session's id.
const OPTION_MARK: &str = "--";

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

    /// These terms and one that a user sets. If it differs, the error's advice gives its `name`.
    pub fn option(self, name: &str, value: impl Display) -> Self {
        self.and(&format!("{OPTION_MARK}{name}"), value)
    }

    /// How the terms of the party called `who` differ from these, if they do.
    pub(crate) fn difference(&self, who: &str, theirs: &Self) -> Option<String> {
        let describe = |(name, ours, theirs): (&str, &str, &str)| {
            let name = name.strip_prefix(OPTION_MARK).unwrap_or(name);
            format!("{who} has {name} {theirs:.80}, we have {ours}")
        };
        let differences: Vec<String> = self.differing(theirs).map(describe).collect();
        match &differences[..] {
            [] => (self != theirs).then(|| format!("{who} has options that we do not know")),
            [only] if self.0.first() != theirs.0.first() => {
                Some(format!("{only}: the party with the lower one needs a newer biprime"))
            }
            _ => Some(differences.join("; ")),
        }
    }

    /// What to do about the options in which any of `others` differ from these, if there are any.
    pub(crate) fn advice(&self, others: &[Self]) -> Option<Advice> {
        let mut settings = Vec::new();
        for (name, _, _) in others.iter().flat_map(|theirs| self.differing(theirs)) {
            let option = name.strip_prefix(OPTION_MARK).map(str::to_owned);
            settings.extend(option.filter(|option| !settings.contains(option)));
        }
        let text = "all parties must make the same choice";
        (!settings.is_empty()).then_some(Advice { text, settings })
    }

    /// The name, our value and theirs of each term that differs, as far as the names are the same.
    fn differing<'a>(
        &'a self,
        theirs: &'a Self,
    ) -> impl Iterator<Item = (&'a str, &'a str, &'a str)> {
        let pairs = self.0.iter().zip(&theirs.0);
        pairs
            .take_while(|((our_name, _), (their_name, _))| our_name == their_name)
            .filter(|(ours, theirs)| ours != theirs)
            .map(|((name, ours), (_, theirs))| (name.as_str(), ours.as_str(), theirs.as_str()))
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("strings can be encoded")
    }
}
