//! Section V-B: all that a party proves of a batch that holds a biprime, about one witness.
//! `docs/protocols/diogenes.md` maps each message to its constraint.

use biprime_lattice::{Claims, MASK_BITS, Relation, Secret, Secrets, Triples};
use biprime_math::{Nat, Ring, Rng, Seed, Vector};
use biprime_proofs::{
    Combination, Congruences, Many, Number, Powers, Reader, System, Verdict, Writer,
};

use super::find::BatchSecrets;
use super::plan::Plan;
use super::view::{View, Winner};

/// A party's secrets that are not opened.
#[derive(Clone)]
pub struct Witness {
    /// The digits of each of [`Secret::IN_COEFFICIENTS`].
    pub polynomials: Vec<Vector>,
    /// The winner's a, b and z in each run.
    pub triples: Vec<[Nat; 3]>,
    /// A quarter of its shares of p and q.
    pub quarters: [Nat; 2],
    /// Its shares of x and R in each masked product.
    pub products: Vec<[Nat; 2]>,
}

/// What a party has sent that depends on the witness.
pub struct SentValues {
    pub lattice: Claims,
    /// Its share of the winner's product in each run.
    pub shares: Vec<Nat>,
    /// Its shares of x - a and y - b, in each run after those of the sieve.
    pub masked: Vec<[Nat; 2]>,
    /// The filter's power, and then the Jacobi test's.
    pub powers: Vec<Nat>,
}

pub struct Statement {
    system: System,
    polynomials: Vec<Many>,
    triples: Vec<[Number; 3]>,
    powers: Powers,
}

/// The constraints modulo the primes of the lattice.
struct Encryption<'a> {
    statement: &'a Statement,
    view: &'a View<'a>,
    claims: Option<&'a Claims>,
}

impl Witness {
    pub fn new(view: &View, own: &BatchSecrets, seed: &Seed) -> Self {
        let secrets = Secrets { lattice: view.plan.lattice, seed, triples: &own.triples };
        let triple =
            |(run, &slot): (&Triples, &usize)| [&run.a, &run.b, &run.z].map(|x| x.get(slot));
        Self {
            polynomials: Secret::IN_COEFFICIENTS.map(|one| secrets.get(one).to_vector()).into(),
            triples: own.triples.iter().zip(&view.slots).map(triple).collect(),
            quarters: own.factors.each_ref().map(|shares| &shares.get(view.index) >> 2),
            products: view
                .plan
                .products
                .iter()
                .map(|one| one.secrets(&view.winner.modulus, seed))
                .collect(),
        }
    }
}

