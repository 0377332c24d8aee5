//! The names of an inbox's files. Each holds a hash of its contents, so writers never collide, and
//! nobody can take a name before its file exists.

use std::collections::BTreeMap;
use std::fmt;

use crate::error::{ErrorReason, Result};
use crate::storage::hex::sha256_hex;
use crate::storage::recognise::size_limit;

const ID_DIGITS: usize = 64;
const TAG_DIGITS: usize = 16;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Name {
    /// Of the request that the file belongs to.
    pub id: String,
    pub part: Part,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Part {
    Request,
    Partial {
        party: usize,
        tag: String,
    },
    Refusal {
        party: usize,
        tag: String,
    },
    /// The requester has the result.
    Done,
}

impl Part {
    pub fn partial(party: usize, contents: &[u8]) -> Self {
        Self::Partial { party, tag: sha256_hex(contents)[..TAG_DIGITS].into() }
    }

    pub fn refusal(party: usize, contents: &[u8]) -> Self {
        Self::Refusal { party, tag: sha256_hex(contents)[..TAG_DIGITS].into() }
    }

    /// Whose answer it says that it is.
    pub fn party(&self) -> Option<usize> {
        match self {
            Self::Partial { party, .. } | Self::Refusal { party, .. } => Some(*party),
            Self::Request | Self::Done => None,
        }
    }
}

impl Name {
    pub fn new(id: &str, part: Part) -> Result<Self> {
        let id = id.trim().to_lowercase();
        if !is_hexadecimal(&id, ID_DIGITS) {
            return Err(ErrorReason::InvalidInput.error(format!(
                "'{id:.80}' is no request's id, which has {ID_DIGITS} hexadecimal digits"
            )));
        }
        Ok(Self { id, part })
    }

    /// Nothing, for any file that is not ours.
    pub fn parse(text: &str) -> Option<Self> {
        let (id, rest) = text.split_once('.').filter(|(id, _)| is_hexadecimal(id, ID_DIGITS))?;
        let answer = |stem: &str| {
            let (party, tag) =
                stem.split_once('-').filter(|(_, tag)| is_hexadecimal(tag, TAG_DIGITS))?;
            Some((party.parse().ok()?, tag.to_owned()))
        };
        let part = match rest.split_once('.') {
            None if rest == "request" => Part::Request,
            None if rest == "done" => Part::Done,
            Some((stem, "partial")) => {
                answer(stem).map(|(party, tag)| Part::Partial { party, tag })?
            }
            Some((stem, "refusal")) => {
                answer(stem).map(|(party, tag)| Part::Refusal { party, tag })?
            }
            _ => return None,
        };
        Some(Self { id: id.into(), part }).filter(|name| name.to_string() == text)
    }

    /// The most bytes in its file.
    pub fn size_limit(&self) -> u64 {
        size_limit(match self.part {
            Part::Request => "request",
            Part::Partial { .. } => "partial",
            Part::Refusal { .. } | Part::Done => "refusal",
        })
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let id = &self.id;
        match &self.part {
            Part::Request => write!(formatter, "{id}.request"),
            Part::Partial { party, tag } => write!(formatter, "{id}.{party}-{tag}.partial"),
            Part::Refusal { party, tag } => write!(formatter, "{id}.{party}-{tag}.refusal"),
            Part::Done => write!(formatter, "{id}.done"),
        }
    }
}

/// The files of one request.
#[derive(Default)]
pub struct Files {
    has_request: bool,
    pub is_collected: bool,
    pub answers: Vec<Name>,
}

/// By id. Answers whose request has not come are left out.
pub fn by_request(names: Vec<Name>) -> BTreeMap<String, Files> {
    let mut by_request = BTreeMap::<String, Files>::new();
    for name in names {
        let files = by_request.entry(name.id.clone()).or_default();
        match name.part {
            Part::Request => files.has_request = true,
            Part::Done => files.is_collected = true,
            Part::Partial { .. } | Part::Refusal { .. } => files.answers.push(name),
        }
    }
    by_request.retain(|_, files| files.has_request);
    by_request
}

fn is_hexadecimal(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|c| matches!(c, b'0'..=b'9' | b'a'..=b'f'))
}
