//! What travels inside TLS: records of a kind byte, a 32-bit length and a body.

use std::io;

use biprime_session::{Error, ErrorKind, Frame, Party, Payload, Tag};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use crate::Terms;

/// The longest message of a protocol.
pub const MAX_PAYLOAD: usize = 64 << 20;

/// The longest body of any other record.
const MAX_CONTROL: usize = 16 << 10;

/// A stop notice is cut to this many characters, which fit a record however they are escaped.
const MAX_REASON: usize = 2000;

const FRAME_HEADER: usize = size_of::<Tag>() + size_of::<u32>();

pub const HELLO: u8 = 1;
pub const FRAME: u8 = 2;
const PULSE: u8 = 3;
const STOP: u8 = 4;
const DONE: u8 = 5;

/// The one byte that the dialled side ever sends.
pub const WELCOME: u8 = 1;
pub const SEAT_TAKEN: u8 = 2;

pub enum Record {
    /// The first on every connection.
    Hello(Terms),
    Frame(Frame),
    /// The sender is alive, and is or is not waiting for a message itself.
    Pulse {
        waiting: bool,
    },
    /// The sender gives up.
    Stop(Error),
    /// The sender has finished.
    Done,
}

#[derive(Serialize, Deserialize)]
struct Notice {
    kind: ErrorKind,
    suspects: Vec<usize>,
    reason: String,
}

pub async fn write(stream: &mut (impl AsyncWrite + Unpin), record: &Record) -> io::Result<()> {
    let (kind, head, tail): (u8, Vec<u8>, &[u8]) = match record {
        Record::Hello(terms) => (HELLO, terms.encode(), &[]),
        Record::Frame(frame) => {
            (FRAME, [&frame.tag[..], &frame.round.to_be_bytes()].concat(), &frame.payload)
        }
        Record::Pulse { waiting } => (PULSE, vec![u8::from(*waiting)], &[]),
        Record::Done => (DONE, Vec::new(), &[]),
        Record::Stop(error) => {
            let suspects = error.suspects.iter().map(|party| party.index()).collect();
            let reason = error.message.chars().take(MAX_REASON).collect();
            (STOP, serde_json::to_vec(&Notice { kind: error.kind, suspects, reason })?, &[])
        }
    };
    let length = u32::try_from(head.len() + tail.len()).map_err(io::Error::other)?;
    stream.write_all(&[&[kind][..], &length.to_be_bytes(), &head].concat()).await?;
    stream.write_all(tail).await
}

/// The next record, or nothing for one that is oversized or makes no sense. Those are passed over
/// without being stored. `heard` is called as bytes come, since a long record takes its time.
pub async fn read(
    stream: &mut (impl AsyncRead + Unpin),
    parties: usize,
    heard: impl Fn(),
) -> io::Result<Option<Record>> {
    let (kind, length) = (stream.read_u8().await?, stream.read_u32().await? as usize);
    heard();
    if kind == FRAME && (FRAME_HEADER..=FRAME_HEADER + MAX_PAYLOAD).contains(&length) {
        let mut tag = Tag::default();
        stream.read_exact(&mut tag).await?;
        let round = stream.read_u32().await?;
        let mut payload = Payload(vec![0; length - FRAME_HEADER]);
        for part in payload.chunks_mut(MAX_CONTROL) {
            stream.read_exact(part).await?;
            heard();
        }
        return Ok(Some(Record::Frame(Frame { tag, round, payload })));
    }
    if length > MAX_CONTROL {
        tokio::io::copy(&mut stream.take(length as u64), &mut tokio::io::sink()).await?;
        return Ok(None);
    }
    let mut body = vec![0; length];
    stream.read_exact(&mut body).await?;
    Ok(match kind {
        PULSE => Some(Record::Pulse { waiting: body == [1] }),
        DONE => Some(Record::Done),
        STOP => serde_json::from_slice(&body).ok().map(|notice: Notice| {
            let suspects =
                notice.suspects.into_iter().filter(|&index| index < parties).map(Party::at);
            Record::Stop(Error::new(notice.kind, suspects, notice.reason))
        }),
        _ => None,
    })
}

/// The terms in a connection's first record, if it is a hello.
pub async fn read_hello(stream: &mut (impl AsyncRead + Unpin)) -> Option<Terms> {
    let (kind, length) = (stream.read_u8().await.ok()?, stream.read_u32().await.ok()? as usize);
    let mut body = (kind == HELLO && length <= MAX_CONTROL).then(|| vec![0; length])?;
    stream.read_exact(&mut body).await.ok()?;
    serde_json::from_slice(&body).ok()
}
