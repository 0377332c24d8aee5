use std::fmt;
use std::sync::Arc;

use crate::Party;

/// The result of a protocol step.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a protocol stopped, and who is to blame.
#[derive(Clone, Debug)]
pub struct Error {
    /// What sort of failure this is.
    pub kind: ErrorKind,
    /// The smallest set of parties known to hold one that is at fault. Sorted.
    pub suspects: Vec<Party>,
    /// A sentence for a person. It names the suspects and holds no secret.
    pub message: String,
    /// What lies behind it, or the [`Advice`] that remedies it. It is never sent to other parties.
    pub cause: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

/// The cause of an error whose remedy is a setting.
///
/// Each front end has its own spelling of settings, so no message names one. The command line
/// prints "MESSAGE; TEXT with --a and --b".
#[derive(Debug, thiserror::Error)]
#[error("{text}")]
pub struct Advice {
    /// What to do, worded so that "with" and the settings can follow.
    pub text: &'static str,
    /// The names of the settings, without dashes before them.
    pub settings: Vec<String>,
}

/// The sorts of failure.
#[derive(Clone, Copy, PartialEq, Eq, Debug, serde::Serialize, serde::Deserialize)]
pub enum ErrorKind {
    /// A party is late or gone.
    Absent,
    /// A party broke the protocol.
    Cheated,
    /// The parties want different things.
    Disagreed,
    /// This party was told to stop.
    Interrupted,
    /// This party cannot go on, for a reason of its own such as a full disk.
    Unable,
}

impl Error {
    /// An error that blames `suspects`.
    pub fn new(
        kind: ErrorKind,
        suspects: impl IntoIterator<Item = Party>,
        message: impl Into<String>,
    ) -> Self {
        let mut suspects: Vec<Party> = suspects.into_iter().collect();
        suspects.sort();
        suspects.dedup();
        Self { kind, suspects, message: message.into(), cause: None }
    }

    /// This error with its `cause`.
    pub fn caused_by(self, cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self { cause: Some(Arc::new(cause)), ..self }
    }

    /// This error as others see it when `reporter` stops with it. They have only the reporter's
    /// word, so the reporter is a suspect too. The cause stays behind.
    pub fn reported_by(&self, reporter: Party, name: &str) -> Self {
        let kind = match self.kind {
            ErrorKind::Interrupted | ErrorKind::Unable => ErrorKind::Absent,
            kind => kind,
        };
        let suspects = self.suspects.iter().copied().chain([reporter]);
        Self::new(kind, suspects, format!("{name} stopped and reports: {self}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {
    // A derived one would return the `Arc`, which does not downcast to what it holds.
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.cause.as_deref()?)
    }
}
