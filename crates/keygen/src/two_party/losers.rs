//! Opening the losers of a batch, so that a cheater cannot choose among the honest party's shares.
//!
//! Each share comes from a seed of its own. Once a batch is over, both parties open every seed but the
//! winner's two, and each works out what the search should have given. This is the project's own
//! addition: see "Opening the losers" in `docs/protocols/two-party.md`.

use biprime_math::{Kernel, Nat, PowerOfTwo, Rng, Seed, Vector, Wiped};
use biprime_session::{Party, Result, Session};

use super::sieve::{FactorForm, Sieve};
use crate::PUBLIC_EXPONENT;

/// Factors are divided up to this, before the far dearer test of Fermat.
const TRIAL_BOUND: u64 = 1 << 14;

/// This party's seeds for the shares of one batch.
pub struct ShareSeeds(Wiped<[u8; 32]>);

/// What the search has made of a batch.
pub struct Claims<'a> {
    /// The peer's commitment to its seeds.
    pub digest: [u8; 32],
    /// This party's.
    pub shares: &'a Vector,
    /// The indices that passed the sieve.
    pub survivors: &'a [usize],
    /// Each modulus that was opened, in order, with the indices of its p and q.
    pub moduli: &'a [(Nat, [usize; 2])],
    /// The pair that stays secret, which is among those.
    pub winner: Option<[usize; 2]>,
    /// Whether a biprime may lose because e divides its φ.
    pub is_for_rsa: bool,
}

impl ShareSeeds {
    pub fn new(rng: &mut Rng, count: usize) -> Self {
        let mut seeds = Wiped::zeros(count);
        rng.fill_bytes(seeds.as_flattened_mut());
        Self(seeds)
    }

    pub fn shares(&self, form: FactorForm) -> Vector {
        let bits = form.share_bits();
        let mut shares = Vector::zeros(bits.div_ceil(64), self.0.len());
        for (share, seed) in shares.rows_mut().zip(&*self.0) {
            let mut stream =
                zeroize::Zeroizing::new(blake3::Hasher::new_keyed(seed).finalize_xof());
            let mut bytes = Wiped::<[u8; 8]>::zeros(share.len());
            stream.fill(bytes.as_flattened_mut());
            share
                .iter_mut()
                .zip(&*bytes)
                .for_each(|(word, bytes)| *word = u64::from_le_bytes(*bytes));
            share[share.len() - 1] &= u64::MAX >> (64 * share.len() - bits);
        }
        shares
    }

    /// The commitment to them all: a hash of each seed's own hash. `hidden` seeds are that hash already.
    pub fn digest(&self, hidden: &[usize]) -> [u8; 32] {
        let mut hasher = blake3::Hasher::new_derive_key("biprime share seeds, version 1");
        for (index, seed) in self.0.iter().enumerate() {
            hasher.update(&if hidden.contains(&index) { *seed } else { hash_of(seed) });
        }
        hasher.finalize().into()
    }

    /// Opens all but the winner's, and checks the `claims` by those that the `peer` opens.
    pub async fn open_losers(
        &self,
        session: &Session,
        peer: Party,
        sieve: &Sieve,
        claims: Claims<'_>,
    ) -> Result<()> {
        let hidden = Vec::from_iter(claims.winner.into_iter().flatten());
        let mut opening = Wiped::concat(&[&self.0]);
        hidden.iter().for_each(|&index| opening[index] = hash_of(&opening[index]));
        session.send(peer, &opening.to_vec());
        let theirs: Vec<[u8; 32]> = session.receive(peer, self.0.len()).await?;
        let theirs = Self(theirs.into_iter().collect());
        let checked = match theirs.digest(&hidden) == claims.digest {
            true => claims.check(sieve, &theirs.shares(sieve.form()), &hidden),
            false => Err("it opened other seeds than it committed to"),
        };
        checked.map_err(|fault| session.blame([peer], fault))
    }
}

fn hash_of(seed: &[u8; 32]) -> [u8; 32] {
    *Seed::from_bytes(*seed).derive(b"digest").as_bytes()
}

impl Claims<'_> {
    pub(super) fn check(
        &self,
        sieve: &Sieve,
        their_shares: &Vector,
        hidden: &[usize],
    ) -> std::result::Result<(), &'static str> {
        // Only losers go into what follows, and they are public now.
        let losers = Vec::from_iter((0..self.shares.len()).filter(|index| !hidden.contains(index)));
        let mut factors = sieve.form().pieces(Party::at(0), &self.shares.select(&losers));
        factors.add_scaled(&their_shares.select(&losers), &Nat::from(4));
        let factor = |index: usize| factors.get(losers.partition_point(|&loser| loser < index));

        let survivors =
            losers.iter().zip(sieve.verdicts(&factors)).filter(|(_, survives)| *survives);
        let claimed = self.survivors.iter().filter(|index| !hidden.contains(index));
        if !survivors.map(|(index, _)| index).eq(claimed) {
            return Err("the sieve's verdicts were not those of its shares");
        }

        let mut before_winner = Vec::new();
        let mut has_passed_winner = false;
        for (modulus, pair) in self.moduli {
            if self.winner == Some(*pair) {
                has_passed_winner = true;
                continue;
            }
            let [p, q] = pair.map(factor);
            if &p * &q != *modulus {
                return Err("a losing modulus was not the product of its shares");
            }
            before_winner.extend((!has_passed_winner).then_some([p, q]));
        }
        let is_usable = |factor: &Nat| {
            !self.is_for_rsa || !factor.div_rem_vartime(&Nat::from(PUBLIC_EXPONENT)).1.is_one()
        };
        let biprimes = [0, 1].into_iter().fold(before_winner, with_prime_at);
        match biprimes.iter().any(|pair| pair.iter().all(is_usable)) {
            true => Err("it discarded a biprime"),
            false => Ok(()),
        }
    }
}

/// Those of the `pairs` whose factor at `side` is prime.
pub(super) fn with_prime_at(pairs: Vec<[Nat; 2]>, side: usize) -> Vec<[Nat; 2]> {
    let Some(width) = pairs.first().map(|pair| pair[side].width()) else { return pairs };
    let factors = Vector::from_nats(width, pairs.iter().map(|pair| &pair[side]));
    let small_factors = Kernel::chosen().small_factors_vartime(&factors, TRIAL_BOUND);
    let rough = pairs.into_iter().zip(small_factors).filter(|(_, factor)| factor.is_none());
    let rough = Vec::from_iter(rough.map(|(pair, _)| pair));

    let test = |pair| PowerOfTwo { exponent: pair, modulus: pair };
    let tests = Vec::from_iter(rough.iter().map(|pair| test(&pair[side])));
    let powers = Kernel::chosen().powers_of_two(&tests, 64 * width);
    // Fermat's test only picks those for the sure one, so that no honest party is ever blamed.
    let is_prime =
        |(pair, power): &([Nat; 2], Nat)| *power == Nat::from(2) && pair[side].is_prime_vartime();
    rough.into_iter().zip(powers).filter(is_prime).map(|(pair, _)| pair).collect()
}
