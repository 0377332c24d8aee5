//! All that each protocol sends and opens, read with the key in hand.

use std::collections::BTreeSet;

use biprime_keygen::{AnyQuorum, TwoParty};
use biprime_math::{Ring, Vector};
use biprime_mpc::{Engine, SharedIntegers};
use biprime_testing::{Recording, expect_steps_listed};

use super::protocols::Protocol;
use super::*;

/// The length of every modulus here.
const BITS: usize = 512;

struct Secrets {
    primes: [Nat; 2],
    modulus: Nat,
    totient: Nat,
}

impl Secrets {
    fn of(outcomes: &[Outcome]) -> Self {
        let PrivateKey { p, q, .. } = open_key(outcomes);
        let modulus = outcomes[0].key.public.modulus.clone();
        let totient = (&modulus + 1).checked_sub(&(&p + &q)).unwrap();
        Self { primes: [p, q], modulus, totient }
    }

    /// The first step that opens something which gives the key away, and what.
    fn opened_in<T>(&self, recording: &Recording<T>) -> Option<String> {
        recording.openings.iter().find_map(|(step, values)| {
            let what = values.iter().find_map(|value| self.betrayed_by(&value))?;
            Some(format!("{step}: {what}"))
        })
    }

    /// What `number` gives away, if anything.
    fn betrayed_by(&self, number: &Nat) -> Option<&'static str> {
        let divides = |divisor: &Nat, number: &Nat| number.div_rem_vartime(divisor).1.is_zero();
        let factors =
            |number: &Nat| self.primes.iter().filter(|prime| divides(prime, number)).count() == 1;
        let inverts = |prime: &Nat| {
            let order = prime.checked_sub(&Nat::from(1)).unwrap();
            (number * 65537).div_rem_vartime(&order).1.is_one()
        };
        let neighbours = [number + 1, (number + &self.modulus).checked_sub(&Nat::from(1)).unwrap()];
        [
            (factors(number), "a multiple of p or q"),
            (neighbours.iter().any(factors), "a square root of 1 modulo p or q"),
            (!number.is_zero() && divides(&self.totient, number), "a multiple of phi"),
            (self.primes.iter().any(inverts), "a private exponent"),
            ([number, &neighbours[0]].contains(&&(&self.primes[0] + &self.primes[1])), "p + q"),
        ]
        .into_iter()
        .find_map(|(found, what)| found.then_some(what))
    }

    /// Reads `message` as numbers of every width that fits it.
    fn betrayed_in(&self, message: &[u8]) -> Option<&'static str> {
        let words: Vec<u64> =
            message.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes)).collect();
        let widths = (self.primes[0].bits() / 64..=3 * self.modulus.width())
            .filter(|w| words.len().is_multiple_of(*w));
        widths
            .flat_map(|width| words.chunks(width))
            .find_map(|words| self.betrayed_by(&Nat::from_words(words)))
    }
}

/// Checks each protocol's run for leaks, and against its pinned `fingerprint`. A protocol whose messages
/// change needs a new version among its terms, and then a new fingerprint here.
fn examine<const COUNT: usize>(
    pages: &[&str],
    runs: [(Protocol, &str); COUNT],
) -> [Recording<Outcome>; COUNT] {
    let pinned = runs.each_ref().map(|&(_, fingerprint)| fingerprint);
    let recordings = runs.map(|(protocol, _)| protocol.record());
    for recording in &recordings {
        let secrets = Secrets::of(&recording.outputs);
        assert_eq!(secrets.opened_in(recording), None);
        // The longer ones are ciphertexts, proofs and the columns of OT.
        for (step, message) in recording.messages.iter().filter(|(_, bytes)| bytes.len() < 50_000) {
            assert_eq!(secrets.betrayed_in(message), None, "{step}");
        }
    }
    expect_steps_listed(
        &BTreeSet::from_iter(recordings.iter().flat_map(Recording::opening_steps)),
        pages,
    );
    assert_eq!(recordings.each_ref().map(|recording| &*recording.fingerprint), pinned);
    recordings
}

/// What is opened at `step` must be `margin` bits longer than the `hidden` bits in it. One draw falls
/// short of its bound by 12 bits once in 4,096 seeds.
#[track_caller]
fn expect_masked(recording: &Recording<Outcome>, step: &str, hidden: usize, margin: usize) {
    let longest = recording.longest_at(step);
    assert!(longest + 12 > hidden + margin, "{step} opens {longest} bits, and hides {hidden}");
}

fn ceremony(scheme: Scheme, test: Test, paillier: bool) -> Protocol {
    Protocol::Ceremony(Ceremony { paillier, ..small(scheme, test) })
}

/// The dealt values hide masks, which hide the `exponent`.
#[track_caller]
fn expect_masked_dealing(
    recording: &Recording<Outcome>,
    excess: &str,
    values: &str,
    exponent: usize,
) {
    expect_masked(recording, excess, exponent, 128);
    expect_masked(recording, values, exponent + 128, 128);
}

