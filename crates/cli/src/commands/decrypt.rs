use std::path::PathBuf;

use biprime::{Hash, Oaep, Request, Result, files};
use biprime_console::{Answer, Console, one_of, usage};

use crate::arguments::{Bytes, hex};
use crate::holders::Holders;

#[derive(clap::Args)]
pub struct Arguments {
    /// The ciphertext, as raw bytes
    #[arg(long = "in", value_name = "FILE")]
    input: PathBuf,

    /// OAEP's hash
    #[arg(long, default_value_t, value_parser = one_of::<Hash>(Hash::NAMES))]
    hash: Hash,

    /// The hash of its mask [default: the same]
    #[arg(long, value_parser = one_of::<Hash>(Hash::NAMES))]
    mgf_hash: Option<Hash>,

    /// Its label
    #[arg(long, value_name = "HEX", value_parser = hex)]
    label: Option<Bytes>,

    #[arg(long, hide = true, default_value = "oaep")]
    padding: String,

    #[command(flatten)]
    holders: Holders,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<Answer> {
    if arguments.padding != "oaep" {
        return Err(usage(
            "only OAEP is decrypted. With PKCS #1 v1.5, whoever learns which ciphertexts are well padded \
             can decrypt others (Bleichenbacher's attack)",
        ));
    }
    let oaep = Oaep::new(arguments.hash).mgf_hash(arguments.mgf_hash.unwrap_or(arguments.hash));
    let oaep = oaep.label(arguments.label.as_deref().unwrap_or_default());
    let reach = arguments.holders.reach(console)?;
    reach.submit(Request::decrypt(reach.record(), &oaep, &files::read(&arguments.input)?)?, None)
}
