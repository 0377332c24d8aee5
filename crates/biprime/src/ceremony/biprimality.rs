//! A biprimality test on chosen factors, however the parties run.
//!
//! ```
//! use biprime::biprimality::BiprimeTest;
//! use biprime::{KeyOptions, Local};
//!
//! // Two primes of 127 bits, both 3 modulo 4.
//! let p = i128::MAX.to_string();
//! let q = (i128::MAX - 24).to_string();
//! let report = Local::new(3).test_biprime(&BiprimeTest::new(&p, &q, KeyOptions::default())?)?;
//! assert!(report.biprime);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::time::{Duration, Instant};

use biprime_keygen::{ChosenFactors, Input, Preprocessed, RobustTest};
use biprime_math::{Nat, Rng, Seed};
use biprime_mpc::Engine;
use biprime_session::Session;

use super::KeyOptions;
use super::plan::Plan;
use crate::error::{Error, ErrorReason, Result};
use crate::key::{Method, Security, Test};
use crate::named::named;
use crate::random::secret_seed;
use crate::run::cost::exchange_costs;
use crate::run::{Cost, Local, Member, Progress};

const VERSION: u32 = 2;

const MAX_ITERATIONS: usize = 1024;

/// More digits than the longest factor has.
const MAX_DIGITS: usize = 2000;

named! {
    /// A form of the Miller-Rabin test.
    Form {
        /// For each long product the faster of the next two, by the parties and their latency.
        #[default]
        Auto = "auto",
        /// Long products as trees: the fewest multiplications.
        Tree = "tree",
        /// Long products in three rounds, however many parties there are.
        ConstantRound = "constant-round",
        /// A constant number of multiplications once the modulus is known. Each iteration rejects
        /// three biprimes in four, and reveals the factors of what it rejects. Passive only.
        Preprocessed = "preprocessed",
    }
}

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
            return Err(ErrorReason::NoProtocol
                .error("no active protocol covers a test of chosen factors by two parties")
                .hinting("ask for passive security[security=passive]"));
        }
        if plan.any_quorum().is_some() {
            return Err(ErrorReason::NoProtocol
                .error("no active protocol covers a test of chosen factors for this quorum")
                .hinting("ask for passive security[security=passive]"));
        }
        if form != Form::Auto && plan.method.test != Test::MillerRabin {
            return Err(ErrorReason::InvalidInput
                .error(format!("{form} is a form of the miller-rabin test only"))
                .hinting("leave the form open[form=auto]"));
        }
        if form == Form::Preprocessed && plan.method.security != Security::Passive {
            return Err(ErrorReason::NoProtocol
                .error("no active protocol covers the preprocessed form")
                .hinting("ask for passive security[security=passive]"));
        }
        let default =
            if form == Form::Preprocessed { 1 } else { plan.ceremony.test.worst_case_iterations() };
        let iterations = self.iterations.unwrap_or(default);
        if !(1..=MAX_ITERATIONS).contains(&iterations) {
            return Err(ErrorReason::InvalidInput.error(format!(
                "the iterations must be from 1 to {MAX_ITERATIONS}, not {iterations}"
            )));
        }
        let factors = ChosenFactors::new(&self.factors[0], &self.factors[1])
            .map_err(|cause| ErrorReason::InvalidInput.error(cause))?;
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
            return Err(ErrorReason::NoProtocol
                .error(format!(
                    "robust security takes {} parties, not {parties}",
                    RobustTest::PARTIES
                ))
                .hinting("choose another security[security]"));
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

impl Local {
    /// Shares the factors of `test` among the parties, and runs it.
    pub fn test_biprime(&self, test: &BiprimeTest) -> Result<TestReport> {
        let plan = test.plan(self.parties, secret_seed()?)?;
        let start = Instant::now();
        let run = self.simulator()?.run(|session| plan.run(session));
        let cost = Cost::new(start.elapsed(), run.traffic);
        let busiest = Some(run.busiest);
        let verdict = run.outputs().map_err(Error::from_session)?[0];
        Ok(TestReport { busiest, ..plan.report(verdict, cost) })
    }
}

impl Member {
    /// Runs `test` with the others. Every party must be given the same factors.
    pub fn test_biprime(
        &self,
        test: &BiprimeTest,
        progress: impl Fn(Progress),
    ) -> Result<TestReport> {
        // All know the factors, and must split them alike.
        let plan = test.plan(self.group().cards().len(), Seed::from_bytes(test.digest()))?;
        if plan.plan.method.security == Security::Robust {
            return Err(ErrorReason::NoProtocol
                .error(
                    "robust security is for local runs: in a group, any party can stop the opening",
                )
                .hinting("choose another security[security]"));
        }
        let terms = plan
            .plan
            .terms(self.terms("test-biprime", VERSION))
            .option("iterations", plan.iterations)
            .option("form", plan.form);
        let terms =
            terms.and("factors with the hash", base16ct::lower::encode_string(&test.digest()));
        self.run(terms, &progress, async |session, _| {
            let start = Instant::now();
            progress(Progress::Testing);
            let verdict = plan.run(session.clone()).await?;
            let (cost, _) = exchange_costs(&session.step("stock"), start).await?;
            session.step("confirm").confirm_broadcasts().await?;
            Ok(plan.report(verdict, cost))
        })
    }
}

fn decimal(name: &str, text: &str) -> Result<Nat> {
    if text.len() > MAX_DIGITS {
        let most = ChosenFactors::MAX_BITS;
        return Err(
            ErrorReason::OverLimit.error(format!("{name} is too long; the limit is {most} bits"))
        );
    }
    Nat::from_decimal_vartime(text.trim()).ok_or_else(|| {
        ErrorReason::InvalidInput.error(format!("{name} must be written in decimal digits only"))
    })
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
