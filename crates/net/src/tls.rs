//! TLS 1.3 with raw public keys (RFC 7250). Each side accepts only the keys on the cards.

use std::sync::Arc;

use biprime_session::{Party, SigningKey, VerifyingKey};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{AlwaysResolvesClientRawPublicKeys, Resumption};
use rustls::crypto::{WebPkiSupportedAlgorithms, aws_lc_rs, verify_tls13_signature_with_raw_key};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime, alg_id};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::server::{AlwaysResolvesServerRawPublicKeys, NoServerSessionStorage, ServerConnection};
use rustls::sign::{self, CertifiedKey, public_key_to_spki};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, DistinguishedName, Error, ServerConfig,
    SignatureAlgorithm, SignatureScheme, version,
};
use tokio_rustls::{TlsAcceptor, TlsConnector};

use crate::Config;

const APPLICATION: &[u8] = b"biprime-mesh";

/// Dials the one party whose key is `peer`.
pub fn connector(own: &SigningKey, peer: &VerifyingKey) -> TlsConnector {
    let mut config = ClientConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_protocol_versions(&[&version::TLS13])
        .expect("the provider has TLS 1.3")
        .dangerous()
        .with_custom_certificate_verifier(Pinned::to([peer]))
        .with_client_cert_resolver(Arc::new(AlwaysResolvesClientRawPublicKeys::new(certified(
            own,
        ))));
    config.alpn_protocols = vec![APPLICATION.into()];
    config.enable_sni = false;
    config.resumption = Resumption::disabled();
    Arc::new(config).into()
}

/// Admits the other members, and nobody else.
pub fn acceptor(group: &Config) -> TlsAcceptor {
    let mut config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_protocol_versions(&[&version::TLS13])
        .expect("the provider has TLS 1.3")
        .with_client_cert_verifier(Pinned::to(group.others().map(|party| &group.member(party).key)))
        .with_cert_resolver(Arc::new(AlwaysResolvesServerRawPublicKeys::new(certified(
            &group.key,
        ))));
    config.alpn_protocols = vec![APPLICATION.into()];
    config.session_storage = Arc::new(NoServerSessionStorage {});
    config.send_tls13_tickets = 0;
    Arc::new(config).into()
}

/// The name that a connector is given. Only keys are compared, and it is not sent.
pub fn any_name() -> ServerName<'static> {
    ServerName::try_from("biprime.invalid").expect("this is a valid name")
}

/// The member that made an accepted connection.
pub fn caller(group: &Config, connection: &ServerConnection) -> Option<Party> {
    let presented = connection.peer_certificates()?.first()?;
    group.others().find(|&party| encode(&group.member(party).key) == *presented)
}

fn encode(key: &VerifyingKey) -> CertificateDer<'static> {
    public_key_to_spki(&alg_id::ED25519, key.as_bytes()).to_vec().into()
}

fn certified(key: &SigningKey) -> Arc<CertifiedKey> {
    Arc::new(CertifiedKey::new(vec![encode(&key.verifying_key())], Arc::new(OwnKey(key.clone()))))
}

#[derive(Clone, Debug)]
struct OwnKey(SigningKey);

impl sign::SigningKey for OwnKey {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn sign::Signer>> {
        offered.contains(&SignatureScheme::ED25519).then(|| Box::new(self.clone()) as _)
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        SignatureAlgorithm::ED25519
    }
}

impl sign::Signer for OwnKey {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        Ok(self.0.sign(message).to_vec())
    }

    fn scheme(&self) -> SignatureScheme {
        SignatureScheme::ED25519
    }
}

#[derive(Debug)]
struct Pinned {
    keys: Vec<CertificateDer<'static>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Pinned {
    fn to<'a>(keys: impl IntoIterator<Item = &'a VerifyingKey>) -> Arc<Self> {
        let algorithms = aws_lc_rs::default_provider().signature_verification_algorithms;
        Arc::new(Self { keys: keys.into_iter().map(encode).collect(), algorithms })
    }

    fn check(&self, presented: &CertificateDer) -> Result<(), Error> {
        let is_pinned = self.keys.iter().any(|key| key == presented);
        is_pinned.then_some(()).ok_or(CertificateError::ApplicationVerificationFailure.into())
    }
}

/// The methods that both verifiers' traits have.
macro_rules! signature_checks {
    () => {
        fn verify_tls13_signature(
            &self,
            message: &[u8],
            key: &CertificateDer,
            signature: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            let key = key.as_ref().into();
            verify_tls13_signature_with_raw_key(message, &key, signature, &self.algorithms)
        }

        fn verify_tls12_signature(
            &self,
            _: &[u8],
            _: &CertificateDer,
            _: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            Err(rustls::PeerIncompatible::Tls12NotOffered.into())
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            vec![SignatureScheme::ED25519]
        }

        fn requires_raw_public_keys(&self) -> bool {
            true
        }
    };
}

impl ServerCertVerifier for Pinned {
    fn verify_server_cert(
        &self,
        key: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        self.check(key).map(|()| ServerCertVerified::assertion())
    }

    signature_checks!();
}

impl ClientCertVerifier for Pinned {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        key: &CertificateDer,
        _: &[CertificateDer],
        _: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        self.check(key).map(|()| ClientCertVerified::assertion())
    }

    signature_checks!();
}
