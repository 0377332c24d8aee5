//! A session's search and operations.
//!
//! By section 5.2, asking for a length or bringing too short a buffer leaves an operation as it
//! was. Every other end of a call that gives a result, and every error, ends it.

use std::collections::VecDeque;
use std::sync::Arc;

use biprime::{Message, Oaep, Request, Usage};
use cryptoki_sys::*;

use crate::foreign::{Buffer, PendingOutput};
use crate::mechanism::{Mechanism, SigningInput};
use crate::public::{Digesting, Verifying};
use crate::token::Token;
use crate::{Result, report};

pub struct Session {
    pub token: Arc<Token>,
    found: Option<VecDeque<CK_OBJECT_HANDLE>>,
    signing: Option<Signing>,
    /// With the longest plaintext.
    decrypting: Option<(Oaep, usize)>,
    pub digesting: Digesting,
    pub verifying: Verifying,
}

enum Signing {
    Begun(SigningInput),
    InParts(Message),
}

impl Session {
    pub fn new(token: Arc<Token>) -> Self {
        Self {
            token,
            found: None,
            signing: None,
            decrypting: None,
            digesting: Digesting::default(),
            verifying: Verifying::default(),
        }
    }

    pub fn begin_search(&mut self, template: &[(CK_ATTRIBUTE_TYPE, &[u8])]) -> Result<()> {
        if self.found.is_some() {
            return Err(CKR_OPERATION_ACTIVE);
        }
        let fitting = self.token.objects().filter(|(_, object)| {
            template.iter().all(|&(kind, value)| object.get(kind) == Ok(value))
        });
        self.found = Some(fitting.map(|(handle, _)| handle).collect());
        Ok(())
    }

    pub fn next_found(&mut self, most: usize) -> Result<Vec<CK_OBJECT_HANDLE>> {
        let found = self.found.as_mut().ok_or(CKR_OPERATION_NOT_INITIALIZED)?;
        Ok(found.drain(..most.min(found.len())).collect())
    }

    pub fn end_search(&mut self) -> Result<()> {
        self.found.take().map(drop).ok_or(CKR_OPERATION_NOT_INITIALIZED)
    }

    /// Ends the operations that `flags` name.
    pub fn cancel(&mut self, flags: CK_FLAGS) {
        self.found.take_if(|_| flags & CKF_FIND_OBJECTS != 0);
        self.signing.take_if(|_| flags & CKF_SIGN != 0);
        self.decrypting.take_if(|_| flags & CKF_DECRYPT != 0);
        if flags & CKF_DIGEST != 0 {
            self.digesting = Digesting::default();
        }
        if flags & CKF_VERIFY != 0 {
            self.verifying = Verifying::default();
        }
    }

    pub fn begin_signing(&mut self, mechanism: &Mechanism, key: CK_OBJECT_HANDLE) -> Result<()> {
        self.expect_ready(self.signing.is_some(), key, Usage::Sign)?;
        self.signing = Some(Signing::Begun(mechanism.signing_input(self.token.config.record())?));
        Ok(())
    }

    pub fn begin_verifying(&mut self, mechanism: &Mechanism, key: CK_OBJECT_HANDLE) -> Result<()> {
        match self.token.object(key).map(|key| key.get(CKA_VERIFY)) {
            _ if self.verifying.is_active() => return Err(CKR_OPERATION_ACTIVE),
            None => return Err(CKR_KEY_HANDLE_INVALID),
            Some(Ok([CK_TRUE])) => {}
            Some(_) => return Err(CKR_KEY_FUNCTION_NOT_PERMITTED),
        }
        self.verifying.begin(mechanism.signing_input(self.token.config.record())?);
        Ok(())
    }

    pub fn end_verifying(&mut self, last: &[u8], signature: &[u8]) -> Result<PendingOutput> {
        self.verifying.end(&self.token.config.record().public_key(), last, signature).map(|()| None)
    }

