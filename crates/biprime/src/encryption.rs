//! Secret files at rest, in the age format, so that the `age` program opens them too.

use std::fmt;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;

use age::secrecy::{ExposeSecret, SecretString};
use age::{DecryptError, Decryptor, Encryptor, IdentityFile, pq, scrypt, x25519};
use zeroize::Zeroizing;

use crate::files::{self, text};
use crate::{Error, Result};

/// Stretching takes 2^18 blocks of 1 KiB, and up to 2^22 are accepted: the `age` program's figures.
const WORK_FACTOR: u8 = 18;
const MAX_WORK_FACTOR: u8 = 22;

const ARMOR: &str = "-----BEGIN AGE ENCRYPTED FILE-----";

type Recipient = Arc<dyn age::Recipient + Send + Sync>;

/// A passphrase that is not empty. Wiped on drop.
#[derive(Clone, Debug)]
pub struct Passphrase(SecretString);

impl Passphrase {
    /// This text, exactly.
    pub fn new(text: &str) -> Result<Self> {
        if text.is_empty() {
            Err(Error::input("the passphrase is empty"))
        } else {
            Ok(Self(text.into()))
        }
    }

    /// The first line of a file, without its line end.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        files::parse(path.as_ref(), |bytes| {
            let text = text::decode(bytes);
            // Otherwise different bytes would be the same passphrase.
            if text.contains(char::REPLACEMENT_CHARACTER) {
                return Err(Error::input("a passphrase must be text in UTF-8 or UTF-16"));
            }
            Self::new(text.lines().next().unwrap_or(""))
        })
    }
}

impl PartialEq for Passphrase {
    fn eq(&self, other: &Self) -> bool {
        let digest = |passphrase: &Self| {
            crate::document::sha256_hex(passphrase.0.expose_secret().as_bytes())
        };
        digest(self) == digest(other)
    }
}

/// How secret files are stored.
#[derive(Clone)]
pub struct Protection(Lock);

#[derive(Clone)]
enum Lock {
    None,
    Passphrase(Passphrase),
    Recipients(Vec<Recipient>),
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

    /// Encrypted to public keys of the form `age1...`, any one of which opens it.
    pub fn recipients(recipients: &[impl AsRef<str>]) -> Result<Self> {
        // The text is not quoted: it may be a secret key, given by mistake.
        let wrong = || {
            Error::input("a recipient must be a public key from age-keygen, which starts with age1")
        };
        let parsed =
            recipients.iter().map(|text| recipient(text.as_ref().trim()).ok_or_else(wrong));
        let parsed: Vec<_> = parsed.collect::<Result<_>>()?;
        if parsed.is_empty() { Err(wrong()) } else { Ok(Self(Lock::Recipients(parsed))) }
    }

    /// Whether files are encrypted.
    pub fn is_encrypted(&self) -> bool {
        !matches!(self.0, Lock::None)
    }

    /// Does the slow part of encrypting one file, ahead of its contents.
    pub(crate) fn sealer(&self) -> Result<Sealer> {
        let encryptor = match &self.0 {
            Lock::None => return Ok(Sealer(None)),
            Lock::Passphrase(passphrase) => {
                let mut recipient = scrypt::Recipient::new(passphrase.0.clone());
                recipient.set_work_factor(WORK_FACTOR);
                Encryptor::with_recipients([&recipient as _].into_iter())
            }
            Lock::Recipients(recipients) => {
                Encryptor::with_recipients(recipients.iter().map(|r| &**r as _))
            }
        };
        encryptor
            .map(Some)
            .map(Sealer)
            .map_err(|cause| Error::input(format!("cannot encrypt: {cause}")))
    }
}

impl fmt::Debug for Protection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Protection").field("encrypted", &self.is_encrypted()).finish()
    }
}

