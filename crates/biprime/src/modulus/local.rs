//! A modulus with every party in this process.

use std::time::Instant;

use biprime_math::{Nat, Seed};
use biprime_session::star::{Guest, Host, LocalStar, Seat};
use biprime_session::{Party, SigningKey};
use futures_util::FutureExt;
use zeroize::Zeroizing;

use super::options::Way;
use super::terms::Terms;
use super::{ModulusOptions, NewModulus};
use crate::{Cost, Error, Local, Progress, Result};

impl Local {
    /// Makes a modulus, and tells `progress` how it goes.
    pub fn modulus(
        &self,
        options: &ModulusOptions,
        progress: impl Fn(Progress) + Sync,
    ) -> Result<NewModulus> {
        let (made, factors) = match options.way(self.parties)? {
            Way::Star(terms) => self.star(terms, options.reveal_factors, &progress)?,
            Way::Key(plan) => {
                let key = self.run_plan(&plan, &progress)?;
                let shares: Vec<_> = key.shares.iter().map(crate::Share::secret).collect();
                let recover = || key.record.key().recover(&shares[..key.record.quorum()]);
                let factors = options.reveal_factors.then(recover).flatten();
                let modulus = key.record.key().public.modulus.clone();
                let made = NewModulus::of_key(modulus, &plan, self.parties, key.report);
                (made, factors.map(|key| [key.p, key.q]))
            }
        };
        let decimal = |factor: Nat| Zeroizing::new(factor.to_decimal_vartime());
        Ok(NewModulus { factors: factors.map(|both| both.map(decimal)), ..made })
    }

    fn star(
        &self,
        terms: Terms,
        reveal: bool,
        progress: &(impl Fn(Progress) + Sync),
    ) -> Result<(NewModulus, Option<[Nat; 2]>)> {
        let seed = || Seed::from_os().map_err(Error::no_randomness);
        let secrets = |_| Ok((SigningKey::new(&seed()?), seed()?));
        let (own_key, _) = secrets(0)?;
        let secrets = (0..self.parties).map(secrets).collect::<Result<Vec<_>>>()?;
        let seat = |name: String, key: &SigningKey| Seat { name, key: key.verifying_key() };
        let seats = Party::first(self.parties).zip(&secrets);
        let seats = seats.map(|(party, (key, _))| seat(party.to_string(), key)).collect();
        let charter = terms.charter(seat("of this run".into(), &own_key), seats);

        let (start, mut secrets) = (Instant::now(), secrets.iter().cloned());
        let parties = LocalStar::new(self.parties, |me, line| {
            let (key, seed) = secrets.next().expect("each party has its own");
            let mut guest = Guest::new(line, charter.clone(), me, key);
            async move {
                let made = terms.ceremony().take_part(&mut guest, seed, drop).await?;
                Ok(reveal.then_some(made.terms))
            }
        });
        let mut parties = parties.latency(self.latency).interrupt(self.interrupt.0.clone());
        let mut host = Host::new(&mut parties, charter.clone(), own_key);
        let run = terms.ceremony().coordinate(&mut host, |step| progress(Progress::new(step)));
        let made = run.now_or_never().expect("a local star never waits");
        let made = made.map_err(Error::from_session)?;
        let cost = Cost::new(start.elapsed(), host.traffic());
        let result = NewModulus::of_star(&made, terms.method(), host.roster(), cost);

        let add =
            |[p, q]: [Nat; 2], [x, y]: [Nat; 2]| [&p + &x, &q + &y].map(|n| n.trimmed_vartime());
        let shares = parties.finish().into_iter().flatten().flatten();
        Ok((result, reveal.then(|| shares.fold(made.terms, add))))
    }
}
