//! OpenPGP signatures of files: detached, or around a cleartext.

use std::io::Read;

use pgp::composed::{ArmorOptions, CleartextSignedMessage, DetachedSignature};
use pgp::packet::SignatureType;
use pgp::ser::Serialize;

use super::fields::{Fields, trailer};
use crate::clock::now;
use crate::error::{ErrorReason, Result};
use crate::key::openpgp::pgp_error;
use crate::key::scheme::unreadable;
use crate::key::{Hash, KeyRecord, PgpCertificate};
use crate::request::Request;
use crate::request::job::{Content, Job, MAX_WRAPPED, PgpForm, Wrapping};
use crate::request::kinds::{Assembly, Description, File, Kind, RequestKind, malformed};
use crate::request::message::Message;
use crate::storage::text::{as_plain, canonical_cleartext};

/// GnuPG cuts a longer line short, and then fails.
const MAX_LINE: usize = 19_990;

pub struct Document<'a> {
    pub file: &'a [u8],
    pub fields: Fields<'a>,
}

impl Kind for Document<'_> {
    fn name(&self) -> RequestKind {
        RequestKind::Pgp
    }

    fn describe(&self) -> Description {
        let what = format!("a file of {} bytes, for OpenPGP", self.file.len());
        [vec![("sign", what)], self.fields.describe(0)].concat()
    }

    fn is_exact(&self) -> bool {
        self.fields.is_plain()
    }

    fn file(&self) -> Option<File<'_>> {
        let is_text = self.fields.signature_type() == SignatureType::Text;
        Some(if is_text { File::Text(self.file) } else { File::Whole(self.file) })
    }

    fn assemble(&self, assembly: &Assembly) -> Option<Result<Vec<u8>>> {
        let &Wrapping::Pgp(form) = assembly.wrapping else { return None };
        let write = || {
            let signature = self.fields.assemble(assembly)?;
            let armor = ArmorOptions::default();
            let written = match form {
                PgpForm::Armored => DetachedSignature::new(signature).to_armored_bytes(armor),
                PgpForm::Binary => DetachedSignature::new(signature).to_bytes(),
                PgpForm::Cleartext => {
                    let text = as_plain(self.file).ok_or_else(malformed)?.replace("\r\n", "\n");
                    CleartextSignedMessage::new_many(&text, |_| Ok(vec![signature]))
                        .and_then(|message| message.to_armored_bytes(armor))
                }
            };
            written.map_err(pgp_error)
        };
        Some(write())
    }
}

impl Request {
    /// To sign `message` as `gpg --detach-sign --armor` does, with the key or subkey of
    /// `certificate` that is the shared key. Holders will know the message as `name`.
    pub fn pgp(
        record: &KeyRecord,
        hash: Hash,
        certificate: &PgpCertificate,
        name: &str,
        message: impl Read,
    ) -> Result<Self> {
        detached(record, hash, certificate, name, message, PgpForm::Armored)
    }

    /// The same without armor, as rpm wants it.
    pub fn pgp_binary(
        record: &KeyRecord,
        hash: Hash,
        certificate: &PgpCertificate,
        name: &str,
        message: impl Read,
    ) -> Result<Self> {
        detached(record, hash, certificate, name, message, PgpForm::Binary)
    }

    /// The same for a text, as `gpg --clearsign` does. OpenPGP does not sign blanks at the end of
    /// a line, so they are left out of the result.
    pub fn pgp_cleartext(
        record: &KeyRecord,
        hash: Hash,
        certificate: &PgpCertificate,
        name: &str,
        message: impl Read,
    ) -> Result<Self> {
        let signer = certificate.signer(&record.public_key())?;
        let trailer = trailer(SignatureType::Text, hash, signer, now(), Vec::new())?;
        let text = read_cleartext(message).map_err(|error| error.about(name))?;
        let content = Content::bytes(name, &[text, trailer].concat());
        Self::new(record, Job::signing(&hash.into(), content, Wrapping::Pgp(PgpForm::Cleartext))?)
    }
}

fn detached(
    record: &KeyRecord,
    hash: Hash,
    certificate: &PgpCertificate,
    name: &str,
    message: impl Read,
    form: PgpForm,
) -> Result<Request> {
    let signer = certificate.signer(&record.public_key())?;
    let trailer = trailer(SignatureType::Binary, hash, signer, now(), Vec::new())?;
    Message::read(hash.into(), message)?.request_with(record, name, &trailer, Wrapping::Pgp(form))
}

/// As it is hashed.
fn read_cleartext(message: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    message.take(MAX_WRAPPED as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    let canonical = canonical_cleartext(&bytes);
    let (reason, fault) = match as_plain(&bytes) {
        _ if bytes.len().max(canonical.len()) > MAX_WRAPPED => {
            (ErrorReason::OverLimit, format!("a cleartext has at most {MAX_WRAPPED} bytes"))
        }
        None => (ErrorReason::InvalidInput, "a cleartext must be text in UTF-8".into()),
        Some(text) if text.lines().any(|line| line.contains('\r')) => (
            ErrorReason::Ambiguous,
            "verifiers differ on a carriage return that ends no line".into(),
        ),
        Some(text) if text.lines().any(|line| line.len() > MAX_LINE) => {
            (ErrorReason::OverLimit, format!("a cleartext's line has at most {MAX_LINE} bytes"))
        }
        Some(_) => return Ok(canonical),
    };
    Err(reason.error(fault).hinting("make a detached signature instead[format=pgp]"))
}
