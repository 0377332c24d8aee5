use std::sync::Arc;

use biprime_session::{SigningKey, VerifyingKey};
use rcgen::{
    CertificateParams, DistinguishedName, DnType, PKCS_ED25519, PublicKeyData, SignatureAlgorithm,
};
use rustls::pki_types::CertificateDer;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use tokio_rustls::{TlsAcceptor, TlsConnector};

use crate::tls::{OwnKey, Pinned, Wrapping, client_config, server_config};

pub const HTTP_2: &[u8] = b"h2";

/// A self-signed certificate for `key`, in DER. It is the same every time.
pub fn certificate(key: &SigningKey) -> Vec<u8> {
    let mut parameters = CertificateParams::default();
    parameters.serial_number = Some(1.into());
    parameters.distinguished_name = DistinguishedName::new();
    parameters.distinguished_name.push(DnType::CommonName, "biprime");
    let signer = Signer { key, public: key.verifying_key() };
    parameters.self_signed(&signer).expect("the parameters are fixed").der().to_vec()
}

pub fn connector(own: &SigningKey, server: VerifyingKey) -> TlsConnector {
    let verifier = Pinned::new(Wrapping::Certificate, move |key| *key == server);
    Arc::new(client_config(verifier, resolver(own), &[HTTP_2])).into()
}

pub fn acceptor(
    own: &SigningKey,
    admits: impl Fn(&VerifyingKey) -> bool + Send + Sync + 'static,
) -> TlsAcceptor {
    let verifier = Pinned::new(Wrapping::Certificate, admits);
    Arc::new(server_config(verifier, resolver(own), &[HTTP_2, b"http/1.1"])).into()
}

fn resolver(key: &SigningKey) -> Arc<SingleCertAndKey> {
    let chain = vec![CertificateDer::from(certificate(key))];
    Arc::new(CertifiedKey::new(chain, Arc::new(OwnKey(key.clone()))).into())
}

struct Signer<'a> {
    key: &'a SigningKey,
    public: VerifyingKey,
}

impl PublicKeyData for Signer<'_> {
    fn der_bytes(&self) -> &[u8] {
        self.public.as_bytes()
    }

    fn algorithm(&self) -> &'static SignatureAlgorithm {
        &PKCS_ED25519
    }
}

impl rcgen::SigningKey for Signer<'_> {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, rcgen::Error> {
        Ok(self.key.sign(message).to_vec())
    }
}
