//! Commands on one folder take turns.

use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::error::{ErrorReason, Result};
use crate::storage::files::unusable;

const PATIENCE: Duration = Duration::from_secs(120);

/// There is no lock for a read-only copy that lacks the file, as one from a backup may.
pub fn take(folder: &Path) -> Result<Option<File>> {
    let path = folder.join("lock");
    let lock = match File::create(&path).or_else(|cause| File::open(&path).map_err(|_| cause)) {
        Ok(lock) => lock,
        Err(cause)
            if matches!(
                cause.kind(),
                ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem
            ) && !path.exists() =>
        {
            return Ok(None);
        }
        Err(cause) => return Err(unusable(folder, cause)),
    };
    let start = Instant::now();
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(Some(lock)),
            Err(TryLockError::WouldBlock) if start.elapsed() < PATIENCE => {
                std::thread::sleep(Duration::from_millis(10))
            }
            Err(TryLockError::WouldBlock) => {
                return Err(ErrorReason::InUse
                    .error(format!("another command is using {}", folder.display())));
            }
            Err(TryLockError::Error(cause)) => return Err(unusable(folder, cause)),
        }
    }
}
