//! For each family of constraints, a witness that breaks only that family.

use std::sync::LazyLock;

use biprime_lattice::{Claims, MASK_BITS, Message, Planes, Secret, SlotSeeds};
use biprime_math::{Kernel, Nat, Ring, Seed, Vector};
use biprime_proofs::{Reader, Verdict, Writer};
use biprime_session::star::{Broadcasts, Record};
use biprime_session::{Party, Simulator};

use super::any_quorum::collude;
use super::thinned;
use crate::diogenes::certify;
use crate::diogenes::find::BatchSecrets;
use crate::diogenes::statement::{SentValues, Statement, Witness};
use crate::diogenes::view::View;
use crate::{AnyQuorum, PUBLIC_EXPONENT};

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
    // A key's statement has all that a modulus's has.
    const KEY: AnyQuorum = AnyQuorum { bits: 512, quorum: 2, paillier: false };
    static HONEST: LazyLock<(Broadcasts, Seed)> = LazyLock::new(|| {
        let run =
            Simulator::seeded(2, 1).run(async |session| collude(KEY, &session, &|_, _| {}).await);
        run.outputs().unwrap().remove(0)
    });
    let (record, seed) = HONEST.clone();
    let party = Party::at(0);
    let plan = KEY.plan();
    let view = &View::new(&plan, |step| record.heard(step)).unwrap();
    let own = BatchSecrets::new(
        &plan,
        SlotSeeds::new(&seed, &plan.runs).expand(&plan.runs).0,
        &view.selection,
    );
    let case = Case { view, witness: Witness::new(view, &own, &seed), seed };

    // The messages that `Case::sent` works out are those that the party really sent.
    let opening = SlotSeeds::new(&case.seed, &plan.runs).open(&view.hidden_slots());
    let real =
        certify::replay(view, certify::messages(&plan, &record, party).unwrap(), &opening).unwrap();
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
            let mut products = plan.products.iter().zip(&witness.products);
            let (x, y, mask) = match products.find(|(product, _)| product.runs.contains(&run)) {
                Some((product, [x, multiple])) => {
                    (x, &(&p + &q), multiple * &product.divisor(&winner.modulus))
                }
                None => (&p, &q, Nat::from(0)),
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
        let gcd = plan.products[0].runs.start;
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
            &|own| own.products[0][0] = modulus.clone(),
            &|own| own.products[0][1] = Nat::power_of_two(plan.products[0].mask_bits),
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
        for run in thinned(3, [0, plan.extension_runs().end - 1, plan.products[0].runs.end - 1]) {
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

/// The messages here follow from the oversized secrets, so only their ranges can refuse them.
#[test]
fn the_pieces_of_the_keys_product_are_bounded_and_tied_to_its_messages() {
    with_case(|case| {
        let plan = case.view.plan;
        let product = &plan.products[1];
        let e = Nat::from(PUBLIC_EXPONENT);
        assert_eq!(
            case.with_secrets(|own| own.products[1][0] = e.checked_sub(&1.into()).unwrap()),
            Ok(())
        );
        assert_eq!(case.with_secrets(|own| own.products[1][0] = e.clone()), LINEAR);
        assert_eq!(
            case.with_secrets(|own| own.products[1][1] = Nat::power_of_two(product.mask_bits)),
            LINEAR
        );

        let other = |number: &mut Nat| *number = &*number + 1;
        let last = product.runs.end - 1;
        assert_eq!(case.with_message(|sent| other(&mut sent.shares[last])), LINEAR);
        for side in [0, 1] {
            assert_eq!(
                case.with_message(|sent| other(&mut sent.masked[last - plan.sieve.len()][side])),
                LINEAR
            );
        }
    });
}
