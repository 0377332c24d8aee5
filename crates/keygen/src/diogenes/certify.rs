//! A party's last message in a batch that holds a biprime: the seeds of all slots but the winner's,
//! and a proof. What follows from those seeds is replayed, and the proof covers all else.

use biprime_lattice::{Claims, Products, Run, Runs, SlotSeeds, Triples};
use biprime_math::{Nat, Ring, Seed, Vector};
use biprime_proofs::{Reader, Verdict, Writer};
use biprime_session::star::Record;
use biprime_session::{Party, Result};

use super::find::BatchSecrets;
use super::masked_product::MaskedProduct;
use super::plan::Plan;
use super::rounds::{COMMIT, PROOF};
use super::statement::{SentValues, Statement, Witness};
use super::view::{View, Winner, masked_pair};

/// The rounds of a batch that holds a biprime, up to its masked products.
const STEPS: [&str; 8] =
    [COMMIT, "keys", "product", "decryption", "factors", "moduli", "filter", "jacobi"];

/// A party's messages before its proof.
pub struct Messages {
    search: [Vec<u8>; STEPS.len()],
    /// The two of each masked product.
    products: Vec<[Vec<u8>; 2]>,
}

/// Of the message.
pub fn length(plan: &Plan, modulus: &Nat) -> usize {
    let opened = vec![[Nat::from(0), Nat::from(0)]; plan.runs.0.len()];
    let winner = Winner { modulus: modulus.clone(), bases: Vec::new(), opened };
    opening_length(plan) + Statement::new(plan, &winner, None, None).length()
}

fn opening_length(plan: &Plan) -> usize {
    size_of::<[u8; 32]>() * plan.runs.count()
}

/// The `coins` are a hash of every message and reply so far, and so of the whole statement.
pub fn context(party: Party, coins: &Seed) -> Vec<u8> {
    [&coins.as_bytes()[..], &(party.index() as u64).to_le_bytes()].concat()
}

/// The message of the party whose batch came from `seed`.
pub fn prove(view: &View, own: &BatchSecrets, seed: &Seed, party: Party, coins: &Seed) -> Vec<u8> {
    let mut proof = Writer::new(&context(party, coins));
    proof.send(&SlotSeeds::new(seed, &view.plan.runs).open(&view.hidden_slots()));
    Statement::prove(view, &Witness::new(view, own, seed), &seed.derive(b"proof"), &mut proof);
    proof.finish()
}

/// Checks the message of `party`. The outer error is not its fault.
pub fn check(view: &View, record: &dyn Record, party: Party) -> Result<Verdict> {
    let messages = messages(view.plan, record, party)?;
    let message = record.sent(PROOF, party)?;
    let (coins, _) = record.heard(PROOF).expect("the party has sent in that round");
    let mut proof = Reader::new(&context(party, &coins), &message);
    let seeds = proof.receive(opening_length(view.plan));
    let sent = seeds.and_then(|seeds| replay(view, messages, seeds));
    let verdict = sent.and_then(|sent| Statement::verify(view, &sent, &mut proof));
    Ok(verdict.and_then(|()| proof.finish()))
}

pub fn messages(plan: &Plan, record: &dyn Record, party: Party) -> Result<Messages> {
    let search = STEPS.iter().map(|step| record.sent(step, party)).collect::<Result<Vec<_>>>()?;
    let of_product = |product: &MaskedProduct| {
        let [first, second] = product.multiplication().steps;
        Ok([record.sent(first, party)?, record.sent(second, party)?])
    };
    Ok(Messages {
        search: search.try_into().expect("there is one for each step"),
        products: plan.products.iter().map(of_product).collect::<Result<_>>()?,
    })
}

/// Compares the `messages` with what the opened `seeds` give, and returns the rest of them.
pub fn replay(view: &View, messages: Messages, seeds: &[u8]) -> Verdict<SentValues> {
    let [commit, keys, product, mut decryption, factors, moduli, filter, jacobi] = messages.search;
    let plan = view.plan;
    let lattice = plan.lattice;
    let candidates = view.selection.len();
    let (triples, digest) = SlotSeeds::opened(seeds, &view.hidden_slots()).expand(&plan.runs);
    if commit.get(32..) != Some(&digest) {
        return Err("it opened other seeds than it committed to");
    }
    let sieve = decryption.split_off(lattice.polynomial_bytes().min(decryption.len()));
    let polynomials = [keys, product, decryption].concat();
    lattice.check(&polynomials, 4)?;
    let claims = Claims::new(lattice, polynomials, &triples);
    let own = BatchSecrets::new(plan, triples, &view.selection);

    let of_sieve = &own.triples[plan.sieve_runs()];
    let of_extension = &own.triples[plan.extension_runs()];
    let sieve = Runs(plan.runs.0[plan.sieve_runs()].to_vec()).decode(&sieve)?;
    compare(of_sieve.iter().map(Triples::product), &sieve, |run| vec![view.slots[run]])?;
    let factors = plan.moduli(candidates).masked().decode(&factors)?;
    let expected = Products::mask(of_extension, &own.factors[0], &own.factors[1]);
    compare(expected, &factors, |_| vec![view.index, candidates + view.index])?;
    let moduli = plan.moduli(candidates).shares().decode(&moduli)?;
    compare(Products::share(of_extension, &view.opened, None), &moduli, |_| vec![view.index])?;

    let rings = view.survivors.iter().map(|one| Run { ring: Ring::new(&one.modulus), len: 1 });
    let filter = Runs(rings.collect()).decode(&filter)?;
    let filter = Vector::concat(&filter.iter().collect::<Vec<_>>());
    let place = view.survivors.partition_point(|one| one.index < view.index);
    let expected = own.filter_powers(plan, &view.survivors);
    compare([expected], std::slice::from_ref(&filter), |_| vec![place])?;

    let powers = Run { ring: Ring::new(&view.winner.modulus), len: view.winner.bases.len() };
    let jacobi = Runs(vec![powers]).decode(&jacobi)?;
    let mut masked = factors;
    let mut shares = [sieve, moduli].concat();
    for (product, [first, second]) in plan.products.iter().zip(&messages.products) {
        masked.extend(product.multiplication().masked().decode(first)?);
        shares.extend(product.multiplication().shares().decode(second)?);
    }
    let shares = shares.iter().zip(&view.slots);
    let masked = masked.iter().zip(&view.slots[plan.sieve.len()..]);
    Ok(SentValues {
        lattice: claims,
        shares: shares.map(|(run, &slot)| run.get(slot)).collect(),
        masked: masked.map(|(run, &slot)| masked_pair(run, slot)).collect(),
        powers: [filter.get(place)].into_iter().chain(jacobi[0].iter()).collect(),
    })
}

/// Whether all is as `expected`, but for the winner's places in each run.
fn compare(
    expected: impl IntoIterator<Item = Vector>,
    sent: &[Vector],
    hidden: impl Fn(usize) -> Vec<usize>,
) -> Verdict {
    let agrees = |(run, (expected, sent)): (usize, (Vector, &Vector))| {
        let hidden = hidden(run);
        let mut rows = expected.rows().zip(sent.rows()).enumerate();
        rows.all(|(place, (expected, sent))| expected == sent || hidden.contains(&place))
    };
    let agree = expected.into_iter().zip(sent).enumerate().all(agrees);
    agree.then_some(()).ok_or("a losing candidate's numbers are not those of its seeds")
}
