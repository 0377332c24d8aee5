//! Numbers that were encrypted with Paillier.

use biprime_math::Nat;

use super::{Description, Kind, RawKey, Recognised, Subject};
use crate::error::Result;
use crate::key::paillier::{fingerprint, number};
use crate::request::job::Job;
use crate::storage::hex::Hex;

struct Number<'a> {
    ciphertext: &'a Hex,
    exponent: i32,
}

pub fn recognise(subject: Subject) -> Option<Recognised> {
    let Subject::Ciphertext(Job::Paillier { ciphertext, exponent }) = subject else { return None };
    Some(Box::new(Number { ciphertext, exponent: *exponent }))
}

impl Kind for Number<'_> {
    fn describe(&self) -> Description {
        let what = "a Paillier number; check that it is the sum that you expect, not one entry";
        vec![("decrypt", what.into()), ("ciphertext", fingerprint(&self.ciphertext.number()))]
    }

    fn assemble(&self, result: &[u8], key: &RawKey) -> Result<Vec<u8>> {
        let number = number::decode(&Nat::from_be_bytes(result), self.exponent, &key.modulus)?;
        Ok(format!("{number}\n").into_bytes())
    }
}
