//! The folder that a new key is saved in.

use std::fs;
use std::path::{Path, PathBuf};

use crate::files::{Access, Staged};
use crate::{Error, NewKey, Result};

const PUBLIC_KEY: &str = "public.pem";
const RECORD: &str = "key.json";

/// A folder that can be written to and holds no key yet.
#[derive(Debug)]
pub struct KeyFolder {
    path: PathBuf,
}

impl KeyFolder {
    /// Makes the folder if need be, and tests it. Do this before the ceremony, not after it.
    pub fn prepare(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let unusable = |cause| {
            Error::input(format!("{}: cannot use this as a folder: {cause}", path.display()))
        };
        if path == Path::new("-") {
            return Err(Error::input(
                "a key is several files, so it needs a folder and not standard output",
            ));
        }
        fs::create_dir_all(path).map_err(unusable)?;
        for entry in fs::read_dir(path).map_err(unusable)? {
            let file = entry.map_err(unusable)?.path();
            if file.extension() == Some("share".as_ref())
                || file.ends_with(PUBLIC_KEY)
                || file.ends_with(RECORD)
            {
                let file = file.display();
                return Err(Error::input(format!(
                    "{file} exists, and no key is ever overwritten; choose another folder"
                )));
            }
        }
        Staged::new(&path.join(RECORD), &[0; 1 << 16], Access::Secret)?;
        Ok(Self { path: path.to_owned() })
    }

    /// Writes `public.pem`, `key.json` and each `party-K.share`: all of them, or none.
    /// Returns their paths.
    pub fn save(self, key: &NewKey) -> Result<Vec<PathBuf>> {
        let stage =
            |name: &str, bytes: &[u8], access| Staged::new(&self.path.join(name), bytes, access);
        let mut files = vec![
            stage(PUBLIC_KEY, key.record.public_key().to_pem().as_bytes(), Access::Public)?,
            stage(RECORD, &key.record.to_bytes(), Access::Public)?,
        ];
        for share in &key.shares {
            files.push(stage(
                &format!("party-{}.share", share.party()),
                &share.to_bytes(),
                Access::Secret,
            )?);
        }
        Staged::create_all(files)
    }
}
