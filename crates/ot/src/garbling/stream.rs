//! Tables that travel while the circuit runs, so that neither side holds more than a few parts.

use std::mem::take;
use std::ops::{Deref, DerefMut};

use biprime_session::{Party, Result, Session};

use super::Gates;

/// A part ends at the first pause after this many bytes.
const PART_BYTES: usize = 6 << 20;

/// The garbler is at most this many parts ahead.
const WINDOW: usize = 4;

/// [`Gates`] whose tables go to, or come from, the peer.
pub struct Stream {
    session: Session,
    peer: Party,
    gates: Gates,
    part: usize,
}

impl Stream {
    pub(super) async fn open(session: Session, peer: Party, gates: Gates) -> Result<Self> {
        let mut stream = Self { session, peer, gates, part: 0 };
        stream.begin_part().await?;
        Ok(stream)
    }

    /// Lets tables travel. A circuit must pause at least once in a million gates.
    pub async fn pause(&mut self) -> Result<()> {
        if self.gates.used >= PART_BYTES {
            self.end_part()?;
            self.begin_part().await?;
        }
        Ok(())
    }

    pub(super) async fn close(mut self) -> Result<Gates> {
        self.end_part()?;
        if self.gates.is_garbler() {
            for part in self.part.saturating_sub(WINDOW)..self.part {
                self.step("done", part).receive::<[u8; 0]>(self.peer, ()).await?;
            }
        }
        Ok(self.gates)
    }

    async fn begin_part(&mut self) -> Result<()> {
        if !self.gates.is_garbler() {
            self.gates.tables = self.step("tables", self.part).receive_payload(self.peer).await?;
            return Ok(());
        }
        if let Some(part) = self.part.checked_sub(WINDOW) {
            self.step("done", part).receive::<[u8; 0]>(self.peer, ()).await?;
        }
        self.gates.tables.reserve(PART_BYTES + PART_BYTES / 4);
        Ok(())
    }

    fn end_part(&mut self) -> Result<()> {
        let tables = take(&mut self.gates.tables);
        let used = take(&mut self.gates.used);
        if self.gates.is_garbler() {
            self.step("tables", self.part).send_payload(self.peer, tables);
        } else if tables.len() == used {
            self.step("done", self.part).send(self.peer, &[0u8; 0]);
        } else {
            return Err(self.session.blame([self.peer], "its circuit has the wrong size"));
        }
        self.part += 1;
        Ok(())
    }

    fn step(&self, name: &str, part: usize) -> Session {
        self.session.step(format!("{name} {part}"))
    }
}

impl Deref for Stream {
    type Target = Gates;
    fn deref(&self) -> &Gates {
        &self.gates
    }
}

impl DerefMut for Stream {
    fn deref_mut(&mut self) -> &mut Gates {
        &mut self.gates
    }
}
