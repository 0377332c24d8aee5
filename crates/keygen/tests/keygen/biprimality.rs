use biprime_keygen::ChosenFactors;
use biprime_math::{Rng, Seed};
use biprime_mpc::Engine;

use super::*;

/// The factors of a Carmichael number, all 3 modulo 4. A quarter of all bases lie about it.
const CARMICHAEL: [&str; 3] =
    ["1208925819614629174886263", "3626777458843887524658787", "13298184015760920923748883"];

/// A prime r for which 2r - 1 is prime too. A quarter of all bases lie about their product.
const TWIN: &str = "340282366920938463463374607431768219991";

#[derive(Clone, Copy)]
struct Trial {
    test: Test,
    parties: usize,
    scheme: Scheme,
    iterations: usize,
    /// Whether trial division and the check for squares come first.
    public_checks: bool,
}

impl Trial {
    fn new(test: Test) -> Self {
        let iterations = test.worst_case_iterations();
        Self { test, parties: 3, scheme: Scheme::Replicated, iterations, public_checks: false }
    }

    /// The verdict, and the rounds that it took.
    fn run(self, seed: u64, p: &Nat, q: &Nat) -> (bool, u32) {
        let mut rng = Rng::new(Seed::for_tests(seed));
        let inputs =
            &ChosenFactors::new(p, q).unwrap().deal(&self.scheme.layout(), self.parties, &mut rng);
        let run = Simulator::seeded(self.parties, seed).run(|session| async move {
            let engine = Engine::start(&session.step("seeds"), self.scheme).await?;
            let candidate = inputs[session.me().index()].candidate(&engine);
            let session = session.step("test");
            match self.public_checks {
                true => self.test.run(&session, &engine, &candidate, self.iterations).await,
                false => {
                    self.test.run_distributed(&session, &engine, &candidate, self.iterations).await
                }
            }
        });
        let rounds = run.traffic.rounds;
        let verdicts = run.outputs().unwrap();
        assert!(verdicts.iter().all(|&verdict| verdict == verdicts[0]));
        (verdicts[0], rounds)
    }
}

fn number(digits: &str) -> Nat {
    Nat::from_decimal_vartime(digits).unwrap()
}

/// The least prime from `start` on that is congruent to it modulo 4.
pub fn next_prime(start: &Nat) -> Nat {
    (0..).map(|step| (start + 4 * step).trimmed_vartime()).find(is_prime).unwrap()
}

/// A prime of `bits` bits that is 3 modulo 4.
pub fn prime_of(bits: usize) -> Nat {
    next_prime(&(&Nat::power_of_two(bits - 1) + 3))
}

pub fn carmichael() -> Nat {
    let factors = CARMICHAEL.map(number);
    let product = &(&factors[0] * &factors[1]) * &factors[2];
    for factor in &factors {
        // Korselt's criterion.
        let order = factor.checked_sub(&Nat::from(1)).unwrap();
        assert!(is_prime(factor) && product.div_rem(&order).1.is_one());
    }
    product
}

#[test]
fn deceptive_composites_are_rejected_by_the_distributed_test_itself() {
    let twin = number(TWIN);
    let prime = prime_of(100);
    let composites = [
        ("a Carmichael number", number("8911")),
        ("a Carmichael number", number("1024651")),
        ("a Carmichael number", carmichael()),
        ("a strong pseudoprime to base 2", number("2047")),
        ("a strong pseudoprime to bases 2 to 7", number("3215031751")),
        ("a strong pseudoprime to bases 2 to 23", number("3825123056546413051")),
        (
            "a strong pseudoprime to a quarter of all bases",
            &twin * &(&twin * 2).checked_sub(&Nat::from(1)).unwrap(),
        ),
        ("a prime power", number("343")),
        ("a prime power", &(&prime * &prime) * &prime),
        (
            "two primes, so that N has three",
            &prime_of(500) * &next_prime(&(&Nat::power_of_two(524) + 1)),
        ),
    ];
    for (turn, (what, composite)) in composites.iter().enumerate() {
        let prime = prime_of(composite.bits());
        let other = next_prime(&(&prime + 4));
        for test in TESTS {
            let worlds =
                [(2, gilboa(1)), (3, Scheme::Replicated), (5, shamir(2)), (3, verified(1))];
            for &(parties, scheme) in thinned(4, worlds.iter().cycle().skip(turn).take(4)) {
                let trial = Trial { parties, scheme, ..Trial::new(test) };
                assert!(!trial.run(1, composite, &prime).0, "{test:?} accepts {what} as p");
                assert!(!trial.run(2, &prime, composite).0, "{test:?} accepts {what} as q");
                assert!(
                    trial.run(3, &prime, &other).0,
                    "{test:?} rejects the primes beside {what}"
                );
            }
        }
    }
}

