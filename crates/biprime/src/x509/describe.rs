//! Keys and extensions in words, for those who approve them.

use std::collections::BTreeSet;

use der::oid::ObjectIdentifier;
use der::oid::db::rfc5280 as known;
use der::{Decode, Encode};

use super::extensions::{
    self, AlternativeNames, AuthorityKey, BasicConstraints, CrlLocations, CrlNumber, CrlReason,
    Extension, KeyUsage, KeyUsages, Locations, NAMES, NameConstraints, NoRevocationCheck,
    PointName, Policies, Policy, Purposes, SubjectKeyIdentifier,
};
use super::general_name::{GeneralName, list, outline};
use super::oid::{Oid, oid};
use super::raw::Raw;
use super::structures::{CrlEntry, seconds};
use super::subject_key::SubjectKey;
use crate::clock::date;
use crate::storage::hex::sha256_hex;

const PURPOSES: &[(ObjectIdentifier, &str)] = &[
    (extensions::ANY_PURPOSE, "ANY"),
    (extensions::SERVER, "server"),
    (extensions::CLIENT, "client"),
    (extensions::CODE, "code"),
    (extensions::EMAIL, "email"),
    (extensions::TIME_STAMPS, "time stamps"),
    (extensions::OCSP, "OCSP"),
    (oid("1.3.6.1.4.1.311.20.2.2"), "smart card logon"),
];

const USAGES: [(KeyUsages, &str); 9] = [
    (KeyUsages::DigitalSignature, "Digital Signature"),
    (KeyUsages::NonRepudiation, "Non Repudiation"),
    (KeyUsages::KeyEncipherment, "Key Encipherment"),
    (KeyUsages::DataEncipherment, "Data Encipherment"),
    (KeyUsages::KeyAgreement, "Key Agreement"),
    (KeyUsages::KeyCertSign, "Key Cert Sign"),
    (KeyUsages::CRLSign, "CRL Sign"),
    (KeyUsages::EncipherOnly, "Encipher Only"),
    (KeyUsages::DecipherOnly, "Decipher Only"),
];

const LOCATIONS: &[(ObjectIdentifier, &str)] =
    &[(extensions::OCSP_LOCATION, "OCSP"), (extensions::ISSUER_LOCATION, "certificate")];

/// Labelled lines, and what could not be put into any.
#[derive(Default)]
pub struct Shown {
    pub lines: Vec<(&'static str, String)>,
    pub unshown: Vec<String>,
}

impl Shown {
    pub fn line(&mut self, label: &'static str, text: impl ToString) {
        self.lines.push((label, text.to_string()));
    }

    pub fn key(&mut self, key: &SubjectKey) {
        let digest = sha256_hex(&key.to_der().unwrap_or_default());
        match key.key_type() {
            Some(key_type) => self.line("its key", format!("{key_type}, sha256 {digest}")),
            None => self.unshown.push("its key is malformed".into()),
        }
    }

