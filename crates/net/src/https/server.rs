//! Listening, with a limit on everything that a caller can make the server hold.

use std::collections::{HashMap, VecDeque};
use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use biprime_session::{Error, SigningKey, VerifyingKey, lock};
use futures_util::future::select;
use http_body_util::Full;
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue, RETRY_AFTER};
use hyper::server::conn::{http1, http2};
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio::sync::Semaphore;
use tokio::task::AbortHandle;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use super::socket::Socket;
use super::{BODY_LIMIT, Call, Reply, STREAMS, read_body, tls};
use crate::listening::cannot_listen;
use crate::tasks::{self, unable};
use crate::tls::Wrapping;

/// Callers that are not known yet, on each listener. One more pushes out the oldest.
const MAX_UNAUTHENTICATED: usize = 128;
const MAX_CONNECTIONS: usize = 640;
const CONNECTIONS_FOR_CLIENT: usize = 128;
const REQUESTS_FOR_CLIENT: usize = 512;

/// For a handshake, for a request's head, for each MiB of its body, and for an answer to a ping.
const PATIENCE: Duration = Duration::from_secs(10);
const ANSWER_TIME: Duration = Duration::from_secs(60);

/// What a [`Server`] serves.
pub trait Application: Send + Sync + 'static {
    /// The most bytes in a request's body.
    const BODY_LIMIT: usize = BODY_LIMIT;

    /// Whether the holder of `key` may connect.
    fn admits(&self, key: &VerifyingKey) -> bool;

    /// The answer to one request.
    fn answer(&self, call: Call) -> impl Future<Output = Reply> + Send;

    /// Is told the status of every answer, and nothing for a connection that is turned away.
    fn note(&self, caller: Option<&VerifyingKey>, status: Option<u16>);
}

/// Serves until it is dropped.
pub struct Server {
    runtime: Option<Runtime>,
    listeners: Vec<AbortHandle>,
    /// One permit for each request that may be under way. All are free when none is.
    requests: Arc<Semaphore>,
    addresses: Vec<SocketAddr>,
}

struct Shared<A> {
    application: Arc<A>,
    acceptor: TlsAcceptor,
    connections: Semaphore,
    requests: Arc<Semaphore>,
    /// By each client's key.
    quotas: Mutex<HashMap<[u8; 32], Arc<Quota>>>,
}

/// What one client may have at once.
struct Quota {
    connections: Semaphore,
    requests: Semaphore,
}

impl Server {
    const MAX_REQUESTS: u32 = 4096;

    /// Listens at `address` with TLS, and at `plain` without. An error names the address.
    pub fn start<A: Application>(
        key: &SigningKey,
        address: &str,
        plain: Option<&str>,
        application: Arc<A>,
    ) -> Result<Self, Error> {
        let runtime = tasks::runtime()?;
        let admitter = application.clone();
        let requests = Arc::new(Semaphore::new(Self::MAX_REQUESTS as usize));
        let shared = Arc::new(Shared {
            application,
            acceptor: tls::acceptor(key, move |key| admitter.admits(key)),
            connections: Semaphore::new(MAX_CONNECTIONS),
            requests: requests.clone(),
            quotas: Mutex::default(),
        });
        let handle = runtime.handle().clone();
        let mut server =
            Self { runtime: Some(runtime), listeners: Vec::new(), requests, addresses: Vec::new() };
        let _context = handle.enter();
        server.listen(address, &shared, false).map_err(|cause| cannot_listen(address, cause))?;
        if let Some(plain) = plain {
            let failed = |cause| unable(&format!("cannot listen at {plain}"), cause);
            server.listen(plain, &shared, true).map_err(failed)?;
        }
        Ok(server)
    }

    /// Begins to take calls at `address`. The caller has entered the server's runtime.
    fn listen<A: Application>(
        &mut self,
        address: &str,
        shared: &Arc<Shared<A>>,
        is_plain: bool,
    ) -> io::Result<()> {
        let listener = std::net::TcpListener::bind(address)?;
        listener.set_nonblocking(true)?;
        self.addresses.push(listener.local_addr()?);
        let accepting = accept(TcpListener::from_std(listener)?, shared.clone(), is_plain);
        self.listeners.push(tokio::spawn(accepting).abort_handle());
        Ok(())
    }

    /// Where it listens with TLS, and then without.
    pub fn addresses(&self) -> &[SocketAddr] {
        &self.addresses
    }
}

impl Drop for Server {
    /// Takes no new requests, and gives those under way two seconds.
    fn drop(&mut self) {
        self.listeners.iter().for_each(AbortHandle::abort);
        let Some(runtime) = self.runtime.take() else { return };
        let requests = self.requests.clone();
        let (done, finished) = std::sync::mpsc::channel();
        runtime.spawn(async move {
            let _all = requests.acquire_many(Self::MAX_REQUESTS).await;
            // The last answers have yet to reach their sockets.
            sleep(Duration::from_millis(20)).await;
            _ = done.send(());
        });
        _ = finished.recv_timeout(Duration::from_secs(2));
        runtime.shutdown_background();
    }
}

