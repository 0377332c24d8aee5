//! Who a party is: a secret identity, and the public card that goes with it.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use biprime_math::Seed;
use biprime_session::{SigningKey, VerifyingKey};
use pkcs8::der::EncodePem;
use pkcs8::der::asn1::OctetStringRef;
use pkcs8::{AlgorithmIdentifierRef, LineEnding, ObjectIdentifier, PrivateKeyInfoRef};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::document::{Document, Hex};
use crate::files::{self, Access, Staged};
use crate::{Error, Keyring, Protection, Result, ca};

const MAX_NAME: usize = 64;

/// A party's name, address and public key. It is handed to the other parties.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Card {
    name: String,
    address: Option<String>,
    pub(crate) key: VerifyingKey,
}

/// The secret key by which a party proves that it is the one on its card. Wiped on drop.
#[derive(Clone, Debug)]
pub struct Identity {
    card: Card,
    pub(crate) key: SigningKey,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CardFields {
    pub name: String,
    pub address: Option<String>,
    pub public_key: Hex,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct IdentityFields {
    card: CardFields,
    secret: Hex,
}

impl Document for CardFields {
    const KIND: &str = "card";
    const VERSION: u32 = 1;
}

impl Document for IdentityFields {
    const KIND: &str = "identity";
    const VERSION: u32 = 1;
}

impl Card {
    /// Reads a card's file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        files::parse(path.as_ref(), Self::from_bytes)
    }

    /// Reads the contents of a card's file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_fields(CardFields::from_json(bytes)?)
    }

    /// The contents of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.fields().to_json().to_vec()
    }

    /// The party's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The host and port at which the others reach it.
    pub fn address(&self) -> Option<&str> {
        self.address.as_deref()
    }

    /// Its Ed25519 public key, in hexadecimal.
    pub fn public_key(&self) -> String {
        base16ct::lower::encode_string(self.key.as_bytes())
    }

    pub(crate) fn new(name: &str, address: Option<&str>, key: VerifyingKey) -> Result<Self> {
        let is_plain =
            |c: char| !c.is_control() && (c == ' ' || !c.is_whitespace()) && !is_invisible(c);
        if name.is_empty()
            || name != name.trim()
            || name.chars().count() > MAX_NAME
            || !name.chars().all(is_plain)
        {
            return Err(Error::input(format!(
                "a name must be 1 to {MAX_NAME} visible characters on one line"
            )));
        }
        address.map(check_address).transpose()?;
        Ok(Self { name: name.to_owned(), address: address.map(str::to_owned), key })
    }

    pub(crate) fn member(&self) -> biprime_net::Member {
        biprime_net::Member {
            name: self.name.clone(),
            address: self.address.clone().unwrap_or_default(),
            key: self.key,
        }
    }

    pub(crate) fn without_address(&self) -> Self {
        Self { address: None, ..self.clone() }
    }

    pub(crate) fn fields(&self) -> CardFields {
        CardFields {
            name: self.name.clone(),
            address: self.address.clone(),
            public_key: Hex::bytes(self.key.as_bytes()),
        }
    }

    pub(crate) fn from_fields(fields: CardFields) -> Result<Self> {
        let key = VerifyingKey::from_bytes(&fields.public_key.0);
        let key = key.ok_or_else(|| Error::input("a party's public key is not a valid one"))?;
        Self::new(&fields.name, fields.address.as_deref(), key)
    }
}

impl Identity {
    /// A fresh identity. A party needs an `address`, such as `host.example:7001` or `[::1]:7001`.
    pub fn generate(name: &str, address: Option<&str>) -> Result<Self> {
        let key = SigningKey::new(&Seed::from_os().map_err(Error::no_randomness)?);
        Ok(Self { card: Card::new(name, address, key.verifying_key())?, key })
    }

    /// Reads an identity's file, which may be encrypted.
    pub fn load(path: impl AsRef<Path>, keyring: &Keyring) -> Result<Self> {
        keyring.parse(path.as_ref(), Self::from_bytes)
    }

    /// Reads the plain contents of an identity's file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let fields = IdentityFields::from_json(bytes)?;
        let card = Card::from_fields(fields.card)?;
        let key =
            fields.secret.0[..].try_into().map(|secret| SigningKey::new(&Seed::from_bytes(secret)));
        match key.ok().filter(|key| key.verifying_key() == card.key) {
            Some(key) => Ok(Self { card, key }),
            None => Err(Error::input("this identity is false: its secret is not that of its card")),
        }
    }

    /// The public part.
    pub fn card(&self) -> &Card {
        &self.card
    }

    /// A certificate and the secret key, in PEM, with which other HTTPS clients can be this party.
    pub fn to_pem(&self) -> Zeroizing<String> {
        // RFC 8410 wraps the key in an OCTET STRING of its own.
        let inner = Zeroizing::new([&[4, 32][..], self.key.as_bytes()].concat());
        let algorithm = AlgorithmIdentifierRef {
            oid: ObjectIdentifier::new_unwrap("1.3.101.112"),
            parameters: None,
        };
        let key = OctetStringRef::new(&inner)
            .and_then(|key| PrivateKeyInfoRef::new(algorithm, key).to_pem(LineEnding::LF));
        let key = Zeroizing::new(key.expect("its length is fixed"));
        Zeroizing::new(
            [&*ca::to_pem("CERTIFICATE", &biprime_net::https::certificate(&self.key)), &key]
                .concat(),
        )
    }

    /// Writes two new files, `stem` with `.identity` and with `.card` added. Returns their paths.
    pub fn save(&self, stem: impl AsRef<Path>, protection: &Protection) -> Result<Vec<PathBuf>> {
        let stem = stem.as_ref();
        if stem.file_name().is_none() || stem == Path::new("-") {
            return Err(Error::input(format!(
                "{}: two files cannot be named after this",
                stem.display()
            )));
        }
        let fields =
            IdentityFields { card: self.card.fields(), secret: Hex::bytes(self.key.as_bytes()) };
        let secret = protection.sealer()?.seal(fields.to_json());
        Staged::create_all(vec![
            Staged::new(&stem.with_added_extension("identity"), &secret, Access::Secret)?,
            Staged::new(
                &stem.with_added_extension("card"),
                &self.card.fields().to_json(),
                Access::Public,
            )?,
        ])
    }
}

/// Characters of no width, and those that reorder a line: with them two names could look alike.
fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}' | '\u{200e}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}')
}

/// Accepts a host name, an IPv4 address or a bracketed IPv6 address, with a port.
pub(crate) fn check_address(address: &str) -> Result<()> {
    let is_name = |host: &str| {
        (1..=253).contains(&host.len())
            && host.bytes().all(|c| c.is_ascii_alphanumeric() || b".-_".contains(&c))
    };
    let has_port = |port: &str| {
        port.bytes().all(|c| c.is_ascii_digit()) && port.parse::<u16>().is_ok_and(|port| port > 0)
    };
    match address.rsplit_once(':') {
        Some((host, port))
            if has_port(port) && (is_name(host) || address.parse::<SocketAddr>().is_ok()) =>
        {
            Ok(())
        }
        _ => Err(Error::input(format!(
            "'{address:.80}' is no host and port; write it like host.example:7001, 192.0.2.1:7001 or [2001:db8::1]:7001"
        ))),
    }
}
