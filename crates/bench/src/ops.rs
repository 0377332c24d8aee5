use std::net::TcpListener;
use std::ops::Range;
use std::time::{Duration, Instant};

use biprime::Result;
use biprime_compute::{Bits, Integer, Order, Shared, Trio};
use biprime_console::{Answer, usage};
use biprime_math::Seed;
use biprime_net::{Config, Member, Terms};
use biprime_session::{Party, Session, SigningKey, Simulator, memory};
use serde_json::json;

use super::runs::failed;
use super::sample::Sample;

type Step<T> = biprime_session::Result<T>;

const OPERATIONS: [&str; 9] = [
    "mul",
    "share_conversion",
    "equal",
    "less",
    "bits",
    "shift",
    "public_divide",
    "divide",
    "goldschmidt",
];

/// Beyond this, inputs are not kept in memory.
const MAX_KEPT: u64 = 10_000_000;

#[derive(clap::Args)]
pub struct Arguments {
    /// Elements in a vector. Above 10^7, inputs and outputs are streamed and only `mul` is run
    #[arg(long, default_value_t = 1_000_000, value_parser = clap::value_parser!(u64).range(1..=1 << 40))]
    count: u64,

    /// Bits in an element
    #[arg(long, default_value = "32", value_parser = ["32", "64"])]
    width: String,

    /// How often to run each operation; the median counts
    #[arg(long, default_value_t = 3, value_parser = super::runs())]
    runs: u32,

    /// Connect the parties by TLS on this machine, and not through memory
    #[arg(long)]
    loopback: bool,
}

/// One party's figures for one operation.
struct Figures {
    seconds: Sample,
    rounds: u32,
    bytes: u64,
}

pub fn run(arguments: &Arguments) -> Result<Answer> {
    let protocol = |session: Session| async move {
        let count = arguments.count as usize;
        let runs = arguments.runs;
        match (&*arguments.width, arguments.count > MAX_KEPT) {
            ("32", false) => measure::<u32>(&session, count, runs).await,
            ("32", true) => stream::<u32>(&session, count).await,
            (_, false) => measure::<u64>(&session, count, runs).await,
            (_, true) => stream::<u64>(&session, count).await,
        }
    };
    let parties = match arguments.loopback {
        true => over_tls(protocol)?,
        false => Simulator::new(3).map_err(failed)?.run(protocol).outputs().map_err(usage)?,
    };
    let count = arguments.count;
    let link = if arguments.loopback { "TLS" } else { "memory" };
    let mut answer = Answer::default().line(format!(
        "For each of {count} elements of {} bits, with three parties over {link}",
        arguments.width
    ));
    for (index, name) in OPERATIONS.iter().enumerate().take(parties[0].len()) {
        let each = || parties.iter().map(|party| &party[index]);
        let microseconds = 1e6 * parties[0][index].seconds.median();
        let rounds = each().map(|own| own.rounds).fold(0, u32::max);
        let bits = 8.0 * each().map(|own| own.bytes).sum::<u64>() as f64 / count as f64;
        answer = answer
            .line(format!("  {name:<17} {microseconds:>8.4} µs {rounds:>4} rounds {bits:>8.0} bits"))
            .fields(json!({ *name: { "microseconds": microseconds, "rounds": rounds, "bits_sent": bits } }));
    }
    let peak = memory::peak();
    Ok(answer
        .row("memory", format!("{:.0} MB at most", peak.unwrap_or(0) as f64 / 1e6))
        .fields(json!({ "peak_memory_bytes": peak })))
}

async fn measure<W: Integer>(session: &Session, count: usize, runs: u32) -> Step<Vec<Figures>> {
    let trio = &Trio::start(session).await?;
    let x = &trio.random::<W>(count);
    let y = &trio.random::<W>(count);
    let mut all = Vec::new();
    for name in OPERATIONS {
        // Batches overlap, so rounds are counted on one element.
        let before = settle(trio).await?;
        operate(name, [x, y], trio.clone(), 0..1).await?;
        let mut figures = Figures {
            seconds: Sample::default(),
            rounds: session.traffic().rounds - before,
            bytes: 0,
        };
        for _ in 0..runs {
            let (bytes, start) =
                settle(trio).await.map(|_| (session.traffic().bytes_sent, Instant::now()))?;
            let work = |trio, range| operate(name, [x, y], trio, range);
            let batch = if name == "goldschmidt" { Trio::BATCH / 16 } else { Trio::BATCH };
            trio.pipeline(count, batch, work, drop).await?;
            figures.bytes = session.traffic().bytes_sent - bytes;
            trio.step().barrier().await?;
            figures.seconds.push(start.elapsed().as_secs_f64() / count as f64);
        }
        all.push(figures);
    }
    Ok(all)
}

