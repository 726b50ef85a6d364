//! One reactor's TLS settings. Each has its own, since every handshake counts a reference to them.

use super::{
    certificates::Certificates,
    compression,
    hello::{self, Offer, Peeked},
    key_schedule,
    nonces::Nonces,
    tickets::Ticketer,
};
use rustls::{
    ServerConfig,
    crypto::{
        CryptoProvider, SecureRandom, SupportedKxGroup,
        aws_lc_rs::{cipher_suite, default_provider, kx_group},
    },
    server::{ClientHello, NoServerSessionStorage, ResolvesServerCert},
    sign::CertifiedKey,
};
use std::sync::Arc;

/// The post-quantum hybrid first, and then the cheapest first.
static GROUPS: [&dyn SupportedKxGroup; 4] =
    [kx_group::X25519MLKEM768, kx_group::X25519, kx_group::SECP256R1, kx_group::SECP384R1];
/// It has a key exchange for both versions, so rustls can tell any client what is wrong.
const FALLBACK_GROUP: usize = 1;

/// All that the reactors need to accept TLS. It is replaced whole when a part changes.
#[derive(Clone)]
pub struct Credentials {
    pub certificates: Arc<Certificates>,
    pub ticketer: Arc<Ticketer>,
}

/// One for each of `GROUPS`, with that group alone.
pub(super) struct Configs([Arc<ServerConfig>; GROUPS.len()]);

impl Configs {
    /// `complete` adds what depends on the transport.
    pub fn new(
        certificates: &Arc<Certificates>,
        random: &'static dyn SecureRandom,
        complete: impl Fn(&mut ServerConfig),
    ) -> Self {
        Self(GROUPS.map(|group| {
            let mut config = config(group, certificates, random);
            complete(&mut config);
            Arc::new(config)
        }))
    }

    pub fn choose(&self, offer: &Offer<'_>) -> &Arc<ServerConfig> {
        &self.0[offer.choose(GROUPS.iter().map(|group| group.name())).unwrap_or(FALLBACK_GROUP)]
    }
}

/// For TLS over TCP.
pub struct Acceptor {
    configs: Configs,
    joined: Vec<u8>,
}

impl Acceptor {
    pub fn new(credentials: &Credentials) -> Self {
        let configs = Configs::new(&credentials.certificates, &Nonces, |config| {
            config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into(), b"http/1.0".into()];
            // HTTP/2's settings ride in the first flight, and their acknowledgement with the request.
            config.send_half_rtt_data = true;
            config.ticketer = credentials.ticketer.clone();
            // A cache of sessions would be something that all cores write to.
            config.session_storage = Arc::new(NoServerSessionStorage {});
        });
        Self { configs, joined: Vec::new() }
    }

    /// The settings for a client that has sent these bytes, or `None` until its hello is whole.
    pub fn choose(&mut self, records: &[u8]) -> Option<&Arc<ServerConfig>> {
        let Peeked::Whole(offer) = hello::peek(records, &mut self.joined) else { return None };
        Some(self.configs.choose(&offer))
    }
}

fn config(
    group: &'static dyn SupportedKxGroup,
    certificates: &Arc<Certificates>,
    random: &'static dyn SecureRandom,
) -> ServerConfig {
    // A redirect has few bytes to encrypt and many keys to derive. Processors have instructions
    // for SHA-256 and rarely for SHA-384, so our order counts and not the client's.
    let cipher_suites = vec![
        key_schedule::tls13_aes_128_gcm_sha256(),
        cipher_suite::TLS13_CHACHA20_POLY1305_SHA256,
        cipher_suite::TLS13_AES_256_GCM_SHA384,
        cipher_suite::TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,
        cipher_suite::TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
        cipher_suite::TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256,
        cipher_suite::TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256,
        cipher_suite::TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,
        cipher_suite::TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,
    ];
    let provider = CryptoProvider {
        cipher_suites,
        kx_groups: vec![group],
        secure_random: random,
        ..default_provider()
    };
    let mut config = ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .expect("the provider has suites of both versions")
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(Resolver(certificates.clone())));
    config.ignore_client_order = true;
    config.send_tls13_tickets = 1;
    compression::enable(&mut config);
    config
}

#[derive(Debug)]
struct Resolver(Arc<Certificates>);

impl ResolvesServerCert for Resolver {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let certificate = self.0.for_server_name(hello.server_name())?;
        // Among thousands of chains this one is in no cache, and the key exchange comes first.
        certificate.key.cert.iter().for_each(|der| carom_table::prefetch_all(der));
        certificate.compressed.select();
        Some(certificate.key.clone())
    }
}
