//! Splitting a key that exists already. This machine sees it whole, and the record says so.

use std::path::Path;

use biprime_math::Nat;
use biprime_threshold::{Committee, Dealing, Kind};
use pkcs1::der::Decode;
use pkcs1::{RsaPrivateKeyRef, UintRef};
use pkcs8::{EncryptedPrivateKeyInfoRef, PrivateKeyInfoRef};
use serde_json::Value;
use zeroize::Zeroizing;

use crate::files::{self, text};
use crate::record::MAX_BITS;
use crate::{Error, KeyOptions, KeyRecord, Keyring, NewKey, PublicKey, Result, Share, Usage, jose};

/// Splits the private key in a file among `parties`.
///
/// It may be PKCS #1 or PKCS #8, also encrypted, in PEM or DER; a JWK; or python-paillier's JSON. Of
/// `options`, all but the length and the method count. Any quorum from 2 to `parties` will do.
pub fn import(
    path: impl AsRef<Path>,
    keyring: &Keyring,
    parties: usize,
    options: &KeyOptions,
) -> Result<NewKey> {
    let (path, committee) = (path.as_ref(), options.committee(parties)?);
    keyring.parse(path, |bytes| {
        let (public, kind, secret) = read_key(bytes, keyring, &files::name(path))?;
        let (bits, is_paillier) = (public.bits(), kind != Kind::Rsa);
        if bits < 2048 && !options.insecure_size {
            return Err(Error::input(format!(
                "a key of {bits} bits is too short to be safe; for a trial, add --insecure-size"
            )));
        } else if bits > if is_paillier { MAX_BITS / 2 } else { MAX_BITS } {
            return Err(Error::input(format!(
                "the limit is {MAX_BITS} bits, and half that for Paillier"
            )));
        } else if is_paillier != (options.usage == Usage::Paillier) {
            return Err(Error::input(
                "--usage paillier is for python-paillier's keys, and they need it",
            ));
        }
        expect_suitable(committee, &public)?;

        let mut rng = crate::secret_rng()?;
        let dealing = Dealing::new(public.0, kind, committee, &mut crate::secret_rng()?);
        let split = (secret.bits() <= bits * (1 + usize::from(is_paillier)))
            .then(|| dealing.split(&secret, &mut rng));
        let (key, shares) = split.flatten().ok_or_else(|| {
            Error::input("this key is damaged: its private part does not fit its public part")
        })?;
        let record = KeyRecord::new(key, options.usage, None, options.refuse_digests);
        let shares = shares.into_iter().map(|share| Share::new(record.clone(), share)).collect();
        Ok(NewKey {
            record,
            shares,
            ceremony: None,
            files: Vec::new(),
            releases: Vec::new(),
            report: Default::default(),
        })
    })
}

pub(crate) fn expect_suitable(committee: Committee, public: &PublicKey) -> Result<()> {
    if committee.suits(&public.0.exponent) {
        return Ok(());
    }
    Err(Error::input(format!(
        "the public exponent {} has a prime factor of at most {}, the number of parties, so their partials \
         could not be combined; take fewer parties than its least prime factor",
        public.0.exponent.to_decimal_vartime(),
        committee.parties
    )))
}

/// The public key, what its secret exponent does, and that exponent.
fn read_key(bytes: &[u8], keyring: &Keyring, name: &str) -> Result<(PublicKey, Kind, Nat)> {
    let text = text::decode(bytes);
    if let Ok(json) = serde_json::from_str::<Value>(&text) {
        let key =
            json["keys"].as_array().filter(|keys| keys.len() == 1).map_or(&json, |keys| &keys[0]);
        return match key["kty"].as_str() {
            Some("RSA") => Ok((
                PublicKey::new(&jose::number(key, "n")?, &jose::number(key, "e")?)?,
                Kind::Rsa,
                jose::number(key, "d")?,
            )),
            Some("DAJ") => crate::paillier::read_private(key),
            _ => Err(Error::input("this JSON is not one RSA or Paillier key")),
        };
    }
    if text.contains("Proc-Type: 4,ENCRYPTED") {
        return Err(Error::input(
            "this has OpenSSL's old encryption; convert it with `openssl pkcs8 -topk8`",
        ));
    }
    let mut der = Zeroizing::new(text::der(bytes, "PRIVATE KEY")?);
    if let Ok(encrypted) = EncryptedPrivateKeyInfoRef::from_der(&der) {
        let stretching = encrypted.encryption_algorithm.pbes2().map(|scheme| &scheme.kdf);
        let blocks = stretching.and_then(|kdf| kdf.scrypt()).map(|s| {
            u128::from(s.cost_parameter) * u128::from(s.block_size) * u128::from(s.parallelization)
        });
        let iterations =
            stretching.and_then(|kdf| kdf.pbkdf2()).map(|pbkdf2| pbkdf2.iteration_count);
        if blocks > Some(1 << 23) || iterations > Some(20_000_000) {
            return Err(Error::input(
                "its passphrase would take over 1 GiB, or 20 million iterations, to stretch",
            ));
        }
        let open =
            |passphrase: &str| Ok(encrypted.decrypt(passphrase).ok().map(|plain| plain.to_bytes()));
        der = keyring.try_passphrases(name, open)?;
    }
    let inner = match PrivateKeyInfoRef::from_der(&der) {
        Ok(info) if info.algorithm.oid == pkcs1::ALGORITHM_OID => info.private_key.as_bytes(),
        Ok(_) => return Err(Error::input("this is a private key, but not a plain RSA key")),
        Err(_) => &der,
    };
    let key = RsaPrivateKeyRef::from_der(inner)
        .map_err(|_| Error::input("this is not an RSA private key in a form that can be read"))?;
    let number = |integer: UintRef| Nat::from_be_bytes(integer.as_bytes());
    Ok((
        PublicKey::new(&number(key.modulus), &number(key.public_exponent))?,
        Kind::Rsa,
        number(key.private_exponent),
    ))
}