/// Waits until all parties are at the same round, and returns it.
async fn settle(trio: &Trio) -> Step<u32> {
    let step = trio.step();
    for round in 0..2 {
        step.step(round).barrier().await?;
    }
    Ok(step.traffic().rounds)
}

async fn operate<W: Integer>(
    name: &str,
    inputs: [&Shared<W>; 2],
    trio: Trio,
    range: Range<usize>,
) -> Step<()> {
    if name == "share_conversion" {
        return Bits::random(&trio, range.len()).convert::<W>().await.map(drop);
    }
    let [x, y] = inputs.map(|input| input.part(&trio, range.clone()));
    match name {
        "mul" => (&x * &y).await.map(drop),
        "equal" => x.equal(&y).await.map(drop),
        "less" => x.less(&y, Order::Unsigned).await.map(drop),
        "bits" => x.bits().await.map(drop),
        "shift" => x.shift_right(W::BITS / 2 - 3).await.map(drop),
        "public_divide" => x.divide_public(&vec![W::of(1_000_003); x.len()]).await.map(drop),
        "goldschmidt" => x.divide_by_iteration(&y).await.map(drop),
        _ => x.divide(&y).await.map(drop),
    }
}

/// Two parties put in i and i + 1, and all check every product that is opened.
async fn stream<W: Integer>(session: &Session, count: usize) -> Step<Vec<Figures>> {
    let trio = Trio::start(session).await?;
    let start = Instant::now();
    let mut is_right = true;
    let work = |trio: Trio, range: Range<usize>| async move {
        let own: Vec<W> = range.clone().map(|at| W::of((at + trio.me().index()) as u128)).collect();
        let x = trio.input(Party::at(0), own.len(), &own).await?;
        let y = trio.input(Party::at(1), own.len(), &own).await?;
        let products = (&x * &y).await?.open().await?;
        Ok(products
            .iter()
            .zip(range)
            .all(|(&product, at)| product.into() == W::of(at as u128 * (at as u128 + 1)).into()))
    };
    trio.pipeline(count, Trio::BATCH, work, |batch| is_right &= batch).await?;
    let mut seconds = Sample::default();
    let traffic = session.traffic();
    seconds.push(start.elapsed().as_secs_f64() / count as f64);
    let figures = Figures { seconds, rounds: traffic.rounds, bytes: traffic.bytes_sent };
    is_right
        .then(|| vec![figures])
        .ok_or_else(|| session.blame(session.others(), "a product is wrong"))
}

/// Runs each party on a thread of its own.
pub fn over_tls<T: Send, F: Future<Output = Step<T>>>(
    protocol: impl Fn(Session) -> F + Sync,
) -> Result<Vec<T>> {
    let draw = |_| Ok((SigningKey::new(&Seed::from_os()?), TcpListener::bind("127.0.0.1:0")?));
    let parties = (0..3).map(draw).collect::<std::io::Result<Vec<_>>>().map_err(failed)?;
    let mut keys = Vec::new();
    let mut members = Vec::new();
    for (key, socket) in parties {
        let address = socket.local_addr().map_err(failed)?.to_string();
        members.push(Member { name: address.clone(), address, key: key.verifying_key() });
        keys.push(key);
    }
    let party = |me, key| {
        let members = members.clone();
        let timeout = Duration::from_secs(60);
        let config = Config {
            members,
            me,
            key,
            listen: None,
            relay: None,
            carrier: None,
            timeout,
            terms: Terms::default(),
            interrupt: Default::default(),
        };
        biprime_net::run(config, |_| {}, async |session, _| protocol(session).await).map_err(usage)
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = Party::first(3)
            .zip(keys)
            .map(|(me, key)| scope.spawn(move || party(me, key)))
            .collect();
        threads.into_iter().map(|thread| thread.join().expect("a party does not panic")).collect()
    })
}
