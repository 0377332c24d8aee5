use biprime::biprimality::{BiprimeTest, Form, TestReport};
use biprime::{Interrupt, Result, Security, Test};
use biprime_console::{Answer, Method, Status, one_of};
use serde_json::json;

use crate::parties::{Parties, Way, catch_signals};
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

    /// The form of the Miller-Rabin test
    #[arg(long, default_value_t, value_parser = one_of::<Form>(Form::NAMES))]
    form: Form,

    #[command(flatten)]
    method: Method,

    #[command(flatten)]
    parties: Parties,

    #[command(flatten)]
    unlock: Unlock,
}

pub fn run(arguments: &Arguments) -> Result<Answer> {
    let test = BiprimeTest::new(&arguments.p, &arguments.q, arguments.method.options())?;
    let test =
        arguments.iterations.into_iter().fold(test, BiprimeTest::iterations).form(arguments.form);
    let interrupt = Interrupt::default();
    let (way, parties) = arguments.parties.open(&arguments.unlock, &interrupt)?;
    catch_signals(interrupt)?;
    let report = match way {
        Way::Local(local) => local.test_biprime(&test)?,
        Way::Group(member) => {
            let status = Status::start();
            member.test_biprime(&test, |progress| status.show(progress))?
        }
    };
    let biprime = report.biprime;
    let iterations = report.iterations;
    let multiplications = report.multiplications;
    let verdict = match (biprime, report.form) {
        (true, _) => "biprime",
        (false, Form::Preprocessed) => {
            "rejected; in this form each iteration also rejects three biprimes in four"
        }
        (false, _) => "not a biprime",
    };
    let mut answer = Answer::default()
        .line(verdict)
        .fields(json!({ "biprime": biprime, "iterations": iterations, "multiplications": multiplications }))
        .method(report.method)
        .row("work", format!("{iterations} iterations, {multiplications} multiplications"))
        .cost(report.cost)
        .fields(json!({ "form": report.form }));
    if let Some(online) = report.online {
        let rounds = online.rounds;
        let multiplications = online.multiplications;
        answer = answer
            .row("online", format!("{rounds} rounds, {multiplications} multiplications"))
            .fields(json!({ "online": { "rounds": rounds, "multiplications": multiplications } }));
    }
    if let Some((rounds, multiplications)) = published_counts(&report, parties) {
        let products =
            multiplications.map(|count| format!(", {count} multiplications")).unwrap_or_default();
        answer = answer
            .row("the paper", format!("{rounds} rounds{products} for one iteration"))
            .fields(json!({ "paper": { "rounds": rounds, "multiplications": multiplications } }));
    }
    Ok(answer.verdict(biprime))
}

/// Rounds and multiplications, from Tables 5 and 6 and section 7 of the Miller-Rabin paper.
fn published_counts(report: &TestReport, parties: usize) -> Option<(u32, Option<u32>)> {
    match (report.method.security, report.method.test, report.form, parties) {
        (Security::Passive, Test::BonehFranklin, _, _) => Some((3, Some(1))),
        (Security::Passive, _, Form::Auto | Form::Tree, 3) => Some((10, Some(27))),
        (Security::Passive, _, Form::Auto | Form::Tree, 5) => Some((12, Some(39))),
        (Security::Passive, _, Form::ConstantRound, 3) => Some((14, Some(67))),
        (Security::Passive, _, Form::ConstantRound, 5) => Some((14, Some(119))),
        (Security::Passive, _, Form::ConstantRound, _) => Some((14, None)),
        (Security::Active, Test::MillerRabin, Form::Auto | Form::Tree, 3) => Some((16, None)),
        _ => None,
    }
}
