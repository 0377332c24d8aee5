//! The connections that this party dials, and sends on.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use biprime_session::{Frame, Party, Transport};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};
use tokio::time::timeout;

use crate::dialling::{REDIAL, call, explain};
use crate::medium::Medium;
use crate::peers::Peers;
use crate::tls::{self, HANDSHAKE_TIME, Pipe, Stream};
use crate::wire::{self, Record};

/// The pause between heartbeats: the longest that a live party of a small group stays silent.
const PULSE_PAUSE: Duration = Duration::from_millis(200);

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
pub async fn serve(
    party: Party,
    mut orders: UnboundedReceiver<Order>,
    medium: Arc<Medium>,
    peers: Arc<Peers>,
) {
    loop {
        let dialling = dial(party, &medium, &peers).await;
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
        drop(timeout(REDIAL, peers.has_called[party.index()].notified()).await);
    }
}

/// One attempt to connect to `party`, up to our hello.
pub async fn dial(party: Party, medium: &Medium, peers: &Peers) -> io::Result<Stream> {
    let note_round_trip = move |round_trip| peers.with(party, |peer| peer.round_trip = round_trip);
    let pipe = match medium {
        Medium::Carrier(pipes) => pipes.dial(party).await?,
        Medium::Relay(tunnels) => tunnels.dial(party),
        Medium::Sockets => {
            let greet = |pipe, round_trip| {
                note_round_trip(round_trip);
                greet(pipe, party, peers)
            };
            return call(&peers.config.member(party).address, greet).await;
        }
    };
    let start = Instant::now();
    let greeted = timeout(HANDSHAKE_TIME, greet(pipe, party, peers)).await?;
    // One round trip is the handshake, and one the welcome.
    note_round_trip(start.elapsed() / 2);
    let is_relayed = matches!(medium, Medium::Relay(_));
    greeted.map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof | io::ErrorKind::BrokenPipe if is_relayed => {
            io::Error::other("it is not at the relay")
        }
        _ => error,
    })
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
    let pause = PULSE_PAUSE * (peers.config.members.len() / 4) as u32;
    let pause = pause.min(peers.config.timeout / 8).max(PULSE_PAUSE);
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
