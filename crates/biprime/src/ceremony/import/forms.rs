//! Telling what form a key's file has, and naming those that cannot be read.

use zeroize::Zeroizing;

use super::{WholeKey, asn1, jwk, not_rsa, only_public, openpgp};
use crate::error::{Error, ErrorReason, Result};
use crate::storage::encryption::{Passphrases, openssh};
use crate::storage::recognise::kind_of;
use crate::storage::{pem, text};

const KEYTOOL: &str = "this is a Java keystore of the JKS or JCEKS type; convert it with `keytool \
                       -importkeystore -srckeystore FILE -destkeystore new.p12 -deststoretype pkcs12`";

/// What binary files start with.
const FOREIGN_STARTS: [(&[u8], &str); 3] = [
    (&[0xfe, 0xed, 0xfe, 0xed], KEYTOOL),
    (&[0xce, 0xce, 0xce, 0xce], KEYTOOL),
    (
        &[0x1e, 0xf1, 0xb5, 0xb0],
        "this is Microsoft's PVK format; convert it with `openssl rsa -inform pvk`",
    ),
];

/// What text files have in them.
const FOREIGN_MARKS: [(&str, &str); 5] = [
    (
        "PuTTY-User-Key-File-",
        "this is PuTTY's format; convert it with `puttygen FILE -O private-openssh -o new.key`",
    ),
    (
        "BEGIN SSH2 ENCRYPTED PRIVATE KEY",
        "this is the format of ssh.com; convert it with `ssh-keygen -i -f FILE`",
    ),
    (
        "-----BEGIN PGP ",
        "this OpenPGP file is no secret key; export one with `gpg --export-secret-keys`",
    ),
    ("<RSAKeyValue", "this is a key in the XML of .NET; export it as PKCS #8 or PKCS #12"),
    ("AGE-SECRET-KEY-", "this is a key of age, and only RSA keys can be split"),
];

/// The key in the file called `name`.
pub fn read(bytes: &[u8], passphrases: &Passphrases, name: &str) -> Result<WholeKey> {
    let text = text::decode(bytes);
    let json = serde_json::from_str(&text);
    if let (Ok(json), None) = (&json, kind_of(&text)) {
        return jwk::read(json);
    }
    if text.contains(openpgp::ARMOR) || openpgp::is_binary(bytes) {
        return openpgp::read(bytes, passphrases, name);
    }
    if text.contains("Proc-Type: 4,ENCRYPTED") {
        return Err(ErrorReason::Unsupported
            .error("this has OpenSSL's old encryption; convert it with `openssl pkcs8 -topk8`"));
    }
    match pem::decode(bytes, "PRIVATE KEY").map(Zeroizing::new) {
        Ok(binary) if binary.starts_with(openssh::MAGIC) => {
            read_openssh(&binary, passphrases, name)
        }
        Ok(binary) if asn1::is_sequence(&binary) => asn1::read(&binary, passphrases, name),
        other => Err(name_foreign(bytes, &text)
            .or(other.err())
            .or_else(|| json.err().filter(|_| text.trim_start().starts_with('{')).map(jwk::damaged))
            .unwrap_or_else(|| {
                ErrorReason::WrongKindOfFile
                    .error("this is not a private key in a form that is read")
            })),
    }
}

fn read_openssh(bytes: &[u8], passphrases: &Passphrases, name: &str) -> Result<WholeKey> {
    let key = openssh::parse(bytes)?;
    let algorithm = key.algorithm();
    // Before the user is asked for a passphrase.
    if !algorithm.clone().is_rsa() {
        return Err(not_rsa(algorithm.as_str()));
    }
    let key = openssh::unlock(key, passphrases, name)?;
    let pair = key.key_data().rsa().ok_or_else(|| not_rsa(algorithm.as_str()))?;
    let public = pair.public();
    WholeKey::rsa(public.n().as_bytes(), public.e().as_bytes(), pair.private().d().as_bytes())
}

fn name_foreign(bytes: &[u8], text: &str) -> Option<Error> {
    let by_start = FOREIGN_STARTS.iter().find(|(start, _)| bytes.starts_with(start));
    let by_mark = FOREIGN_MARKS.iter().find(|(mark, _)| text.contains(mark));
    if let Some(cause) = by_start.map(|found| found.1).or(by_mark.map(|found| found.1)) {
        Some(ErrorReason::Unsupported.error(cause))
    } else if let Some(kind) = kind_of(text) {
        Some(
            ErrorReason::WrongKindOfFile
                .error(format!("this is biprime's own {kind} file, not a whole private key")),
        )
    } else if ssh_key::PublicKey::from_openssh(text.trim()).is_ok()
        || text.contains("BEGIN SSH2 PUBLIC KEY")
    {
        Some(only_public())
    } else if text.matches("-----BEGIN").count() > text.matches("-----END").count() {
        Some(ErrorReason::Damaged.error("this PEM file is cut short"))
    } else {
        text.trim().is_empty().then(|| ErrorReason::Damaged.error("this file is empty"))
    }
}
