//! Running a protocol with every party in this process.

use std::time::Duration;

use biprime_session::Simulator;

use crate::error::{Error, Result};
use crate::interrupt::Interrupt;

/// Every party in this process, for trials and benchmarks.
///
/// Each party's code sees only its own secrets and its messages, but this machine sees them all.
///
/// ```
/// use biprime::{KeyOptions, Local, Quorum};
///
/// let key = Local::new(3).generate(&KeyOptions::default().bits(512).insecure_size(true), drop)?;
///
/// // Resharing keeps the public key, under other holders and another threshold.
/// let next = Local::new(5).reshare(&Quorum::from_shares(key.shares)?, Some(3))?;
/// assert_eq!(next.record.public_key(), key.record.public_key());
/// assert_eq!(next.record.quorum(), 3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Local {
    pub(crate) parties: usize,
    pub(crate) latency: Duration,
    pub(crate) interrupt: Interrupt,
}

impl Local {
    /// This many parties.
    pub fn new(parties: usize) -> Self {
        Self { parties, latency: Duration::ZERO, interrupt: Interrupt::default() }
    }

    /// Delays each message by `latency`, one way.
    pub fn latency(self, latency: Duration) -> Self {
        Self { latency, ..self }
    }

    /// Ends a run soon after `interrupt` is raised.
    pub fn interrupt(self, interrupt: &Interrupt) -> Self {
        Self { interrupt: interrupt.clone(), ..self }
    }

    pub(crate) fn simulator(&self) -> Result<Simulator<'static>> {
        let simulator = Simulator::new(self.parties).map_err(Error::no_randomness)?;
        Ok(simulator.latency(self.latency).interrupt(self.interrupt.0.clone()))
    }
}
