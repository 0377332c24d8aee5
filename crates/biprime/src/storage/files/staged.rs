//! Files that appear whole or not at all.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

use super::exposure;
use crate::error::{Error, ErrorReason, Result};

/// Who may read a file.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Access {
    /// As the umask says.
    Public,
    /// Its owner alone.
    Secret,
}

/// A file that is on the disk beside its target, but does not have that name yet. Gone if dropped.
pub struct Staged {
    temporary: Temporary,
    target: PathBuf,
    /// The contents, unless they are secret.
    public: Option<Vec<u8>>,
}

enum Temporary {
    /// Even a killed process leaves nothing of it.
    #[cfg(target_os = "linux")]
    Nameless(File),
    Hidden(NamedTempFile),
}

impl Staged {
    pub fn new(target: &Path, bytes: &[u8], access: Access) -> Result<Self> {
        let temporary = Temporary::new(folder_of(target), bytes, access)
            .map_err(|cause| unwritable(target, cause))?;
        Ok(Self {
            temporary,
            target: target.to_owned(),
            public: (access == Access::Public).then(|| bytes.to_vec()),
        })
    }

    /// An empty public file, and a handle by which to fill it. Sync that before it gets its name.
    pub fn open(target: &Path) -> Result<(Self, File)> {
        let staged = Self { public: None, ..Self::new(target, &[], Access::Public)? };
        let handle = match &staged.temporary {
            #[cfg(target_os = "linux")]
            Temporary::Nameless(file) => file.try_clone(),
            Temporary::Hidden(file) => file.as_file().try_clone(),
        };
        Ok((staged, handle.map_err(|cause| unwritable(target, cause))?))
    }

    /// As [`Self::open`], with the hidden name under which other processes can read it meanwhile.
    pub fn open_named(target: &Path) -> Result<(Self, File, PathBuf)> {
        let open = || {
            let file = hidden().make_in(folder_of(target), |path| File::create_new(path))?;
            let handle = file.as_file().try_clone()?;
            let name = std::path::absolute(file.path())?;
            let temporary = Temporary::Hidden(file);
            Ok((Self { temporary, target: target.to_owned(), public: None }, handle, name))
        };
        open().map_err(|cause| unwritable(target, cause))
    }

    /// Goes through all steps of saving `size` bytes in `folder`, and leaves nothing.
    pub fn rehearse(folder: &Path, size: usize, access: Access) -> Result<()> {
        let save = |path: &Path| Temporary::new(folder, &vec![0; size], access)?.name(path);
        hidden().make_in(folder, save).map(drop).map_err(|cause| unwritable(folder, cause))
    }

    /// Puts a file in the place of whatever is at `target`.
    pub fn replace(target: &Path, bytes: &[u8], access: Access) -> Result<()> {
        Self::replace_with(target, Self::beside(target, bytes, access)?)
    }

    /// As [`Self::replace`], if `check` accepts the bytes as they are read back from the new file.
    pub fn replace_if(
        target: &Path,
        bytes: &[u8],
        access: Access,
        check: impl FnOnce(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let file = Self::beside(target, bytes, access)?;
        let written = fs::read(file.path()).map_err(|cause| unwritable(target, cause))?;
        check(&zeroize::Zeroizing::new(written))?;
        Self::replace_with(target, file)
    }

    /// A whole file with a hidden name, in the folder of `target`.
    fn beside(target: &Path, bytes: &[u8], access: Access) -> Result<NamedTempFile<()>> {
        let folder = folder_of(target);
        let save = |path: &Path| Temporary::new(folder, bytes, access)?.name(path);
        hidden().make_in(folder, save).map_err(|cause| unwritable(target, cause))
    }

    fn replace_with(target: &Path, file: NamedTempFile<()>) -> Result<()> {
        let renaming = file.persist(target).map_err(|failure| failure.error);
        renaming.and_then(|()| sync_folder(target)).map_err(|cause| unwritable(target, cause))
    }

    /// Gives this file its name, without reading whatever may have that name already.
    pub fn create(self) -> Result<()> {
        Self::create_all(vec![Self { public: None, ..self }]).map(drop)
    }

    /// Gives each file its name. If one is taken, none is kept.
    ///
    /// A public file may be there already with the same contents, as when parties share a folder.
    pub fn create_all(files: Vec<Self>) -> Result<Vec<PathBuf>> {
        let targets: Vec<PathBuf> = files.iter().map(|file| file.target.clone()).collect();
        let mut created = Vec::new();
        let create = |Self { temporary, target, public }| {
            match temporary.name(&target) {
                Ok(()) => created.push(target.clone()),
                Err(_)
                    if public.is_some()
                        && super::read(&target).ok().as_deref() == public.as_ref() => {}
                Err(cause) => return Err(unwritable(&target, cause)),
            }
            sync_folder(&target).map_err(|cause| unwritable(&target, cause))
        };
        let outcome = files.into_iter().try_for_each(create);
        if outcome.is_err() {
            created.iter().for_each(|path| drop(fs::remove_file(path)));
        }
        outcome.map(|()| targets)
    }
}

impl Temporary {
    fn new(folder: &Path, bytes: &[u8], access: Access) -> io::Result<Self> {
        let mut options = File::options();
        options.read(true).write(true);
        #[cfg(unix)]
        if access == Access::Secret {
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        }
        let fill = |mut file: &File| {
            if access == Access::Secret {
                exposure::check(file, folder);
            }
            file.write_all(bytes).and_then(|()| file.sync_all())
        };

        #[cfg(target_os = "linux")]
        if Path::new(DESCRIPTORS).is_dir() {
            let flag = rustix::fs::OFlags::TMPFILE.bits() as i32;
            // Not every file system can do this.
            if let Ok(file) =
                std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options.clone(), flag)
                    .open(folder)
            {
                return fill(&file).map(|()| Self::Nameless(file));
            }
        }
        let file = hidden().make_in(folder, |path| options.create_new(true).open(path))?;
        fill(file.as_file()).map(|()| Self::Hidden(file))
    }

