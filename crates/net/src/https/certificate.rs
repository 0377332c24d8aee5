//! The self-signed certificate that wraps a party's key (RFC 5280, with Ed25519 as in RFC 8410).

use biprime_session::SigningKey;
use der::asn1::{BitString, ObjectIdentifier};
use der::{Encode, Sequence};
use x509_cert::name::Name;
use x509_cert::serial_number::SerialNumber;
use x509_cert::time::Validity;
use x509_cert::{AlgorithmIdentifier, SubjectPublicKeyInfo, Version};

const ED25519: AlgorithmIdentifier =
    AlgorithmIdentifier { oid: ObjectIdentifier::new_unwrap("1.3.101.112"), parameters: None };

const NAME: &str = "CN=biprime";
const NOT_BEFORE: &str = "1975-01-01T00:00:00Z";
const NOT_AFTER: &str = "4096-01-01T00:00:00Z";

/// RFC 5280, section 4.1. The type in `x509-cert` has private fields.
#[derive(Sequence)]
struct Certificate {
    tbs_certificate: TbsCertificate,
    signature_algorithm: AlgorithmIdentifier,
    signature: BitString,
}

/// The part that is signed, without its optional fields.
#[derive(Sequence)]
struct TbsCertificate {
    #[asn1(context_specific = "0")]
    version: Version,
    serial_number: SerialNumber,
    signature: AlgorithmIdentifier,
    issuer: Name,
    validity: Validity,
    subject: Name,
    subject_public_key_info: SubjectPublicKeyInfo,
}

/// A self-signed certificate for `key`, in DER. It is the same every time.
pub fn certificate(key: &SigningKey) -> Vec<u8> {
    self_signed(key).expect("only the key varies, and its length is fixed")
}

fn self_signed(key: &SigningKey) -> der::Result<Vec<u8>> {
    let subject_public_key = BitString::from_bytes(key.verifying_key().as_bytes())?;
    let tbs_certificate = TbsCertificate {
        version: Version::V3,
        serial_number: SerialNumber::new(&[1])?,
        signature: ED25519,
        issuer: NAME.parse()?,
        validity: Validity::new(NOT_BEFORE.parse()?, NOT_AFTER.parse()?),
        subject: NAME.parse()?,
        subject_public_key_info: SubjectPublicKeyInfo { algorithm: ED25519, subject_public_key },
    };
    let signature = BitString::from_bytes(&key.sign(&tbs_certificate.to_der()?))?;
    Certificate { tbs_certificate, signature_algorithm: ED25519, signature }.to_der()
}

#[cfg(test)]
mod tests {
    use sha2::{Digest, Sha256};

    /// Other HTTP software may have pinned the whole certificate, and not only its key.
    #[test]
    fn the_certificate_never_changes() {
        let hash = Sha256::digest(super::certificate(&crate::tests::key(1)));
        let hash: String = hash.iter().map(|byte| format!("{byte:02x}")).collect();
        assert_eq!(hash, "ac1a1a243359f51c4cc7122b55387a54fa3dd7a6a741f7d311d79acaf655b496");
    }
}
