use std::fmt::Display;

/// The result of anything that can fail here.
pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong. Its text names the file or party and the cause, and holds no secret.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    suspects: Vec<usize>,
}

/// The sorts of [`Error`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The answer is no, as for a bad signature.
    Rejected,
    /// An option or a file is wrong, a file cannot be written, or parties have different options.
    Input,
    /// A party is late or gone.
    Absent,
    /// A party broke the protocol, or a signed record is false.
    Cheated,
    /// The run was stopped by an [`Interrupt`](crate::Interrupt).
    Interrupted,
}

impl Error {
    /// An error that blames no party.
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string(), suspects: Vec::new() }
    }

    /// What sort of error this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The numbers, from 1, of the fewest parties known to include one that is at fault.
    pub fn suspects(&self) -> &[usize] {
        &self.suspects
    }

    pub(crate) fn input(message: impl Display) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    pub(crate) fn cheated(suspects: Vec<usize>, message: impl Display) -> Self {
        Self { suspects, ..Self::new(ErrorKind::Cheated, message) }
    }

    pub(crate) fn suspecting(self, suspects: Vec<usize>) -> Self {
        Self { suspects, ..self }
    }

    /// This error, said of `subject`.
    pub(crate) fn about(self, subject: impl Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }

    /// This error, and another sentence.
    pub(crate) fn and(self, sentence: impl Display) -> Self {
        Self { message: format!("{}. {sentence}", self.message), ..self }
    }

    pub(crate) fn no_randomness(cause: std::io::Error) -> Self {
        Self::input(format!("the operating system gives no randomness: {cause}"))
    }

    pub(crate) fn from_session(error: biprime_session::Error) -> Self {
        let kind = match error.kind {
            biprime_session::ErrorKind::Absent => ErrorKind::Absent,
            biprime_session::ErrorKind::Cheated => ErrorKind::Cheated,
            biprime_session::ErrorKind::Interrupted => ErrorKind::Interrupted,
            biprime_session::ErrorKind::Disagreed | biprime_session::ErrorKind::Unable => {
                ErrorKind::Input
            }
        };
        let suspects = error.suspects.iter().map(|party| party.number()).collect();
        Self { kind, message: error.message, suspects }
    }
}