#[test]
fn the_square_of_a_prime_is_rejected() {
    for test in TESTS {
        let trial = Trial { public_checks: true, ..Trial::new(test) };
        assert!(!trial.run(1, &prime_of(256), &prime_of(256)).0);
    }
}

/// 27 * 19 passes every Jacobi iteration, because 9 divides 19 - 1.
#[test]
fn boneh_franklin_needs_its_gcd_test() {
    assert!(!Trial::new(Test::BonehFranklin).run(1, &Nat::from(27), &Nat::from(19)).0);
}

#[test]
fn every_pair_of_tiny_factors_gets_the_right_answer() {
    for bits in 2..=6 {
        let numbers: Vec<Nat> =
            (1 << (bits - 1)..1 << bits).filter(|n| n % 4 == 3).map(Nat::from).collect();
        for (p, q) in numbers.iter().flat_map(|p| numbers.iter().map(move |q| (p, q))) {
            for test in TESTS {
                let verdict = Trial { public_checks: true, ..Trial::new(test) }.run(4, p, q).0;
                let is_biprime = p != q && is_prime(p) && is_prime(q);
                assert_eq!(verdict, is_biprime, "{test:?}: {} {}", big(p), big(q));
            }
        }
    }
}

#[test]
fn each_iteration_has_a_base_of_its_own() {
    let composite = carmichael();
    let prime = prime_of(composite.bits());
    for (iterations, runs, expected) in
        [(1, 400, 70..130), (2, 400, 10..42), (12, quick_or_full(40, 400), 0..1)]
    {
        let trial = Trial { iterations, ..Trial::new(Test::MillerRabin) };
        let fooled = (0..runs).filter(|&seed| trial.run(seed, &composite, &prime).0).count();
        assert!(expected.contains(&fooled), "{fooled} of {runs} with {iterations} iterations");
    }
}

#[test]
fn iterations_run_side_by_side() {
    let p = prime_of(1024);
    let q = next_prime(&(&(&Nat::power_of_two(1022) * 3) + 3));
    for scheme in [Scheme::Replicated, shamir(1)] {
        for iterations in [1, 7, 64] {
            let trial = Trial { scheme, iterations, ..Trial::new(Test::MillerRabin) };
            // One of the rounds agrees on seeds.
            assert_eq!(trial.run(5, &p, &q), (true, 8));
        }
    }
}

#[test]
fn the_iterations_meet_the_average_case_bound() {
    for (bits, iterations) in [(1024, 7), (1536, 5), (2048, 4)] {
        assert_eq!(Test::MillerRabin.average_case_iterations(bits), iterations);
        let k = bits as f64;
        let t = iterations as f64;
        let error_bits = 2.0 * ((t * k).sqrt() - 2.0) - 1.5 * k.log2() - t + 0.5 * t.log2();
        assert!(error_bits - 16.0 >= 128.0);
    }
    assert_eq!(Test::MillerRabin.average_case_iterations(1023), 64);
    assert_eq!(Test::BonehFranklin.average_case_iterations(2048), 128);
}
