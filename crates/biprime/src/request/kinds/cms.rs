//! Detached signatures of CMS: RFC 5652, section 5. What is signed is a set of attributes, one of
//! which is the file's digest.

use std::io::Read;
use std::time::Duration;

use cms::cert::{CertificateChoices, IssuerAndSerialNumber};
use cms::content_info::{CmsVersion, ContentInfo};
use cms::signed_data::{
    EncapsulatedContentInfo, SignedAttributes, SignedData, SignerIdentifier, SignerInfo,
};
use der::asn1::{OctetString, OctetStringRef, SetOfVec};
use der::oid::ObjectIdentifier;
use der::oid::db::DB;
use der::oid::db::rfc5911::{
    ID_CONTENT_TYPE, ID_DATA, ID_MESSAGE_DIGEST, ID_SIGNED_DATA, ID_SIGNING_TIME,
};
use der::oid::db::rfc5912::{
    ID_SHA_1, ID_SHA_224, ID_SHA_256, ID_SHA_384, ID_SHA_512, RSA_ENCRYPTION,
};
use der::{Any, DateTime, Decode, Encode, EncodeValue, Tagged};
use x509_cert::Certificate;
use x509_cert::attr::Attribute;
use x509_cert::spki::AlgorithmIdentifierOwned;
use x509_cert::time::Time;

use super::{Assembly, Description, File, Kind, Recognised, RequestKind, Subject};
use super::{malformed, unparsable};
use crate::clock::{date, now};
use crate::error::{ErrorReason, Result};
use crate::key::{Hash, KeyRecord};
use crate::request::Request;
use crate::request::job::Wrapping;
use crate::storage::hex::Hex;
use crate::x509::chain::read_chain;
use crate::x509::raw::unencodable;

const SET: u8 = 0x31;

struct Attributes {
    hash: Hash,
    /// Nothing, unless they are in DER and have one digest.
    parsed: Option<SignedAttributes>,
}

pub fn recognise(subject: Subject) -> Option<Recognised> {
    let signed = subject.signed()?;
    let mark = ID_MESSAGE_DIGEST;
    let has_digest =
        || signed.bytes.windows(mark.as_bytes().len()).any(|part| part == mark.as_bytes());
    (signed.bytes.starts_with(&[SET]) && has_digest()).then_some(())?;
    let parsed = SignedAttributes::from_der(signed.bytes).ok().filter(|attributes| {
        attributes.to_der().is_ok_and(|der| der == signed.bytes) && digest_in(attributes).is_some()
    });
    Some(Box::new(Attributes { hash: signed.hash, parsed }))
}

impl Kind for Attributes {
    fn name(&self) -> RequestKind {
        RequestKind::Cms
    }

    fn describe(&self) -> Description {
        let mut lines = vec![("sign", "a file, for CMS".into())];
        let Some(attributes) = &self.parsed else { return [lines, vec![unparsable()]].concat() };
        for attribute in attributes.iter().filter(|attribute| attribute.oid != ID_MESSAGE_DIGEST) {
            lines.extend(attribute.values.iter().map(|value| describe(attribute.oid, value)));
        }
        lines
    }

    fn is_exact(&self) -> bool {
        self.parsed.is_some()
    }

    fn file(&self) -> Option<File<'_>> {
        let digest = self.parsed.as_ref().and_then(digest_in).unwrap_or_default();
        // Content of another type, such as Authenticode's, stands for yet other data.
        let is_data = |attribute: &Attribute| {
            attribute.values.iter().all(|value| value.decode_as() == Ok(ID_DATA))
        };
        let types =
            self.parsed.iter().flat_map(|all| all.iter()).filter(|one| one.oid == ID_CONTENT_TYPE);
        let is_file = types.map(is_data).eq([true]);
        // RFC 8933: one hash serves the file and the attributes.
        Some(File::Digest(
            Some(self.hash).filter(|hash| is_file && hash.length() == digest.len()),
            digest,
        ))
    }

    fn assemble(&self, assembly: &Assembly) -> Option<Result<Vec<u8>>> {
        let Wrapping::Cms { certificates } = assembly.wrapping else { return None };
        let write = || {
            let chain =
                certificates.iter().map(|der| verbatim(&der.0)).collect::<Result<Vec<_>>>()?;
            let attributes =
                self.parsed.clone().filter(|_| !chain.is_empty()).ok_or_else(malformed)?;
            signed_data(self.hash, attributes, assembly.result, chain).map_err(unencodable)
        };
        Some(write())
    }
}

