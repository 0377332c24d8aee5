//! Numbers that were encrypted with Paillier.

use biprime_math::Nat;

use super::{Assembly, Description, Kind, Recognised, RequestKind, Subject, WARNING};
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
    fn name(&self) -> RequestKind {
        RequestKind::Paillier
    }

    fn describe(&self) -> Description {
        let what = "a Paillier number; check that it is the sum that you expect, not one entry";
        vec![
            ("decrypt", what.into()),
            ("ciphertext", fingerprint(&self.ciphertext.number())),
            (
                WARNING,
                "nothing proves its terms: one that is made from the others can show them".into(),
            ),
        ]
    }

    fn assemble(&self, assembly: &Assembly) -> Option<Result<Vec<u8>>> {
        let encoded = Nat::from_be_bytes(assembly.result);
        let number = number::decode(&encoded, self.exponent, &assembly.key.0.modulus);
        Some(number.map(|number| format!("{number}\n").into_bytes()))
    }
}
