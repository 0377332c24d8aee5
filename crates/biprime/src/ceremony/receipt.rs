//! The receipt of a handover, `saved.txt`: this holder's own word that every new share is saved.
//!
//! Anyone can make a key record, and some shares that fit it, from the public key alone. So the
//! receipt is signed, with keys that are derived from the old shares. It names the keys of the new
//! shares too, which sign the next receipt, so a share can follow the chain to a much later epoch.

use std::fmt::Write;
use std::path::Path;

use base16ct::lower::{decode_vec, encode_string};
use biprime_math::Seed;
use biprime_session::{SigningKey, VerifyingKey};
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use crate::error::Result;
use crate::key::share::Origin;
use crate::key::{KeyRecord, Share};
use crate::party::Identity;
use crate::storage::document::Expected;
use crate::storage::files;
use crate::storage::hex::sha256_hex;
use crate::storage::recognise::RECEIPT;
use crate::storage::recognise::SIZE_LIMIT;
use crate::storage::text;

const HEADING: &str = "biprime handover receipt, version ";
const EXPECTED: Expected = Expected { kind: "handover receipt", newest: 2 };

/// Beyond this many bytes the oldest handovers are forgotten, so that the file can still be read.
const MAX_CHAIN: usize = SIZE_LIMIT as usize / 2;

#[derive(Clone, Default, Debug)]
pub struct Receipt {
    /// The sharing that is saved.
    pub sharing: String,
    /// The files that were saved beside it.
    pub saved: Vec<SavedShare>,
    /// Oldest first.
    links: Vec<Link>,
    unsigned: Vec<UnsignedMark>,
}

/// By which a share's file is known to be whole, without its passphrase.
#[derive(Clone, Debug)]
pub struct SavedShare {
    pub name: String,
    sha256: String,
    /// By the key of the share in it.
    signature: String,
}

/// What a receipt shows to the holder of an old share.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Evidence {
    /// Runs that this holder took part in lead from the share to the receipt's sharing.
    Chain,
    /// A mark of version 1 shows that the share was replaced, but by another sharing.
    EarlierMark,
}

/// One handover that this holder saw succeed. Keys and signatures are in hexadecimal.
#[derive(Clone, PartialEq, Debug)]
struct Link {
    old_sharing: String,
    sharing: String,
    /// The keys of the new shares that this holder got.
    heirs: Vec<String>,
    /// A key and its signature, for each old share and identity that took part here.
    marks: Vec<(String, String)>,
}

/// A mark of version 1: a hash of an old share and of the sharing that replaced it.
#[derive(Clone, PartialEq, Debug)]
struct UnsignedMark {
    sharing: String,
    hash: String,
}

impl Receipt {
    /// For a handover from the `old` shares of this machine to its `new` ones, which are of `record`.
    pub fn new(
        old: &[Share],
        identity: Option<&Identity>,
        record: &KeyRecord,
        new: &[Share],
    ) -> Self {
        let mut receipt = Self { sharing: record.sharing(), ..Self::default() };
        for earlier in old.iter().filter_map(Self::of) {
            extend_without_repeats(&mut receipt.links, earlier.links);
            extend_without_repeats(&mut receipt.unsigned, earlier.unsigned);
        }
        let heirs = new.iter().map(|share| public_hex(&key_of(share))).collect();
        let old_sharing = record.previous().map(|old| old.sharing.clone()).unwrap_or_default();
        let mut link = Link { old_sharing, sharing: record.sharing(), heirs, marks: Vec::new() };
        let message = link.signed_bytes();
        for key in old.iter().map(key_of).chain(identity.map(|identity| identity.key.clone())) {
            link.marks.push((public_hex(&key), encode_string(&key.sign(&message))));
        }
        receipt.links.push(link);

        let mut size = 0;
        let fits = |link: &&Link| {
            size += link.to_text().len();
            size <= MAX_CHAIN
        };
        let kept = receipt.links.iter().rev().take_while(fits).count();
        receipt.links.drain(..receipt.links.len() - kept);
        receipt
    }

