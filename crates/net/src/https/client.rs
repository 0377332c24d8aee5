//! Calling several servers at once from blocking code, over one HTTP/2 connection to each.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use biprime_session::SigningKey;
use http_body_util::Full;
use hyper::Request;
use hyper::body::Bytes;
use hyper::client::conn::http2::{Builder, SendRequest};
use hyper::header::CONTENT_TYPE;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::io::AsyncBufReadExt;
use tokio::net::TcpStream;
use tokio::runtime::Runtime;
use tokio::sync::{Mutex, Semaphore};
use tokio::time::timeout;
use tokio_rustls::TlsConnector;

use super::socket::Socket;
use super::{BODY_LIMIT, Reply, STREAMS, read_body, tls};
use crate::Member;
use crate::tls::any_name;

/// Calls that may wait for one server. So a hung one holds a bounded amount of memory.
const BACKLOG: usize = 2 * STREAMS as usize;

const CONNECT_TIME: Duration = Duration::from_secs(5);
const PING_TIME: Duration = Duration::from_secs(10);

/// Why a server gave no reply.
#[derive(Clone, Debug)]
pub enum Fault {
    /// It is down, or too slow.
    Absent(String),
    /// It does not accept this client's key.
    Unwelcome,
}

/// Connections that are made when they are needed, and again when they break.
pub struct Client {
    runtime: Option<Runtime>,
    servers: Vec<Arc<Route>>,
}

type Connection = Result<SendRequest<Full<Bytes>>, Fault>;

struct Route {
    address: String,
    connector: TlsConnector,
    backlog: Arc<Semaphore>,
    body_limit: usize,
    /// The last attempt to connect, and when it ended.
    connection: Mutex<Option<(Instant, Connection)>>,
}

impl Client {
    /// Starts one thread, and connects to nobody yet.
    pub fn new(key: &SigningKey, servers: &[Member]) -> io::Result<Self> {
        Self::with_limit(key, servers, BODY_LIMIT)
    }

    /// The same, for replies of up to `body_limit` bytes.
    pub fn with_limit(key: &SigningKey, servers: &[Member], body_limit: usize) -> io::Result<Self> {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let route = |server: &Member| Route {
            address: server.address.clone(),
            connector: tls::connector(key, server.key),
            backlog: Semaphore::new(BACKLOG).into(),
            body_limit,
            connection: Mutex::default(),
        };
        let servers = servers.iter().map(route).map(Arc::new).collect();
        Ok(Self { runtime: Some(runtime), servers })
    }

    /// Posts the JSON `body` to one server without waiting. `done` is called within `patience`.
    pub fn post(
        &self,
        server: usize,
        path: &'static str,
        body: Arc<[u8]>,
        patience: Duration,
        done: impl FnOnce(Result<Reply, Fault>) + Send + 'static,
    ) {
        self.call(server, path, Some(Bytes::from_owner(body)), patience, done);
    }

    /// The same, for a GET.
    pub fn get(
        &self,
        server: usize,
        path: &'static str,
        patience: Duration,
        done: impl FnOnce(Result<Reply, Fault>) + Send + 'static,
    ) {
        self.call(server, path, None, patience, done);
    }

    fn call(
        &self,
        server: usize,
        path: &'static str,
        body: Option<Bytes>,
        patience: Duration,
        done: impl FnOnce(Result<Reply, Fault>) + Send + 'static,
    ) {
        let route = self.servers[server].clone();
        let permit = route.backlog.clone().try_acquire_owned().ok();
        let Some((runtime, permit)) = self.runtime.as_ref().zip(permit) else {
            return done(Err(Fault::Absent(format!("it has not answered {BACKLOG} requests"))));
        };
        runtime.spawn(async move {
            let reply = timeout(patience, route.call(path, body)).await;
            drop(permit);
            let late = |_| Err(Fault::Absent(format!("it has not answered in {patience:?}")));
            done(reply.unwrap_or_else(late));
        });
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // This waits for nothing, and so may be done within another runtime.
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

impl Route {
    async fn call(&self, path: &str, body: Option<Bytes>) -> Result<Reply, Fault> {
        let mut is_retry = false;
        loop {
            let mut sender = self.sender().await?;
            let url = format!("https://{}{path}", self.address);
            let request = match body {
                Some(_) => Request::post(url).header(CONTENT_TYPE, "application/json"),
                None => Request::get(url),
            };
            let request =
                request.body(Full::new(body.clone().unwrap_or_default())).map_err(absent)?;
            match sender.send_request(request).await {
                Ok(response) => {
                    let status = response.status().as_u16();
                    let body =
                        read_body(response.into_body(), self.body_limit).await.map_err(absent)?;
                    let body = body.ok_or_else(|| absent("its answer is too long"))?;
                    return Ok(Reply { status, body });
                }
                // A connection can die unnoticed, as when its server restarts.
                Err(_) if !is_retry => is_retry = true,
                Err(cause) => return Err(absent(cause)),
            }
            tokio::task::yield_now().await;
        }
    }

    /// Calls that wait together share one attempt, and its failure too.
    async fn sender(&self) -> Connection {
        let asked = Instant::now();
        let mut connection = self.connection.lock().await;
        match &*connection {
            Some((_, Ok(sender))) if !sender.is_closed() => return Ok(sender.clone()),
            Some((ended, Err(fault))) if *ended > asked => return Err(fault.clone()),
            _ => {}
        }
        let attempt = timeout(CONNECT_TIME, self.connect()).await;
        let attempt =
            attempt.unwrap_or_else(|_| Err(absent(format!("no connection in {CONNECT_TIME:?}"))));
        *connection = Some((Instant::now(), attempt.clone()));
        attempt
    }

    async fn connect(&self) -> Connection {
        let stream = TcpStream::connect(&self.address).await.map_err(absent)?;
        _ = stream.set_nodelay(true);
        let mut stream =
            self.connector.connect(any_name(), Socket(stream)).await.map_err(tls_fault)?;
        // In TLS 1.3 a client hears only now whether it is welcome. In HTTP/2 the server speaks at
        // once.
        stream.fill_buf().await.map_err(tls_fault)?;
        let mut builder = Builder::new(TokioExecutor::new());
        builder.timer(TokioTimer::new());
        builder.keep_alive_interval(PING_TIME).keep_alive_timeout(PING_TIME);
        let (sender, connection) = builder.handshake(TokioIo::new(stream)).await.map_err(absent)?;
        tokio::spawn(connection);
        Ok(sender)
    }
}

fn absent(cause: impl std::fmt::Display) -> Fault {
    Fault::Absent(cause.to_string())
}

fn tls_fault(cause: io::Error) -> Fault {
    match cause.get_ref().and_then(|inner| inner.downcast_ref()) {
        Some(rustls::Error::AlertReceived(rustls::AlertDescription::AccessDenied)) => {
            Fault::Unwelcome
        }
        Some(rustls::Error::InvalidCertificate(_)) => {
            absent("whoever is there does not have the key on its card")
        }
        _ => absent(cause),
    }
}
