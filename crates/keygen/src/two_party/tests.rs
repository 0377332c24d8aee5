//! The proof of honesty and the check of the losers, on candidates that no search would give.

#![allow(clippy::unwrap_used)]

use biprime_math::{Nat, Rng, Seed, Vector};
use biprime_mpc::SharedIntegers;
use biprime_ot::garbling::dual_execution;
use biprime_session::{Result, Simulator};
use openssl::bn::{BigNum, BigNumContext};

use super::ceremony::{exponent_divides_totient, start};
use super::commitments::Committer;
use super::losers::{Claims, with_prime_at};
use super::search::Survivor;
use super::sieve::{FactorForm, Sieve};
use super::{honesty, statement};
use crate::exponent::MaskedExponent;
use crate::{Candidate, PUBLIC_EXPONENT};

const FORM: FactorForm = FactorForm { factor_bits: 256 };

fn big(number: &Nat) -> BigNum {
    BigNum::from_slice(&number.to_be_bytes_vartime()).unwrap()
}

/// Two shares of a factor that is `wanted`, and that factor.
fn factor(seed: u64, wanted: impl Fn(&BigNum) -> bool) -> ([Nat; 2], Nat) {
    let mut rng = Rng::new(Seed::for_tests(seed));
    let mut draws = std::iter::repeat_with(|| {
        with_factor([(); 2].map(|()| rng.below(&Nat::power_of_two(FORM.share_bits()))))
    });
    draws.find(|(_, factor)| wanted(&big(factor))).unwrap()
}

fn with_factor(shares: [Nat; 2]) -> ([Nat; 2], Nat) {
    let factor = &FORM.least() + &(&(&shares[0] + &shares[1]) * 4);
    (shares, factor.trimmed_vartime())
}

/// A prime that is 1 modulo e. Steps of e in a share keep that residue.
fn prime_with_e_in_its_totient() -> ([Nat; 2], Nat) {
    let is_one = |p: &BigNum| p.mod_word(PUBLIC_EXPONENT as u32).unwrap() == 1;
    let step = |([first, second], _): &([Nat; 2], Nat)| {
        let first = (first + &Nat::from(PUBLIC_EXPONENT)).trimmed_vartime();
        Some(with_factor([first, second.clone()]))
    };
    std::iter::successors(Some(factor(3, is_one)), step).find(|(_, p)| is_prime(&big(p))).unwrap()
}

fn is_prime(number: &BigNum) -> bool {
    number.is_prime_fasttest(20, &mut BigNumContext::new().unwrap(), true).unwrap()
}

/// Runs the test for e, and then the proof whatever it said.
fn examine(p: &[Nat; 2], q: &[Nat; 2], modulus: &Nat) -> (bool, Result<Vec<MaskedExponent>>) {
    let divides = &std::sync::OnceLock::new();
    let run = Simulator::seeded(2, 1).run(|session| async move {
        let (engine, link) = start(&session).await?;
        let me = session.me().index();
        let link = link.checked();
        let shares = Vector::from_nats(4, [&p[me], &q[me]]);
        let committer = Committer::new(&session.step("key"), link.peer()).await?;
        let commitments =
            committer.exchange(&session.step("shares"), &shares, FORM.share_bits()).await?;
        let pieces = FORM.pieces(session.me(), &shares);
        let factors = SharedIntegers(engine.input(2, |_| pieces.clone()));
        let candidate = Candidate { modulus: modulus.trimmed_vartime(), factors };
        let survivor = Survivor { candidate, shares, pieces, commitments };
        _ = divides.set(exponent_divides_totient(&session.step("e"), &link, &survivor).await?);
        honesty::prove(&session.step("proof"), &engine, &link, &committer, &survivor, false).await
    });
    (divides.get() == Some(&true), run.outputs())
}

#[test]
fn the_circuit_gives_the_exponent_of_plain_arithmetic() {
    let [(p_shares, p), (q_shares, q)] = [1, 2].map(|seed| factor(seed, is_prime));
    let (divides, outputs) = examine(&p_shares, &q_shares, &(&p * &q));
    let outputs = outputs.unwrap();
    let mask = |party: usize| big(&outputs[party].masks.0.get(party).unwrap().get(0));
    let d = &(&mask(0) + &mask(1)) - &big(&outputs[0].excess);

    let one = BigNum::from_u32(1).unwrap();
    let totient = &(&big(&p) - &one) * &(&big(&q) - &one);
    let mut expected = BigNum::new().unwrap();
    let e = big(&Nat::from(PUBLIC_EXPONENT));
    expected.mod_inverse(&e, &totient, &mut BigNumContext::new().unwrap()).unwrap();
    assert!(!divides && d == expected);
}

#[test]
fn where_e_divides_the_totient_the_test_says_so_and_the_circuit_refuses() {
    let (p_shares, p) = prime_with_e_in_its_totient();
    let (q_shares, q) = factor(4, is_prime);
    let (divides, outputs) = examine(&p_shares, &q_shares, &(&p * &q));
    assert!(divides && outputs.err().unwrap().message.contains("not made of the shares"));
}

