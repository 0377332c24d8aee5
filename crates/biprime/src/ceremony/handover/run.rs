//! Running a handover, in one process or as a member of a group.

use std::time::Instant;

use biprime_keygen::Effort;
use biprime_session::Party;

use super::plan::HandoverPlan;
use super::{Handover, expect_holders};
use crate::ceremony::record::OldHolders;
use crate::ceremony::saving::Succession;
use crate::ceremony::{KeyFolder, NewKey};
use crate::error::{Error, ErrorReason, Result};
use crate::key::{KeyRecord, Share};
use crate::run::{Cost, Local, Member, Progress, Report};

/// In version 2 the dealers prove their shares, and the signed record names them.
const VERSION: u32 = 2;

impl Local {
    /// Shares the key of `old` anew among these parties, from a quorum of its `shares`.
    pub(crate) fn hand_over(
        &self,
        old: &KeyRecord,
        shares: &[Share],
        quorum: Option<usize>,
    ) -> Result<NewKey> {
        for share in shares {
            share.check(old).map_err(|error| error.about(share.name()))?;
        }
        let seats = shares.iter().map(|share| share.secret().party);
        let dealers = Party::first(shares.len()).zip(seats).collect();
        let plan = &HandoverPlan::new(old.clone(), dealers, self.parties, quorum)?;
        let everyone = Self { parties: self.parties.max(shares.len()), ..self.clone() };
        let start = Instant::now();
        let run = everyone.simulator()?.run(|session| async move {
            plan.run(&session, shares.get(session.me().index()), None).await
        });
        let report = Report::new(Effort::default(), Cost::new(start.elapsed(), run.traffic));
        let outputs = run.outputs().map_err(Error::from_session)?;
        let record = outputs[0].0.clone();
        let new_shares = outputs.into_iter().filter_map(|(_, share)| share).collect();
        Ok(NewKey::new(record, new_shares, report).handed_over(shares, None))
    }
}

impl Member {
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
        if *self.group() != *handover.participants() || share.map(Share::party) != expected {
            let due =
                expected.map_or("no share".into(), |number| format!("the share of party {number}"));
            return Err(ErrorReason::WrongSharing.error(format!(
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
            .terms("reshare", VERSION)
            .and("the new group", handover.new_group.fingerprint())
            .and("the old epoch", plan.old.epoch())
            .and("the key record", plan.old.sharing())
            .and("the old holders present", dealers.join(" "))
            .option("quorum", plan.committee.quorum)
            .and("the old group", handover.old_group.fingerprint());
        let succession = Succession {
            new_group: &handover.new_group,
            old_holders: OldHolders::new(
                &handover.old_group,
                handover.dealers().map(|(_, card)| card),
            ),
            old_share: share,
        };
        self.make_and_save(terms, Some(succession), folder, &progress, async |session| {
            progress(Progress::Sharing);
            let (record, share) = plan.run(session, share, Some(&handover.new_group)).await?;
            Ok((record, share, Effort::default()))
        })
    }
}
