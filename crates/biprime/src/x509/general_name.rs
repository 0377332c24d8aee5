//! Hosts, addresses, mailboxes and the other names of RFC 5280, section 4.2.1.6.

use std::fmt;
use std::net::IpAddr;

use der::oid::ObjectIdentifier;
use der::{Decode, Encode, EncodeValue, Length, Reader, Writer};

use super::name::Name;
use super::oid::{Oid, oid};
use super::raw::{Raw, tag};

/// Microsoft's user principal name, by which a smart card logs on.
pub const LOGON_NAME: ObjectIdentifier = oid("1.3.6.1.4.1.311.20.2.3");
/// RFC 9598.
pub const UTF8_MAILBOX: ObjectIdentifier = oid("1.3.6.1.5.5.7.8.9");

const OTHER_NAMES: &[(ObjectIdentifier, &str)] =
    &[(LOGON_NAME, "UPN"), (UTF8_MAILBOX, "SmtpUTF8Mailbox")];

const OTHER: u8 = tag::CONTEXT | tag::CONSTRUCTED;
const EMAIL: u8 = tag::CONTEXT | 1;
const DNS: u8 = tag::CONTEXT | 2;
const DIRECTORY: u8 = tag::CONTEXT | tag::CONSTRUCTED | 4;
const URI: u8 = tag::CONTEXT | 6;
const IP: u8 = tag::CONTEXT | 7;
const REGISTERED: u8 = tag::CONTEXT | 8;

/// How deep a value of an unknown type is followed. What lies below is shown in hexadecimal.
const MAX_DEPTH: usize = 8;

/// Without the names of X.400 and EDI, which are not read.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum GeneralName {
    Other(Oid, Raw),
    Email(String),
    Dns(String),
    Directory(Name),
    Uri(String),
    /// An address, or in a constraint an address and then its mask.
    Ip(Vec<u8>),
    Registered(Oid),
}

impl GeneralName {
    pub fn address(address: IpAddr) -> Self {
        Self::Ip(octets(address))
    }

    /// What its type is called before the colon.
    pub fn label(&self) -> String {
        match self {
            Self::Other(kind, _) => {
                kind.find(OTHER_NAMES).map_or(format!("other {kind}"), From::from)
            }
            Self::Email(_) => "email".into(),
            Self::Dns(_) => "DNS".into(),
            Self::Directory(_) => "dirName".into(),
            Self::Uri(_) => "URI".into(),
            Self::Ip(_) => "IP".into(),
            Self::Registered(_) => "RID".into(),
        }
    }

    fn from_raw(raw: Raw) -> Option<Self> {
        let ascii = || Raw::new(tag::IA5, &raw.contents[..]).text();
        match raw.tag {
            OTHER => match &raw.parts::<Raw>().ok()?[..] {
                [kind @ Raw { tag: tag::OID, .. }, value @ Raw { tag: OTHER, .. }] => {
                    let value = Raw::from_der(&value.contents).ok()?;
                    Some(Self::Other(Oid::from_contents(&kind.contents)?, value))
                }
                _ => None,
            },
            EMAIL => ascii().map(Self::Email),
            DNS => ascii().map(Self::Dns),
            DIRECTORY => Name::from_der(&raw.contents).ok().map(Self::Directory),
            URI => ascii().map(Self::Uri),
            IP => Some(Self::Ip(raw.contents)),
            REGISTERED => Oid::from_contents(&raw.contents).map(Self::Registered),
            _ => None,
        }
    }

    fn to_raw(&self) -> der::Result<Raw> {
        Ok(match self {
            Self::Other(kind, value) => {
                let value = Raw::new(OTHER, value.to_der()?);
                Raw::new(OTHER, [kind.to_der()?, value.to_der()?].concat())
            }
            Self::Email(text) => Raw::new(EMAIL, &**text),
            Self::Dns(text) => Raw::new(DNS, &**text),
            Self::Directory(name) => Raw::new(DIRECTORY, name.to_der()?),
            Self::Uri(text) => Raw::new(URI, &**text),
            Self::Ip(bytes) => Raw::new(IP, &bytes[..]),
            Self::Registered(id) => {
                let mut contents = Vec::new();
                id.encode_value(&mut contents)?;
                Raw::new(REGISTERED, contents)
            }
        })
    }
}