#[test]
fn among_the_semi_honest_only_what_the_page_lists_is_opened() {
    let [rsa, paillier, _, _, lattice] = examine(
        &["keygen.md"],
        [
            (ceremony(Scheme::Replicated, Test::MillerRabin, false), "dcc3173a5a960ebc"),
            (ceremony(shamir(1), Test::BonehFranklin, true), "17439ba449a744b4"),
            (ceremony(shamir(2), Test::MillerRabin, false), "6428fd188db074ac"),
            (ceremony(gilboa(1), Test::BonehFranklin, false), "2f30032d25944f1f"),
            (
                ceremony(Scheme::Lattice { threshold: 1 }, Test::BonehFranklin, false),
                "cfc058bfd6b46f7c",
            ),
        ],
    );
    expect_masked_dealing(&rsa, "exponent/open", "deal/values", BITS + 6);
    expect_masked_dealing(&paillier, "exponent/open", "deal/values", 2 * BITS + 6);
    expect_masked(&rsa, "p/open", BITS + BITS / 2 + 1, 128);
    expect_masked(&lattice, "gcd/multiply/products", 2 * BITS, 95);
}

#[test]
fn so_it_is_with_an_honest_majority() {
    let [rsa, ..] = examine(
        &["active.md", "keygen.md"],
        [
            (ceremony(verified(1), Test::MillerRabin, false), "343d5ccb49f9eba8"),
            (ceremony(verified(2), Test::BonehFranklin, true), "5af1d4277c09e944"),
        ],
    );
    expect_masked_dealing(&rsa, "exponent/open", "deal/values", BITS + 6);
}

#[test]
fn and_between_two_parties() {
    let two = |paillier| Protocol::TwoParty(TwoParty { bits: BITS, paillier });
    let [rsa, paillier] = examine(
        &["two-party.md"],
        [(two(false), "7245f1566ab979ca"), (two(true), "330b00a4458460a0")],
    );
    expect_masked(&rsa, "gcd/multiply", BITS + BITS / 2 + 2, 128);
    expect_masked(&rsa, "test/responses", BITS / 2 - 4, 128);
    expect_masked_dealing(&rsa, "honesty/circuit", "deal/values", BITS + 6);
    expect_masked_dealing(&paillier, "honesty/circuit", "deal/values", 2 * BITS + 6);
}

#[test]
fn and_for_any_quorum() {
    let any = |paillier| Protocol::AnyQuorum(AnyQuorum { bits: BITS, quorum: 2, paillier });
    let [rsa, paillier] = examine(
        &["any-quorum.md", "diogenes.md"],
        [(any(false), "55e8203249ad1807"), (any(true), "b74392ed11fb0c3c")],
    );
    expect_steps_listed(&rsa.opening_steps(), &["diogenes.md", "any-quorum.md"]);
    expect_masked(&rsa, "gcd", BITS + BITS / 2 + 14, 95);
    expect_masked(&rsa, "key", BITS + 6 + 17, 95);
    expect_masked(&paillier, "key", 2 * BITS + 6, 95);
}

#[test]
fn and_in_a_handover() {
    let [rsa, paillier] = examine(
        &["reshare.md"],
        [
            (Protocol::reshare(false), "04268c75be530dcf"),
            (Protocol::reshare(true), "bdd8d71d0050471c"),
        ],
    );
    expect_masked_dealing(&rsa, "parts", "values", BITS + 6);
    expect_masked_dealing(&paillier, "parts", "values", 2 * BITS + 6);
}

/// The control: parties that do open a secret, in pieces of which no message shows anything.
#[test]
fn a_secret_that_is_opened_in_pieces_is_found() {
    let outcomes = make_key(Simulator::seeded(3, 7), small(Scheme::Replicated, Test::MillerRabin));
    let secrets = Secrets::of(&outcomes);
    let PrivateKey { p, q, d, .. } = open_key(&outcomes);
    let planted = [&p * 12345, &q + 1, &secrets.totient * 3, &d + &secrets.totient, &p + &q];
    for (secret, scheme) in
        planted.iter().zip([Scheme::Replicated, shamir(1), verified(1)].into_iter().cycle())
    {
        let recording = Recording::of(3, 1, |simulator| {
            simulator.run(async |session| {
                let engine = Engine::start(&session.step("seeds"), scheme).await?;
                let [field, _]: [Ring; 2] =
                    biprime_math::prime_rings_above(&Nat::power_of_two(2 * BITS));
                let first = |piece| Vector::repeat(&(secret * u64::from(piece == 0)), 1);
                let shared = SharedIntegers(engine.input(1, first)).modulo(&field);
                let noise = engine.random(&session.step("noise"), &field, 1);
                let square = engine.multiply(&session.step("square"), &noise, &noise).await?;
                let again = engine.multiply(&session.step("again"), &noise, &noise).await?;
                engine.open(&session.step("oops"), &(&(&shared + &square) - &again)).await
            })
        });
        assert!(
            recording.messages.iter().all(|(_, message)| secrets.betrayed_in(message).is_none())
        );
        assert!(secrets.opened_in(&recording).is_some_and(|found| found.starts_with("oops: ")));
        assert!(
            secrets
                .betrayed_in(&Vector::from_nats(12, [&Nat::from(5), secret]).to_le_bytes())
                .is_some()
        );
    }
}
