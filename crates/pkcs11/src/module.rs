//! The state between `C_Initialize` and `C_Finalize`: tokens and sessions.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use biprime::Usage;
use biprime::service::ClientConfig;
use cryptoki_sys::*;

use crate::mechanism::mechanisms;
use crate::session::Session;
use crate::token::{MAX_SESSIONS, Token};
use crate::{Result, lock, own_version, padded, report};

const CLIENT_FILES_VARIABLE: &str = "BIPRIME_CLIENT";

pub struct Module {
    /// A slot's number is its file's place in the variable.
    tokens: Vec<Arc<Token>>,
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
    pub fn load() -> Result<Self> {
        let files = std::env::var_os(CLIENT_FILES_VARIABLE).unwrap_or_default();
        let files: Vec<_> =
            std::env::split_paths(&files).filter(|file| !file.as_os_str().is_empty()).collect();
        if files.is_empty() {
            report(format!(
                "there is no token; set {CLIENT_FILES_VARIABLE} to a file from `biprime client new`"
            ));
        }
        let token = |file| {
            let token = ClientConfig::load(file).and_then(Token::new);
            token.map(Arc::new).map_err(report).map_err(|()| CKR_FUNCTION_FAILED)
        };
        let tokens = files.iter().map(token).collect::<Result<_>>()?;
        Ok(Self { tokens, sessions: Mutex::default() })
    }

    pub fn slots(&self) -> Vec<CK_SLOT_ID> {
        (0..).take(self.tokens.len()).collect()
    }

    pub fn slot_info(&self, slot: CK_SLOT_ID) -> Result<CK_SLOT_INFO> {
        Ok(CK_SLOT_INFO {
            slotDescription: padded(self.token(slot)?.config.label()),
            manufacturerID: padded("biprime"),
            flags: CKF_TOKEN_PRESENT,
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
        Ok(mechanisms(self.token(slot)?.config.record().usage()).collect())
    }

    pub fn mechanism_info(
        &self,
        slot: CK_SLOT_ID,
        kind: CK_MECHANISM_TYPE,
    ) -> Result<CK_MECHANISM_INFO> {
        let usage = self.token(slot)?.config.record().usage();
        let flags = if usage == Usage::Sign { CKF_SIGN } else { CKF_DECRYPT };
        let info =
            CK_MECHANISM_INFO { ulMinKeySize: 512, ulMaxKeySize: 8192, flags: flags | CKF_HW };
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
        self.tokens.get(slot as usize).ok_or(CKR_SLOT_ID_INVALID)
    }
}
