//! Extensions, and the values of those that an authority writes: RFC 5280, sections 4.2, 5.2 and 5.3.

use der::asn1::{GeneralizedTime, OctetString};
use der::oid::db::rfc5280 as known;
use der::oid::{AssociatedOid, ObjectIdentifier};
use der::{Decode, Encode, Sequence};
pub use x509_cert::ext::pkix::{
    BasicConstraints, CrlNumber, CrlReason, KeyUsage, KeyUsages, SubjectKeyIdentifier,
};

use super::general_name::GeneralName;
use super::oid::{Oid, oid};
use super::raw::{Raw, encode, unencodable};
use super::serial::Serial;
use crate::error::{ErrorReason, Result};

pub const SERVER: ObjectIdentifier = known::ID_KP_SERVER_AUTH;
pub const CLIENT: ObjectIdentifier = known::ID_KP_CLIENT_AUTH;
pub const CODE: ObjectIdentifier = known::ID_KP_CODE_SIGNING;
pub const EMAIL: ObjectIdentifier = known::ID_KP_EMAIL_PROTECTION;
pub const TIME_STAMPS: ObjectIdentifier = known::ID_KP_TIME_STAMPING;
pub const OCSP: ObjectIdentifier = known::ID_KP_OCSP_SIGNING;
pub const ANY_PURPOSE: ObjectIdentifier = known::ANY_EXTENDED_KEY_USAGE;

pub const OCSP_LOCATION: ObjectIdentifier = known::ID_AD_OCSP;
pub const ISSUER_LOCATION: ObjectIdentifier = known::ID_AD_CA_ISSUERS;

#[derive(Clone, PartialEq, Eq, Debug, Sequence)]
pub struct Extension {
    pub id: Oid,
    /// Whether a verifier that does not know it must refuse the certificate.
    #[asn1(default = "Default::default")]
    pub is_critical: bool,
    pub value: OctetString,
}

/// The value of one type of extension.
pub trait Value: AssociatedOid + Encode + for<'a> Decode<'a, Error = der::Error> {}

impl<T: AssociatedOid + Encode + for<'a> Decode<'a, Error = der::Error>> Value for T {}

impl Extension {
    pub fn new<T: Value>(value: &T) -> Result<Self> {
        let value = OctetString::new(encode(value)?).map_err(unencodable)?;
        Ok(Self { id: T::OID.into(), is_critical: false, value })
    }

    pub fn critical(value: &impl Value) -> Result<Self> {
        Ok(Self { is_critical: true, ..Self::new(value)? })
    }

    pub fn is<T: Value>(&self) -> bool {
        self.id == T::OID
    }

    pub fn read<T: Value>(&self) -> Option<T> {
        T::from_der(self.value.as_bytes()).ok()
    }
}

/// The value of the extension of this type, if there is one. Two are an error, since verifiers differ
/// on which counts.
pub fn find<T: Value>(extensions: &[Extension]) -> Result<Option<T>> {
    let fault = |what: &str| {
        let name = Oid::from(T::OID).called(NAMES);
        Err(ErrorReason::Damaged.error(format!("its extension '{name}' {what}")))
    };
    match Vec::from_iter(extensions.iter().filter(|one| one.is::<T>()))[..] {
        [] => Ok(None),
        [only] => only.read().map_or_else(|| fault("is damaged"), |value| Ok(Some(value))),
        _ => fault("stands twice"),
    }
}

/// Every extension that can be shown, and its label.
pub const NAMES: &[(ObjectIdentifier, &str)] = &[
    (BasicConstraints::OID, "is a CA"),
    (KeyUsage::OID, "key usage"),
    (Purposes::OID, "purposes"),
    (AlternativeNames::OID, "names"),
    (NameConstraints::OID, "constraints"),
    (Policies::OID, "policies"),
    (SubjectKeyIdentifier::OID, "key id"),
    (AuthorityKey::OID, "issuer key id"),
    (CrlLocations::OID, "CRL at"),
    (Locations::OID, "issuer info"),
    (NoRevocationCheck::OID, "OCSP no check"),
    (CrlNumber::OID, "number"),
    (CrlReason::OID, "reason"),
    (InvalidSince::OID, "invalid since"),
    (known::ID_CE_ISSUER_ALT_NAME, "issuer names"),
    (known::ID_CE_POLICY_CONSTRAINTS, "policy constraints"),
    (known::ID_CE_POLICY_MAPPINGS, "policy mappings"),
    (known::ID_CE_INHIBIT_ANY_POLICY, "inhibit anyPolicy"),
    (oid("1.3.6.1.5.5.7.1.24"), "TLS features"),
    (oid("1.3.6.1.4.1.11129.2.4.3"), "precertificate"),
    (oid("2.16.840.1.113730.1.13"), "comment"),
];

