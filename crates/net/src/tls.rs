//! TLS 1.3 in which each side accepts only the keys on the cards. The mesh sends them raw
//! (RFC 7250).

use std::collections::HashMap;
use std::fmt::Debug;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use biprime_session::{Party, SigningKey, VerifyingKey};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{AlwaysResolvesClientRawPublicKeys, ResolvesClientCert, Resumption};
use rustls::crypto::{WebPkiSupportedAlgorithms, aws_lc_rs, verify_tls13_signature_with_raw_key};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime, alg_id};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::server::{
    AlwaysResolvesServerRawPublicKeys, NoServerSessionStorage, ParsedCertificate,
    ResolvesServerCert,
};
use rustls::sign::{self, CertifiedKey, public_key_to_spki};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, DistinguishedName, Error, ServerConfig,
    SignatureAlgorithm, SignatureScheme, version,
};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::{TlsAcceptor, TlsConnector, TlsStream};

use crate::Member;

/// The names by which a mesh and a star tell each other apart (ALPN).
pub const MESH: &[u8] = b"biprime-mesh";
pub const STAR: &[u8] = b"biprime-star";

/// The time that a caller has to prove who it is.
pub const HANDSHAKE_TIME: Duration = Duration::from_secs(10);

/// What TLS runs over: a socket, or a tunnel through a relay.
pub trait Pipe: AsyncRead + AsyncWrite + Debug + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Debug + Send + Unpin> Pipe for T {}

pub type Stream = TlsStream<Box<dyn Pipe>>;

/// Calls the one party whose key is `peer`.
pub async fn connect(
    pipe: Box<dyn Pipe>,
    own: &SigningKey,
    peer: VerifyingKey,
    application: &[u8],
) -> io::Result<Stream> {
    let own = Arc::new(AlwaysResolvesClientRawPublicKeys::new(certified(own)));
    let verifier = Pinned::new(Wrapping::Raw, move |key| *key == peer);
    let connector = TlsConnector::from(Arc::new(client_config(verifier, own, &[application])));
    Ok(connector.connect(any_name(), pipe).await?.into())
}

/// Admits the given parties, and nobody else.
pub struct Acceptor {
    tls: TlsAcceptor,
    parties: Arc<HashMap<[u8; 32], Party>>,
}

impl Acceptor {
    pub fn new(
        own: &SigningKey,
        members: &[Member],
        callers: impl Iterator<Item = Party>,
        application: &[u8],
    ) -> Self {
        let keyed = callers.map(|party| (*members[party.index()].key.as_bytes(), party));
        let parties: Arc<HashMap<_, _>> = Arc::new(keyed.collect());
        let known = parties.clone();
        let verifier = Pinned::new(Wrapping::Raw, move |key| known.contains_key(key.as_bytes()));
        let own = Arc::new(AlwaysResolvesServerRawPublicKeys::new(certified(own)));
        Self { tls: Arc::new(server_config(verifier, own, &[application])).into(), parties }
    }

    /// The admitted party that has `key`.
    pub fn party(&self, key: &[u8; 32]) -> Option<Party> {
        self.parties.get(key).copied()
    }

    /// The party that is calling, if it is admitted.
    pub async fn identify(&self, pipe: Box<dyn Pipe>) -> Option<(Party, Stream)> {
        let stream = self.tls.accept(pipe).await.ok()?;
        let key = Wrapping::Raw.key(stream.get_ref().1.peer_certificates()?.first()?)?;
        Some((self.party(key.as_bytes())?, stream.into()))
    }
}

pub fn client_config(
    verifier: Arc<Pinned>,
    own: Arc<dyn ResolvesClientCert>,
    protocols: &[&[u8]],
) -> ClientConfig {
    let mut config = ClientConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_protocol_versions(&[&version::TLS13])
        .expect("the provider has TLS 1.3")
        .dangerous()
        .with_custom_certificate_verifier(verifier)
        .with_client_cert_resolver(own);
    config.alpn_protocols = protocols.iter().map(|name| name.to_vec()).collect();
    config.enable_sni = false;
    config.resumption = Resumption::disabled();
    config
}

/// Nothing is resumed, so every connection's key is judged anew.
pub fn server_config(
    verifier: Arc<Pinned>,
    own: Arc<dyn ResolvesServerCert>,
    protocols: &[&[u8]],
) -> ServerConfig {
    let mut config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_protocol_versions(&[&version::TLS13])
        .expect("the provider has TLS 1.3")
        .with_client_cert_verifier(verifier)
        .with_cert_resolver(own);
    config.alpn_protocols = protocols.iter().map(|name| name.to_vec()).collect();
    config.session_storage = Arc::new(NoServerSessionStorage {});
    config.send_tls13_tickets = 0;
    config
}

/// The name that a connector is given. Only keys are compared, and it is not sent.
pub fn any_name() -> ServerName<'static> {
    ServerName::try_from("biprime.invalid").expect("this is a valid name")
}

fn encode(key: &VerifyingKey) -> CertificateDer<'static> {
    public_key_to_spki(&alg_id::ED25519, key.as_bytes()).to_vec().into()
}

fn certified(key: &SigningKey) -> Arc<CertifiedKey> {
    Arc::new(CertifiedKey::new(vec![encode(&key.verifying_key())], Arc::new(OwnKey(key.clone()))))
}

#[derive(Clone, Debug)]
pub struct OwnKey(pub SigningKey);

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

/// How a key is sent.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Wrapping {
    Raw,
    Certificate,
}

impl Wrapping {
    /// The key in what a peer has `presented`, if it is one of Ed25519.
    pub fn key(self, presented: &CertificateDer) -> Option<VerifyingKey> {
        let info = match self {
            Self::Raw => presented.to_vec(),
            Self::Certificate => {
                ParsedCertificate::try_from(presented).ok()?.subject_public_key_info().to_vec()
            }
        };
        VerifyingKey::from_bytes(info.last_chunk::<32>()?).filter(|key| *encode(key) == info)
    }
}

pub struct Pinned {
    wrapping: Wrapping,
    admits: Box<dyn Fn(&VerifyingKey) -> bool + Send + Sync>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Pinned {
    pub fn new(
        wrapping: Wrapping,
        admits: impl Fn(&VerifyingKey) -> bool + Send + Sync + 'static,
    ) -> Arc<Self> {
        let algorithms = aws_lc_rs::default_provider().signature_verification_algorithms;
        Arc::new(Self { wrapping, admits: Box::new(admits), algorithms })
    }

    fn check(&self, presented: &CertificateDer) -> Result<VerifyingKey, Error> {
        let key = self.wrapping.key(presented).filter(&self.admits);
        key.ok_or(CertificateError::ApplicationVerificationFailure.into())
    }
}

impl Debug for Pinned {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Pinned({:?})", self.wrapping)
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
            let key = public_key_to_spki(&alg_id::ED25519, self.check(key)?.as_bytes());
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
            self.wrapping == Wrapping::Raw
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
        self.check(key).map(|_| ServerCertVerified::assertion())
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
        self.check(key).map(|_| ClientCertVerified::assertion())
    }

    signature_checks!();
}
