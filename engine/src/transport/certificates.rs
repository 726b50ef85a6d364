//! The certificates in force, chosen by the name that a client asks for.

use super::compression::Compressed;
use hashbrown::HashMap;
use rustls::{
    crypto::aws_lc_rs,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    sign::CertifiedKey,
};
use std::sync::Arc;

/// A chain with its key.
#[derive(Clone, Debug)]
pub struct Certificate {
    pub(super) key: Arc<CertifiedKey>,
    pub(super) compressed: Arc<Compressed>,
}

impl Certificate {
    /// Both are in PEM. The error says which of the two is at fault.
    pub fn parse(chain: &[u8], key: &[u8]) -> Result<Self, String> {
        let chain = CertificateDer::pem_slice_iter(chain)
            .collect::<Result<Vec<_>, _>>()
            .ok()
            .filter(|chain| !chain.is_empty())
            .ok_or("the first holds no certificate in PEM")?;
        let key = PrivateKeyDer::from_pem_slice(key)
            .map_err(|_| "the second holds no unencrypted private key in PEM")?;
        match CertifiedKey::from_der(chain, key, &aws_lc_rs::default_provider()) {
            Ok(key) => Ok(Self { key: Arc::new(key), compressed: Arc::default() }),
            Err(rustls::Error::InconsistentKeys(_)) => {
                Err("the key is not that of the first certificate".into())
            }
            Err(other) => Err(other.to_string()),
        }
    }
}

/// Replaced whole when any certificate changes.
#[derive(Debug)]
pub struct Certificates {
    /// Of control's ACME account.
    pub acme_thumbprint: Option<String>,
    /// In lower case; a wildcard keeps its `*`.
    by_name: HashMap<Vec<u8>, Certificate>,
    /// For a client that names no host, or one that no certificate has.
    first: Option<Certificate>,
}

impl Certificates {
    /// Where two have one name, the earlier wins.
    pub fn new(all: impl Iterator<Item = Certificate>, acme_thumbprint: Option<String>) -> Self {
        let mut by_name = HashMap::new();
        let mut first = None;
        for certificate in all {
            if let Ok(leaf) = webpki::EndEntityCert::try_from(&certificate.key.cert[0]) {
                for name in leaf.valid_dns_names() {
                    let name = name.to_ascii_lowercase().into_bytes();
                    by_name.entry(name).or_insert_with(|| certificate.clone());
                }
            }
            first.get_or_insert(certificate);
        }
        Self { acme_thumbprint, by_name, first }
    }

    pub fn covers(&self, host: &[u8]) -> bool {
        self.find(host).is_some()
    }

    pub(super) fn for_server_name(&self, name: Option<&str>) -> Option<&Certificate> {
        name.and_then(|name| self.find(name.as_bytes())).or(self.first.as_ref())
    }

    fn find(&self, host: &[u8]) -> Option<&Certificate> {
        let host = host.to_ascii_lowercase();
        let wildcard = || Some([b"*", &host[memchr::memchr(b'.', &host)?..]].concat());
        self.by_name.get(&host).or_else(|| self.by_name.get(&wildcard()?))
    }
}
