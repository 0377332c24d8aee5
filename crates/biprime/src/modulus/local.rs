//! A modulus with every party in this process.

use std::time::Instant;

use biprime_math::Nat;
use biprime_session::star::{Guest, Host, LocalStar, Seat};
use biprime_session::{Party, SigningKey};
use futures_util::FutureExt;
use zeroize::Zeroizing;

use super::options::Way;
use super::recording::Recording;
use super::terms::Terms;
use super::{ModulusOptions, NewModulus};
use crate::error::{Error, Result};
use crate::key::Share;
use crate::random::secret_seed;
use crate::run::{Cost, Local, Progress};

impl Local {
    /// Makes a modulus, and tells `progress` how it goes.
    pub fn modulus(
        &self,
        options: &ModulusOptions,
        progress: impl Fn(Progress) + Sync,
    ) -> Result<NewModulus> {
        let plan = match options.way(self.parties)? {
            Way::Star(terms) => {
                let recording = Recording::new(terms, options)?;
                let made = self.star(terms.fresh()?, &recording, options.reveal_factors, &progress);
                return recording.finish(made);
            }
            Way::Key(plan) => plan,
        };
        let key = self.run_plan(&plan, &progress)?;
        let shares: Vec<_> = key.shares.iter().map(Share::secret).collect();
        let recover = || key.record.key().recover(&shares[..key.record.quorum()]);
        let factors = options.reveal_factors.then(recover).flatten();
        let factors = factors.map(|key| [key.p, key.q].map(decimal));
        let modulus = key.record.key().public.modulus.clone();
        Ok(NewModulus { factors, ..NewModulus::of_key(modulus, &plan, self.parties, key.report) })
    }

    fn star(
        &self,
        terms: Terms,
        recording: &Recording,
        reveal: bool,
        progress: &(impl Fn(Progress) + Sync),
    ) -> Result<NewModulus> {
        let seed = || secret_seed();
        let secrets = |_| Ok((SigningKey::new(&seed()?), seed()?));
        let (own_key, _) = secrets(0)?;
        let secrets = (0..self.parties).map(secrets).collect::<Result<Vec<_>>>()?;
        let seat = |name: String, key: &SigningKey| Seat { name, key: key.verifying_key() };
        let seats = Party::first(self.parties).zip(&secrets);
        let seats = seats.map(|(party, (key, _))| seat(party.to_string(), key)).collect();
        let charter = terms.charter(seat("local".into(), &own_key), seats);

        let tell = |step| progress(Progress::new(step));
        let start = Instant::now();
        let mut secrets = secrets.iter().cloned();
        let parties = LocalStar::new(self.parties, |me, line| {
            let (key, seed) = secrets.next().expect("each party has its own");
            let mut guest = Guest::new(line, charter.clone(), me, key);
            async move {
                let made = terms.ceremony().take_part(&mut guest, seed, tell).await?;
                Ok(reveal.then_some(made.terms))
            }
        });
        let mut parties = parties.latency(self.latency).interrupt(self.interrupt.0.clone());
        let host = Host::new(&mut parties, charter.clone(), own_key);
        let mut host = host.record(recording.recorder(&charter, &self.interrupt));
        let made = recording.coordinate(terms, &mut host, progress).now_or_never();
        let made = made.expect("a local star never waits").map_err(Error::from_session)?;
        let cost = Cost::new(start.elapsed(), host.traffic());
        let result =
            NewModulus::of_star(&made, terms.method(), host.roster(), cost).timed(host.times());

        let add =
            |[p, q]: [Nat; 2], [x, y]: [Nat; 2]| [&p + &x, &q + &y].map(|n| n.trimmed_vartime());
        let shares = parties.finish().into_iter().flatten().flatten();
        let factors = reveal.then(|| shares.fold(made.terms, add).map(decimal));
        Ok(NewModulus { factors, ..result })
    }
}

fn decimal(factor: Nat) -> Zeroizing<String> {
    Zeroizing::new(factor.to_decimal_vartime())
}