impl Statement {
    /// A prover gives its witness and a seed, and a verifier what was `sent`.
    pub fn new(
        plan: &Plan,
        winner: &Winner,
        prover: Option<(&Witness, Seed)>,
        sent: Option<&SentValues>,
    ) -> Self {
        let mut system = System::new(plan.lattice.degree());
        let (witness, seed) = prover.unzip();
        let ranged = |(at, secret): (usize, Secret)| {
            system.many(secret.bits(), witness.map(|own| &own.polynomials[at]))
        };
        let polynomials = Secret::IN_COEFFICIENTS.into_iter().enumerate().map(ranged).collect();

        let mut below = |bound: &Nat, value: &dyn Fn(&Witness) -> &Nat| {
            system.below(bound, witness.map(|own| value(own).clone()))
        };
        let quarter = &(plan.sieve.period() * plan.steps) >> 2;
        let [p, q] = [0, 1].map(|side| below(&quarter, &|own| &own.quarters[side]));
        let mut of_products = Vec::new();
        for (at, product) in plan.products.iter().enumerate() {
            let divisor = product.divisor(&winner.modulus);
            let multiplier = below(&divisor, &|own| &own.products[at][0]);
            let multiple =
                below(&Nat::power_of_two(product.mask_bits), &|own| &own.products[at][1]);
            of_products.push((&product.runs, divisor, multiplier, multiple));
        }
        let triple = |(run, bucket): (usize, &Nat)| {
            let bounds = [bucket, bucket, &Nat::power_of_two(MASK_BITS)];
            [0, 1, 2].map(|part| below(bounds[part], &|own| &own.triples[run][part]))
        };
        let buckets = plan.runs.0.iter().map(|run| run.ring.modulus());
        let triples: Vec<[Number; 3]> = buckets.clone().enumerate().map(triple).collect();

        let [zero, one, four] = [0, 1, 4].map(Nat::from);
        for (run, (bucket, [a, b, z])) in buckets.zip(&triples).enumerate() {
            let minus_one = &bucket.checked_sub(&one).expect("a bucket is not zero");
            let share = sent.map(|sent| &sent.shares[run]);
            let Some(later) = run.checked_sub(plan.sieve.len()) else {
                system.congruence(&[(&four, &p), (minus_one, a)], bucket, Some(&zero));
                system.congruence(&[(&four, &q), (minus_one, b)], bucket, Some(&zero));
                system.congruence(&[(minus_one, z)], bucket, share);
                continue;
            };
            let [e, d] = &winner.opened[later];
            let masked = |side: usize| sent.map(|sent| &sent.masked[later][side]);
            let Some((_, divisor, multiplier, multiple)) =
                of_products.iter().find(|(runs, ..)| runs.contains(&run))
            else {
                system.congruence(&[(&four, &p), (minus_one, a)], bucket, masked(0));
                system.congruence(&[(&four, &q), (minus_one, b)], bucket, masked(1));
                system.congruence(&[(e, b), (d, a), (minus_one, z)], bucket, share);
                continue;
            };
            let divisor = &divisor.div_rem_vartime(bucket).1;
            system.congruence(&[(&one, multiplier), (minus_one, a)], bucket, masked(0));
            system.congruence(&[(&four, &p), (&four, &q), (minus_one, b)], bucket, masked(1));
            system.congruence(
                &[(e, b), (d, a), (minus_one, z), (divisor, multiple)],
                bucket,
                share,
            );
        }

        // The filter raises 2 to the whole sum, which is 16 to its quarter.
        let bases =
            Vector::from_nats(plan.width(), [&Nat::from(16)].into_iter().chain(&winner.bases));
        let powers = Powers::new(&mut system, Ring::new(&winner.modulus), bases, vec![p, q], seed);
        Self { system, polynomials, triples, powers }
    }

    /// Of its proof.
    pub fn length(&self) -> usize {
        self.system.length() + self.powers.length()
    }

    pub fn prove(view: &View, witness: &Witness, seed: &Seed, proof: &mut Writer) {
        let prover = (witness, seed.derive(b"masks"));
        let this = &Self::new(view.plan, &view.winner, Some(prover), None);
        let encryption = Encryption { statement: this, view, claims: None };
        let row_seed = seed.derive(b"rows");
        this.system.prove(proof, &encryption, |proof| this.powers.prove(proof), row_seed);
    }

    pub fn verify(view: &View, sent: &SentValues, proof: &mut Reader) -> Verdict {
        let this = &Self::new(view.plan, &view.winner, None, Some(sent));
        let encryption = Encryption { statement: this, view, claims: Some(&sent.lattice) };
        let powers = Vector::from_nats(view.plan.width(), &sent.powers);
        this.system.verify(proof, &encryption, |proof| this.powers.verify(proof, &powers))
    }
}

impl Congruences for Encryption<'_> {
    fn primes(&self) -> usize {
        self.view.plan.lattice.transforms().len()
    }

    fn combine(&self, index: usize, rng: &mut Rng) -> Combination {
        let Relation { coefficients, slots, total } =
            self.view.publics.relation(index, rng, self.claims);
        let mut numbers = Vec::new();
        for (triple, slot) in self.statement.triples.iter().zip(self.view.hidden_slots()) {
            numbers.extend(triple.iter().cloned().zip(slots.iter().map(|weights| weights[slot])));
        }
        let rows = self.statement.polynomials.iter().copied().zip(coefficients).collect();
        Combination { rows, numbers, total }
    }
}
