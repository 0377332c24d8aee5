//! A fresh sharing of an existing key, for the same holders or for others.
//! See `docs/protocols/reshare.md`.

use biprime_math::{Nat, Ring, Rng, Seed, Vector};
use biprime_session::{Numbers, Party, Result, Session};
use biprime_threshold::{Committee, Dealing, KeyShare, SharedKey};

use crate::possession::prove_shares;

/// Who hands a key to whom. The same at every party.
pub struct Reshare<'a> {
    /// The key as it is shared now.
    pub old: &'a SharedKey,
    /// At least a quorum of its holders: each as a party of this session, and of the old sharing.
    pub dealers: &'a [(Party, Party)],
    /// The new holders, who are the session's first parties.
    pub committee: Committee,
}

impl Reshare<'_> {
    /// Takes part, with this party's old share if it is a dealer. Returns the key, and the new share
    /// if it is a new holder.
    pub async fn run(
        &self,
        session: &Session,
        share: Option<&KeyShare>,
    ) -> Result<(SharedKey, Option<KeyShare>)> {
        let outcome = self.hand_over(session, share).await;
        session.forget_randomness();
        outcome
    }

    async fn hand_over(
        &self,
        session: &Session,
        share: Option<&KeyShare>,
    ) -> Result<(SharedKey, Option<KeyShare>)> {
        let old = self.old;
        let me = session.me();
        let mut coins = Rng::new(Seed::from_bytes(session.step("base").hasher().finalize().into()));
        let dealing =
            Dealing::new(old.public.clone(), old.kind.clone(), self.committee, &mut coins);
        let delta_squared = &old.committee.delta() * &old.committee.delta();
        let ring = Ring::new(&(&dealing.mask_bound() << (delta_squared.bits() + 8)));
        let parts_step = session.step("parts");
        let values_step = session.step("values");
        let commitments_step = session.step("commitments");

        let mut parts = ring.zeros(1);
        let mut values = Vec::new();
        let mut commitments = Vec::new();
        prove_shares(&session.step("possession"), old, self.dealers, share).await?;
        if let Some(share) = share {
            let mut rng = session.step("draw").rng();
            let mask = rng.below(&dealing.mask_bound());
            let scaled_mask = &mask * &delta_squared;
            parts = self.blinded_part(&session.step("blind"), &ring, share, &scaled_mask).await?;
            parts_step.broadcast(&parts);

            let polynomial = dealing.polynomial(&mask, &mut rng);
            commitments.push(dealing.commit(&polynomial));
            commitments_step.broadcast(&commitments[0]);
            for party in Party::first(self.committee.parties) {
                let value = dealing.value(&polynomial, party);
                if party == me { values.push(value) } else { values_step.send(party, &value) }
            }
        }
        let is_holder = me.index() < self.committee.parties;
        let value_bound = dealing.value_bound();
        for dealer in self.other_dealers(me) {
            let shape = Numbers { len: 1, below: ring.modulus() };
            ring.add(&mut parts, &parts_step.receive_broadcast(dealer, shape).await?);
            let shape = Numbers { len: self.committee.quorum - 1, below: dealing.modulus() };
            commitments.push(commitments_step.receive_broadcast(dealer, shape).await?);
            if is_holder {
                let shape = Numbers { len: 1, below: &value_bound };
                values.push(values_step.receive(dealer, shape).await?);
            }
        }
        session.step("confirm").confirm_broadcasts().await?;

        // The parts add up to Δ² times the excess of the masks over the secret exponent.
        let excess = parts.get(0).div_rem(&delta_squared).0;
        parts_step.note_opened(|| Vector::repeat(&excess, 1));
        values.iter().for_each(|value| values_step.note_opened(|| value.clone()));
        commitments.iter().for_each(|one| commitments_step.note_opened(|| one.clone()));
        let key = dealing.key(&commitments);
        if !key.has_fit_check_values() {
            return Err(session.blame(self.other_dealers(me), "the new check values are unfit"));
        }
        let share = key.share(me, &values, &excess);
        if is_holder && share.is_none() {
            let what = "this party's new share does not fit the key";
            return Err(session.blame(self.other_dealers(me), what));
        }
        session.step("checked").barrier().await?;
        Ok((key, share.filter(|_| is_holder)))
    }

    /// `scaled_mask` less this dealer's term of Δ²d, under masks that cancel among the dealers.
    async fn blinded_part(
        &self,
        session: &Session,
        ring: &Ring,
        share: &KeyShare,
        scaled_mask: &Nat,
    ) -> Result<Vector> {
        let members: Vec<Party> = self.dealers.iter().map(|&(_, old)| old).collect();
        let place = members.iter().position(|&member| member == share.party);
        let place = place.expect("a dealer brings its own share");
        let weight = self.old.committee.weights(&members).swap_remove(place);
        let mut part = ring.repeat(scaled_mask, 1);
        let term = ring.repeat(&(&share.value * &weight.magnitude), 1);
        if weight.negative {
            ring.add(&mut part, &term)
        } else {
            ring.sub(&mut part, &term)
        }

        let mut rng = session.rng();
        for dealer in self.other_dealers(session.me()) {
            let blind = ring.random(&mut rng, 1);
            ring.sub(&mut part, &blind);
            session.send(dealer, &blind);
        }
        for dealer in self.other_dealers(session.me()) {
            let shape = Numbers { len: 1, below: ring.modulus() };
            ring.add(&mut part, &session.receive(dealer, shape).await?);
        }
        Ok(part)
    }

    fn other_dealers(&self, me: Party) -> Vec<Party> {
        self.dealers.iter().map(|&(dealer, _)| dealer).filter(|&dealer| dealer != me).collect()
    }
}
