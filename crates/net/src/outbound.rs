//! The connections that this party dials, and sends on.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use biprime_session::{Frame, Party, Transport};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpStream, lookup_host};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};
use tokio::time::timeout;

use crate::inbound::HANDSHAKE_TIME;
use crate::peers::Peers;
use crate::tls::{self, Pipe, Stream};
use crate::wire::{self, Record};

/// The longest that a live party of a small group stays silent.
const PULSE: Duration = Duration::from_millis(200);

/// The pause between calls to a party that is not there yet. Its own call cuts the pause short.
pub const REDIAL: Duration = Duration::from_millis(500);

/// For each of a host's addresses.
const CONNECT_TIME: Duration = Duration::from_secs(4);

/// What a connection is told to do.
pub enum Order {
    Send(Record),
    Close,
}

/// The queue of each other party's connection.
pub struct Queues(pub Vec<Option<UnboundedSender<Order>>>);

impl Queues {
    pub fn push(&self, to: Party, order: Order) {
        // A broken connection is reported by the side that no longer hears from it.
        self.0[to.index()].as_ref().inspect(|queue| drop(queue.send(order)));
    }
}

impl Transport for Queues {
    fn send(&self, to: Party, _: &str, frame: Frame) {
        self.push(to, Order::Send(Record::Frame(frame)));
    }
}

/// Dials `party` until it answers, and then sends until told to close.
pub async fn serve(party: Party, mut orders: UnboundedReceiver<Order>, peers: Arc<Peers>) {
    loop {
        let dialling = dial(party, &peers).await;
        let state = dialling.as_ref().map(drop).map_err(explain);
        peers.with(party, |peer| peer.dialled = state);
        peers.changed.notify_one();
        if let Ok(stream) = dialling {
            let closed = send(stream, &mut orders, &peers).await.is_ok();
            // A party that went before it ever called us may yet be started again.
            if closed || peers.with(party, |peer| peer.terms.is_some()) {
                return;
            }
        }
        drop(timeout(REDIAL, peers.came[party.index()].notified()).await);
    }
}

pub(crate) async fn dial(party: Party, peers: &Peers) -> io::Result<Stream> {
    let note = move |round_trip| peers.with(party, |peer| peer.round_trip = round_trip);
    let pipe = match (&peers.carried, &peers.tunnels) {
        (Some(carried), _) => carried.dial(party).await?,
        (_, Some(tunnels)) => tunnels.dial(party),
        _ => {
            let greet = |pipe, round_trip| {
                note(round_trip);
                greet(pipe, party, peers)
            };
            return call(&peers.config.member(party).address, greet).await;
        }
    };
    let start = Instant::now();
    let greeted = timeout(HANDSHAKE_TIME, greet(pipe, party, peers)).await?;
    // One round trip is the handshake, and one the welcome.
    note(start.elapsed() / 2);
    greeted.map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof | io::ErrorKind::BrokenPipe if peers.tunnels.is_some() => {
            io::Error::other("it is not at the relay")
        }
        _ => error,
    })
}

/// Tries each address of `host` until `greet` succeeds. That is given the time to connect too.
pub async fn call<T, F: Future<Output = io::Result<T>>>(
    host: &str,
    greet: impl Fn(Box<dyn Pipe>, Duration) -> F,
) -> io::Result<T> {
    let mut cause = io::Error::other("the host has no address");
    for address in timeout(HANDSHAKE_TIME, lookup_host(host)).await?? {
        let attempt = async {
            let start = Instant::now();
            let socket = timeout(CONNECT_TIME, TcpStream::connect(address)).await??;
            socket.set_nodelay(true)?;
            timeout(HANDSHAKE_TIME, greet(Box::new(socket), start.elapsed())).await?
        };
        match attempt.await {
            Ok(stream) => return Ok(stream),
            Err(error)
                if error.kind() == io::ErrorKind::ConnectionRefused
                    && cause.kind() != io::ErrorKind::Other => {}
            Err(error) => cause = error,
        }
    }
    Err(cause)
}

async fn greet(pipe: Box<dyn Pipe>, party: Party, peers: &Peers) -> io::Result<Stream> {
    let config = &peers.config;
    let mut stream = tls::connect(pipe, &config.key, config.member(party).key, tls::MESH).await?;
    // In TLS 1.3 the caller finishes before its own key is checked, so it waits for a word.
    if stream.read_u8().await? != wire::WELCOME {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    wire::write(&mut stream, &Record::Hello(config.terms.clone())).await?;
    stream.flush().await?;
    Ok(stream)
}

async fn send(
    mut stream: Stream,
    orders: &mut UnboundedReceiver<Order>,
    peers: &Peers,
) -> io::Result<()> {
    // Pulses grow with the square of the parties, and a relay carries them all.
    let pause = PULSE * (peers.config.members.len() / 4) as u32;
    let pause = pause.min(peers.config.timeout / 8).max(PULSE);
    loop {
        let record = match timeout(pause, orders.recv()).await {
            Ok(Some(Order::Send(Record::Frame(frame))))
                if frame.payload.len() > 1024 && peers.has_failed.load(Relaxed) =>
            {
                continue;
            }
            Ok(Some(Order::Send(record))) => record,
            Ok(Some(Order::Close) | None) => return stream.shutdown().await,
            Err(_) => Record::Pulse { waiting: !peers.inbox.awaited().is_empty() },
        };
        wire::write(&mut stream, &record).await?;
        stream.flush().await?;
    }
}

/// Whether the dialled side has proved its key, and refused ours.
pub fn is_denial(error: &io::Error) -> bool {
    let denial = rustls::Error::AlertReceived(rustls::AlertDescription::AccessDenied);
    error.get_ref().and_then(|inner| inner.downcast_ref()) == Some(&denial)
}

/// Why a call failed, for an operator.
pub fn explain(error: &io::Error) -> String {
    let tls_error = error.get_ref().and_then(|inner| inner.downcast_ref());
    match (tls_error, error.kind()) {
        (Some(rustls::Error::InvalidCertificate(_)), _) => {
            "it has another key than on its card".into()
        }
        _ if is_denial(error) => "our card is not in its group".into(),
        (Some(_), _) => "what answers there is no party of a ceremony".into(),
        (_, io::ErrorKind::AlreadyExists) => "another process has joined it as this party".into(),
        (_, io::ErrorKind::ConnectionRefused) => "nothing listens there".into(),
        (_, io::ErrorKind::TimedOut) => "no answer".into(),
        (_, io::ErrorKind::UnexpectedEof | io::ErrorKind::ConnectionReset) => "it hung up".into(),
        _ => error.to_string(),
    }
}
