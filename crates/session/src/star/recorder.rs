//! Writing a transcript. Each message goes to its place in the file as it arrives.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex};

use super::chain::{Hash, Head, SIGNATURE_BYTES};
use super::charter::{put_field, put_number};
use super::transcript::VERSION;
use super::{Charter, Source, Transcript};
use crate::{Error, ErrorKind, Interrupt, Result, lock};

/// Where a transcript is written. What is skipped reads as zeros.
pub trait Store: Source {
    /// Writes `bytes` from `offset` on.
    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()>;
}

impl<F: Read + Write + Seek + Send> Store for Mutex<F> {
    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let mut file = lock(self);
        file.seek(SeekFrom::Start(offset)).and_then(|_| file.write_all(bytes))
    }
}

/// A transcript that grows.
pub struct Recorder {
    store: Arc<dyn Store>,
    transcript: Transcript,
    /// It is reported when the round ends, since no party is to blame.
    failure: Mutex<Option<io::Error>>,
}

impl Recorder {
    /// Begins the transcript of `charter` in an empty `store`. Reading it back stops once
    /// `interrupt` is raised.
    pub fn new(store: Arc<dyn Store>, charter: Arc<Charter>, interrupt: Interrupt) -> Self {
        let mut header = Transcript::MAGIC.to_vec();
        put_number(&mut header, VERSION as usize);
        put_field(&mut header, &charter.to_bytes());
        let failure = Mutex::new(store.write_at(0, &header).err());
        let transcript = Transcript::new(store.clone(), charter).interrupt(interrupt);
        Self { transcript, store, failure }
    }

    pub(super) fn transcript(&self) -> &Transcript {
        &self.transcript
    }

    /// Writes the `signed` message of the party at `place`.
    pub(super) fn add(&self, place: usize, signed: &[u8]) {
        self.write(self.transcript.next_layout(signed.len()).message(place), signed);
    }

    /// Writes the rest of the round.
    pub(super) fn close(&mut self, head: &Head, entries: &[Hash], reply: &[u8]) -> Result<()> {
        let layout = self.transcript.next_layout(head.step.length + SIGNATURE_BYTES);
        self.write(layout.start, &[&head.to_bytes(), entries.as_flattened()].concat());
        self.write(layout.reply(), reply);
        if let Some(cause) = &*lock(&self.failure) {
            let message = format!("cannot write the transcript: {cause}");
            return Err(Error::new(ErrorKind::Unable, [], message));
        }
        self.transcript.read_round()
    }

    fn write(&self, offset: u64, bytes: &[u8]) {
        if let Err(cause) = self.store.write_at(offset, bytes) {
            lock(&self.failure).get_or_insert(cause);
        }
    }
}
