//! Dialling a host, and saying why that failed, for a party of a mesh and of a star alike.

use std::io;
use std::time::{Duration, Instant};

use tokio::net::{TcpStream, lookup_host};
use tokio::time::timeout;

use crate::tls::{HANDSHAKE_TIME, Pipe};

/// The pause between calls to a party that is not there yet. Its own call cuts the pause short.
pub const REDIAL: Duration = Duration::from_millis(500);

/// For each of a host's addresses.
const CONNECT_TIME: Duration = Duration::from_secs(4);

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
