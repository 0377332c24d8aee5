//! Random OT from Diffie-Hellman, with one message each way: Masny and Rindal, "Endemic Oblivious
//! Transfer", Figure 8. One key of the sender serves the batch, and every hash takes the OT's
//! index, as McQuoid, Rosulek and Roy show that it must in "Batching Base Oblivious Transfers".
//!
//! Either party may be malicious. See "Base OT" in `docs/protocols/ot.md`. Below, G generates
//! ristretto255, and H_0 and H_1 hash to that group.

use biprime_math::{Rng, Seed};
use biprime_session::{Party, Result, Session};
use curve25519_dalek::ristretto::CompressedRistretto;
use curve25519_dalek::{RistrettoPoint, Scalar};
use rayon::prelude::*;
use subtle::{Choice, ConditionallySelectable};
use zeroize::Zeroizing;

type Encoded = [u8; 32];

/// What the receiver has learnt, and what it has seen on the way.
pub struct Received {
    /// The chosen key of each OT.
    pub keys: Vec<Seed>,
    /// A.
    sender_key: Encoded,
    /// R_0 and R_1 of each OT.
    pairs: Vec<[Encoded; 2]>,
}

/// Two random keys for each of `count` OTs. All the sender's randomness is `secret`.
///
/// It sends A = a·G and receives R_0 and R_1 for each OT. Key j is a hash of
/// a·(R_j + H_j(R_(1−j))).
pub async fn send(
    session: &Session,
    peer: Party,
    secret: &Seed,
    count: usize,
) -> Result<Vec<[Seed; 2]>> {
    let scalar = random_scalar(&mut Rng::new(secret.clone()));
    session.step("key").send(peer, &RistrettoPoint::mul_base(&scalar).compress().to_bytes());
    let points: Vec<Encoded> = session.step("points").receive(peer, 2 * count).await?;
    both_keys(session, &scalar, points.as_chunks().0)
        .ok_or_else(|| session.blame([peer], NOT_A_POINT))
}

/// The chosen key of each OT.
///
/// For the choice c it draws a scalar b and a uniform point R_(1−c), and sends that with
/// R_c = b·G − H_c(R_(1−c)). The key is a hash of b·A.
pub async fn receive(session: &Session, peer: Party, choices: &[bool]) -> Result<Received> {
    let mut rng = session.rng();
    let seeds: Vec<Seed> = choices.iter().map(|_| rng.seed()).collect();
    let make_pair = |(index, (seed, &choice)): (usize, (Seed, &bool))| {
        // Only for the chosen side does the receiver know the logarithm of the sender's sum.
        let mut rng = Rng::new(seed);
        let own = random_scalar(&mut rng);
        let choice = Choice::from(u8::from(choice));
        let other = RistrettoPoint::mul_base(&random_scalar(&mut rng)).compress().to_bytes();
        let chosen = RistrettoPoint::mul_base(&own)
            - hash_to_point(session, index, choice.unwrap_u8(), &other);
        let mut pair = [chosen.compress().to_bytes(), other];
        let [first, second] = &mut pair;
        first.iter_mut().zip(second).for_each(|(a, b)| u8::conditional_swap(a, b, choice));
        (own, pair)
    };
    let (scalars, pairs): (Vec<_>, Vec<_>) =
        seeds.into_par_iter().zip(choices).enumerate().map(make_pair).unzip();
    session.step("points").send(peer, &pairs.as_flattened().to_vec());

    let sender_key: Encoded = session.step("key").receive(peer, ()).await?;
    let point = CompressedRistretto(sender_key)
        .decompress()
        .ok_or_else(|| session.blame([peer], NOT_A_POINT))?;
    let chosen = |index: usize| {
        let shared = point * *scalars[index];
        derive_key(session, index, choices[index].into(), &sender_key, &pairs[index], shared)
    };
    let keys = (0..choices.len()).into_par_iter().map(chosen).collect();
    Ok(Received { keys, sender_key, pairs })
}

impl Received {
    /// Both keys of each OT, if `secret` is the sender's. This does not depend on the choices.
    pub fn opened(&self, session: &Session, secret: &Seed) -> Option<Vec<[Seed; 2]>> {
        let scalar = random_scalar(&mut Rng::new(secret.clone()));
        let is_theirs = RistrettoPoint::mul_base(&scalar).compress().to_bytes() == self.sender_key;
        both_keys(session, &scalar, &self.pairs).filter(|_| is_theirs)
    }
}

const NOT_A_POINT: &str = "it sent something that is no point of the group";

/// The sender's keys, or nothing if a pair holds something that is not a point.
fn both_keys(session: &Session, scalar: &Scalar, pairs: &[[Encoded; 2]]) -> Option<Vec<[Seed; 2]>> {
    let own = RistrettoPoint::mul_base(scalar).compress().to_bytes();
    let keys = |(index, pair): (usize, &[Encoded; 2])| {
        let side = |side: u8| {
            let point = CompressedRistretto(pair[usize::from(side)]).decompress()?;
            let sum = point + hash_to_point(session, index, side, &pair[usize::from(1 - side)]);
            Some(derive_key(session, index, side, &own, pair, sum * scalar))
        };
        Some([side(0)?, side(1)?])
    };
    pairs.par_iter().enumerate().map(keys).collect()
}

fn random_scalar(rng: &mut Rng) -> Zeroizing<Scalar> {
    let mut bytes = Zeroizing::new([0; 64]);
    bytes.as_chunks_mut().0.fill_with(|| rng.word().to_le_bytes());
    Zeroizing::new(Scalar::from_bytes_mod_order_wide(&bytes))
}

fn hasher(session: &Session, purpose: u8, index: usize, side: u8) -> Zeroizing<blake3::Hasher> {
    let mut hasher = Zeroizing::new(session.hasher());
    hasher.update(&[purpose, side]).update(&(index as u64).to_le_bytes());
    hasher
}

fn hash_to_point(session: &Session, index: usize, side: u8, other: &Encoded) -> RistrettoPoint {
    let mut bytes = [0; 64];
    hasher(session, b'p', index, side).update(other).finalize_xof().fill(&mut bytes);
    RistrettoPoint::from_uniform_bytes(&bytes)
}

fn derive_key(
    session: &Session,
    index: usize,
    side: u8,
    sender: &Encoded,
    pair: &[Encoded; 2],
    shared: RistrettoPoint,
) -> Seed {
    let shared = Zeroizing::new(shared.compress());
    let mut hasher = hasher(session, b'k', index, side);
    hasher.update(sender).update(pair.as_flattened()).update(shared.as_bytes());
    Seed::from_bytes(hasher.finalize().into())
}
