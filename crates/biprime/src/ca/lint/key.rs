//! Whether a public key is fit to be certified. All here is public.

use biprime_math::Nat;
use curve25519_dalek::edwards::CompressedEdwardsY;
use num_bigint::BigUint;

use crate::error::{ErrorReason, Result};
use crate::key::PublicKey;
use crate::x509::signature::is_on_curve;
use crate::x509::subject_key::{KeyType, SubjectKey};

const LEAST_BITS: usize = 2048;
const SMALL_FACTORS_BELOW: u32 = 1 << 12;
const FERMAT_STEPS: usize = 100;

/// The moduli of every size in the paper below are powers of 65537 modulo each prime up to this.
const ROCA_PRIMES_TO: u32 = 701;

pub fn expect_strong(key: &SubjectKey) -> Result<()> {
    let weak = |fault: &str| Err(ErrorReason::InsecureSize.error(format!("its key {fault}")));
    match key.key_type() {
        None => Err(ErrorReason::Damaged.error("its key is malformed")),
        Some(KeyType::Other(name)) => Err(ErrorReason::Unsupported
            .error(format!("its key is of {name}, and not RSA, P-256, P-384, P-521 or Ed25519"))),
        Some(KeyType::Rsa { modulus, .. }) if modulus.bits() < LEAST_BITS => {
            weak(&format!("has {} bits, and RSA needs at least {LEAST_BITS}", modulus.bits()))
        }
        Some(KeyType::Rsa { modulus, exponent, .. }) => {
            PublicKey::new(&modulus, &exponent).map_err(|fault| fault.about("its key"))?;
            weakness(&modulus)
                .map_or(Ok(()), |why| weak(&format!("can be broken: its modulus {why}")))
        }
        Some(KeyType::Ed25519) => {
            let point = CompressedEdwardsY::from_slice(key.bits.raw_bytes()).ok();
            match point.and_then(|point| point.decompress()) {
                Some(point) if !point.is_small_order() => Ok(()),
                _ => weak("is no point of large order, so anyone could sign with it"),
            }
        }
        Some(KeyType::Ecdsa(curve)) if is_on_curve(curve, key.bits.raw_bytes()) => Ok(()),
        Some(KeyType::Ecdsa(_)) => {
            Err(ErrorReason::Damaged.error("its key is no point on its curve"))
        }
    }
}

fn weakness(modulus: &Nat) -> Option<&'static str> {
    let number = BigUint::from_bytes_be(&modulus.to_be_bytes_vartime());
    let is_prime = |n: &u32| (2..=n.isqrt()).all(|divisor| !n.is_multiple_of(divisor));
    let remainder = |prime: u32| u32::try_from(&number % prime).unwrap_or_default();
    let residues: Vec<(u32, u32)> =
        (3..SMALL_FACTORS_BELOW).filter(is_prime).map(|prime| (prime, remainder(prime))).collect();
    if residues.iter().any(|&(_, residue)| residue == 0) {
        Some("has a small factor")
    } else if residues
        .iter()
        .take_while(|(prime, _)| *prime <= ROCA_PRIMES_TO)
        .all(is_power_of_65537)
    {
        // Nemec, Sys, Svenda, Klinec and Matyas, "The Return of Coppersmith's Attack", section 3.1.
        Some("was made by a chip with the flaw ROCA")
    } else if has_close_factors(&number) {
        Some("has two factors that lie close together")
    } else {
        modulus.is_prime_vartime().then_some("is prime")
    }
}

fn is_power_of_65537(&(prime, residue): &(u32, u32)) -> bool {
    let powers = std::iter::successors(Some(1), |power| Some(power * 65_537 % prime));
    powers.take(prime as usize).any(|power| power == residue)
}

/// Fermat's method: a^2 - N is a square for an a just above the root of N.
fn has_close_factors(number: &BigUint) -> bool {
    let mut a = (number - 1u8).sqrt() + 1u8;
    (0..FERMAT_STEPS).any(|_| {
        let excess = &a * &a - number;
        a += 1u8;
        // A root is slow, and few numbers are squares modulo each of these.
        let is_square_modulo = |m: u32| {
            let residue = u32::try_from(&excess % m).unwrap_or_default();
            (0..m).any(|root| root * root % m == residue)
        };
        [64, 63, 65, 11].into_iter().all(is_square_modulo) && excess.sqrt().pow(2) == excess
    })
}
