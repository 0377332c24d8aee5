//! Figure 3: the Jacobi test and the gcd test of Boneh and Franklin, on a batch's winner.

use biprime_lattice::{Runs, Totals};
use biprime_math::{Kernel, Nat, Ring, Rng, Seed, Vector};
use biprime_session::Result;
use biprime_session::star::{Hub, Spoke};

use super::find::{BatchSecrets, Survivor, collect_products};
use super::plan::{Plan, gcd_mask_bits};
use crate::bases::draw_bases;

/// A modulus that is no biprime passes each at most half of the time.
const ITERATIONS: usize = 128;

/// The `coins` come after the modulus. Every party computes the symbols itself, since a base with
/// symbol -1 would factor it.
pub fn bases(coins: Seed, modulus: &Nat) -> Vec<Nat> {
    draw_bases(&mut Rng::new(coins), modulus, ITERATIONS, &[1])
}

/// A party's share of the gcd test's multiplier, and the multiple of N that masks the product.
pub fn gcd_secrets(plan: &Plan, modulus: &Nat, seed: &Seed) -> [Nat; 2] {
    let mut rng = Rng::new(seed.derive(b"gcd"));
    [rng.below(modulus), rng.below(&Nat::power_of_two(gcd_mask_bits(plan.bits)))]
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
    let [multiplier, multiple] = gcd_secrets(plan, modulus, seed);
    let [x, y, mask] = [multiplier, sum, &multiple * modulus].map(|one| Vector::repeat(&one, 1));
    let triples = &own.triples[plan.gcd_runs()];
    let reply = plan.gcd_product().take_part(spoke, triples, [&x, &y], Some(&mask)).await?;
    read_verdict(spoke, &reply)
}

fn read_verdict(spoke: &impl Spoke, reply: &[u8]) -> Result<bool> {
    match reply {
        [verdict @ (0 | 1)] => Ok(*verdict == 1),
        _ => Err(spoke.malformed("it is no verdict")),
    }
}

/// The coordinator's side.
pub async fn coordinate(
    hub: &mut impl Hub,
    plan: &Plan,
    modulus: &Nat,
    totals: &[Totals],
) -> Result<bool> {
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
        return Ok(false);
    }

    // Is a random multiple of p + q - 1 a unit?
    let public = (&plan.offset * 2).checked_sub(&Nat::from(1)).expect("it is positive");
    let residues = plan.gcd_product().coordinate(hub, totals, [&Nat::from(0), &public]).await?;
    let passes = plan.gcd.join(&residues).get(0).gcd(modulus).is_one();
    hub.announce(vec![passes.into()])?;
    Ok(passes)
}
