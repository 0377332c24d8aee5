//! Distinguished names: RFC 5280, section 4.1.2.4, and their text in RFC 4514.

use std::fmt;

use der::oid::ObjectIdentifier;
use der::{Decode, Encode};

use super::oid::{Oid, oid};
use super::raw::{Raw, kept_as_it_came, tag};
use crate::error::{ErrorReason, Result};

pub const COMMON_NAME: ObjectIdentifier = oid("2.5.4.3");
pub const EMAIL: ObjectIdentifier = oid("1.2.840.113549.1.9.1");
pub const DOMAIN_COMPONENT: ObjectIdentifier = oid("0.9.2342.19200300.100.1.25");

/// What RFC 5280 (appendix A), X.520 and PKCS #9 allow as the value of one type of attribute.
#[derive(Clone, Copy)]
pub struct Rule {
    pub label: &'static str,
    pub syntax: Syntax,
    /// In characters.
    pub longest: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Directory,
    Printable,
    Country,
    Ascii,
    AsciiOrDirectory,
}

const UNBOUNDED: usize = 32_768;

const fn rule(
    id: &str,
    label: &'static str,
    syntax: Syntax,
    longest: usize,
) -> (ObjectIdentifier, Rule) {
    (oid(id), Rule { label, syntax, longest })
}

const RULES: &[(ObjectIdentifier, Rule)] = &[
    rule("2.5.4.3", "CN", Syntax::Directory, 64),
    rule("2.5.4.4", "SN", Syntax::Directory, UNBOUNDED),
    rule("2.5.4.5", "serialNumber", Syntax::Printable, 64),
    rule("2.5.4.6", "C", Syntax::Country, 2),
    rule("2.5.4.7", "L", Syntax::Directory, 128),
    rule("2.5.4.8", "ST", Syntax::Directory, 128),
    rule("2.5.4.9", "street", Syntax::Directory, 128),
    rule("2.5.4.10", "O", Syntax::Directory, 64),
    rule("2.5.4.11", "OU", Syntax::Directory, 64),
    rule("2.5.4.12", "title", Syntax::Directory, 64),
    rule("2.5.4.13", "description", Syntax::Directory, 1024),
    rule("2.5.4.15", "businessCategory", Syntax::Directory, 128),
    rule("2.5.4.17", "postalCode", Syntax::Directory, 40),
    rule("2.5.4.41", "name", Syntax::Directory, UNBOUNDED),
    rule("2.5.4.42", "givenName", Syntax::Directory, UNBOUNDED),
    rule("2.5.4.43", "initials", Syntax::Directory, UNBOUNDED),
    rule("2.5.4.44", "generationQualifier", Syntax::Directory, UNBOUNDED),
    rule("2.5.4.46", "dnQualifier", Syntax::Printable, UNBOUNDED),
    rule("2.5.4.65", "pseudonym", Syntax::Directory, 128),
    rule("2.5.4.97", "organizationIdentifier", Syntax::Directory, UNBOUNDED),
    rule("0.9.2342.19200300.100.1.1", "UID", Syntax::Directory, 256),
    rule("0.9.2342.19200300.100.1.25", "DC", Syntax::Ascii, 63),
    rule("1.2.840.113549.1.9.1", "Email", Syntax::Ascii, 255),
    rule("1.2.840.113549.1.9.2", "unstructuredName", Syntax::AsciiOrDirectory, 255),
    rule("1.2.840.113549.1.9.8", "unstructuredAddress", Syntax::Directory, 255),
    rule("1.3.6.1.4.1.311.60.2.1.1", "jurisdictionL", Syntax::Directory, 128),
    rule("1.3.6.1.4.1.311.60.2.1.2", "jurisdictionST", Syntax::Directory, 128),
    rule("1.3.6.1.4.1.311.60.2.1.3", "jurisdictionC", Syntax::Country, 2),
];

/// A name, which is written again byte for byte.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Name {
    contents: Vec<u8>,
    /// The widest first. Each has at least one attribute.
    pub parts: Vec<Vec<Attribute>>,
}

