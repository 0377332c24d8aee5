//! Version 1 of what a served inbox and its callers say to each other. Every call is a POST.

use serde::{Deserialize, Serialize};

pub const LIST: &str = "/v1/inbox/list";
pub const READ: &str = "/v1/inbox/read";
pub const WRITE: &str = "/v1/inbox/write";

/// Room for the longest request as a string of JSON.
pub const BODY_LIMIT: usize = 129 << 20;

/// The body of every call, and of the reply to [`READ`].
#[derive(Serialize, Deserialize, Default)]
#[serde(default)]
pub struct Entry {
    /// For [`LIST`], how the names start.
    pub name: String,
    pub text: String,
}

/// The reply to [`LIST`].
#[derive(Serialize, Deserialize)]
pub struct Listing {
    pub names: Vec<String>,
}

/// The body of every other status than 200.
#[derive(Deserialize)]
pub struct Failure {
    pub error: String,
}
