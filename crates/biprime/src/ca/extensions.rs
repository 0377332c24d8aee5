//! The extensions that an authority writes: RFC 5280, sections 4.2, 5.2 and 5.3.

use der::Encode;
use der::asn1::{OctetString, Uint};
use der::flagset::FlagSet;
use der::oid::db::rfc5280::ID_AD_CA_ISSUERS;
use der::oid::{AssociatedOid, ObjectIdentifier};
use sha2::{Digest, Sha256};
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::crl::dp::DistributionPoint;
use x509_cert::ext::pkix::name::DistributionPointName;
use x509_cert::ext::pkix::{
    AccessDescription, AuthorityInfoAccessSyntax, AuthorityKeyIdentifier, BasicConstraints,
    CrlDistributionPoints, CrlNumber, CrlReason, ExtendedKeyUsage, KeyUsage, KeyUsages,
    NameConstraints, SubjectAltName, SubjectKeyIdentifier,
};
use x509_parser::prelude::{FromDer, SubjectPublicKeyInfo};

use super::names;
use crate::error::{ErrorReason, Result};
use crate::request::kinds::x509::unencodable;

/// Basic constraints and key usage of an authority.
pub fn of_authority(path_length: Option<u8>) -> Result<Vec<Extension>> {
    let usages = KeyUsages::DigitalSignature | KeyUsages::KeyCertSign | KeyUsages::CRLSign;
    Ok(vec![
        critical(&BasicConstraints { ca: true, path_len_constraint: path_length })?,
        critical(&KeyUsage(usages))?,
    ])
}

/// Basic constraints, key usage and purpose of a certificate that is no authority's.
pub fn of_leaf(usages: FlagSet<KeyUsages>, purpose: ObjectIdentifier) -> Result<Vec<Extension>> {
    Ok(vec![
        critical(&BasicConstraints { ca: false, path_len_constraint: None })?,
        critical(&KeyUsage(usages))?,
        optional(&ExtendedKeyUsage(vec![purpose]))?,
    ])
}

/// `names` are in DER, and stay byte for byte as the requester wrote them.
pub fn alternative_names(names: &[u8], is_critical: bool) -> Result<Extension> {
    Ok(Extension {
        extn_id: SubjectAltName::OID,
        critical: is_critical,
        extn_value: octets(names)?,
    })
}

pub fn name_constraints(permitted: &[String], excluded: &[String]) -> Result<Extension> {
    let subtrees = |texts: &[String]| -> Result<_> {
        let list = texts.iter().map(|text| names::subtree(text)).collect::<Result<Vec<_>>>()?;
        Ok((!list.is_empty()).then_some(list))
    };
    critical(&NameConstraints {
        permitted_subtrees: subtrees(permitted)?,
        excluded_subtrees: subtrees(excluded)?,
    })
}

/// RFC 7093, method 1.
pub fn key_identifier(key: &SubjectPublicKeyInfo) -> Vec<u8> {
    Sha256::digest(&key.subject_public_key.data)[..20].to_vec()
}

/// For a SubjectPublicKeyInfo in DER.
pub fn subject_key(key: &[u8]) -> Result<Extension> {
    let (_, key) = SubjectPublicKeyInfo::from_der(key)
        .map_err(|_| ErrorReason::Damaged.error("this key is damaged"))?;
    optional(&SubjectKeyIdentifier(octets(&key_identifier(&key))?))
}

pub fn authority_key(identifier: &[u8]) -> Result<Extension> {
    let key_identifier = Some(octets(identifier)?);
    optional(&AuthorityKeyIdentifier { key_identifier, ..Default::default() })
}

pub fn crl_location(url: &str) -> Result<Extension> {
    let distribution_point = Some(DistributionPointName::FullName(vec![names::url(url)?]));
    let point = DistributionPoint { distribution_point, reasons: None, crl_issuer: None };
    optional(&CrlDistributionPoints(vec![point]))
}

pub fn issuer_location(url: &str) -> Result<Extension> {
    let access_location = names::url(url)?;
    let access = AccessDescription { access_method: ID_AD_CA_ISSUERS, access_location };
    optional(&AuthorityInfoAccessSyntax(vec![access]))
}

pub fn crl_number(number: u64) -> Result<Extension> {
    optional(&CrlNumber(Uint::new(&number.to_be_bytes()).map_err(unencodable)?))
}

pub fn revocation_reason(code: u8) -> Result<Extension> {
    optional(&CrlReason::try_from(u32::from(code)).map_err(unencodable)?)
}

/// A verifier that does not know this extension must refuse the certificate.
fn critical(value: &(impl AssociatedOid + Encode)) -> Result<Extension> {
    Ok(Extension { critical: true, ..optional(value)? })
}

fn optional<T: AssociatedOid + Encode>(value: &T) -> Result<Extension> {
    let extn_value = octets(&value.to_der().map_err(unencodable)?)?;
    Ok(Extension { extn_id: T::OID, critical: false, extn_value })
}

fn octets(bytes: &[u8]) -> Result<OctetString> {
    OctetString::new(bytes).map_err(unencodable)
}
