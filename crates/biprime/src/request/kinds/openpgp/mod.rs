//! OpenPGP signatures: RFC 9580, section 5.2. What is signed is a file or a key, then the
//! signature's own fields, and then their length.

mod document;
mod fields;
mod key;
mod self_signatures;

pub use self_signatures::{PgpKeyOptions, PgpRevocation};

use self::fields::Fields;
use super::{Recognised, Subject};

pub fn recognise(subject: Subject) -> Option<Recognised> {
    let signed = subject.signed()?;
    match Fields::split(signed.bytes) {
        Some((file, fields)) if fields.is_of_a_file() => {
            Some(Box::new(document::Document { file, fields }))
        }
        Some((keys, fields)) => {
            Some(Box::new(key::KeySignature { keys, fields: Some(fields), own: signed.key }))
        }
        // Version 3 appends only a type and a time, so just its signatures of keys can be told.
        None => matches!(signed.bytes, [0x99, _, _, 2..=4, ..]).then(|| {
            Box::new(key::KeySignature { keys: signed.bytes, fields: None, own: signed.key }) as _
        }),
    }
}
