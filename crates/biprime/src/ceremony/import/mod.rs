//! Splitting a key that exists already. This machine sees it whole, and the record says so.

mod asn1;
mod forms;
mod jwk;
mod openpgp;
mod pbe;
mod pkcs12;
mod unencrypted;

use std::path::Path;

use biprime_math::Nat;
use biprime_threshold::{Committee, Dealing, Kind};

use super::{KeyOptions, NewKey};
use crate::error::{Error, ErrorReason, Result};
use crate::key::record::MAX_BITS;
use crate::key::{KeyRecord, PublicKey, Share};
use crate::random::secret_rng;
use crate::storage::{Keyring, files};

/// Splits the private key in a file among `parties`.
///
/// It may be PKCS #1, PKCS #8, PKCS #12, OpenSSH's format or OpenPGP's, also encrypted; a JWK; or
/// python-paillier's JSON. Of `options`, all but the length and the method count. Any quorum from 2
/// to `parties` will do. A JWK that names its use decides the usage, unless `options` does, and then
/// the two must agree.
pub fn import(
    path: impl AsRef<Path>,
    keyring: &Keyring,
    parties: usize,
    options: &KeyOptions,
) -> Result<NewKey> {
    let path = path.as_ref();
    let committee = options.committee(parties)?;
    keyring.parse(path, |bytes| {
        let WholeKey { public, kind, secret, purpose, openpgp_created } =
            forms::read(bytes, &keyring.passphrases, &files::name(path))?;
        let options = options.clone().usage(purpose.decide(options.chosen_usage())?);
        let bits = public.bits();
        let is_paillier = kind != Kind::Rsa;
        if bits < 2048 && !options.insecure_size {
            return Err(ErrorReason::InsecureSize
                .error(format!("a key of {bits} bits is too short to be safe"))
                .hinting("for a trial, allow that[insecure_size]"));
        } else if bits > if is_paillier { MAX_BITS / 2 } else { MAX_BITS } {
            return Err(ErrorReason::OverLimit
                .error(format!("the limit is {MAX_BITS} bits, and half that for Paillier")));
        } else if is_paillier && !options.usage.is_paillier() {
            return Err(ErrorReason::WrongUsage
                .error("this is a Paillier key, which takes the usage paillier or tally")
                .hinting("choose one[usage=paillier]"));
        } else if !is_paillier && options.usage.is_paillier() {
            return Err(ErrorReason::WrongUsage
                .error("this is an RSA key, which takes the usage sign or decrypt")
                .hinting("choose one[usage=decrypt]"));
        }
        expect_suitable(committee, &public)?;

        let mut rng = secret_rng()?;
        let dealing = Dealing::new(public.0, kind, committee, &mut secret_rng()?);
        let split = (secret.bits() <= bits * (1 + usize::from(is_paillier)))
            .then(|| dealing.split(&secret, &mut rng));
        let (key, shares) = split.flatten().ok_or_else(|| {
            ErrorReason::Damaged
                .error("this key is damaged: its private part does not fit its public part")
        })?;
        let record = KeyRecord::new(key, options.usage, None, options.refuse_digests)
            .with_openpgp_created(openpgp_created);
        let shares = shares.into_iter().map(|share| Share::new(record.clone(), share)).collect();
        Ok(NewKey::new(record, shares, Default::default()))
    })
}

/// What a file says of its private key.
struct WholeKey {
    public: PublicKey,
    kind: Kind,
    secret: Nat,
    purpose: jwk::Purpose,
    openpgp_created: Option<u32>,
}

impl WholeKey {
    /// From big-endian numbers.
    fn rsa(modulus: &[u8], exponent: &[u8], secret: &[u8]) -> Result<Self> {
        Ok(Self {
            public: PublicKey::new(&Nat::from_be_bytes(modulus), &Nat::from_be_bytes(exponent))?,
            kind: Kind::Rsa,
            secret: Nat::from_be_bytes(secret),
            purpose: jwk::Purpose::default(),
            openpgp_created: None,
        })
    }
}

fn not_rsa(algorithm: impl std::fmt::Display) -> Error {
    ErrorReason::Unsupported
        .error(format!("this key's type is {algorithm:.60}, and only RSA keys can be split"))
}

fn only_public() -> Error {
    ErrorReason::WrongKindOfFile
        .error("this is only a public key; give the file of its private key")
}

pub(crate) fn expect_suitable(committee: Committee, public: &PublicKey) -> Result<()> {
    if committee.suits(&public.0.exponent) {
        return Ok(());
    }
    Err(ErrorReason::Unsupported.error(format!(
        "the public exponent {} has a prime factor of at most {}, the number of parties, so their partials \
         could not be combined; take fewer parties than its least prime factor",
        public.0.exponent.to_decimal_vartime(),
        committee.parties
    )))
}
