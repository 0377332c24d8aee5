//! A member's part in making a key or handing it on, and in saving it in agreement with the others.

use std::path::Path;
use std::time::Instant;

use biprime_keygen::{Allowance, Effort};
use biprime_net::Terms;
use biprime_session::{ErrorKind, Party, Session, Signature};

use super::{Member, Step, take_stock};
use crate::attempts::Attempts;
use crate::ceremony_record::Statement;
use crate::handover::expect_holders;
use crate::options::Plan;
use crate::{
    CeremonyRecord, Error, Handover, KeyFolder, KeyOptions, KeyRecord, NewKey, Progress, Report,
    Result, Share,
};

/// In version 2 the parties sign a key record that names their group.
const KEYGEN_VERSION: u32 = 2;

/// In version 2 the dealers prove their shares, and the signed record names them.
const RESHARE_VERSION: u32 = 2;

/// A handover, and the share that this party brings to it.
type Dealt<'a> = (&'a Handover, Option<&'a Share>);

impl Member {
    /// Makes a key with the others, and saves it in `folder`.
    ///
    /// This succeeds only once every party has said that its share is on disk. If that last word
    /// is lost the files stay, and the error says what to check. After any other error none does.
    pub fn generate(
        &self,
        options: &KeyOptions,
        folder: KeyFolder,
        progress: impl Fn(Progress) + Sync,
    ) -> Result<NewKey> {
        let plan = options.plan(self.group.cards().len())?;
        let terms = self
            .terms("keygen", KEYGEN_VERSION, &plan)
            .and("--bits", plan.ceremony.bits)
            .and("--usage", plan.usage)
            .and("--refuse-digests", plan.refuse_digests);
        self.counting_attempts(&plan, |allowance| {
            self.make_and_save(terms, None, folder, &progress, async |session| {
                let outcome =
                    plan.run(session, allowance, &|step| progress(Progress::new(step))).await?;
                let record = plan.record(outcome.key).made_by(self.group.fingerprint());
                Ok((record.clone(), Some(Share::new(record, outcome.share)), outcome.effort))
            })
        })
    }

    /// Does `work`, which counts as an attempt of the partner's if `plan` is for two parties.
    pub(crate) fn counting_attempts<T>(
        &self,
        plan: &Plan,
        work: impl FnOnce(Allowance) -> Result<T>,
    ) -> Result<T> {
        let attempts = plan.is_two_party().then(|| self.open_attempts()).transpose()?;
        let outcome = work(&|stake| {
            attempts.iter().try_for_each(|attempts| attempts.spend(stake)).map_err(unable)
        });
        attempts.into_iter().fold(outcome, |outcome, attempts| attempts.settle(outcome))
    }

    fn open_attempts(&self) -> Result<Attempts> {
        let folder = self.attempts.as_ref().ok_or_else(|| {
            Error::input(
                "a ceremony of two needs a folder in which to count attempts; give --attempts",
            )
        })?;
        Attempts::open(folder, &self.group.cards()[1 - self.me.index()])
    }

    /// Takes part in `handover`, whose participants are this member's group, and saves the new epoch
    /// as [`Self::generate`] does. An old holder who is not absent brings its `share`, which is left as it is.
    pub fn reshare(
        &self,
        handover: &Handover,
        share: Option<&Share>,
        folder: KeyFolder,
        progress: impl Fn(Progress) + Sync,
    ) -> Result<NewKey> {
        let plan = &handover.plan;
        let expected =
            plan.dealers.iter().find(|(dealer, _)| *dealer == self.me).map(|(_, old)| old.number());
        if self.group != *handover.participants() || share.map(Share::party) != expected {
            let due =
                expected.map_or("no share".into(), |number| format!("the share of party {number}"));
            return Err(Error::input(format!(
                "by the old group, {} must bring {due}",
                self.identity.card().name()
            )));
        }
        if let Some(share) = share {
            let check = || {
                share.check(&plan.old)?;
                expect_holders(&handover.old_group, share.group()?.as_deref())
            };
            check().map_err(|error| error.about(share.name()))?;
        }
        let dealers: Vec<String> = plan
            .dealers
            .iter()
            .map(|(now, old)| format!("{}={}", old.number(), now.number()))
            .collect();
        let terms = self
            .command("reshare", RESHARE_VERSION)
            .and("the new group", handover.new_group.fingerprint())
            .and("the old epoch", plan.old.epoch())
            .and("the key record", plan.old.sharing())
            .and("the old holders present", dealers.join(" "))
            .and("--quorum", plan.committee.quorum)
            .and("the old group", handover.old_group.fingerprint());
        self.make_and_save(terms, Some((handover, share)), folder, &progress, async |session| {
            progress(Progress::Sharing);
            let (record, share) = plan.run(session, share, Some(&handover.new_group)).await?;
            Ok((record, share, Effort::default()))
        })
    }

