//! The pipes of a mesh over a carrier that the user brings. TLS runs inside them from end to end,
//! so the carrier is trusted with nothing.
//!
//! A parcel is a kind, the number that the dialler gave its pipe, and data. One without data that
//! does not open a pipe closes it.

use std::collections::HashMap;
use std::io;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{SystemTime, UNIX_EPOCH};

use biprime_session::{Party, lock};
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream, WriteHalf, duplex, split};
use tokio::sync::watch;
use tokio::task::{JoinHandle, spawn_blocking};
use tokio::time::timeout;

use crate::Carrier;
use crate::inbound;
use crate::peers::Peers;
use crate::tasks::{TICK, Task, unable};
use crate::tls::HANDSHAKE_TIME;
use crate::tls::Pipe;

const OPEN: u8 = 0;
const FROM_DIALLER: u8 = 1;
const TO_DIALLER: u8 = 2;

/// The bytes of a kind and a number.
const HEADER: usize = 9;

/// The longest parcel.
const MAX_PARCEL: usize = 1 << 16;

/// A mesh's way to dial and be dialled over a carrier.
pub struct CarrierPipes {
    carrier: Arc<dyn Carrier>,
    /// For each party, the pipe that we dialled (true) and the one that it did.
    ends: Mutex<HashMap<(Party, bool), Arc<PipeEnd>>>,
    /// It starts at the time, so that what is left of an earlier run fits no pipe.
    next_number: AtomicU64,
    /// Each dialled pipe watches it for as long as it has anything to send.
    sending: watch::Sender<()>,
    has_left: AtomicBool,
    demultiplexer: Mutex<Option<JoinHandle<()>>>,
}

/// Our end of a pipe.
struct PipeEnd {
    number: [u8; 8],
    writer: tokio::sync::Mutex<WriteHalf<DuplexStream>>,
    _sender: Task,
}

impl CarrierPipes {
    /// Begins to receive from `carrier`, and to answer the calls of `peers`.
    pub fn start(carrier: Arc<dyn Carrier>, peers: Arc<Peers>) -> Arc<Self> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let pipes = Arc::new(Self {
            carrier,
            ends: Mutex::default(),
            next_number: AtomicU64::new(now.as_nanos() as u64),
            sending: watch::Sender::new(()),
            has_left: AtomicBool::new(false),
            demultiplexer: Mutex::default(),
        });
        *lock(&pipes.demultiplexer) = Some(tokio::spawn(pipes.clone().demultiplex(peers)));
        pipes
    }

    pub async fn dial(&self, party: Party) -> io::Result<Box<dyn Pipe>> {
        let number = self.next_number.fetch_add(1, Relaxed).to_be_bytes();
        send(&self.carrier, party, [&[OPEN][..], &number].concat()).await?;
        Ok(self.open(party, true, number))
    }

    /// Lets what was written go out, and stops receiving.
    pub async fn leave(&self) {
        self.sending.closed().await;
        self.has_left.store(true, Relaxed);
        let demultiplexer = lock(&self.demultiplexer).take();
        futures_util::future::OptionFuture::from(demultiplexer).await;
    }

    fn open(&self, party: Party, is_dialler: bool, number: [u8; 8]) -> Box<dyn Pipe> {
        let (ours, theirs) = duplex(MAX_PARCEL);
        let (mut reader, writer) = split(ours);
        let carrier = self.carrier.clone();
        let watch = is_dialler.then(|| self.sending.subscribe());
        let _sender = Task::spawn(async move {
            let _watch = watch;
            let mut parcel = vec![0; MAX_PARCEL];
            parcel[0] = if is_dialler { FROM_DIALLER } else { TO_DIALLER };
            parcel[1..HEADER].copy_from_slice(&number);
            loop {
                let count = reader.read(&mut parcel[HEADER..]).await.unwrap_or(0);
                let sent = send(&carrier, party, parcel[..HEADER + count].to_vec()).await;
                if sent.is_err() || count == 0 {
                    return;
                }
            }
        });
        let end = PipeEnd { number, writer: writer.into(), _sender };
        lock(&self.ends).insert((party, is_dialler), end.into());
        Box::new(theirs)
    }

    /// Puts each parcel that comes into its pipe.
    async fn demultiplex(self: Arc<Self>, peers: Arc<Peers>) {
        while !self.has_left.load(Relaxed) {
            let carrier = self.carrier.clone();
            let received = spawn_blocking(move || carrier.receive(TICK)).await;
            match received.unwrap_or_else(|panic| Err(panic.into())) {
                Ok(Some((from, parcel))) => _ = self.deliver(&peers, from, &parcel).await,
                Ok(None) => {}
                Err(cause) => {
                    let error = unable("our transport has failed", cause);
                    return peers.config.others().for_each(|party| peers.end(party, error.clone()));
                }
            }
        }
    }

    /// A parcel that belongs to no pipe is passed over.
    async fn deliver(&self, peers: &Arc<Peers>, from: Party, parcel: &[u8]) -> Option<()> {
        let (&[kind, number @ ..], data) = parcel.split_first_chunk::<HEADER>()?;
        peers.config.others().find(|&party| party == from)?;
        if kind == OPEN {
            peers.with(from, |peer| peer.terms.is_none()).then_some(())?;
            let answer = inbound::answer(self.open(from, false, number), peers.clone());
            tokio::spawn(timeout(HANDSHAKE_TIME, answer));
            return Some(());
        }
        let end = lock(&self.ends).get(&(from, kind == TO_DIALLER)).cloned();
        let end = end.filter(|end| end.number == number)?;
        let mut writer = end.writer.lock().await;
        if data.is_empty() { writer.shutdown().await } else { writer.write_all(data).await }.ok()
    }
}

async fn send(carrier: &Arc<dyn Carrier>, to: Party, parcel: Vec<u8>) -> io::Result<()> {
    let carrier = carrier.clone();
    spawn_blocking(move || carrier.send(to, &parcel)).await?
}
