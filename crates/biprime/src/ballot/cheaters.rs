//! A cheater for each check of an entry. Each keeps the format, and is counted among honest entries.

use std::iter::once;

use biprime_math::{Nat, Rng, Seed};
use biprime_proofs::Opening;

use super::{Entry, Tally, TallyOptions};
use crate::key::KeyRecord;
use crate::party::Identity;
use crate::storage::hex::Hex;

const UNPROVEN: &str = "nothing shows that it holds an allowed value";
const UNBOUND: &str = "it was made for something else";

fn rng() -> Rng {
    Rng::new(Seed::for_tests(7))
}

fn tally(options: TallyOptions) -> Tally {
    let record = include_bytes!("../../../../tests/fixtures/use-v1/paillier/key.json");
    Tally::new(&KeyRecord::from_bytes(record).unwrap(), &options).unwrap()
}

fn vote() -> Tally {
    tally(TallyOptions::one_of(&["a", "b", "c"]))
}

fn with_roll() -> (Tally, [Identity; 2]) {
    let voters = ["ada", "bob"].map(|name| Identity::generate(name, None).unwrap());
    let cards = voters.iter().map(|voter| voter.card().clone()).collect();
    (tally(TallyOptions::one_of(&["a", "b"]).voters(cards)), voters)
}

/// An entry that holds the first numbers, from a prover that is told the second.
fn lie(tally: &Tally, held: &[u64], claimed: &[u64]) -> Entry {
    let openings = |numbers: &[u64]| {
        tally.openings(numbers.iter().copied().map(Nat::from).collect(), &mut rng())
    };
    tally.proven(&tally.0.proofs.encrypt(&openings(held)), openings(claimed), None, &mut rng())
}

fn fault(tally: &Tally, entry: &Entry) -> Option<String> {
    tally.check_entries(once(Ok(entry.clone())), &mut rng()).remove(0).err()
}

/// It must fail alone, and be the only one to fail at any place of a batch.
#[track_caller]
fn expect_caught(tally: &Tally, honest: &Entry, cheater: &Entry, cause: &str) {
    let found = fault(tally, cheater).expect("it passes");
    assert!(found.contains(cause), "{found}");
    for place in 0..3 {
        let batch = (0..3).map(|at| Ok(if at == place { cheater } else { honest }.clone()));
        let checked = tally.check_entries(batch, &mut rng());
        assert!((0..3).all(|at| checked[at].is_err() == (at == place)), "at {place}");
    }
}

/// Changes the commitment and the response of the first branch.
fn with_branch(tally: &Tally, entry: &Entry, change: impl FnOnce(Nat, Nat) -> [Nat; 2]) -> Entry {
    let length = tally.0.proofs.ciphertext_length();
    let mut entry = entry.clone();
    let (commitment, rest) = entry.0.proof.0.split_at_mut(length);
    let response = &mut rest[16..][..length / 2];
    let changed = change(Nat::from_be_bytes(commitment), Nat::from_be_bytes(response));
    commitment.copy_from_slice(&changed[0].to_be_bytes(length));
    response.copy_from_slice(&changed[1].to_be_bytes(length / 2));
    entry
}

fn with_ciphertext(tally: &Tally, entry: &Entry, ciphertext: &Nat) -> Entry {
    let mut entry = entry.clone();
    entry.0.ciphertexts[0] = Hex(ciphertext.to_be_bytes(tally.0.proofs.ciphertext_length()));
    entry
}

#[test]
fn a_value_that_is_not_allowed_is_caught_whatever_the_prover_claims() {
    let tally = vote();
    let honest = lie(&tally, &[1], &[1]);
    for held in [0, 2, 200, (1 << 20) + 1, (1 << 20) - 1] {
        expect_caught(&tally, &honest, &lie(&tally, &[held], &[1]), UNPROVEN);
        expect_caught(&tally, &honest, &lie(&tally, &[held], &[held]), UNBOUND);
    }
}

#[test]
fn so_is_a_digit_that_is_no_bit_and_one_choice_too_many() {
    let range = tally(TallyOptions::range("0..5").unwrap());
    let honest = lie(&range, &[1, 1, 1], &[1, 1, 1]);
    for held in [[2, 0, 0], [0, 2, 0], [0, 0, 2]] {
        expect_caught(&range, &honest, &lie(&range, &held, &[0, 0, 0]), UNPROVEN);
    }
    let several = tally(TallyOptions::up_to(2, &["a", "b", "c"]));
    let honest = lie(&several, &[1, 0, 1], &[1, 0, 1]);
    expect_caught(&several, &honest, &lie(&several, &[1, 1, 1], &[1, 1, 1]), UNBOUND);
    expect_caught(&several, &honest, &lie(&several, &[2, 0, 0], &[1, 1, 0]), UNPROVEN);
}

#[test]
fn errors_in_two_entries_do_not_cancel() {
    let tally = vote();
    let ring = tally.record().key().public.ring();
    let honest = tally.enter("a", None).unwrap();
    let two = Nat::from(2);
    let factors = [two.invert(ring.modulus()).unwrap(), two];
    let pair = factors
        .map(|factor| Ok(with_branch(&tally, &honest, |a, z| [a, ring.product(&z, &factor)])));
    assert!(tally.check_entries(pair.into_iter(), &mut rng()).iter().all(Result::is_err));
}

