//! Encrypting secret files.

use std::fmt;
use std::io::Write;
use std::sync::Arc;

use age::{EncryptError, Encryptor, scrypt};
use zeroize::Zeroizing;

use super::plugin::{self, Prompts};
use super::recipient::Recipient;
use super::{Keyring, Passphrase, PluginPrompts};
use crate::error::{ErrorReason, Result};

/// Stretching takes 2^18 blocks of 1 KiB, as with the `age` program.
const WORK_FACTOR: u8 = 18;

/// How secret files are stored.
#[derive(Clone)]
pub struct Protection(Lock);

#[derive(Clone)]
enum Lock {
    None,
    Passphrase(Passphrase),
    Recipients(Vec<Recipient>, Prompts),
}

impl Protection {
    /// Not encrypted.
    pub fn none() -> Self {
        Self(Lock::None)
    }

    /// Encrypted to a passphrase.
    pub fn passphrase(passphrase: Passphrase) -> Self {
        Self(Lock::Passphrase(passphrase))
    }

    /// Encrypted to public keys, any one of which opens it: those of age (`age1...`), of its plugins
    /// (`age1yubikey1...`) and of SSH (`ssh-ed25519 ...` and `ssh-rsa ...`).
    ///
    /// A plugin's key names a program on the `PATH`, which is looked for now and is run for each
    /// file. So the keys must come from the user, and not from a stranger.
    pub fn recipients(recipients: &[impl AsRef<str>]) -> Result<Self> {
        if recipients.is_empty() {
            return Err(Recipient::unknown());
        }
        let parsed = recipients.iter().map(|text| Recipient::parse(text.as_ref().trim()));
        Ok(Self(Lock::Recipients(parsed.collect::<Result<_>>()?, None)))
    }

    /// Encrypted to a key that a requester wrote, who must not get to start a program here.
    pub(crate) fn for_reply(key: &str) -> Result<Self> {
        let recipient = Recipient::native(key.trim()).ok_or_else(|| {
            ErrorReason::InvalidInput
                .error("a reply key must be a public key from age-keygen, which starts with age1")
        })?;
        Ok(Self(Lock::Recipients(vec![recipient], None)))
    }

    /// Lets the recipients' plugins speak to the user. Otherwise their questions go unanswered.
    pub fn plugin_prompts(mut self, prompts: impl PluginPrompts + 'static) -> Self {
        if let Lock::Recipients(_, known) = &mut self.0 {
            *known = Some(Arc::new(prompts));
        }
        self
    }

    /// Whether files are encrypted.
    pub fn is_encrypted(&self) -> bool {
        !matches!(self.0, Lock::None)
    }

    /// The means to open what this encrypts: its passphrase alone, or else the keys of `keyring`.
    pub(crate) fn opener(&self, keyring: &Keyring) -> Keyring {
        match &self.0 {
            Lock::Passphrase(passphrase) => Keyring::default().passphrase(passphrase.clone()),
            Lock::None | Lock::Recipients(..) => keyring.clone(),
        }
    }

    /// Does the slow part of encrypting one file, ahead of its contents. Plugins run here.
    pub(crate) fn sealer(&self) -> Result<Sealer> {
        let encryptor = match &self.0 {
            Lock::None => return Ok(Sealer(None)),
            Lock::Passphrase(passphrase) => {
                let mut recipient = scrypt::Recipient::new(passphrase.0.clone());
                recipient.set_work_factor(WORK_FACTOR);
                Encryptor::with_recipients([&recipient as _].into_iter())
            }
            Lock::Recipients(recipients, prompts) => {
                let started = recipients.iter().map(|recipient| recipient.for_age(prompts));
                let started: Vec<_> = started.collect::<Result<_>>()?;
                Encryptor::with_recipients(started.iter().map(|recipient| &**recipient as _))
            }
        };
        encryptor.map(Some).map(Sealer).map_err(|cause| {
            match cause {
                EncryptError::Io(cause) => plugin::stopped("a recipient's plugin", &cause),
                cause => ErrorReason::PluginFailed.error(plugin::one_line(&cause.to_string())),
            }
            .about("cannot encrypt")
        })
    }
}

impl fmt::Debug for Protection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Protection").field("encrypted", &self.is_encrypted()).finish()
    }
}

/// The means to store one secret file.
pub(crate) struct Sealer(Option<Encryptor>);

impl Sealer {
    pub fn seal(self, plain: Zeroizing<Vec<u8>>) -> Zeroizing<Vec<u8>> {
        let Some(encryptor) = self.0 else { return plain };
        let encrypt = || {
            let mut writer = encryptor.wrap_output(Vec::new())?;
            writer.write_all(&plain)?;
            writer.finish()
        };
        encrypt().expect("memory can be written to").into()
    }
}
