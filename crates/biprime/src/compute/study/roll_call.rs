//! Which owners count: those whose submission all three servers hold alike.

use std::collections::BTreeMap;
use std::ops::Range;

use biprime_session::Session;

use super::once::Counted;
use super::received::Part;
use super::{LeftOut, Received};
use crate::compute::analysis::exchange_json;
use crate::compute::columns::refusal;
use crate::run::Step;

pub struct Roll<'a> {
    received: &'a Received,
    /// By their places in the study.
    pub present: Vec<(usize, &'a Part)>,
    absent: BTreeMap<usize, String>,
}

impl<'a> Roll<'a> {
    pub async fn call(session: &Session, received: &'a Received) -> Step<Self> {
        let own = received.parts.iter().map(|part| match part {
            Ok(part) => Ok(part.digest.clone()),
            Err(reason) => Err(format!("{reason:.300}")),
        });
        let count = received.parts.len();
        let all = exchange_json(session, Vec::from_iter(own), |list| list.len() == count).await?;
        let mut roll = Self { received, present: Vec::new(), absent: BTreeMap::new() };
        for (owner, part) in received.parts.iter().enumerate() {
            let is_alike = all.iter().all(|list| list[owner] == all[0][owner]);
            let mut faults = session.parties().filter_map(|server| {
                let reason = all[server.index()][owner].as_ref().err()?;
                Some(format!(
                    "at {}: {reason:.300}",
                    received.study.servers.cards()[server.index()].name()
                ))
            });
            match part {
                Ok(part) if is_alike => roll.present.push((owner, part)),
                Err(reason) if is_alike => _ = roll.absent.insert(owner, reason.clone()),
                _ => {
                    let differing = || "the servers' latest submissions of it differ".into();
                    roll.absent.insert(owner, faults.next().unwrap_or_else(differing));
                }
            }
        }
        let most = received.study.max_rows();
        while roll.present.iter().map(|(_, part)| part.rows).sum::<usize>() > most {
            let longest = roll.present.iter().map(|&(owner, part)| (part.rows, owner)).max();
            let is_longest =
                roll.present.iter().map(|&(owner, part)| Some((part.rows, owner)) == longest);
            let reason = format!("it has the most rows, and all together exceed {most}");
            roll.strike(&Vec::from_iter(is_longest), &reason);
        }
        Ok(roll)
    }

    /// Leaves out those of the present owners that are `faulty`, and says whether there were any.
    pub fn strike(&mut self, faulty: &[bool], reason: &str) -> bool {
        for (&(owner, _), _) in self.present.iter().zip(faulty).filter(|(_, is)| **is) {
            self.absent.insert(owner, reason.into());
        }
        self.present.retain(|(owner, _)| !self.absent.contains_key(owner));
        faulty.contains(&true)
    }

    /// Where each present owner's rows stand among all.
    pub fn ranges(&self) -> Vec<Range<usize>> {
        let mut end = 0;
        let next = |&(_, part): &(usize, &Part)| {
            end += part.rows;
            end - part.rows..end
        };
        self.present.iter().map(next).collect()
    }

    /// Stops a run that could give no figure, before it is used up.
    pub fn expect_enough(&self) -> Step<()> {
        let study = &self.received.study;
        for table in 0..study.tables.len() {
            let count =
                self.present.iter().filter(|(at, _)| study.owners[*at].table == table).count();
            if count < study.least_owners(table) {
                let reasons = self
                    .left_out()
                    .into_iter()
                    .map(|one| format!(" {}: {}.", one.owner, one.reason));
                return Err(refusal(format!(
                    "table {} has {count} usable submissions, and needs {}; the study has not run.{:.2000}",
                    table + 1,
                    study.least_owners(table),
                    String::from_iter(reasons)
                )));
            }
        }
        Ok(())
    }

    pub fn counted(&self) -> Vec<Counted> {
        let counted = |&(owner, part): &(usize, &Part)| Counted {
            owner: self.name(owner),
            submission: part.digest.clone(),
        };
        self.present.iter().map(counted).collect()
    }

    pub fn left_out(&self) -> Vec<LeftOut> {
        let left_out = |(&owner, reason): (&usize, &String)| LeftOut {
            owner: self.name(owner),
            reason: reason.clone(),
        };
        self.absent.iter().map(left_out).collect()
    }

    fn name(&self, owner: usize) -> String {
        self.received.study.owners[owner].card.name().into()
    }
}
