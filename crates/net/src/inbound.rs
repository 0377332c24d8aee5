//! The connections that others dial. Nothing a stranger does here reaches the session.

use std::collections::VecDeque;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::{Duration, Instant};

use biprime_session::{Error, ErrorKind, Party};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, lookup_host};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use crate::Config;
use crate::peers::Peers;
use crate::tls::{Pipe, Stream};
use crate::wire::{self, Record};

/// The time that a caller has to prove who it is.
pub const HANDSHAKE_TIME: Duration = Duration::from_secs(10);

/// Callers that have yet to prove it. The oldest makes room, so idle ones keep nobody out.
pub const MAX_HANDSHAKES: usize = 128;

/// The most memory that one party's messages may take before their steps want them.
pub const MAX_BACKLOG: usize = 256 << 20;

/// Listens at every address that this party's host has here.
pub async fn listen(config: &Config) -> Result<Vec<TcpListener>, Error> {
    let address = config.listen.as_ref().unwrap_or(&config.member(config.me).address);
    listen_at(address, config.listen.is_none()).await
}

/// Listens at every address of a host. If it `is_published`, other machines will dial it.
pub async fn listen_at(address: &str, is_published: bool) -> Result<Vec<TcpListener>, Error> {
    let failed = |cause: io::Error| {
        let advice = match cause.kind() {
            io::ErrorKind::AddrInUse => "is this party running already?",
            _ => "behind NAT, give a local address with --listen, such as 0.0.0.0 and the port",
        };
        Error::new(ErrorKind::Unable, [], format!("cannot listen at {address}: {cause}; {advice}"))
    };
    let mut addresses: Vec<SocketAddr> = lookup_host(address).await.map_err(failed)?.collect();
    // Debian gives the machine's own name a loopback address, where nobody else could call.
    let is_public_name =
        address.parse::<SocketAddr>().is_err() && !address.starts_with("localhost");
    if is_public_name && is_published && addresses.iter().all(|a| a.ip().is_loopback()) {
        addresses.iter_mut().for_each(|address| address.set_ip(Ipv4Addr::UNSPECIFIED.into()));
    }
    addresses.sort();
    addresses.dedup();
    let mut listeners = Vec::new();
    let mut cause = io::ErrorKind::AddrNotAvailable.into();
    for address in addresses {
        match TcpListener::bind(address).await {
            Ok(listener) => listeners.push(listener),
            Err(error) if error.kind() == io::ErrorKind::AddrInUse => return Err(failed(error)),
            Err(error) => cause = error,
        }
    }
    if listeners.is_empty() { Err(failed(cause)) } else { Ok(listeners) }
}

/// Takes a mesh's calls for as long as the runtime lives.
pub async fn accept(listener: TcpListener, peers: Arc<Peers>) {
    take_calls(listener, MAX_HANDSHAKES, |pipe| answer(pipe, peers.clone())).await;
}

/// Lets `answer` deal with each call, for a limited time and with at most `most` at once.
pub async fn take_calls<F: Future<Output = Option<()>> + Send + 'static>(
    listener: TcpListener,
    most: usize,
    answer: impl Fn(Box<dyn Pipe>) -> F,
) {
    let mut handshakes: VecDeque<JoinHandle<_>> = VecDeque::new();
    loop {
        let Ok((socket, _)) = listener.accept().await else {
            // Out of descriptors, most likely; handshakes that time out will free some.
            sleep(Duration::from_millis(50)).await;
            continue;
        };
        _ = socket.set_nodelay(true);
        handshakes.retain(|handshake| !handshake.is_finished());
        if handshakes.len() >= most {
            handshakes.pop_front().inspect(JoinHandle::abort);
        }
        handshakes.push_back(tokio::spawn(timeout(HANDSHAKE_TIME, answer(Box::new(socket)))));
    }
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
        peer.terms.is_none().then(|| (peer.terms, peer.last_heard) = (Some(terms), Instant::now()))
    });
    peers.came[party.index()].notify_one();
    peers.changed.notify_one();
    seated.map(|()| drop(tokio::spawn(receive(party, stream, peers))))
}

/// Reads whatever the session is doing, so a sender is never held up.
async fn receive(party: Party, mut stream: Stream, peers: Arc<Peers>) {
    let heard = || peers.with(party, |peer| peer.last_heard = Instant::now());
    loop {
        match wire::read(&mut stream, peers.config.members.len(), heard).await {
            Ok(Some(Record::Frame(frame)))
                if peers.inbox.backlog(party) + frame.payload.len() > MAX_BACKLOG =>
            {
                return peers.blame(
                    party,
                    ErrorKind::Cheated,
                    "sends far more than the protocol asks for",
                );
            }
            Ok(Some(Record::Frame(frame))) => peers.inbox.deliver(party, frame),
            Ok(Some(Record::Pulse { waiting })) => peers.with(party, |peer| peer.waiting = waiting),
            Ok(Some(Record::Stop(error))) => {
                return peers
                    .end(party, error.reported_by(party, &peers.config.member(party).name));
            }
            Ok(Some(Record::Done)) => {
                let message = format!("{} finished early", peers.config.member(party).name);
                return peers.end(party, Error::new(ErrorKind::Absent, [party], message));
            }
            Ok(Some(Record::Hello(_)) | None) => {}
            Err(_) => {
                return peers.blame(party, ErrorKind::Absent, "is gone: the connection was lost");
            }
        }
    }
}
