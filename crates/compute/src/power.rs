//! Modular exponentiation of a public base a by a secret exponent: section 4 of Ohara, Watanabe,
//! Iwamoto and Ohta, "Multi-Party Computation for Modular Exponentiation Based on Replicated Secret
//! Sharing", whose section 4.3 has the three schemes. See "Powers" in `docs/protocols/compute.md`.
//!
//! An exponent modulo q is x = h_0 + h_1 − λ·q, for its halves and their overflow λ. So
//! a^x = a^(h_0)·a^(h_1)·(a^−q)^λ. The last factor is 1 if a^q = 1, and must otherwise be applied
//! in secret.

use biprime_math::{Kernel, Nat, Ring, Vector, Wiped, mask};
use biprime_session::Result;

use crate::{Bits, Modular, Shared, planes};

/// A base that is known to suit a scheme.
pub struct Base {
    value: Nat,
    exponents: Ring,
    powers: Ring,
    /// The inverse of base^q, unless that is 1.
    correction: Option<Nat>,
}

/// Why a base or a group is refused.
pub type Refusal = &'static str;

impl Base {
    /// Scheme 1: exponents and powers modulo the same odd prime. Exponents wrap at p, not at p - 1.
    pub fn modulo_prime(value: &Nat, prime: &Nat) -> std::result::Result<Self, Refusal> {
        let ring = field(prime)?;
        let inverse = ring
            .invert_vartime(&ring.repeat(value, 1))
            .ok_or("the base is zero modulo the prime")?;
        Ok(Self {
            value: value.clone(),
            exponents: ring.clone(),
            powers: ring,
            correction: Some(inverse.get(0)),
        })
    }

    /// Scheme 2: exponents and powers modulo 2^`bits`.
    pub fn modulo_power_of_two(value: &Nat, bits: usize) -> std::result::Result<Self, Refusal> {
        if bits == 0 || !value.is_odd() {
            return Err("the base must be odd, and the modulus at least 2");
        }
        let ring = Ring::new(&Nat::power_of_two(bits));
        Ok(Self { value: value.clone(), exponents: ring.clone(), powers: ring, correction: None })
    }

    /// Scheme 3: exponents modulo a prime `order`, and powers modulo `prime`. A base outside the
    /// subgroup would give wrong powers, and opening one would tell about the exponent.
    pub fn in_subgroup(
        value: &Nat,
        prime: &Nat,
        order: &Nat,
    ) -> std::result::Result<Self, Refusal> {
        let powers = field(prime)?;
        let exponents = field(order)?;
        if value >= prime || value.is_one() || !Kernel::chosen().power(value, order, prime).is_one()
        {
            return Err("the base does not generate a subgroup of that order");
        }
        Ok(Self { value: value.clone(), exponents, powers, correction: None })
    }

    /// Where exponents must be shared.
    pub fn exponents(&self) -> &Ring {
        &self.exponents
    }

    /// The base to each exponent: in two rounds, or for scheme 1 in 7 + log n.
    ///
    /// Each party exponentiates by its own half, and the shares of a^(h_0) and a^(h_1) are
    /// multiplied. Scheme 1 then multiplies by 1 + λ·(a^−q − 1), for the secret overflow λ.
    ///
    /// # Panics
    /// If the exponents are shared in another ring.
    pub async fn raise(&self, exponents: &Modular) -> Result<Modular> {
        assert!(*exponents.ring() == self.exponents, "the exponents are shared in another ring");
        let own_power = self.raise_each(&exponents.half());
        let [first, second] =
            Modular::share_halves(&exponents.trio, &self.powers, &own_power).await?;
        let power = (&first * &second).await?;
        let Some(correction) = &self.correction else { return Ok(power) };
        let overflow = Modular::inject(&self.powers, &[exponents.overflow().await?]).await?;
        (&power * &factor_if_set(&overflow[0], correction)).await
    }

    fn raise_each(&self, exponents: &Vector) -> Vector {
        let ring = &self.powers;
        let bits = self.exponents.modulus().bits();
        let exponents: Vec<Nat> = exponents.iter().collect();
        Kernel::chosen().powers_of_base(ring, &self.value, &exponents, bits)
    }
}

/// Any `base` to each unsigned exponent, modulo 2^64.
///
/// The base is b·2^t with b odd, and b is raised by scheme 2. The other factor is 2^(t·x), which is
/// zero unless x is below 64, and so takes square and multiply on six bits.
pub async fn raise_word(base: u64, exponents: &Shared<u64>) -> Result<Shared<u64>> {
    let twos = base.trailing_zeros().min(64);
    let odd = base.checked_shr(twos).unwrap_or(1);
    let own_power = Wiped::map(&exponents.half(), |exponent| {
        (0..64).rfold(1u64, |power, at| {
            let factor = 1 ^ ((1 ^ odd) & mask(exponent >> at & 1 == 1));
            power.wrapping_mul(power).wrapping_mul(factor)
        })
    });
    let [first, second] = exponents.trio().share_halves(&own_power).await?;
    let mut power = (&first * &second).await?;
    if twos > 0 {
        let mut bits = exponents.bits().await?;
        let is_short = !&planes::any(bits.split_off(6)).await?;
        bits.push(is_short);
        let bits = Bits::convert_all::<u64>(&bits).await?;
        for (at, bit) in bits[..6].iter().enumerate() {
            let factor = 1u64.checked_shl(twos << at).unwrap_or(0);
            power = (&power * &(&(bit * factor.wrapping_sub(1)) + 1)).await?;
        }
        power = (&power * &bits[6]).await?;
    }
    Ok(power)
}

/// Section 4.1, the baseline: any `base` to each exponent's least residue, in its own ring.
///
/// For the exponent's bits x_j, a^x = ∏(1 + x_j·(a^(2^j) − 1)), with one multiplication for each.
pub async fn square_and_multiply(base: &Nat, exponents: &Modular) -> Result<Modular> {
    let ring = exponents.ring();
    let mut square = base.clone();
    let mut power = exponents.affine(&Nat::from(0), &Nat::from(1));
    for bit in Modular::inject(ring, &exponents.bits().await?).await? {
        power = (&power * &factor_if_set(&bit, &square)).await?;
        square = ring.product(&square, &square);
    }
    Ok(power)
}

/// 1 + bit·(`factor` − 1).
fn factor_if_set(bit: &Modular, factor: &Nat) -> Modular {
    &bit.affine(factor, &Nat::from(1)) - bit
}

fn field(prime: &Nat) -> std::result::Result<Ring, Refusal> {
    (prime.is_odd() && prime.is_prime_vartime())
        .then(|| Ring::new(prime))
        .ok_or("a modulus is not an odd prime")
}
