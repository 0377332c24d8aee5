//! Figures 2 and 3 up to the tests: one batch of candidates under a fresh key, and the first of
//! them that passes trial division and the base-2 filter.

use biprime_lattice::{Buckets, Run, Runs, Totals, Triples, coordinate_triples, make_triples};
use biprime_math::{Kernel, Nat, PowerOfTwo, Ring, Seed, Vector};
use biprime_session::star::{Hub, Spoke};
use biprime_session::{Result, lock};

use super::plan::Plan;
use super::sieve::Selection;

/// A candidate without a small factor.
#[derive(Clone)]
pub struct Survivor {
    /// Where it stands in the batch.
    pub index: usize,
    pub modulus: Nat,
}

/// What all know of a batch.
pub struct BatchResult {
    pub candidates: usize,
    pub tested: usize,
    pub winner: Option<Survivor>,
}

/// What one party alone knows of a batch.
pub struct BatchSecrets {
    pub triples: Vec<Triples>,
    /// Its shares of each p, and of each q.
    pub factors: [Vector; 2],
}

/// A party's side, with all its randomness from `seed`.
pub async fn find(
    spoke: &mut impl Spoke,
    plan: &Plan,
    seed: &Seed,
) -> Result<(BatchResult, BatchSecrets)> {
    let (triples, reply) =
        make_triples(spoke, plan.lattice, &plan.runs, plan.sieve.len(), seed).await?;
    let selection =
        plan.select(&reply).ok_or_else(|| spoke.malformed("it is no list of verdicts"))?;
    let own = BatchSecrets::new(plan, triples, &selection);

    let candidates = selection.len();
    let triples = &own.triples[plan.extension_runs()];
    let reply =
        plan.moduli(candidates).take_part(spoke, triples, own.factors.each_ref(), None).await?;
    let survivors = plan.survivors(&reply, candidates);
    let survivors = survivors.ok_or_else(|| spoke.malformed("a modulus has the wrong form"))?;

    let reply = spoke.round("filter", own.filter_powers(plan, &survivors).to_le_bytes()).await?;
    let winner =
        read_winner(&reply, &survivors).ok_or_else(|| spoke.malformed("it names no modulus"))?;
    Ok((BatchResult { candidates, tested: survivors.len(), winner }, own))
}

/// The coordinator's side. Also returns its part of the masked products' triples.
pub async fn coordinate(hub: &mut impl Hub, plan: &Plan) -> Result<(BatchResult, Vec<Totals>)> {
    let (products, mut totals) =
        coordinate_triples(hub, plan.lattice, &plan.runs, plan.sieve.len()).await?;
    products.iter().for_each(|product| hub.note_opened("sieve", || product.clone()));
    let verdicts = plan.sieve.verdicts(&products);
    let selection = plan.select(&verdicts).expect("there is a verdict for each slot");
    hub.announce(verdicts)?;

    // The sieve has opened N modulo its own buckets, and N is 1 modulo 4.
    let candidates = selection.len();
    let of_products = totals.split_off(plan.extension.rings().len());
    let mut residues = selection.of(&products);
    residues.push(Vector::repeat(&Nat::from(1), candidates));
    residues.extend(plan.moduli(candidates).coordinate(hub, &totals, [&plan.offset; 2]).await?);
    let rings = plan.sieve.buckets.rings().iter().chain(plan.extension.rings());
    let moduli = Buckets::new(rings.map(|ring| ring.modulus().clone())).join(&residues);

    // Only a cheater can make one of another length.
    let factors = Kernel::chosen().small_factors_vartime(&moduli, trial_bound(plan.bits));
    let survivors: Vec<Survivor> = (moduli.iter().enumerate())
        .filter(|(index, modulus)| factors[*index].is_none() && modulus.bits() == plan.bits)
        .map(|(index, modulus)| Survivor { index, modulus: modulus.trimmed_vartime() })
        .collect();
    hub.announce(survivors.iter().flat_map(Survivor::to_bytes).collect())?;

    // Does 2^(N + 1) equal 2^(p + q)?
    let run = |one: &Survivor| Run { ring: Ring::new(&one.modulus), len: 1 };
    let short = collect_products(hub, "filter", &Runs(survivors.iter().map(run).collect())).await?;
    let long = powers_of_two(&survivors, |one| plan.long_exponent(&one.modulus), plan.bits);
    let place = long.iter().zip(&short).position(|(long, short)| *long == short.get(0));
    hub.announce(place.map_or(Vec::new(), |place| (place as u32).to_le_bytes().to_vec()))?;

    let winner = place.map(|place| survivors[place].clone());
    Ok((BatchResult { candidates, tested: survivors.len(), winner }, of_products))
}

