//! The filter against cheaters, at nearly the price of the semi-honest one.
//!
//! Any t + 1 parties together hold all pieces. Each of these *raisers* raises 2 to the sum of its own,
//! with nobody to vouch for it. A lie leaks nothing, but could veto a modulus. So the raisers commit
//! before anyone knows which moduli pass, and spot checks are drawn after that. This is the project's
//! own construction: see "The filter" in `docs/protocols/active.md`.

use biprime_math::{Kernel, Nat, Ring, Vector};
use biprime_mpc::{Engine, Layout, SharedIntegers};
use biprime_session::{Numbers, Party, Result, Session};
use futures_util::future::try_join;

use crate::filter::{Exponent, piece_powers, powers_of_two, product};

/// Each candidate is spot-checked with a chance of one in so many.
pub const SPOT_CHECK_ODDS: usize = 32;

/// Who raises which pieces for some candidates. The first raiser's exponent also has N + 1.
struct Team(Vec<(Party, Vec<usize>)>);

/// A batch of candidates, and whose turn each is.
struct Turns<'a> {
    teams: Vec<Team>,
    /// The team of the first candidate.
    first: usize,
    bits: usize,
    moduli: &'a [Nat],
    factors: &'a SharedIntegers,
}

/// As [`crate::filter::filter`]. `turn` counts the candidates that were filtered before.
pub async fn quick_filter(
    session: &Session,
    engine: &Engine,
    bits: usize,
    moduli: &[Nat],
    factors: &SharedIntegers,
    turn: usize,
) -> Result<Vec<usize>> {
    let turns =
        Turns { teams: teams(engine.layout()), first: turn / Kernel::LANES, bits, moduli, factors };
    let bound = Nat::power_of_two(bits);
    let mut own = Vector::from_nats(bound.width(), &turns.raise(session.me()));
    let step = session.step("powers");
    step.deviate(&Ring::new(&bound), &[], &mut own);

    let sealed = step.commit(own).await?;
    session.step("confirm").confirm_broadcasts().await?;
    let shape = |party| Numbers { len: turns.of(party).count(), below: &bound };
    let (opened, mut coins) =
        try_join(sealed.open(shape), engine.coins(&session.step("spots"))).await?;

    let mut claims: Vec<_> = opened.iter().map(Vector::iter).collect();
    opened.iter().for_each(|powers| step.note_opened(|| powers.clone()));
    let mut passed = Vec::new();
    let mut checked = Vec::new();
    for (index, modulus) in moduli.iter().enumerate() {
        let next =
            |(raiser, _): &(Party, _)| claims[raiser.index()].next().expect("it has the shape");
        let powers: Vec<Nat> = turns.team(index).0.iter().map(next).collect();
        // A power that is not reduced would fail here, and pass a spot check.
        if let Some(place) = powers.iter().position(|power| power >= modulus) {
            return Err(
                session.blame([turns.team(index).0[place].0], "it gave a power beyond its modulus")
            );
        }
        let passes = powers[0] == product(modulus, powers[1..].to_vec());
        let is_spot = coins.word_up_to(SPOT_CHECK_ODDS as u64 - 1) == 0;
        passed.extend(passes.then_some(index));
        checked.extend((passes || is_spot).then_some((index, powers)));
    }
    if !checked.is_empty() {
        turns.check(&session.step("check"), engine, &checked).await?;
    }
    Ok(passed)
}

/// One team starts at each party, and goes on with those after it, in a circle.
fn teams(layout: &Layout) -> Vec<Team> {
    let parties: Vec<Party> = layout.holding_parties().collect();
    let team = |first: usize| {
        let mut left: Vec<usize> = (0..layout.pieces()).collect();
        let mut take = |&party: &Party| {
            let own: Vec<usize> =
                left.extract_if(.., |piece| layout.holders(*piece).contains(&party)).collect();
            (!own.is_empty()).then_some((party, own))
        };
        Team(parties.iter().cycle().skip(first).map_while(&mut take).collect())
    };
    (0..parties.len()).map(team).collect()
}

