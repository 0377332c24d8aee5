use std::path::PathBuf;

use biprime::{ErrorKind, ErrorReason, PublicKey, Result, files};
use biprime_console::Answer;
use serde_json::json;

use crate::arguments::Scheme;

#[derive(clap::Args)]
pub struct Arguments {
    /// The public key (PEM or DER), or the key record
    #[arg(long, value_name = "FILE")]
    key: PathBuf,

    /// The file that was signed
    #[arg(long = "in", value_name = "FILE")]
    input: PathBuf,

    /// The signature, as raw bytes
    #[arg(long, value_name = "FILE")]
    signature: PathBuf,

    #[command(flatten)]
    scheme: Scheme,
}

pub fn run(arguments: &Arguments) -> Result<Answer> {
    let scheme = arguments.scheme.scheme()?;
    let key = PublicKey::load(&arguments.key)?;
    let signature = files::read(&arguments.signature)?;
    let (valid, line) = match key.verify(scheme, files::open(&arguments.input)?, &signature) {
        Ok(()) => (true, "good signature".to_owned()),
        Err(error) if error.kind() == ErrorKind::Rejected => {
            (false, biprime_console::explain(&error))
        }
        Err(error) => return Err(error),
    };
    Ok(Answer::default()
        .line(line)
        .fields(json!({ "valid": valid, "fingerprint": key.fingerprint() }))
        .fields(json!((!valid).then(|| json!({ "reason": ErrorReason::BadSignature }))))
        .verdict(valid))
}
