use biprime::{Request, Result};
use biprime_console::{Answer, Console};

use crate::holders::Holders;

#[derive(clap::Args)]
pub struct Arguments {
    /// The key's name, like "CN=Example Releases,O=Example"
    #[arg(long)]
    subject: String,

    /// An alternative name, like DNS:example.org or email:release@example.org; may be repeated
    #[arg(long = "san", value_name = "NAME")]
    names: Vec<String>,

    #[command(flatten)]
    holders: Holders,
}

pub fn run(Arguments { subject, names, holders }: &Arguments, console: &Console) -> Result<Answer> {
    let reach = holders.reach(console)?;
    reach.submit(Request::certificate_request(reach.record(), subject, names)?, None)
}
