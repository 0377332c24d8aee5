//! The flags that say how a table is written.

use biprime::Result;
use biprime::compute::TableOptions;

#[derive(clap::Args)]
#[command(next_help_heading = "Tables")]
pub struct TableFlags {
    /// What stands between cells [default: told from the file]
    #[arg(long, value_parser = [",", ";", "|", "tab", "space"])]
    delimiter: Option<String>,

    /// What stands before decimals, where a column does not show it [default: told from the file]
    #[arg(long, value_parser = ["point", "comma", ".", ","])]
    decimal: Option<String>,

    /// The first row holds names, although they look like numbers
    #[arg(long)]
    header: bool,

    /// No row holds names
    #[arg(long, conflicts_with = "header")]
    no_header: bool,

    /// Pass over so many rows at the top, blank ones included
    #[arg(long, value_name = "N", default_value_t = 0)]
    skip_rows: u64,

    /// The sheet of a workbook that has several
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,

    /// The text's encoding, such as windows-1251 [default: UTF-8, UTF-16 or Windows-1252]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,

    /// Every row is data, even one that adds up as a total would
    #[arg(long)]
    no_totals: bool,
}

impl TableFlags {
    /// Those that hold for any file of this user's.
    pub fn spelling(&self) -> Result<TableOptions> {
        let byte = |name: &String| match &**name {
            "tab" => b'\t',
            "space" => b' ',
            other => other.as_bytes()[0],
        };
        let options =
            self.delimiter.iter().map(byte).fold(TableOptions::default(), TableOptions::delimiter);
        let options = self
            .decimal
            .iter()
            .fold(options, |options, mark| options.decimal_comma(matches!(&**mark, "comma" | ",")));
        self.encoding.iter().try_fold(options, |options, label| options.encoding(label))
    }

    pub fn options(&self) -> Result<TableOptions> {
        let options = self.spelling()?.skip_rows(self.skip_rows).no_totals(self.no_totals);
        let options = self.sheet.iter().fold(options, |options, name| options.sheet(name));
        Ok(if self.header || self.no_header { options.header(self.header) } else { options })
    }
}
