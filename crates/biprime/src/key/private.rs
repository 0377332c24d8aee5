//! A whole private key in the form that other programs read.

use biprime_math::Nat;
use biprime_threshold::{PrivateKey, PublicKey};
use der::asn1::OctetStringRef;
use der::{SecretDocument, pem::LineEnding};
use pkcs1::{RsaPrivateKeyRef, UintRef};
use pkcs8::PrivateKeyInfoRef;
use zeroize::Zeroizing;

/// PKCS #8, unencrypted, in PEM.
pub fn to_pem(public: &PublicKey, key: &PrivateKey) -> Zeroizing<String> {
    let PrivateKey { d, p, q, d_mod_p, d_mod_q, q_inverse } = key;
    let numbers: [&Nat; 8] =
        [&public.modulus, &public.exponent, d, p, q, d_mod_p, d_mod_q, q_inverse];
    let bytes = numbers.map(|number| number.to_be_bytes(public.byte_length()));
    let encode = || {
        let integer = |index: usize| UintRef::new(&bytes[index]);
        let inner = SecretDocument::encode_msg(&RsaPrivateKeyRef {
            modulus: integer(0)?,
            public_exponent: integer(1)?,
            private_exponent: integer(2)?,
            prime1: integer(3)?,
            prime2: integer(4)?,
            exponent1: integer(5)?,
            exponent2: integer(6)?,
            coefficient: integer(7)?,
            other_prime_infos: None,
        })?;
        let info =
            PrivateKeyInfoRef::new(pkcs1::ALGORITHM_ID, OctetStringRef::new(inner.as_bytes())?);
        SecretDocument::encode_msg(&info)?.to_pem("PRIVATE KEY", LineEnding::LF)
    };
    encode().expect("a key of bounded length can be encoded")
}
