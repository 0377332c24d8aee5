//! The fields of an OpenPGP signature that are hashed after what it signs: RFC 9580, section 5.2.4.

use std::collections::HashSet;

use pgp::crypto::hash::HashAlgorithm;
use pgp::crypto::public_key::PublicKeyAlgorithm;
use pgp::packet::{
    PacketHeader, Signature, SignatureConfig, SignatureType, Subpacket, SubpacketData,
};
use pgp::ser::Serialize;
use pgp::types::{KeyDetails, Mpi, SignatureBytes, Tag, Timestamp};

use crate::clock::date;
use crate::error::{ErrorReason, Result};
use crate::key::Hash;
use crate::key::openpgp::{pgp_error, seconds};
use crate::request::kinds::{
    Assembly, Description, WARNING, expiry_warning, malformed, unparsable,
};

/// The version, the type, both algorithms, and the hashed subpackets with their length.
#[derive(Clone, Copy)]
pub struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    /// What comes before the fields in `signed`, and the fields, if it ends as version 4, 5 or 6 does.
    pub fn split(signed: &'a [u8]) -> Option<(&'a [u8], Self)> {
        let (rest, length) = signed.split_last_chunk()?;
        let (rest, version) = match rest {
            [rest @ .., version @ (4 | 6), 0xff] | [rest @ .., version @ 5, 0xff, 0, 0, 0, 0] => {
                (rest, version)
            }
            _ => return None,
        };
        let length = u32::from_be_bytes(*length) as usize;
        let (before, fields) = rest.split_at(rest.len().checked_sub(length)?);
        // Version 5 has more between the two, which its length leaves out.
        (length >= 6 && (fields[0] == *version || *version == 5)).then_some((before, Self(fields)))
    }

    pub fn signature_type(self) -> SignatureType {
        self.0[1].into()
    }

    pub fn is_of_a_file(self) -> bool {
        self.0[0] == 4
            && matches!(self.signature_type(), SignatureType::Binary | SignatureType::Text)
    }

    /// Every subpacket. `key_created` is when the key that is signed was made.
    pub fn describe(self, key_created: u64) -> Description {
        let signature = self.with_value(&[0, 0], &[1]).ok();
        let Some(config) = signature.as_ref().and_then(Signature::config) else {
            return vec![unparsable()];
        };
        let created = signature.as_ref().and_then(Signature::created).map_or(0, seconds);
        let each = config.hashed_subpackets().map(|one| describe(&one.data, created, key_created));
        each.flatten().collect()
    }

    /// Whether it has nothing but a date, an end and its issuer, as a file's signature needs. Any
    /// more could be read as content that was added to the file.
    pub fn is_plain(self) -> bool {
        use SubpacketData::*;
        let Ok(signature) = self.with_value(&[0, 0], &[1]) else { return false };
        let all = signature.config().into_iter().flat_map(SignatureConfig::hashed_subpackets);
        let mut seen = HashSet::new();
        all.map(|one| &one.data).all(|data| {
            matches!(
                data,
                SignatureCreationTime(_)
                    | SignatureExpirationTime(_)
                    | IssuerFingerprint(_)
                    | IssuerKeyId(_)
            ) && seen.insert(std::mem::discriminant(data))
        })
    }

    pub fn is_readable(self) -> bool {
        self.with_value(&[0, 0], &[1]).is_ok()
    }

    /// The whole signature.
    pub fn assemble(self, assembly: &Assembly) -> Result<Signature> {
        self.with_value(assembly.digest.get(..2).ok_or_else(malformed)?, assembly.result)
    }

    fn with_value(self, digest_start: &[u8], value: &[u8]) -> Result<Signature> {
        let no_unhashed_subpackets = [0, 0];
        let value = Mpi::from_slice(value).to_bytes().map_err(pgp_error)?;
        let body = [self.0, &no_unhashed_subpackets, digest_start, &value].concat();
        let header = PacketHeader::new_fixed(Tag::Signature, body.len() as u32);
        let signature = Signature::try_from_reader(header, &body[..]).map_err(pgp_error)?;
        let is_exact = self.0[0] == 4 && signature.to_bytes().is_ok_and(|again| again == body);
        is_exact.then_some(signature).ok_or_else(malformed)
    }
}