#[expect(deprecated, reason = "X25519 keys are what most users of age have")]
fn recipient(text: &str) -> Option<Recipient> {
    let Ok(classic) = text.parse::<x25519::Recipient>() else {
        return Some(Arc::new(text.parse::<pq::Recipient>().ok()?));
    };
    // The library panics on a point of small order.
    let point = bech32::decode(text).ok()?.1.try_into().ok()?;
    (x25519_dalek::x25519([1; 32], point) != [0; 32]).then(|| Arc::new(classic) as Recipient)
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

type Prompt = Box<dyn Fn(&str) -> Option<Passphrase> + Send + Sync>;

/// The means to open encrypted files. The default opens plain ones only.
#[derive(Default)]
pub struct Keyring {
    passphrases: Vec<Passphrase>,
    identities: Vec<Box<dyn age::Identity + Send + Sync>>,
    prompt: Option<Prompt>,
}

impl Keyring {
    /// Also tries this passphrase.
    pub fn passphrase(mut self, passphrase: Passphrase) -> Self {
        self.passphrases.push(passphrase);
        self
    }

    /// Also tries the secret keys in a file such as `age-keygen` writes.
    pub fn age_identities(mut self, path: impl AsRef<Path>) -> Result<Self> {
        self.identities.extend(files::parse(path.as_ref(), |bytes| {
            let file = IdentityFile::from_buffer(text::decode(bytes).as_bytes()).ok();
            let keys =
                file.and_then(|file| file.into_identities().ok()).filter(|keys| !keys.is_empty());
            keys.ok_or_else(|| Error::input("this is not a plain file of age's secret keys"))
        })?);
        Ok(self)
    }

    /// Where no known passphrase fits, asks `prompt` up to three times, with the file's name.
    pub fn prompt(
        self,
        prompt: impl Fn(&str) -> Option<Passphrase> + Send + Sync + 'static,
    ) -> Self {
        Self { prompt: Some(Box::new(prompt)), ..self }
    }

    /// Reads a small file, decrypts it if need be, and gives it to `parser`.
    pub(crate) fn parse<T>(
        &self,
        path: &Path,
        parser: impl FnOnce(&[u8]) -> Result<T>,
    ) -> Result<T> {
        files::parse(path, |bytes| match is_encrypted(bytes) {
            true => parser(&self.decrypt(bytes, &files::name(path))?),
            false => parser(bytes),
        })
    }

    pub(crate) fn decrypt(&self, bytes: &[u8], name: &str) -> Result<Zeroizing<Vec<u8>>> {
        let text = text::decode(bytes);
        let bytes = if text.contains(ARMOR) { text.trim().as_bytes() } else { bytes };
        let header = || {
            Decryptor::new_buffered(age::armor::ArmoredReader::new(bytes)).map_err(|_| damaged())
        };
        if !header()?.is_scrypt() {
            let opened = open(header()?, self.identities.iter().map(|identity| &**identity as _))?;
            return opened.ok_or_else(|| {
                Error::input(
                    "this is encrypted to an age key; give that key's file with --age-identity",
                )
            });
        }

        self.try_passphrases(name, |passphrase| {
            let mut identity = scrypt::Identity::new(passphrase.into());
            identity.set_max_work_factor(MAX_WORK_FACTOR);
            open(header()?, [&identity as _].into_iter())
        })
    }

    /// What `open` gives for the first passphrase that fits the file called `name`.
    pub(crate) fn try_passphrases<T>(
        &self,
        name: &str,
        open: impl Fn(&str) -> Result<Option<T>>,
    ) -> Result<T> {
        let asked = self.prompt.iter().flat_map(|prompt| (0..3).map_while(|_| prompt(name)));
        let mut problem =
            "this is encrypted; give its passphrase with --passphrase-file or BIPRIME_PASSPHRASE";
        for passphrase in self.passphrases.iter().cloned().chain(asked) {
            if let Some(plain) = open(passphrase.0.expose_secret())? {
                return Ok(plain);
            }
            problem = "the passphrase is wrong";
        }
        Err(Error::input(problem))
    }
}

impl fmt::Debug for Keyring {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("<secret>")
    }
}

pub(crate) fn is_encrypted(bytes: &[u8]) -> bool {
    bytes.starts_with(b"age-encryption.org/") || text::decode(bytes).trim_start().starts_with(ARMOR)
}

/// The contents, or nothing if no identity fits.
fn open<'a>(
    file: Decryptor<impl Read>,
    identities: impl Iterator<Item = &'a dyn age::Identity>,
) -> Result<Option<Zeroizing<Vec<u8>>>> {
    match file.decrypt(identities) {
        Ok(mut reader) => {
            let mut plain = Zeroizing::new(Vec::with_capacity(1 << 17));
            reader.read_to_end(&mut plain).map_err(|_| damaged())?;
            Ok(Some(plain))
        }
        Err(DecryptError::DecryptionFailed | DecryptError::NoMatchingKeys) => Ok(None),
        Err(DecryptError::ExcessiveWork { .. }) => {
            Err(Error::input("its passphrase would take over 4 GiB to stretch"))
        }
        Err(_) => Err(damaged()),
    }
}

fn damaged() -> Error {
    Error::input("this encrypted file is damaged")
}
