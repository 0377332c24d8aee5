//! Products that keep their factors private from a malicious party, by noisy encodings: steps 1 to
//! 7 of Protocol 3.8 of Frederiksen, Lindell, Osheter and Pinkas, "Fast Distributed RSA Key
//! Generation for Semi-Honest and Malicious Adversaries", modulo primes of 128 bits. See "Products"
//! in `docs/protocols/ot.md`.
//!
//! In a selective-failure attack, a sender spoils one side of an OT and sees from the result which
//! side was chosen. So the choices are not the factor's bits but random bits d_i, with
//! x = g + Σh_i·d_i for a public g and public h_i. Nothing here makes the product right: the caller
//! must verify what it keeps.

use biprime_math::{Ring, Rng, Seed, Vector, WidePrime, Wiped};
use biprime_session::{Numbers, Payload, Result, Session};
use futures_util::future::try_join;
use rayon::prelude::*;

use crate::{Block, Link, only_if};

/// The OTs for one residue: the 128 bits of a prime, and at least three times 85 statistical bits.
const TERMS: usize = 128 + 256;

/// How many products of `bits` bits one call takes at most: the corrections then fill 24 MiB.
pub fn batch_limit(bits: usize) -> usize {
    (24 << 20) / (16 * TERMS * bits.div_ceil(128))
}

/// Opens each xy + z, where x, y and z are the sums of both parties' numbers.
///
/// Party i's share is x_i·y_i + z_i plus its shares of x_1·y_2 and x_2·y_1. Both commit to their
/// shares, and then open them.
///
/// The result is reduced modulo a product of primes, which is slightly below 2^b for `bits` rounded
/// up to a multiple b of 128. So it must have fewer than `bits` bits, or have that many and not lie
/// just below 2^`bits`.
pub async fn open_products(
    session: &Session,
    link: &Link,
    bits: usize,
    [x, y, z]: [&Vector; 3],
) -> Result<Vector> {
    link.expect_checked();
    let primes = WidePrime::covering(bits);
    let count = x.len() * primes.len();
    let prime = |at: usize| primes[at % primes.len()];
    let [x, y, z] = [x, y, z].map(|numbers| {
        Wiped::from_fn(count, |at| prime(at).residue(numbers.row(at / primes.len())))
    });
    let [receiving, sending] = link.directions(session);
    let (received, sent) =
        try_join(receive(&receiving, link, &primes, &x), send(&sending, link, &primes, &y)).await?;

    // Steps 5 and 6. A party that saw the other's share first would learn the product of what it
    // really put in, and could still announce the product that was due.
    let share =
        |at: usize| prime(at).dot([(x[at], y[at]), (z[at], 1), (received[at], 1), (sent[at], 1)]);
    let mut shares = WidePrime::join(&primes, &Wiped::from_fn(count, share));
    let ring = Ring::new(&WidePrime::product(&primes));
    session.deviate(&ring, &[], &mut shares);
    let shape = Numbers { len: shares.len(), below: ring.modulus() };
    let mut shares = session.step("shares").exchange_committed(shares, shape).await?;

    // Step 7.
    let mut products = shares.remove(0);
    ring.add(&mut products, &shares[0]);
    session.note_opened(|| products.clone());
    Ok(products)
}

/// The receiver's share of x·y, for its own x and the peer's y.
///
/// It chooses by random bits d_i and gets t_i = r_i + d_i·y. Only then does it send a seed for the
/// h_i, and g = x − Σh_i·d_i. Its share is Σh_i·t_i.
async fn receive(
    session: &Session,
    link: &Link,
    primes: &[WidePrime],
    x: &[Block],
) -> Result<Wiped<Block>> {
    // Steps 1 and 2.
    let mut rng = session.rng();
    let mut choices = Wiped::zeros(x.len() * TERMS);
    for choices in choices.chunks_exact_mut(64) {
        let word = rng.word();
        choices.iter_mut().enumerate().for_each(|(bit, choice)| *choice = (word >> bit & 1) as u8);
    }
    let pads = link.receive_pads(session, &choices).await?;
    let corrections =
        session.step("corrections").receive_bytes(link.peer(), 16 * pads.len()).await?;

    // Step 3. Only now may the sender know the h_i: its errors must not depend on them.
    let seed = rng.seed();
    let h = weights(seed.clone());
    let mut g = vec![[0; 16]; x.len()];
    let mut shares = Wiped::zeros(x.len());
    g.par_iter_mut().zip(&mut *shares).enumerate().with_min_len(64).for_each(|(at, (g, share))| {
        let prime = primes[at % primes.len()];
        let terms = at * TERMS..(at + 1) * TERMS;
        let choices = &choices[terms.clone()];
        let corrections = &corrections.as_chunks().0[terms.clone()];
        let chosen = Wiped::from_fn(TERMS, |i| only_if(choices[i] == 1, h[i]));
        *g = prime.sub(x[at], prime.dot(chosen.iter().map(|&h| (h, 1)))).to_le_bytes();

        // Step 4.
        let corrected = chosen.iter().zip(corrections).map(|(&h, &c)| (h, Block::from_le_bytes(c)));
        let padded = h.iter().copied().zip(pads[terms].iter().copied());
        *share = prime.add(prime.dot(corrected), prime.dot(padded));
    });
    session.step("weights").send(link.peer(), &seed);
    session.step("offsets").send(link.peer(), &g);
    Ok(shares)
}

/// The other side of [`receive`], whose share is g·y − Σh_i·r_i.
async fn send(
    session: &Session,
    link: &Link,
    primes: &[WidePrime],
    y: &[Block],
) -> Result<Wiped<Block>> {
    // Step 2. The first pad is r_i, and the correction turns the second into r_i + y.
    let pads = link.send_pairs(session, y.len() * TERMS).await?;
    let mut corrections = Payload(vec![0; 16 * pads.len()]);
    let rows = corrections.as_chunks_mut().0.par_chunks_mut(TERMS).zip(pads.par_chunks(TERMS));
    rows.enumerate().with_min_len(64).for_each(|(at, (corrections, pads))| {
        let prime = primes[at % primes.len()];
        for (correction, &[zero, one]) in corrections.iter_mut().zip(pads) {
            *correction =
                prime.sub(y[at], prime.sub(prime.reduce(one), prime.reduce(zero))).to_le_bytes();
        }
    });
    session.step("corrections").send_payload(link.peer(), corrections);

    // Steps 4 and 5.
    let h = weights(session.step("weights").receive(link.peer(), ()).await?);
    let g: Vec<[u8; 16]> = session.step("offsets").receive(link.peer(), y.len()).await?;
    let mut shares = Wiped::zeros(y.len());
    let rows = shares.par_iter_mut().zip(pads.par_chunks(TERMS));
    rows.enumerate().with_min_len(64).for_each(|(at, (share, pads))| {
        let prime = primes[at % primes.len()];
        let masks = prime.dot(h.iter().zip(pads).map(|(&h, &[zero, _])| (h, zero)));
        *share = prime.sub(prime.dot([(Block::from_le_bytes(g[at]), y[at])]), masks);
    });
    Ok(shares)
}

/// The h_i. They are a universal hash of the choices, so one list serves a whole batch.
fn weights(seed: Seed) -> [Block; TERMS] {
    let mut rng = Rng::new(seed);
    std::array::from_fn(|_| rng.block())
}
