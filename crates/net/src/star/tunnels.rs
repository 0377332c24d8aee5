//! The pipes of a mesh, cut into parcels for a relay. TLS runs inside them from end to end, so
//! nothing here needs to be believed.
//!
//! A parcel is a party's key, whether the sender dialled the tunnel, the tunnel's number among
//! those of its dialler, and data. One without data closes the tunnel.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use biprime_session::{Error, ErrorKind, Party, Result};
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream, ReadHalf, WriteHalf, duplex, split};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::{Semaphore, watch};
use tokio::time::timeout;

use super::forwarding::{MAX_IN_FLIGHT, MAX_PARCEL};
use super::link::{GONE, Link, Loss, Outbox, PARCEL, RECEIPT, RELAYING};
use super::{SpokeConfig, spoke};
use crate::peers::Peers;
use crate::tasks::Task;
use crate::tls::{HANDSHAKE_TIME, Pipe};
use crate::{Config, Member, inbound};

/// The bytes that a tunnel buffers each way.
const BUFFER: usize = 64 << 10;

/// Joins `relay`, and returns the tunnels and the peers of a mesh that goes through it.
pub async fn join_relay(
    relay: Member,
    config: Config,
    on_waiting: impl Fn(String),
) -> Result<(Tunnels, Arc<Peers>)> {
    let Config { key, timeout, interrupt, .. } = config.clone();
    let spoke = SpokeConfig { coordinator: relay, key, timeout, interrupt };
    let (mut link, ()) = spoke::join(&spoke, RELAYING, on_waiting, |_| Ok(())).await?;

    let window = (MAX_IN_FLIGHT / config.others().count().max(1)).max(1);
    let route = |member: &Member| Route {
        key: *member.key.as_bytes(),
        outbox: link.outbox.clone(),
        credit: Arc::new(Semaphore::new(window)),
    };
    let (dialled, newly_dialled) = unbounded_channel();
    let tunnels = Tunnels {
        routes: config.members.iter().map(route).collect(),
        outbox: link.outbox.clone(),
        count: AtomicU32::new(0),
        sending: watch::Sender::new(()),
        dialled,
    };
    let peers = Arc::new(Peers::new(config));

    let routes = tunnels.routes.clone();
    let pairs = routes.iter().map(|_| TunnelPair::default()).collect();
    let mut demultiplexer =
        Demultiplexer { peers: peers.clone(), routes, window, pairs, newly_dialled };
    tokio::spawn(async move {
        let Err(loss) = demultiplexer.run(&mut link).await;
        // Before the tunnels close, or their parties would get the blame.
        let error =
            Error::new(ErrorKind::Absent, [], spoke::lost(&spoke.coordinator, loss).message);
        demultiplexer
            .peers
            .config
            .others()
            .for_each(|party| demultiplexer.peers.end(party, error.clone()));
    });
    Ok((tunnels, peers))
}

/// A mesh's way to dial through the relay.
pub struct Tunnels {
    routes: Vec<Route>,
    outbox: Outbox,
    count: AtomicU32,
    /// Each dialled tunnel watches it for as long as it has anything to send.
    sending: watch::Sender<()>,
    dialled: UnboundedSender<(Party, Tunnel)>,
}

impl Tunnels {
    /// A new pipe to `party`, which takes the place of the last.
    pub fn dial(&self, party: Party) -> Box<dyn Pipe> {
        let number = self.count.fetch_add(1, Relaxed);
        let (ours, theirs) = duplex(BUFFER);
        let (reader, writer) = split(ours);
        let route = self.routes[party.index()].clone();
        let sending = self.sending.subscribe();
        let _sender = Task::spawn(async move {
            route.send(true, number, reader).await;
            drop(sending);
        });
        // The mesh reads only a handshake here, so more than a buffer's worth would block all.
        drop(self.dialled.send((party, Tunnel { number, writer, room: BUFFER, _sender })));
        Box::new(theirs)
    }

    /// Waits until the dialled pipes are closed, and their data is queued for the relay.
    pub async fn flush(&self) {
        self.sending.closed().await;
    }

