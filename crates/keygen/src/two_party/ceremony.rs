use biprime_math::{Nat, Vector};
use biprime_mpc::{Engine, Scheme};
use biprime_ot::{Link, any_equal, noisy};
use biprime_session::{Result, Session};

use super::commitments::Committer;
use super::honesty;
use super::search::{MAX_BATCHES, Search, Survivor};
use crate::candidate::long_exponent;
use crate::deal::share_key;
use crate::{Allowance, Exposure, Outcome, PUBLIC_EXPONENT, Progress};

/// What key two parties make. The same at both.
#[derive(Clone, Copy, Debug)]
pub struct TwoParty {
    /// The modulus's length: even, from 512 to 4096.
    pub bits: usize,
    /// Whether the key is for Paillier, and not RSA.
    pub paillier: bool,
}

impl TwoParty {
    /// Honest parties need more batches once in 2^40.
    pub const MAX_BATCHES: u64 = MAX_BATCHES;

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
            let no_offset = Vector::zeros(1, p.len());
            noisy::open_products(&session, link, self.bits, [&p, &q, &no_offset]).await
        };
        let step = session.step("search");
        let at_once = noisy::batch_limit(self.bits);
        let mut search = Search::new(step, &engine, link, Some(committer), self.bits, at_once)
            .for_rsa(!self.paillier);
        let winner = loop {
            let survivor = search.next(multiply, allowance, progress).await?;
            let step = session.step(format!("exponent {}", search.effort().position));
            progress(Progress::Testing);
            if self.paillier || !exponent_divides_totient(&step, link, &survivor).await? {
                break survivor;
            }
        };
        let effort = search.finish(allowance).await?;

        allowance(Exposure::Proof)?;
        let step = session.step("honesty");
        let exponent =
            honesty::prove(&step, &engine, link, committer, &winner, self.paillier).await?;
        let modulus = winner.candidate.modulus.clone();
        drop(winner);

        progress(Progress::Sharing);
        let engine = engine.with_coins(session.step("coins").toss().await?);
        let (key, share) = share_key(session, &engine, modulus, exponent).await?;
        Ok(Outcome { key, share, effort })
    }
}

pub async fn start(session: &Session) -> Result<(Engine, Link)> {
    assert_eq!(session.size(), 2, "this protocol is for two");
    let engine = Engine::start(&session.step("seeds"), Scheme::Gilboa { threshold: 1 }).await?;
    let link = engine.link(session.others().next().expect("there are two")).clone();
    Ok((engine, link))
}

/// Protocol 3.8, steps 8 to 12, by one OT out of e.
pub async fn exponent_divides_totient(
    session: &Session,
    link: &Link,
    survivor: &Survivor,
) -> Result<bool> {
    let w = totient_part(session, survivor).div_rem_vartime(&Nat::from(PUBLIC_EXPONENT)).1;
    Ok(any_equal(session, link, &[PUBLIC_EXPONENT as u32], &[w.words()[0] as u32]).await?[0])
}

/// φ is the first party's part less the second's.
pub fn totient_part(session: &Session, survivor: &Survivor) -> Nat {
    let sum = &survivor.pieces.get(0) + &survivor.pieces.get(1);
    if session.me().index() == 0 { long_exponent(&survivor.candidate.modulus, &sum) } else { sum }
}
