//! What went wrong: a reason for programs, and a message and a hint for people.

mod hint;
mod reason;

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use biprime_session::{self as session, Advice};

pub use self::hint::{Hint, Setting};
pub use self::reason::{ErrorKind, ErrorReason};

/// The result of anything that can fail here.
pub type Result<T> = std::result::Result<T, Error>;

type Source = Arc<dyn std::error::Error + Send + Sync>;

/// What went wrong. Its text names the file or party and the cause, and holds no secret.
///
/// It is displayed with its hint, and with the text of its [source](std::error::Error::source).
///
/// ```
/// use biprime::{ErrorReason, KeyOptions};
///
/// let error = KeyOptions::default().bits(1024).method(3).unwrap_err();
/// assert_eq!(error.reason(), ErrorReason::InsecureSize);
/// assert_eq!(
///     error.explain(|setting| Some(format!("the box '{}'", setting.name))),
///     "a modulus of 1024 bits is too short to be safe; for a trial, allow that with the box \
///      'insecure_size'"
/// );
/// ```
#[derive(Clone)]
pub struct Error {
    reason: ErrorReason,
    message: String,
    hint: Option<Hint>,
    suspects: Vec<usize>,
    /// It is never changed, so no panic can leave it half changed.
    source: Option<Arc<AssertUnwindSafe<Source>>>,
}

impl Error {
    /// An error that blames no party, with the most general reason of its `kind`.
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        ErrorReason::general(kind).error(message)
    }

    /// What sort of error this is.
    pub fn kind(&self) -> ErrorKind {
        self.reason.kind()
    }

    /// Its cause, for a program to match. The text may change between releases.
    pub fn reason(&self) -> ErrorReason {
        self.reason
    }

    /// What the user can do about it.
    pub fn hint(&self) -> Option<&Hint> {
        self.hint.as_ref()
    }

    /// Its whole text, with each setting in its hint called what `name` gives for it, if anything.
    pub fn explain(&self, name: impl Fn(Setting) -> Option<String>) -> String {
        match &self.hint {
            Some(hint) => hint.after(&self.message, name),
            None => self.message.clone(),
        }
    }

    /// The numbers, from 1, of the fewest parties known to include one that is at fault.
    pub fn suspects(&self) -> &[usize] {
        &self.suspects
    }

    pub(crate) fn suspecting(self, suspects: Vec<usize>) -> Self {
        Self { suspects, ..self }
    }

    /// See [`Hint`] for how `template` names a setting.
    pub(crate) fn hinting(self, template: impl Into<Cow<'static, str>>) -> Self {
        Self { hint: Some(Hint::new(template)), ..self }
    }

    pub(crate) fn caused_by(self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.with_source(Arc::new(source))
    }

    fn with_source(self, source: Source) -> Self {
        Self { source: Some(Arc::new(AssertUnwindSafe(source))), ..self }
    }

    /// This error, said of `subject`, such as a file's name.
    pub fn about(self, subject: impl Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }

    /// This error, and another sentence.
    pub(crate) fn and(self, sentence: impl Display) -> Self {
        Self { message: format!("{}. {sentence}", self.message), ..self }
    }

    pub(crate) fn no_randomness(cause: std::io::Error) -> Self {
        ErrorReason::System.of(cause).about("the operating system gives no randomness")
    }

    /// As the end of a protocol. The other parties are told its text, and [`Self::from_session`]
    /// gives this party the whole of it back.
    pub(crate) fn into_session(self, kind: session::ErrorKind) -> session::Error {
        session::Error::new(kind, [], self.message.clone()).caused_by(self)
    }

    pub(crate) fn from_session(error: session::Error) -> Self {
        let reason = match error.kind {
            session::ErrorKind::Absent => ErrorReason::PartyAbsent,
            session::ErrorKind::Cheated => ErrorReason::PartyCheated,
            session::ErrorKind::Interrupted => ErrorReason::Interrupted,
            session::ErrorKind::Disagreed => ErrorReason::Disagreement,
            session::ErrorKind::Unable => ErrorReason::InvalidInput,
        };
        let suspects = error.suspects.iter().map(|party| party.number()).collect();
        let plain = reason.error(error.message).suspecting(suspects);
        let Some(cause) = error.cause else { return plain };
        if let Some(own) = cause.downcast_ref::<Self>() {
            Self { message: plain.message, suspects: plain.suspects, ..own.clone() }
        } else if let Some(Advice { text, settings }) = cause.downcast_ref() {
            let marks = settings.iter().map(|name| format!("[{}]", name.replace('-', "_")));
            plain.hinting(format!("{text}{}", String::from_iter(marks)))
        } else {
            plain.with_source(cause)
        }
    }
}

impl ErrorReason {
    /// An error with this reason, which blames no party.
    pub fn error(self, message: impl Display) -> Error {
        let message = message.to_string();
        Error { reason: self, message, hint: None, suspects: Vec::new(), source: None }
    }

    /// An error with this reason, whose text is that of its `source`.
    pub(crate) fn of(self, source: impl std::error::Error + Send + Sync + 'static) -> Error {
        self.error(&source).caused_by(source)
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.explain(|_| None))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_struct("Error"))
            .field("reason", &self.reason)
            .field("text", &self.to_string())
            .field("suspects", &self.suspects)
            .finish()
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.source.as_ref().map(|source| &*source.0 as _)
    }
}
