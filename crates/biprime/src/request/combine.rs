//! From the holders' partials to the result.

use biprime_math::Nat;
use biprime_session::Party;
use biprime_threshold::Partial as Power;

use super::partial::PartialFields;
use super::{Approvals, Outcome, Partial, Proof, Request};
use crate::error::{Error, ErrorKind, ErrorReason, Result};
use crate::key::KeyRecord;
use crate::storage::Keyring;

/// The proven partials of one request, as they come in.
pub(crate) struct Combiner<'a> {
    request: &'a Request,
    id: String,
    record: &'a KeyRecord,
    /// With the reply key, for a decryption.
    keyring: &'a Keyring,
    inputs: Vec<Nat>,
    /// Those with long proofs first.
    proven: Vec<Proven>,
}

struct Proven {
    partial: Partial,
    proof: Proof,
    /// One for each input.
    powers: Vec<Power>,
}

impl Request {
    /// Checks every partial's proof, and combines the good ones. Each bad one is told to
    /// `on_rejected`. For a decryption, `keyring` must hold the reply key.
    pub fn combine(
        &self,
        record: &KeyRecord,
        partials: &[Partial],
        keyring: &Keyring,
        mut on_rejected: impl FnMut(&Error),
    ) -> Result<Outcome> {
        let mut combiner = Combiner::new(self, record, keyring)?;
        let mut false_ones = Vec::new();
        for partial in partials {
            if let Err(error) = combiner.add(partial) {
                on_rejected(&error);
                false_ones.extend((error.kind() == ErrorKind::Cheated).then_some(error));
            }
        }
        let good = combiner.parties().len();
        if good >= record.quorum() {
            return combiner.finish();
        }
        let lack = format!("this key needs {} good partials, and got {good}", record.quorum());
        let mut liars: Vec<usize> = false_ones.iter().flat_map(Error::suspects).copied().collect();
        liars.sort_unstable();
        liars.dedup();
        let names: Vec<String> = liars.iter().map(|party| format!("party {party}")).collect();
        Err(match (&false_ones[..], &liars[..]) {
            ([], _) => ErrorReason::NoQuorum.error(lack),
            (_, []) => ErrorReason::FalseRecord
                .error(format!("{lack}; nothing shows who spoilt the others")),
            _ => ErrorReason::PartyCheated
                .error(format!(
                    "{lack}; wrong ones came from, or in the name of, {}",
                    names.join(" and ")
                ))
                .suspecting(liars),
        })
    }
}

impl Approvals {
    /// Checks every holder's proof, and gives the result that they approved.
    pub fn verify(&self, record: &KeyRecord) -> Result<Outcome> {
        let request = self.request()?;
        let keyring = Keyring::default();
        let mut combiner = Combiner::new(&request, record, &keyring)?;
        for partial in self.partials() {
            let added = combiner.add(&partial);
            added.map_err(|error| {
                ErrorReason::FalseRecord.of(error).about("this record is false")
            })?;
        }
        if combiner.parties().len() < record.quorum() {
            return Err(ErrorReason::FalseRecord.error("this record is false: it holds no quorum"));
        }
        combiner.finish()
    }
}

impl<'a> Combiner<'a> {
    pub fn new(request: &'a Request, record: &'a KeyRecord, keyring: &'a Keyring) -> Result<Self> {
        let inputs = request.inputs(record)?;
        Ok(Self { request, id: request.id(), record, keyring, inputs, proven: Vec::new() })
    }

    /// Takes `partial` if its proof holds. An error suspects only a party that has signed for this request.
    pub fn add(&mut self, partial: &Partial) -> Result<()> {
        let (proof, powers) = self.open(partial).map_err(|error| error.about(&partial.name))?;
        let is_bettered = |old: &Proven| old.proof == Proof::Short && proof == Proof::Long;
        self.proven.retain(|old| old.partial.party() != partial.party() || !is_bettered(old));
        if self.parties().contains(&partial.party()) {
            let twice = format!("party {} has answered already", partial.party());
            return Err(ErrorReason::Duplicate.error(twice).about(&partial.name));
        }
        self.proven.push(Proven { partial: partial.clone(), proof, powers });
        self.proven.sort_by_key(|one| one.proof == Proof::Short);
        Ok(())
    }