    pub fn extensions(&mut self, extensions: &[Extension]) {
        let mut seen = BTreeSet::new();
        for one in extensions {
            let name = one.id.called(NAMES);
            match (one.id.find(NAMES), value(one)) {
                _ if !seen.insert(&one.id) => {
                    self.unshown.push(format!("its extension '{name}' stands twice"))
                }
                (None, _) => self.unshown.push(format!("its extension {name} is unknown")),
                (_, None) => self.unshown.push(format!("its extension '{name}' cannot be read")),
                (Some(label), Some(text)) => {
                    self.line(label, text + if one.is_critical { " (critical)" } else { "" })
                }
            }
        }
    }
}

/// All that an extension says, if it is a known one and well formed.
pub fn value(extension: &Extension) -> Option<String> {
    let hexadecimal = base16ct::lower::encode_string;
    let der = extension.value.as_bytes();
    Some(if extension.is::<BasicConstraints>() {
        match extension.read()? {
            BasicConstraints { ca: false, .. } => "no".into(),
            BasicConstraints { path_len_constraint: Some(length), .. } => {
                format!("YES, with a path length of {length}")
            }
            _ => "YES, with no limit on the path".into(),
        }
    } else if extension.is::<KeyUsage>() {
        usages(extension.read()?)
    } else if extension.is::<Purposes>() {
        purposes(&extension.read::<Purposes>()?.0)
    } else if extension.is::<AlternativeNames>() || extension.id == known::ID_CE_ISSUER_ALT_NAME {
        list(&extension.read::<AlternativeNames>()?.0)
    } else if extension.is::<NameConstraints>() {
        constraints(&extension.read()?)
    } else if extension.is::<Policies>() {
        Vec::from_iter(extension.read::<Policies>()?.0.iter().map(policy)).join(", ")
    } else if extension.is::<SubjectKeyIdentifier>() {
        hexadecimal(extension.read::<SubjectKeyIdentifier>()?.0.as_bytes())
    } else if extension.is::<AuthorityKey>() {
        let AuthorityKey { identifier, issuer, serial } = extension.read()?;
        let parts = [
            identifier.map(|identifier| hexadecimal(identifier.as_bytes())),
            issuer.map(|names| format!("certified by {}", list(&names))),
            serial.map(|serial| format!("serial {serial}")),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(", ")
    } else if extension.is::<CrlLocations>() {
        let points = extension.read::<CrlLocations>()?.0;
        list(points.iter().flat_map(|point| {
            let PointName::Full(names) = &point.name;
            names
        }))
    } else if extension.is::<Locations>() {
        let each = extension.read::<Locations>()?.0.into_iter();
        let each = each.map(|one| format!("{} at {}", one.of.called(LOCATIONS), one.name));
        Vec::from_iter(each).join(", ")
    } else if extension.is::<NoRevocationCheck>() {
        extension.read::<NoRevocationCheck>().map(|_| "clients will not see it revoked".into())?
    } else if extension.is::<CrlNumber>() {
        u64::from_der(der).ok()?.to_string()
    } else {
        extension.id.find(NAMES)?;
        outline(&Raw::from_der(der).ok()?)
    })
}

pub fn usages(usage: KeyUsage) -> String {
    let granted = USAGES.iter().filter(|(flag, _)| usage.0.contains(*flag));
    Vec::from_iter(granted.map(|(_, name)| *name)).join(", ")
}

pub fn purposes<'a>(purposes: impl IntoIterator<Item = &'a Oid>) -> String {
    Vec::from_iter(purposes.into_iter().map(|purpose| purpose.called(PURPOSES))).join(", ")
}

fn policy(Policy { id, qualifiers }: &Policy) -> String {
    let name = id.called(&[(known::ANY_POLICY, "ANY")]);
    qualifiers
        .iter()
        .flatten()
        .fold(name, |text, qualifier| format!("{text} {}", outline(qualifier)))
}

fn constraints(rules: &NameConstraints) -> String {
    let open = open_types(rules);
    let open = if open.is_empty() { open } else { format!("; leaves open: {open}") };
    format!("permits [{}], excludes [{}]{open}", list(rules.permitted()), list(rules.excluded()))
}

/// The types of name that have no permitted subtree, and are not excluded whole. Constraints on one
/// type say nothing of another.
pub fn open_types(rules: &NameConstraints) -> String {
    let excludes = |all: GeneralName| rules.excluded().any(|one| *one == all);
    let is_closed = |label: &&str| {
        rules.permitted().any(|one| one.label() == *label)
            || *label == "DNS" && excludes(GeneralName::Dns(String::new()))
            || *label == "IP"
                && [8, 32].iter().all(|&size| excludes(GeneralName::Ip(vec![0; size])))
    };
    let types = ["DNS", "IP", "email", "URI", "dirName"];
    Vec::from_iter(types.into_iter().filter(|label| !is_closed(label))).join(", ")
}

/// As RFC 5280, section 5.3.1 calls it.
pub fn reason(reason: CrlReason) -> &'static str {
    match reason {
        CrlReason::Unspecified => "unspecified",
        CrlReason::KeyCompromise => "keyCompromise",
        CrlReason::CaCompromise => "cACompromise",
        CrlReason::AffiliationChanged => "affiliationChanged",
        CrlReason::Superseded => "superseded",
        CrlReason::CessationOfOperation => "cessationOfOperation",
        CrlReason::CertificateHold => "certificateHold",
        CrlReason::RemoveFromCRL => "removeFromCRL",
        CrlReason::PrivilegeWithdrawn => "privilegeWithdrawn",
        CrlReason::AaCompromise => "aACompromise",
    }
}

pub fn crl_entry(entry: &CrlEntry) -> String {
    let details = match entry.details() {
        Ok((why, None)) => reason(why).into(),
        Ok((why, Some(since))) => format!("{}, invalid since {}", reason(why), date(since)),
        Err(_) => "CANNOT BE READ".into(),
    };
    format!("{} at {} ({details})", entry.serial, date(seconds(entry.time)))
}
