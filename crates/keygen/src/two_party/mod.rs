//! Two parties, of which either may cheat. See `docs/protocols/two-party.md`.
//!
//! Protocols and figures are those of Frederiksen, Lindell, Osheter and Pinkas, "Fast Distributed
//! RSA Key Generation for Semi-Honest and Malicious Adversaries". The search keeps secrets private
//! but trusts its results; the proof of honesty then verifies the one candidate that is kept.

mod baseline;
mod commitments;
mod honesty;
mod powers;
mod search;
mod sieve;
mod statement;
#[cfg(test)]
mod tests;

use biprime_math::{Nat, Vector};
use biprime_mpc::{Engine, Scheme};
use biprime_ot::{Link, any_equal, noisy};
use biprime_session::{Result, Session};

use self::commitments::Committer;
use self::search::{Found, Search};
use crate::candidate::long_exponent;
use crate::deal::share_key;
use crate::search::{BATCHES_IN_MEAN, CAP_IN_MEANS};
use crate::{Outcome, PUBLIC_EXPONENT, Progress};

/// Asked before each step at which a cheater can bet on secrets, so that its bets can be counted
/// across ceremonies. An error ends this one.
pub type Allowance<'a> = &'a (dyn Fn(Stake) -> Result<()> + Sync);

/// What an [`Allowance`] is asked for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Stake {
    /// A batch of candidates.
    Batch,
    /// The proof of honesty. A cheater who sees it fail can hang up before the other party does.
    Proof,
}

/// What key two parties make. The same at both.
#[derive(Clone, Copy, Debug)]
pub struct TwoParty {
    /// The modulus's length: even, from 512 to 4096.
    pub bits: usize,
    /// Whether the key is for Paillier, and not RSA.
    pub paillier: bool,
}

impl TwoParty {
    /// Honest parties need more batches once in 2^40. A cheater who is given more can discard
    /// candidates until it has guessed some bits of one.
    pub const MAX_BATCHES: u64 = CAP_IN_MEANS * BATCHES_IN_MEAN as u64;

    /// Takes part in the ceremony.
    ///
    /// # Panics
    /// Unless the session has two parties.
    pub async fn run(
        self,
        session: &Session,
        allowance: Allowance<'_>,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Outcome> {
        let outcome = self.make_key(session, allowance, progress).await;
        session.forget_randomness();
        outcome
    }

    async fn make_key(
        self,
        session: &Session,
        allowance: Allowance<'_>,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Outcome> {
        let (engine, link) = start(session).await?;
        let engine = engine.with_checked_links();
        let link = &link.checked();
        let committer = &Committer::new(&session.step("key"), link.peer()).await?;

        let multiply = |session: Session, p: Vector, q: Vector| async move {
            noisy::open_products(&session, link, self.bits, [&p, &q, &Vector::zeros(1, p.len())])
                .await
        };
        let mut search = Search::new(
            session.step("search"),
            &engine,
            link,
            Some(committer),
            self.bits,
            noisy::batch_limit(self.bits),
        );
        let (modulus, exponent) = loop {
            let found = search.next(multiply, allowance, progress).await?;
            let session = session.step(format!("candidate {}", search.effort().position));
            progress(Progress::Testing);
            if self.paillier
                || !exponent_divides_totient(&session.step("exponent"), link, &found).await?
            {
                allowance(Stake::Proof)?;
                let exponent = honesty::prove(
                    &session.step("honesty"),
                    &engine,
                    link,
                    committer,
                    &found,
                    self.paillier,
                )
                .await?;
                break (found.candidate.modulus, exponent);
            }
        };
        let effort = search.effort();
        drop(search);

        progress(Progress::Sharing);
        let engine = engine.with_coins(session.step("coins").toss().await?);
        let (key, share) = share_key(session, &engine, modulus, exponent).await?;
        Ok(Outcome { key, share, effort })
    }
}

async fn start(session: &Session) -> Result<(Engine, Link)> {
    assert_eq!(session.size(), 2, "this protocol is for two");
    let engine = Engine::start(&session.step("seeds"), Scheme::Gilboa { threshold: 1 }).await?;
    let link = engine.link(session.others().next().expect("there are two")).clone();
    Ok((engine, link))
}

/// Protocol 3.8, steps 8 to 12, by one OT out of e.
async fn exponent_divides_totient(session: &Session, link: &Link, found: &Found) -> Result<bool> {
    let w = totient_part(session, found).div_rem_vartime(&Nat::from(PUBLIC_EXPONENT)).1;
    Ok(any_equal(session, link, &[PUBLIC_EXPONENT as u32], &[w.words()[0] as u32]).await?[0])
}

/// φ is the first party's part less the second's.
fn totient_part(session: &Session, found: &Found) -> Nat {
    let sum = &found.pieces.get(0) + &found.pieces.get(1);
    if session.me().index() == 0 { long_exponent(&found.candidate.modulus, &sum) } else { sum }
}
