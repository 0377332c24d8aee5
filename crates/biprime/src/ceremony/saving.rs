//! Saving a new key in agreement with the other parties, so that all have it or none relies on it.

use std::path::Path;
use std::time::Instant;

use biprime_keygen::Effort;
use biprime_net::Terms;
use biprime_session::{Party, Session, Signature};

use super::folder::StagedKey;
use super::record::{OldHolders, Statement};
use super::{CeremonyRecord, KeyFolder, NewKey};
use crate::error::{Error, Result};
use crate::key::{KeyRecord, Share};
use crate::party::Group;
use crate::run::cost::exchange_costs;
use crate::run::member::unable;
use crate::run::{Member, Progress, Report, Step};

/// What a handover adds to the making of a key.
pub struct Succession<'a> {
    pub new_group: &'a Group,
    pub old_holders: OldHolders,
    /// The share that this party brings.
    pub old_share: Option<&'a Share>,
}

impl Member {
    /// Runs `make`, and saves what it gives in agreement with the others. The key's holders are
    /// the first parties of this member's group.
    pub(super) fn make_and_save(
        &self,
        terms: Terms,
        succession: Option<Succession>,
        folder: KeyFolder,
        progress: &impl Fn(Progress),
        make: impl AsyncFnOnce(&Session) -> Step<(KeyRecord, Option<Share>, Effort)>,
    ) -> Result<NewKey> {
        let holders = succession.as_ref().map_or(self.group(), |succession| succession.new_group);
        let old_holders = succession.as_ref().map(|succession| succession.old_holders.clone());
        let folder = folder.ready_for(usize::from(self.me.index() < holders.cards().len()))?;
        let mut unconfirmed = None;
        let outcome = self.run(terms, progress, async |session, id| {
            let start = Instant::now();
            let (record, share, effort) = make(&session).await?;
            let (cost, times) = exchange_costs(&session.step("stock"), start).await?;
            let statement = Statement::new(&id, holders, times, record.clone(), old_holders);
            let ceremony = self.sign_together(&session.step("record"), statement).await?;
            let mut key = NewKey::new(record, Vec::from_iter(share), Report::new(effort, cost));
            key.ceremony = Some(ceremony);
            if let Some(Succession { old_share, .. }) = succession {
                let old = old_share.map(std::slice::from_ref).unwrap_or_default();
                key = key.handed_over(old, Some(&self.identity));
            }

            progress(Progress::Saving);
            let name = |staged: StagedKey| {
                let saved = staged.name_files().map_err(unable)?;
                unconfirmed = Some((key.record.clone(), saved.files[0].clone()));
                progress(Progress::Confirming);
                Ok(saved)
            };
            let saved = in_agreement(&session, || folder.stage(&key).map_err(unable), name).await?;
            Ok((key, saved))
        });
        let (key, saved) = outcome.map_err(|error| match &unconfirmed {
            Some((record, first_file)) => with_advice(error, record, first_file),
            None => error,
        })?;
        let files = saved.finish(&key).map_err(|error| {
            error.hinting(
                "The handover is complete; to retire an old share, confirm that[confirmed]",
            )
        })?;
        Ok(NewKey { files, ..key })
    }

    async fn sign_together(&self, session: &Session, statement: Statement) -> Step<CeremonyRecord> {
        let own: Signature = self.identity.key.sign(&statement.signed_bytes());
        let signatures = session.step("signatures").exchange(own, ()).await?;
        // A party has many valid signatures, and all must store the same one.
        session.step("confirm").confirm_broadcasts().await?;
        let signatures = signatures.iter().map(|signature| signature.to_vec()).collect();
        statement.with_signatures(signatures).map_err(|index| {
            session.blame([Party::at(index)], "it did not sign the ceremony record")
        })
    }
}

/// No party gives its files their names before all have written theirs, which is where nearly all can
/// fail. None succeeds before all have named theirs.
async fn in_agreement<Staged, Saved>(
    session: &Session,
    write: impl FnOnce() -> Step<Staged>,
    name: impl FnOnce(Staged) -> Step<Saved>,
) -> Step<Saved> {
    let staged = write()?;
    session.step("written").barrier().await?;
    let saved = name(staged)?;
    session.step("saved").barrier().await.map(|()| saved)
}

/// Adds what to do when our files are saved, but not everyone is known to have saved theirs.
fn with_advice(error: Error, record: &KeyRecord, first_file: &Path) -> Error {
    let file = first_file.display();
    if record.epoch() == 1 {
        return error.and(format!(
            "Our share is saved as {file} and is kept, but not every party has said the same of its \
             own. Before the key is used, have each operator run `biprime info` on their share: all \
             must show the fingerprint {}. If one cannot, delete every share and start again",
            record.public_key().fingerprint()
        ));
    }
    // Another party may have heard from all, and retired its old share already.
    let kept = format!(
        "Our new files, from {file} on, are kept, but not every party has said that it saved its \
         own. Delete neither old nor new shares yet. Have each new holder run `biprime info` on \
         their new share: if all show the sharing {}, the handover is complete. If not, the new \
         shares that were saved may still be a quorum",
        record.sharing()
    );
    error.and(kept).hinting(
        "Then run the handover again, from an epoch that has a quorum and into another folder, and \
         have everyone erase their share of this failed run by `biprime retire`\
         [replaced_by=OTHER/key.json][confirmed]",
    )
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;
    use std::sync::atomic::Ordering::SeqCst;

    use biprime_testing::Schedule;

    use super::*;
    use crate::error::ErrorReason;

    const PARTIES: usize = 4;

    #[test]
    fn under_no_schedule_does_a_party_rely_on_a_share_that_is_not_saved() {
        for schedule in Schedule::many(10_000, PARTIES, 6) {
            // In half of the runs, one party's disk fails at one of the two steps.
            let failing = schedule.seed() as usize % (4 * PARTIES);
            let done = &[(); 2].map(|()| AtomicUsize::new(0));
            let save = async |session: Session| {
                let on_disk = |step: usize| {
                    if failing == 2 * session.me().index() + step {
                        return Err(unable(ErrorReason::Unwritable.error("the disk is full")));
                    }
                    done[step].fetch_add(1, SeqCst);
                    Ok(())
                };
                let name = |()| {
                    assert_eq!(done[0].load(SeqCst), PARTIES, "{}", schedule.seed());
                    on_disk(1)
                };
                in_agreement(&session, || on_disk(0), name).await?;
                assert_eq!(done[1].load(SeqCst), PARTIES, "{}", schedule.seed());
                Ok(())
            };
            let (run, trace) = schedule.follow(|simulator| simulator.run(save));
            let is_disturbed = failing < 2 * PARTIES || trace.has_lost_any();
            assert_eq!(run.outputs().is_err(), is_disturbed, "{}", schedule.seed());
        }
    }
}
