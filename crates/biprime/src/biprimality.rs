//! A biprimality test on chosen factors, however the parties run.

use std::time::Duration;

use biprime_keygen::{ChosenFactors, Input, Preprocessed, RobustTest};
use biprime_math::{Nat, Rng, Seed};
use biprime_mpc::Engine;
use biprime_session::Session;

pub use crate::names::Form;
use crate::options::Plan;
use crate::{Cost, Error, KeyOptions, Method, Result, Security, Test};

const MAX_ITERATIONS: usize = 1024;

/// More digits than the longest factor has.
const MAX_DIGITS: usize = 2000;

/// A request to share two chosen numbers, and test whether their product is a biprime.
#[derive(Clone, Debug)]
pub struct BiprimeTest {
    factors: [Nat; 2],
    iterations: Option<usize>,
    options: KeyOptions,
    form: Form,
}

/// A test that is known to be possible.
pub(crate) struct TestPlan {
    pub plan: Plan,
    pub iterations: usize,
    pub form: Form,
    /// What each party is told.
    inputs: Vec<Input>,
}

impl BiprimeTest {
    /// For the decimal numbers `p` and `q`, which must be equally long and 3 modulo 4.
    /// Of `options`, the quorum and the method count.
    pub fn new(p: &str, q: &str, options: KeyOptions) -> Result<Self> {
        Ok(Self {
            factors: [decimal("p", p)?, decimal("q", q)?],
            iterations: None,
            options,
            form: Form::Auto,
        })
    }

    /// How many iterations. Chosen numbers are not random ones, so the default is enough for an
    /// error of 2^-128 in the worst case; for the preprocessed form it is 1.
    pub fn iterations(self, iterations: usize) -> Self {
        Self { iterations: Some(iterations), ..self }
    }

    /// Which form of the Miller-Rabin test.
    pub fn form(self, form: Form) -> Self {
        Self { form, ..self }
    }

    /// Stands for the factors.
    pub(crate) fn digest(&self) -> [u8; 32] {
        use sha2::Digest;
        sha2::Sha256::digest(self.factors.each_ref().map(Nat::to_decimal_vartime).join(" ")).into()
    }

    /// Checks the request, and splits the factors as `seed` says.
    pub(crate) fn plan(&self, parties: usize, seed: Seed) -> Result<TestPlan> {
        let plan = self.protocol(parties)?;
        let form = self.form;
        if plan.is_two_party() {
            return Err(Error::input(
                "no active protocol covers a test of chosen factors by two parties; ask for --security passive",
            ));
        }
        if form != Form::Auto && plan.method.test != Test::MillerRabin {
            return Err(Error::input(format!(
                "--form {form} is a form of the miller-rabin test only"
            )));
        }
        if form == Form::Preprocessed && plan.method.security != Security::Passive {
            return Err(Error::input(
                "no active protocol covers the preprocessed form; ask for --security passive",
            ));
        }
        let default =
            if form == Form::Preprocessed { 1 } else { plan.ceremony.test.worst_case_iterations() };
        let iterations = self.iterations.unwrap_or(default);
        if !(1..=MAX_ITERATIONS).contains(&iterations) {
            return Err(Error::input(format!(
                "the iterations must be from 1 to {MAX_ITERATIONS}, not {iterations}"
            )));
        }
        let factors =
            ChosenFactors::new(&self.factors[0], &self.factors[1]).map_err(Error::input)?;
        let layout = if self.options.is_robust() {
            RobustTest::layout()
        } else {
            plan.ceremony.scheme.layout()
        };
        Ok(TestPlan {
            plan,
            iterations,
            form,
            inputs: factors.deal(&layout, parties, &mut Rng::new(seed)),
        })
    }

    fn protocol(&self, parties: usize) -> Result<Plan> {
        if !self.options.is_robust() {
            return self.options.plan(parties);
        }
        if parties != RobustTest::PARTIES {
            return Err(Error::input(format!(
                "--security robust takes {} parties, not {parties}",
                RobustTest::PARTIES
            )));
        }
        let mut plan = self.options.clone().security(Security::Active).plan(parties)?;
        plan.method.security = Security::Robust;
        Ok(plan)
    }
}