impl<'a> Decode<'a> for GeneralName {
    type Error = der::Error;

    fn decode<R: Reader<'a>>(reader: &mut R) -> der::Result<Self> {
        Self::from_raw(Raw::decode(reader)?).ok_or_else(|| reader.error(der::ErrorKind::Failed))
    }
}

impl Encode for GeneralName {
    fn encoded_len(&self) -> der::Result<Length> {
        self.to_raw()?.encoded_len()
    }

    fn encode(&self, writer: &mut impl Writer) -> der::Result<()> {
        self.to_raw()?.encode(writer)
    }
}

/// No value can pass for the end of one name and the start of another.
impl fmt::Display for GeneralName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = match self {
            Self::Other(_, value) => {
                value.text().map_or_else(|| outline(value), |text| word(&text))
            }
            Self::Email(text) | Self::Dns(text) | Self::Uri(text) => word(text),
            Self::Directory(name) => format!("\"{name}\""),
            Self::Ip(bytes) => address_or_network(bytes),
            Self::Registered(id) => id.to_string(),
        };
        formatter.pad(&format!("{}:{value}", self.label()))
    }
}

pub fn list<'a>(names: impl IntoIterator<Item = &'a GeneralName>) -> String {
    Vec::from_iter(names.into_iter().map(GeneralName::to_string)).join(", ")
}

/// A value of any type, with all that is in it.
pub fn outline(value: &Raw) -> String {
    outline_at(value, 0)
}

fn outline_at(value: &Raw, depth: usize) -> String {
    let digits = || base16ct::lower::encode_string(&value.contents);
    let number = match value.tag & tag::CONTEXT {
        0 => String::new(),
        _ => format!("[{}] ", value.tag & tag::NUMBER),
    };
    if value.tag & tag::CONSTRUCTED != 0
        && depth < MAX_DEPTH
        && let Ok(parts) = value.parts::<Raw>()
    {
        let parts = Vec::from_iter(parts.iter().map(|part| outline_at(part, depth + 1)));
        return format!("{number}{{{}}}", parts.join(", "));
    }
    match (value.tag, value.text()) {
        (_, Some(text)) => format!("{text:?}"),
        (tag::OID, _) if let Some(id) = Oid::from_contents(&value.contents) => id.to_string(),
        (tag::NULL, _) if value.contents.is_empty() => "nothing".into(),
        (tag::BOOLEAN, _) if let [byte] = value.contents[..] => (byte != 0).to_string(),
        (tag::INTEGER, _) => format!("0x{}", digits()),
        _ => format!("{number}#{}", digits()),
    }
}

/// `text` as it is if it is one plain word, and else in quotes.
fn word(text: &str) -> String {
    let is_plain = |c: char| !c.is_whitespace() && !c.is_control() && !",\"\\[]".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) { text.into() } else { format!("{text:?}") }
}

pub fn octets(address: IpAddr) -> Vec<u8> {
    match address {
        IpAddr::V4(address) => address.octets().to_vec(),
        IpAddr::V6(address) => address.octets().to_vec(),
    }
}

fn address_or_network(bytes: &[u8]) -> String {
    let address = |bytes: &[u8]| {
        let short = <[u8; 4]>::try_from(bytes).map(IpAddr::from);
        short.or_else(|_| <[u8; 16]>::try_from(bytes).map(IpAddr::from)).ok()
    };
    let (base, mask) = bytes.split_at(bytes.len() / 2);
    let ones: usize = mask.iter().map(|byte| byte.count_ones() as usize).sum();
    match (address(bytes), address(base).zip(address(mask))) {
        (Some(address), _) => address.to_string(),
        (_, Some((base, _))) if mask == prefix_mask(ones, mask.len()) => format!("{base}/{ones}"),
        (_, Some((base, mask))) => format!("{base}/{mask}"),
        _ => format!("#{}", base16ct::lower::encode_string(bytes)),
    }
}

/// `length` bytes that start with `ones` set bits.
pub fn prefix_mask(ones: usize, length: usize) -> Vec<u8> {
    (0..length).map(|index| (0xff00u16 >> ones.saturating_sub(8 * index).min(8)) as u8).collect()
}
