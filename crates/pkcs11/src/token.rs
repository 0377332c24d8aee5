//! One key, and the way to its holders.

use std::sync::{Arc, Mutex};

use biprime::{Client, ErrorKind, ErrorReason, Keyring, Passphrase, Quorum, Request};
use cryptoki_sys::*;
use zeroize::Zeroizing;

use crate::objects::{Object, objects};
use crate::{Result, lock, own_version, padded, report};

/// The most open sessions, of all tokens together.
pub const MAX_SESSIONS: usize = 16384;

pub struct Token {
    pub config: Client,
    /// Whether the identity is encrypted, and its passphrase the PIN.
    needs_pin: bool,
    objects: Vec<Object>,
    access: Mutex<Access>,
}

#[derive(Default)]
struct Access {
    is_logged_in: bool,
    quorum: Option<Arc<Quorum>>,
    /// Each gives private objects new handles: section 5.6.10.
    logouts: CK_ULONG,
}

impl Token {
    pub fn new(config: Client) -> biprime::Result<Self> {
        if config.record().usage().is_paillier() {
            let message = "PKCS #11 has no mechanism for a Paillier key";
            return Err(ErrorReason::WrongUsage.error(message));
        }
        let needs_pin = config.is_locked()?;
        let objects = objects(&config, needs_pin);
        Ok(Self { objects, config, needs_pin, access: Mutex::default() })
    }

    pub fn info(&self, sessions: usize, writable: usize) -> CK_TOKEN_INFO {
        let unknown = CK_UNAVAILABLE_INFORMATION;
        CK_TOKEN_INFO {
            label: padded(self.config.label()),
            manufacturerID: padded("biprime"),
            model: padded("shared key"),
            serialNumber: padded(&self.config.record().public_key().fingerprint()),
            flags: CKF_TOKEN_INITIALIZED
                | CKF_RNG
                | CKF_USER_PIN_INITIALIZED
                | if self.needs_pin { CKF_LOGIN_REQUIRED } else { 0 },
            ulMaxSessionCount: MAX_SESSIONS as CK_ULONG,
            ulSessionCount: sessions as CK_ULONG,
            ulMaxRwSessionCount: MAX_SESSIONS as CK_ULONG,
            ulRwSessionCount: writable as CK_ULONG,
            ulMaxPinLen: 255,
            ulMinPinLen: 1,
            ulTotalPublicMemory: unknown,
            ulFreePublicMemory: unknown,
            ulTotalPrivateMemory: unknown,
            ulFreePrivateMemory: unknown,
            hardwareVersion: own_version(),
            firmwareVersion: own_version(),
            utcTime: padded(""),
        }
    }

    /// Some programs log in whether or not they must, so a token without a PIN takes any.
    pub fn log_in(&self, pin: &[u8]) -> Result<()> {
        if self.is_logged_in() {
            return Err(CKR_USER_ALREADY_LOGGED_IN);
        }
        if self.needs_pin {
            let passphrase = str::from_utf8(pin).ok().and_then(|pin| Passphrase::new(pin).ok());
            let keyring = Keyring::default().passphrase(passphrase.ok_or(CKR_PIN_INCORRECT)?);
            let quorum = self.connect(&keyring).ok_or(CKR_PIN_INCORRECT)?;
            lock(&self.access).quorum = Some(quorum);
        }
        lock(&self.access).is_logged_in = true;
        Ok(())
    }

    pub fn log_out(&self) -> Result<()> {
        let mut access = lock(&self.access);
        access.quorum.take_if(|_| self.needs_pin);
        std::mem::take(&mut access.is_logged_in).then_some(()).ok_or(CKR_USER_NOT_LOGGED_IN)?;
        access.logouts += CK_ULONG::from(self.needs_pin);
        Ok(())
    }

    pub fn is_logged_in(&self) -> bool {
        lock(&self.access).is_logged_in
    }

    /// Whether the private key may be seen and used.
    pub fn is_unlocked(&self) -> bool {
        !self.needs_pin || self.is_logged_in()
    }

    /// The objects that can be seen now, with their handles. Until a logout, those are the same in
    /// every process.
    pub fn objects(&self) -> impl Iterator<Item = (CK_OBJECT_HANDLE, &Object)> {
        let is_unlocked = self.is_unlocked();
        let shift = lock(&self.access).logouts.wrapping_mul(self.objects.len() as CK_ULONG);
        (1..).zip(&self.objects).filter_map(move |(handle, object): (CK_ULONG, _)| {
            match object.is_private_key() {
                true => is_unlocked.then_some((handle.wrapping_add(shift), object)),
                false => Some((handle, object)),
            }
        })
    }

    pub fn object(&self, handle: CK_OBJECT_HANDLE) -> Option<&Object> {
        self.objects().find(|(own, _)| *own == handle).map(|(_, object)| object)
    }

    /// The length of the modulus in bytes.
    pub fn length(&self) -> usize {
        self.config.record().public_key().bits().div_ceil(8)
    }

    /// The only call that reaches the holders.
    pub fn perform(&self, request: &Request) -> Result<Zeroizing<Vec<u8>>> {
        let quorum = {
            let mut access = lock(&self.access);
            if access.quorum.is_none() && !self.needs_pin {
                access.quorum = Some(self.connect(&Keyring::default()).ok_or(CKR_DEVICE_ERROR)?);
            }
            access.quorum.clone().ok_or(CKR_USER_NOT_LOGGED_IN)?
        };
        if let Client::Inbox(config) = &self.config {
            report(format!("waiting for the holders to approve, in {}", config.place().display()));
        }
        let outcome = quorum.perform(request);
        quorum.troubles().into_iter().filter(|_| outcome.is_ok()).for_each(report);
        outcome.map(|outcome| outcome.bytes).map_err(|error| {
            if error.reason() == ErrorReason::DecryptionFailed {
                return CKR_ENCRYPTED_DATA_INVALID;
            }
            report(&error);
            match error.kind() {
                ErrorKind::Input | ErrorKind::Rejected => CKR_FUNCTION_REJECTED,
                _ => CKR_DEVICE_ERROR,
            }
        })
    }

    fn connect(&self, keyring: &Keyring) -> Option<Arc<Quorum>> {
        let program = std::env::current_exe().unwrap_or_default();
        let note = format!(
            "from {:.100}, through PKCS #11",
            program.file_name().unwrap_or_default().to_string_lossy()
        );
        Quorum::from_client(&self.config, keyring, &note).map(Arc::new).map_err(report).ok()
    }
}