/// Declares the value of an extension that is one value of another type.
macro_rules! extension {
    ($(#[$about:meta])* $name:ident($inner:ty) = $id:expr) => {
        $(#[$about])*
        #[derive(Clone, PartialEq, Eq, Debug)]
        pub struct $name(pub $inner);

        impl AssociatedOid for $name {
            const OID: ObjectIdentifier = $id;
        }

        impl<'a> Decode<'a> for $name {
            type Error = der::Error;

            fn decode<R: der::Reader<'a>>(reader: &mut R) -> der::Result<Self> {
                Decode::decode(reader).map(Self)
            }
        }

        impl Encode for $name {
            fn encoded_len(&self) -> der::Result<der::Length> {
                self.0.encoded_len()
            }

            fn encode(&self, writer: &mut impl der::Writer) -> der::Result<()> {
                self.0.encode(writer)
            }
        }
    };
}

extension!(Purposes(Vec<Oid>) = known::ID_CE_EXT_KEY_USAGE);
extension!(AlternativeNames(Vec<GeneralName>) = known::ID_CE_SUBJECT_ALT_NAME);
extension!(Policies(Vec<Policy>) = known::ID_CE_CERTIFICATE_POLICIES);
extension!(CrlLocations(Vec<CrlLocation>) = known::ID_CE_CRL_DISTRIBUTION_POINTS);
extension!(
    /// Of the issuer's certificate, and of its OCSP responder.
    Locations(Vec<Location>) = known::ID_PE_AUTHORITY_INFO_ACCESS
);
extension!(
    /// Of an OCSP responder's own certificate: RFC 6960, section 4.2.2.2.1.
    NoRevocationCheck(der::asn1::Null) = oid("1.3.6.1.5.5.7.48.1.5")
);
extension!(InvalidSince(GeneralizedTime) = known::ID_CE_INVALIDITY_DATE);

#[derive(Clone, PartialEq, Eq, Debug, Sequence)]
pub struct Policy {
    pub id: Oid,
    pub qualifiers: Option<Vec<Raw>>,
}

#[derive(Clone, PartialEq, Eq, Debug, Sequence)]
pub struct Location {
    pub of: Oid,
    pub name: GeneralName,
}

/// A distribution point of one whole CRL, by the issuer itself.
#[derive(Clone, PartialEq, Eq, Debug, Sequence)]
pub struct CrlLocation {
    #[asn1(context_specific = "0")]
    pub name: PointName,
}

#[derive(Clone, PartialEq, Eq, Debug, der::Choice)]
pub enum PointName {
    #[asn1(context_specific = "0", tag_mode = "IMPLICIT", constructed = "true")]
    Full(Vec<GeneralName>),
}

#[derive(Clone, PartialEq, Eq, Debug, Default, Sequence)]
#[asn1(tag_mode = "IMPLICIT")]
pub struct NameConstraints {
    #[asn1(context_specific = "0", optional = "true", constructed = "true")]
    pub permitted: Option<Vec<Subtree>>,
    #[asn1(context_specific = "1", optional = "true", constructed = "true")]
    pub excluded: Option<Vec<Subtree>>,
}

/// Without a least or a greatest depth, which RFC 5280 forbids and OpenSSL refuses.
#[derive(Clone, PartialEq, Eq, Debug, Sequence)]
pub struct Subtree {
    pub base: GeneralName,
}

impl NameConstraints {
    pub fn permitted(&self) -> impl Iterator<Item = &GeneralName> {
        self.permitted.iter().flatten().map(|subtree| &subtree.base)
    }

    pub fn excluded(&self) -> impl Iterator<Item = &GeneralName> {
        self.excluded.iter().flatten().map(|subtree| &subtree.base)
    }
}

impl AssociatedOid for NameConstraints {
    const OID: ObjectIdentifier = known::ID_CE_NAME_CONSTRAINTS;
}

#[derive(Clone, PartialEq, Eq, Debug, Default, Sequence)]
#[asn1(tag_mode = "IMPLICIT")]
pub struct AuthorityKey {
    #[asn1(context_specific = "0", optional = "true")]
    pub identifier: Option<OctetString>,
    #[asn1(context_specific = "1", optional = "true", constructed = "true")]
    pub issuer: Option<Vec<GeneralName>>,
    #[asn1(context_specific = "2", optional = "true")]
    pub serial: Option<Serial>,
}

impl AssociatedOid for AuthorityKey {
    const OID: ObjectIdentifier = known::ID_CE_AUTHORITY_KEY_IDENTIFIER;
}
