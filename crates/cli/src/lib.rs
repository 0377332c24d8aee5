//! The `biprime` command. It speaks to people and scripts, and leaves the work to the library.
//! Internal to biprime: this is a library only so that the Python package can bring the command.

mod arguments;
mod commands;
mod help;
mod holders;
mod parties;
mod people;
mod prompts;
mod results;
mod secrets;
mod signals;
mod table_flags;
mod tallies;

use std::ffi::OsString;
use std::path::PathBuf;

use biprime::{ErrorReason, Result, files};
use biprime_console::{Answer, Console, usage, warn};
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::commands::{
    approve, audit, ca, client, combine, compute, coordinator, csr, decrypt, export_private, group,
    handover, identity, import, inbox, info, install, jwt, keygen, modulus, paillier, pgp, public,
    relock, retire, serve, sign, ssh_cert, study, tally, test_biprime, verify,
};

/// RSA keys that several parties make and use together, and that no machine ever holds
#[derive(Parser)]
#[command(name = "biprime", version, after_help = EXIT_STATUS)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Print one JSON object on standard output
    #[arg(long, global = true, help_heading = "General")]
    json: bool,

    /// Compute on at most this many threads [default: one for each core]
    #[arg(long, global = true, value_name = "N", help_heading = "General")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    threads: Option<u32>,
}

const EXIT_STATUS: &str = "Exit status: 0 done; 1 the answer is no; 2 wrong usage or a bad file; \
                           3 a party is late or gone; 4 a party cheated, or a transcript is false.";

#[derive(Subcommand)]
enum Command {
    /// Make a party's identity and card
    #[command(subcommand)]
    Identity(identity::Command),
    /// Make a group of parties
    #[command(subcommand)]
    Group(group::Command),
    /// Make a key together
    Keygen(keygen::Arguments),
    /// Make a modulus that nobody can factor, among up to 4,096 parties
    Modulus(modulus::Arguments),
    /// Be the one that all parties dial, and hold no secret
    Coordinator(coordinator::Arguments),
    /// Check how a modulus was made, from its transcript
    Audit(audit::Arguments),
    /// Sign a file with a quorum of shares
    Sign(sign::Arguments),
    /// Check a signature
    Verify(verify::Arguments),
    /// Decrypt an OAEP message with a quorum
    Decrypt(decrypt::Arguments),
    /// Sign a JSON Web Token with a quorum
    Jwt(jwt::Arguments),
    /// Make, extend or revoke an OpenPGP key, and sign for git
    #[command(subcommand)]
    Pgp(pgp::Command),
    /// Sign an SSH certificate with a quorum
    SshCert(ssh_cert::Arguments),
    /// Ask a certificate authority to certify the shared key
    Csr(csr::Arguments),
    /// See or serve an inbox, where requests wait for their holders
    #[command(subcommand)]
    Inbox(inbox::Command),
    /// Review requests, and approve or decline them as one holder
    Approve(approve::Arguments),
    /// Check partials, and make the result of them
    Combine(combine::Arguments),
    /// Give partials to allowed clients, over HTTPS
    Serve(serve::Arguments),
    /// Set up a client of servers or of an inbox
    #[command(subcommand)]
    Client(client::Command),
    /// Check a server's audit log
    CheckLog(serve::CheckLog),
    /// Write the public key in another form
    Public(public::Arguments),
    /// Run a certificate authority
    Ca(ca::Arguments),
    /// Hold a vote or add amounts, so that nobody can cheat and anyone can verify it
    #[command(subcommand)]
    Tally(tally::Command),
    /// Compute on encrypted numbers, of which nothing is proven; for a vote, see `tally`
    #[command(subcommand)]
    Paillier(paillier::Command),
    /// Compute on three parties' private tables
    #[command(subcommand)]
    Compute(compute::Command),
    /// Answer fixed queries on the private tables of many owners
    #[command(subcommand)]
    Study(study::Command),
    /// Split an existing key into shares
    Import(import::Arguments),
    /// Give the same holders fresh shares
    Refresh(handover::Refresh),
    /// Hand a key to other holders, or change its quorum
    Reshare(handover::Reshare),
    /// Erase a share that another sharing has replaced
    Retire(retire::Arguments),
    /// Change the passphrase or key that a share or identity is encrypted to
    Relock(relock::Arguments),
    /// Tell what a file is, and check it
    Info(info::Arguments),
    /// Put the whole private key together, to leave biprime
    ExportPrivate(export_private::Arguments),
    /// Run the distributed biprimality test on chosen factors
    TestBiprime(test_biprime::Arguments),
    /// Print where the PKCS #11 module is
    Pkcs11(install::Module),
    /// Print a shell's completions
    Completions(install::Completions),
    /// Print the man page, or write one for each command
    Man(install::Man),
    /// Measure speed, beside OpenSSL
    #[cfg(feature = "bench")]
    #[command(subcommand)]
    Bench(biprime_bench::Benchmark),
}

