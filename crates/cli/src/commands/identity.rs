use std::path::{Path, PathBuf};

use biprime::files::Output;
use biprime::{Identity, Result};
use biprime_console::{Answer, Console};
use serde_json::json;

use crate::secrets::{Lock, Unlock};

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
    /// Write an identity as a certificate and its secret key in PEM, for other HTTPS clients
    Export {
        /// The secret identity
        #[arg(long, value_name = "FILE")]
        identity: PathBuf,

        /// A new file, which is not encrypted
        #[arg(long, value_name = "FILE")]
        out: PathBuf,

        #[command(flatten)]
        unlock: Unlock,
    },
}

pub fn run(command: &Command, console: &Console) -> Result<Answer> {
    match command {
        Command::New { name, address, out, lock } => {
            save(&Identity::generate(name, address.as_deref())?, out, lock)
        }
        Command::Export { identity, out, unlock } => {
            console.reserve(out)?;
            Output::secret(out)?
                .write(Identity::load(identity, &unlock.keyring()?)?.to_pem().as_bytes())?;
            Ok(Answer::default())
        }
    }
}

fn save(identity: &Identity, out: &Path, lock: &Lock) -> Result<Answer> {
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
