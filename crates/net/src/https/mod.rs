//! HTTPS with mutual TLS, between parties that know each other's keys.
//!
//! Each side shows its key in a self-signed certificate, since that is what other HTTP software
//! can send. Nothing in a certificate counts but the key.

mod certificate;
mod client;
mod server;
mod socket;
mod tls;

use http_body_util::BodyExt;

pub use certificate::certificate;
pub use client::{Client, Fault};
pub use server::{Application, Server};

/// No body is longer, in either direction, unless a client and an application choose otherwise.
pub const BODY_LIMIT: usize = 1 << 20;

/// Requests at once on one connection.
const STREAMS: u32 = 256;

/// A request that has been read whole.
pub struct Call {
    /// The key of the caller. There is none on the plain listener.
    pub caller: Option<biprime_session::VerifyingKey>,
    /// Such as `POST`.
    pub method: String,
    /// Without the query.
    pub path: String,
    /// At most [`Application::BODY_LIMIT`] bytes.
    pub body: Vec<u8>,
}

/// A whole response.
pub struct Reply {
    /// The HTTP status.
    pub status: u16,
    /// JSON, if it starts with a brace.
    pub body: Vec<u8>,
}

impl Reply {
    /// A status and a sentence that explains it.
    pub fn error(status: u16, message: impl std::fmt::Display) -> Self {
        let body = serde_json::json!({ "error": message.to_string() });
        Self { status, body: body.to_string().into() }
    }
}

/// A whole body, or nothing if it is longer than `limit`. Each frame is copied, since keeping it
/// would keep the buffer that it lies in.
async fn read_body(
    mut body: hyper::body::Incoming,
    limit: usize,
) -> hyper::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    while let Some(frame) = body.frame().await {
        bytes.extend_from_slice(&frame?.into_data().unwrap_or_default());
        if bytes.len() > limit {
            return Ok(None);
        }
    }
    Ok(Some(bytes))
}