    /// The receipt of the handover that made `share`, if it can be found and read.
    fn of(share: &Share) -> Option<Self> {
        match share.origin() {
            Origin::Unknown => None,
            Origin::File(path) => Self::beside(path, share.record()).ok()?,
            Origin::Handover(text) => Self::parse(text).ok()?,
        }
    }

    /// The receipt in the folder of `sibling`, if there is one and it is that of `record`.
    pub fn beside(sibling: &Path, record: &KeyRecord) -> Result<Option<Self>> {
        let path = sibling.with_file_name(RECEIPT);
        if !path.is_file() {
            return Ok(None);
        }
        let receipt = files::parse(&path, |bytes| Self::parse(&text::decode(bytes)))?;
        Ok(receipt.filter(|receipt| receipt.sharing == record.sharing()))
    }

    /// Whether this shows that `share` was replaced. Handovers after the one that `share` or
    /// `identity` vouches for are dropped, since anyone could have added them.
    pub fn judge(&mut self, share: &Share, identity: Option<&Identity>) -> Option<Evidence> {
        if let Some(last) = self.end_of_chain(share, identity) {
            self.links.truncate(last + 1);
            return Some(Evidence::Chain);
        }
        let is_own = |mark: &&UnsignedMark| mark.hash == unsigned_mark(share, &mark.sharing);
        let mark = self.unsigned.iter().find(is_own)?;
        Some(if mark.sharing == self.sharing { Evidence::Chain } else { Evidence::EarlierMark })
    }

    /// The place of the handover to this receipt's sharing, if trusted keys lead there from `share`.
    /// An identity signs for many keys, so each handover must start where a trusted one ended.
    fn end_of_chain(&self, share: &Share, identity: Option<&Identity>) -> Option<usize> {
        let mut reached = vec![share.record().sharing()];
        let mut trusted = vec![public_hex(&key_of(share))];
        trusted.extend(identity.map(|identity| identity.card().public_key()));
        self.links.iter().position(|link| {
            if !reached.contains(&link.old_sharing) || !link.is_signed_by_any(&trusted) {
                return false;
            }
            reached.push(link.sharing.clone());
            trusted.extend(link.heirs.iter().cloned());
            link.sharing == self.sharing
        })
    }

    /// Whether the last handover gave this holder a share.
    pub fn names_an_heir(&self) -> bool {
        !self.last_heirs().is_empty()
    }

    /// Whether `contents` are those that an heir saved as the file `name`.
    pub fn has_saved(&self, name: &str, contents: &[u8]) -> bool {
        let message = SavedShare::signed_bytes(name, &sha256_hex(contents));
        let is_signed = |saved: &SavedShare| {
            self.last_heirs().iter().any(|heir| verifies(heir, &message, &saved.signature))
        };
        self.saved.iter().filter(|saved| saved.name == name).any(is_signed)
    }

    fn last_heirs(&self) -> &[String] {
        self.links.last().map_or(&[], |link| &link.heirs)
    }

    pub fn to_text(&self, epoch: u32) -> String {
        let mut text = format!("{HEADING}{}\n", EXPECTED.newest);
        _ = writeln!(text, "Every share of epoch {epoch} is saved. Sharing {}", self.sharing);
        for SavedShare { name, sha256, signature } in &self.saved {
            _ = writeln!(text, "file {name} {sha256} {signature}");
        }
        for UnsignedMark { sharing, hash } in &self.unsigned {
            _ = writeln!(text, "unsigned {sharing} {hash}");
        }
        text.extend(self.links.iter().map(Link::to_text));
        text
    }

