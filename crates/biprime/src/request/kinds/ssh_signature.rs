//! SSH signatures of files: OpenSSH's PROTOCOL.sshsig.

use std::io::Read;

use ssh_key::{Algorithm, HashAlg, LineEnding, Signature, SshSig};

use super::{Assembly, Description, File, Kind, Recognised, RequestKind, Subject};
use super::{malformed, unparsable};
use crate::error::{ErrorReason, Result};
use crate::key::formats::ssh_error;
use crate::key::{Hash, KeyRecord};
use crate::request::Request;
use crate::request::job::Wrapping;

struct FileSignature<'a> {
    hash: Hash,
    fields: Option<Fields<'a>>,
}

struct Fields<'a> {
    namespace: &'a [u8],
    hash: Option<Hash>,
    digest: &'a [u8],
}

pub fn recognise(subject: Subject) -> Option<Recognised> {
    let signed = subject.signed()?;
    // A text may start with these letters too, but a length cannot be text.
    let rest = signed.bytes.strip_prefix(b"SSHSIG").filter(|rest| rest.starts_with(&[0]))?;
    Some(Box::new(FileSignature { hash: signed.hash, fields: Fields::parse(rest) }))
}

impl<'a> Fields<'a> {
    fn parse(mut rest: &'a [u8]) -> Option<Self> {
        let namespace = take_string(&mut rest)?;
        let reserved = take_string(&mut rest)?;
        let hash = str::from_utf8(take_string(&mut rest)?).ok()?.parse().ok();
        let digest = take_string(&mut rest)?;
        let hash = hash.filter(|&hash| algorithm(hash).is_ok());
        (reserved.is_empty() && rest.is_empty()).then_some(Self { namespace, hash, digest })
    }
}

impl Kind for FileSignature<'_> {
    fn name(&self) -> RequestKind {
        RequestKind::Ssh
    }

    fn describe(&self) -> Description {
        let namespace =
            |fields: &Fields| ("namespace", String::from_utf8_lossy(fields.namespace).into());
        vec![
            ("sign", "a file, for SSH".into()),
            self.fields.as_ref().map_or(unparsable(), namespace),
        ]
    }

    fn is_exact(&self) -> bool {
        self.fields.is_some()
    }

    fn file(&self) -> Option<File<'_>> {
        let known = self.fields.as_ref().map(|fields| File::Digest(fields.hash, fields.digest));
        Some(known.unwrap_or(File::Digest(None, &[])))
    }

    fn assemble(&self, assembly: &Assembly) -> Option<Result<Vec<u8>>> {
        let Wrapping::Ssh = assembly.wrapping else { return None };
        let write = || {
            let fields = self.fields.as_ref().ok_or_else(malformed)?;
            let namespace = str::from_utf8(fields.namespace).map_err(|_| malformed())?;
            let hash = algorithm(fields.hash.ok_or_else(malformed)?)?;
            let signature = signature(self.hash, assembly.result)?;
            let whole = SshSig::new(assembly.key.to_ssh()?, namespace, hash, signature);
            whole.and_then(|whole| whole.to_pem(LineEnding::LF)).map_err(ssh_error)
        };
        Some(write().map(String::into_bytes))
    }
}

impl Request {
    /// To sign `message` as `ssh-keygen -Y sign` does, for a `namespace` such as `file` or `git`.
    /// Holders will know it as `name`. The hash is SHA-256 or SHA-512.
    pub fn ssh(
        record: &KeyRecord,
        hash: Hash,
        namespace: &str,
        name: &str,
        message: impl Read,
    ) -> Result<Self> {
        let algorithm = algorithm(hash)?;
        if !(1..=1000).contains(&namespace.len()) || namespace.contains(char::is_control) {
            return Err(ErrorReason::InvalidInput
                .error("a namespace is 1 to 1,000 bytes of text on one line")
                .hinting("choose one, such as 'file'[namespace]"));
        }
        Self::sign_indirectly(record, hash, name, message, Wrapping::Ssh, |digest| {
            SshSig::signed_data_for_prehash(namespace, algorithm, digest).map_err(ssh_error)
        })
    }
}

/// An RSA signature as OpenSSH writes it: RFC 8332.
pub fn signature(hash: Hash, raw: &[u8]) -> Result<Signature> {
    Signature::new(Algorithm::Rsa { hash: Some(algorithm(hash)?) }, raw).map_err(ssh_error)
}

/// RFC 4251, section 5.
pub fn take_string<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u32::from_be_bytes(rest.split_off(..4)?.try_into().ok()?);
    rest.split_off(..length as usize)
}

fn algorithm(hash: Hash) -> Result<HashAlg> {
    match hash {
        Hash::Sha256 => Ok(HashAlg::Sha256),
        Hash::Sha512 => Ok(HashAlg::Sha512),
        _ => Err(ErrorReason::Unsupported
            .error(format!("SSH does not sign with {hash}"))
            .hinting("choose sha256 or sha512[hash]")),
    }
}
