//! Paillier encryption, in the JSON of python-paillier.
//!
//! Nothing proves that a ciphertext is in any range, or is its sender's own. For votes and for sums
//! among people who may cheat, use a [tally](crate::tally).
//!
//! ```
//! use biprime::paillier::PaillierKey;
//! use biprime::{KeyOptions, Local, Quorum, Request, Usage};
//!
//! let options = KeyOptions::default().usage(Usage::Paillier).bits(512).insecure_size(true);
//! let key = Local::new(3).generate(&options, drop)?;
//!
//! let public = PaillierKey::of(&key.record)?;
//! let sum = public.add(&public.encrypt("40")?, &public.encrypt("2")?)?;
//!
//! let request = Request::paillier(&key.record, &sum)?;
//! assert_eq!(*Quorum::from_shares(key.shares)?.perform(&request)?.bytes, b"42\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::path::Path;

use biprime_math::{Kernel, Nat};
use serde_json::{Value, json};

use crate::error::{ErrorReason, Result};
use crate::key::paillier::number::{self, Encoded};
use crate::key::paillier::{fingerprint, public_json, with_modulus};
use crate::key::{KeyRecord, PublicKey, Usage, jwk};
use crate::random::secret_rng;
use crate::request::Request;
use crate::request::job::Job;
use crate::storage::hex::Hex;
use crate::storage::recognise::kind_of;
use crate::storage::{files, text};

/// A public key, under which numbers can be added while they are encrypted.
#[derive(Clone, Debug)]
pub struct PaillierKey(PublicKey);

/// An encrypted number.
#[derive(Clone, Debug)]
pub struct Ciphertext {
    value: Nat,
    exponent: i32,
    /// The fingerprint of its key. python-paillier's files have none.
    key: Option<String>,
}

impl PaillierKey {
    /// The key of a record whose usage is Paillier.
    pub fn of(record: &KeyRecord) -> Result<Self> {
        record.expect_usage(Usage::Paillier).map(|()| Self(record.public_key()))
    }

