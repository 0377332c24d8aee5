//! Figure 3: the Jacobi test and the gcd test of Boneh and Franklin, on a batch's winner. For a key,
//! one more product follows.

use biprime_lattice::{Runs, Totals};
use biprime_math::{Kernel, Nat, Ring, Rng, Seed};
use biprime_session::Result;
use biprime_session::star::{Hub, Spoke};

use super::find::{BatchSecrets, Survivor, collect_products};
use super::plan::Plan;
use crate::bases::draw_bases;

/// A modulus that is no biprime passes each at most half of the time.
const ITERATIONS: usize = 128;

/// The `coins` come after the modulus. Every party computes the symbols itself, since a base with
/// symbol -1 would factor it.
pub fn bases(coins: Seed, modulus: &Nat) -> Vec<Nat> {
    draw_bases(&mut Rng::new(coins), modulus, ITERATIONS, &[1])
}

/// A party's side. Returns the verdict.
pub async fn test(
    spoke: &mut impl Spoke,
    plan: &Plan,
    winner: &Survivor,
    own: &BatchSecrets,
    seed: &Seed,
) -> Result<bool> {
    let modulus = &winner.modulus;
    let sum = own.sum(winner);
    let bases = bases(spoke.coins(), modulus);
    let powers =
        Kernel::chosen().powers_of(&Ring::new(modulus), &bases, &(&sum >> 2), plan.bits / 2);
    let reply = spoke.round("jacobi", powers.to_le_bytes()).await?;
    if !read_verdict(spoke, &reply)? {
        return Ok(false);
    }
    for product in &plan.products {
        let reply = product.take_part(spoke, winner, own, seed).await?;
        if !read_verdict(spoke, &reply)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn read_verdict(spoke: &impl Spoke, reply: &[u8]) -> Result<bool> {
    match reply {
        [verdict @ (0 | 1)] => Ok(*verdict == 1),
        _ => Err(spoke.malformed("it is no verdict")),
    }
}

/// The coordinator's side. If the modulus passes, returns what each masked product has opened.
pub async fn coordinate(
    hub: &mut impl Hub,
    plan: &Plan,
    modulus: &Nat,
    mut totals: &[Totals],
) -> Result<Option<Vec<Nat>>> {
    // Is gamma^((N + 1 - p - q) / 4) always 1 or -1?
    let ring = Ring::new(modulus);
    let bases = bases(hub.coins(), modulus);
    let short =
        collect_products(hub, "jacobi", &Runs::each(std::slice::from_ref(&ring), ITERATIONS))
            .await?;
    let exponent = &plan.long_exponent(modulus) >> 2;
    let long = Kernel::chosen().powers_of(&ring, &bases, &exponent, plan.bits);
    let agree = |(long, short): (Nat, Nat)| long == short || &long + &short == *modulus;
    let passes = long.iter().zip(short[0].iter()).all(agree);
    hub.announce(vec![passes.into()])?;
    if !passes {
        return Ok(None);
    }
    let mut opened = Vec::new();
    for product in &plan.products {
        let own = totals.split_off(..product.runs.len()).expect("there are totals for each run");
        match product.coordinate(hub, plan, modulus, own).await? {
            Some(sum) => opened.push(sum),
            None => return Ok(None),
        }
    }
    Ok(Some(opened))
}
