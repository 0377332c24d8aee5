//! Shares of the products of two parties' numbers, with one OT for each bit of a factor: Gilboa,
//! "Two Party RSA Key Generation". Both parties must be semi-honest. See "Products" in
//! `docs/protocols/ot.md`.
//!
//! For each bit x_i of the receiver's x, the sender has a random r_i and the receiver gets
//! t_i = r_i + x_i·y. Then Σ2^i·t_i and −Σ2^i·r_i are shares of xy.

use biprime_math::{Kernel, Nat, Ring, Rng, Seed, SmallPrime, Vector, Wiped, mask};
use biprime_session::{Numbers, Payload, Result, Session};
use futures_util::future::try_join;
use rayon::prelude::*;

use crate::{Block, Link};

/// Rows that one thread takes at least.
const TASK_ROWS: usize = 16;

/// Random shares of the product of each of these `residues` with the peer's at the same place.
/// They stand in rows, with one residue for each of the `primes`.
///
/// Each party is the receiver for half of the rows, so both work at once and send as much.
pub async fn multiply(
    session: &Session,
    link: &Link,
    primes: &[SmallPrime],
    residues: &[u16],
) -> Result<Wiped<u16>> {
    let rows = Rows::new(primes);
    let chunk_len = 2 * (Link::MAX_OTS / rows.moduli.len()) * primes.len();
    let mut shares = Wiped::zeros(residues.len());
    for (index, (residues, shares)) in
        residues.chunks(chunk_len).zip(shares.chunks_mut(chunk_len)).enumerate()
    {
        let middle = residues.len() / primes.len() / 2 * primes.len();
        let (first, second) = residues.split_at(middle);
        let (first_shares, second_shares) = shares.split_at_mut(middle);
        let mut halves = [(first, first_shares), (second, second_shares)];
        halves.rotate_left(usize::from(session.me() > link.peer()));
        let [(x, receiver_shares), (y, sender_shares)] = halves;
        let [receiving, sending] = link.directions(&session.step(index));
        try_join(
            rows.receive(&receiving, link, x, receiver_shares),
            rows.send(&sending, link, y, sender_shares),
        )
        .await?;
    }
    Ok(shares)
}

struct Rows<'a> {
    primes: &'a [SmallPrime],
    /// The prime of each OT of a row.
    moduli: Vec<u16>,
}

impl<'a> Rows<'a> {
    fn new(primes: &'a [SmallPrime]) -> Self {
        let each = |prime: &SmallPrime| std::iter::repeat_n(prime.value(), prime.bits());
        Self { primes, moduli: primes.iter().flat_map(each).collect() }
    }

    /// Chooses by the bits x_i of x, and adds x_i times the correction to each pad. That gives
    /// t_i = r_i + x_i·y, and the share is Σ2^i·t_i.
    async fn receive(
        &self,
        session: &Session,
        link: &Link,
        x: &[u16],
        shares: &mut [u16],
    ) -> Result<()> {
        let width = self.primes.len();
        let ots = self.moduli.len();
        if x.is_empty() {
            return Ok(());
        }
        // Sixteen bits are written at a time, and the surplus is overwritten or cut off.
        let mut bits = Wiped::zeros(x.len() / width * ots + 16);
        let end = Kernel::chosen().vectorised(
            #[inline(always)]
            || {
                x.iter().zip(self.primes.iter().cycle()).fold(
                    0,
                    #[inline(always)]
                    |at, (&x, prime)| {
                        bits[at..at + 16].copy_from_slice(&bits_of(x));
                        at + prime.bits()
                    },
                )
            },
        );
        let keep = |start, pads: &[Block], kept: &mut [u16]| {
            self.each_ot(start, kept, |at, modulus| pad_to_residue(pads[at], modulus));
        };
        let pads = link.receive(session, &bits[..end], keep).await?;

        let corrections = session.step("corrections").receive_bytes(link.peer(), 2 * end).await?;
        let inputs =
            pads.par_chunks(ots).zip(bits.par_chunks(ots)).zip(corrections.par_chunks(2 * ots));
        let rows = shares.par_chunks_mut(width).zip(inputs).with_min_len(TASK_ROWS);
        rows.for_each_init(
            || Wiped::zeros(ots),
            |terms, (shares, ((pads, bits), corrections))| {
                let inputs = pads.iter().zip(bits).zip(corrections.as_chunks().0);
                for (term, ((&pad, &bit), &correction)) in terms.iter_mut().zip(inputs) {
                    *term =
                        u32::from(pad) + u32::from(bit) * u32::from(u16::from_le_bytes(correction));
                }
                self.sum_by_place_value(terms, shares, |term, _| term);
            },
        );
        Ok(())
    }

    /// For the pads r_i and r′_i, sends the correction y + r_i − r′_i. The share is −Σ2^i·r_i.
    async fn send(
        &self,
        session: &Session,
        link: &Link,
        y: &[u16],
        shares: &mut [u16],
    ) -> Result<()> {
        let width = self.primes.len();
        let ots = self.moduli.len();
        if y.is_empty() {
            return Ok(());
        }
        let keep = |start, [zero, one]: [&[Block]; 2], kept: &mut [[u16; 2]]| {
            self.each_ot(start, kept, |at, modulus| {
                [pad_to_residue(zero[at], modulus), pad_to_residue(one[at], modulus)]
            });
        };
        let pads = link.send(session, y.len() / width * ots, keep).await?;

        let mut corrections = Payload(vec![0; 2 * pads.len()]);
        let outputs = shares.par_chunks_mut(width).zip(corrections.par_chunks_mut(2 * ots));
        let rows =
            outputs.zip(pads.par_chunks(ots).zip(y.par_chunks(width))).with_min_len(TASK_ROWS);
        rows.for_each_init(
            || Wiped::zeros(ots + 16),
            |repeated, ((shares, corrections), (pads, y))| {
                y.iter().zip(self.primes).fold(0, |at, (&y, prime)| {
                    repeated[at..at + 16].fill(y);
                    at + prime.bits()
                });
                let inputs = pads.iter().zip(&**repeated).zip(&self.moduli);
                let corrections = corrections.as_chunks_mut().0.iter_mut();
                for (correction, ((&[zero, one], &y), &modulus)) in corrections.zip(inputs) {
                    *correction = subtract(y, subtract(one, zero, modulus), modulus).to_le_bytes();
                }
                self.sum_by_place_value(pads, shares, |[zero, _], modulus| {
                    u32::from(modulus - zero)
                });
            },
        );
        session.step("corrections").send_payload(link.peer(), corrections);
        Ok(())
    }

