//! Agreeing on the columns. Each party tells the others the names of its own, if it has any row.

use biprime_session::{Error, ErrorKind, Party, Payload, Result, Session};

use super::table::{MAX_COLUMNS, is_same_name};
use crate::error::ErrorReason;

pub struct Columns {
    /// As the first party with rows has them.
    pub names: Vec<String>,
    /// Where each stands in this party's table, if that has rows.
    pub own_places: Vec<usize>,
    /// How many parties have rows.
    pub contributors: usize,
}

pub async fn agree(session: &Session, own: &[String]) -> Result<Columns> {
    let message = serde_json::to_vec(own).expect("names are plain data");
    session.others().for_each(|party| session.send_payload(party, Payload(message.clone())));
    let mut tables: Vec<(Party, Vec<String>)> = Vec::new();
    for party in session.parties() {
        let names = match party == session.me() {
            true => Some(own.to_vec()),
            false => serde_json::from_slice(&session.receive_payload(party).await?).ok(),
        };
        let names = names
            .filter(|names| names.len() <= MAX_COLUMNS)
            .ok_or_else(|| session.blame([party], "its list of columns is malformed"))?;
        tables.extend(Some((party, names)).filter(|(_, names)| !names.is_empty()));
    }
    let place =
        |names: &[String], name: &str| names.iter().position(|other| is_same_name(other, name));
    for ((one, names), (other, others)) in
        tables.iter().flat_map(|one| tables.iter().map(move |other| (one, other)))
    {
        if let Some(name) = names.iter().find(|name| place(others, name).is_none()) {
            let [has, lacks] = [one, other].map(|&party| session.name(party));
            let difference =
                format!("{has} has numbers in a column '{name:.60}', and {lacks} has not");
            return Err(ErrorReason::Disagreement
                .error(difference)
                .hinting("give the columns the same names, or choose some[columns]")
                .into_session(ErrorKind::Disagreed));
        }
    }
    let names = tables.first().ok_or_else(|| refusal("no party has any row"))?.1.clone();
    let own_places = names.iter().filter_map(|name| place(own, name)).collect();
    Ok(Columns { names, own_places, contributors: tables.len() })
}

/// What all parties can see to be impossible.
pub fn refusal(message: impl Into<String>) -> Error {
    ErrorReason::InvalidInput.error(message.into()).into_session(ErrorKind::Disagreed)
}
