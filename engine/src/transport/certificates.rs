//! The certificates in force, chosen by the name that a client asks for.

use hashbrown::HashMap;
use rustls::{
    ServerConfig,
    crypto::aws_lc_rs,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    server::{ClientHello, NoServerSessionStorage, ProducesTickets, ResolvesServerCert},
    sign::CertifiedKey,
};
use std::sync::Arc;

/// Replaced whole when any certificate changes.
pub struct Certificates {
    pub config: Arc<ServerConfig>,
    /// Of control's ACME account.
    pub acme_thumbprint: Option<String>,
    names: Arc<Names>,
}

#[derive(Debug, Default)]
struct Names {
    /// In lower case; a wildcard keeps its `*`.
    by_name: HashMap<Vec<u8>, Arc<CertifiedKey>>,
    /// For a client that names no host, or one that no certificate has.
    first: Option<Arc<CertifiedKey>>,
}

impl Names {
    fn find(&self, host: &[u8]) -> Option<&Arc<CertifiedKey>> {
        let host = host.to_ascii_lowercase();
        let wildcard = || Some([b"*", &host[memchr::memchr(b'.', &host)?..]].concat());
        self.by_name.get(&host).or_else(|| self.by_name.get(&wildcard()?))
    }
}

impl ResolvesServerCert for Names {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        hello
            .server_name()
            .and_then(|name| self.find(name.as_bytes()))
            .or(self.first.as_ref())
            .cloned()
    }
}

impl Certificates {
    /// Where two have one name, the earlier wins. Sessions resume as long as `tickets` is the same.
    pub fn new(
        keys: impl Iterator<Item = Arc<CertifiedKey>>,
        acme_thumbprint: Option<String>,
        tickets: Arc<dyn ProducesTickets>,
    ) -> Self {
        let mut names = Names::default();
        for key in keys {
            for leaf in key.cert.iter().take(1).flat_map(webpki::EndEntityCert::try_from) {
                for name in leaf.valid_dns_names() {
                    names
                        .by_name
                        .entry(name.to_ascii_lowercase().into())
                        .or_insert_with(|| key.clone());
                }
            }
            names.first.get_or_insert(key);
        }
        let names = Arc::new(names);
        let mut config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()
            .expect("the provider has both versions")
            .with_no_client_auth()
            .with_cert_resolver(names.clone());
        config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into(), b"http/1.0".into()];
        // Tickets alone: a cache of sessions would be one more thing that all cores write to.
        (config.ticketer, config.session_storage, config.send_tls13_tickets) =
            (tickets, Arc::new(NoServerSessionStorage {}), 1);
        Self { config: Arc::new(config), acme_thumbprint, names }
    }

    pub fn covers(&self, host: &[u8]) -> bool {
        self.names.find(host).is_some()
    }
}

pub fn parse(chain: &[u8], key: &[u8]) -> Result<Arc<CertifiedKey>, String> {
    let chain = CertificateDer::pem_slice_iter(chain)
        .collect::<Result<Vec<_>, _>>()
        .ok()
        .filter(|chain| !chain.is_empty());
    let chain = chain.ok_or("the first holds no certificate in PEM")?;
    let key = PrivateKeyDer::from_pem_slice(key)
        .map_err(|_| "the second holds no unencrypted private key in PEM")?;
    match CertifiedKey::from_der(chain, key, &aws_lc_rs::default_provider()) {
        Ok(certified) => Ok(Arc::new(certified)),
        Err(rustls::Error::InconsistentKeys(_)) => {
            Err("the key is not that of the first certificate".into())
        }
        Err(other) => Err(other.to_string()),
    }
}