    /// Nothing if `text` is no receipt. A damaged line is passed over: it then vouches for nothing.
    fn parse(text: &str) -> Result<Option<Self>> {
        let mut lines = text.trim().lines();
        let version = lines.next().and_then(|line| line.strip_prefix(HEADING)?.trim().parse().ok());
        let sharing = lines.next().and_then(|line| line.split_whitespace().last());
        let Some((version, sharing)) = version.zip(sharing) else { return Ok(None) };
        EXPECTED.check_version(version)?;

        let mut receipt = Self { sharing: sharing.into(), ..Self::default() };
        for line in lines {
            let words: Vec<&str> = line.split_whitespace().collect();
            match (version, &words[..], receipt.links.last_mut()) {
                (1, &[hash], _) => receipt.add_unsigned(sharing, hash),
                (2, &["unsigned", sharing, hash], _) => receipt.add_unsigned(sharing, hash),
                (2, &["file", name, sha256, signature], _) => receipt.saved.push(SavedShare {
                    name: name.into(),
                    sha256: sha256.into(),
                    signature: signature.into(),
                }),
                (2, &["handover", old_sharing, sharing], _) => receipt.links.push(Link {
                    old_sharing: old_sharing.into(),
                    sharing: sharing.into(),
                    heirs: Vec::new(),
                    marks: Vec::new(),
                }),
                (2, &["heir", key], Some(link)) => link.heirs.push(key.into()),
                (2, &["mark", key, signature], Some(link)) => {
                    link.marks.push((key.into(), signature.into()));
                }
                _ => {}
            }
        }
        Ok(Some(receipt))
    }

    fn add_unsigned(&mut self, sharing: &str, hash: &str) {
        self.unsigned.push(UnsignedMark { sharing: sharing.into(), hash: hash.into() });
    }
}

impl SavedShare {
    /// For `share`, whose file is called `name` and has these `contents`.
    pub fn new(share: &Share, name: String, contents: &[u8]) -> Self {
        let sha256 = sha256_hex(contents);
        let signature = encode_string(&key_of(share).sign(&Self::signed_bytes(&name, &sha256)));
        Self { name, sha256, signature }
    }

    fn signed_bytes(name: &str, sha256: &str) -> Vec<u8> {
        format!("biprime saved share, version 2\n{name}\n{sha256}\n").into_bytes()
    }
}

impl Link {
    fn signed_bytes(&self) -> Vec<u8> {
        let lines = [&self.old_sharing, &self.sharing].into_iter().chain(&self.heirs);
        lines.fold(format!("{HEADING}2\n"), |text, line| text + line + "\n").into_bytes()
    }

    fn is_signed_by_any(&self, trusted: &[String]) -> bool {
        let message = self.signed_bytes();
        let is_good = |(key, signature): &(String, String)| verifies(key, &message, signature);
        self.marks.iter().filter(|(key, _)| trusted.contains(key)).any(is_good)
    }

    fn to_text(&self) -> String {
        let mut text = format!("handover {} {}\n", self.old_sharing, self.sharing);
        text.extend(self.heirs.iter().map(|key| format!("heir {key}\n")));
        text.extend(self.marks.iter().map(|(key, signature)| format!("mark {key} {signature}\n")));
        text
    }
}

fn verifies(key: &str, message: &[u8], signature: &str) -> bool {
    let key = decode_vec(key).ok().and_then(|key| VerifyingKey::from_bytes(&key));
    let signature = decode_vec(signature).ok();
    key.zip(signature).is_some_and(|(key, signature)| key.verifies(message, &signature))
}

/// The signing key that only the holder of `share` has.
fn key_of(share: &Share) -> SigningKey {
    let input = with_secret("biprime handover key, version 2\n", &share.record().sharing(), share);
    SigningKey::new(&Seed::from_bytes(Sha256::digest(&*input).into()))
}

fn unsigned_mark(share: &Share, sharing: &str) -> String {
    sha256_hex(&with_secret("biprime release, version 1\n", sharing, share))
}

fn with_secret(label: &str, sharing: &str, share: &Share) -> Zeroizing<Vec<u8>> {
    let value = &share.secret().value;
    let secret = value.to_be_bytes(8 * value.width());
    Zeroizing::new([label.as_bytes(), sharing.as_bytes(), &secret].concat())
}

fn public_hex(key: &SigningKey) -> String {
    encode_string(key.verifying_key().as_bytes())
}

fn extend_without_repeats<T: PartialEq>(all: &mut Vec<T>, more: Vec<T>) {
    for one in more {
        if !all.contains(&one) {
            all.push(one);
        }
    }
}
