//! The connections that others dial. Nothing reaches the session before its sender has proved
//! a member's key.

use std::sync::Arc;
use std::time::Instant;

use biprime_session::{Error, ErrorKind, Party};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpListener;
use tokio::time::timeout;

use crate::Config;
use crate::listening::{MAX_HANDSHAKES, listen_at, take_calls};
use crate::peers::Peers;
use crate::tls::{HANDSHAKE_TIME, Pipe, Stream};
use crate::wire::{self, Record};

/// The most memory that one party's messages may take before their steps want them.
pub const MAX_BACKLOG: usize = 256 << 20;

/// Listens at every address that this party's host has here.
pub async fn listen(config: &Config) -> Result<Vec<TcpListener>, Error> {
    let address = config.listen.as_ref().unwrap_or(&config.member(config.me).address);
    listen_at(address, config.listen.is_none()).await
}

/// Takes a mesh's calls for as long as the runtime lives.
pub async fn accept(listener: TcpListener, peers: Arc<Peers>) {
    take_calls(listener, MAX_HANDSHAKES, |pipe| answer(pipe, peers.clone())).await;
}

/// Finds out which member is calling, and has it seated.
pub async fn answer(pipe: Box<dyn Pipe>, peers: Arc<Peers>) -> Option<()> {
    let (party, stream) = peers.acceptor.identify(pipe).await?;
    // From here on only the same member's next call can push it out.
    let seating = tokio::spawn(timeout(HANDSHAKE_TIME, seat(party, stream, peers.clone())));
    peers.with(party, |peer| peer.seating.replace(seating.abort_handle())).map(|last| last.abort())
}

/// Seats a member whose seat is free.
async fn seat(party: Party, mut stream: Stream, peers: Arc<Peers>) -> Option<()> {
    let is_free = peers.with(party, |peer| peer.terms.is_none());
    stream.write_u8(if is_free { wire::WELCOME } else { wire::SEAT_TAKEN }).await.ok()?;
    stream.flush().await.ok()?;
    if !is_free {
        return None;
    }

    // The seat is taken only now, so a caller that gave up before the welcome may try again.
    let terms = wire::read_hello(&mut stream).await?;
    let seated = peers.with(party, |peer| {
        peer.terms.is_none().then(|| {
            peer.terms = Some(terms);
            peer.last_heard = Instant::now();
        })
    });
    peers.has_called[party.index()].notify_one();
    peers.changed.notify_one();
    seated.map(|()| drop(tokio::spawn(receive(party, stream, peers))))
}

/// Reads whatever the session is doing, so a sender is never held up.
async fn receive(party: Party, mut stream: Stream, peers: Arc<Peers>) {
    let name = &peers.config.member(party).name;
    let heard = || peers.with(party, |peer| peer.last_heard = Instant::now());
    loop {
        match wire::read(&mut stream, peers.config.members.len(), heard).await {
            Ok(Some(Record::Frame(frame)))
                if peers.inbox.backlog(party) + frame.payload.len() > MAX_BACKLOG =>
            {
                let did = "sends far more than the protocol asks for";
                return peers.blame(party, ErrorKind::Cheated, did);
            }
            Ok(Some(Record::Frame(frame))) => peers.inbox.deliver(party, frame),
            Ok(Some(Record::Pulse { waiting })) => peers.with(party, |peer| peer.waiting = waiting),
            Ok(Some(Record::Stop(error))) => {
                return peers.end(party, error.reported_by(party, name));
            }
            Ok(Some(Record::Done)) => {
                let message = format!("{name} finished early");
                return peers.end(party, Error::new(ErrorKind::Absent, [party], message));
            }
            Ok(Some(Record::Hello(_)) | None) => {}
            Err(_) => {
                return peers.blame(party, ErrorKind::Absent, "is gone: the connection was lost");
            }
        }
    }
}
