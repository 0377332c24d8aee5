//! PKCS #12 archives, RFC 7292.

use der::asn1::{ContextSpecific, OctetString};
use der::referenced::OwnedToRef;
use der::{self, Decode};
use p12_keystore::Pkcs12Archive;
use p12_keystore::error::Error as Failure;
use pkcs8::ObjectIdentifier;
use pkcs8::spki::AlgorithmIdentifierOwned;
use pkcs12::cms::encrypted_data::EncryptedData;
use pkcs12::pbe_params::EncryptedPrivateKeyInfo;
use pkcs12::pfx::Pfx;
use pkcs12::safe_bag::SafeContents;
use pkcs12::{AuthenticatedSafe, PKCS_12_PKCS8_KEY_BAG_OID};

use super::pbe::{self, Container};
use super::{WholeKey, unencrypted};
use crate::error::{Error, ErrorReason, Result};
use crate::storage::encryption::Passphrases;

const PLAIN: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.7.1");
const ENCRYPTED: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.7.6");

/// The one private key of an archive. Its certificates are left out.
pub fn read(der: &[u8], passphrases: &Passphrases, name: &str) -> Result<WholeKey> {
    let pfx = Pfx::from_der(der).map_err(|_| damaged())?;
    if let Some(mac) = &pfx.mac_data {
        Container::Pkcs12.check_iterations(mac.iterations)?;
    }
    for scheme in schemes(&pfx).map_err(|_| damaged())? {
        pbe::check(scheme.owned_to_ref(), Container::Pkcs12)?;
    }
    let archive = pbe::open(passphrases, name, |passphrase| decrypt(der, &pfx, passphrase))?;
    match &archive.keys[..] {
        [only] => unencrypted::pkcs8(only.key.as_der()),
        [] => Err(ErrorReason::WrongKindOfFile.error("this PKCS #12 file holds no private key")),
        several => Err(ErrorReason::Ambiguous.error(format!(
            "this PKCS #12 file holds {} private keys; export the one that is meant to a file of \
             its own, as with `keytool -importkeystore -srcalias NAME`",
            several.len()
        ))),
    }
}

/// The encryption schemes that can be seen without the passphrase.
fn schemes(pfx: &Pfx) -> der::Result<Vec<AlgorithmIdentifierOwned>> {
    let mut schemes = Vec::new();
    let contents: OctetString = pfx.auth_safe.content.decode_as()?;
    for safe in AuthenticatedSafe::from_der(contents.as_bytes())? {
        if safe.content_type == ENCRYPTED {
            let encrypted: EncryptedData = safe.content.decode_as()?;
            schemes.push(encrypted.enc_content_info.content_enc_alg);
        } else if safe.content_type == PLAIN {
            let bags = SafeContents::from_der(safe.content.value())?;
            for bag in bags.iter().filter(|bag| bag.bag_id == PKCS_12_PKCS8_KEY_BAG_OID) {
                let key = ContextSpecific::<EncryptedPrivateKeyInfo>::from_der(&bag.bag_value)?;
                schemes.push(key.value.encryption_algorithm);
            }
        }
    }
    Ok(schemes)
}

/// The contents, or nothing if the passphrase is wrong.
fn decrypt(der: &[u8], pfx: &Pfx, passphrase: &str) -> Result<Option<Pkcs12Archive>> {
    let failure = match Pkcs12Archive::from_pkcs12(der, passphrase) {
        Ok(archive) => return Ok(Some(archive)),
        Err(failure) => failure,
    };
    Err(match (failure, &pfx.mac_data) {
        (Failure::MacError(_), _) => return Ok(None),
        (Failure::InvalidParameters, _) => Container::Pkcs12.too_costly(),
        (Failure::UnsupportedEncryptionScheme, Some(mac)) => {
            Container::Pkcs12.unsupported(mac.mac.algorithm.oid)
        }
        (Failure::DerError(_), _) if passphrase.chars().any(|c| c.len_utf16() > 1) => {
            unsupported("a passphrase with an emoji or another character beyond U+FFFF")
        }
        (Failure::UnsupportedContentType, _) => unsupported("a part for a recipient's public key"),
        (Failure::X509Error(_) | Failure::UnsupportedCertificateType, _) => {
            unsupported("a certificate of an unusual form")
        }
        // Without a MAC, a wrong passphrase shows only in what it decrypts to.
        (_, None) => return Ok(None),
        (Failure::UnpadError | Failure::Pkcs5Error(_), Some(_)) => {
            unsupported("another passphrase for its contents than for its MAC")
        }
        (_, Some(_)) => damaged(),
    })
}

fn unsupported(feature: &str) -> Error {
    ErrorReason::Unsupported.error(format!(
        "this PKCS #12 file has {feature}, which is not supported; convert it with `openssl pkcs12 \
         -nocerts`"
    ))
}

fn damaged() -> Error {
    ErrorReason::Damaged.error("this PKCS #12 file is damaged")
}
