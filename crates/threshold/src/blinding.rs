//! Base blinding against side channels, so that nobody knows or chooses the number that a share is
//! applied to.
//!
//! With a secret unit r, x^(2s) = (xr)^(2s)·r^(−2s). The way of updating r is this project's own:
//! see "Blinding" in `docs/protocols/threshold-rsa.md`.

use std::sync::Mutex;
use std::{fmt, io};

use biprime_math::{Nat, Ring, Rng, Seed};

use crate::exponentiation::raise_to_shares;
use crate::{KeyShare, SharedKey};

/// How many blinds a [`Blinder`] gives before it draws afresh.
pub(crate) const USES: usize = 256;

/// A secret pair for one partial of one share.
pub struct Blind {
    /// r.
    pub(crate) factor: Nat,
    /// r^(−2s).
    pub(crate) unblinder: Nat,
}

/// The source of one share's blinds, at two products each. It serves any thread, and a forked
/// child.
#[derive(Default)]
pub struct Blinder(Mutex<Option<Series>>);

/// The blinds a·b, a·b², a·b³ and so on, for secret a and b.
///
/// Squaring one pair would not do: whoever sends x and then x² would get a base and its square.
struct Series {
    ring: Ring,
    last: Blind,
    step: Blind,
    uses: usize,
    /// The process that drew a and b. A forked child must not repeat its parent's blinds.
    process: u32,
}

impl Blind {
    /// A uniform blind, which costs as much as a partial.
    pub fn new(key: &SharedKey, share: &KeyShare, rng: &mut Rng) -> Self {
        let [blind] = Self::draw(key, share, rng);
        blind
    }

    /// Pairs (r, r^(−2s)) for independent uniform units r.
    fn draw<const COUNT: usize>(key: &SharedKey, share: &KeyShare, rng: &mut Rng) -> [Self; COUNT] {
        let ring = key.ring();
        let units = [(); COUNT].map(|()| unit_and_inverse(ring.modulus(), rng));
        let inverses = units.each_ref().map(|(_, inverse)| (key, share, inverse));
        let mut unblinders = raise_to_shares(&inverses);
        units.map(|(factor, _)| Self { factor, unblinder: unblinders.remove(0) })
    }

    /// The blind for r·r′, from those for r and r′.
    fn times(&self, other: &Self, ring: &Ring) -> Self {
        Self {
            factor: ring.product(&self.factor, &other.factor),
            unblinder: ring.product(&self.unblinder, &other.unblinder),
        }
    }
}

impl Blinder {
    /// A blind that has not been given before. Every call must name the same share.
    pub fn next(&self, key: &SharedKey, share: &KeyShare) -> io::Result<Blind> {
        self.next_in(std::process::id(), key, share)
    }

    pub(crate) fn next_in(
        &self,
        process: u32,
        key: &SharedKey,
        share: &KeyShare,
    ) -> io::Result<Blind> {
        let rng = || Seed::from_os().map(Rng::new);
        // A forked child may find the lock held for ever, so nobody waits for it.
        let Ok(mut slot) = self.0.try_lock() else {
            return Ok(Blind::new(key, share, &mut rng()?));
        };
        let series = match &mut *slot {
            Some(series) if series.uses < USES && series.process == process => series,
            spent => {
                let [last, step] = Blind::draw(key, share, &mut rng()?);
                spent.insert(Series { ring: key.ring(), last, step, uses: 0, process })
            }
        };
        series.uses += 1;
        series.last = series.last.times(&series.step, &series.ring);
        Ok(Blind { factor: series.last.factor.clone(), unblinder: series.last.unblinder.clone() })
    }
}

impl fmt::Debug for Blinder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("<secret>")
    }
}

fn unit_and_inverse(modulus: &Nat, rng: &mut Rng) -> (Nat, Nat) {
    loop {
        let number = rng.below(modulus);
        if let Some(inverse) = number.invert(modulus) {
            return (number, inverse);
        }
    }
}
