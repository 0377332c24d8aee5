//! Randomness from the operating system.

use biprime_math::{Rng, Seed};

use crate::error::{Error, Result};

pub fn secret_seed() -> Result<Seed> {
    Seed::from_os().map_err(Error::no_randomness)
}

pub fn secret_rng() -> Result<Rng> {
    secret_seed().map(Rng::new)
}

pub fn random_bytes(count: usize) -> Result<Vec<u8>> {
    secret_rng().map(|mut rng| (0..count).map(|_| rng.word() as u8).collect())
}
