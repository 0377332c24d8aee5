//! Folders for results of several files.

use std::path::Path;
use std::{fs, io};

use super::{is_standard_stream, sync_folder};
use crate::error::{Error, ErrorReason, Result};

/// Makes the folder for `what`, if need be, so that it lasts through a power cut.
pub fn make_folder(path: &Path, what: &str) -> Result<()> {
    if is_standard_stream(path) {
        return Err(ErrorReason::InvalidInput.error(format!(
            "{what} is several files, so it needs a folder and not standard output"
        )));
    }
    let new: Vec<&Path> = path.ancestors().take_while(|folder| !folder.exists()).collect();
    fs::create_dir_all(path)
        .and_then(|()| new.into_iter().try_for_each(sync_folder))
        .map_err(|cause| unusable(path, cause))
}

pub fn unusable(folder: &Path, cause: io::Error) -> Error {
    ErrorReason::Unwritable
        .error(format!("{}: cannot use this as a folder: {cause}", folder.display()))
        .caused_by(cause)
}
