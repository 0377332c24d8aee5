//! What all parties to a handover agree on, in a group or in one process.

use biprime_keygen::Reshare;
use biprime_session::{Party, Session};
use biprime_threshold::Committee;

use crate::ceremony::KeyOptions;
use crate::ceremony::import::expect_suitable;
use crate::error::{ErrorReason, Result};
use crate::key::{KeyRecord, Share};
use crate::party::Group;

#[derive(Clone, Debug)]
pub struct HandoverPlan {
    pub old: KeyRecord,
    /// Each as a party of the session, and of the old sharing.
    pub dealers: Vec<(Party, Party)>,
    pub committee: Committee,
}

impl HandoverPlan {
    pub fn new(
        old: KeyRecord,
        dealers: Vec<(Party, Party)>,
        parties: usize,
        quorum: Option<usize>,
    ) -> Result<Self> {
        let committee = next_committee(&old, parties, quorum)?;
        expect_suitable(committee, &old.public_key())?;
        if dealers.len() < old.quorum() {
            return Err(ErrorReason::NoQuorum.error(format!(
                "it takes {} old holders, and only {} are present",
                old.quorum(),
                dealers.len()
            )));
        }
        Ok(Self { old, dealers, committee })
    }

    /// One party's part. Returns the new record, and this party's new share if it gets one.
    /// There is no `new_group` if all parties run in one process.
    pub async fn run(
        &self,
        session: &Session,
        share: Option<&Share>,
        new_group: Option<&Group>,
    ) -> biprime_session::Result<(KeyRecord, Option<Share>)> {
        let reshare =
            Reshare { old: self.old.key(), dealers: &self.dealers, committee: self.committee };
        let (key, share) = reshare.run(&session.step("reshare"), share.map(Share::secret)).await?;
        let dealers = self.dealers.iter().map(|(_, old)| old.number()).collect();
        let record = self.old.next_epoch(key, dealers, new_group.map(Group::fingerprint));
        Ok((record.clone(), share.map(|share| Share::new(record, share))))
    }
}

/// The holders of the epoch after `old`.
pub fn next_committee(old: &KeyRecord, parties: usize, quorum: Option<usize>) -> Result<Committee> {
    let quorum = quorum.or((parties == old.parties()).then_some(old.quorum()));
    quorum.into_iter().fold(KeyOptions::default(), KeyOptions::quorum).committee(parties)
}
