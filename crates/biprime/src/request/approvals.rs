//! The record of who approved a signature: the request, and the holders' proven partials.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::partial::PartialFields;
use super::{Partial, Request, RequestFields};
use crate::error::Result;
use crate::storage::document::Document;
use crate::storage::files::{self, Output};

/// Who approved a signature. It holds no secret, and anyone with the key record can check it.
#[derive(Clone)]
pub struct Approvals(ApprovalsFields);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ApprovalsFields {
    request: RequestFields,
    partials: Vec<PartialFields>,
}

impl Document for ApprovalsFields {
    const KIND: &str = "record of approvals";
    const VERSION: u32 = 1;
}

impl Approvals {
    /// Reads its file. Only [`Self::verify`] checks it.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        files::parse(path.as_ref(), Self::from_bytes)
    }

    /// Reads the contents of its file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        ApprovalsFields::from_json(bytes).map(Self)
    }

    /// Writes its file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Output::public(path.as_ref())?.write(&self.0.to_json())
    }

    /// What was approved.
    pub fn request(&self) -> Result<Request> {
        Request::from_fields(self.0.request.clone())
    }

    /// The numbers of the holders who approved.
    pub fn parties(&self) -> Vec<usize> {
        self.0.partials.iter().map(|partial| partial.party).collect()
    }

    pub(super) fn partials(&self) -> impl Iterator<Item = Partial> {
        self.0.partials.iter().cloned().map(Partial::from_fields)
    }

    pub(super) fn new(request: &Request, partials: impl Iterator<Item = Partial>) -> Self {
        let mut partials: Vec<PartialFields> = partials.map(|partial| partial.fields).collect();
        partials.sort_by_key(|partial| partial.party);
        Self(ApprovalsFields { request: request.fields.clone(), partials })
    }
}

impl std::fmt::Debug for Approvals {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Approvals(parties {:?})", self.parties())
    }
}