/// The products of every party's numbers for `step`.
pub async fn collect_products(hub: &mut impl Hub, step: &str, runs: &Runs) -> Result<Vec<Vector>> {
    let ones = runs.0.iter().map(|run| run.ring.repeat(&Nat::from(1), run.len));
    let products = std::sync::Mutex::new(ones.collect::<Vec<_>>());
    let multiply = |_, message: &[u8]| {
        let powers = runs.decode(message)?;
        for ((run, product), power) in runs.0.iter().zip(lock(&products).iter_mut()).zip(&powers) {
            *product = run.ring.mul(product, power);
        }
        Ok(())
    };
    hub.collect(step, runs.bytes(), &multiply).await?;
    let products: Vec<Vector> = std::mem::take(&mut lock(&products));
    products.iter().for_each(|product| hub.note_opened(step, || product.clone()));
    Ok(products)
}

impl BatchSecrets {
    /// A share is 0 modulo 4, has the chosen triples' residues, and is a random number of periods up.
    pub fn new(plan: &Plan, triples: Vec<Triples>, selection: &Selection) -> Self {
        let share = |residue: fn(&Triples) -> &Vector, side: usize| {
            let residues = selection.of(triples[plan.sieve_runs()].iter().map(residue));
            let mut share = plan.sieve.buckets.join(&residues).resized(plan.bits.div_ceil(128));
            let spare = triples[plan.extension_runs()][side].spare.slice(0..selection.len());
            let steps = Ring::new(&Nat::from(plan.steps)).reduce(&spare);
            share.add_scaled(&steps, plan.sieve.period());
            share
        };
        let factors = [share(|triples| &triples.a, 0), share(|triples| &triples.b, 1)];
        Self { triples, factors }
    }

    /// This party's share of p + q.
    pub fn sum(&self, candidate: &Survivor) -> Nat {
        &self.factors[0].get(candidate.index) + &self.factors[1].get(candidate.index)
    }

    pub fn filter_powers(&self, plan: &Plan, survivors: &[Survivor]) -> Vector {
        let powers = powers_of_two(survivors, |one| self.sum(one), plan.bits / 2);
        Vector::from_nats(plan.width(), &powers)
    }
}

fn powers_of_two(all: &[Survivor], exponent: impl Fn(&Survivor) -> Nat, bits: usize) -> Vec<Nat> {
    let exponents: Vec<Nat> = all.iter().map(exponent).collect();
    let jobs: Vec<_> = (all.iter().zip(&exponents))
        .map(|(one, exponent)| PowerOfTwo { exponent, modulus: &one.modulus })
        .collect();
    Kernel::chosen().powers_of_two(&jobs, bits)
}

impl Survivor {
    fn to_bytes(&self) -> Vec<u8> {
        let words = [self.index as u64].into_iter().chain(self.modulus.words().iter().copied());
        words.flat_map(u64::to_le_bytes).collect()
    }
}

/// The readers of the coordinator's replies.
impl Plan {
    pub fn select(&self, reply: &[u8]) -> Option<Selection> {
        Selection::new(reply, &self.runs.0[self.sieve_runs()], self.capacity)
    }

    pub fn survivors(&self, reply: &[u8], candidates: usize) -> Option<Vec<Survivor>> {
        let mut next = 0;
        let survivor = |row: &[u64]| {
            let index =
                usize::try_from(row[0]).ok().filter(|at| (next..candidates).contains(at))?;
            next = index + 1;
            let modulus = Nat::from_words(&row[1..]);
            (modulus.bits() == self.bits && row[1] % 4 == 1).then_some(Survivor { index, modulus })
        };
        Vector::from_le_bytes(1 + self.width(), reply)?.rows().map(survivor).collect()
    }
}

pub fn read_winner(reply: &[u8], survivors: &[Survivor]) -> Option<Option<Survivor>> {
    if reply.is_empty() {
        return Some(None);
    }
    survivors.get(u32::from_le_bytes(reply.try_into().ok()?) as usize).cloned().map(Some)
}

/// An audit repeats the division, so stored transcripts depend on these bounds.
fn trial_bound(bits: usize) -> u64 {
    match bits {
        ..=1024 => 1 << 15,
        1025..=2048 => 1 << 19,
        _ => 1 << 20,
    }
}
