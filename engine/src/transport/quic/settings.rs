//! One reactor's settings for QUIC.

use super::{
    Home,
    handshake::{Handshake, Stateless},
    keys::InitialKeys,
    resets::{ResetKey, Signer},
    sessions::{Holder, Sessions, TicketsWithHome},
};
use crate::{
    limits::{
        CONTROL_STREAMS_MAX, FIRST_STREAMS_MAX, HELLO_BYTES_MAX, Limits, QUIC_CONNECTIONS_MAX,
        QUIC_WINDOW_BYTES,
    },
    transport::{acceptor::Configs, certificates::Certificates, hello::Offer, key_schedule},
};
use quinn_proto::{
    EndpointConfig, ServerConfig, TransportConfig, VarInt, crypto::rustls::QuicServerConfig,
};
use std::{sync::Arc, time::Duration};

const VERSION: u32 = 1;
/// What every path has to carry, and all that we send: probing for more would cost a visit more
/// packets than it could save.
pub const DATAGRAM_BYTES: usize = 1200;
/// A lost first flight is sent again after three times this, where RFC 9002 would wait a second.
const ASSUMED_ROUND_TRIP: Duration = Duration::from_millis(100);
/// After a crash, every open connection needs one. A reset is smaller than what has drawn it.
const RESET_EVERY_MIN: Duration = Duration::from_millis(1);

pub struct Settings {
    /// Its key for Retry is this reactor's alone.
    server: ServerConfig,
    stateless: Arc<Stateless>,
    tls: Arc<Configs>,
}

impl Settings {
    pub fn new(limits: &Limits) -> Self {
        let tls = tls(&Arc::default());
        let library = QuicServerConfig::try_from(tls.choose(&Offer::default()).clone());
        let suite = key_schedule::tls13_aes_128_gcm_sha256().tls13().and_then(|it| it.quic_suite());
        let stateless = Arc::new(Stateless {
            keys: InitialKeys::new(suite.expect("QUIC begins with this suite")),
            library: library.expect("it has that suite"),
        });
        let mut server = ServerConfig::with_crypto(stateless.clone());
        server
            .transport_config(Arc::new(transport(limits)))
            .max_incoming(2 * QUIC_CONNECTIONS_MAX + 1)
            .incoming_buffer_size(HELLO_BYTES_MAX as u64);
        Self { server, stateless, tls }
    }

    pub fn set_certificates(&mut self, certificates: &Arc<Certificates>) {
        self.tls = tls(certificates);
    }

    pub fn endpoint(&self, home: Home, reset_key: &ResetKey) -> quinn_proto::Endpoint {
        let mut config = EndpointConfig::new(Arc::new(Signer::new(reset_key)));
        config.min_reset_interval(RESET_EVERY_MIN);
        config.cid_generator(move || Box::new(home)).supported_versions(vec![VERSION]);
        quinn_proto::Endpoint::new(config.into(), Some(self.server.clone().into()), false, None)
    }

    pub fn for_connection(&self, holder: Holder) -> (Arc<Handshake>, Arc<ServerConfig>) {
        let handshake = Arc::new(Handshake::new(self.stateless.clone(), self.tls.clone(), holder));
        let mut server = self.server.clone();
        server.crypto = handshake.clone();
        (handshake, server.into())
    }
}

fn tls(certificates: &Arc<Certificates>) -> Arc<Configs> {
    Arc::new(Configs::new(certificates, &TicketsWithHome, |config| {
        config.alpn_protocols = vec![b"h3".into()];
        config.session_storage = Arc::new(Sessions);
        // QUIC has only this value to allow early data. Its own windows bound it.
        config.max_early_data_size = u32::MAX;
    }))
}

fn transport(limits: &Limits) -> TransportConfig {
    // The server keeps the deadlines. This tells clients of the longest.
    let idle_timeout_ms = limits.idle_timeout_ms.max(limits.request_timeout_ms);
    let mut transport = TransportConfig::default();
    transport
        .max_idle_timeout(VarInt::from_u64(idle_timeout_ms).ok().map(Into::into))
        .max_concurrent_bidi_streams(FIRST_STREAMS_MAX.into())
        .max_concurrent_uni_streams(CONTROL_STREAMS_MAX.into())
        .receive_window(QUIC_WINDOW_BYTES.into())
        .stream_receive_window(QUIC_WINDOW_BYTES.into())
        .send_window(QUIC_WINDOW_BYTES.into())
        .crypto_buffer_size(HELLO_BYTES_MAX)
        .initial_rtt(ASSUMED_ROUND_TRIP)
        .mtu_discovery_config(None)
        .datagram_receive_buffer_size(None);
    transport
}
