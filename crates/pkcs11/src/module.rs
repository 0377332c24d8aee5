//! The state between `C_Initialize` and `C_Finalize`: tokens and sessions.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use biprime::{Client, Usage};
use cryptoki_sys::*;

use crate::mechanism::{digest_mechanisms, key_mechanisms};
use crate::session::Session;
use crate::token::{MAX_SESSIONS, Token};
use crate::{Result, lock, own_version, padded, report};

const CLIENT_FILES_VARIABLE: &str = "BIPRIME_CLIENT";

pub struct Module {
    /// A slot's number is its file's place in the variable. That of a bad file is empty.
    tokens: Vec<Option<Arc<Token>>>,
    sessions: Mutex<Sessions>,
}

#[derive(Default)]
struct Sessions {
    last: CK_SESSION_HANDLE,
    open: BTreeMap<CK_SESSION_HANDLE, OpenSession>,
}

struct OpenSession {
    slot: CK_SLOT_ID,
    flags: CK_FLAGS,
    /// A lock of its own, so that one session's wait for the servers holds up no other.
    session: Arc<Mutex<Session>>,
}

impl Module {
    /// Reads files, and starts no thread: a program may still fork.
    pub fn load() -> Self {
        let files = std::env::var_os(CLIENT_FILES_VARIABLE).unwrap_or_default();
        let files: Vec<_> =
            std::env::split_paths(&files).filter(|file| !file.as_os_str().is_empty()).collect();
        if files.is_empty() {
            report(format!(
                "there is no token; set {CLIENT_FILES_VARIABLE} to a file from `biprime client new`"
            ));
        }
        let token = |file: &PathBuf| {
            let token = Client::load(file)
                .and_then(|client| Token::new(client).map_err(|error| error.about(file.display())));
            token.map(Arc::new).map_err(report).ok()
        };
        Self { tokens: files.iter().map(token).collect(), sessions: Mutex::default() }
    }

    pub fn slots(&self, only_with_token: bool) -> Vec<CK_SLOT_ID> {
        let listed =
            (0..).zip(&self.tokens).filter(|(_, token)| token.is_some() || !only_with_token);
        listed.map(|(slot, _)| slot).collect()
    }

    pub fn slot_info(&self, slot: CK_SLOT_ID) -> Result<CK_SLOT_INFO> {
        let token = self.tokens.get(slot as usize).ok_or(CKR_SLOT_ID_INVALID)?;
        Ok(CK_SLOT_INFO {
            slotDescription: padded(
                token
                    .as_ref()
                    .map_or("a client file that cannot be used", |token| token.config.label()),
            ),
            manufacturerID: padded("biprime"),
            flags: if token.is_some() { CKF_TOKEN_PRESENT } else { CKF_REMOVABLE_DEVICE },
            hardwareVersion: own_version(),
            firmwareVersion: own_version(),
        })
    }

    pub fn token_info(&self, slot: CK_SLOT_ID) -> Result<CK_TOKEN_INFO> {
        let count = |flag| {
            let is_counted = |open: &&OpenSession| open.slot == slot && open.flags & flag != 0;
            lock(&self.sessions).open.values().filter(is_counted).count()
        };
        Ok(self.token(slot)?.info(count(CKF_SERIAL_SESSION), count(CKF_RW_SESSION)))
    }

    pub fn mechanisms(&self, slot: CK_SLOT_ID) -> Result<Vec<CK_MECHANISM_TYPE>> {
        let own = key_mechanisms(self.token(slot)?.config.record());
        Ok(own.chain(digest_mechanisms().map(|(kind, _)| kind)).collect())
    }

    pub fn mechanism_info(
        &self,
        slot: CK_SLOT_ID,
        kind: CK_MECHANISM_TYPE,
    ) -> Result<CK_MECHANISM_INFO> {
        let record = self.token(slot)?.config.record();
        let (bits, flags) = match record.usage() {
            _ if digest_mechanisms().any(|(digest, _)| digest == kind) => (0, CKF_DIGEST),
            Usage::Sign => (record.public_key().bits(), CKF_HW | CKF_SIGN | CKF_VERIFY),
            _ => (record.public_key().bits(), CKF_HW | CKF_DECRYPT),
        };
        let info = CK_MECHANISM_INFO {
            ulMinKeySize: bits as CK_ULONG,
            ulMaxKeySize: bits as CK_ULONG,
            flags,
        };
        self.mechanisms(slot)?.contains(&kind).then_some(info).ok_or(CKR_MECHANISM_INVALID)
    }

    pub fn open_session(&self, slot: CK_SLOT_ID, flags: CK_FLAGS) -> Result<CK_SESSION_HANDLE> {
        let session = Arc::new(Mutex::new(Session::new(self.token(slot)?.clone())));
        let sessions = &mut *lock(&self.sessions);
        if flags & CKF_SERIAL_SESSION == 0 {
            return Err(CKR_SESSION_PARALLEL_NOT_SUPPORTED);
        }
        let has_room = sessions.open.len() < MAX_SESSIONS;
        let next = sessions.last.checked_add(1).filter(|_| has_room);
        sessions.last = next.ok_or(CKR_SESSION_COUNT)?;
        sessions.open.insert(sessions.last, OpenSession { slot, flags, session });
        Ok(sessions.last)
    }

    /// The last session of a token takes its login with it.
    pub fn close_session(&self, handle: CK_SESSION_HANDLE) -> Result<()> {
        let open = &mut lock(&self.sessions).open;
        let slot = open.remove(&handle).ok_or(CKR_SESSION_HANDLE_INVALID)?.slot;
        if open.values().all(|other| other.slot != slot) {
            _ = self.token(slot)?.log_out();
        }
        Ok(())
    }

    pub fn close_all_sessions(&self, slot: CK_SLOT_ID) -> Result<()> {
        let open = &mut lock(&self.sessions).open;
        open.retain(|_, open| open.slot != slot);
        _ = self.token(slot)?.log_out();
        Ok(())
    }

    pub fn session(&self, handle: CK_SESSION_HANDLE) -> Result<Arc<Mutex<Session>>> {
        let sessions = lock(&self.sessions);
        let open = sessions.open.get(&handle).ok_or(CKR_SESSION_HANDLE_INVALID)?;
        Ok(open.session.clone())
    }

    pub fn session_info(&self, handle: CK_SESSION_HANDLE) -> Result<CK_SESSION_INFO> {
        let found = lock(&self.sessions).open.get(&handle).map(|open| (open.slot, open.flags));
        let (slot, flags) = found.ok_or(CKR_SESSION_HANDLE_INVALID)?;
        let state = match (flags & CKF_RW_SESSION != 0, self.token(slot)?.is_logged_in()) {
            (false, false) => CKS_RO_PUBLIC_SESSION,
            (false, true) => CKS_RO_USER_FUNCTIONS,
            (true, false) => CKS_RW_PUBLIC_SESSION,
            (true, true) => CKS_RW_USER_FUNCTIONS,
        };
        Ok(CK_SESSION_INFO { slotID: slot, state, flags, ulDeviceError: 0 })
    }

    fn token(&self, slot: CK_SLOT_ID) -> Result<&Arc<Token>> {
        self.tokens
            .get(slot as usize)
            .ok_or(CKR_SLOT_ID_INVALID)?
            .as_ref()
            .ok_or(CKR_TOKEN_NOT_PRESENT)
    }
}
