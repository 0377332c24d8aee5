//! One ciphertext's worth of Beaver triples, under a key that serves nothing else.
//!
//! After appendix D of Chen et al., "Diogenes: Lightweight Scalable RSA Modulus Generation with a
//! Dishonest Majority". `docs/protocols/lattice.md` has the messages, and the departures from the
//! paper.

use std::collections::BTreeMap;
use std::sync::Mutex;

use biprime_math::{Seed, Vector};
use biprime_session::star::{Hub, Spoke};
use biprime_session::{Party, Result, lock};

use crate::{Lattice, Message, Publics, Run, Runs, Secrets, SlotSeeds, Sum, Totals, Triples};

const KEYS: [Message; 2] = [Message::Key, Message::Ciphertext];

/// A party's triples for `runs`, all drawn from `seed`. In four rounds party i sends:
///
/// ```text
/// commit      hashes of its next message and of its slots' seeds
/// keys        k_i = g·s_i + e_i  and  c_i = h·s_i + e′_i + Δ·A_i
/// product     d_i = h·B_i + g·u_i + e″_i
/// decryption  c·B_i + k·u_i + Δ·Z_i − d·s_i + r_i
/// ```
///
/// For the first `opened` runs, its last message also holds its share −z_i of ab, which opens that
/// product. The caller of [`coordinate_triples`] answers the last round, and that reply is returned
/// too.
pub async fn make_triples(
    spoke: &mut impl Spoke,
    lattice: &'static Lattice,
    runs: &Runs,
    opened: usize,
    seed: &Seed,
) -> Result<(Vec<Triples>, biprime_session::star::Reply)> {
    let (triples, coins) = SlotSeeds::new(seed, runs).expand(runs);
    let secrets = Secrets { lattice, seed, triples: &triples };
    let secret = |secret| secrets.get(secret);
    let mut publics = Publics::new(lattice, spoke.coins());

    // Whoever saw the others' keys before choosing its own could cancel them. The keys are made
    // twice, which is cheaper than keeping them.
    let keys = commitment(spoke.me(), &publics.messages(&KEYS, secret));
    spoke.round("commit", [keys, coins].concat()).await?;

    let sums = spoke.round("keys", publics.messages(&KEYS, secret)).await?;
    publics.learn(sums, KEYS.len()).map_err(|fault| spoke.malformed(fault))?;

    let sum = spoke.round("product", publics.messages(&[Message::Product], secret)).await?;
    publics.learn(sum, 1).map_err(|fault| spoke.malformed(fault))?;

    let mut message = publics.messages(&[Message::Decryption], secret);
    drop(publics);
    message.extend(triples[..opened].iter().flat_map(|triples| triples.product().to_le_bytes()));
    let reply = spoke.round("decryption", message).await?;
    Ok((triples, reply))
}

/// The coordinator's side of [`make_triples`]. Returns the products that are opened, and its part
/// of the other triples. The caller announces next.
///
/// It checks each party's keys against their commitment, and announces the sums k, c and d. The
/// decryption shares add up to Δ·(A·B + Z) + e′·B + e·u − e″·s + r, which gives it w = ab + z in
/// each slot. An opened product is w − Σz_i, modulo its bucket.
pub async fn coordinate_triples(
    hub: &mut impl Hub,
    lattice: &'static Lattice,
    runs: &Runs,
    opened: usize,
) -> Result<(Vec<Vector>, Vec<Totals>)> {
    let polynomial = lattice.polynomial_bytes();
    let commitments = Mutex::new(BTreeMap::new());
    let record_commitment = |party, message: &[u8]| {
        lock(&commitments).insert(party, message[..32].to_vec());
        Ok(())
    };
    hub.collect("commit", 64, &record_commitment).await?;
    hub.announce(Vec::new())?;

    let keys = Sum::new(lattice, KEYS.len());
    let add = |party, message: &[u8]| match commitment(party, message) {
        digest if lock(&commitments)[&party] == digest => keys.add(message),
        _ => Err("its key is not the one that it committed to"),
    };
    hub.collect("keys", KEYS.len() * polynomial, &add).await?;
    hub.announce(keys.to_bytes())?;

    let product = Sum::new(lattice, 1);
    hub.collect("product", polynomial, &|_, message| product.add(message)).await?;
    hub.announce(product.to_bytes())?;

    let decryption = Sum::new(lattice, 1);
    let opened_runs = Runs(runs.0[..opened].to_vec());
    let shares = opened_runs.zeros();
    let add = |_, message: &[u8]| {
        decryption.add(&message[..polynomial])?;
        opened_runs.add(&shares, &message[polynomial..])
    };
    hub.collect("decryption", polynomial + opened_runs.bytes(), &add).await?;

    let slots = decryption.decrypt();
    let mut start = 0;
    let totals = |Run { ring, len }: &Run| {
        start += len;
        Totals { ring: ring.clone(), w: ring.reduce(&slots.slice(start - len..start)) }
    };
    let mut totals: Vec<Totals> = runs.0.iter().map(totals).collect();
    let mut products = std::mem::take(&mut *lock(&shares));
    for (product, Totals { ring, w }) in products.iter_mut().zip(totals.drain(..opened)) {
        ring.add(product, &w);
    }
    Ok((products, totals))
}

/// Keys are pseudorandom, so they need no salt. With the party's number, this cannot be copied.
fn commitment(party: Party, keys: &[u8]) -> [u8; 32] {
    let mut hasher = blake3::Hasher::new_derive_key("biprime lattice keys, version 1");
    hasher.update(&(party.index() as u64).to_le_bytes()).update(keys).finalize().into()
}
