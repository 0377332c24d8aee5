//! All that a reload replaces at once.

use std::sync::Arc;

use biprime_session::VerifyingKey;
use biprime_threshold::Blinder;

use super::Policy;
use super::policy::Rule;
use crate::error::{ErrorReason, Result};
use crate::key::{KeyRecord, Share};

const MAX_SHARES: usize = 1024;

pub struct Holdings {
    pub shares: Vec<Arc<Held>>,
    policy: Policy,
}

/// A share that has been checked, with the names that clients know it by.
pub struct Held {
    pub share: Share,
    pub fingerprint: String,
    pub sharing: String,
    pub blinder: Blinder,
}

impl Holdings {
    pub fn new(shares: Vec<Share>, policy: Policy) -> Result<Self> {
        if !(1..=MAX_SHARES).contains(&shares.len()) {
            return Err(ErrorReason::OverLimit
                .error(format!("a server holds 1 to {MAX_SHARES} shares, not {}", shares.len())));
        }
        let mut held: Vec<Arc<Held>> = Vec::new();
        for share in shares {
            let record = share.record();
            share.check(record).map_err(|error| error.about(share.name()))?;
            let fingerprint = record.public_key().fingerprint();
            let sharing = record.sharing();
            if let Some(other) = held.iter().find(|other| other.sharing == sharing) {
                let both = format!("{} and {}", other.share.name(), share.name());
                return Err(ErrorReason::Duplicate.error(format!(
                    "{both} are shares of one key; give each a server of its own"
                )));
            }
            // Whoever may decrypt with a modulus can forge its signatures.
            let job = |record: &KeyRecord| (record.usage(), record.refuses_digests());
            let conflicts = |other: &&Arc<Held>| {
                other.share.record().key().public.modulus == record.key().public.modulus
                    && job(other.share.record()) != job(record)
            };
            if let Some(other) = held.iter().find(conflicts) {
                return Err(ErrorReason::WrongUsage.error(format!(
                    "{} and {} give one key two jobs",
                    other.share.name(),
                    share.name()
                )));
            }
            held.push(Arc::new(Held { share, fingerprint, sharing, blinder: Blinder::default() }));
        }
        Ok(Self { shares: held, policy })
    }

    /// The rules for `client`, in order.
    pub fn rules(&self, client: &VerifyingKey) -> impl Iterator<Item = &Rule> {
        self.policy.rules.iter().filter(move |rule| rule.client.key == *client)
    }

    pub fn find(&self, fingerprint: &str, sharing: &str) -> Result<&Arc<Held>> {
        let of_key = || self.shares.iter().filter(|held| held.fingerprint == fingerprint);
        of_key().find(|held| held.sharing == sharing).ok_or_else(|| {
            ErrorReason::WrongSharing.error(
                match of_key().map(|held| held.share.record().epoch()).max() {
                    Some(epoch) => {
                        format!("it holds another sharing of this key, of epoch {epoch}")
                    }
                    None => "it holds no share of this key".into(),
                },
            )
        })
    }
}
