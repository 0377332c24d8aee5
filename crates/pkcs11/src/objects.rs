//! A token's objects, section 4: the private key, the public key, and any certificates.

use biprime::service::Certificate;
use biprime::{Client, Usage};
use cryptoki_sys::*;

use crate::Result;
use crate::mechanism::key_mechanisms;

/// What a private key has, and does not show.
const SENSITIVE: [CK_ATTRIBUTE_TYPE; 6] = [
    CKA_PRIVATE_EXPONENT,
    CKA_PRIME_1,
    CKA_PRIME_2,
    CKA_EXPONENT_1,
    CKA_EXPONENT_2,
    CKA_COEFFICIENT,
];

/// The first entry for a type counts.
#[derive(Clone, Default)]
pub struct Object(Vec<(CK_ATTRIBUTE_TYPE, Vec<u8>)>);

impl Object {
    pub fn get(&self, kind: CK_ATTRIBUTE_TYPE) -> Result<&[u8]> {
        let found = self.0.iter().find(|(own, _)| *own == kind).map(|(_, value)| &value[..]);
        found.ok_or_else(|| match SENSITIVE.contains(&kind) && self.is_private_key() {
            true => CKR_ATTRIBUTE_SENSITIVE,
            false => CKR_ATTRIBUTE_TYPE_INVALID,
        })
    }

    pub fn is_private_key(&self) -> bool {
        self.get(CKA_CLASS) == Ok(&CKO_PRIVATE_KEY.to_ne_bytes())
    }

    fn bytes(mut self, kind: CK_ATTRIBUTE_TYPE, value: &[u8]) -> Self {
        self.0.push((kind, value.to_vec()));
        self
    }

    fn number(self, kind: CK_ATTRIBUTE_TYPE, value: CK_ULONG) -> Self {
        self.bytes(kind, &value.to_ne_bytes())
    }

    fn flags(self, value: bool, kinds: &[CK_ATTRIBUTE_TYPE]) -> Self {
        kinds.iter().fold(self, |object, &kind| object.bytes(kind, &[value.into()]))
    }
}

/// The keys and the first certificate have one identifier: the start of the key's fingerprint.
pub fn objects(config: &Client, needs_pin: bool) -> Vec<Object> {
    let record = config.record();
    let public = config.record().public_key();
    let id = base16ct::lower::decode_vec(&public.fingerprint()[..40]).unwrap_or_default();
    let stored = |class, label: &str, id: &[u8]| {
        Object::default()
            .number(CKA_CLASS, class)
            .bytes(CKA_LABEL, label.as_bytes())
            .bytes(CKA_ID, id)
            .bytes(CKA_START_DATE, &[])
            .bytes(CKA_END_DATE, &[])
            .flags(true, &[CKA_TOKEN])
            .flags(needs_pin && class == CKO_PRIVATE_KEY, &[CKA_PRIVATE])
            .flags(false, &[CKA_MODIFIABLE, CKA_COPYABLE, CKA_DESTROYABLE])
    };
    let signs = record.usage() == Usage::Sign;
    let was_never_whole = record.was_whole() != Some(true);
    let allowed: Vec<u8> = key_mechanisms(record).flat_map(CK_ULONG::to_ne_bytes).collect();
    let key = |class| {
        stored(class, config.label(), &id)
            .number(CKA_KEY_TYPE, CKK_RSA)
            .bytes(CKA_MODULUS, &public.modulus())
            .bytes(CKA_PUBLIC_EXPONENT, &public.exponent())
            .number(CKA_MODULUS_BITS, public.bits() as CK_ULONG)
            .bytes(CKA_PUBLIC_KEY_INFO, &public.to_der())
            .bytes(CKA_SUBJECT, config.certificates().first().map_or(&[], |own| &own.subject))
            .number(CKA_KEY_GEN_MECHANISM, CK_UNAVAILABLE_INFORMATION)
            .bytes(CKA_ALLOWED_MECHANISMS, &allowed)
            .flags(false, &[CKA_DERIVE, CKA_LOCAL])
    };
    let private = key(CKO_PRIVATE_KEY)
        .flags(signs, &[CKA_SIGN])
        .flags(!signs, &[CKA_DECRYPT])
        .flags(true, &[CKA_SENSITIVE])
        .flags(was_never_whole, &[CKA_ALWAYS_SENSITIVE, CKA_NEVER_EXTRACTABLE])
        .flags(
            false,
            &[
                CKA_EXTRACTABLE,
                CKA_SIGN_RECOVER,
                CKA_UNWRAP,
                CKA_WRAP_WITH_TRUSTED,
                CKA_ALWAYS_AUTHENTICATE,
            ],
        );
    let public = key(CKO_PUBLIC_KEY)
        .flags(signs, &[CKA_VERIFY])
        .flags(false, &[CKA_ENCRYPT, CKA_VERIFY_RECOVER, CKA_WRAP, CKA_TRUSTED]);
    let certificate = |(place, certificate): (u8, &Certificate)| {
        let own = match place {
            0 => stored(CKO_CERTIFICATE, config.label(), &id),
            _ => stored(
                CKO_CERTIFICATE,
                &format!("{} issuer {place}", config.label()),
                &[&id[..], &[place]].concat(),
            ),
        };
        own.number(CKA_CERTIFICATE_TYPE, CKC_X_509)
            .number(CKA_CERTIFICATE_CATEGORY, 0)
            .bytes(CKA_VALUE, &certificate.der)
            .bytes(CKA_SUBJECT, &certificate.subject)
            .bytes(CKA_ISSUER, &certificate.issuer)
            .bytes(CKA_SERIAL_NUMBER, &certificate.serial)
            .flags(false, &[CKA_TRUSTED])
    };
    [private, public].into_iter().chain((0..).zip(config.certificates()).map(certificate)).collect()
}
