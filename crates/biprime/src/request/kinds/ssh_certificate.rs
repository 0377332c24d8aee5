//! SSH certificates: OpenSSH's PROTOCOL.certkeys.

use std::cell::Cell;

use sha2::{Digest, Sha256};
use ssh_key::certificate::{Builder, CertType, OptionsMap};
use ssh_key::encoding::Encode;
use ssh_key::public::KeyData;
use ssh_key::{Certificate, Fingerprint, Signature, SigningKey};

use super::ssh_signature::{signature, take_string};
use super::{Assembly, Description, Kind, Recognised, RequestKind, Signed, Subject, WARNING};
use super::{expiry_warning, malformed, unparsable};
use crate::clock::{CLOCK_SKEW, LAST_SECOND, date, lifetime, now};
use crate::error::{ErrorReason, Result};
use crate::key::formats::ssh_error;
use crate::key::{Hash, KeyRecord};
use crate::random::random_bytes;
use crate::request::Request;
use crate::request::job::{MAX_CARRIED, Wrapping};
use crate::storage::text;

/// What `ssh-keygen` grants a user.
const PERMISSIONS: [&str; 5] = [
    "permit-X11-forwarding",
    "permit-agent-forwarding",
    "permit-port-forwarding",
    "permit-pty",
    "permit-user-rc",
];

/// What an SSH certificate says, beside its key.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SshCertificateOptions {
    /// What servers' logs call it.
    pub id: String,
    /// The users or hosts that it is good for. There must be one at least.
    pub principals: Vec<String>,
    /// How long it is valid.
    pub days: u32,
    /// Whether it is a host's, and not a user's.
    pub is_host: bool,
    /// The only command that a user may run.
    pub force_command: Option<String>,
}

struct SshCertificate<'a>(Signed<'a>);

pub fn recognise(subject: Subject) -> Option<Recognised> {
    let signed = subject.signed()?;
    let name = str::from_utf8(take_string(&mut &*signed.bytes)?).ok()?;
    (name.contains("-cert") && name.len() <= 64).then(|| Box::new(SshCertificate(signed)) as _)
}

impl SshCertificate<'_> {
    fn with_signature(&self, hash: Hash, raw: &[u8]) -> Result<Certificate> {
        let mut whole = self.0.bytes.to_vec();
        signature(hash, raw)?.encode_prefixed(&mut whole).map_err(|_| malformed())?;
        Certificate::from_bytes(&whole).map_err(ssh_error)
    }
}

impl Kind for SshCertificate<'_> {
    fn name(&self) -> RequestKind {
        RequestKind::SshCertificate
    }

    fn describe(&self) -> Description {
        let Ok(certificate) = self.with_signature(Hash::Sha512, &[1; 256]) else {
            return vec![("sign", "an SSH certificate".into()), unparsable()];
        };
        let whom = if certificate.cert_type().is_host() { "host" } else { "user" };
        let principals: Vec<String> =
            certificate.valid_principals().iter().map(|name| format!("{name:?}")).collect();
        let principals = if principals.is_empty() {
            format!("ANY {whom}")
        } else {
            format!("the {whom} {}", principals.join(", "))
        };
        let end = certificate.valid_before();
        let until = if end > LAST_SECOND { "FOR EVER".into() } else { format!("to {}", date(end)) };
        let key = certificate.public_key();
        let mut lines = vec![
            ("sign", format!("an SSH certificate for {principals}")),
            ("its id", certificate.key_id().into()),
            ("its key", format!("{} {}", key.algorithm(), fingerprint(key))),
            ("serial", certificate.serial().to_string()),
            ("valid", format!("from {} {until}", date(certificate.valid_after()))),
            ("restrictions", list(certificate.critical_options())),
            ("permissions", list(certificate.extensions())),
        ];
        if certificate.valid_principals().is_empty() {
            lines.push((WARNING, format!("it names no {whom}, so it is good for any")));
        }
        lines.extend(expiry_warning(end));
        lines
    }

    fn is_exact(&self) -> bool {
        // The nonce is not shown, and OpenSSH's has 32 bytes.
        self.with_signature(Hash::Sha512, &[1; 256]).is_ok_and(|whole| whole.nonce().len() <= 32)
    }

    fn assemble(&self, assembly: &Assembly) -> Option<Result<Vec<u8>>> {
        let Wrapping::SshCertificate = assembly.wrapping else { return None };
        let whole = self.with_signature(self.0.hash, assembly.result);
        let line = whole.and_then(|whole| whole.to_openssh().map_err(ssh_error));
        Some(line.map(|line| (line + "\n").into_bytes()))
    }
}

