//! What gets signed, and the whole with its signature: RFC 5280, sections 4.1 and 5.1, and RFC 2986.

use std::ops::Deref;
use std::time::Duration;

use der::asn1::{Any, BitString};
use der::oid::ObjectIdentifier;
use der::{DateTime, Decode, Encode, Sequence};
use x509_cert::time::Time;

use super::extensions::{
    self, BasicConstraints, CrlNumber, CrlReason, Extension, InvalidSince, SubjectKeyIdentifier,
    Value,
};
use super::name::Name;
use super::oid::{Oid, oid};
use super::raw::{Raw, encode, tag, unencodable};
use super::serial::Serial;
use super::signature::Algorithm;
use super::subject_key::SubjectKey;
use crate::error::{ErrorReason, Result};
use crate::key::Hash;
use crate::storage::pem;

/// The attributes of a request that hold extensions: that of PKCS #9, and Microsoft's older one.
const EXTENSION_REQUESTS: [ObjectIdentifier; 2] =
    [oid("1.2.840.113549.1.9.14"), oid("1.3.6.1.4.1.311.2.1.14")];

/// The signed part of one of the three.
pub trait Body: Encode + for<'a> Decode<'a, Error = der::Error> {
    /// Of the whole, in PEM.
    const LABEL: &str;
    const NOUN: &str;
}

#[derive(Clone, Debug, Sequence)]
pub struct CertificateBody {
    /// One less than what it is called.
    #[asn1(context_specific = "0", default = "Default::default")]
    pub version: u8,
    pub serial: Serial,
    pub algorithm: Algorithm,
    pub issuer: Name,
    pub validity: Validity,
    pub subject: Name,
    pub key: SubjectKey,
    #[asn1(context_specific = "1", tag_mode = "IMPLICIT", optional = "true")]
    pub issuer_id: Option<BitString>,
    #[asn1(context_specific = "2", tag_mode = "IMPLICIT", optional = "true")]
    pub subject_id: Option<BitString>,
    #[asn1(context_specific = "3", optional = "true")]
    pub extensions: Option<Vec<Extension>>,
}

#[derive(Clone, Debug, Sequence)]
pub struct Validity {
    start: Time,
    end: Time,
}

#[derive(Clone, Debug, Sequence)]
pub struct CrlBody {
    pub version: Option<u8>,
    pub algorithm: Algorithm,
    pub issuer: Name,
    pub this_update: Time,
    pub next_update: Option<Time>,
    pub entries: Option<Vec<CrlEntry>>,
    #[asn1(context_specific = "0", optional = "true")]
    pub extensions: Option<Vec<Extension>>,
}

#[derive(Clone, PartialEq, Eq, Debug, Sequence)]
pub struct CrlEntry {
    pub serial: Serial,
    pub time: Time,
    pub extensions: Option<Vec<Extension>>,
}

#[derive(Clone, Debug, Sequence)]
pub struct RequestBody {
    pub version: u8,
    pub subject: Name,
    pub key: SubjectKey,
    /// A set, which some programs leave unsorted, or out.
    #[asn1(context_specific = "0", tag_mode = "IMPLICIT", optional = "true", constructed = "true")]
    pub attributes: Option<Vec<RequestAttribute>>,
}

#[derive(Clone, Debug, Sequence)]
pub struct RequestAttribute {
    pub kind: Oid,
    pub values: Raw,
}

impl Body for CertificateBody {
    const LABEL: &str = "CERTIFICATE";
    const NOUN: &str = "certificate";
}

impl Body for CrlBody {
    const LABEL: &str = "X509 CRL";
    const NOUN: &str = "CRL";
}

impl Body for RequestBody {
    const LABEL: &str = "CERTIFICATE REQUEST";
    const NOUN: &str = "certificate request";
}

impl CertificateBody {
    pub fn start(&self) -> u64 {
        seconds(self.validity.start)
    }

    /// The last second in which it is valid.
    pub fn end(&self) -> u64 {
        seconds(self.validity.end)
    }

    pub fn extensions(&self) -> &[Extension] {
        self.extensions.as_deref().unwrap_or_default()
    }

    pub fn find<T: Value>(&self) -> Result<Option<T>> {
        extensions::find(self.extensions())
    }

    pub fn is_authority(&self) -> bool {
        matches!(self.find(), Ok(Some(BasicConstraints { ca: true, .. })))
    }

    pub fn is_self_issued(&self) -> bool {
        self.subject.is_same(&self.issuer)
    }

    /// The one that it states, or else the one that we would give it.
    pub fn key_identifier(&self) -> Vec<u8> {
        let stated = self.find::<SubjectKeyIdentifier>().ok().flatten();
        stated.map_or_else(|| self.key.identifier(), |stated| stated.0.as_bytes().to_vec())
    }
}

impl Validity {
    pub fn new(start: u64, end: u64) -> Result<Self> {
        Ok(Self { start: time(start)?, end: time(end)? })
    }
}

impl CrlBody {
    pub fn entries(&self) -> &[CrlEntry] {
        self.entries.as_deref().unwrap_or_default()
    }

    pub fn extensions(&self) -> &[Extension] {
        self.extensions.as_deref().unwrap_or_default()
    }