impl Request {
    /// To sign `message` as `openssl cms -sign -binary -outform der` does. `certificates` holds the
    /// key's certificate, and in PEM may hold its chain. Holders will know the message as `name`.
    pub fn cms(
        record: &KeyRecord,
        hash: Hash,
        certificates: &[u8],
        name: &str,
        message: impl Read,
    ) -> Result<Self> {
        let chain = read_chain(certificates, &record.public_key())?;
        let end =
            verbatim(&chain[0].der)?.tbs_certificate().validity().not_after.to_unix_duration();
        if end.as_secs() < now() {
            return Err(ErrorReason::Expired
                .error(format!("this certificate ended at {}", date(end.as_secs()))));
        }
        let certificates = chain.iter().map(|one| Hex::bytes(&one.der)).collect();
        Self::sign_indirectly(
            record,
            hash,
            name,
            message,
            Wrapping::Cms { certificates },
            |digest| attributes(digest).map_err(unencodable),
        )
    }
}

fn attributes(digest: &[u8]) -> der::Result<Vec<u8>> {
    let time = Time::from(DateTime::from_unix_duration(Duration::from_secs(now()))?);
    let all = [
        attribute(ID_CONTENT_TYPE, &ID_DATA)?,
        attribute(ID_SIGNING_TIME, &time)?,
        attribute(ID_MESSAGE_DIGEST, &OctetString::new(digest)?)?,
    ];
    SignedAttributes::try_from(all)?.to_der()
}

fn attribute(oid: ObjectIdentifier, value: &(impl EncodeValue + Tagged)) -> der::Result<Attribute> {
    Ok(Attribute { oid, values: [Any::encode_from(value)?].try_into()? })
}

/// The signer's certificate is the first of `chain`.
fn signed_data(
    hash: Hash,
    attributes: SignedAttributes,
    signature: &[u8],
    chain: Vec<Certificate>,
) -> der::Result<Vec<u8>> {
    let oid = match hash {
        Hash::Sha1 => ID_SHA_1,
        Hash::Sha224 => ID_SHA_224,
        Hash::Sha256 => ID_SHA_256,
        Hash::Sha384 => ID_SHA_384,
        Hash::Sha512 => ID_SHA_512,
    };
    let hash = AlgorithmIdentifierOwned { oid, parameters: None };
    let own = chain[0].tbs_certificate();
    let signer = SignerInfo {
        version: CmsVersion::V1,
        sid: SignerIdentifier::IssuerAndSerialNumber(IssuerAndSerialNumber {
            issuer: own.issuer().clone(),
            serial_number: own.serial_number().clone(),
        }),
        digest_alg: hash.clone(),
        signed_attrs: Some(attributes),
        signature_algorithm: AlgorithmIdentifierOwned {
            oid: RSA_ENCRYPTION,
            parameters: Some(Any::null()),
        },
        signature: OctetString::new(signature)?,
        unsigned_attrs: None,
    };
    let mut certificates = Vec::new();
    for certificate in chain.into_iter().map(CertificateChoices::Certificate) {
        if !certificates.contains(&certificate) {
            certificates.push(certificate);
        }
    }
    let data = SignedData {
        version: CmsVersion::V1,
        digest_algorithms: SetOfVec::try_from([hash])?,
        encap_content_info: EncapsulatedContentInfo { econtent_type: ID_DATA, econtent: None },
        certificates: Some(certificates.try_into()?),
        crls: None,
        signer_infos: vec![signer].try_into()?,
    };
    ContentInfo { content_type: ID_SIGNED_DATA, content: Any::encode_from(&data)? }.to_der()
}

/// A certificate that is encoded again must keep every byte, or its signature fails.
fn verbatim(der: &[u8]) -> Result<Certificate> {
    let parsed = Certificate::from_der(der).ok();
    parsed.filter(|parsed| parsed.to_der().is_ok_and(|again| again == der)).ok_or_else(|| {
        ErrorReason::Unsupported.error("a certificate here is not in the strict DER of RFC 5280")
    })
}

fn digest_in(attributes: &SignedAttributes) -> Option<&[u8]> {
    let digests = attributes.iter().filter(|attribute| attribute.oid == ID_MESSAGE_DIGEST);
    let [digest] = Vec::from_iter(digests.flat_map(|attribute| attribute.values.iter()))[..] else {
        return None;
    };
    digest.decode_as::<&OctetStringRef>().ok().map(OctetStringRef::as_bytes)
}

fn describe(attribute: ObjectIdentifier, value: &Any) -> (&'static str, String) {
    let name = |oid: ObjectIdentifier| DB.by_oid(&oid).map_or(oid.to_string(), String::from);
    let der = value.to_der().unwrap_or_default();
    match attribute {
        ID_CONTENT_TYPE if let Ok(oid) = value.decode_as() => ("content type", name(oid)),
        ID_SIGNING_TIME if let Ok(time) = Time::from_der(&der) => {
            ("dated", date(time.to_unix_duration().as_secs()))
        }
        _ => ("attribute", format!("{} {}", name(attribute), base16ct::lower::encode_string(&der))),
    }
}
