//! The RSA key that signs in an OpenPGP secret key.

use pgp::composed::SignedSecretKey;
use pgp::packet::Signature;
use pgp::types::StringToKey;
use pgp::types::{KeyDetails, KeyVersion, Password, PlainSecretParams, PublicParams, SecretParams};
use zeroize::Zeroizing;

use super::{WholeKey, not_rsa};
use crate::error::{ErrorReason, Result};
use crate::key::openpgp::{current, fingerprint, read_one, rsa_key};
use crate::storage::encryption::Passphrases;

pub const ARMOR: &str = "-----BEGIN PGP PRIVATE KEY BLOCK";

/// Whether `bytes` start with a secret key's packet, with a header of either form.
pub fn is_binary(bytes: &[u8]) -> bool {
    matches!(bytes, [0x94..=0x96 | 0xc5, ..])
}

type Unlock<'a> = Box<dyn Fn(&Password) -> Option<Zeroizing<Vec<u8>>> + 'a>;

/// A primary key or a subkey that may sign.
struct Signer<'a> {
    public: &'a dyn KeyDetails,
    secret: &'a SecretParams,
    unlock: Unlock<'a>,
}

pub fn read(bytes: &[u8], passphrases: &Passphrases, name: &str) -> Result<WholeKey> {
    let whole: SignedSecretKey = read_one(bytes, "secret key")?;
    let Signer { public, secret, unlock } = only_signer(&whole)?;
    let key = rsa_key(public).ok_or_else(|| not_rsa(format!("{:?}", public.algorithm())))?;
    if public.version() != KeyVersion::V4 {
        return Err(ErrorReason::Unsupported.error("only OpenPGP keys of version 4 are supported"));
    }
    let exponent = match secret {
        SecretParams::Plain(_) => unlock(&Password::empty())
            .ok_or_else(|| ErrorReason::Damaged.error("this key is damaged"))?,
        SecretParams::Encrypted(_) => {
            passphrases.try_each(name, |passphrase| Ok(unlock(&passphrase.into())))?
        }
    };
    Ok(WholeKey {
        openpgp_created: Some(public.created_at().as_secs()),
        ..WholeKey::rsa(&key.modulus(), &key.exponent(), &exponent)?
    })
}

fn only_signer(whole: &SignedSecretKey) -> Result<Signer<'_>> {
    let may_sign = |signatures: &[Signature]| {
        current(signatures.iter()).is_some_and(|one| one.key_flags().sign())
    };
    let primary = &whole.primary_key;
    let mut signers = Vec::new();
    if whole
        .details
        .users
        .iter()
        .any(|user| user.signatures.iter().any(|one| one.key_flags().sign()))
        || may_sign(&whole.details.direct_signatures)
    {
        let unlock: Unlock = Box::new(|password| primary.unlock(password, exponent).ok()?.ok()?);
        signers.push(Signer { public: primary, secret: primary.secret_params(), unlock });
    }
    for subkey in whole.secret_subkeys.iter().filter(|subkey| may_sign(&subkey.signatures)) {
        let key = &subkey.key;
        let unlock: Unlock = Box::new(|password| key.unlock(password, exponent).ok()?.ok()?);
        signers.push(Signer { public: key, secret: key.secret_params(), unlock });
    }
    signers.retain(|signer| !is_stub(signer.secret));
    if signers.len() > 1 {
        let fingerprints: Vec<String> = signers.iter().map(|one| fingerprint(one.public)).collect();
        return Err(ErrorReason::Ambiguous.error(format!(
            "this holds several keys that sign: {}. Export just one, with \
             `gpg --export-secret-keys FINGERPRINT!` for the primary key, or \
             `gpg --export-secret-subkeys FINGERPRINT!`",
            fingerprints.join(", ")
        )));
    }
    signers.pop().ok_or_else(|| {
        ErrorReason::Unsupported.error("this holds the secret of no key that may sign")
    })
}

/// GnuPG writes these for a secret that was left out, or that is on a smart card.
fn is_stub(secret: &SecretParams) -> bool {
    let SecretParams::Encrypted(encrypted) = secret else { return false };
    use pgp::types::S2kParams::{Aead, Cfb, MalleableCfb};
    matches!(
        encrypted.string_to_key_params(),
        Aead { s2k, .. } | Cfb { s2k, .. } | MalleableCfb { s2k, .. }
            if matches!(s2k, StringToKey::Private { .. })
    )
}

fn exponent(
    _: &PublicParams,
    secret: &PlainSecretParams,
) -> pgp::errors::Result<Option<Zeroizing<Vec<u8>>>> {
    let PlainSecretParams::RSA(key) = secret else { return Ok(None) };
    let (d, ..) = &*Zeroizing::new(key.to_bytes()?);
    Ok(Some(d.clone().into()))
}
