use std::path::PathBuf;

use biprime::{Identity, Result};
use serde_json::json;

use crate::console::Answer;
use crate::secrets::Lock;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a secret identity, and the public card that goes to the other parties
    New {
        /// What the others call this party
        #[arg(long)]
        name: String,

        /// The host and port at which the others reach this party
        #[arg(long, value_name = "HOST:PORT")]
        address: Option<String>,

        /// Writes NAME.identity and NAME.card
        #[arg(long, value_name = "NAME")]
        out: PathBuf,

        #[command(flatten)]
        lock: Lock,
    },
}

pub fn run(Command::New { name, address, out, lock }: &Command) -> Result<Answer> {
    let identity = Identity::generate(name, address.as_deref())?;
    let protection = lock.protection("the identity", false)?;
    let files = identity.save(out, &protection)?;
    let [secret, card] = [0, 1].map(|index| files[index].display().to_string());
    Ok(Answer::default()
        .line(format!(
            "Made an identity. Keep {secret} secret, and give {card} to the other parties"
        ))
        .card(identity.card())
        .protection("identity", &protection)
        .fields(json!({ "files": [secret, card] })))
}
