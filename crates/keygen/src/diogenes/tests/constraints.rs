//! For each family of constraints, a witness that breaks only that family.

use std::sync::LazyLock;

use biprime_lattice::{Claims, MASK_BITS, Message, Planes, Secret, SlotSeeds};
use biprime_math::{Kernel, Nat, Ring, Seed, Vector};
use biprime_proofs::{Reader, Verdict, Writer};
use biprime_session::Party;
use biprime_session::star::Excerpt;

use super::thinned;
use super::world::{Lies, World, open};
use crate::diogenes::certify;
use crate::diogenes::find::BatchSecrets;
use crate::diogenes::plan::gcd_mask_bits;
use crate::diogenes::rounds::COMMIT;
use crate::diogenes::statement::{SentValues, Statement, Witness};
use crate::diogenes::view::View;

const RANGE: Verdict = Err("its proof shows a secret out of range, or a wrong product");
const LINEAR: Verdict = Err("its proof shows secrets that do not give its messages");
const POWERS: Verdict = Err("its proof shows powers that are not those of its share");

/// One honest party's statement.
struct Case<'a> {
    view: &'a View<'a>,
    seed: Seed,
    witness: Witness,
}

fn with_case(test: impl Fn(&Case)) {
    static HONEST: LazyLock<Vec<u8>> =
        LazyLock::new(|| World::active(2, 1).with(Lies::default()).transcript);
    let world = World::active(2, 1);
    let party = Party::at(0);
    let plan = world.plan();
    let [_, seed] = world.seeds(party);
    let transcript = open(&HONEST).unwrap();
    let excerpt = Excerpt::new(&transcript, transcript.episodes(COMMIT).remove(0)).unwrap();
    let view = &View::new(&plan, |step| excerpt.heard(step)).unwrap();
    let own = BatchSecrets::new(
        &plan,
        SlotSeeds::new(&seed, &plan.runs).expand(&plan.runs).0,
        &view.selection,
    );
    let case = Case { view, witness: Witness::new(view, &own, &seed), seed };

    // The messages that `Case::sent` works out are those that the party really sent.
    let opening = SlotSeeds::new(&case.seed, &plan.runs).open(&view.hidden_slots());
    let real =
        certify::replay(view, certify::messages(&excerpt, party).unwrap(), &opening).unwrap();
    let made = case.sent(&case.witness);
    assert!(real.lattice.polynomials == made.lattice.polynomials && real.powers == made.powers);
    assert!(real.shares == made.shares && real.masked == made.masked);
    test(&case);
}

impl Case<'_> {
    /// What a party with these secrets would send, in plain arithmetic.
    fn sent(&self, witness: &Witness) -> SentValues {
        let view = self.view;
        let plan = view.plan;
        let winner = &view.winner;
        let seeds = SlotSeeds::new(&self.seed, &plan.runs);
        let mut triples = seeds.expand(&plan.runs).0;
        for ((run, &slot), values) in triples.iter_mut().zip(&view.slots).zip(&witness.triples) {
            for (part, value) in [&mut run.a, &mut run.b, &mut run.z].into_iter().zip(values) {
                let width = part.width();
                part.row_mut(slot).copy_from_slice(value.resized(width).words());
            }
        }
        let polynomials = view.publics.messages(&Message::ALL, |secret| {
            let of = |parts: Vec<&Vector>| {
                Planes::of(parts.into_iter(), secret.bits() + 1, plan.lattice.degree())
            };
            match Secret::IN_COEFFICIENTS.iter().position(|one| *one == secret) {
                Some(place) => of(vec![&witness.polynomials[place]]),
                None if secret == Secret::A => of(triples.iter().map(|run| &run.a).collect()),
                None => of(triples.iter().map(|run| &run.z).collect()),
            }
        });
        let opened = SlotSeeds::opened(&seeds.open(&view.hidden_slots()), &view.hidden_slots());
        let lattice = Claims::new(plan.lattice, polynomials, &opened.expand(&plan.runs).0);

        let [p, q] = witness.quarters.each_ref().map(|quarter| quarter * 4);
        let mut shares = Vec::new();
        let mut masked = Vec::new();
        for (run, [a, b, z]) in witness.triples.iter().enumerate() {
            let bucket = plan.runs.0[run].ring.modulus();
            let less =
                |x: &Nat, y: &Nat| (x + &(bucket * y)).checked_sub(y).unwrap().div_rem(bucket).1;
            let Some(later) = run.checked_sub(plan.sieve.len()) else {
                shares.push(less(&Nat::from(0), z));
                continue;
            };
            let (x, y, mask) = match plan.gcd_runs().contains(&run) {
                true => (&witness.gcd[0], &(&p + &q), &witness.gcd[1] * &winner.modulus),
                false => (&p, &q, Nat::from(0)),
            };
            let [e, d] = &winner.opened[later];
            masked.push([less(x, a), less(y, b)]);
            shares.push(less(&(&(&(e * b) + &(d * a)) + &mask), z));
        }
        let bases: Vec<Nat> = [Nat::from(16)].into_iter().chain(winner.bases.clone()).collect();
        let ring = Ring::new(&winner.modulus);
        let exponent = &(&p + &q) >> 2;
        let powers = Kernel::chosen().powers_of(&ring, &bases, &exponent, plan.bits);
        SentValues { lattice, shares, masked, powers: powers.iter().collect() }
    }

    fn verdict(&self, witness: &Witness, sent: &SentValues) -> Verdict {
        let mut proof = Writer::new(b"");
        Statement::prove(self.view, witness, &self.seed, &mut proof);
        Statement::verify(self.view, sent, &mut Reader::new(b"", &proof.finish()))
    }

    /// With other secrets, and the messages that follow from them.
    fn with_secrets(&self, change: impl Fn(&mut Witness)) -> Verdict {
        let mut witness = self.witness.clone();
        change(&mut witness);
        self.verdict(&witness, &self.sent(&witness))
    }

    /// With the honest secrets, and another message.
    fn with_message(&self, change: impl Fn(&mut SentValues)) -> Verdict {
        let mut sent = self.sent(&self.witness);
        change(&mut sent);
        self.verdict(&self.witness, &sent)
    }
}

