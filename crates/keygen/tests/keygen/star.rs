//! A star in this process, with a line that a test can tamper with.

use std::sync::Arc;

use biprime_keygen::{Diogenes, Modulus};
use biprime_lattice::Lattice;
use biprime_math::{Nat, Seed};
use biprime_session::star::{
    Charter, Dismissal, Guest, Host, LocalLine, LocalStar, Reply, Seat, Uplink,
};
use biprime_session::{Party, Result, SigningKey};
use futures_util::FutureExt;

use crate::is_prime;

/// Sees a party's signed message in a round, counted from 0, and may change it or stop the party.
pub type Tap<'a> = dyn Fn(Party, usize, &mut Vec<u8>) -> Result<()> + Sync + 'a;

pub struct World {
    pub ceremony: Diogenes,
    pub charter: Arc<Charter>,
    pub seed: Seed,
}

pub struct Ended {
    pub coordinator: Result<Modulus>,
    pub parties: Vec<Result<Modulus>>,
    pub dropped: Vec<Dismissal>,
}

struct Tapped<'a>(LocalLine, Party, usize, &'a Tap<'a>);

impl Uplink for Tapped<'_> {
    async fn exchange(&mut self, mut message: Vec<u8>) -> Result<Reply> {
        self.3(self.1, self.2, &mut message)?;
        self.2 += 1;
        self.0.exchange(message).await
    }
}

/// The coordinator has number 0.
pub fn key(number: usize) -> SigningKey {
    SigningKey::new(&Seed::for_tests(1000 + number as u64))
}

impl World {
    /// Moduli of 512 bits, in a ring that is too small to hide anything.
    pub fn small(parties: usize, seed: u64) -> Self {
        let seat = |number| Seat { name: format!("p{number}"), key: key(number).verifying_key() };
        let parties = (1..=parties).map(seat).collect();
        Self {
            ceremony: Diogenes { bits: 512, lattice: Lattice::for_tests(2048) },
            charter: Arc::new(Charter { coordinator: seat(0), parties, least: 2, terms: vec![] }),
            seed: Seed::for_tests(seed),
        }
    }

    pub fn run(&self, tap: &Tap) -> Ended {
        let mut parties = LocalStar::new(self.charter.parties.len(), |me, line| async move {
            let line = Tapped(line, me, 0, tap);
            let mut guest = Guest::new(line, self.charter.clone(), me, key(me.number()));
            let seed = self.seed.derive(&me.index().to_le_bytes());
            self.ceremony.take_part(&mut guest, seed, drop).await
        });
        let mut host = Host::new(&mut parties, self.charter.clone(), key(0));
        let coordinator = self.ceremony.coordinate(&mut host, drop).now_or_never().unwrap();
        let dropped = host.roster().dropped().to_vec();
        Ended { coordinator, dropped, parties: parties.finish() }
    }
}

impl Ended {
    /// Checks that all who stayed agree on a biprime of `bits` bits.
    pub fn expect_biprime(&self, bits: usize) -> &Modulus {
        let made = self.coordinator.as_ref().unwrap();
        let stayed: Vec<&Modulus> = self.parties.iter().flatten().collect();
        assert_eq!(stayed.len() + self.dropped.len(), self.parties.len());
        assert!(stayed.iter().all(|one| one.value == made.value && one.tally == made.tally));
        let [p, q] = [0, 1].map(|side| {
            let add = |sum: Nat, one: &&Modulus| (&sum + &one.terms[side]).trimmed_vartime();
            stayed.iter().fold(made.terms[side].clone(), add)
        });
        assert!(is_prime(&p) && is_prime(&q) && p != q && &p * &q == made.value);
        assert_eq!([p.bits(), q.bits(), made.value.bits()], [bits / 2, bits / 2, bits]);
        made
    }
}
