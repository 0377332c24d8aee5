//! What the connections of a mesh run over.

use std::sync::Arc;

use biprime_session::Result;
use tokio::time::{Instant, timeout_at};

use crate::carrier_pipes::CarrierPipes;
use crate::peers::Peers;
use crate::star::{Tunnels, join_relay};
use crate::tasks::PARTING_TIME;
use crate::{Config, inbound};

pub enum Medium {
    /// The parties dial each other over TCP.
    Sockets,
    /// A transport that the user brings.
    Carrier(Arc<CarrierPipes>),
    /// A coordinator that passes everything on.
    Relay(Tunnels),
}

impl Medium {
    /// Opens the medium that the configuration asks for, and begins to answer calls on it.
    /// `on_waiting` is told why a relay has not been joined yet.
    pub async fn open(config: Config, on_waiting: impl Fn(String)) -> Result<(Self, Arc<Peers>)> {
        if let Some(carrier) = config.carrier.clone() {
            let peers = Arc::new(Peers::new(config));
            Ok((Self::Carrier(CarrierPipes::start(carrier, peers.clone())), peers))
        } else if let Some(relay) = config.relay.clone() {
            let (tunnels, peers) = join_relay(relay, config, on_waiting).await?;
            Ok((Self::Relay(tunnels), peers))
        } else {
            let listeners = inbound::listen(&config).await?;
            let peers = Arc::new(Peers::new(config));
            for listener in listeners {
                tokio::spawn(inbound::accept(listener, peers.clone()));
            }
            Ok((Self::Sockets, peers))
        }
    }

    /// Lets what was written go out, until the `deadline`. Leaving a relay may take a little more.
    pub async fn leave(&self, deadline: Instant) {
        match self {
            Self::Sockets => {}
            Self::Carrier(pipes) => drop(timeout_at(deadline, pipes.leave()).await),
            Self::Relay(tunnels) => {
                drop(timeout_at(deadline, tunnels.flush()).await);
                drop(timeout_at(deadline + PARTING_TIME, tunnels.leave()).await);
            }
        }
    }
}
