//! Ceremonies in the seeded simulator, opened afterwards and judged by OpenSSL.

#![allow(clippy::unwrap_used)]

mod any_quorum;
mod biprimality;
mod cheaters;
mod forms;
mod keys;
mod leaks;
mod protocols;
mod reshare;
mod schedules;
mod tampering;
mod two_party;

use biprime_keygen::{Ceremony, Outcome, Test};
use biprime_math::Nat;
use biprime_mpc::Scheme;
use biprime_session::{Run, Simulator};
use biprime_testing::{quick_or_full, thinned};
use biprime_threshold::{KeyShare, PrivateKey};
use openssl::bn::{BigNum, BigNumContext};

const TESTS: [Test; 2] = [Test::MillerRabin, Test::BonehFranklin];

fn shamir(threshold: usize) -> Scheme {
    Scheme::Shamir { threshold }
}

fn gilboa(threshold: usize) -> Scheme {
    Scheme::Gilboa { threshold }
}

fn verified(threshold: usize) -> Scheme {
    Scheme::Verified { threshold }
}

/// An RSA key of the least length.
fn small(scheme: Scheme, test: Test) -> Ceremony {
    Ceremony { bits: 512, scheme, test, paillier: false }
}

/// A small ceremony against cheaters.
fn run_active(simulator: Simulator, threshold: usize, test: Test) -> Run<Outcome> {
    let ceremony = small(verified(threshold), test);
    simulator.run(|session| async move { ceremony.run(&session, &|_| {}).await })
}

/// A step's path without the numbers that say where in the search it is.
fn without_positions(step: &str) -> String {
    let strip = |name| {
        ["batch", "verify", "candidate", "filter"]
            .into_iter()
            .find(|word| str::starts_with(name, word))
            .unwrap_or(name)
    };
    step.split('/').map(strip).collect::<Vec<_>>().join("/")
}

fn big(number: &Nat) -> BigNum {
    BigNum::from_slice(&number.to_be_bytes_vartime()).unwrap()
}

fn is_prime(number: &Nat) -> bool {
    big(number).is_prime_fasttest(20, &mut BigNumContext::new().unwrap(), true).unwrap()
}

fn make_key(simulator: Simulator, ceremony: Ceremony) -> Vec<Outcome> {
    simulator.run(|session| async move { ceremony.run(&session, &|_| {}).await }).outputs().unwrap()
}

fn open_key(outcomes: &[Outcome]) -> PrivateKey {
    let key = &outcomes[0].key;
    let shares: Vec<&KeyShare> =
        outcomes.iter().rev().take(key.committee.quorum).map(|o| &o.share).collect();
    key.recover(&shares).unwrap()
}
