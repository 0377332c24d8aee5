//! Options that several commands take.

use std::path::PathBuf;
use std::str::FromStr;

use biprime::{Error, Hash, KeyOptions, Protocol, Quorum, Result, Security, Share, Test};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::console::usage;
use crate::secrets::Unlock;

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
    /// How many parties it takes to use the key; one fewer learn nothing [default: half, rounded up]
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
    pub fn options(&self) -> KeyOptions {
        let options =
            KeyOptions::default().protocol(self.protocol).security(self.security).test(self.test);
        match self.quorum {
            Some(quorum) => options.quorum(quorum),
            None => options,
        }
    }
}

/// How to reach a quorum.
#[derive(Args)]
pub struct Holders {
    /// A share's file; repeat for as many as the quorum
    #[arg(long = "share", value_name = "FILE", required = true)]
    shares: Vec<PathBuf>,

    #[command(flatten)]
    unlock: Unlock,
}

impl Holders {
    pub fn quorum(&self) -> Result<Quorum> {
        let keyring = self.unlock.keyring()?;
        Quorum::from_shares(
            self.shares.iter().map(|path| Share::load(path, &keyring)).collect::<Result<_>>()?,
        )
    }
}

/// The kind of signature.
#[derive(Args)]
#[command(next_help_heading = "Signature")]
pub struct Scheme {
    /// The padding
    #[arg(long, default_value = "pkcs1", value_parser = ["pkcs1"])]
    pub padding: String,

    /// The hash function
    #[arg(long, default_value_t, value_parser = one_of::<Hash>(Hash::NAMES))]
    hash: Hash,

    /// Allow SHA-1, although collisions can be found in it
    #[arg(long)]
    allow_sha1: bool,
}

impl Scheme {
    pub fn hash(&self) -> Result<Hash> {
        if self.hash == Hash::Sha1 && !self.allow_sha1 {
            return Err(usage(
                "signatures over SHA-1 can be forged; if you must, add --allow-sha1",
            ));
        }
        Ok(self.hash)
    }
}
