//! What a holder is shown before approving. It comes from the very bytes that are then hashed,
//! never from what the request says about them.

use std::io::Read;

use super::job::{Content, Job};
use super::{Description, Request, kinds};
use crate::error::{ErrorReason, Result};
use crate::key::scheme::digest;

/// The most of a holder's own copy of a file that is parsed to tell what it is.
const MAX_PARSED: usize = 16 << 20;

impl Request {
    /// What approving this request would allow.
    pub fn describe(&self) -> Description {
        self.describe_with(None)
    }

    /// Checks that `file` is the message behind this request's digest, and describes it.
    pub fn compare(&mut self, file: impl Read) -> Result<Description> {
        let Job::Sign { hash, content, .. } = &self.fields.job else {
            return Err(ErrorReason::WrongRequest.error("this request signs no file"));
        };
        let (found, bytes) = digest(*hash, file, MAX_PARSED)?;
        if found != content.digest(*hash) {
            return Err(
                ErrorReason::WrongRequest.error("this is not the file that the request would sign")
            );
        }
        self.is_seen = true;
        Ok(self.describe_with(bytes.as_deref()))
    }

    fn describe_with(&self, copy: Option<&[u8]>) -> Description {
        let mut lines = kinds::recognise(self.subject(copy)).describe();
        if let Job::Sign { padding, hash, content, .. } = &self.fields.job {
            let name = match content {
                Content::Bytes { name, .. } => name,
                Content::Digest { name, .. } => name.as_deref().unwrap_or_default(),
            };
            if !name.is_empty() {
                lines.push(("said to be", format!("{name:.200}")));
            }
            let digest = base16ct::lower::encode_string(&content.digest(*hash));
            lines.push(("digest", format!("{hash} {digest}")));
            lines.push(("padding", padding.to_string()));
        }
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
