//! Secrets modulo a large number, and powers of a public base by them.

use std::sync::Arc;

use biprime_compute::Modular;
use biprime_compute::power::Base;
use biprime_math::{Nat, Ring, Vector};
use biprime_session::Party;

use super::computation::{Origin, agree_on_length};
use super::{Computation, Operation};
use crate::error::{Error, ErrorReason, Result};
use crate::run::Step;

const MAX_BITS: usize = 4096;
const MAX_LENGTH: usize = 10_000;

/// A vector of a [`Computation`] modulo a prime or a power of 2. Numbers are big-endian bytes.
#[derive(Clone)]
pub struct Residues {
    parts: Arc<[Modular]>,
    origin: Origin,
}

impl Computation {
    /// As [`Self::input`], for up to 10,000 `values` below a `modulus` of up to 4096 bits.
    pub fn input_modulo(
        &self,
        owner: usize,
        modulus: &[u8],
        values: Option<&[Vec<u8>]>,
    ) -> Result<Residues> {
        self.check_owner(owner, values.is_some())?;
        let ring = ring_of(modulus)?;
        let values =
            Vec::from_iter(values.into_iter().flatten().map(|value| Nat::from_be_bytes(value)));
        if values.len() > MAX_LENGTH || values.iter().any(|value| value >= ring.modulus()) {
            return Err(invalid(format!(
                "it takes at most {MAX_LENGTH} values, each below the modulus"
            )));
        }
        let values = Vec::from_iter(values.iter().map(|value| value.resized(ring.width())));
        let values = Vector::from_nats(ring.width(), &values);
        let owner = Party::at(owner - 1);
        let call = format!("input of {owner} modulo {}", ring.modulus().to_decimal_vartime());
        self.make_residues(&call, &[], move |trio, _| {
            let (ring, own) = (ring.clone(), (trio.me() == owner).then(|| values.clone()));
            async move {
                let len =
                    agree_on_length(&trio, owner, own.as_ref().map_or(0, Vector::len), MAX_LENGTH)
                        .await?;
                Modular::input(&trio, &ring, owner, &own.unwrap_or_else(|| ring.zeros(len))).await
            }
        })
    }

    /// `base` to each of the `exponents`, modulo theirs or modulo a prime `modulus`.
    ///
    /// Modulo a power of 2 the base must be odd. With a `modulus`, the base must have the exponents'
    /// modulus as its order.
    pub fn power_modulo(
        &self,
        base: &[u8],
        exponents: &Residues,
        modulus: Option<&[u8]>,
    ) -> Result<Residues> {
        let own = exponents.parts[0].ring().modulus();
        let modulus = modulus
            .map(ring_of)
            .transpose()?
            .map_or_else(|| own.clone(), |ring| ring.modulus().clone());
        let base = Nat::from_be_bytes(base).div_rem_vartime(&modulus).1;
        let scheme = match (modulus == *own, own.is_odd()) {
            (true, true) => Base::modulo_prime(&base, own),
            (true, false) => Base::modulo_power_of_two(&base, own.bits() - 1),
            (false, _) => Base::in_subgroup(&base, &modulus, own),
        };
        let scheme = Arc::new(scheme.map_err(invalid)?);
        let call = format!(
            "powers of {} modulo {}",
            base.to_decimal_vartime(),
            modulus.to_decimal_vartime()
        );
        self.make_residues(&call, &[exponents], move |_, parts| {
            let scheme = scheme.clone();
            async move { scheme.raise(&parts[0]).await }
        })
    }

    /// The sums, differences or products of two equally long vectors with one modulus.
    pub fn apply_modulo(
        &self,
        operation: Operation,
        x: &Residues,
        y: &Residues,
    ) -> Result<Residues> {
        if x.len() != y.len() || x.parts[0].ring() != y.parts[0].ring() {
            return Err(invalid("the lengths or the moduli differ"));
        } else if !matches!(operation, Operation::Add | Operation::Subtract | Operation::Multiply) {
            return Err(invalid(format!("there is no '{operation}' modulo a number")));
        }
        self.make_residues(&format!("{operation} modulo"), &[x, y], move |_, parts| async move {
            match operation {
                Operation::Add => Ok(&parts[0] + &parts[1]),
                Operation::Subtract => Ok(&parts[0] - &parts[1]),
                _ => (&parts[0] * &parts[1]).await,
            }
        })
    }

    /// Shows `x` to all three parties.
    pub fn open_modulo(&self, x: &Residues) -> Result<Vec<Vec<u8>>> {
        let parts = x.parts.clone();
        let (opened, _) = self.each("open modulo", &[&x.origin], move |trio, place| {
            let own = parts[place].within(&trio);
            async move { own.open().await }
        })?;
        Ok(opened[0].iter().map(|number| number.to_be_bytes_vartime().to_vec()).collect())
    }

    fn make_residues<F: Future<Output = Step<Modular>> + Send + 'static>(
        &self,
        call: &str,
        operands: &[&Residues],
        part: impl Fn(biprime_compute::Trio, Vec<Modular>) -> F + Send + Sync + 'static,
    ) -> Result<Residues> {
        let origins = Vec::from_iter(operands.iter().map(|one| &one.origin));
        let all = Vec::from_iter(operands.iter().map(|one| one.parts.clone()));
        let (parts, origin) = self.each(call, &origins, move |trio, place| {
            let own = all.iter().map(|parts| parts[place].within(&trio)).collect();
            part(trio, own)
        })?;
        Ok(Residues { parts: parts.into(), origin })
    }
}

impl Residues {
    /// How many elements it has.
    pub fn len(&self) -> usize {
        self.parts[0].len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl std::fmt::Debug for Residues {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "<{} secret residues>", self.len())
    }
}

fn ring_of(modulus: &[u8]) -> Result<Ring> {
    let modulus = Nat::from_be_bytes(modulus).trimmed_vartime();
    let is_power_of_two = || modulus == Nat::power_of_two(modulus.bits() - 1);
    match (2..=MAX_BITS + 1).contains(&modulus.bits())
        && (is_power_of_two() || modulus.is_prime_vartime())
    {
        true => Ok(Ring::new(&modulus)),
        false => Err(invalid(format!(
            "a modulus is a prime or a power of 2, of at most {MAX_BITS} bits"
        ))),
    }
}

fn invalid(message: impl std::fmt::Display) -> Error {
    ErrorReason::InvalidInput.error(message)
}
