//! A study in plain words.

use super::{Limits, Study};
use crate::party::Card;

impl Study {
    /// What an owner or a server agrees to, line by line.
    pub fn notice(&self) -> Vec<String> {
        let Limits { least_rows, least_owners, pad_rows, .. } = self.limits;
        let servers = Vec::from_iter(self.servers.cards().iter().map(Card::name)).join(", ");
        let mut lines = vec![
            format!("The study {}", self.fingerprint()),
            format!("Its servers are {servers} (the group {}).", self.servers.fingerprint()),
            "No one server can read a row. Any two of them together can read all rows.".into(),
        ];
        for (table, columns) in self.tables.iter().enumerate() {
            let owners = self.owners.iter().filter(|owner| owner.table == table);
            let owners = Vec::from_iter(owners.map(|owner| owner.card.name())).join(", ");
            lines.push(format!(
                "These columns come from {owners}, in up to {} rows each:",
                self.most_rows()
            ));
            lines.extend(columns.iter().map(|&at| format!("  {}", self.fields[at])));
        }
        lines.push("The servers learn the answers to these queries:".into());
        for query in &self.queries {
            lines.push(format!("  {}", query.text));
            lines.push(format!("    opens {}", query.opens(&self.fields)));
        }
        lines.push(match (least_rows, least_owners) {
            (1, 1) => "Nothing is withheld: a group of one row shows that row.".into(),
            (_, 1) => format!(
                "A figure is withheld if it could show a group of fewer than {least_rows} rows. All of a group's rows may be one owner's."
            ),
            _ => {
                let each = (0..self.tables.len()).map(|table| self.least_owners(table).to_string());
                let owners = Vec::from_iter(each).join(" owners of the first table, or ");
                let whose = if self.tables.len() > 1 { "of the second" } else { "owners" };
                format!("A figure is withheld if it could show a group of fewer than {least_rows} rows, or {owners} {whose}.")
            }
        });
        if self.questions.iter().any(|question| question.quantiles.is_some()) {
            lines.push(
                "A minimum, maximum, median or percentile can be one row's exact value.".into(),
            );
        }
        if self.tables.len() > 1 {
            lines.push(
                "An owner of one table who sees the results can choose its values so that they show one person's in the other.".into(),
            );
        }
        lines.push(match pad_rows {
            1 => "The servers learn each owner's number of rows.".into(),
            _ => format!("The servers learn each owner's number of rows, rounded up to a multiple of {pad_rows}."),
        });
        lines
    }
}
