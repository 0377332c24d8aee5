use std::time::Instant;

use biprime::Result;
use biprime_compute::tables::{Codes, Condition, Frame, QUANTILE_PARTS, Question};
use biprime_compute::{Sorting, Trio};
use biprime_console::{Answer, usage};
use biprime_math::Wiped;
use biprime_session::{Party, Session, Simulator};
use serde_json::json;

use super::ops::over_tls;
use super::runs::failed;
use super::sample::Sample;

const BITS: usize = 32;

#[derive(clap::Args)]
pub struct Arguments {
    /// Elements of 32 bits
    #[arg(long, default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
    count: u32,

    /// How often to run each; the median counts
    #[arg(long, default_value_t = 3, value_parser = super::runs())]
    runs: u32,

    /// Connect the parties by TLS on this machine, and not through memory
    #[arg(long)]
    loopback: bool,
}

pub fn run(arguments: &Arguments) -> Result<Answer> {
    let protocol = |session: Session| async move { measure(&session, arguments).await };
    let parties = match arguments.loopback {
        true => over_tls(protocol)?,
        false => Simulator::new(3).map_err(failed)?.run(protocol).outputs().map_err(usage)?,
    };
    let [sort, median] = parties[0].each_ref().map(Sample::median);
    Ok(Answer::default()
        .line(format!("For {} elements of {BITS} bits", arguments.count))
        .row("sort", format!("{sort:.4} s"))
        .row("median", format!("{median:.4} s"))
        .fields(json!({ "sort_seconds": sort, "median_seconds": median })))
}

async fn measure(session: &Session, arguments: &Arguments) -> biprime_session::Result<[Sample; 2]> {
    let trio = Trio::start(session).await?;
    let mut random = session.step("values").rng();
    let own =
        Wiped::from_fn(arguments.count as usize, |_| u128::from(random.word() >> BITS).max(1));
    let secrets = trio.input(Party::at(0), own.len(), &own).await?.reshare().await?;
    let keys = secrets.narrow::<u64>();
    let columns = vec![Codes { secrets, most: (1 << BITS) - 1 }];
    let frame = Frame { columns, owners: Vec::new(), least_rows: 1 };
    let question = [Question {
        conditions: vec![Condition { column: 0, edges: vec![1] }],
        quantiles: Some((0, vec![QUANTILE_PARTS / 2])),
        ..Question::default()
    }];
    let [mut sorts, mut medians] = [Sample::default(), Sample::default()];
    for _ in 0..arguments.runs {
        trio.step().barrier().await?;
        let start = Instant::now();
        Sorting::of(&keys, BITS).await?.apply(&keys).await?;
        trio.step().barrier().await?;
        sorts.push(start.elapsed().as_secs_f64());
        let start = Instant::now();
        frame.answer(&question).await?;
        medians.push(start.elapsed().as_secs_f64());
    }
    Ok([sorts, medians])
}
