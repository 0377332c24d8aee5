use biprime::Result;
use serde_json::json;

use crate::arguments::{LocalParties, Method};
use crate::console::Answer;

#[derive(clap::Args)]
pub struct Arguments {
    /// Run every party in this process
    #[arg(long, required = true)]
    local: bool,

    #[command(flatten)]
    parties: LocalParties,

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
}

pub fn run(arguments: &Arguments) -> Result<Answer> {
    let (local, options) = (arguments.parties.local(), arguments.method.options());
    let report = local.test_biprime(&arguments.p, &arguments.q, &options, arguments.iterations)?;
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
