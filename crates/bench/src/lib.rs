//! Internal to biprime: its benchmarks. Each takes turns with its peer, so that both meet the same noise.

mod authority;
mod decrypt;
mod inbox;
mod keygen;
mod marked;
mod modexp;
mod ops;
mod order;
mod paper;
mod powers;
mod runs;
mod sample;
mod serve;
mod sign;
mod subjects;
mod tally;
mod test;
mod throwaway;
mod timing;

use biprime::Result;
use biprime_console::Answer;

/// The subcommands of `biprime bench`.
#[derive(clap::Subcommand)]
pub enum Benchmark {
    /// One constant-time exponentiation on one core, beside OpenSSL's
    Modexp(modexp::Arguments),
    /// The whole `keygen` command, beside `openssl genrsa`
    Keygen(keygen::Arguments),
    /// The biprimality test of one good modulus, on one core
    Test(test::Arguments),
    /// One partial signature on one core, alone and with its proof
    Sign(sign::Arguments),
    /// Signatures from three servers on this machine, beside `openssl speed`
    Serve(serve::Arguments),
    /// A signature through a folder, with and without many old requests there
    Inbox(inbox::Arguments),
    /// Verified Paillier decryptions, one by one and with one proof for many
    Decrypt(decrypt::Arguments),
    /// Making the entries of a vote, and counting them
    Tally(tally::Arguments),
    /// Issuing and a CRL, with a short ledger and with a long one
    Authority(authority::Arguments),
    /// Each operation on three parties' shared integers
    Ops(ops::Arguments),
    /// A sort and a median of three parties' shared integers
    Order(order::Arguments),
    /// A power by a secret exponent, in three schemes and by square and multiply
    Powers(powers::Arguments),
    /// Whether the time of arithmetic tells a fixed secret from a random one
    Timing(timing::Arguments),
    /// Under Valgrind: whether any branch or address depends on a secret
    Marked(marked::Arguments),
}

/// Runs one, and gives its figures.
pub fn run(benchmark: &Benchmark) -> Result<Answer> {
    match benchmark {
        Benchmark::Modexp(arguments) => on_one_thread(|| modexp::run(arguments)),
        Benchmark::Keygen(arguments) => keygen::run(arguments),
        Benchmark::Serve(arguments) => serve::run(arguments),
        Benchmark::Inbox(arguments) => inbox::run(arguments),
        Benchmark::Decrypt(arguments) => on_one_thread(|| decrypt::run(arguments)),
        Benchmark::Tally(arguments) => tally::run(arguments),
        Benchmark::Authority(arguments) => authority::run(arguments),
        Benchmark::Ops(arguments) => ops::run(arguments),
        Benchmark::Order(arguments) => order::run(arguments),
        Benchmark::Powers(arguments) => powers::run(arguments),
        Benchmark::Sign(arguments) => on_one_thread(|| sign::run(arguments)),
        Benchmark::Timing(arguments) => on_one_thread(|| timing::run(arguments)),
        Benchmark::Marked(arguments) => on_one_thread(|| marked::run(arguments)),
        Benchmark::Test(arguments) => on_one_thread(|| test::run(arguments)),
    }
}

fn on_one_thread<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build();
    pool.map_err(|cause| biprime_console::usage(format!("cannot start a thread: {cause}")))?
        .install(work)
}

fn runs() -> impl clap::builder::TypedValueParser<Value = u32> {
    clap::value_parser!(u32).range(1..=100_000)
}