    /// Reads a key record, or a public key of python-paillier.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        files::parse(path.as_ref(), Self::from_bytes)
    }

    /// Reads the contents of such a file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        match (kind_of(&text::decode(bytes)), read_json(bytes)) {
            (Some(_), _) => Self::of(&KeyRecord::from_bytes(bytes)?),
            (None, key) if key["kty"] == "DAJ" => with_modulus(&jwk::number(&key, "n")?).map(Self),
            _ => Err(ErrorReason::WrongKindOfFile
                .error("this is neither a key record nor a Paillier public key")),
        }
    }

    /// The modulus, big-endian.
    pub fn modulus(&self) -> Vec<u8> {
        self.0.modulus()
    }

    /// Its file as a public key of python-paillier.
    pub fn to_bytes(&self) -> Vec<u8> {
        format!("{:#}\n", public_json(&self.0)).into_bytes()
    }

    /// Encrypts a decimal number, which may be negative or have up to 20 places after the point.
    pub fn encrypt(&self, number: &str) -> Result<Ciphertext> {
        self.encrypt_encoded(&number::encode(number, &self.0.0.modulus)?)
    }

    /// Encrypts any finite `number`, so that it decrypts to the same `f64`.
    pub fn encrypt_float(&self, number: f64) -> Result<Ciphertext> {
        self.encrypt_encoded(&number::encode_float(number, &self.0.0.modulus)?)
    }

    /// Reads a ciphertext's file. If it [names no key](Ciphertext::key), only its range can be checked.
    pub fn load_ciphertext(&self, path: impl AsRef<Path>) -> Result<Ciphertext> {
        files::parse(path.as_ref(), |bytes| self.read_ciphertext(bytes))
    }

    /// Reads the contents of a ciphertext's file.
    pub fn read_ciphertext(&self, bytes: &[u8]) -> Result<Ciphertext> {
        let json = read_json(bytes);
        let digits = json["v"].as_str().filter(|digits| digits.len() < 10_000);
        let fits = |exponent: &i64| exponent.unsigned_abs() <= number::MAX_EXPONENT as u64;
        let (value, exponent) = (digits.and_then(Nat::from_decimal_vartime))
            .zip(json["e"].as_i64().filter(fits))
            .ok_or_else(|| {
                ErrorReason::WrongKindOfFile.error("this is not a Paillier ciphertext")
            })?;
        let ciphertext = Ciphertext {
            value,
            exponent: exponent as i32,
            key: json["key"].as_str().map(str::to_owned),
        };
        self.expect_own(&ciphertext).map(|()| ciphertext)
    }

    /// The sum. Anyone who adds the same ciphertexts gets the same one, and so can check it.
    pub fn add(&self, left: &Ciphertext, right: &Ciphertext) -> Result<Ciphertext> {
        let ring = self.0.0.paillier_ring();
        let exponent = left.exponent.min(right.exponent);
        let align = |term: &Ciphertext| {
            let factor = Nat::power_of_two(4 * term.exponent.abs_diff(exponent) as usize);
            // Half the bits are left for the whole part, however many terms are added.
            let places = 4 * exponent.unsigned_abs() as usize;
            if !factor.is_one() && 2 * places.max(factor.bits()) > self.0.bits() {
                return Err(ErrorReason::WouldOverflow
                    .error("the numbers' exponents are so far apart that the sum would overflow"));
            }
            self.expect_own(term).map(|()| ring.pow_vartime(&term.value, &factor))
        };
        Ok(self.own(ring.product(&align(left)?, &align(right)?), exponent))
    }

    /// The product with a decimal `factor`, freshly randomised so that it does not show the factor.
    pub fn scale(&self, ciphertext: &Ciphertext, factor: &str) -> Result<Ciphertext> {
        self.scale_encoded(ciphertext, &number::encode(factor, &self.0.0.modulus)?)
    }

    /// The same with any finite `factor`.
    pub fn scale_float(&self, ciphertext: &Ciphertext, factor: f64) -> Result<Ciphertext> {
        self.scale_encoded(ciphertext, &number::encode_float(factor, &self.0.0.modulus)?)
    }

    /// The product with the reciprocal of a decimal `divisor`, which is taken to 128 bits.
    pub fn divide(&self, ciphertext: &Ciphertext, divisor: &str) -> Result<Ciphertext> {
        self.scale_encoded(ciphertext, &number::encode(divisor, &self.0.0.modulus)?.reciprocal()?)
    }

    /// The same with any finite `divisor`.
    pub fn divide_float(&self, ciphertext: &Ciphertext, divisor: f64) -> Result<Ciphertext> {
        self.scale_encoded(
            ciphertext,
            &number::encode_float(divisor, &self.0.0.modulus)?.reciprocal()?,
        )
    }

    fn encrypt_encoded(&self, number: &Encoded) -> Result<Ciphertext> {
        let public = &self.0.0;
        let value = public.paillier_encrypt(&number.residue(&public.modulus), &mut secret_rng()?);
        Ok(self.own(value, number.exponent))
    }

    fn scale_encoded(&self, ciphertext: &Ciphertext, factor: &Encoded) -> Result<Ciphertext> {
        let public = &self.0.0;
        let ring = self.0.0.paillier_ring();
        let exponent = ciphertext.exponent + factor.exponent;
        if 4 * exponent.unsigned_abs() as usize >= public.modulus.bits() - 2 {
            return Err(ErrorReason::WouldOverflow.error(
                "the product would have more places than this key has room for, and overflow",
            ));
        }
        self.expect_own(ciphertext)?;
        let power = factor.residue(&public.modulus);
        let product = Kernel::chosen().power(&ciphertext.value, &power, ring.modulus());
        let zero = public.paillier_encrypt(&Nat::from(0), &mut secret_rng()?);
        Ok(self.own(ring.product(&product, &zero), exponent))
    }

    fn own(&self, value: Nat, exponent: i32) -> Ciphertext {
        Ciphertext { value, exponent, key: Some(self.0.fingerprint()) }
    }

    fn expect_own(&self, ciphertext: &Ciphertext) -> Result<()> {
        if let Some(key) = ciphertext.key().filter(|key| *key != self.0.fingerprint()) {
            return Err(ErrorReason::WrongKey
                .error(format!("this is a ciphertext of another key, {key:.64}")));
        }
        let public = &self.0.0;
        let is_unit = ciphertext.value < *public.paillier_ring().modulus()
            && ciphertext.value.jacobi_vartime(&public.modulus) != 0;
        is_unit
            .then_some(())
            .ok_or_else(|| ErrorReason::WrongKey.error("this is no ciphertext of this key"))
    }
}

impl Ciphertext {
    /// The residue modulo the square of the modulus, big-endian.
    pub fn value(&self) -> Vec<u8> {
        self.value.to_be_bytes_vartime().to_vec()
    }

    /// The number is what the residue holds, times 16 to this.
    pub fn exponent(&self) -> i32 {
        self.exponent
    }

    /// The fingerprint of the key that it names. One from python-paillier names none.
    pub fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    /// The contents of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut json = json!({ "v": self.value.to_decimal_vartime(), "e": self.exponent });
        self.key().into_iter().for_each(|key| json["key"] = key.into());
        format!("{json}\n").into_bytes()
    }

    /// What a holder is shown of it when asked to decrypt: the SHA-256 of its decimal digits.
    pub fn fingerprint(&self) -> String {
        fingerprint(&self.value)
    }
}

impl Request {
    /// To decrypt a Paillier number.
    pub fn paillier(record: &KeyRecord, ciphertext: &Ciphertext) -> Result<Self> {
        let key = PaillierKey::of(record)?;
        ciphertext.key().map(|_| key.expect_own(ciphertext)).transpose()?;
        Self::new(
            record,
            Job::Paillier {
                ciphertext: Hex::public(&ciphertext.value),
                exponent: ciphertext.exponent,
            },
        )
    }
}

fn read_json(bytes: &[u8]) -> Value {
    serde_json::from_str(&text::decode(bytes)).unwrap_or_default()
}