#[test]
fn the_honest_witness_is_accepted() {
    with_case(|case| assert_eq!(case.with_secrets(|_| {}), Ok(())));
}

#[test]
fn each_polynomial_is_bounded() {
    with_case(|case| {
        let lattice = case.view.plan.lattice;
        let plain = lattice.transforms()[10..].iter().map(|ntt| ntt.field().prime());
        let plain = plain.fold(Nat::from(1), |all, prime| &all * prime);
        for (place, secret) in thinned(3, Secret::IN_COEFFICIENTS.into_iter().enumerate()) {
            // Adding P leaves the slots of B as they are.
            let excess =
                if secret == Secret::B { plain.clone() } else { Nat::power_of_two(secret.bits()) };
            let verdict = case.with_secrets(|witness| {
                let row = witness.polynomials[place].row_mut(5);
                row.copy_from_slice((&Nat::from_words(row) + &excess).resized(row.len()).words());
            });
            assert_eq!(verdict, RANGE, "{secret:?}");
        }
    });
}

#[test]
fn each_polynomial_follows_from_the_secrets() {
    with_case(|case| {
        let row = case.view.plan.lattice.polynomial_bytes() / 16;
        for (message, prime) in thinned(3, [(0, 0), (1, 15), (2, 9), (3, 10)]) {
            let place = (16 * message + prime) * row + 70;
            assert_eq!(case.with_message(|sent| sent.lattice.polynomials[place] ^= 1), LINEAR);
        }
        // A wrong triple: B has other slots than the b that were opened.
        assert_eq!(case.with_secrets(|witness| witness.polynomials[6].row_mut(0)[0] ^= 1), LINEAR);
    });
}

#[test]
fn the_winners_secrets_are_bounded_and_tied_together() {
    with_case(|case| {
        let plan = case.view.plan;
        let modulus = &case.view.winner.modulus;
        let extension = plan.extension_runs().start;
        let gcd = plan.gcd_runs().start;
        let add = |number: &mut Nat, excess: &Nat| *number = &*number + excess;
        let bucket = plan.runs.0[extension].ring.modulus();
        let period = plan.sieve.period();
        assert_eq!(case.with_secrets(|own| own.triples[gcd][2] = Nat::from(5)), Ok(()));
        let changes = [
            &(|own: &mut Witness| add(&mut own.triples[extension][0], bucket))
                as &dyn Fn(&mut Witness),
            &|own| own.triples[gcd][2] = Nat::power_of_two(MASK_BITS),
            &|own| add(&mut own.quarters[0], &(&(period * plan.steps) >> 2)),
            &|own| add(&mut own.quarters[1], &(&(period * plan.steps) >> 2)),
            &|own| own.gcd[0] = modulus.clone(),
            &|own| own.gcd[1] = Nat::power_of_two(gcd_mask_bits(plan.bits)),
            // Shares without the sieve's residues, and a b that is not in B.
            &|own| add(&mut own.quarters[0], &Nat::from(1)),
            &|own| add(&mut own.quarters[1], &Nat::from(1)),
            &|own| add(&mut own.triples[gcd][1], &Nat::from(1)),
        ];
        for change in thinned(3, changes) {
            assert_eq!(case.with_secrets(change), LINEAR);
        }
    });
}

#[test]
fn each_number_of_the_winner_follows_from_the_secrets() {
    with_case(|case| {
        let plan = case.view.plan;
        let other = |number: &mut Nat| *number = &*number + 1;
        for run in thinned(3, [0, plan.extension_runs().end - 1, plan.gcd_runs().end - 1]) {
            assert_eq!(case.with_message(|sent| other(&mut sent.shares[run])), LINEAR);
        }
        let gcd = plan.extension.rings().len();
        for (run, side) in thinned(3, [(0, 0), (0, 1), (gcd, 0), (gcd, 1)]) {
            assert_eq!(case.with_message(|sent| other(&mut sent.masked[run][side])), LINEAR);
        }
        for place in thinned(3, [128, 0, 1]) {
            assert_eq!(case.with_message(|sent| other(&mut sent.powers[place])), POWERS);
        }
    });
}
