//! Binding sockets and taking calls, for a party of a mesh and for a coordinator alike.

use std::collections::VecDeque;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use biprime_session::{Advice, Error, ErrorKind};
use tokio::net::{TcpListener, lookup_host};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use crate::tls::{HANDSHAKE_TIME, Pipe};

/// Callers that have yet to prove their keys. The oldest makes room, so idle ones keep nobody out.
pub const MAX_HANDSHAKES: usize = 128;

/// Listens at every address of a host. If it `is_published`, other machines will dial it.
pub async fn listen_at(address: &str, is_published: bool) -> Result<Vec<TcpListener>, Error> {
    let failed = |cause| cannot_listen(address, cause);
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

/// The error for an `address` that cannot be bound, with its likely remedy.
pub fn cannot_listen(address: &str, cause: io::Error) -> Error {
    let message = format!("cannot listen at {address}: {cause}");
    if cause.kind() == io::ErrorKind::AddrInUse {
        let message = format!("{message}; is this party running already?");
        return Error::new(ErrorKind::Unable, [], message);
    }
    Error::new(ErrorKind::Unable, [], message).caused_by(Advice {
        text: "behind NAT, give a local address such as 0.0.0.0 and the port",
        settings: vec!["listen".into()],
    })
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