/// What one party learns from a test.
#[derive(Clone, Copy)]
pub(crate) struct Finding {
    biprime: bool,
    multiplications: u64,
    online: Option<Phase>,
}

impl TestPlan {
    /// One party's part.
    pub async fn run(&self, session: Session) -> biprime_session::Result<Finding> {
        let test = self.plan.ceremony.test;
        let iterations = self.iterations;
        let input = &self.inputs[session.me().index()];
        let form = match self.form {
            Form::Tree => Some(biprime_mpc::Form::Tree),
            Form::ConstantRound => Some(biprime_mpc::Form::ConstantRound),
            Form::Auto | Form::Preprocessed => None,
        };
        if self.plan.method.security == Security::Robust {
            let (biprime, multiplications) =
                RobustTest { test, iterations, form }.run(&session, input).await?;
            return Ok(Finding { biprime, multiplications, online: None });
        }

        let engine =
            Engine::start(&session.step("seeds"), self.plan.ceremony.scheme).await?.with_form(form);
        let session = session.step("test");
        let candidate = input.candidate(&engine);
        if self.form != Form::Preprocessed {
            let biprime = test.run(&session, &engine, &candidate, iterations).await?;
            return Ok(Finding {
                biprime,
                multiplications: engine.multiplications(),
                online: None,
            });
        }

        let mut biprime = candidate.passes_public_checks();
        let mut online = Phase::default();
        for iteration in 0..iterations {
            if !biprime {
                break;
            }
            let session = session.step(iteration);
            let material =
                Preprocessed::new(&session.step("offline"), &engine, candidate.factor_bits())
                    .await?;
            // So that all parties count the online rounds from the same one.
            session.step("ready").barrier().await?;
            let rounds = session.traffic().rounds;
            let multiplications = engine.multiplications();
            biprime = material.test(&session.step("online"), &engine, &candidate).await?;
            online.rounds += session.traffic().rounds - rounds;
            online.multiplications += engine.multiplications() - multiplications;
        }
        Ok(Finding { biprime, multiplications: engine.multiplications(), online: Some(online) })
    }

    pub fn report(
        &self,
        Finding { biprime, multiplications, online }: Finding,
        cost: Cost,
    ) -> TestReport {
        let method = self.plan.method;
        let iterations = self.iterations;
        let form = self.form;
        TestReport {
            biprime,
            method,
            iterations,
            multiplications,
            form,
            online,
            busiest: None,
            cost,
        }
    }
}

fn decimal(name: &str, text: &str) -> Result<Nat> {
    if text.len() > MAX_DIGITS {
        let most = ChosenFactors::MAX_BITS;
        return Err(Error::input(format!("{name} is too long; the limit is {most} bits")));
    }
    Nat::from_decimal_vartime(text.trim())
        .ok_or_else(|| Error::input(format!("{name} must be written in decimal digits only")))
}

/// The answer of a biprimality test on chosen factors.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct TestReport {
    /// Whether they passed as two distinct primes.
    pub biprime: bool,
    /// How it was tested.
    pub method: Method,
    /// How many iterations ran side by side.
    pub iterations: usize,
    /// Products of two secret numbers.
    pub multiplications: u64,
    /// The form of the Miller-Rabin test that was asked for.
    pub form: Form,
    /// In the preprocessed form, the part that needs the modulus.
    pub online: Option<Phase>,
    /// In a local run, the longest that one party computed: on one thread, its processor time.
    pub busiest: Option<Duration>,
    /// Time and traffic.
    pub cost: Cost,
}

/// What a part of a test took.
#[derive(Clone, Copy, Default, Debug)]
#[non_exhaustive]
pub struct Phase {
    /// Its longest chain of messages.
    pub rounds: u32,
    /// Products of two secret numbers.
    pub multiplications: u64,
}
