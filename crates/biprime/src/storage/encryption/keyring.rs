//! Opening encrypted files.

use std::fmt;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use age::armor::ArmoredReader;
use age::{DecryptError, Decryptor, scrypt};
use zeroize::Zeroizing;

use super::identities::Identities;
use super::plugin::{self, Prompts};
use super::{Passphrase, Passphrases, PluginPrompts};
use crate::error::{Error, ErrorReason, Result};
use crate::storage::recognise::{ARMOR, is_encrypted};
use crate::storage::{files, text};

/// Up to 2^22 blocks of 1 KiB are stretched, as with the `age` program.
const MAX_WORK_FACTOR: u8 = 22;

type Plain = Zeroizing<Vec<u8>>;

/// The means to open encrypted files. The default opens plain ones only.
///
/// ```
/// use biprime::{ErrorReason, Identity, Keyring, Passphrase, Protection};
///
/// # let scratch = tempfile::tempdir()?;
/// # let folder = scratch.path();
/// let passphrase = Passphrase::new("correct horse battery staple")?;
/// let identity = Identity::generate("alice", None)?;
/// identity.save(folder.join("alice"), &Protection::passphrase(passphrase.clone()))?;
///
/// let file = folder.join("alice.identity");
/// let error = Identity::load(&file, &Keyring::default()).unwrap_err();
/// assert_eq!(error.reason(), ErrorReason::Locked);
/// Identity::load(&file, &Keyring::default().passphrase(passphrase))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct Keyring {
    pub(crate) passphrases: Passphrases,
    identities: Identities,
    plugin_prompts: Prompts,
}

impl Keyring {
    /// Also tries this passphrase.
    pub fn passphrase(mut self, passphrase: Passphrase) -> Self {
        self.passphrases.known.push(passphrase);
        self
    }

    /// Also tries the secret keys in a file: those of `age-keygen` or of a plugin, or an SSH key.
    ///
    /// If that file is encrypted, it is opened now, with what this keyring has been given so far.
    /// A plugin's program is looked for now too.
    pub fn age_identities(mut self, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let found = self
            .parse(path, |bytes| Identities::read(bytes, &self.passphrases, &files::name(path)))?;
        self.identities.built_in.extend(found.built_in);
        self.identities.plugins.extend(found.plugins);
        Ok(self)
    }

    /// A keyring of one reply key.
    pub(crate) fn of_reply_key(secret: &str) -> Result<Self> {
        let identities =
            Identities::read(secret.as_bytes(), &Passphrases::default(), "the reply key")?;
        Ok(Self { identities, ..Self::default() })
    }

    /// Where no known passphrase fits, asks `prompt` up to three times, with the file's name.
    pub fn prompt(
        mut self,
        prompt: impl Fn(&str) -> Option<Passphrase> + Send + Sync + 'static,
    ) -> Self {
        self.passphrases.prompt = Some(Arc::new(prompt));
        self
    }

    /// Lets plugins speak to the user. Otherwise their questions go unanswered.
    pub fn plugin_prompts(self, prompts: impl PluginPrompts + 'static) -> Self {
        Self { plugin_prompts: Some(Arc::new(prompts)), ..self }
    }

    /// Reads a small file, decrypts it if need be, and gives it to `parser`.
    pub(crate) fn parse<T>(
        &self,
        path: &Path,
        parser: impl FnOnce(&[u8]) -> Result<T>,
    ) -> Result<T> {
        files::parse(path, |bytes| parser(&self.plain(bytes, &files::name(path))?))
    }

    /// The contents of the file called `name`, whether it is encrypted or not.
    pub(crate) fn plain(&self, bytes: &[u8], name: &str) -> Result<Plain> {
        if is_encrypted(bytes) { self.decrypt(bytes, name) } else { Ok(bytes.to_vec().into()) }
    }

    pub(crate) fn decrypt(&self, bytes: &[u8], name: &str) -> Result<Plain> {
        let text = text::decode(bytes);
        let bytes = if text.contains(ARMOR) { text.trim().as_bytes() } else { bytes };
        if !header(bytes)?.is_scrypt() {
            return self.try_identities(bytes);
        }
        self.passphrases.try_each(name, |passphrase| {
            let mut identity = scrypt::Identity::new(passphrase.into());
            identity.set_max_work_factor(MAX_WORK_FACTOR);
            open(bytes, &identity, None)
        })
    }

    /// Plugins come last, since they trouble the user. One that fails, as for a hardware key that
    /// is not plugged in, does not keep the next from being tried.
    fn try_identities(&self, bytes: &[u8]) -> Result<Plain> {
        for identity in &self.identities.built_in {
            if let Some(plain) = open(bytes, &**identity, None)? {
                return Ok(plain);
            }
        }
        let mut failure = None;
        for key in &self.identities.plugins {
            let program = plugin::program(key.plugin());
            let identity = plugin::identity(key, &self.plugin_prompts);
            match identity.and_then(|identity| open(bytes, &identity, Some(&program))) {
                Ok(Some(plain)) => return Ok(plain),
                Ok(None) => {}
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        let problem = match self.identities.is_empty() {
            true => "this is encrypted to a key of age, a plugin or SSH",
            false => "this is encrypted to a key that is not among those given",
        };
        let unfit =
            ErrorReason::Locked.error(problem).hinting("give that key's file[age_identity]");
        Err(failure.unwrap_or(unfit))
    }
}

impl fmt::Debug for Keyring {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("<secret>")
    }
}

fn header(bytes: &[u8]) -> Result<Decryptor<impl Read>> {
    Decryptor::new_buffered(ArmoredReader::new(bytes)).map_err(|_| damaged())
}

/// The contents, or nothing if `identity` does not fit. `program` is its plugin, if it has one.
fn open(
    bytes: &[u8],
    identity: &dyn age::Identity,
    program: Option<&str>,
) -> Result<Option<Plain>> {
    match (header(bytes)?.decrypt([identity].into_iter()), program) {
        (Ok(mut reader), _) => {
            let mut plain = Zeroizing::new(Vec::with_capacity(1 << 17));
            reader.read_to_end(&mut plain).map_err(|_| damaged())?;
            Ok(Some(plain))
        }
        (Err(DecryptError::DecryptionFailed | DecryptError::NoMatchingKeys), _) => Ok(None),
        (Err(DecryptError::ExcessiveWork { .. }), _) => {
            Err(ErrorReason::OverLimit.error("its passphrase would take over 4 GiB to stretch"))
        }
        (Err(DecryptError::Io(cause)), Some(program)) => Err(plugin::stopped(program, &cause)),
        (Err(cause @ DecryptError::Plugin(_)), Some(program)) => Err(ErrorReason::PluginFailed
            .error(format!("{program} failed: {}", plugin::one_line(&cause.to_string())))),
        (Err(_), _) => Err(damaged()),
    }
}

fn damaged() -> Error {
    ErrorReason::Damaged.error("this encrypted file is damaged")
}
