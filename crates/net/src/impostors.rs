//! Public keys are public. Only the handshake's signature tells their owner from someone who shows one.

use std::sync::Arc;

use rustls::client::{AlwaysResolvesClientRawPublicKeys, ResolvesClientCert};
use rustls::pki_types::alg_id;
use rustls::server::{AlwaysResolvesServerRawPublicKeys, ResolvesServerCert};
use rustls::sign::{CertifiedKey, SingleCertAndKey, public_key_to_spki};
use tokio_rustls::{TlsAcceptor, TlsConnector};

use crate::https::certificate;
use crate::tests::{block_on, key};
use crate::tls::{MESH, OwnKey, Pinned, STAR, Wrapping, any_name, client_config, server_config};

const SERVER: u64 = 0;
const CLIENT: u64 = 1;
const STRANGER: u64 = 9;

/// One side of a handshake.
#[derive(Clone, Copy)]
struct Side {
    shows: u64,
    signs: u64,
    application: &'static [u8],
}

impl Side {
    fn honest(number: u64) -> Self {
        Self { shows: number, signs: number, application: MESH }
    }

    fn credentials(self, wrapping: Wrapping) -> CertifiedKey {
        let shown = match wrapping {
            Wrapping::Raw => {
                public_key_to_spki(&alg_id::ED25519, key(self.shows).verifying_key().as_bytes())
                    .to_vec()
            }
            Wrapping::Certificate => certificate(&key(self.shows)),
        };
        CertifiedKey::new(vec![shown.into()], Arc::new(OwnKey(key(self.signs))))
    }
}

/// The error at the client, and that at the server.
fn handshake(wrapping: Wrapping, client: Side, server: Side) -> [Option<String>; 2] {
    let [of_client, of_server] = [client, server].map(|side| side.credentials(wrapping));
    let (of_client, of_server): (Arc<dyn ResolvesClientCert>, Arc<dyn ResolvesServerCert>) =
        match wrapping {
            Wrapping::Raw => (
                Arc::new(AlwaysResolvesClientRawPublicKeys::new(of_client.into())),
                Arc::new(AlwaysResolvesServerRawPublicKeys::new(of_server.into())),
            ),
            Wrapping::Certificate => (
                Arc::new(SingleCertAndKey::from(of_client)),
                Arc::new(SingleCertAndKey::from(of_server)),
            ),
        };
    let pinned = |number| Pinned::new(wrapping, move |shown| *shown == key(number).verifying_key());
    let connector = TlsConnector::from(Arc::new(client_config(
        pinned(SERVER),
        of_client,
        &[client.application],
    )));
    let acceptor = TlsAcceptor::from(Arc::new(server_config(
        pinned(CLIENT),
        of_server,
        &[server.application],
    )));
    let (near, far) = tokio::io::duplex(1 << 16);
    let (calling, called) = block_on(futures_util::future::join(
        connector.connect(any_name(), near),
        acceptor.accept(far),
    ));
    [calling.err(), called.err()].map(|error| error.map(|error| error.to_string()))
}

#[test]
fn showing_a_members_key_is_not_enough_on_either_side() {
    let [client, server] = [CLIENT, SERVER].map(Side::honest);
    let has = |error: &Option<String>, cause: &str| {
        error.as_ref().is_some_and(|error| error.contains(cause))
    };
    for wrapping in [Wrapping::Raw, Wrapping::Certificate] {
        assert_eq!(handshake(wrapping, client, server), [None, None]);

        let [_, at_server] = handshake(wrapping, Side { signs: STRANGER, ..client }, server);
        let [at_client, _] = handshake(wrapping, client, Side { signs: STRANGER, ..server });
        assert!(
            has(&at_server, "BadSignature") && has(&at_client, "BadSignature"),
            "{at_server:?} {at_client:?}"
        );

        let [_, at_server] = handshake(wrapping, Side::honest(STRANGER), server);
        let [at_client, _] = handshake(wrapping, client, Side::honest(STRANGER));
        assert!(
            [at_server, at_client].iter().all(|error| has(error, "ApplicationVerificationFailure"))
        );

        let [_, at_server] = handshake(wrapping, Side { application: STAR, ..client }, server);
        assert!(at_server.is_some());
    }
}

#[test]
fn only_an_ed25519_key_of_large_order_is_taken_for_one() {
    let shown = |algorithm, bytes: &[u8]| {
        Wrapping::Raw.key(&public_key_to_spki(algorithm, bytes).to_vec().into())
    };
    let member = key(CLIENT).verifying_key();
    assert_eq!(shown(&alg_id::ED25519, member.as_bytes()), Some(member));
    assert_eq!(shown(&alg_id::ECDSA_P256, member.as_bytes()), None);
    assert_eq!(shown(&alg_id::ED25519, &[0; 32]), None);
}
