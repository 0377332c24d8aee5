use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use walkdir::{DirEntry, WalkDir};
use zeroize::Zeroizing;

use super::{guard, is_standard_stream};
use crate::error::{Error, ErrorReason, Result};
use crate::storage::recognise::{SIZE_LIMIT, kind_of, size_limit};
use crate::storage::text;

/// The most files that are taken from one folder.
const MAX_FILES: usize = 2_000_000;

/// Opens a file of any size as a stream.
pub fn open(path: &Path) -> Result<Box<dyn Read>> {
    Ok(Box::new(BufReader::with_capacity(1 << 18, unbuffered(path)?)))
}

/// Reads a file of at most 1 MiB, or a document of a kind that may be longer.
pub fn read(path: &Path) -> Result<Zeroizing<Vec<u8>>> {
    // Room enough that a secret is not left behind by growing.
    let mut bytes = Zeroizing::new(Vec::with_capacity(1 << 17));
    let mut file = unbuffered(path)?;
    let mut exceeds = |limit: u64, bytes: &mut Vec<u8>| {
        let reading = (&mut file).take(limit + 1 - bytes.len() as u64).read_to_end(bytes);
        reading.map(|_| bytes.len() as u64 > limit).map_err(|cause| unreadable(path, cause))
    };
    if exceeds(SIZE_LIMIT, &mut bytes)? {
        let limit = kind_of(&text::decode(&bytes)).map_or(SIZE_LIMIT, size_limit);
        if exceeds(limit, &mut bytes)? {
            let limit = limit >> 20;
            return Err(ErrorReason::OverLimit
                .error(format!(
                    "this is larger than {limit} MiB, so it is not the file that is meant"
                ))
                .about(name(path)));
        }
    }
    Ok(bytes)
}

/// Reads a small file of text.
pub fn read_text(path: &Path) -> Result<Zeroizing<String>> {
    read(path).map(|bytes| text::decode(&bytes))
}

/// The file at `path`; or the regular files and broken links in that folder and below it, but not in
/// hidden folders.
pub(crate) fn within(path: &Path) -> Result<Vec<PathBuf>> {
    if is_standard_stream(path) || !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let is_hidden_folder = |found: &DirEntry| {
        let is_hidden = found.file_name().as_encoded_bytes().starts_with(b".");
        found.depth() > 0 && found.file_type().is_dir() && is_hidden
    };
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for found in walk.filter_entry(|found| !is_hidden_folder(found)) {
        match found {
            Ok(found) => files.extend(found.file_type().is_file().then(|| found.into_path())),
            Err(cause) if cause.loop_ancestor().is_some() => {}
            Err(cause) => match cause.path().unwrap_or(path).to_owned() {
                link if link.is_symlink() && !link.exists() => files.push(link),
                place => return Err(unreadable(&place, cause.into())),
            },
        }
        if files.len() > MAX_FILES {
            let excess = format!("this folder has more than {MAX_FILES} files");
            return Err(ErrorReason::OverLimit.error(excess).about(name(path)));
        }
    }
    Ok(files)
}

/// Reads a small file and gives it to `parser`, whose errors are then said of that file.
pub(crate) fn parse<T>(path: &Path, parser: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    parser(&read(path)?).map_err(|error| error.about(name(path)))
}

/// The same for a public file of up to `limit` bytes.
pub(crate) fn parse_large<T>(
    path: &Path,
    limit: u64,
    parser: impl FnOnce(&[u8]) -> Result<T>,
) -> Result<T> {
    let file = unbuffered(path)?;
    let mut bytes = Vec::new();
    // A pipe shows its length only by being read.
    let is_too_large =
        !is_standard_stream(path) && path.metadata().is_ok_and(|it| it.len() > limit);
    if !is_too_large {
        file.take(limit + 1).read_to_end(&mut bytes).map_err(|cause| unreadable(path, cause))?;
    }
    if is_too_large || bytes.len() as u64 > limit {
        let excess = format!("this is larger than {} MiB", limit >> 20);
        return Err(ErrorReason::OverLimit.error(excess).about(name(path)));
    }
    parser(&bytes).map_err(|error| error.about(name(path)))
}

/// What messages call an input file.
pub(crate) fn name(path: &Path) -> String {
    if is_standard_stream(path) { "standard input".into() } else { path.display().to_string() }
}

fn unbuffered(path: &Path) -> Result<Box<dyn Read>> {
    static INPUT_TAKEN: AtomicBool = AtomicBool::new(false);
    if is_standard_stream(path) {
        // A second reader would see nothing, and might sign that.
        return match INPUT_TAKEN.swap(true, Ordering::Relaxed) {
            true => {
                Err(ErrorReason::InvalidInput.error("standard input can stand for only one file"))
            }
            false if !guard::admit_standard_input() => Err(is_an_output(path)),
            false => Ok(Box::new(io::stdin())),
        };
    }
    Ok(Box::new(seekable(path)?))
}

/// Opens a file that is read in any order.
pub(crate) fn seekable(path: &Path) -> Result<File> {
    if is_standard_stream(path) {
        return Err(ErrorReason::InvalidInput.error("this must be a file, and not standard input"));
    }
    if path.is_dir() {
        return Err(ErrorReason::WrongKindOfFile
            .error("this is a folder, not a file")
            .about(name(path)));
    }
    let file = File::open(path).map_err(|cause| unreadable(path, cause))?;
    if guard::admit_input(path, &file) { Ok(file) } else { Err(is_an_output(path)) }
}

fn is_an_output(path: &Path) -> Error {
    ErrorReason::WouldOverwrite.error(format!(
        "{} is also an input, and is not overwritten; choose another name for the result",
        name(path)
    ))
}

fn unreadable(path: &Path, cause: io::Error) -> Error {
    ErrorReason::Unreadable
        .error(format!("{}: cannot read it: {cause}", name(path)))
        .caused_by(cause)
}