    /// Fills `kept` from each OT's place in it and its prime. The first is OT `start` of all.
    #[inline(always)]
    fn each_ot<T>(&self, start: usize, kept: &mut [T], keep: impl Fn(usize, u16) -> T) {
        let mut done = 0;
        let mut moduli = &self.moduli[start % self.moduli.len()..];
        while done < kept.len() {
            for (at, (kept, &modulus)) in (done..).zip(kept[done..].iter_mut().zip(moduli)) {
                *kept = keep(at, modulus);
            }
            done += moduli.len();
            moduli = &self.moduli;
        }
    }

    /// For each prime, the sum of 2^i times its term i.
    #[inline(always)]
    fn sum_by_place_value<T: Copy>(
        &self,
        mut terms: &[T],
        sums: &mut [u16],
        value: impl Fn(T, u16) -> u32,
    ) {
        for (sum, prime) in sums.iter_mut().zip(self.primes) {
            let own;
            (own, terms) = terms.split_at(prime.bits());
            let horner = |sum: u64, &term: &T| 2 * sum + u64::from(value(term, prime.value()));
            *sum = prime.reduce(own.iter().rfold(0, horner));
        }
    }
}

/// ⌊pad·modulus/2^128⌋: a residue within 2^−112 of uniform.
#[inline(always)]
fn pad_to_residue(pad: Block, modulus: u16) -> u16 {
    pad.carrying_mul(modulus.into(), 0).1 as u16
}

/// For a modulus below 2^15. There is no branch, so that the loop around it is vectorised.
#[inline(always)]
fn subtract(left: u16, right: u16, modulus: u16) -> u16 {
    let difference = left.wrapping_sub(right);
    difference.wrapping_add(modulus & (difference as i16 >> 15) as u16)
}

#[inline(always)]
fn bits_of(number: u16) -> [u8; 16] {
    std::array::from_fn(
        #[inline(always)]
        |bit| (number >> bit & 1) as u8,
    )
}

/// Gilboa's product with OTs as wide as the ring, as in Protocol 3.2 of Frederiksen, Lindell,
/// Osheter and Pinkas, "Fast Distributed RSA Key Generation for Semi-Honest and Malicious
/// Adversaries". It sends thirty times as much as [`multiply`], and is kept as a baseline for
/// benchmarks.
///
/// Returns shares of x·y′ + x′·y, where x′ and y′ are the peer's numbers. Each of `x` has `bits`
/// bits.
pub async fn multiply_full_width(
    session: &Session,
    link: &Link,
    ring: &Ring,
    bits: usize,
    x: &Vector,
    y: &Vector,
) -> Result<Vector> {
    let count = x.len() * bits;
    let [receiving, sending] = link.directions(session);
    let expand = |pad: &Block| {
        let mut seed = [0; 32];
        seed[..16].copy_from_slice(&pad.to_le_bytes());
        ring.random(&mut Rng::new(Seed::from_bytes(seed)), 1)
    };
    let expand_all = |pads: Vec<&Block>| {
        let rows: Vec<Vector> = pads.into_par_iter().map(expand).collect();
        Vector::concat(&rows.iter().collect::<Vec<_>>())
    };
    let sum_by_place_value = |terms: Vector| {
        let bit = |bit| terms.select(&(bit..count).step_by(bits).collect::<Vec<_>>());
        ring.evaluate(&(0..bits).map(bit).collect::<Vec<_>>(), 2)
    };
    let receive = async {
        let x: Vec<Nat> = x.iter().collect();
        let choices = Wiped::from_fn(count, |at| u8::from(x[at / bits].bit(at % bits)));
        let pads = link.receive_pads(&receiving, &choices).await?;
        let shape = Numbers { len: count, below: ring.modulus() };
        let mut terms: Vector = receiving.step("corrections").receive(link.peer(), shape).await?;
        for (term, &choice) in terms.rows_mut().zip(&*choices) {
            let mask = mask(choice == 1);
            term.iter_mut().for_each(|word| *word &= mask);
        }
        ring.add(&mut terms, &expand_all(pads.iter().collect()));
        Ok(sum_by_place_value(terms))
    };
    let send = async {
        let pads = link.send_pairs(&sending, count).await?;
        let [zero, one] =
            [0, 1].map(|side| expand_all(pads.iter().map(|pair| &pair[side]).collect()));
        let mut corrections = y.select(&(0..count).map(|at| at / bits).collect::<Vec<_>>());
        ring.add(&mut corrections, &zero);
        ring.sub(&mut corrections, &one);
        sending.step("corrections").send(link.peer(), &corrections);
        Ok::<_, biprime_session::Error>(sum_by_place_value(zero))
    };
    let (mut shares, masks) = try_join(receive, send).await?;
    ring.sub(&mut shares, &masks);
    Ok(shares)
}
