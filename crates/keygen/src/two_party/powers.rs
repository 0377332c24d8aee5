//! Protocol 3.9, steps 1 to 9, both ways at once: the Boneh-Franklin test, with a proof that each
//! party's exponent is the sum x of its shares. The circuit ties that proof to the commitments.

use biprime_math::{Kernel, Nat, Ring, Rng, Vector};
use biprime_session::{Numbers, Party, Result, Session};
use biprime_threshold::STATISTICAL_BITS;

use super::commitments::{Commitment, Committer};
use super::sieve::FactorForm;
use crate::bases::draw_bases;

/// The paper's s. A cheater gets through the test, or through the proof, once in 2^s.
const REPETITIONS: usize = 88;

/// The peer claims that `response` is the number in `commitment`, plus its x if `challenge` is set.
pub struct Claim {
    pub commitment: Commitment,
    pub challenge: bool,
    pub response: Nat,
}

/// Runs the test on `ring`'s modulus with this party's `x`, and returns what the circuit must verify.
pub async fn test(
    session: &Session,
    peer: Party,
    committer: &Committer,
    form: FactorForm,
    ring: &Ring,
    x: &Nat,
) -> Result<Vec<Claim>> {
    let modulus = ring.modulus();
    let kernel = Kernel::chosen();
    let bases =
        draw_bases(&mut Rng::new(session.step("bases").toss().await?), modulus, REPETITIONS, &[1]);
    let each = |numbers: &Vector| numbers.iter().collect::<Vec<_>>();
    let exchange = async |name: &str, own: Vector, below: &Nat| {
        let shape = Numbers { len: own.len(), below };
        let step = session.step(name);
        let theirs = step.exchange(own, shape).await?.swap_remove(peer.index());
        step.note_opened(|| theirs.clone());
        Ok(theirs)
    };

    // Steps 1 to 4. A quarter of φ is a public number less both parties' x.
    let own = kernel.powers_of(ring, &bases, x, form.share_bits() + 1);
    let theirs = exchange("powers", own.clone(), modulus).await?;
    let public_term = &(modulus + 1).checked_sub(&(&form.least() * 2)).expect("N is longer") >> 2;
    let expected = kernel.powers_of(ring, &bases, &public_term, modulus.bits());
    let both = ring.mul(&own, &theirs);
    if !expected
        .iter()
        .zip(both.iter())
        .all(|(expected, both)| expected == both || &expected + &both == *modulus)
    {
        return Err(session.blame([peer], "the modulus passed the filter but fails the test"));
    }

    // Steps 5 and 6.
    let mask_bits = form.share_bits() + 1 + STATISTICAL_BITS;
    let masks =
        session.step("masks").rng().vector_below(&Nat::power_of_two(mask_bits), REPETITIONS);
    let commitments = committer.exchange(&session.step("commitments"), &masks, mask_bits).await?;
    let own_mask_powers = kernel.power_table(ring, &bases, &each(&masks), mask_bits);
    let mask_powers = exchange("mask powers", own_mask_powers, modulus).await?;

    // Steps 7 and 8.
    let mut coins = Rng::new(session.step("challenges").toss().await?);
    let challenges: Vec<Nat> = (0..REPETITIONS).map(|_| Nat::from(coins.word() & 1)).collect();
    let bound = Nat::power_of_two(mask_bits + 1);
    let mut responses = masks.resized(bound.width());
    responses.add_scaled(&Vector::from_nats(1, &challenges), x);
    let responses = exchange("responses", responses, &bound).await?;

    // Step 9.
    let one = Nat::from(1);
    let mut factors = Vec::new();
    for power in theirs.iter() {
        let to_the_bit = |bit: &Nat| if bit.is_one() { power.clone() } else { one.clone() };
        factors.extend(challenges.iter().map(to_the_bit));
    }
    let mut difference = ring.mul(&mask_powers, &Vector::from_nats(ring.width(), &factors));
    let response_powers =
        kernel.power_table_vartime(ring, &bases, &each(&responses), mask_bits + 1);
    ring.sub(&mut difference, &response_powers);
    if !difference.is_zero() {
        return Err(session.blame([peer], "it did not use one exponent throughout the test"));
    }
    let answers = challenges.iter().zip(responses.iter());
    let claim = |(commitment, (bit, response)): (_, (&Nat, _))| Claim {
        commitment,
        challenge: bit.is_one(),
        response,
    };
    Ok(commitments.into_iter().zip(answers).map(claim).collect())
}
