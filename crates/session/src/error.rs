use crate::Party;

/// The result of a protocol step.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a protocol stopped, and who is to blame.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// What sort of failure this is.
    pub kind: ErrorKind,
    /// The smallest set of parties known to hold one that is at fault. Sorted.
    pub suspects: Vec<Party>,
    /// A sentence for a person. It names the suspects and holds no secret.
    pub message: String,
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
        Self { kind, suspects, message: message.into() }
    }

    /// This error as others see it when `reporter` stops with it. They have only the reporter's
    /// word, so the reporter is a suspect too.
    pub fn reported_by(&self, reporter: Party, name: &str) -> Self {
        let kind = match self.kind {
            ErrorKind::Interrupted | ErrorKind::Unable => ErrorKind::Absent,
            kind => kind,
        };
        let suspects = self.suspects.iter().copied().chain([reporter]);
        Self::new(kind, suspects, format!("{name} stopped and reports: {self}"))
    }
}