    pub fn sign(&mut self, data: &[u8], buffer: Buffer) -> Result<PendingOutput> {
        self.signing.as_ref().ok_or(CKR_OPERATION_NOT_INITIALIZED)?;
        let Some(buffer) = buffer.reserve(self.token.length())? else { return Ok(None) };
        let record = self.token.config.record();
        let request = match self.signing.take() {
            // PKCS #1 pads with at least 11 bytes.
            Some(Signing::Begun(SigningInput::DigestInfo))
                if data.len() + 11 > self.token.length() =>
            {
                return Err(CKR_DATA_LEN_RANGE);
            }
            Some(Signing::Begun(SigningInput::Digest(_, length))) if data.len() != length => {
                return Err(CKR_DATA_LEN_RANGE);
            }
            Some(Signing::Begun(SigningInput::DigestInfo)) => {
                Request::sign_digest_info(record, data)
            }
            Some(Signing::Begun(SigningInput::Digest(scheme, _))) => {
                Request::sign_digest(record, scheme, data)
            }
            Some(Signing::Begun(SigningInput::Message(scheme))) => {
                Request::sign(record, scheme, "", data)
            }
            _ => return Err(CKR_OPERATION_ACTIVE),
        };
        Ok(Some((buffer, self.token.perform(&request.map_err(bad_data)?)?)))
    }

    pub fn sign_part(&mut self, part: &[u8]) -> Result<()> {
        let mut message = self.take_message()?;
        message.update(part);
        self.signing = Some(Signing::InParts(message));
        Ok(())
    }

    pub fn end_signing(&mut self, buffer: Buffer) -> Result<PendingOutput> {
        self.signing.as_ref().ok_or(CKR_OPERATION_NOT_INITIALIZED)?;
        let Some(buffer) = buffer.reserve(self.token.length())? else { return Ok(None) };
        let request = self.take_message()?.request(self.token.config.record(), "");
        Ok(Some((buffer, self.token.perform(&request.map_err(bad_data)?)?)))
    }

    pub fn begin_decrypting(&mut self, mechanism: &Mechanism, key: CK_OBJECT_HANDLE) -> Result<()> {
        self.expect_ready(self.decrypting.is_some(), key, Usage::Decrypt)?;
        self.decrypting = Some(mechanism.oaep(self.token.length())?);
        Ok(())
    }

    /// The plaintext's length is known only to the servers, so the buffer must hold the longest.
    pub fn decrypt(&mut self, ciphertext: &[u8], buffer: Buffer) -> Result<PendingOutput> {
        let (_, longest) = self.decrypting.as_ref().ok_or(CKR_OPERATION_NOT_INITIALIZED)?;
        let Some(buffer) = buffer.reserve(*longest)? else { return Ok(None) };
        let (oaep, _) = self.decrypting.take().unwrap_or_default();
        if ciphertext.len() != self.token.length() {
            return Err(CKR_ENCRYPTED_DATA_LEN_RANGE);
        }
        let request = Request::decrypt(self.token.config.record(), &oaep, ciphertext);
        Ok(Some((buffer, self.token.perform(&request.map_err(|_| CKR_ENCRYPTED_DATA_INVALID)?)?)))
    }

    fn take_message(&mut self) -> Result<Message> {
        match self.signing.take().ok_or(CKR_OPERATION_NOT_INITIALIZED)? {
            Signing::Begun(SigningInput::Message(scheme)) => Ok(Message::new(scheme)),
            Signing::Begun(_) => Err(CKR_FUNCTION_NOT_SUPPORTED),
            Signing::InParts(message) => Ok(message),
        }
    }

    fn expect_ready(&self, is_active: bool, key: CK_OBJECT_HANDLE, usage: Usage) -> Result<()> {
        Err(match self.token.object(key) {
            _ if is_active => CKR_OPERATION_ACTIVE,
            _ if !self.token.is_unlocked() => CKR_USER_NOT_LOGGED_IN,
            None => CKR_KEY_HANDLE_INVALID,
            Some(key) if key.is_private_key() && self.token.config.record().usage() == usage => {
                return Ok(());
            }
            Some(_) => CKR_KEY_FUNCTION_NOT_PERMITTED,
        })
    }
}

fn bad_data(error: biprime::Error) -> CK_RV {
    report(error);
    CKR_DATA_INVALID
}
