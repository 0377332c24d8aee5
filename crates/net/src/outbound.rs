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
use tokio_rustls::client::TlsStream;

use crate::inbound::HANDSHAKE_TIME;
use crate::peers::Peers;
use crate::wire::{self, Record};
use crate::{Member, tls};

/// The longest that a live party stays silent.
const PULSE: Duration = Duration::from_millis(200);

/// The pause between calls to a party that is not there yet. Its own call cuts the pause short.
const REDIAL: Duration = Duration::from_millis(500);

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

pub(crate) async fn dial(party: Party, peers: &Peers) -> io::Result<TlsStream<TcpStream>> {
    let member = peers.config.member(party);
    let mut cause = io::Error::other("the host has no address");
    for address in lookup_host(&member.address).await? {
        let attempt = async {
            let start = Instant::now();
            let socket = timeout(CONNECT_TIME, TcpStream::connect(address)).await??;
            peers.with(party, |peer| peer.round_trip = start.elapsed());
            timeout(HANDSHAKE_TIME, greet(socket, member, peers)).await?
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

async fn greet(
    socket: TcpStream,
    member: &Member,
    peers: &Peers,
) -> io::Result<TlsStream<TcpStream>> {
    socket.set_nodelay(true)?;
    let mut stream =
        tls::connector(&peers.config.key, &member.key).connect(tls::any_name(), socket).await?;
    // In TLS 1.3 the caller finishes before its own key is checked, so it waits for a word.
    if stream.read_u8().await? != wire::WELCOME {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    wire::write(&mut stream, &Record::Hello(peers.config.terms.clone())).await?;
    stream.flush().await?;
    Ok(stream)
}

async fn send(
    mut stream: TlsStream<TcpStream>,
    orders: &mut UnboundedReceiver<Order>,
    peers: &Peers,
) -> io::Result<()> {
    loop {
        let record = match timeout(PULSE, orders.recv()).await {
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

/// Why a call failed, for an operator.
fn explain(error: &io::Error) -> String {
    let tls_error = error.get_ref().and_then(|inner| inner.downcast_ref());
    match (tls_error, error.kind()) {
        (Some(rustls::Error::InvalidCertificate(_)), _) => {
            "it has another key than on its card".into()
        }
        (Some(rustls::Error::AlertReceived(rustls::AlertDescription::AccessDenied)), _) => {
            "our card is not in its group".into()
        }
        (Some(_), _) => "what answers there is no party of a ceremony".into(),
        (_, io::ErrorKind::AlreadyExists) => "another process has joined it as this party".into(),
        (_, io::ErrorKind::ConnectionRefused) => "nothing listens there".into(),
        (_, io::ErrorKind::TimedOut) => "no answer".into(),
        (_, io::ErrorKind::UnexpectedEof | io::ErrorKind::ConnectionReset) => "it hung up".into(),
        _ => error.to_string(),
    }
}
