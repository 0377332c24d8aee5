//! What all know of a batch that holds a biprime: the public part of every party's statement.

use std::collections::BTreeMap;

use biprime_lattice::Publics;
use biprime_math::{Nat, Seed, Vector};
use biprime_session::star::{Reply, Spoke, Star};
use biprime_session::{Error, Party, Result};

use super::biprimality::bases;
use super::find::{Survivor, read_winner};
use super::masked_product::MaskedProduct;
use super::plan::Plan;
use super::rounds::COMMIT;
use super::sieve::Selection;

/// For each step, the coins before it and its reply.
pub type Replies = BTreeMap<String, (Seed, Reply)>;

pub struct View<'a> {
    pub plan: &'a Plan,
    pub publics: Publics,
    pub selection: Selection,
    /// The reply to `factors`.
    pub opened: Vec<Vector>,
    pub survivors: Vec<Survivor>,
    /// The winner's, in each run.
    pub slots: Vec<usize>,
    pub index: usize,
    pub winner: Winner,
}

/// The numbers that the winner's constraints hold.
pub struct Winner {
    pub modulus: Nat,
    /// Of the Jacobi test.
    pub bases: Vec<Nat>,
    /// x - a and y - b, for each run after those of the sieve.
    pub opened: Vec<[Nat; 2]>,
}

impl<'a> View<'a> {
    /// Nothing if a reply is missing or malformed.
    pub fn new(plan: &'a Plan, heard: impl Fn(&str) -> Option<(Seed, Reply)>) -> Option<Self> {
        let reply = |step| heard(step).map(|(_, reply)| reply);
        let mut publics = Publics::new(plan.lattice, heard(COMMIT)?.0);
        publics.learn(reply("keys")?, 2).ok()?;
        publics.learn(reply("product")?, 1).ok()?;
        let selection = plan.select(&reply("decryption")?)?;
        let opened = plan.moduli(selection.len()).masked().decode(&reply("factors")?).ok()?;
        let survivors = plan.survivors(&reply("moduli")?, selection.len())?;
        let Survivor { index, modulus } = read_winner(&reply("filter")?, &survivors)??;
        let mut of_products = Vec::new();
        for multiplication in plan.products.iter().map(MaskedProduct::multiplication) {
            let [step, _] = multiplication.steps;
            of_products.extend(multiplication.masked().decode(&reply(step)?).ok()?);
        }

        let slots = selection.0.iter().map(|slots| slots[index]);
        let slots =
            slots.chain(plan.extension_runs().map(|_| index)).chain(of_products.iter().map(|_| 0));
        let pairs = opened.iter().map(|run| masked_pair(run, index));
        let winner = Winner {
            bases: bases(heard("jacobi")?.0, &modulus),
            opened: pairs.chain(of_products.iter().map(|run| masked_pair(run, 0))).collect(),
            modulus,
        };
        let slots = slots.collect();
        Some(Self { plan, publics, selection, opened, survivors, slots, index, winner })
    }

    /// The winner's slots, counted over all runs.
    pub fn hidden_slots(&self) -> Vec<usize> {
        let mut start = 0;
        let overall = |(run, slot): (&biprime_lattice::Run, &usize)| {
            start += run.len;
            start - run.len + slot
        };
        self.plan.runs.0.iter().zip(&self.slots).map(overall).collect()
    }
}

/// The numbers at `index` of both halves.
pub fn masked_pair(masked: &Vector, index: usize) -> [Nat; 2] {
    [masked.get(index), masked.get(masked.len() / 2 + index)]
}

/// A spoke that keeps what it hears.
pub struct RecordingSpoke<'a, S> {
    spoke: &'a mut S,
    replies: Replies,
}

impl<'a, S> RecordingSpoke<'a, S> {
    pub fn new(spoke: &'a mut S) -> Self {
        Self { spoke, replies: Replies::new() }
    }

    pub fn finish(self) -> Replies {
        self.replies
    }
}

impl<S: Spoke> Star for RecordingSpoke<'_, S> {
    fn size(&self) -> usize {
        self.spoke.size()
    }

    fn coins(&self) -> Seed {
        self.spoke.coins()
    }
}

impl<S: Spoke> Spoke for RecordingSpoke<'_, S> {
    fn me(&self) -> Party {
        self.spoke.me()
    }

    async fn round(&mut self, step: &str, message: Vec<u8>) -> Result<Reply> {
        let coins = self.coins();
        let reply = self.spoke.round(step, message).await?;
        self.replies.insert(step.to_owned(), (coins, reply.clone()));
        Ok(reply)
    }

    fn malformed(&self, fault: &str) -> Error {
        self.spoke.malformed(fault)
    }
}
