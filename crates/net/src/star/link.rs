//! Either end of a connection between a coordinator and a party: records, heartbeats and closing.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{fmt, io};

use biprime_session::Error;
use tokio::io::{AsyncReadExt, AsyncWriteExt, ReadHalf, WriteHalf};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};

use super::MAX_PARTIES;
use crate::tasks::{Task, race};
use crate::tls::Stream;
use crate::wire::{self, DONE, PULSE, STOP};

// The kinds of record that a mesh does not have.
pub const GREETING: u8 = 6;
pub const RELAYING: u8 = 7;
pub const ACCEPTED: u8 = 8;
pub const PROBE: u8 = 9;
pub const START: u8 = 10;
pub const MESSAGE: u8 = 11;
pub const PARCEL: u8 = 12;
pub const RECEIPT: u8 = 13;
pub const GONE: u8 = 14;

pub const MAX_GREETING: usize = 1 << 20;

/// The bytes that the throughput test sends each way.
pub const PROBE_LENGTH: usize = 256 << 10;

/// Enough for a notice that suspects every party.
const MAX_NOTICE: usize = 64 << 10;

/// The characters that are shown of a party's reason to stop.
const MAX_CAUSE: usize = 300;

/// A body is written in parts of this size, which is all that a connection copies of it.
const PART: usize = 32 << 10;

/// The least and the most milliseconds between pulses.
const PULSE_PAUSE: (u32, u32) = (50, 1000);

/// Why a link is of no more use.
#[derive(Debug)]
pub enum Loss {
    /// The other end has given up, and said why.
    Stopped(Error),
    /// The other end has failed as this sentence says, which calls it "it".
    Fault(String),
}

impl Loss {
    pub fn malformed() -> Self {
        Self::Fault("it sent what makes no sense".into())
    }
}

impl From<io::Error> for Loss {
    fn from(_: io::Error) -> Self {
        Self::Fault("its connection was lost".into())
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stopped(error) => {
                let reason = error.message.replace(char::is_control, " ");
                write!(formatter, "it stopped and reports: {reason:.MAX_CAUSE$}")
            }
            Self::Fault(cause) => formatter.write_str(cause),
        }
    }
}

/// Bytes that are sent without being copied.
pub trait Body: AsRef<[u8]> + Send + Sync + 'static {}

impl<T: AsRef<[u8]> + Send + Sync + 'static> Body for T {}

struct Record {
    kind: u8,
    body: Box<dyn Body>,
    _token: Box<dyn Send>,
}

/// The queue of what a link will send.
#[derive(Clone)]
pub struct Outbox(UnboundedSender<Record>);

impl Outbox {
    pub fn send(&self, kind: u8, body: impl Body) {
        self.send_holding(kind, body, ());
    }

    /// `token` is dropped when the record is written, or never will be.
    pub fn send_holding(&self, kind: u8, body: impl Body, token: impl Send + 'static) {
        drop(self.0.send(Record { kind, body: Box::new(body), _token: Box::new(token) }));
    }

    /// Queues the last record.
    pub fn finish(&self, failure: Option<&Error>) {
        match failure {
            Some(error) => self.send(STOP, wire::encode_notice(error)),
            None => self.send(DONE, []),
        }
    }

    /// Waits until all that is queued now is written.
    pub async fn drained(&self) -> Result<(), Loss> {
        let (token, dropped) = oneshot::channel::<()>();
        self.send_holding(PULSE, [], token);
        drop(dropped.await);
        if self.0.is_closed() { Err(self.ended().await) } else { Ok(()) }
    }

    /// Waits until nothing more can be written.
    pub async fn ended(&self) -> Loss {
        self.0.closed().await;
        Loss::Fault("its connection was lost, or it does not read".into())
    }
}

/// Dropping it hangs up at once.
pub struct Link {
    pub outbox: Outbox,
    reader: ReadHalf<Stream>,
    silence: Duration,
    /// The other end's `silence` in milliseconds, as its pulses give it.
    their_patience: Arc<AtomicU32>,
    _writer: Task,
}