/// What is hashed after the file or key, for a signature by `issuer` that is dated `time`.
pub fn trailer(
    signature_type: SignatureType,
    hash: Hash,
    issuer: &dyn KeyDetails,
    time: u64,
    further: Vec<Subpacket>,
) -> Result<Vec<u8>> {
    let hash = match hash {
        Hash::Sha1 => {
            return Err(ErrorReason::Unsupported.error("OpenPGP's verifiers no longer take SHA-1"));
        }
        Hash::Sha224 => HashAlgorithm::Sha224,
        Hash::Sha256 => HashAlgorithm::Sha256,
        Hash::Sha384 => HashAlgorithm::Sha384,
        Hash::Sha512 => HashAlgorithm::Sha512,
    };
    let mut config = SignatureConfig::v4(signature_type, PublicKeyAlgorithm::RSA, hash);
    config.hashed_subpackets = subpackets([
        SubpacketData::SignatureCreationTime(timestamp(time)?),
        SubpacketData::IssuerFingerprint(issuer.fingerprint()),
        SubpacketData::IssuerKeyId(issuer.legacy_key_id()),
    ])?;
    config.hashed_subpackets.extend(further);
    let length = 6 + config.hashed_subpackets.iter().map(Serialize::write_len).sum::<usize>();
    let end = config.trailer(length).map_err(pgp_error)?;
    // The library gives these bytes only as the start of a whole packet.
    let unsigned = Signature::from_config(config, [0, 0], SignatureBytes::Mpis(Vec::new()));
    let packet = unsigned.and_then(|unsigned| unsigned.to_bytes()).map_err(pgp_error)?;
    Ok([&packet[..length], &end].concat())
}

pub fn subpackets(all: impl IntoIterator<Item = SubpacketData>) -> Result<Vec<Subpacket>> {
    all.into_iter().map(|data| Subpacket::regular(data).map_err(pgp_error)).collect()
}

pub fn timestamp(seconds: u64) -> Result<Timestamp> {
    let seconds = seconds.try_into();
    seconds
        .map(Timestamp::from_secs)
        .map_err(|_| ErrorReason::OverLimit.error("OpenPGP has no dates after 2106"))
}

fn describe(subpacket: &SubpacketData, created: u64, key_created: u64) -> Description {
    let ending =
        |label, start: u64, life: Option<u32>| match life.map(|life| start + u64::from(life)) {
            Some(end) => [(label, date(end))].into_iter().chain(expiry_warning(end)).collect(),
            None => vec![(label, "never".into())],
        };
    let line = match subpacket {
        SubpacketData::SignatureCreationTime(time) => ("dated", date(seconds(*time))),
        SubpacketData::IssuerFingerprint(key) => {
            ("signed as", base16ct::upper::encode_string(key.as_bytes()))
        }
        SubpacketData::SignatureExpirationTime(life) => {
            return ending("it expires", created, life.as_secs());
        }
        SubpacketData::KeyExpirationTime(life) => {
            return ending("key expires", key_created, life.as_secs());
        }
        SubpacketData::KeyFlags(flags) if flags.write_len() <= 2 => {
            let powers = [
                (flags.certify(), "certify"),
                (flags.sign(), "sign"),
                (flags.encrypt_comms() || flags.encrypt_storage() || flags.adsk(), "decrypt"),
                (flags.authentication(), "authenticate"),
            ];
            (
                "the key may",
                Vec::from_iter(powers.iter().filter(|power| power.0).map(|power| power.1))
                    .join(", "),
            )
        }
        SubpacketData::RevocationReason(code, text) => {
            ("reason", format!("{code:?} {}", String::from_utf8_lossy(text)))
        }
        SubpacketData::IsPrimary(true) => ("primary", "this is the key's main user id".into()),
        SubpacketData::RevocationKey(key) => (
            WARNING,
            format!(
                "it lets the key {} revoke this one",
                base16ct::upper::encode_string(&key.fingerprint)
            ),
        ),
        SubpacketData::TrustSignature(depth @ 1.., _) => {
            (WARNING, format!("it trusts that key to vouch for others, to a depth of {depth}"))
        }
        // These grant nothing.
        SubpacketData::IssuerKeyId(_) => return Vec::new(),
        SubpacketData::Features(features) if features.write_len() <= 1 => return Vec::new(),
        other => ("also says", format!("{other:?}")),
    };
    vec![line]
}
