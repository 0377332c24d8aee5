//! The formats of other programs.

use std::sync::LazyLock;

use biprime::ca::{CertificateSummary, Issuance};
use biprime::paillier::PaillierKey;
use biprime::{
    Algorithm, ErrorReason, Hash, KeyOptions, KeyRecord, Keyring, Passphrase, PgpCertificate,
    PgpKeyOptions, PublicKey, Request, RequestKind, SshCertificateOptions, Usage,
};

use super::{SHARE, fixture, in_file};

/// The key of the OpenPGP certificate among the seeds.
static SIGNER: LazyLock<KeyRecord> =
    LazyLock::new(|| KeyRecord::load(fixture("inbox-v1/keys/key.json")).unwrap());

pub static PAILLIER: LazyLock<PaillierKey> =
    LazyLock::new(|| PaillierKey::load(fixture("use-v1/paillier/key.json")).unwrap());

static PROFILE: LazyLock<Issuance> =
    LazyLock::new(|| Issuance::load(fixture("authority-v2/profile.toml")).unwrap());

/// Bytes that a holder is asked to sign, which are parsed as every kind of request.
pub fn signed(bytes: &[u8]) -> biprime::Result<Vec<RequestKind>> {
    let request = Request::sign(&SIGNER, Hash::Sha256, "input", bytes)?;
    for (_, text) in [request.describe(), request.describe_fully()].concat() {
        assert!(!text.contains(['\x1b', '\r', '\u{202e}']), "a terminal would obey {text:?}");
    }
    request.summary();
    CertificateSummary::of_request(&request);
    _ = PROFILE.expect_met_by(&request);
    _ = request.contents();
    Ok(request.kinds())
}

/// A key to import, or one that opens a share.
pub fn private_key(bytes: &[u8]) -> bool {
    let keyring = Keyring::default().passphrase(Passphrase::new("fuzzing passphrase").unwrap());
    let options = KeyOptions::default().insecure_size(true);
    in_file(bytes, |path| {
        let import = |options: &KeyOptions| biprime::import(path, &keyring, 2, options);
        let imported = import(&options).or_else(|error| match error.reason() {
            ErrorReason::WrongUsage => import(&options.clone().usage(Usage::Paillier)),
            _ => Err(error),
        });
        imported.is_ok() | keyring.clone().age_identities(path).is_ok()
    })
}

/// A public key of any format, a Paillier number, or the claims of a token.
pub fn public_key(bytes: &[u8]) -> bool {
    let mut certified = SshCertificateOptions::default();
    (certified.id, certified.principals, certified.days) = ("a".into(), vec!["a".into()], 1);
    let openpgp = PgpCertificate::from_bytes(bytes);
    let requests = [
        openpgp
            .clone()
            .and_then(|key| Request::pgp_extend(&SIGNER, &key, &PgpKeyOptions::default())),
        openpgp.and_then(|key| Request::pgp_revoke(&SIGNER, &key, Default::default())),
        Request::ssh_certificate(SHARE.record(), bytes, &certified),
        Request::token_with_header(SHARE.record(), Algorithm::default(), bytes, bytes),
    ];
    let shown = Vec::from_iter(requests.iter().flatten().map(Request::describe_fully));
    !shown.is_empty()
        | PublicKey::from_bytes(bytes).is_ok()
        | PaillierKey::from_bytes(bytes).is_ok()
        | PAILLIER.read_ciphertext(bytes).is_ok()
}
