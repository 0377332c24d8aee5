//! OpenPGP signatures of keys: of a user id, a subkey, or a revocation.

use pgp::composed::{ArmorOptions, Deserializable, SignedPublicKey};
use pgp::packet::{PacketHeader, PublicKey, SignatureType, UserId};
use pgp::types::{KeyDetails, Tag};

use super::fields::Fields;
use crate::error::Result;
use crate::key::openpgp::{fingerprint, pgp_error, rsa_key, seconds};
use crate::request::job::Wrapping;
use crate::request::kinds::{
    Assembly, Description, Kind, RequestKind, WARNING, malformed, unparsable,
};

/// What is hashed before a key and its length, and before a user id and its length.
pub const KEY_MARK: u8 = 0x99;
pub const USER_MARK: u8 = 0xb4;

pub struct KeySignature<'a> {
    /// A primary key, and then perhaps a user id or a subkey.
    pub keys: &'a [u8],
    pub fields: Option<Fields<'a>>,
    /// The fingerprint of the shared key.
    pub own: &'a str,
}

enum Second<'a> {
    Nothing,
    User(&'a [u8]),
    Subkey(Box<PublicKey>),
}

impl KeySignature<'_> {
    fn parse(&self) -> Option<(PublicKey, Second<'_>, Fields<'_>)> {
        let mut rest = self.keys;
        let primary = take_key(&mut rest)?;
        let second = match rest {
            [] => Second::Nothing,
            [USER_MARK, a, b, c, d, id @ ..]
                if u32::from_be_bytes([*a, *b, *c, *d]) as usize == id.len() =>
            {
                Second::User(id)
            }
            _ => Second::Subkey(take_key(&mut rest).filter(|_| rest.is_empty())?.into()),
        };
        Some((primary, second, self.fields?))
    }

    fn is_own(&self, key: &PublicKey) -> bool {
        rsa_key(key).is_some_and(|key| key.fingerprint() == self.own)
    }

    fn add_to(&self, certificate: &[u8], assembly: &Assembly) -> Result<Vec<u8>> {
        let (primary, second, fields) = self.parse().ok_or_else(malformed)?;
        let signature = fields.assemble(assembly)?;
        let mut whole = match certificate {
            [] => SignedPublicKey::new(primary, empty_details(), Vec::new()),
            _ => SignedPublicKey::from_reader_single(certificate).map_err(pgp_error)?.0,
        };
        let details = &mut whole.details;
        match (second, fields.signature_type()) {
            (Second::Nothing, SignatureType::KeyRevocation) => {
                details.revocation_signatures.push(signature)
            }
            (Second::Nothing, SignatureType::Key) => details.direct_signatures.push(signature),
            (Second::User(id), _) => match details.users.iter_mut().find(|user| user.id.id() == id)
            {
                Some(user) => user.signatures.push(signature),
                None => {
                    let header = PacketHeader::new_fixed(Tag::UserId, id.len() as u32);
                    let id = UserId::try_from_reader(header, id).map_err(pgp_error)?;
                    details.users.push(id.into_signed(signature));
                }
            },
            _ => return Err(malformed()),
        }
        whole.to_armored_bytes(ArmorOptions::default()).map_err(pgp_error)
    }
}

impl Kind for KeySignature<'_> {
    fn name(&self) -> RequestKind {
        RequestKind::PgpKey
    }

    fn describe(&self) -> Description {
        use SignatureType::*;
        let Some((primary, second, fields)) = self.parse() else {
            return vec![("sign", "something for OpenPGP, perhaps a key".into()), unparsable()];
        };
        let (what, warning) = match (fields.signature_type(), &second) {
            (CertGeneric | CertPersona | CertCasual | CertPositive, Second::User(_)) => {
                ("a user id and the expiry of an OpenPGP key", None)
            }
            (Key, Second::Nothing) => ("the settings of an OpenPGP key", None),
            (KeyRevocation, Second::Nothing) => (
                "the REVOCATION of an OpenPGP key",
                Some("once it is published, it cannot be taken back"),
            ),
            (CertRevocation, Second::User(_)) => {
                ("the REVOCATION of a user id of an OpenPGP key", None)
            }
            (SubkeyRevocation, Second::Subkey(_)) => ("the REVOCATION of an OpenPGP subkey", None),
            (SubkeyBinding, Second::Subkey(_)) => (
                "a SUBKEY of an OpenPGP key",
                Some("whoever holds that subkey can then act for this key, without a quorum"),
            ),
            _ => ("an unusual OpenPGP signature of a key", Some("its meaning is not known here")),
        };
        let mut lines = vec![("sign", what.into()), ("OpenPGP key", fingerprint(&primary))];
        let mut created = primary.created_at();
        match &second {
            Second::Nothing => {}
            Second::User(id) => lines.push(("user id", String::from_utf8_lossy(id).into())),
            Second::Subkey(subkey) => {
                lines.push(("subkey", fingerprint(&**subkey)));
                created = subkey.created_at();
            }
        }
        lines.extend(fields.describe(seconds(created)));
        if matches!(second, Second::User(_))
            && fields.signature_type() != CertRevocation
            && !lines.iter().any(|(label, _)| *label == "key expires")
        {
            lines.push(("key expires", "never".into()));
        }
        lines.extend(warning.map(|warning| (WARNING, warning.into())));
        if !self.is_own(&primary) {
            lines.push((WARNING, "this vouches for SOMEBODY ELSE'S key".into()));
        }
        lines
    }

    fn is_exact(&self) -> bool {
        self.parse().is_some_and(|(.., fields)| fields.is_readable())
    }

    fn assemble(&self, assembly: &Assembly) -> Option<Result<Vec<u8>>> {
        let Wrapping::PgpKey { certificate } = assembly.wrapping else { return None };
        Some(
            self.add_to(certificate.as_ref().map_or(assembly.previous, |known| &known.0), assembly),
        )
    }
}

fn take_key(rest: &mut &[u8]) -> Option<PublicKey> {
    let &[KEY_MARK, high, low] = rest.split_off(..3)? else { return None };
    let length = u16::from_be_bytes([high, low]);
    let header = PacketHeader::new_fixed(Tag::PublicKey, length.into());
    PublicKey::try_from_reader(header, rest.split_off(..usize::from(length))?).ok()
}

fn empty_details() -> pgp::composed::SignedKeyDetails {
    pgp::composed::SignedKeyDetails::new(Vec::new(), Vec::new(), Vec::new(), Vec::new())
}
