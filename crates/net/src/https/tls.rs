//! The TLS configurations of HTTPS, which wrap each key in a certificate.

use std::sync::Arc;

use biprime_session::{SigningKey, VerifyingKey};
use rustls::pki_types::CertificateDer;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use tokio_rustls::{TlsAcceptor, TlsConnector};

use super::certificate::certificate;
use crate::tls::{OwnKey, Pinned, Wrapping, client_config, server_config};

pub const HTTP_2: &[u8] = b"h2";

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
