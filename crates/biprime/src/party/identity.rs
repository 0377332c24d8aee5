//! A party's secret signing key, `NAME.identity`.

use std::path::{Path, PathBuf};

use biprime_math::Seed;
use biprime_session::SigningKey;
use der::EncodePem;
use der::asn1::OctetStringRef;
use pkcs8::{AlgorithmIdentifierRef, LineEnding, ObjectIdentifier, PrivateKeyInfoRef};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use super::Card;
use super::card::CardFields;
use crate::error::{ErrorReason, Result};
use crate::random::secret_seed;
use crate::storage::document::Document;
use crate::storage::files::{Access, Staged};
use crate::storage::hex::Hex;
use crate::storage::{Keyring, Protection, pem};

/// The secret key by which a party proves that it is the one on its card. Wiped on drop.
#[derive(Clone, Debug)]
pub struct Identity {
    card: Card,
    pub(crate) key: SigningKey,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct IdentityFields {
    card: CardFields,
    secret: Hex,
}

impl Document for IdentityFields {
    const KIND: &str = "identity";
    const VERSION: u32 = 1;
}

impl Identity {
    /// A fresh identity. A party needs an `address`, such as `host.example:7001` or `[::1]:7001`.
    pub fn generate(name: &str, address: Option<&str>) -> Result<Self> {
        let key = SigningKey::new(&secret_seed()?);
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
            None => Err(ErrorReason::Damaged
                .error("this identity is false: its secret is not that of its card")),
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
            [&*pem::encode("CERTIFICATE", &biprime_net::https::certificate(&self.key)), &key]
                .concat(),
        )
    }

    /// Writes two new files, `stem` with `.identity` and with `.card` added. Returns their paths.
    pub fn save(&self, stem: impl AsRef<Path>, protection: &Protection) -> Result<Vec<PathBuf>> {
        let stem = stem.as_ref();
        if stem.file_name().is_none() || stem == Path::new("-") {
            return Err(ErrorReason::InvalidInput
                .error(format!("{}: two files cannot be named after this", stem.display())));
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
