//! The passive protocol of the two-party paper, as a yardstick.

use biprime::Result;
use biprime_console::{Answer, usage};
use biprime_keygen::TwoParty;
use biprime_session::Simulator;
use serde_json::json;

use super::sample::Sample;

/// Keys by full-width OTs and trial division by OT, made in this process.
#[derive(Default)]
pub struct Paper {
    seconds: Sample,
    positions: Sample,
    bytes: Sample,
    expected: f64,
}

impl Paper {
    /// Makes one more key.
    pub fn run(&mut self, bits: usize) -> Result<()> {
        let simulator = Simulator::new(2).map_err(usage)?;
        let run = self.seconds.time(1, || {
            simulator.run(|session| async move { TwoParty::baseline(&session, bits).await })
        });
        self.bytes.push(run.traffic.bytes_sent as f64);
        let effort = run.outputs().map_err(usage)?[0].effort;
        self.positions.push(effort.position as f64);
        self.expected = effort.expected as f64;
        Ok(())
    }

    pub fn report(&self, answer: Answer) -> Answer {
        let [seconds, bytes] =
            [&self.seconds, &self.bytes].map(|sample| sample.at(&self.positions, self.expected));
        answer
            .row("paper", format!("{seconds:.3} s and {:.0} MB for its mean key", bytes / 1e6))
            .fields(json!({ "paper": { "seconds": seconds, "bytes_sent": bytes } }))
    }
}
