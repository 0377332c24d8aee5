//! Options that both commands and benchmarks take.

use std::str::FromStr;
use std::time::Duration;

use biprime::{Error, KeyOptions, Local, Protocol, Security, Test};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, value_parser};

/// Parses one of `names`, and lists them in the help.
pub fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = Error> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse())
}

/// How the parties compute.
#[derive(Args)]
#[command(next_help_heading = "Method")]
pub struct Method {
    /// How many parties it takes to use the key; one fewer learn nothing [default: half, rounded up, and at least 2]
    #[arg(long, value_name = "T")]
    pub quorum: Option<usize>,

    /// How the parties multiply secret numbers
    #[arg(long, default_value_t, value_parser = one_of::<Protocol>(Protocol::NAMES))]
    pub protocol: Protocol,

    /// Whether a corrupt party may send anything (active), or follows the protocol (passive); robust is for test-biprime
    #[arg(long, default_value_t, value_parser = one_of::<Security>(Security::NAMES))]
    pub security: Security,

    /// How the parties tell a product of two primes
    #[arg(long, default_value_t, value_parser = one_of::<Test>(Test::NAMES))]
    pub test: Test,
}

impl Method {
    /// The options that these give.
    pub fn options(&self) -> KeyOptions {
        let options =
            KeyOptions::default().protocol(self.protocol).security(self.security).test(self.test);
        match self.quorum {
            Some(quorum) => options.quorum(quorum),
            None => options,
        }
    }
}

/// The parties of a run in this process.
#[derive(Args)]
pub struct LocalParties {
    /// How many parties take part [default: 3, or those of the group]
    #[arg(long, value_name = "N")]
    pub parties: Option<usize>,

    /// In a local run, delay each message by this many milliseconds, one way
    #[arg(long, value_name = "MS", value_parser = value_parser!(u64).range(..=10_000))]
    pub latency: Option<u64>,
}

impl LocalParties {
    /// How many there are.
    pub fn count(&self) -> usize {
        self.parties.unwrap_or(3)
    }

    /// The run that these give.
    pub fn local(&self) -> Local {
        Local::new(self.count()).latency(Duration::from_millis(self.latency.unwrap_or(0)))
    }
}
