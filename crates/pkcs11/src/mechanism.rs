//! The RSA mechanisms, as the library's schemes.

use biprime::{Hash, KeyRecord, Oaep, Padding, SignatureScheme, Usage};
use cryptoki_sys::*;

use crate::Result;

/// Each hash, with its own mechanism and its mask function.
const HASHES: [(Hash, CK_MECHANISM_TYPE, CK_RSA_PKCS_MGF_TYPE); 5] = [
    (Hash::Sha1, CKM_SHA_1, CKG_MGF1_SHA1),
    (Hash::Sha224, CKM_SHA224, CKG_MGF1_SHA224),
    (Hash::Sha256, CKM_SHA256, CKG_MGF1_SHA256),
    (Hash::Sha384, CKM_SHA384, CKG_MGF1_SHA384),
    (Hash::Sha512, CKM_SHA512, CKG_MGF1_SHA512),
];

/// Each signing mechanism, with the hash that it applies itself.
const SIGNING: [(CK_MECHANISM_TYPE, Padding, Option<Hash>); 10] = [
    (CKM_RSA_PKCS, Padding::Pkcs1, None),
    (CKM_SHA224_RSA_PKCS, Padding::Pkcs1, Some(Hash::Sha224)),
    (CKM_SHA256_RSA_PKCS, Padding::Pkcs1, Some(Hash::Sha256)),
    (CKM_SHA384_RSA_PKCS, Padding::Pkcs1, Some(Hash::Sha384)),
    (CKM_SHA512_RSA_PKCS, Padding::Pkcs1, Some(Hash::Sha512)),
    (CKM_RSA_PKCS_PSS, Padding::Pss, None),
    (CKM_SHA224_RSA_PKCS_PSS, Padding::Pss, Some(Hash::Sha224)),
    (CKM_SHA256_RSA_PKCS_PSS, Padding::Pss, Some(Hash::Sha256)),
    (CKM_SHA384_RSA_PKCS_PSS, Padding::Pss, Some(Hash::Sha384)),
    (CKM_SHA512_RSA_PKCS_PSS, Padding::Pss, Some(Hash::Sha512)),
];

/// A caller's mechanism, copied out of its memory.
pub struct Mechanism {
    pub kind: CK_MECHANISM_TYPE,
    pub parameters: Parameters,
}

pub enum Parameters {
    None,
    Pss(CK_RSA_PKCS_PSS_PARAMS),
    Oaep { hash: CK_MECHANISM_TYPE, mask: CK_RSA_PKCS_MGF_TYPE, label: Vec<u8> },
    Unknown,
}

/// What the caller hands over to be signed.
pub enum SigningInput {
    DigestInfo,
    /// With its length.
    Digest(SignatureScheme, usize),
    Message(SignatureScheme),
}

/// What the key of `record` will do.
pub fn key_mechanisms(record: &KeyRecord) -> impl Iterator<Item = CK_MECHANISM_TYPE> {
    let length = record.public_key().bits().div_ceil(8);
    let is_possible = move |&(_, padding, hash): &(_, Padding, Option<Hash>)| match hash {
        _ if record.usage() != Usage::Sign => false,
        None => !record.refuses_digests(),
        // RFC 8017, section 9: what each encoding holds beside the digest.
        Some(hash) => hash.length() + if padding == Padding::Pss { 2 } else { 30 } <= length,
    };
    let signing = SIGNING.into_iter().filter(is_possible).map(|(kind, ..)| kind);
    signing.chain((record.usage() == Usage::Decrypt).then_some(CKM_RSA_PKCS_OAEP))
}

/// The hashes that a token computes itself. Java signs with PSS only on a token that has them.
pub fn digest_mechanisms() -> impl Iterator<Item = (CK_MECHANISM_TYPE, Hash)> {
    HASHES.into_iter().map(|(hash, kind, _)| (kind, hash))
}

pub fn takes_pss_parameters(kind: CK_MECHANISM_TYPE) -> bool {
    SIGNING.iter().any(|&(own, padding, _)| (own, padding) == (kind, Padding::Pss))
}

impl Mechanism {
    pub fn signing_input(&self, record: &KeyRecord) -> Result<SigningInput> {
        let bits = record.public_key().bits();
        key_mechanisms(record).find(|kind| *kind == self.kind).ok_or(CKR_MECHANISM_INVALID)?;
        let &(_, padding, applied) =
            SIGNING.iter().find(|(kind, ..)| *kind == self.kind).ok_or(CKR_MECHANISM_INVALID)?;
        Ok(match (&self.parameters, padding, applied) {
            (Parameters::None, Padding::Pkcs1, None) => SigningInput::DigestInfo,
            (Parameters::None, Padding::Pkcs1, Some(hash)) => SigningInput::Message(hash.into()),
            (Parameters::Pss(pss), ..) => {
                let (hash, mask) = hashes(pss.hashAlg, pss.mgf)?;
                // RFC 8017, section 9.1.1: the encoding holds the hash, the salt and two more bytes.
                let longest_salt = (bits - 1).div_ceil(8).checked_sub(hash.length() + 2);
                if mask != hash
                    || applied.is_some_and(|applied| applied != hash)
                    || Some(pss.sLen as usize) > longest_salt
                {
                    return Err(CKR_MECHANISM_PARAM_INVALID);
                }
                let scheme =
                    SignatureScheme::new(Padding::Pss, hash).salt_length(pss.sLen as usize);
                match applied {
                    Some(_) => SigningInput::Message(scheme),
                    None => SigningInput::Digest(scheme, hash.length()),
                }
            }
            _ => return Err(CKR_MECHANISM_PARAM_INVALID),
        })
    }

    pub fn digest(&self) -> Result<Hash> {
        let (_, hash) = digest_mechanisms()
            .find(|(kind, _)| *kind == self.kind)
            .ok_or(CKR_MECHANISM_INVALID)?;
        matches!(self.parameters, Parameters::None)
            .then_some(hash)
            .ok_or(CKR_MECHANISM_PARAM_INVALID)
    }

    /// The scheme, and the longest message under a modulus of `length` bytes.
    pub fn oaep(&self, length: usize) -> Result<(Oaep, usize)> {
        match (self.kind, &self.parameters) {
            (CKM_RSA_PKCS_OAEP, Parameters::Oaep { hash, mask, label }) => {
                let (hash, mask) = hashes(*hash, *mask)?;
                // RFC 8017, section 7.1.1.
                let longest =
                    length.checked_sub(2 * hash.length() + 2).ok_or(CKR_KEY_SIZE_RANGE)?;
                Ok((Oaep::new(hash).mgf_hash(mask).label(label), longest))
            }
            (CKM_RSA_PKCS_OAEP, _) => Err(CKR_MECHANISM_PARAM_INVALID),
            _ => Err(CKR_MECHANISM_INVALID),
        }
    }
}

fn hashes(hash: CK_MECHANISM_TYPE, mask: CK_RSA_PKCS_MGF_TYPE) -> Result<(Hash, Hash)> {
    let hash = HASHES.iter().find(|row| row.1 == hash);
    let mask = HASHES.iter().find(|row| row.2 == mask);
    hash.zip(mask).map(|(hash, mask)| (hash.0, mask.0)).ok_or(CKR_MECHANISM_PARAM_INVALID)
}