    /// Fails if the name is taken.
    fn name(self, path: &Path) -> io::Result<()> {
        match self {
            #[cfg(target_os = "linux")]
            Self::Nameless(file) => {
                use rustix::fs::{AtFlags, CWD, linkat};
                let source = format!("{DESCRIPTORS}/{}", std::os::fd::AsRawFd::as_raw_fd(&file));
                linkat(CWD, source, CWD, path, AtFlags::SYMLINK_FOLLOW)?;
                // Its count of names has changed.
                file.sync_all().inspect_err(|_| drop(fs::remove_file(path)))
            }
            Self::Hidden(file) => match file.persist_noclobber(path) {
                Ok(_) => Ok(()),
                Err(failure) if failure.error.kind() == io::ErrorKind::AlreadyExists => {
                    Err(failure.error)
                }
                // File systems give many codes for lacking this. A real fault will recur.
                Err(failure) => rename_if_free(failure.file, path),
            },
        }
    }
}

/// For file systems such as exFAT, which have neither hard links nor a rename that refuses to
/// overwrite. A lock on the folder keeps other biprime processes from taking the name meanwhile.
fn rename_if_free(file: NamedTempFile, path: &Path) -> io::Result<()> {
    let _lock = lock_briefly(folder_of(path));
    match path.symlink_metadata() {
        Ok(_) => Err(io::ErrorKind::AlreadyExists.into()),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
            file.into_temp_path().persist(path).map_err(|failure| failure.error)
        }
        Err(cause) => Err(cause),
    }
}

/// Nothing if `folder` cannot be locked, or if some other program keeps it locked.
fn lock_briefly(folder: &Path) -> Option<File> {
    let folder = File::open(folder).ok()?;
    let start = Instant::now();
    while let Err(error) = folder.try_lock() {
        if !matches!(error, TryLockError::WouldBlock) || start.elapsed() > Duration::from_secs(2) {
            return None;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    Some(folder)
}

#[cfg(target_os = "linux")]
const DESCRIPTORS: &str = "/proc/self/fd";

fn hidden() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".biprime-");
    builder
}

pub fn unwritable(path: &Path, cause: io::Error) -> Error {
    let name = path.display();
    match cause.kind() {
        io::ErrorKind::AlreadyExists => ErrorReason::WouldOverwrite
            .error(format!("{name} exists, and is not overwritten; choose another name")),
        _ => ErrorReason::Unwritable.of(cause).about(format!("{name}: cannot write it")),
    }
}

pub(super) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Makes a new name last through a power cut, where the system can sync a folder.
pub fn sync_folder(file: &Path) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    match File::open(folder_of(file)).and_then(|folder| folder.sync_all()) {
        Err(cause) if matches!(cause.kind(), InvalidInput | PermissionDenied | Unsupported) => {
            Ok(())
        }
        // ENOTSUP, which is another code than EOPNOTSUPP there.
        Err(cause) if cfg!(target_os = "macos") && cause.raw_os_error() == Some(45) => Ok(()),
        outcome => outcome,
    }
}
