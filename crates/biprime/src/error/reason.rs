//! The causes of errors, for programs to match.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The sorts of [`Error`](super::Error). Each has an exit status of the command line.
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

/// The cause of an [`Error`](super::Error). It is displayed in snake case, as in `wrong_key`.
///
/// A later release may give a more exact reason where this one gives [`Self::InvalidInput`].
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorReason {
    /// An argument or option is wrong, in a way that has no reason of its own.
    InvalidInput,
    /// Something is larger, or would take longer, than a stated limit allows.
    OverLimit,
    /// The input is well formed, but of a type or form that is not supported.
    Unsupported,
    /// The input could be read in several ways.
    Ambiguous,
    /// Two inputs are the same, and must differ.
    Duplicate,
    /// The operating system refuses a thread, a socket or randomness.
    System,
    /// A file cannot be opened or read.
    Unreadable,
    /// A file or folder cannot be written.
    Unwritable,
    /// A result would replace a key, a record or an input.
    WouldOverwrite,
    /// Another process is using a file or folder.
    InUse,
    /// The file is of another kind than the one that is needed.
    WrongKindOfFile,
    /// The file is cut short, or its contents do not fit together.
    Damaged,
    /// The file is from a later release.
    NeedsNewerVersion,
    /// The file is encrypted, and no passphrase or key for it was given.
    Locked,
    /// No passphrase that was given opens the file.
    WrongPassphrase,
    /// An age plugin is missing, or has failed.
    PluginFailed,
    /// The key is too short to be safe.
    InsecureSize,
    /// No protocol covers these parties, this quorum and this security together.
    NoProtocol,
    /// The parties have different options, columns or versions of a protocol.
    Disagreement,
    /// Earlier ceremonies with a partner have used up its attempts.
    Barred,
    /// The input belongs to another key.
    WrongKey,
    /// The input belongs to another sharing of the same key.
    WrongSharing,
    /// The key was made for another job.
    WrongUsage,
    /// The input belongs to another group, or a party is not in the group.
    WrongGroup,
    /// The input belongs to another request.
    WrongRequest,
    /// There are too few shares, partials or holders.
    NoQuorum,
    /// The key refuses a digest whose message has not been seen.
    BareDigest,
    /// A server's policy, or an issuer's constraints, rule this out.
    Forbidden,
    /// The client is over its rate.
    RateLimited,
    /// Nothing shows that the share may be erased.
    NotReplaced,
    /// The folder holds no certificate authority, or one without its certificate.
    NoAuthority,
    /// A certificate has ended, or a later CRL is out.
    Expired,
    /// A table cannot be read as rows of numbers.
    BadTable,
    /// A number would not fit under the Paillier key.
    WouldOverflow,
    /// The signature is not this key's signature of this message.
    BadSignature,
    /// The ciphertext does not decrypt. Every fault in it gives this same reason.
    DecryptionFailed,
    /// The decrypted Paillier number has overflowed, or is of another key.
    Overflowed,
    /// Somebody was asked, and said no.
    Declined,
    /// A party is late or gone.
    PartyAbsent,
    /// A party or a server broke the protocol.
    PartyCheated,
    /// A ceremony record, a transcript or an audit log fails its check.
    FalseRecord,
    /// The run was stopped by an [`Interrupt`](crate::Interrupt).
    Interrupted,
}

impl ErrorReason {
    /// The sort of error that this causes.
    pub fn kind(self) -> ErrorKind {
        match self {
            Self::BadSignature | Self::DecryptionFailed | Self::Overflowed | Self::Declined => {
                ErrorKind::Rejected
            }
            Self::PartyAbsent => ErrorKind::Absent,
            Self::PartyCheated | Self::FalseRecord => ErrorKind::Cheated,
            Self::Interrupted => ErrorKind::Interrupted,
            _ => ErrorKind::Input,
        }
    }

    /// The most general reason of a `kind`.
    pub(super) fn general(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::Rejected => Self::Declined,
            ErrorKind::Input => Self::InvalidInput,
            ErrorKind::Absent => Self::PartyAbsent,
            ErrorKind::Cheated => Self::PartyCheated,
            ErrorKind::Interrupted => Self::Interrupted,
        }
    }
}

impl fmt::Display for ErrorReason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
