//! OpenPGP certificates, which people call public keys: RFC 9580, section 10.1.

use std::path::Path;

use biprime_math::Nat;
use pgp::composed::{Deserializable, SignedPublicKey};
use pgp::crypto::public_key::PublicKeyAlgorithm;
use pgp::packet::{PublicKey as KeyPacket, Signature, SignatureType};
use pgp::ser::Serialize;
use pgp::types::RsaPublicParams;
use pgp::types::{
    ExpirationDuration, KeyDetails, KeyVersion, Mpi, PublicParams, SignedUser, Tag, Timestamp,
};

use super::{KeyRecord, PublicKey};
use crate::clock::{date, now};
use crate::error::{Error, ErrorReason, Result};
use crate::storage::{files, text};

/// An OpenPGP public key, with its user ids and its subkeys.
#[derive(Clone, Debug)]
pub struct PgpCertificate {
    pub(crate) inner: SignedPublicKey,
    /// What errors call it.
    name: String,
}

impl PgpCertificate {
    /// Reads a file that holds one public key, armored or not.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let name = files::name(path.as_ref());
        Ok(Self { name, ..files::parse(path.as_ref(), Self::from_bytes)? })
    }

    /// Reads the contents of such a file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Ok(Self { inner: read_one(bytes, "public key")?, name: "the OpenPGP key".into() })
    }

    /// The fingerprint of its primary key, in upper-case hexadecimal.
    pub fn fingerprint(&self) -> String {
        fingerprint(&self.inner)
    }

    /// Its primary key, which must be `key`, and must not be revoked.
    pub(crate) fn own_primary(&self, key: &PublicKey) -> Result<&KeyPacket> {
        let primary = &self.inner.primary_key;
        if !is_of(primary, key) {
            let is_subkey = self.inner.public_subkeys.iter().any(|subkey| is_of(subkey, key));
            return Err(self.refusal(
                ErrorReason::WrongKey,
                match is_subkey {
                    true => "the shared key is only a subkey here, and this takes the primary key",
                    false => "this is the OpenPGP key of another RSA key",
                },
            ));
        }
        self.expect_usable().map(|()| primary)
    }

    /// The primary key or subkey that is `key`, if a verifier would take its signature now.
    pub(crate) fn signer(&self, key: &PublicKey) -> Result<&dyn KeyDetails> {
        self.expect_usable()?;
        let primary = &self.inner.primary_key;
        let users = self.current_users().into_iter().map(|(_, binding)| binding);
        let bindings: Vec<&Signature> = users.chain(self.direct_signature()).collect();
        let latest = bindings.iter().max_by_key(|binding| binding.created());
        let latest = latest.ok_or_else(|| {
            self.refusal(ErrorReason::Damaged, "this key has no user id with a good signature")
        })?;
        self.expect_unexpired(primary, latest)?;
        let Some(subkey) = self.inner.public_subkeys.iter().find(|subkey| is_of(subkey, key))
        else {
            self.own_primary(key)?;
            return self.expect_signing(&bindings).map(|()| primary as _);
        };
        let is_good = |one: &&Signature| one.verify_subkey_binding(primary, &subkey.key).is_ok();
        let binding = current(subkey.signatures.iter().filter(is_good));
        let binding =
            binding.ok_or_else(|| self.refusal(ErrorReason::Expired, "this subkey is revoked"))?;
        self.expect_unexpired(subkey, binding)?;
        self.expect_signing(&[binding]).map(|()| subkey as _)
    }

    /// Each user id that is not revoked, with its latest good self-signature.
    pub(crate) fn current_users(&self) -> Vec<(&SignedUser, &Signature)> {
        let primary = &self.inner.primary_key;
        let users = self.inner.details.users.iter().filter_map(|user| {
            let is_good =
                |one: &&Signature| one.verify_certification(primary, Tag::UserId, &user.id).is_ok();
            Some((user, current(user.signatures.iter().filter(is_good))?))
        });
        users.collect()
    }

    /// The latest good signature of the primary key on itself.
    pub(crate) fn direct_signature(&self) -> Option<&Signature> {
        let is_good = |one: &&Signature| one.verify_key(&self.inner.primary_key).is_ok();
        current(self.inner.details.direct_signatures.iter().filter(is_good))
    }

    fn expect_usable(&self) -> Result<()> {
        let primary = &self.inner.primary_key;
        let revocations = &self.inner.details.revocation_signatures;
        if primary.version() != KeyVersion::V4 {
            Err(self.refusal(ErrorReason::Unsupported, "only keys of version 4 are supported"))
        } else if revocations.iter().any(|one| one.verify_key(primary).is_ok()) {
            Err(self.refusal(ErrorReason::Expired, "this key is revoked"))
        } else {
            Ok(())
        }
    }

    fn expect_unexpired(&self, key: &impl KeyDetails, binding: &Signature) -> Result<()> {
        let created = seconds(key.created_at());
        match binding.key_expiration_time().and_then(ExpirationDuration::as_secs) {
            Some(life) if created + u64::from(life) <= now() => Err(self
                .refusal(
                    ErrorReason::Expired,
                    &format!("this key expired at {}", date(created + u64::from(life))),
                )
                .hinting("see `pgp extend`")),
            _ if created > now() => Err(self.refusal(
                ErrorReason::InvalidInput,
                &format!(
                    "this key was made at {}, which this clock has not reached",
                    date(created)
                ),
            )),
            _ => Ok(()),
        }
    }

    fn expect_signing(&self, bindings: &[&Signature]) -> Result<()> {
        let may_sign = bindings.iter().any(|binding| binding.key_flags().sign());
        may_sign.then_some(()).ok_or_else(|| {
            self.refusal(ErrorReason::WrongUsage, "its key flags do not let this key sign")
        })
    }

    fn refusal(&self, reason: ErrorReason, text: &str) -> Error {
        reason.error(text).about(&self.name)
    }
}