    /// Takes leave, and waits until the relay has read it and so all before it.
    pub async fn leave(&self) {
        self.outbox.finish(None);
        self.dialled.closed().await;
    }
}

/// The way to one party.
#[derive(Clone)]
struct Route {
    key: [u8; 32],
    outbox: Outbox,
    /// The parcels that may be sent without a receipt. A slow party holds up only its own route.
    credit: Arc<Semaphore>,
}

impl Route {
    /// Sends what the mesh writes into a tunnel.
    async fn send(self, is_dialler: bool, number: u32, mut reader: ReadHalf<DuplexStream>) {
        let mut parcel = [&self.key[..], &[is_dialler.into()], &number.to_be_bytes()].concat();
        let head = parcel.len();
        parcel.resize(MAX_PARCEL, 0);
        loop {
            let count = reader.read(&mut parcel[head..]).await.unwrap_or(0);
            let Ok(credit) = self.credit.acquire().await else { return };
            credit.forget();
            self.outbox.send(PARCEL, parcel[..head + count].to_vec());
            if count == 0 {
                return;
            }
        }
    }
}

/// Our end of a pipe. Dropping it closes the pipe both ways.
struct Tunnel {
    number: u32,
    writer: WriteHalf<DuplexStream>,
    /// The bytes that may still come.
    room: usize,
    _sender: Task,
}

/// The tunnels with one party.
#[derive(Default)]
struct TunnelPair {
    dialled: Option<Tunnel>,
    answered: Option<Tunnel>,
    /// The number of its latest call. Only a higher one opens a tunnel.
    last_call: Option<u32>,
}

/// Puts what comes from the relay into its tunnels.
struct Demultiplexer {
    peers: Arc<Peers>,
    routes: Vec<Route>,
    /// The credit of a route with no parcel in flight.
    window: usize,
    pairs: Vec<TunnelPair>,
    /// The tunnels that the mesh has dialled, until they are put among the `pairs`.
    newly_dialled: UnboundedReceiver<(Party, Tunnel)>,
}

impl Demultiplexer {
    async fn run(&mut self, link: &mut Link) -> std::result::Result<Infallible, Loss> {
        loop {
            let (kind, body) = link.read(&[PARCEL, RECEIPT, GONE], MAX_PARCEL).await?;
            while let Ok((party, tunnel)) = self.newly_dialled.try_recv() {
                self.pairs[party.index()].dialled = Some(tunnel);
            }
            let (key, rest) = body.split_first_chunk().ok_or_else(Loss::malformed)?;
            let Some(party) = self.peers.acceptor.party(key) else { continue };
            let credit = &self.routes[party.index()].credit;
            match kind {
                RECEIPT if credit.available_permits() < self.window => credit.add_permits(1),
                RECEIPT => return Err(Loss::malformed()),
                GONE => self.pairs[party.index()] = TunnelPair::default(),
                _ => _ = self.deliver(party.index(), rest).await,
            }
        }
    }

    /// A parcel that belongs to no tunnel is passed over.
    async fn deliver(&mut self, from: usize, parcel: &[u8]) -> Option<()> {
        let (&[is_dialler, number @ ..], data) = parcel.split_first_chunk::<5>()?;
        let is_dialler = is_dialler == 1;
        let number = u32::from_be_bytes(number);
        let pair = &mut self.pairs[from];
        if is_dialler && pair.last_call < Some(number) {
            let (ours, theirs) = duplex(BUFFER);
            let (reader, writer) = split(ours);
            let _sender = Task::spawn(self.routes[from].clone().send(false, number, reader));
            pair.answered = Some(Tunnel { number, writer, room: usize::MAX, _sender });
            pair.last_call = Some(number);
            let answer = inbound::answer(Box::new(theirs), self.peers.clone());
            tokio::spawn(timeout(HANDSHAKE_TIME, answer));
        }
        let end = if is_dialler { &mut pair.answered } else { &mut pair.dialled };
        let tunnel = end.as_mut().filter(|tunnel| tunnel.number == number)?;
        if (1..=tunnel.room).contains(&data.len()) {
            tunnel.room -= data.len();
            tunnel.writer.write_all(data).await.ok()
        } else {
            end.take().map(drop)
        }
    }
}
