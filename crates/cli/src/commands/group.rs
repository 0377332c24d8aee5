use std::path::PathBuf;

use biprime::{Card, Group, Result};
use biprime_console::{Answer, Console};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Put the parties' cards together
    New {
        /// The cards; their order gives the parties' numbers
        #[arg(required = true, value_name = "CARD")]
        cards: Vec<PathBuf>,

        /// Where the group goes
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
}

pub fn run(Command::New { cards, out }: &Command, console: &Console) -> Result<Answer> {
    console.reserve(out)?;
    let group = Group::new(cards.iter().map(Card::load).collect::<Result<_>>()?)?;
    group.save(out)?;
    if out.as_os_str() == "-" {
        return Ok(Answer::default());
    }
    let heading =
        format!("Made {}. Read its fingerprint to one another before a ceremony", out.display());
    Ok(Answer::default().line(heading).group(&group))
}
