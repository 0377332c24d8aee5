//! What a run took.

use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use biprime_keygen::Effort;
use biprime_math::{Nat, Vector};
use biprime_session::{Numbers, Session, Traffic};

use super::Step;

/// The first second of the year 10000, which RFC 3339 cannot write.
const END_OF_TIME: u64 = 253_402_300_800;

/// What a run of a protocol cost.
#[derive(Clone, Copy, Default, Debug)]
#[non_exhaustive]
pub struct Cost {
    /// From the first message to the last.
    pub time: Duration,
    /// The longest chain of messages, each of which waited for the one before.
    pub rounds: u32,
    /// By the busiest party.
    pub bytes_sent: u64,
}

/// What making a key took.
#[derive(Clone, Copy, Default, Debug)]
#[non_exhaustive]
pub struct Report {
    /// Moduli that were opened.
    pub candidates: u64,
    /// Moduli that reached an exponentiation.
    pub tested: u64,
    /// Where the key's modulus stands among those opened, from 1.
    pub position: u64,
    /// Where it stands on average.
    pub expected_position: u64,
    /// Time and traffic.
    pub cost: Cost,
}

impl Cost {
    pub(crate) fn new(time: Duration, traffic: Traffic) -> Self {
        Self { time, rounds: traffic.rounds, bytes_sent: traffic.bytes_sent }
    }
}

impl Report {
    pub(crate) fn new(effort: Effort, cost: Cost) -> Self {
        let Effort { candidates, tested, position, expected } = effort;
        Self { candidates, tested, position, expected_position: expected, cost }
    }
}

/// What the protocol cost the busiest party, and each party's time of day.
pub(crate) async fn exchange_costs(session: &Session, start: Instant) -> Step<(Cost, Vec<String>)> {
    let time = start.elapsed();
    let traffic = session.traffic();
    let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs());
    let own = [now, traffic.rounds.into(), traffic.bytes_sent]
        .map(|figure| Nat::from(figure.min(END_OF_TIME - 1)));
    let shape = Numbers { len: own.len(), below: &Nat::from(END_OF_TIME) };
    let all = session.exchange(Vector::from_nats(1, &own), shape).await?;

    let column = |index: usize| all.iter().map(move |figures| figures.row(index)[0]);
    let most = |index: usize| column(index).fold(0, u64::max);
    let traffic = Traffic { rounds: most(1).try_into().unwrap_or(u32::MAX), bytes_sent: most(2) };
    let date = |seconds| {
        humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(seconds)).to_string()
    };
    Ok((Cost::new(time, traffic), column(0).map(date).collect()))
}
