//! Using a key.

use std::io::Read;

use biprime_threshold::KeyShare;
use zeroize::Zeroizing;

use crate::{
    Error, KeyRecord, Outcome, Request, Result, Share, SignatureScheme, Usage, paillier,
    private_key,
};

/// Enough holders of one key to use it.
#[derive(Debug)]
pub struct Quorum {
    shares: Vec<Share>,
}

impl Quorum {
    /// A quorum of shares at hand. This machine could compute the private key from them.
    pub fn from_shares(shares: Vec<Share>) -> Result<Self> {
        let first = shares.first().ok_or_else(|| Error::input("no share is given"))?;
        for (index, share) in shares.iter().enumerate() {
            let conflict = |other: &Share, what: &str| {
                Err(Error::input(format!("{} and {} {what}", other.name(), share.name())))
            };
            if share.record().public_key() != first.record().public_key() {
                return conflict(first, "are shares of different keys");
            }
            if share.record() != first.record() {
                return conflict(
                    first,
                    &format!(
                        "belong to different sharings of one key, of epochs {} and {}",
                        first.record().epoch(),
                        share.record().epoch()
                    ),
                );
            }
            if let Some(twin) = shares[..index].iter().find(|other| other.party() == share.party())
            {
                return conflict(twin, &format!("are both the share of party {}", share.party()));
            }
        }
        let (needed, given) = (first.record().quorum(), shares.len());
        if given < needed {
            let names: Vec<&str> = shares.iter().map(Share::name).collect();
            let names = names.join(", ");
            return Err(Error::input(format!(
                "this key needs {needed} shares, and got only {given}: {names}"
            )));
        }
        Ok(Self { shares })
    }

    /// The record of the key.
    pub fn record(&self) -> &KeyRecord {
        self.shares[0].record()
    }

    /// Does what `request` asks.
    pub fn perform(&self, request: &Request) -> Result<Outcome> {
        let (record, key) = (self.record(), self.record().key());
        let x = request.input(record)?;
        request.expect_visible(record)?;
        // A root checks itself, but a wrong share would only shift a Paillier number.
        if record.usage() == Usage::Paillier
            && !self.secrets().iter().all(|share| key.matches(share))
        {
            return Err(self.fault());
        }
        let result = key.combine(&x, &key.partials(&self.secrets(), &x));
        request.finish(record, &result.ok_or_else(|| self.fault())?)
    }

    /// A signature of `message`, as long as the modulus. It is checked first.
    pub fn sign(&self, scheme: impl Into<SignatureScheme>, message: impl Read) -> Result<Vec<u8>> {
        self.perform(&Request::sign(self.record(), scheme, "", message)?)
            .map(|outcome| outcome.bytes.to_vec())
    }

    /// The whole private key, with p and q, as unencrypted PKCS #8 in PEM or python-paillier's JSON.
    /// This is the way out:
    /// afterwards the key is an ordinary one, with a single point of failure.
    pub fn export_private(&self) -> Result<Zeroizing<String>> {
        let key = self.record().key();
        let private = key.recover(&self.secrets()).ok_or_else(|| self.fault())?;
        Ok(match self.record().usage() {
            Usage::Paillier => paillier::private_json(&self.record().public_key(), &private),
            _ => private_key::to_pem(&key.public, &private),
        })
    }

    pub(crate) fn shares(&self) -> &[Share] {
        &self.shares
    }

    fn secrets(&self) -> Vec<&KeyShare> {
        self.shares.iter().take(self.record().quorum()).map(Share::secret).collect()
    }

    /// Why the shares did not work together.
    fn fault(&self) -> Error {
        let fault = |share: &Share| Some(share.check(self.record()).err()?.about(share.name()));
        let damaged = self.shares.iter().find_map(fault);
        damaged.unwrap_or_else(|| {
            Error::input("the shares do not belong to a key of exactly two primes")
        })
    }
}
