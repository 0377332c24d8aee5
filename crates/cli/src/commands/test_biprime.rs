use biprime::{BiprimeTest, Interrupt, Result};
use serde_json::json;

use crate::arguments::Method;
use crate::console::Answer;
use crate::parties::{Parties, Way, catch_signals};
use crate::progress::Status;
use crate::secrets::Unlock;

#[derive(clap::Args)]
pub struct Arguments {
    /// The first factor: 3 modulo 4, of at most 4096 bits
    #[arg(long, value_name = "DECIMAL")]
    p: String,

    /// The second factor: 3 modulo 4, and as long as the first
    #[arg(long, value_name = "DECIMAL")]
    q: String,

    /// How many iterations [default: enough for an error of 2^-128 in the worst case]
    #[arg(long, value_name = "K")]
    iterations: Option<usize>,

    #[command(flatten)]
    method: Method,

    #[command(flatten)]
    parties: Parties,

    #[command(flatten)]
    unlock: Unlock,
}

pub fn run(arguments: &Arguments) -> Result<Answer> {
    let test = BiprimeTest::new(&arguments.p, &arguments.q, arguments.method.options())?;
    let test = arguments.iterations.into_iter().fold(test, BiprimeTest::iterations);
    let interrupt = Interrupt::default();
    let (way, _) = arguments.parties.open(&arguments.unlock, &interrupt)?;
    catch_signals(interrupt)?;
    let report = match way {
        Way::Local(local) => local.test_biprime(&test)?,
        Way::Group(member) => {
            let status = Status::new();
            member.test_biprime(&test, |progress| status.show(progress))?
        }
    };
    let (biprime, iterations, multiplications) =
        (report.biprime, report.iterations, report.multiplications);
    Ok(Answer::default()
        .line(if biprime { "biprime" } else { "not a biprime" })
        .fields(json!({ "biprime": biprime, "iterations": iterations, "multiplications": multiplications }))
        .method(report.method)
        .row("work", format!("{iterations} iterations, {multiplications} multiplications"))
        .cost(report.cost)
        .verdict(biprime))
}
