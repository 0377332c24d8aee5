//! Options that several commands take.

use biprime::{Hash, KeyOptions, Padding, Result, SignatureScheme, Usage};
use biprime_console::{one_of, usage};
use clap::Args;

/// What a new key is for.
#[derive(Args)]
#[command(next_help_heading = "Purpose")]
pub struct Purpose {
    /// The one job of the key [default: sign; for `import`, what a JWK says]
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
    /// For a format that has PKCS #1 v1.5 as its only padding.
    pub fn hash_alone(&self) -> Result<Hash> {
        if self.padding != Padding::Pkcs1 || self.salt.is_some() || self.salt_length.is_some() {
            return Err(usage("PSS and its salt are for --format raw"));
        }
        self.scheme().map(|_| self.hash)
    }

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
