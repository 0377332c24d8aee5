use std::collections::HashMap;
use std::path::{Path, PathBuf};

use biprime::files::Output;
use biprime::paillier::{Ciphertext, PaillierKey};
use biprime::{Request, Result};
use biprime_console::{Answer, Console, warn};

use crate::holders::Holders;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Encrypt a number
    Encrypt {
        /// In decimal; it may be negative or fractional. `-` reads it from standard input
        #[arg(allow_negative_numbers = true)]
        number: String,
        #[command(flatten)]
        files: Files,
    },
    /// Add encrypted numbers; whoever sends one can skew the sum, or make it show the others
    Add {
        /// Their files
        #[arg(required = true, value_name = "FILE")]
        terms: Vec<PathBuf>,
        #[command(flatten)]
        files: Files,
    },
    /// Multiply an encrypted number by a plain one
    Scale {
        /// The ciphertext
        #[arg(value_name = "FILE")]
        input: PathBuf,
        /// In decimal
        #[arg(allow_negative_numbers = true)]
        factor: String,
        #[command(flatten)]
        files: Files,
    },
    /// Decrypt a number with a quorum
    Decrypt {
        /// The ciphertext
        #[arg(long = "in", value_name = "FILE")]
        input: PathBuf,
        #[command(flatten)]
        holders: Box<Holders>,
    },
}

#[derive(clap::Args)]
pub struct Files {
    /// The key record, or a public key of python-paillier
    #[arg(long, value_name = "FILE")]
    key: PathBuf,

    /// Where the ciphertext goes
    #[arg(long, value_name = "FILE", default_value = "-")]
    out: PathBuf,
}

pub fn run(command: &Command, console: &Console) -> Result<Answer> {
    match command {
        Command::Encrypt { number, files } if number == "-" => {
            let number = biprime::files::read_text(Path::new("-"))?;
            files.compute(console, |key| key.encrypt(&number))
        }
        Command::Encrypt { number, files } => files.compute(console, |key| key.encrypt(number)),
        Command::Add { terms, files } => files.compute(console, |key| {
            let load = |path| key.load_ciphertext(path);
            let ciphertexts = terms.iter().map(load).collect::<Result<Vec<_>>>()?;
            warn_of_terms(terms, &ciphertexts);
            let (first, rest) = ciphertexts.split_first().expect("one is required");
            rest.iter().try_fold(first.clone(), |sum, term| key.add(&sum, term))
        }),
        Command::Scale { input, factor, files } => {
            files.compute(console, |key| key.scale(&key.load_ciphertext(input)?, factor))
        }
        Command::Decrypt { input, holders } => {
            let reach = holders.reach(console)?;
            let ciphertext = PaillierKey::of(reach.record())?.load_ciphertext(input)?;
            reach.submit(Request::paillier(reach.record(), &ciphertext)?, None)
        }
    }
}

impl Files {
    fn compute(
        &self,
        console: &Console,
        step: impl FnOnce(&PaillierKey) -> Result<Ciphertext>,
    ) -> Result<Answer> {
        console.reserve(&self.out)?;
        let output = Output::public(&self.out)?;
        let ciphertext = step(&PaillierKey::load(&self.key)?)?;
        output.write(&ciphertext.to_bytes())?;
        let answer =
            Answer::default().fields(serde_json::json!({ "ciphertext": ciphertext.fingerprint() }));
        Ok(if self.out.as_os_str() == "-" {
            answer
        } else {
            answer.row("ciphertext", ciphertext.fingerprint())
        })
    }
}

fn warn_of_terms(paths: &[PathBuf], terms: &[Ciphertext]) {
    warn(
        "nothing proves that a term is in any range, or is its sender's own: a crafted one can \
         change the sum at will, or make it show the others; `biprime tally` prevents both",
    );
    let mut seen = HashMap::new();
    for (path, term) in paths.iter().zip(terms) {
        if let Some(earlier) = seen.insert(term.value(), path) {
            warn(format!(
                "{} is the same as {}, and counts again",
                path.display(),
                earlier.display()
            ));
        }
    }
    let unnamed = Vec::from_iter(paths.iter().zip(terms).filter(|(_, term)| term.key().is_none()));
    if let [(first, _), rest @ ..] = &unnamed[..] {
        let others =
            if rest.is_empty() { String::new() } else { format!(", like {} more,", rest.len()) };
        warn(format!(
            "{}{others} names no key; if it is of another one, the sum is nonsense",
            first.display()
        ));
    }
}
