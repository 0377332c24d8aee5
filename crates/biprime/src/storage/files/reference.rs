//! Paths that one file holds of another.

use std::path::{Path, PathBuf};

use super::is_standard_stream;
use crate::error::{ErrorReason, Result};

pub fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path)
        .map_err(|cause| ErrorReason::InvalidInput.of(cause).about(path.display()))
}

/// How the file at `from` names the absolute `target`. One in the same folder or below can be moved
/// with it.
pub fn refer(from: &Path, target: &Path) -> PathBuf {
    let from = std::path::absolute(from).ok().filter(|_| !is_standard_stream(from));
    let nearby = from.and_then(|from| target.strip_prefix(from.with_file_name("")).ok());
    nearby.unwrap_or(target).to_owned()
}

/// What the file at `from` means by `reference`.
pub fn resolve(from: &Path, reference: &Path) -> PathBuf {
    from.with_file_name("").join(reference)
}
