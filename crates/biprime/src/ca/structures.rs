//! The parts of certificates, requests and CRLs that get signed: RFC 5280 and RFC 2986.
//!
//! Their fields are x509-cert's types, but its own structures would encode a name anew. A verifier
//! may compare names as bytes, so here names and keys stay exactly as they came.

use std::time::Duration;

use der::asn1::SetOfVec;
use der::{AnyRef, DateTime, Encode, EncodeValue, FixedTag, Length, Tag, Writer};
use x509_cert::Version;
use x509_cert::attr::Attribute;
use x509_cert::ext::Extension;
use x509_cert::request::{self, ExtensionReq};
use x509_cert::spki::AlgorithmIdentifierRef;
use x509_cert::time::Time;

use super::extensions;
use crate::error::Result;
use crate::request::kinds::x509::ALGORITHM;
use crate::request::kinds::x509::unencodable;

/// A certificate's contents. Names and the key are in DER, and times in seconds since 1970.
pub struct Certificate<'a> {
    pub serial: u128,
    pub issuer: &'a [u8],
    pub validity: [u64; 2],
    pub subject: &'a [u8],
    pub key: &'a [u8],
    pub extensions: Vec<Extension>,
}

/// A CRL's contents, likewise.
pub struct Crl<'a> {
    pub issuer: &'a [u8],
    pub validity: [u64; 2],
    pub revoked: Vec<Revocation<'a>>,
    pub extensions: Vec<Extension>,
}

/// One entry of a CRL.
pub struct Revocation<'a> {
    /// The contents of its INTEGER.
    pub serial: &'a [u8],
    pub time: u64,
    /// RFC 5280, section 5.3.1.
    pub reason: u8,
}

impl Certificate<'_> {
    pub fn into_signed_part(self) -> Result<Vec<u8>> {
        let [start, end] = self.validity;
        encode(&TbsCertificate {
            version: Version::V3,
            serial_number: self.serial,
            signature: ALGORITHM,
            issuer: Verbatim(self.issuer),
            validity: [time(start)?, time(end)?],
            subject: Verbatim(self.subject),
            subject_public_key_info: Verbatim(self.key),
            extensions: self.extensions,
        })
    }
}

impl Crl<'_> {
    pub fn into_signed_part(self) -> Result<Vec<u8>> {
        let [start, end] = self.validity;
        let revoked = self.revoked.iter().map(Revocation::entry).collect::<Result<Vec<_>>>()?;
        encode(&TbsCertList {
            version: Version::V2,
            signature: ALGORITHM,
            issuer: Verbatim(self.issuer),
            this_update: time(start)?,
            next_update: time(end)?,
            revoked_certificates: (!revoked.is_empty()).then_some(revoked),
            crl_extensions: self.extensions,
        })
    }
}

impl<'a> Revocation<'a> {
    fn entry(&self) -> Result<RevokedCertificate<'a>> {
        // The RFC asks to leave the reason "unspecified" out.
        let reason = (self.reason != 0).then(|| extensions::revocation_reason(self.reason));
        Ok(RevokedCertificate {
            serial_number: AnyRef::new(Tag::Integer, self.serial).map_err(unencodable)?,
            revocation_date: time(self.time)?,
            crl_entry_extensions: reason.transpose()?.map(|reason| vec![reason]),
        })
    }
}

pub fn request_signed_part(
    subject: &[u8],
    key: &[u8],
    extensions: Vec<Extension>,
) -> Result<Vec<u8>> {
    let wanted = (!extensions.is_empty()).then(|| Attribute::try_from(ExtensionReq(extensions)));
    let attributes =
        wanted.transpose().and_then(|wanted| SetOfVec::try_from(Vec::from_iter(wanted)));
    encode(&CertificationRequestInfo {
        version: request::Version::V1,
        subject: Verbatim(subject),
        subject_public_key_info: Verbatim(key),
        attributes: attributes.map_err(unencodable)?,
    })
}

/// UTCTime through 2049, and GeneralizedTime after it.
fn time(seconds: u64) -> Result<Time> {
    DateTime::from_unix_duration(Duration::from_secs(seconds)).map(Time::from).map_err(unencodable)
}

fn encode(value: &impl Encode) -> Result<Vec<u8>> {
    value.to_der().map_err(unencodable)
}

#[derive(EncodeValue)]
struct TbsCertificate<'a> {
    #[asn1(context_specific = "0")]
    version: Version,
    serial_number: u128,
    signature: AlgorithmIdentifierRef<'a>,
    issuer: Verbatim<'a>,
    validity: [Time; 2],
    subject: Verbatim<'a>,
    subject_public_key_info: Verbatim<'a>,
    #[asn1(context_specific = "3")]
    extensions: Vec<Extension>,
}

#[derive(EncodeValue)]
struct TbsCertList<'a> {
    version: Version,
    signature: AlgorithmIdentifierRef<'a>,
    issuer: Verbatim<'a>,
    this_update: Time,
    next_update: Time,
    revoked_certificates: Option<Vec<RevokedCertificate<'a>>>,
    #[asn1(context_specific = "0")]
    crl_extensions: Vec<Extension>,
}

#[derive(der::Sequence)]
struct RevokedCertificate<'a> {
    serial_number: AnyRef<'a>,
    revocation_date: Time,
    crl_entry_extensions: Option<Vec<Extension>>,
}

#[derive(EncodeValue)]
struct CertificationRequestInfo<'a> {
    version: request::Version,
    subject: Verbatim<'a>,
    subject_public_key_info: Verbatim<'a>,
    #[asn1(context_specific = "0", tag_mode = "IMPLICIT")]
    attributes: SetOfVec<Attribute>,
}

impl FixedTag for TbsCertificate<'_> {
    const TAG: Tag = Tag::Sequence;
}

impl FixedTag for TbsCertList<'_> {
    const TAG: Tag = Tag::Sequence;
}

impl FixedTag for CertificationRequestInfo<'_> {
    const TAG: Tag = Tag::Sequence;
}

/// A value that is encoded already.
struct Verbatim<'a>(&'a [u8]);

impl Encode for Verbatim<'_> {
    fn encoded_len(&self) -> der::Result<Length> {
        self.0.len().try_into()
    }

    fn encode(&self, writer: &mut impl Writer) -> der::Result<()> {
        writer.write(self.0)
    }
}