    /// Runs `make`, and saves what it gives in agreement with the others. The key's holders are
    /// the first parties of this member's group.
    fn make_and_save(
        &self,
        terms: Terms,
        dealt: Option<Dealt>,
        folder: KeyFolder,
        progress: &impl Fn(Progress),
        make: impl AsyncFnOnce(&Session) -> Step<(KeyRecord, Option<Share>, Effort)>,
    ) -> Result<NewKey> {
        let handover = dealt.map(|(handover, _)| handover);
        let holders = handover.map_or(&self.group, |handover| &handover.new_group);
        let folder = folder.ready_for(usize::from(self.me.index() < holders.cards().len()))?;
        let mut unconfirmed = None;
        let outcome = self.run(terms, progress, async |session, id| {
            let start = Instant::now();
            let (record, share, effort) = make(&session).await?;
            let (cost, times) = take_stock(&session.step("stock"), start).await?;
            let statement = Statement::new(&id, holders, times, record.clone(), handover);
            let mut key = NewKey {
                ceremony: Some(self.sign_together(&session.step("record"), statement).await?),
                shares: share.into_iter().collect(),
                receipt: None,
                report: Report::new(effort, cost),
                files: Vec::new(),
                record,
            };
            if let Some((_, old_share)) = dealt {
                let old = old_share.map(std::slice::from_ref).unwrap_or_default();
                key = key.handed_over(old, Some(&self.identity));
            }

            // Nearly all that can fail does so before any party has given a file its name.
            progress(Progress::Saving);
            let staged = folder.stage(&key).map_err(unable)?;
            session.step("written").barrier().await?;
            let saved = staged.name_files().map_err(unable)?;
            unconfirmed = Some(advice(&key, &saved.files[0]));
            progress(Progress::Confirming);
            session.step("saved").barrier().await?;
            Ok((key, saved))
        });
        let (key, saved) =
            outcome.map_err(|error| unconfirmed.into_iter().fold(error, Error::and))?;
        let files = saved.finish(&key).map_err(|error| {
            error.and("The handover is complete, but without this receipt an old share is retired only once that is confirmed")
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

/// What to do when our files are saved, but not everyone is known to have saved theirs.
fn advice(key: &NewKey, first_file: &Path) -> String {
    let file = first_file.display();
    let record = &key.record;
    if record.epoch() == 1 {
        return format!(
            "Our share is saved as {file} and is kept, but not every party has said the same of its own. \
             Before the key is used, have each operator run `biprime info` on their share: all must \
             show the fingerprint {}. If one cannot, delete every share and start again",
            record.public_key().fingerprint()
        );
    }
    // Another party may have heard from all, and retired its old share already.
    let stray = if key.shares.is_empty() { "NEW.share".into() } else { file.to_string() };
    format!(
        "Our new files, from {file} on, are kept, but not every party has said that it saved its own. \
         Delete neither old nor new shares yet. Have each new holder run `biprime info` on their new \
         share: if all show the sharing {}, the handover is complete. If not, the new shares that \
         were saved may still be a quorum. Run the handover again, from an epoch that has a quorum \
         and into another folder, and then have everyone erase their share of this failed run: \
         `biprime retire {stray} --replaced-by OTHER/key.json --confirmed`",
        record.sharing()
    )
}

fn unable(error: Error) -> biprime_session::Error {
    biprime_session::Error::new(ErrorKind::Unable, [], error.to_string())
}
