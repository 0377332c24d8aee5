//! Reading a transcript's outline, round by round, and checking the coordinator's signatures.

use std::sync::{Arc, Mutex};

use super::chain::{Hash, Head, JOIN, SIGNATURE_BYTES, Step};
use super::roster::GO_ON;
use super::transcript::{Round, VERSION, damaged, unreadable};
use super::{Charter, Dismissal, Excerpt, Hub, MAX_MESSAGE, Playback, Source, Transcript};
use crate::{Error, ErrorKind, Party, Result, lock};

const MAX_CHARTER: usize = 2 << 20;

/// Enough to drop every party in a batch of its own, after the longest search.
const MAX_ROUNDS: usize = 1 << 17;

impl Transcript {
    /// Reads the charter, every head, and the round in which the parties joined.
    pub fn open(source: Arc<dyn Source>) -> Result<Self> {
        let length = source.length().map_err(unreadable)?;
        let mut header = [0; Self::HEADER];
        let known = &mut header[..length.min(Self::HEADER as u64) as usize];
        source.read_at(0, known).map_err(unreadable)?;
        let refused = |why: String| Err(Error::new(ErrorKind::Unable, [], why));
        let Some(numbers) = header.strip_prefix(Self::MAGIC) else {
            return refused("this is not a transcript".into());
        };
        let (numbers, _) = numbers.as_chunks();
        let version = u32::from_le_bytes(numbers[0]);
        let size = u32::from_le_bytes(numbers[1]);
        if version == 0 {
            return refused("this transcript is damaged: there is no format version 0".into());
        } else if version > VERSION {
            return refused(format!(
                "this transcript has format version {version}, and needs a newer biprime: this one \
                 reads up to version {VERSION}"
            ));
        }
        let mut bytes = vec![0; MAX_CHARTER.min(size as usize)];
        source.read_at(Self::HEADER as u64, &mut bytes).map_err(unreadable)?;
        let charter = Charter::from_bytes(&bytes).filter(|_| bytes.len() == size as usize);
        let charter = charter.ok_or_else(|| damaged("its charter is malformed"))?;

        let mut transcript = Self::new(source, charter.into());
        while transcript.end < length {
            transcript.read_round()?;
        }
        let last = transcript.rounds.last().filter(|_| transcript.end == length);
        transcript.read_reply(last.ok_or_else(|| damaged("it is cut short"))?)?;
        Ok(transcript)
    }

    /// Takes in the round at the end.
    pub(super) fn read_round(&mut self) -> Result<()> {
        let before = self.history;
        let number = self.rounds.len() + 1;
        let head = Head::take(&mut &self.read(self.end, Head::BYTES)?[..]).expect("it is whole");
        let after = before.after(&head, &self.roster.charter().coordinator.key);
        let unsigned = || damaged(format!("the coordinator has not signed round {number}"));
        self.history = after.ok_or_else(unsigned)?;
        let blame = |what| Err(self.roster.blame_coordinator(format!("round {number} {what}")));
        if self.roster.check().is_err() {
            return blame("goes on with too few parties");
        }
        let Head { step: Step { length, .. }, reply_length, .. } = head;
        if number > MAX_ROUNDS || length.max(reply_length) > MAX_MESSAGE || reply_length == 0 {
            return blame("is beyond the limits");
        }

        let layout = self.next_layout(length + SIGNATURE_BYTES);
        let first = self.roster.dropped().len();
        let mut round = Round { head, before, layout, dropped: first..first };
        // A long reply is not checked here. If one hid a dismissal, the next entries are too few.
        self.read_entries(&round)?;
        if self.read(layout.reply(), 1)? != [GO_ON] {
            let Some(dropped) = Dismissal::all_in(&self.read_reply(&round)?, &self.roster) else {
                return blame("has a malformed reply");
            };
            round.dropped.end += dropped.len();
            self.roster.dismiss(&dropped);
        }
        self.end = layout.reply() + reply_length as u64;
        self.rounds.push(round);
        if number == 1 {
            self.nonces = self.read_nonces()?;
        }
        Ok(())
    }

    fn read_nonces(&self) -> Result<Vec<Hash>> {
        let nonces = Mutex::new(self.nonces.clone());
        let note = |party: Party, nonce: &[u8]| {
            lock(&nonces)[party.index()].copy_from_slice(nonce);
            Ok(())
        };
        Playback::run(&Excerpt::new(self, 0..1)?, async |hub| {
            hub.collect(JOIN, size_of::<Hash>(), &note).await?;
            hub.announce(Vec::new())
        })?;
        Ok(std::mem::take(&mut lock(&nonces)))
    }
}