#[test]
fn no_modulus_passes_but_a_product_of_two_distinct_primes() {
    let [(p_shares, p), (q_shares, q), (_, other)] = [1, 2, 5].map(|seed| factor(seed, is_prime));
    let has_no_small_factor =
        |n: &BigNum| (3..1 << 20).step_by(2).all(|d| n.mod_word(d).unwrap() != 0);
    let (c_shares, composite) = factor(6, |n| !is_prime(n) && has_no_small_factor(n));
    for (shares, modulus, cause) in [
        ([&p_shares, &p_shares], &p * &p, "is no biprime"),
        ([&p_shares, &c_shares], &p * &composite, "fails the test"),
        ([&p_shares, &q_shares], &other * &q, "fails the test"),
    ] {
        let error = examine(shares[0], shares[1], &modulus).1.err().unwrap();
        assert!(error.message.contains(cause), "{error}");
    }
}

/// A large factor of p that divides q − 1 is one of p + q − 1 too. Only the gcd test looks for that.
#[test]
fn the_gcd_test_refuses_a_modulus_that_shares_a_factor_with_its_sum() {
    const FACTOR: u64 = 1_048_583;
    let with_residue = |seed, residue, wanted: &dyn Fn(&BigNum) -> bool| {
        let step = |([first, second], _): &([Nat; 2], Nat), by: u64| {
            with_factor([(first + by).trimmed_vartime(), second.clone()])
        };
        let start = factor(seed, |_| true);
        let lack = FACTOR + residue - big(&start.1).mod_word(FACTOR as u32).unwrap();
        // A step of 1 in a share is one of 4 in the factor, and 4·(FACTOR + 1)/4 is 1.
        let first = step(&start, lack * ((FACTOR + 1) / 4) % FACTOR);
        std::iter::successors(Some(first), |last| Some(step(last, FACTOR)))
            .find(|(_, n)| wanted(&big(n)))
            .unwrap()
    };
    let (p_shares, p) =
        with_residue(1, 0, &|n| (3..1 << 20).step_by(2).all(|d| n.mod_word(d).unwrap() != 0));
    let (q_shares, q) = with_residue(2, 1, &is_prime);
    let error = examine(&p_shares, &q_shares, &(&p * &q)).1.err().unwrap();
    assert!(error.message.contains("is no biprime"), "{error}");
}

#[test]
fn the_circuit_refuses_a_modulus_that_is_not_the_product() {
    let [(p_shares, p), (q_shares, q)] = &[1, 2].map(|seed| factor(seed, is_prime));
    let sum = (p + q).checked_sub(&Nat::from(1)).unwrap();
    for (error, wrong_key) in [(0, false), (4, false), (0, true)] {
        let modulus = &(&(p * q) + error).trimmed_vartime();
        let sigma = &(&sum * 2);
        let run = Simulator::seeded(2, 1).run(|session| async move {
            let (_, link) = start(&session).await?;
            let me = session.me().index();
            let committer = Committer::new(&session.step("key"), link.peer()).await?;
            let own = [&p_shares[me], &q_shares[me], &Nat::from(1), &Nat::from(0)];
            let mut theirs = Vec::new();
            for (at, number) in own.into_iter().enumerate() {
                let number = Vector::repeat(number, 1);
                let step = session.step(at);
                theirs.extend(committer.exchange(&step, &number, FORM.share_bits()).await?);
            }
            let statement = statement::Statement {
                form: FORM,
                modulus,
                sigma,
                // The commitment to r opens to 1, and that of a key must open to 0.
                key: if wrong_key { &theirs[2] } else { &committer.peer_key_commitment },
                numbers: [0, 1, 2, 3].map(|at| &theirs[at]),
                claims: &[],
                paillier: true,
            };
            let garbler = statement.input(&Nat::from(0), own);
            let key = (0..128).map(|bit| u8::from(committer.key_bit(bit)));
            let evaluator: Vec<u8> =
                std::iter::repeat_n(0, statement.mask_bits()).chain(key).collect();
            let link = link.checked();
            dual_execution(&session.step("circuit"), &link, &statement, [&garbler, &evaluator])
                .await
        });
        let output = &run.outputs().unwrap()[0];
        let is_honest = error == 0 && !wrong_key;
        assert_eq!(output.is_odd(), is_honest);
        assert_eq!(output.is_zero(), !is_honest);
    }
}

#[test]
fn a_biprime_may_lose_only_if_it_can_be_no_rsa_key() {
    let verdict = |(p_shares, p): ([Nat; 2], Nat), is_for_rsa| {
        let (q_shares, q) = factor(4, is_prime);
        let [own, theirs] = [0, 1].map(|at| Vector::from_nats(4, [&p_shares[at], &q_shares[at]]));
        let claims = Claims {
            digest: [0; 32],
            shares: &own,
            survivors: &[0, 1],
            moduli: &[(&p * &q, [0, 1])],
            winner: None,
            is_for_rsa,
        };
        claims.check(&Sieve::new(FORM), &theirs, &[])
    };
    assert_eq!(verdict(prime_with_e_in_its_totient(), true), Ok(()));
    assert_eq!(verdict(prime_with_e_in_its_totient(), false), Err("it discarded a biprime"));
    assert_eq!(verdict(factor(1, is_prime), true), Err("it discarded a biprime"));
}

/// 2^67 − 1 is 193707721 · 761838257287, and passes Fermat's test to the base 2. 2^89 − 1 is prime.
#[test]
fn nobody_is_blamed_for_discarding_a_pseudoprime() {
    let pair = |bits| [(); 2].map(|()| Nat::power_of_two(bits).checked_sub(&1.into()).unwrap());
    assert_eq!(with_prime_at(vec![pair(67), pair(89)], 0), [pair(89)]);
}