impl KeyRecord {
    /// If this key was imported from OpenPGP, the fingerprint that it has there.
    pub fn openpgp_fingerprint(&self) -> Option<String> {
        let packet = key_packet(self, Timestamp::from_secs(self.openpgp_created()?)).ok()?;
        Some(fingerprint(&packet))
    }
}

pub(crate) fn key_packet(record: &KeyRecord, created: Timestamp) -> Result<KeyPacket> {
    let public = record.public_key();
    let build = || {
        let modulus = Mpi::from_slice(&public.modulus()).to_bytes()?;
        let exponent = Mpi::from_slice(&public.exponent()).to_bytes()?;
        let numbers = RsaPublicParams::try_from_reader(&[modulus, exponent].concat()[..])?;
        KeyPacket::new(
            KeyVersion::V4,
            PublicKeyAlgorithm::RSA,
            created,
            None,
            PublicParams::RSA(numbers),
        )
    };
    build().map_err(pgp_error)
}

/// The latest of `signatures`, unless that is a revocation.
pub(crate) fn current<'a>(
    signatures: impl Iterator<Item = &'a Signature>,
) -> Option<&'a Signature> {
    use SignatureType::{CertRevocation, SubkeyRevocation};
    let latest = signatures.max_by_key(|one| one.created());
    latest.filter(|one| !matches!(one.typ(), Some(CertRevocation | SubkeyRevocation)))
}

/// The one key in a file.
pub(crate) fn read_one<T: Deserializable>(bytes: &[u8], what: &str) -> Result<T> {
    let text = text::decode(bytes);
    let armored = text.find("-----BEGIN PGP ").map(|start| &text.as_bytes()[start..]);
    // The library's own message could quote a secret.
    let unreadable = || {
        ErrorReason::WrongKindOfFile
            .error(format!("this is not an OpenPGP {what}, or it is damaged"))
    };
    let (keys, _) = T::from_reader_many(armored.unwrap_or(bytes)).map_err(|_| unreadable())?;
    let mut keys = keys.collect::<pgp::errors::Result<Vec<T>>>().map_err(|_| unreadable())?;
    if keys.len() > 1 || text.matches("-----BEGIN PGP ").count() > 1 {
        return Err(
            ErrorReason::Ambiguous.error("this holds several OpenPGP keys; export just one")
        );
    }
    keys.pop().ok_or_else(unreadable)
}

/// The RSA key in a packet, if it holds one.
pub(crate) fn rsa_key(packet: &(impl KeyDetails + ?Sized)) -> Option<PublicKey> {
    let PublicParams::RSA(parameters) = packet.public_params() else { return None };
    let numbers = &mut &parameters.to_bytes().ok()?[..];
    let mut next = || Some(Nat::from_be_bytes(Mpi::try_from_reader(&mut *numbers).ok()?.as_ref()));
    PublicKey::new(&next()?, &next()?).ok()
}

pub(crate) fn fingerprint(key: &(impl KeyDetails + ?Sized)) -> String {
    base16ct::upper::encode_string(key.fingerprint().as_bytes())
}

pub(crate) fn seconds(time: Timestamp) -> u64 {
    time.as_secs().into()
}

pub(crate) fn pgp_error(cause: pgp::errors::Error) -> Error {
    ErrorReason::InvalidInput.error(format!("OpenPGP cannot hold this: {cause}"))
}

fn is_of(packet: &impl KeyDetails, key: &PublicKey) -> bool {
    rsa_key(packet).as_ref() == Some(key)
}