/// Runs the command with `arguments`, as the file `program`, and returns its exit status.
pub fn main(arguments: impl Iterator<Item = OsString>, program: PathBuf) -> u8 {
    biprime_console::set_program(program);
    let arguments: Vec<OsString> = arguments.collect();
    let parsed =
        help::grouped(Cli::command()).try_get_matches_from(&arguments).and_then(|matches| {
            files::guard_inputs(&paths_in(&matches));
            Cli::from_arg_matches(&matches)
        });
    let cli = match parsed {
        Ok(cli) => cli,
        Err(error) if error.use_stderr() && arguments.iter().any(|word| word == "--json") => {
            let text = error.to_string();
            let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
            let words: Vec<&str> = cause.split_whitespace().collect();
            return Console { json: true }.finish(Err(usage(words.join(" "))));
        }
        Err(error) => error.exit(),
    };
    let console = Console { json: cli.json };
    files::on_exposed_secret(|warning| warn(warning));
    console.finish(run(cli, &console))
}

/// Every path on the command line, whatever its option.
fn paths_in(matches: &ArgMatches) -> Vec<PathBuf> {
    let values = |id: &clap::Id| matches.try_get_many::<PathBuf>(id.as_str()).ok().flatten();
    let below = matches.subcommand().into_iter().flat_map(|(_, matches)| paths_in(matches));
    matches.ids().filter_map(values).flatten().cloned().chain(below).collect()
}

fn run(cli: Cli, console: &Console) -> Result<Answer> {
    biprime::kernel()?;
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = cli.threads.map_or(cores, |cap| cores.min(cap as usize));
    rayon::ThreadPoolBuilder::new().num_threads(threads).build_global().map_err(|cause| {
        ErrorReason::System.error(format!("cannot start {threads} threads: {cause}"))
    })?;

    match cli.command {
        Command::Identity(command) => identity::run(&command, console),
        Command::Group(command) => group::run(&command, console),
        Command::Keygen(arguments) => keygen::run(&arguments),
        Command::Modulus(arguments) => modulus::run(&arguments),
        Command::Coordinator(arguments) => coordinator::run(&arguments),
        Command::Audit(arguments) => audit::run(&arguments, console),
        Command::Sign(arguments) => sign::run(&arguments, console),
        Command::Verify(arguments) => verify::run(&arguments),
        Command::Decrypt(arguments) => decrypt::run(&arguments, console),
        Command::Jwt(arguments) => jwt::run(&arguments, console),
        Command::Pgp(command) => pgp::run(command, console),
        Command::SshCert(arguments) => ssh_cert::run(arguments, console),
        Command::Csr(arguments) => csr::run(&arguments, console),
        Command::Inbox(command) => inbox::run(&command, console),
        Command::Approve(arguments) => approve::run(&arguments, console),
        Command::Combine(arguments) => combine::run(&arguments, console),
        Command::Serve(arguments) => serve::run(&arguments),
        Command::Client(command) => client::run(&command, console),
        Command::CheckLog(arguments) => serve::check_log(&arguments),
        Command::Public(arguments) => public::run(&arguments, console),
        Command::Ca(arguments) => ca::run(arguments, console),
        Command::Tally(command) => tally::run(&command, console),
        Command::Paillier(command) => paillier::run(&command, console),
        Command::Compute(command) => compute::run(&command, console),
        Command::Study(command) => study::run(&command, console),
        Command::Import(arguments) => import::run(&arguments),
        Command::Refresh(arguments) => handover::run(&arguments, None),
        Command::Reshare(arguments) => handover::run(&arguments.refresh, Some(&arguments.changes)),
        Command::Retire(arguments) => retire::run(&arguments),
        Command::Relock(arguments) => relock::run(&arguments),
        Command::Info(arguments) => info::run(&arguments, console),
        Command::ExportPrivate(arguments) => export_private::run(&arguments, console),
        Command::TestBiprime(arguments) => test_biprime::run(&arguments),
        Command::Pkcs11(arguments) => install::module(&arguments),
        Command::Completions(arguments) => {
            install::completions(&arguments, Cli::command(), console)
        }
        Command::Man(arguments) => install::man(&arguments, Cli::command(), console),
        #[cfg(feature = "bench")]
        Command::Bench(benchmark) => biprime_bench::run(&benchmark),
    }
}
