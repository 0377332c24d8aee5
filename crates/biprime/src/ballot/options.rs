//! What an organiser chooses for a new tally.

use super::question::Question;
use crate::error::Result;
use crate::party::Card;

/// The question and the rules of a [`Tally`](super::Tally).
#[derive(Clone, Debug)]
pub struct TallyOptions {
    pub(super) question: Question,
    pub(super) title: String,
    pub(super) voters: Vec<Card>,
    pub(super) least: usize,
    pub(super) most: Option<usize>,
}

impl TallyOptions {
    /// Each entry is exactly one of the `choices`.
    pub fn one_of(choices: &[impl AsRef<str>]) -> Self {
        Self::asking(Question::One { choices: trimmed(choices) })
    }

    /// Each entry is up to `choose` of the `choices`, or none.
    pub fn up_to(choose: usize, choices: &[impl AsRef<str>]) -> Self {
        Self::asking(Question::UpTo { choose, choices: trimmed(choices) })
    }

    /// Each entry is an amount in a `range` such as `0..1000000` or `-50.00..50.00`, which includes
    /// both ends. Amounts have as many places as the bounds.
    pub fn range(range: &str) -> Result<Self> {
        Question::range(range).map(Self::asking)
    }

    /// What voters and holders are told that it is about.
    pub fn title(self, title: &str) -> Self {
        Self { title: title.trim().into(), ..self }
    }

    /// The roll. Without one, anyone can enter any number of times.
    pub fn voters(self, voters: Vec<Card>) -> Self {
        Self { voters, ..self }
    }

    /// The fewest entries whose sum holders will open: 2 by default.
    pub fn least(self, least: usize) -> Self {
        Self { least, ..self }
    }

    /// The most entries that can count: by default the size of the roll, or else 1,000,000.
    pub fn most(self, most: usize) -> Self {
        Self { most: Some(most), ..self }
    }

    fn asking(question: Question) -> Self {
        Self { question, title: String::new(), voters: Vec::new(), least: 2, most: None }
    }
}

fn trimmed(choices: &[impl AsRef<str>]) -> Vec<String> {
    choices.iter().map(|choice| choice.as_ref().trim().into()).collect()
}
