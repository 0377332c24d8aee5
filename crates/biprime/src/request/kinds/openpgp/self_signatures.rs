//! The requests that make, extend and revoke the shared key's own OpenPGP certificate.

use std::num::NonZero;

use pgp::crypto::hash::HashAlgorithm;
use pgp::packet::{
    KeyFlags, PublicKey, RevocationCode, Signature, SignatureType, Subpacket, SubpacketData,
};
use pgp::ser::Serialize;
use pgp::types::{ExpirationDuration, KeyDetails};

use super::fields::{subpackets, timestamp, trailer};
use super::key::{KEY_MARK, USER_MARK};
use crate::clock::{CLOCK_SKEW, lifetime, now};
use crate::error::{ErrorReason, Result};
use crate::key::openpgp::{key_packet, pgp_error, seconds};
use crate::key::{Hash, KeyRecord, PgpCertificate};
use crate::named::named;
use crate::request::Request;
use crate::request::job::{Content, Job, Wrapping};
use crate::storage::hex::Hex;

const HASH: Hash = Hash::Sha256;

/// GnuPG reads no longer one.
const MAX_USER_ID: usize = 2048;

/// What an OpenPGP key says of itself.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PgpKeyOptions {
    /// Such as `Release <release@example.org>`. The first of a new key is its main one.
    pub user_ids: Vec<String>,
    /// How long it is valid from now on. With none it never expires.
    pub days: Option<u32>,
}

named! {
    /// Why an OpenPGP key is revoked.
    PgpRevocation {
        /// No reason is given. Verifiers take that as a compromise.
        #[default]
        Unspecified = "unspecified",
        /// Others have the key, so none of its signatures counts any more.
        Compromised = "compromised",
        /// Another key has replaced it. Its earlier signatures stay good.
        Superseded = "superseded",
        /// It is no longer used. Its earlier signatures stay good.
        Retired = "retired",
    }
}

impl Request {
    /// To make the shared key's OpenPGP public key, which certifies and signs.
    ///
    /// A fingerprint covers the time at which the key was made. That is now, unless the key was
    /// imported from OpenPGP.
    pub fn pgp_key(record: &KeyRecord, options: &PgpKeyOptions) -> Result<Self> {
        let early = now() - CLOCK_SKEW;
        let created = record.openpgp_created().map_or(early, u64::from);
        let key = key_packet(record, timestamp(created)?)?;
        // An imported key has earlier self-signatures, which these must outdate.
        let time = if record.openpgp_created().is_some() { now().max(created) } else { early };
        let mut draft = Draft::new(&key, time);
        if options.user_ids.is_empty() {
            return Err(ErrorReason::InvalidInput
                .error("an OpenPGP key needs a user id")
                .hinting("give one[uid]"));
        }
        draft.add_users(options, &[])?;
        draft.request(record, None)
    }

    /// To give `certificate` a new end, and any further user ids. Its subkeys stay as they are.
    pub fn pgp_extend(
        record: &KeyRecord,
        certificate: &PgpCertificate,
        options: &PgpKeyOptions,
    ) -> Result<Self> {
        let key = certificate.own_primary(&record.public_key())?;
        let users = certificate.current_users();
        let direct = certificate.direct_signature();
        let earlier = users.iter().map(|(_, binding)| *binding).chain(direct);
        let latest = earlier.filter_map(Signature::created).max().map_or(0, seconds);
        let mut draft = Draft::new(key, now().max(latest + 1));
        let expiry = draft.expiry(options.days)?;
        if let Some(direct) = direct {
            draft.add(SignatureType::Key, None, [lasting(direct), expiry.clone()].concat())?;
        }
        for (user, binding) in &users {
            let fields = [lasting(binding), expiry.clone()].concat();
            draft.add(SignatureType::CertPositive, Some(user.id.id()), fields)?;
        }
        draft.add_users(options, &Vec::from_iter(users.iter().map(|(user, _)| user.id.id())))?;
        draft.request(record, Some(certificate))
    }

    /// To revoke `certificate`. The result is the certificate with its revocation.
    pub fn pgp_revoke(
        record: &KeyRecord,
        certificate: &PgpCertificate,
        reason: PgpRevocation,
    ) -> Result<Self> {
        let key = certificate.own_primary(&record.public_key())?;
        let code = match reason {
            PgpRevocation::Unspecified => RevocationCode::NoReason,
            PgpRevocation::Compromised => RevocationCode::KeyCompromised,
            PgpRevocation::Superseded => RevocationCode::KeySuperseded,
            PgpRevocation::Retired => RevocationCode::KeyRetired,
        };
        let reason = subpackets([SubpacketData::RevocationReason(code, Default::default())])?;
        let mut draft = Draft::new(key, now());
        draft.add(SignatureType::KeyRevocation, None, reason)?;
        draft.request(record, Some(certificate))
    }
}

