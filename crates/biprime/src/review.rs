//! What a holder is shown before approving. It comes from the very bytes that are then hashed,
//! never from what the request says about them.

use std::io::Read;

use crate::message::digest;
use crate::request::{Content, Job};
use crate::{Error, Request, Result, ca, jose};

/// The most of a holder's own copy of a file that is parsed to tell what it is.
const MAX_PARSED: usize = 16 << 20;

/// Labelled lines. Their text is the requester's, and must be escaped before it is shown.
pub type Description = Vec<(&'static str, String)>;

impl Request {
    /// What approving this request would allow.
    pub fn describe(&self) -> Description {
        self.describe_with(None)
    }

    /// Checks that `file` is the message behind this request's digest, and describes it.
    pub fn compare(&mut self, file: impl Read) -> Result<Description> {
        let Job::Sign { hash, content, .. } = &self.fields.job else {
            return Err(Error::input("this request signs no file"));
        };
        let (found, bytes) = digest(*hash, file, MAX_PARSED)?;
        if found != content.digest(*hash) {
            return Err(Error::input("this is not the file that the request would sign"));
        }
        self.is_seen = true;
        Ok(self.describe_with(bytes.as_deref()))
    }

    fn describe_with(&self, copy: Option<&[u8]>) -> Description {
        let hex = base16ct::lower::encode_string;
        let mut lines = match &self.fields.job {
            Job::Sign { padding, hash, content, .. } => {
                let (name, bytes) = match content {
                    Content::Bytes { name, data } => (Some(name), Some(&data.0[..])),
                    Content::Digest { name, .. } => (name.as_ref(), copy),
                };
                let mut lines = match (bytes, self.is_seen) {
                    (Some(bytes), _) => describe_bytes(bytes),
                    (None, true) => vec![("sign", "a large file, of which you have a copy".into())],
                    (None, false) => vec![(
                        "sign",
                        "a BARE DIGEST: it could stand for anything, a CA certificate too".into(),
                    )],
                };
                lines.extend(
                    name.filter(|name| !name.is_empty())
                        .map(|name| ("said to be", format!("{name:.200}"))),
                );
                lines.push(("digest", format!("{hash} {}", hex(&content.digest(*hash)))));
                lines.push(("padding", padding.to_string()));
                lines
            }
            Job::Decrypt { ciphertext, .. } => vec![
                (
                    "decrypt",
                    "a ciphertext; unless you know its hash, it could be ANY message to this key"
                        .into(),
                ),
                ("its sha256", crate::document::sha256_hex(&ciphertext.0)),
            ],
            Job::Paillier { ciphertext, .. } => vec![
                (
                    "decrypt",
                    "a Paillier number; check that it is the sum that you expect, not one entry"
                        .into(),
                ),
                ("ciphertext", crate::paillier::fingerprint(&ciphertext.number())),
            ],
        };
        lines.extend(
            self.fields.reply_to.as_ref().map(|key| ("readable by", format!("{key:.100}"))),
        );
        lines.push(("key", format!("{:.64}, epoch {}", self.fields.key, self.fields.epoch)));
        lines.push(("request", self.id()));
        // Last, where long names cannot push it off the screen.
        let gist = lines.iter().filter(|(label, _)| ["sign", "is a CA", "WARNING"].contains(label));
        let gist: Vec<String> = gist.map(|(label, text)| format!("{label}: {text}")).collect();
        lines.extend((gist.len() > 1).then(|| ("in short", gist.join("; "))));
        lines
    }
}

fn describe_bytes(bytes: &[u8]) -> Description {
    ca::describe(bytes).or_else(|| jose::describe(bytes)).unwrap_or_else(|| {
        let start = String::from_utf8_lossy(&bytes[..bytes.len().min(120)]).into_owned();
        let mut lines =
            vec![("sign", format!("a file of {} bytes", bytes.len())), ("it starts", start)];
        // Another parser may accept what ours does not.
        if matches!(bytes, [0x30 | 0x3f, ..]) && str::from_utf8(bytes).is_err() {
            lines.push((
                "WARNING",
                "it starts like a certificate, but cannot be read as one".into(),
            ));
        }
        lines
    })
}
