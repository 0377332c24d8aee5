//! A biprimality test on chosen factors, however the parties run.

use biprime_keygen::{ChosenFactors, Input};
use biprime_math::{Nat, Rng, Seed};
use biprime_mpc::Engine;
use biprime_session::Session;

use crate::options::Plan;
use crate::{Cost, Error, KeyOptions, Result, TestReport};

const MAX_ITERATIONS: usize = 1024;

/// More digits than the longest factor has.
const MAX_DIGITS: usize = 2000;

/// A request to share two chosen numbers, and test whether their product is a biprime.
#[derive(Clone, Debug)]
pub struct BiprimeTest {
    factors: [Nat; 2],
    iterations: Option<usize>,
    options: KeyOptions,
}

/// A test that is known to be possible.
pub(crate) struct TestPlan {
    pub plan: Plan,
    pub iterations: usize,
    /// What each party is told.
    inputs: Vec<Input>,
}

impl BiprimeTest {
    /// For the decimal numbers `p` and `q`, which must be equally long and 3 modulo 4.
    /// Of `options`, the quorum and the method count.
    pub fn new(p: &str, q: &str, options: KeyOptions) -> Result<Self> {
        Ok(Self { factors: [decimal("p", p)?, decimal("q", q)?], iterations: None, options })
    }

    /// How many iterations. Chosen numbers are not random ones, so the default is enough for an
    /// error of 2^-128 in the worst case.
    pub fn iterations(self, iterations: usize) -> Self {
        Self { iterations: Some(iterations), ..self }
    }

    /// Stands for the factors.
    pub(crate) fn digest(&self) -> [u8; 32] {
        use sha2::Digest;
        sha2::Sha256::digest(self.factors.each_ref().map(Nat::to_decimal_vartime).join(" ")).into()
    }

    /// Checks the request, and splits the factors as `seed` says.
    pub(crate) fn plan(&self, parties: usize, seed: Seed) -> Result<TestPlan> {
        let plan = self.options.plan(parties)?;
        let iterations = self.iterations.unwrap_or(plan.ceremony.test.worst_case_iterations());
        if !(1..=MAX_ITERATIONS).contains(&iterations) {
            return Err(Error::input(format!(
                "the iterations must be from 1 to {MAX_ITERATIONS}, not {iterations}"
            )));
        }
        let factors =
            ChosenFactors::new(&self.factors[0], &self.factors[1]).map_err(Error::input)?;
        let inputs = factors.deal(&plan.ceremony.scheme.layout(), parties, &mut Rng::new(seed));
        Ok(TestPlan { plan, iterations, inputs })
    }
}

impl TestPlan {
    /// One party's part. Returns the verdict and the number of multiplications.
    pub async fn run(&self, session: Session) -> biprime_session::Result<(bool, u64)> {
        let ceremony = self.plan.ceremony;
        let engine = Engine::start(&session.step("seeds"), ceremony.scheme).await?;
        let candidate = self.inputs[session.me().index()].candidate(&engine);
        let biprime =
            ceremony.test.run(&session.step("test"), &engine, &candidate, self.iterations).await?;
        Ok((biprime, engine.multiplications()))
    }

    pub fn report(&self, (biprime, multiplications): (bool, u64), cost: Cost) -> TestReport {
        let (method, iterations) = (self.plan.method, self.iterations);
        TestReport { biprime, method, iterations, multiplications, busiest: None, cost }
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