/// The self-signatures of one request.
struct Draft<'a> {
    key: &'a PublicKey,
    time: u64,
    /// What each of them hashes.
    signed: Vec<Vec<u8>>,
}

impl<'a> Draft<'a> {
    fn new(key: &'a PublicKey, time: u64) -> Self {
        Self { key, time, signed: Vec::new() }
    }

    fn add(
        &mut self,
        signature_type: SignatureType,
        user: Option<&[u8]>,
        fields: Vec<Subpacket>,
    ) -> Result<()> {
        let key = self.key.to_bytes().map_err(pgp_error)?;
        let mut signed = [&[KEY_MARK], &(key.len() as u16).to_be_bytes()[..], &key].concat();
        if let Some(id) = user {
            signed.extend([&[USER_MARK], &(id.len() as u32).to_be_bytes()[..], id].concat());
        }
        signed.extend(trailer(signature_type, HASH, self.key, self.time, fields)?);
        self.signed.push(signed);
        Ok(())
    }

    /// Certifies the user ids of `options`, of which none may be `known`.
    fn add_users(&mut self, options: &PgpKeyOptions, known: &[&[u8]]) -> Result<()> {
        let mut flags = KeyFlags::default();
        flags.set_certify(true);
        flags.set_sign(true);
        let hashes = [HashAlgorithm::Sha512, HashAlgorithm::Sha256].into_iter().collect();
        let common =
            [SubpacketData::KeyFlags(flags), SubpacketData::PreferredHashAlgorithms(hashes)];
        let common = [subpackets(common)?, self.expiry(options.days)?].concat();
        for (index, id) in options.user_ids.iter().enumerate() {
            if id.trim().is_empty() || id.len() > MAX_USER_ID || id.contains(char::is_control) {
                return Err(ErrorReason::InvalidInput
                    .error(format!("a user id is 1 to {MAX_USER_ID} bytes of text on one line")));
            } else if known.contains(&id.as_bytes()) || options.user_ids[..index].contains(id) {
                return Err(
                    ErrorReason::Duplicate.error(format!("the key has the user id '{id}' already"))
                );
            }
            let primary =
                (index == 0 && known.is_empty()).then_some(SubpacketData::IsPrimary(true));
            let fields = [common.clone(), subpackets(primary)?].concat();
            self.add(SignatureType::CertPositive, Some(id.as_bytes()), fields)?;
        }
        Ok(())
    }

    /// OpenPGP counts a key's life from when it was made.
    fn expiry(&self, days: Option<u32>) -> Result<Vec<Subpacket>> {
        let Some(days) = days else { return Ok(Vec::new()) };
        let end = timestamp(now() + lifetime(days)?)?.as_secs();
        let life = NonZero::new(end.saturating_sub(self.key.created_at().as_secs()));
        let life = life.ok_or_else(|| {
            ErrorReason::InvalidInput.error("the key would end before it was made")
        })?;
        subpackets([SubpacketData::KeyExpirationTime(ExpirationDuration::from_secs(life))])
    }

    fn request(self, record: &KeyRecord, certificate: Option<&PgpCertificate>) -> Result<Request> {
        let bytes =
            certificate.map(|known| known.inner.to_bytes()).transpose().map_err(pgp_error)?;
        let mut certificate = bytes.map(|bytes| Hex::bytes(&bytes));
        let job = |signed: &Vec<u8>| {
            let wrapping = Wrapping::PgpKey { certificate: certificate.take() };
            Job::signing(&HASH.into(), Content::bytes("", signed), wrapping)
        };
        Request::of_jobs(record, self.signed.iter().map(job).collect::<Result<_>>()?)
    }
}

/// What a new self-signature takes over from an `old` one.
fn lasting(old: &Signature) -> Vec<Subpacket> {
    use SubpacketData::*;
    let all = old.config().into_iter().flat_map(|config| config.hashed_subpackets());
    let is_renewed = |one: &Subpacket| {
        matches!(
            one.data,
            SignatureCreationTime(_)
                | SignatureExpirationTime(_)
                | KeyExpirationTime(_)
                | IssuerFingerprint(_)
                | IssuerKeyId(_)
        )
    };
    all.filter(|one| !is_renewed(one)).cloned().collect()
}