    /// 0, if it has none.
    pub fn number(&self) -> Result<u64> {
        let Some(number) = extensions::find::<CrlNumber>(self.extensions())? else { return Ok(0) };
        u64::from_der(&encode(&number)?)
            .map_err(|_| ErrorReason::OverLimit.error("this CRL's number has more than 64 bits"))
    }
}

impl CrlEntry {
    pub fn extensions(&self) -> &[Extension] {
        self.extensions.as_deref().unwrap_or_default()
    }

    /// Its reason, and since when the certificate is invalid. An entry that says more than that, such
    /// as that it is of another issuer or is to be removed, is an error.
    pub fn details(&self) -> Result<(CrlReason, Option<u64>)> {
        let extensions = self.extensions();
        let reason = extensions::find(extensions)?.unwrap_or(CrlReason::Unspecified);
        let since = extensions::find::<InvalidSince>(extensions)?;
        // What a holder of a suspended certificate should do: RFC 3280, section 5.3.2.
        const HOLD_INSTRUCTION: ObjectIdentifier = oid("2.5.29.23");
        let is_known = |one: &Extension| {
            one.is::<CrlReason>() || one.is::<InvalidSince>() || one.id == HOLD_INSTRUCTION
        };
        if reason == CrlReason::RemoveFromCRL || !extensions.iter().all(is_known) {
            return Err(ErrorReason::Unsupported
                .error(format!("the entry for {} is no plain revocation", self.serial)));
        }
        Ok((reason, since.map(|since| since.0.to_unix_duration().as_secs())))
    }
}

impl RequestBody {
    pub fn new(subject: Name, key: SubjectKey, wanted: Vec<Extension>) -> Result<Self> {
        let values = Raw::new(tag::SET, encode(&wanted)?);
        let attribute = RequestAttribute { kind: EXTENSION_REQUESTS[0].into(), values };
        let attributes = Vec::from_iter((!wanted.is_empty()).then_some(attribute));
        Ok(Self { version: 0, subject, key, attributes: Some(attributes) })
    }

    /// The extensions that it asks for, each once.
    pub fn extensions(&self) -> Result<Vec<Extension>> {
        let mut wanted = Vec::new();
        for attribute in self.attributes.iter().flatten().filter(|one| one.has_extensions()) {
            let lists = attribute.values.parts::<Vec<Extension>>().map_err(|cause| {
                ErrorReason::Damaged.error("the request's extensions are damaged").caused_by(cause)
            })?;
            wanted.extend(lists.into_iter().flatten());
        }
        let mut seen = std::collections::BTreeSet::new();
        wanted.retain(|one| seen.insert((one.id.clone(), one.value.clone())));
        Ok(wanted)
    }
}

impl RequestAttribute {
    pub fn has_extensions(&self) -> bool {
        EXTENSION_REQUESTS.iter().any(|kind| self.kind == *kind)
    }
}

/// A body with its signature.
#[derive(Clone, Debug)]
pub struct Signed<T> {
    pub der: Vec<u8>,
    pub body: T,
    envelope: Envelope,
}

pub type Certificate = Signed<CertificateBody>;
pub type Crl = Signed<CrlBody>;
pub type CertificateRequest = Signed<RequestBody>;

#[derive(Clone, Debug, Sequence)]
struct Envelope {
    body: Any,
    algorithm: Algorithm,
    signature: BitString,
}

impl<T: Body> Signed<T> {
    /// From a file in PEM or DER.
    pub fn read(bytes: &[u8]) -> Result<Self> {
        Self::from_der(&pem::decode(bytes, T::LABEL)?)
    }

    pub fn from_der(der: &[u8]) -> Result<Self> {
        let decode = || {
            let envelope = Envelope::from_der(der)?;
            Ok(Self { der: der.to_vec(), body: T::from_der(&envelope.body.to_der()?)?, envelope })
        };
        decode().map_err(|cause: der::Error| {
            ErrorReason::Damaged
                .error(format!("this is not a {}, or it is damaged", T::NOUN))
                .caused_by(cause)
        })
    }

    /// The bytes that were signed.
    pub fn signed_part(&self) -> Result<Vec<u8>> {
        encode(&self.envelope.body)
    }

    pub fn verify(&self, key: &SubjectKey) -> Result<()> {
        let signature = self.envelope.signature.as_bytes().unwrap_or_default();
        self.envelope.algorithm.verify(key, &self.signed_part()?, signature)
    }

    pub fn to_pem(&self) -> String {
        pem::encode(T::LABEL, &self.der)
    }
}

impl<T> Deref for Signed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.body
    }
}

/// The `signed` part with its `signature`, in DER. That part is copied, and never encoded anew.
pub fn assemble(signed: &[u8], hash: Hash, signature: &[u8]) -> Result<Vec<u8>> {
    encode(&Envelope {
        body: Any::from_der(signed).map_err(unencodable)?,
        algorithm: Algorithm::rsa_with(hash),
        signature: BitString::from_bytes(signature).map_err(unencodable)?,
    })
}

/// Since 1970.
pub fn seconds(time: Time) -> u64 {
    time.to_unix_duration().as_secs()
}

/// UTCTime through 2049, and GeneralizedTime after it.
pub fn time(seconds: u64) -> Result<Time> {
    date_time(seconds).map(Time::from)
}

pub fn date_time(seconds: u64) -> Result<DateTime> {
    DateTime::from_unix_duration(Duration::from_secs(seconds)).map_err(unencodable)
}