impl Request {
    /// To certify `public_key`, which is a line of OpenSSH's.
    pub fn ssh_certificate(
        record: &KeyRecord,
        public_key: &[u8],
        options: &SshCertificateOptions,
    ) -> Result<Self> {
        options.check()?;
        let start = now() - CLOCK_SKEW;
        let end = now() + lifetime(options.days)?;
        let serial = u64::from_be_bytes(random_bytes(8)?.as_chunks().0[0]) >> 1;
        let builder = Builder::new(random_bytes(32)?, read_key(public_key)?, start, end);
        let builder =
            builder.and_then(|builder| options.fill(builder, serial)).map_err(ssh_error)?;
        let recorder = Recorder { key: record.public_key().to_ssh()?, signed: Cell::default() };
        let failure = builder.sign(&recorder).err();
        let signed =
            recorder.signed.take().ok_or_else(|| failure.map_or_else(malformed, ssh_error))?;
        Self::wrapped(record, &Hash::Sha512.into(), &signed, Wrapping::SshCertificate, MAX_CARRIED)
    }
}

impl SshCertificateOptions {
    fn check(&self) -> Result<()> {
        let is_wrong =
            |name: &String| name.is_empty() || name.contains(|c: char| c == ',' || c.is_control());
        // OpenSSH reads no more.
        if !(1..=256).contains(&self.principals.len()) || self.principals.iter().any(is_wrong) {
            return Err(ErrorReason::InvalidInput
                .error("a certificate names 1 to 256 users or hosts, each without a comma")
                .hinting("give each on its own[principal]"));
        } else if self.id.contains(char::is_control) {
            return Err(ErrorReason::InvalidInput.error("a certificate's id is text on one line"));
        } else if self.is_host && self.force_command.is_some() {
            return Err(ErrorReason::InvalidInput.error("a host's certificate has no command"));
        }
        Ok(())
    }

    fn fill(&self, mut builder: Builder, serial: u64) -> ssh_key::Result<Builder> {
        builder.serial(serial)?.key_id(&self.id)?;
        builder.cert_type(if self.is_host { CertType::Host } else { CertType::User })?;
        for principal in &self.principals {
            builder.valid_principal(principal)?;
        }
        if let Some(command) = &self.force_command {
            builder.critical_option("force-command", command)?;
        } else if !self.is_host {
            for permission in PERMISSIONS {
                builder.extension(permission, "")?;
            }
        }
        Ok(builder)
    }
}

/// The builder gives the bytes to be signed only to a signer. This one keeps them, and declines.
struct Recorder {
    key: KeyData,
    signed: Cell<Option<Vec<u8>>>,
}

impl signature::Signer<Signature> for Recorder {
    fn try_sign(&self, bytes: &[u8]) -> signature::Result<Signature> {
        self.signed.set(Some(bytes.to_vec()));
        Err(signature::Error::new())
    }
}

impl SigningKey for Recorder {
    fn public_key(&self) -> KeyData {
        self.key.clone()
    }
}

fn read_key(bytes: &[u8]) -> Result<KeyData> {
    let text = text::decode(bytes);
    let mut lines =
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let key = lines.next().and_then(|line| ssh_key::PublicKey::from_openssh(line).ok());
    let key = key.map(KeyData::from).filter(|key| !key.is_certificate()).ok_or_else(|| {
        ErrorReason::WrongKindOfFile
            .error("this is not a public key of OpenSSH's, like id_ed25519.pub")
    })?;
    if lines.next().is_some() {
        return Err(ErrorReason::Ambiguous
            .error("this has several lines, and a certificate is for one key"));
    } else if key.is_dsa() || key.rsa().is_some_and(|key| key.key_size() < 2048) {
        return Err(
            ErrorReason::InsecureSize.error("this key is DSA, or RSA of less than 2048 bits")
        );
    }
    Ok(key)
}

/// As `ssh-keygen -l` shows it.
fn fingerprint(key: &KeyData) -> Fingerprint {
    Fingerprint::Sha256(Sha256::digest(key.encode_vec().unwrap_or_default()).into())
}

fn list(options: &OptionsMap) -> String {
    let each = options.iter().map(|(name, value)| match value.is_empty() {
        true => name.clone(),
        false => format!("{name}={value:?}"),
    });
    if options.is_empty() { "none".into() } else { Vec::from_iter(each).join(", ") }
}