impl Turns<'_> {
    /// A team takes as many candidates in a row as fill the vector lanes.
    fn team(&self, index: usize) -> &Team {
        &self.teams[(self.first + index / Kernel::LANES) % self.teams.len()]
    }

    /// Each candidate for which `party` raises, with its place in the team and its pieces.
    fn of(&self, party: Party) -> impl Iterator<Item = (usize, usize, &[usize])> {
        (0..self.moduli.len()).filter_map(move |index| {
            let team = &self.team(index).0;
            let place = team.iter().position(|(raiser, _)| *raiser == party)?;
            Some((index, place, &team[place].1[..]))
        })
    }

    /// 2^(N + 1 − S) for the first of a team, and 2^S for the others, where S is the sum of a raiser's
    /// pieces of p and q.
    fn raise(&self, me: Party) -> Vec<Nat> {
        let count = self.moduli.len();
        let exponent = |(index, place, pieces): (usize, usize, &[usize])| {
            let held =
                pieces.iter().map(|&piece| self.factors.0.get(piece).expect("it holds them"));
            let terms = held.flat_map(|piece| [piece.get(index), piece.get(count + index)]);
            // No part of p + q has more bits than the whole.
            let width = (self.bits / 2 + 1).div_ceil(64);
            let sum = terms.fold(Nat::from(0), |sum, term| (&sum + &term).resized(width));
            Exponent { modulus: &self.moduli[index], sum, is_long: place == 0 }
        };
        powers_of_two(self.of(me).map(exponent).collect(), self.bits)
    }

    /// Has every holder vouch for each piece's power, and holds the raisers' `claims` against those.
    async fn check(
        &self,
        session: &Session,
        engine: &Engine,
        claims: &[(usize, Vec<Nat>)],
    ) -> Result<()> {
        let indices = || claims.iter().map(|&(index, _)| index);
        let moduli: Vec<Nat> = indices().map(|index| self.moduli[index].clone()).collect();
        let of_q = indices().map(|index| self.moduli.len() + index);
        let factors = self.factors.select(&Vec::from_iter(indices().chain(of_q)));
        let long_piece = |at: usize| self.team(claims[at].0).0[0].1[0];
        let vouched =
            piece_powers(session, engine, self.bits, &moduli, &factors, long_piece).await?;

        for (at, (index, claimed)) in claims.iter().enumerate() {
            for (place, ((raiser, pieces), claim)) in
                self.team(*index).0.iter().zip(claimed).enumerate()
            {
                let mut powers: Vec<Nat> =
                    pieces.iter().map(|&piece| vouched[piece].get(at)).collect();
                // The first piece's power has N + 1 less that piece, and the claim has less all of them.
                let whole = if place == 0 {
                    std::mem::replace(&mut powers[0], claim.clone())
                } else {
                    claim.clone()
                };
                if product(&moduli[at], powers) != whole {
                    return Err(session.blame([*raiser], "it gave a wrong power in the filter"));
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use biprime_mpc::Scheme;
    use biprime_session::{Product, Simulator};
    use biprime_testing::{Message, Schedule, quick_or_full};

    use super::*;

    async fn candidate(session: &Session) -> Result<(Engine, [Nat; 1], SharedIntegers)> {
        let engine =
            Engine::start(&session.step("seeds"), Scheme::Verified { threshold: 2 }).await?;
        let draw = |_, rng: &mut biprime_math::Rng| rng.vector_below(&Nat::power_of_two(50), 2);
        let factors = SharedIntegers(engine.sample(&session.step("factors"), 2, draw));
        Ok((engine, [Nat::from_words(&[45, 1 << 63])], factors))
    }

    /// Few of these runs have a spot check.
    #[test]
    fn raisers_cannot_make_a_modulus_pass() {
        let ones = |product: Product| {
            *product.sum = product.ring.repeat(&Nat::from(1), product.sum.len());
        };
        for seed in 0..3 {
            let world = Simulator::seeded(5, seed);
            let run = Party::first(3).fold(world, |world, party| world.corrupt(party, ones)).run(
                async |session| {
                    let (engine, moduli, factors) = candidate(&session).await?;
                    quick_filter(&session, &engine, 128, &moduli, &factors, 0).await
                },
            );
            assert!(run.outputs().is_err_and(|error| error.message.contains("a wrong power")));
        }
    }

    #[test]
    fn under_no_schedule_is_a_power_or_a_coin_shown_before_all_are_committed() {
        for schedule in Schedule::many(quick_or_full(300, 10_000), 5, 70) {
            let (run, trace) = schedule.follow(|simulator| {
                simulator.run(async |session| {
                    let (engine, moduli, factors) = candidate(&session).await?;
                    quick_filter(&session, &engine, 128, &moduli, &factors, 0).await
                })
            });
            let shows = |message: &Message| {
                message.step == "powers/open" || message.step.starts_with("spots")
            };
            let early = trace.overtaking(|message| message.step == "powers/commit", shows);
            assert!(early.is_none(), "{}: {early:?}", schedule.seed());
            assert!(run.outputs().is_ok() || trace.has_lost_any(), "{}", schedule.seed());
        }
    }

    #[test]
    fn each_place_in_a_team_is_checked() {
        for liar in [None, Some(0), Some(1), Some(2)] {
            let run = Simulator::seeded(5, 1).run(async |session| {
                let (engine, moduli, factors) = candidate(&session).await?;
                let teams = teams(engine.layout());
                let turns =
                    Turns { teams, first: 0, bits: 128, moduli: &moduli, factors: &factors };
                let own = turns.raise(session.me()).pop().unwrap_or(Nat::from(0));
                let shape = Numbers { len: 1, below: &moduli[0] };
                let all = session.step("all").exchange(Vector::from_nats(2, [&own]), shape).await?;
                let claim = |place: usize| &all[place].get(0) + u64::from(liar == Some(place));
                turns.check(&session, &engine, &[(0, Vec::from_iter((0..3).map(claim)))]).await
            });
            let named = run.outputs().err().map(|error| error.suspects);
            assert_eq!(named, liar.map(|place| vec![Party::at(place)]));
        }
    }
}
