//! Handing a request to its holders, and approving it.

use std::path::{Path, PathBuf};

use age::secrecy::ExposeSecret;
use biprime_threshold::{Blind, Operands};
use zeroize::Zeroizing;

use super::{Partial, Proof, Request};
use crate::error::{ErrorReason, Result};
use crate::key::Share;
use crate::random::secret_rng;
use crate::storage::Protection;
use crate::storage::document::{Document, expect_small};
use crate::storage::files::{Access, Output, Staged};
use crate::storage::hex::Hex;

impl Request {
    /// Writes this request for the holders. For a decryption it also writes the secret
    /// [reply key](Self::reply_key_path), without which the partials cannot be read.
    pub fn save(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        if !self.is_decryption() {
            return Output::public(path)?.write(&self.file()?);
        }
        if path == Path::new("-") {
            return Err(ErrorReason::InvalidInput.error(
                "a request to decrypt needs a file, so that its reply key can go beside it",
            ));
        }
        let (request, secret) = self.with_reply_key()?;
        Staged::create_all(vec![
            Staged::new(&Self::reply_key_path(path), secret.as_bytes(), Access::Secret)?,
            Staged::new(path, &request.file()?, Access::Public)?,
        ])
        .map(|_| *self = request)
    }

    /// Where [`Self::save`] puts the reply key of the request at `path`.
    pub fn reply_key_path(path: &Path) -> PathBuf {
        path.with_added_extension("key")
    }

    /// Whether `share` may answer this request at all. [`Self::approve`] checks this too.
    pub fn check(&self, share: &Share) -> Result<()> {
        self.inputs(share.record())?;
        self.expect_added_up()?;
        self.reply_protection()?;
        for reading in self.readings() {
            reading.kinds.iter().try_for_each(|kind| kind.expect_showable())?;
        }
        self.expect_nothing_dropped()?;
        self.expect_visible(share.record())
    }

    /// This holder's answer. Show the holder [`Self::describe`] first.
    pub fn approve(&self, share: &Share) -> Result<Partial> {
        self.approve_with(share, Proof::default())
    }

    /// The same, with a choice of proof.
    pub fn approve_with(&self, share: &Share, proof: Proof) -> Result<Partial> {
        self.check(share)?;
        let record = share.record();
        let key = record.key();
        share.check(record).map_err(|error| error.about(share.name()))?;
        let id = self.id();
        let mut rng = secret_rng()?;
        let inputs = self.inputs(record)?;
        let secret = share.secret();
        let operands = inputs.iter().map(|x| Operands {
            key,
            share: secret,
            x,
            blind: Blind::new(key, secret, &mut rng),
        });
        let powers = biprime_threshold::partials(operands.collect());
        let answer = proof.write_answer(share, &inputs, &powers, id.as_bytes(), &mut rng);
        Partial::signed(share, id, Hex(self.reply_protection()?.sealer()?.seal(answer)))
    }

    /// The contents of its file, if a holder's program would read so many.
    pub(crate) fn file(&self) -> Result<Vec<u8>> {
        let bytes = self.to_bytes();
        expect_small(super::RequestFields::KIND, &bytes).map(|()| bytes)
    }

    /// This request to decrypt with a fresh reply key, and the secret half of that.
    pub(crate) fn with_reply_key(&self) -> Result<(Self, Zeroizing<String>)> {
        if self.fields.reply_to.is_some() {
            return Err(ErrorReason::InvalidInput.error(
                "this request to decrypt is saved already; copy its file, or make another",
            ));
        }
        #[expect(
            deprecated,
            reason = "a short key that a holder can compare; RSA itself is no safer"
        )]
        let reply_key = age::x25519::Identity::generate();
        let mut request = self.clone();
        request.fields.reply_to = Some(reply_key.to_public().to_string());
        request.sign_as_requester();
        request.check_requester()?;
        Ok((request, Zeroizing::new(reply_key.to_string().expose_secret().into())))
    }

    pub(crate) fn reply_protection(&self) -> Result<Protection> {
        match (self.is_decryption(), &self.fields.reply_to) {
            (false, _) => Ok(Protection::none()),
            (true, Some(key)) => Protection::for_reply(key),
            (true, None) => Err(ErrorReason::Damaged
                .error("this request to decrypt names nobody who may read the answer")),
        }
    }
}
