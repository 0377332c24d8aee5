//! Options that several commands take.

use std::str::FromStr;

use biprime::{
    Error, Hash, KeyOptions, Padding, Protocol, Result, Security, SignatureScheme, Test, Usage,
};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::console::usage;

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
    pub fn options(&self) -> KeyOptions {
        let options =
            KeyOptions::default().protocol(self.protocol).security(self.security).test(self.test);
        match self.quorum {
            Some(quorum) => options.quorum(quorum),
            None => options,
        }
    }
}

/// What a new key is for.
#[derive(Args)]
#[command(next_help_heading = "Purpose")]
pub struct Purpose {
    /// The one job of the key [default: sign, or what an imported JWK says]
    #[arg(long, value_parser = one_of::<Usage>(Usage::NAMES))]
    usage: Option<Usage>,

    /// Make holders refuse a digest whose message they have not seen
    #[arg(long)]
    refuse_digests: bool,

    /// Allow lengths from 512 bits up to 2048, for trials
    #[arg(long)]
    insecure_size: bool,
}

impl Purpose {
    pub fn apply(&self, options: KeyOptions) -> KeyOptions {
        self.usage
            .into_iter()
            .fold(options, KeyOptions::usage)
            .refuse_digests(self.refuse_digests)
            .insecure_size(self.insecure_size)
    }
}

pub type Bytes = Box<[u8]>;

pub fn hex(digits: &str) -> std::result::Result<Bytes, &'static str> {
    base16ct::mixed::decode_vec(digits)
        .map(Bytes::from)
        .map_err(|_| "it must be pairs of hexadecimal digits")
}

/// The kind of signature.
#[derive(Args)]
#[command(next_help_heading = "Signature")]
pub struct Scheme {
    /// The padding
    #[arg(long, default_value_t, value_parser = one_of::<Padding>(Padding::NAMES))]
    padding: Padding,

    /// The bytes in PSS's salt [default: as many as in the hash; any when verifying]
    #[arg(long, value_name = "N")]
    salt_length: Option<usize>,

    /// PSS's salt itself [default: random]
    #[arg(long, value_name = "HEX", value_parser = hex)]
    salt: Option<Bytes>,

    /// The hash function
    #[arg(long, default_value_t, value_parser = one_of::<Hash>(Hash::NAMES))]
    hash: Hash,

    /// Allow SHA-1, although collisions can be found in it
    #[arg(long)]
    allow_sha1: bool,
}

impl Scheme {
    pub fn scheme(&self) -> Result<SignatureScheme> {
        if self.hash == Hash::Sha1 && !self.allow_sha1 {
            return Err(usage(
                "signatures over SHA-1 can be forged; if you must, add --allow-sha1",
            ));
        }
        let scheme = SignatureScheme::new(self.padding, self.hash);
        let scheme = self.salt_length.into_iter().fold(scheme, SignatureScheme::salt_length);
        Ok(self.salt.as_deref().into_iter().fold(scheme, SignatureScheme::salt))
    }
}