async fn accept<A: Application>(listener: TcpListener, shared: Arc<Shared<A>>, is_plain: bool) {
    let mut unauthenticated = VecDeque::<AbortHandle>::new();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // Most likely there are no file descriptors left.
            sleep(Duration::from_millis(50)).await;
            continue;
        };
        _ = stream.set_nodelay(true);
        unauthenticated.retain(|task| !task.is_finished());
        if unauthenticated.len() == MAX_UNAUTHENTICATED {
            unauthenticated.pop_front().inspect(|oldest| oldest.abort());
        }
        let shared = shared.clone();
        let task = match is_plain {
            true => tokio::spawn(serve(Socket(stream), shared, None, false)),
            false => tokio::spawn(authenticate(stream, shared)),
        };
        unauthenticated.push_back(task.abort_handle());
    }
}

async fn authenticate<A: Application>(stream: TcpStream, shared: Arc<Shared<A>>) {
    let stream =
        timeout(PATIENCE, shared.acceptor.accept(Socket(stream))).await.ok().and_then(Result::ok);
    let known = stream.and_then(|stream| {
        let certificate = stream.get_ref().1.peer_certificates()?.first()?;
        Some((Wrapping::Certificate.key(certificate)?, stream))
    });
    let Some((caller, stream)) = known else { return shared.application.note(None, None) };
    tokio::spawn(async move {
        let quota = shared.quota(&caller);
        let own = quota.connections.try_acquire().ok();
        let Some(_permits) = own.zip(shared.connections.try_acquire().ok()) else {
            return shared.application.note(Some(&caller), None);
        };
        let is_http_2 = stream.get_ref().1.alpn_protocol() == Some(tls::HTTP_2);
        let until_revoked = async {
            while shared.application.admits(&caller) {
                sleep(PATIENCE).await;
            }
        };
        let serving = serve(stream, shared.clone(), Some(caller), is_http_2);
        select(pin!(serving), pin!(until_revoked)).await;
    });
}

async fn serve<A: Application>(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    shared: Arc<Shared<A>>,
    caller: Option<VerifyingKey>,
    is_http_2: bool,
) {
    let service = service_fn(move |request| {
        let shared = shared.clone();
        async move {
            let reply = shared.answer(caller, request).await;
            shared.application.note(caller.as_ref(), Some(reply.status));
            Ok::<_, Infallible>(response(reply))
        }
    });
    // A connection that ends badly is the caller's business.
    _ = if is_http_2 {
        let mut builder = http2::Builder::new(TokioExecutor::new());
        builder.timer(TokioTimer::new()).max_concurrent_streams(STREAMS);
        builder.keep_alive_interval(PATIENCE).keep_alive_timeout(PATIENCE);
        builder.serve_connection(TokioIo::new(stream), service).await
    } else {
        let mut builder = http1::Builder::new();
        builder.timer(TokioTimer::new()).header_read_timeout(PATIENCE).max_buf_size(16 << 10);
        builder.serve_connection(TokioIo::new(stream), service).await
    };
}

impl<A: Application> Shared<A> {
    fn quota(&self, caller: &VerifyingKey) -> Arc<Quota> {
        let fresh = || {
            Arc::new(Quota {
                connections: Semaphore::new(CONNECTIONS_FOR_CLIENT),
                requests: Semaphore::new(REQUESTS_FOR_CLIENT),
            })
        };
        lock(&self.quotas).entry(*caller.as_bytes()).or_insert_with(fresh).clone()
    }

    async fn answer(&self, caller: Option<VerifyingKey>, request: Request<Incoming>) -> Reply {
        let quota = caller.map(|caller| self.quota(&caller));
        let own = quota.as_ref().map(|quota| quota.requests.try_acquire()).transpose();
        let (Ok(_own), Ok(_any)) = (own, self.requests.try_acquire()) else {
            return Reply::error(503, "too many requests are under way");
        };
        let (head, body) = request.into_parts();
        let limit = if caller.is_some() { A::BODY_LIMIT } else { 0 };
        let too_large = || Reply::error(413, format!("a body has at most {limit} bytes"));
        if body.size_hint().lower() > limit as u64 {
            return too_large();
        }
        let patience = PATIENCE * (1 + (body.size_hint().lower() / BODY_LIMIT as u64) as u32);
        let body = match timeout(patience, read_body(body, limit)).await {
            Ok(Ok(Some(body))) => body,
            Ok(Ok(None)) => return too_large(),
            Ok(Err(_)) => return Reply::error(400, "the body broke off"),
            Err(_) => return Reply::error(408, "the body came too slowly"),
        };
        let call =
            Call { caller, method: head.method.to_string(), path: head.uri.path().into(), body };
        let answer = timeout(ANSWER_TIME, self.application.answer(call)).await;
        answer.unwrap_or_else(|_| Reply::error(503, "the answer took too long"))
    }
}

fn response(Reply { status, body }: Reply) -> Response<Full<Bytes>> {
    let kind = if body.starts_with(b"{") {
        "application/json"
    } else {
        "text/plain; version=0.0.4; charset=utf-8"
    };
    let mut response = Response::new(Full::from(body));
    *response.status_mut() =
        StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    if matches!(status, 429 | 503) {
        response.headers_mut().insert(RETRY_AFTER, HeaderValue::from_static("1"));
    }
    response
}