#[test]
fn an_entry_that_is_made_from_others_is_caught() {
    let tally = vote();
    let ring = &tally.0.ring;
    let [a, b] = ["a", "b"].map(|choice| tally.enter(choice, None).unwrap());
    let [x, y] = [&a, &b].map(|entry| entry.0.ciphertexts[0].number());
    let zero = tally.openings(vec![Nat::from(0)], &mut rng());
    let rerandomised = ring.product(&x, &tally.0.proofs.encrypt(&zero)[0]);
    let shifted = |c: &Nat, digits: u32| ring.pow_vartime(c, &Nat::from(10_u64.pow(digits)));
    for made in [rerandomised, ring.product(&shifted(&x, 9), &shifted(&y, 18))] {
        expect_caught(&tally, &b, &with_ciphertext(&tally, &a, &made), UNBOUND);
        // The value is guessed rightly, but the noise is unknown.
        let guess = Opening { message: Nat::from(1), ..zero[0].clone() };
        expect_caught(&tally, &b, &tally.proven(&[made], vec![guess], None, &mut rng()), UNPROVEN);
    }
}

#[test]
fn an_entry_of_another_tally_is_caught_under_either_name() {
    let [tally, other] = [vote(), vote()];
    let honest = tally.enter("a", None).unwrap();
    let mut foreign = other.enter("a", None).unwrap();
    expect_caught(&tally, &honest, &foreign, "another tally");
    foreign.0.tally = tally.fingerprint().into();
    expect_caught(&tally, &honest, &foreign, UNBOUND);
}

#[test]
fn zeros_and_numbers_out_of_range_are_caught() {
    let tally = vote();
    let honest = tally.enter("a", None).unwrap();
    let zeros = with_branch(&tally, &honest, |_, _| [Nat::from(0), Nat::from(0)]);
    expect_caught(&tally, &honest, &zeros, "no unit");
    expect_caught(&tally, &honest, &with_ciphertext(&tally, &honest, &Nat::from(0)), "no unit");

    let n = &tally.record().key().public.modulus;
    let beyond = tally.0.ring.modulus() + 1;
    expect_caught(&tally, &honest, &with_ciphertext(&tally, &honest, &beyond), "out of range");
    expect_caught(
        &tally,
        &honest,
        &with_branch(&tally, &honest, |_, z| [beyond, z]),
        "out of range",
    );
    expect_caught(
        &tally,
        &honest,
        &with_branch(&tally, &honest, |a, _| [a, n + 1]),
        "out of range",
    );

    let mut padded = honest.clone();
    padded.0.ciphertexts[0].0.insert(0, 0);
    expect_caught(&tally, &honest, &padded, "do not fit");
    let mut doubled = honest.clone();
    doubled.0.ciphertexts.push(honest.0.ciphertexts[0].clone());
    expect_caught(&tally, &honest, &doubled, "do not fit");
    let mut short = honest.clone();
    short.0.proof.0.pop();
    expect_caught(&tally, &honest, &short, "wrong length");
}

#[test]
fn a_response_of_the_wrong_sign_passes_in_every_batch_under_the_same_code() {
    let tally = vote();
    let honest = tally.enter("a", None).unwrap();
    let n = &tally.record().key().public.modulus;
    let negated = with_branch(&tally, &honest, |a, z| [a, n.checked_sub(&z).unwrap()]);
    assert_eq!(negated.code(), honest.code());
    for seed in 0..16 {
        let checked =
            tally.check_entries(once(Ok(negated.clone())), &mut Rng::new(Seed::for_tests(seed)));
        assert!(checked[0].is_ok());
    }
}

#[test]
fn with_a_roll_an_entry_is_its_signers_own() {
    let (tally, [ada, bob]) = with_roll();
    let honest = tally.enter("a", Some(&ada)).unwrap();
    let changed = |change: &dyn Fn(&mut Entry)| {
        let mut entry = honest.clone();
        change(&mut entry);
        entry
    };
    let caught = |cheater: Entry, cause| expect_caught(&tally, &honest, &cheater, cause);
    caught(changed(&|entry| entry.sign(&bob, 1)), UNBOUND);
    caught(changed(&|entry| entry.0.voter.as_mut().unwrap().made += 1), "ada, who has not signed");
    caught(lie(&tally, &[1], &[1]), "not signed");

    let stranger = Identity::generate("ada", None).unwrap();
    let made_by = |identity: &Identity| {
        let openings = tally.openings(vec![Nat::from(1)], &mut rng());
        tally.proven(&tally.0.proofs.encrypt(&openings), openings, Some(identity), &mut rng())
    };
    caught(made_by(&stranger), "not on the roll");
    let mut forged = made_by(&ada);
    forged.0.voter = honest.0.voter.clone();
    caught(forged, "ada, who has not signed");
}

#[test]
fn every_amount_of_a_range_and_no_other_is_the_sum_of_some_bits() {
    let mut rng = rng();
    let random = (0..50).map(|_| rng.word_up_to(1 << 40) + 1);
    for width in (1..=33).chain(Vec::from_iter(random)) {
        let question =
            super::question::Question::range(&format!("-3..{}", width as i64 - 3)).unwrap();
        let weights =
            Vec::from_iter(question.shape(9).weights.iter().map(|weight| weight.words()[0]));
        assert_eq!(weights.iter().sum::<u64>(), width);
        for offset in (0..width.min(34)).chain([width / 2, width / 2 + 1, width]) {
            let bits = question.encode(&(offset as i64 - 3).to_string(), 9).unwrap();
            assert!(bits.iter().all(|bit| bit.bits() <= 1));
            let terms = bits.iter().zip(&weights).map(|(bit, weight)| bit.words()[0] * weight);
            assert_eq!(terms.sum::<u64>(), offset, "of {width}");
        }
        assert!(question.encode("-4", 9).is_err());
        assert!(question.encode(&(width as i64 - 2).to_string(), 9).is_err());
    }
}
