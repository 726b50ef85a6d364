//! The kinds of TLS client, which differ in what their hellos offer.

mod brotli;
mod tickets;
mod unknown_group;
mod verifier;

use rustls::{
    ClientConfig, ClientConnection,
    client::Resumption,
    crypto::{
        CryptoProvider, SupportedKxGroup,
        aws_lc_rs::{
            self,
            kx_group::{SECP256R1, SECP384R1, X25519, X25519MLKEM768},
        },
    },
    pki_types::ServerName,
    version::{TLS12, TLS13},
};
use std::{io, sync::Arc};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TlsClient {
    /// Today's browsers: shares for X25519MLKEM768 and X25519, and compressed certificates.
    Hybrid,
    /// Older phones and most apps: a share for X25519, with P-256 and P-384 also offered.
    Classic,
    /// The hybrid client, with a ticket from an earlier visit.
    Resumed,
    /// The classic client, without TLS 1.3.
    Tls12,
    /// Its only share is for a group that no server has, so it is always asked for a second hello.
    Retried,
}

impl TlsClient {
    /// How many visits come before those that are typical of this client.
    pub fn warm_up_visits(self) -> u64 {
        if self == Self::Resumed { tickets::FIRST_VISITS } else { 1 }
    }

    /// The hello has a share for the first, and for a hybrid's classic half.
    fn groups(self) -> Vec<&'static dyn SupportedKxGroup> {
        match self {
            Self::Hybrid | Self::Resumed => vec![X25519MLKEM768, X25519, SECP256R1, SECP384R1],
            Self::Classic | Self::Tls12 => vec![X25519, SECP256R1, SECP384R1],
            Self::Retried => vec![&unknown_group::UnknownGroup, X25519],
        }
    }

    pub(crate) fn config(self) -> ClientConfig {
        let mut provider =
            CryptoProvider { kx_groups: self.groups(), ..aws_lc_rs::default_provider() };
        // Browsers put AES-128 first.
        provider.cipher_suites.sort_by_key(|suite| {
            !suite.suite().as_str().is_some_and(|name| name.contains("AES_128"))
        });
        let schemes = provider.signature_verification_algorithms.supported_schemes();
        let versions: &[_] = if self == Self::Tls12 { &[&TLS12] } else { &[&TLS13, &TLS12] };
        let mut config = ClientConfig::builder_with_provider(provider.into())
            .with_protocol_versions(versions)
            .expect("the provider has both versions")
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier::AnyCertificate(schemes)))
            .with_no_client_auth();
        config.resumption = Resumption::store(Arc::new(match self {
            Self::Resumed => tickets::Tickets::kept(),
            _ => tickets::Tickets::discarded(),
        }));
        config.cert_decompressors = match self {
            Self::Hybrid | Self::Resumed => vec![&brotli::Brotli],
            _ => Vec::new(),
        };
        config
    }

    pub(crate) fn config_for_http2(self) -> Arc<ClientConfig> {
        let mut config = self.config();
        config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        Arc::new(config)
    }
}

/// Makes the key shares and the hello.
pub fn connect(config: &Arc<ClientConfig>, host: &str) -> io::Result<ClientConnection> {
    let name =
        ServerName::try_from(host.trim_matches(['[', ']']).to_owned()).map_err(io::Error::other)?;
    ClientConnection::new(config.clone(), name).map_err(io::Error::other)
}

/// Appends all that the connection has to send.
pub fn drain(tls: &mut ClientConnection, output: &mut Vec<u8>) -> io::Result<()> {
    while tls.wants_write() {
        tls.write_tls(output)?;
    }
    Ok(())
}
