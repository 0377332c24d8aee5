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
pub const PULSE: u8 = 3;
pub const STOP: u8 = 4;
pub const DONE: u8 = 5;

/// The first byte that the dialled side sends, and in a mesh the only one.
pub const WELCOME: u8 = 1;
pub const SEAT_TAKEN: u8 = 2;
pub const TOO_LATE: u8 = 3;

pub enum Record {
    /// The first on every connection.
    Hello(Terms),
    Frame(Frame),
    /// A heartbeat: the sender is alive, and is or is not waiting for a message itself.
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

pub fn encode_notice(error: &Error) -> Vec<u8> {
    let suspects = error.suspects.iter().map(|party| party.index()).collect();
    let reason = error.message.chars().take(MAX_REASON).collect();
    serde_json::to_vec(&Notice { kind: error.kind, suspects, reason }).expect("this is plain data")
}

pub fn decode_notice(body: &[u8], parties: usize) -> Option<Error> {
    let notice: Notice = serde_json::from_slice(body).ok()?;
    let suspects = notice.suspects.into_iter().filter(|&index| index < parties).map(Party::at);
    Some(Error::new(notice.kind, suspects, notice.reason))
}

/// What comes before a body of `length` bytes.
pub fn header(kind: u8, length: usize) -> io::Result<Vec<u8>> {
    let length = u32::try_from(length).map_err(io::Error::other)?;
    Ok([&[kind][..], &length.to_be_bytes()].concat())
}

pub async fn write(stream: &mut (impl AsyncWrite + Unpin), record: &Record) -> io::Result<()> {
    let (kind, head, tail): (u8, Vec<u8>, &[u8]) = match record {
        Record::Hello(terms) => (HELLO, terms.encode(), &[]),
        Record::Frame(frame) => {
            (FRAME, [&frame.tag[..], &frame.round.to_be_bytes()].concat(), &frame.payload)
        }
        Record::Pulse { waiting } => (PULSE, vec![u8::from(*waiting)], &[]),
        Record::Done => (DONE, Vec::new(), &[]),
        Record::Stop(error) => (STOP, encode_notice(error), &[]),
    };
    stream.write_all(&[header(kind, head.len() + tail.len())?, head].concat()).await?;
    stream.write_all(tail).await
}

/// The next record, or nothing for one that is oversized or makes no sense. Those are passed over
/// without being stored. `heard` is called as bytes come, since a long record takes its time.
pub async fn read(
    stream: &mut (impl AsyncRead + Unpin),
    parties: usize,
    heard: impl Fn(),
) -> io::Result<Option<Record>> {
    let kind = stream.read_u8().await?;
    let length = stream.read_u32().await? as usize;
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
        return Ok(Some(Record::Frame(Frame { tag, round, payload: payload.into() })));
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
        STOP => decode_notice(&body, parties).map(Record::Stop),
        _ => None,
    })
}

/// The terms in a connection's first record, if it is a hello.
pub async fn read_hello(stream: &mut (impl AsyncRead + Unpin)) -> Option<Terms> {
    let kind = stream.read_u8().await.ok()?;
    let length = stream.read_u32().await.ok()? as usize;
    let mut body = (kind == HELLO && length <= MAX_CONTROL).then(|| vec![0; length])?;
    stream.read_exact(&mut body).await.ok()?;
    serde_json::from_slice(&body).ok()
}

/// How many records that make sense `stream` holds after its hello. This is the fuzzer's way in.
pub fn count_records(mut stream: &[u8], parties: usize) -> usize {
    let counting = async {
        let mut count = usize::from(read_hello(&mut stream).await.is_some());
        while let Ok(record) = read(&mut stream, parties, || ()).await {
            count += usize::from(record.is_some());
        }
        count
    };
    tokio::runtime::Builder::new_current_thread().build().map_or(0, |one| one.block_on(counting))
}