kept_as_it_came!(Name, der::Tag::Sequence, contents, Name::from_contents);

#[derive(Clone, PartialEq, Eq, Debug, der::Sequence)]
pub struct Attribute {
    pub kind: Oid,
    pub value: Raw,
}

impl Name {
    /// From RFC 4514. People also write `CN=A, O=B`, which that does not allow.
    pub fn parse(text: &str) -> Result<Self> {
        // An escaped comma keeps its space.
        let pieces: Vec<String> = text.split("\\,").map(|piece| piece.replace(", ", ",")).collect();
        let name = pieces.join("\\,").parse::<x509_cert::name::Name>().ok();
        name.filter(|name| !name.is_empty() && text.len() <= 2000)
            .and_then(|name| Self::from_der(&name.to_der().ok()?).ok())
            .ok_or_else(|| {
                ErrorReason::InvalidInput
                    .error(format!("write '{text:.100}' like \"CN=Example Root,O=Example\""))
            })
    }

    pub fn attributes(&self) -> impl Iterator<Item = &Attribute> {
        self.parts.iter().flatten()
    }

    /// The text of each attribute of one type.
    pub fn values(&self, kind: ObjectIdentifier) -> impl Iterator<Item = String> {
        self.attributes().filter(move |one| one.kind == kind).filter_map(|one| one.value.text())
    }

    /// Equal for names that a verifier may take as the same, whatever their case, spacing and types
    /// of string: RFC 5280, section 7.1, as OpenSSL does it.
    pub fn comparable(&self) -> Vec<Vec<String>> {
        let folded = |Attribute { kind, value }: &Attribute| match value.text() {
            Some(text) => {
                let words = Vec::from_iter(text.split_ascii_whitespace());
                format!("{kind}={}", words.join(" ").to_ascii_lowercase())
            }
            None => format!("{kind}#{value:?}"),
        };
        let sorted = |part: &Vec<Attribute>| {
            let mut part = Vec::from_iter(part.iter().map(folded));
            part.sort();
            part
        };
        self.parts.iter().map(sorted).collect()
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.comparable() == other.comparable()
    }

    fn from_contents(contents: &[u8]) -> Option<Self> {
        let attributes = |part: Raw| {
            (part.tag == tag::SET && !part.contents.is_empty()).then(|| part.parts().ok())?
        };
        let parts = Raw::new(tag::SEQUENCE, contents).parts().ok()?.into_iter().map(attributes);
        Some(Self { contents: contents.to_vec(), parts: parts.collect::<Option<_>>()? })
    }
}

impl Attribute {
    pub fn rule(&self) -> Option<Rule> {
        self.kind.find(RULES)
    }

    pub fn label(&self) -> String {
        self.rule().map_or_else(|| self.kind.to_string(), |rule| rule.label.into())
    }
}

/// In the order of its encoding, as OpenSSL prints it, with the escapes of RFC 4514.
impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let part = |part: &Vec<Attribute>| {
            Vec::from_iter(part.iter().map(Attribute::to_string)).join(" + ")
        };
        formatter.pad(&Vec::from_iter(self.parts.iter().map(part)).join(", "))
    }
}

impl fmt::Display for Attribute {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let in_hexadecimal = || {
            format!("#{}", base16ct::lower::encode_string(&self.value.to_der().unwrap_or_default()))
        };
        let value = self.value.text().map_or_else(in_hexadecimal, |text| escaped(&text));
        formatter.pad(&format!("{}={value}", self.label()))
    }
}

/// RFC 4514, section 2.4.
pub fn escaped(text: &str) -> String {
    let mut shown = String::new();
    for (index, c) in text.char_indices() {
        let is_at_an_end = index == 0 || index + 1 == text.len();
        if "\"+,;<>\\".contains(c) || c == ' ' && is_at_an_end || c == '#' && index == 0 {
            shown.push('\\');
        }
        shown.push(c);
    }
    shown
}