impl Link {
    /// The other end may be silent for `silence`, and may leave a part unread for `stall`.
    pub fn new(stream: Stream, silence: Duration, stall: Duration) -> Self {
        let (reader, writer) = tokio::io::split(stream);
        let (queue, records) = unbounded_channel();
        let their_patience = Arc::<AtomicU32>::default();
        let patience = u32::try_from(silence.as_millis()).unwrap_or(u32::MAX);
        let writing = write(writer, records, patience, their_patience.clone(), stall);
        Self {
            outbox: Outbox(queue),
            reader,
            silence,
            their_patience,
            _writer: Task::spawn(writing),
        }
    }

    /// The kind and length of the next record that is no pulse. Its body must be read next.
    pub async fn header(&mut self) -> Result<(u8, usize), Loss> {
        loop {
            let mut header = [0; 5];
            self.fill(&mut header).await?;
            let [kind, length @ ..] = header;
            match (kind, u32::from_be_bytes(length) as usize) {
                (PULSE, 0) => {}
                (PULSE, 4) => {
                    let mut patience = [0; 4];
                    self.fill(&mut patience).await?;
                    self.their_patience.store(u32::from_be_bytes(patience), Relaxed);
                }
                (STOP, length @ ..=MAX_NOTICE) => {
                    let notice = wire::decode_notice(&self.body(length).await?, MAX_PARTIES);
                    return Err(notice.map_or_else(Loss::malformed, Loss::Stopped));
                }
                (DONE, _) => return Err(Loss::Fault("it finished early".into())),
                header => return Ok(header),
            }
        }
    }

    /// The caller must have bounded `length`.
    pub async fn body(&mut self, length: usize) -> Result<Vec<u8>, Loss> {
        let mut body = vec![0; length];
        self.fill(&mut body).await.map(|()| body)
    }

    /// The next record, which must be of one of `kinds` and have at most `most` bytes.
    pub async fn read(&mut self, kinds: &[u8], most: usize) -> Result<(u8, Vec<u8>), Loss> {
        let (kind, length) = self.header().await?;
        if !kinds.contains(&kind) || length > most {
            return Err(Loss::malformed());
        }
        Ok((kind, self.body(length).await?))
    }

    async fn fill(&mut self, mut buffer: &mut [u8]) -> Result<(), Loss> {
        while !buffer.is_empty() {
            let count = timeout(self.silence, self.reader.read(buffer)).await;
            let silent = |_| Loss::Fault(format!("it was silent for {:?}", self.silence));
            match count.map_err(silent)?? {
                0 => return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into()),
                count => buffer = &mut buffer[count..],
            }
        }
        Ok(())
    }

    /// Sends what is queued and the last record, and gives the other end `patience` to hang up.
    /// To hang up first would reset the connection, and lose what is still on its way.
    pub async fn close(mut self, failure: Option<Error>, patience: Duration) {
        let outbox = self.outbox.clone();
        outbox.finish(failure.as_ref());
        let hung_up = async { while self.fill(&mut [0; 2048]).await.is_ok() {} };
        let given_up = async {
            outbox.ended().await;
            sleep(patience).await;
        };
        race(hung_up, given_up).await;
    }
}

/// Writes until the last record, with pulses in the pauses.
async fn write(
    mut writer: WriteHalf<Stream>,
    mut records: UnboundedReceiver<Record>,
    patience: u32,
    their_patience: Arc<AtomicU32>,
    stall: Duration,
) -> io::Result<()> {
    loop {
        let pause = (their_patience.load(Relaxed) / 8).clamp(PULSE_PAUSE.0, PULSE_PAUSE.1);
        let record = match timeout(Duration::from_millis(pause.into()), records.recv()).await {
            Ok(Some(record)) => record,
            Ok(None) => return Ok(()),
            Err(_) => {
                Record { kind: PULSE, body: Box::new(patience.to_be_bytes()), _token: Box::new(()) }
            }
        };
        let body: &[u8] = (*record.body).as_ref();
        let mut parts = body.chunks(PART);
        let mut first = wire::header(record.kind, body.len())?;
        first.extend(parts.next().unwrap_or_default());
        for part in [&first[..]].into_iter().chain(parts) {
            timeout(stall, writer.write_all(part)).await??;
            timeout(stall, writer.flush()).await??;
        }
        if matches!(record.kind, STOP | DONE) {
            return Ok(());
        }
    }
}