    /// Those whose partials were taken.
    pub fn parties(&self) -> Vec<usize> {
        self.proven.iter().map(|one| one.partial.party()).collect()
    }

    /// The result, once there is a quorum.
    pub fn finish(self) -> Result<Outcome> {
        let quorum = self.record.quorum();
        // The first quorum, and then each that has the next partial in the place of one of its own.
        let mut left_out =
            (0..=quorum).rev().take(if self.proven.len() > quorum { quorum + 1 } else { 1 });
        let found = left_out.find_map(|left_out| {
            let chosen = Vec::from_iter((0..=quorum).filter(|&at| at != left_out));
            Some((self.roots(&chosen)?, chosen))
        });
        let Some((roots, chosen)) = found else {
            return Err(match self.proven[quorum - 1].proof {
                Proof::Long => ErrorReason::Damaged.error("the key record is false: proven partials do not combine"),
                Proof::Short => ErrorReason::FalseRecord
                    .error("these partials do not combine, and their short proofs do not show whose is wrong")
                    .hinting("have each holder approve again[long_proof]"),
            });
        };
        // A further partial is kept on record only if it too gives the result.
        let fits = |at: &usize| {
            chosen.contains(at) || self.roots(&[&chosen[1..], &[*at]].concat()).is_some()
        };
        let partials =
            (0..self.proven.len()).filter(fits).map(|at| self.proven[at].partial.clone());
        let approvals =
            (!self.request.is_decryption()).then(|| Approvals::new(self.request, partials));
        let parties = approvals.as_ref().map(Approvals::parties).unwrap_or_default();
        if let Some((closing, record)) = self.request.fields.job.closing().zip(approvals.as_ref()) {
            let bytes = closing.result(self.record, &roots, record.partials())?.into();
            return Ok(Outcome { bytes, is_secret: false, parties, approvals });
        }
        Ok(Outcome { parties, approvals, ..self.request.finish(self.record, &roots)? })
    }

    fn roots(&self, quorum: &[usize]) -> Option<Vec<Nat>> {
        let root = |(job, x): (usize, &Nat)| {
            let powers =
                Vec::from_iter(quorum.iter().map(|&at| self.proven[at].powers[job].clone()));
            self.record.key().combine(x, &powers)
        };
        self.inputs.iter().enumerate().map(root).collect()
    }

    fn open(&self, partial: &Partial) -> Result<(Proof, Vec<Power>)> {
        let PartialFields { request, key, epoch, party, answer, .. } = &partial.fields;
        let asked = &self.request.fields;
        if *key != asked.key {
            return Err(ErrorReason::WrongKey.error("this was made with another key"));
        } else if *epoch != asked.epoch {
            return Err(ErrorReason::WrongSharing.error(format!(
                "this is from epoch {epoch}, and the request from epoch {}",
                asked.epoch
            )));
        } else if *request != self.id || !(1..=self.record.parties()).contains(party) {
            return Err(ErrorReason::WrongRequest.error("this answers another request"));
        }
        let is_signed = partial.is_signed(self.record)?;
        let answer = match self.request.is_decryption() {
            true => self.keyring.decrypt(&answer.0, &partial.name).map_err(|_| {
                ErrorReason::Damaged.error("this is damaged, or not encrypted to the reply key")
            })?,
            false => answer.0.clone(),
        };
        let holder = Party::at(party - 1);
        Proof::read_answer(self.record, holder, &self.inputs, self.id.as_bytes(), &answer)
            .ok_or_else(|| {
                match is_signed {
            true => ErrorReason::PartyCheated
                .error(format!("the partial of party {party} is wrong: its proof fails"))
                .suspecting(vec![*party]),
            false => ErrorReason::FalseRecord.error(
                "this is wrong: its proof fails. It is not signed, so anyone could have made it",
            ),
        }
            })
    }
}
