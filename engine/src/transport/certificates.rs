//! The certificates in force, chosen by the name that a client asks for.

use super::compression::Compressed;
use hashbrown::{HashMap, HashSet};
use rustls::{
    crypto::aws_lc_rs,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    sign::CertifiedKey,
};
use std::sync::Arc;

type Name = Arc<[u8]>;

/// A chain with its key.
#[derive(Clone, Debug)]
pub struct Certificate {
    pub(super) key: Arc<CertifiedKey>,
    pub(super) compressed: Arc<Compressed>,
    /// In lower case; a wildcard keeps its `*`.
    names: Arc<[Name]>,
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
            Ok(key) => {
                Ok(Self { names: names(&key), key: Arc::new(key), compressed: Arc::default() })
            }
            Err(rustls::Error::InconsistentKeys(_)) => {
                Err("the key is not that of the first certificate".into())
            }
            Err(other) => Err(other.to_string()),
        }
    }
}

fn names(key: &CertifiedKey) -> Arc<[Name]> {
    let Ok(leaf) = webpki::EndEntityCert::try_from(&key.cert[0]) else { return Arc::default() };
    leaf.valid_dns_names().map(|name| name.to_ascii_lowercase().as_bytes().into()).collect()
}

/// Replaced whole when any certificate changes. Where two have one name, the earlier wins.
#[derive(Debug, Default)]
pub struct Certificates {
    /// Of control's ACME account.
    pub acme_thumbprint: Option<String>,
    by_name: HashMap<Name, Certificate>,
    /// For a client that names no host, or one that no certificate has.
    first: Option<Certificate>,
    /// These get no certificate rather than `first`.
    owned: HashSet<Name>,
}

impl Certificates {
    /// For the operator's own.
    pub fn new(all: impl Iterator<Item = Certificate>, acme_thumbprint: Option<String>) -> Self {
        let mut certificates = Self { acme_thumbprint, ..Self::default() };
        for certificate in all {
            certificates.index(&certificate);
            certificates.first.get_or_insert(certificate);
        }
        certificates
    }

    /// A customer's domain is shown no certificate of another name, and lends its own to none.
    pub fn add_owned(&mut self, domain: &str, certificate: Option<&Certificate>) {
        match certificate {
            Some(certificate) => self.index(certificate),
            None => _ = self.owned.insert(domain.as_bytes().into()),
        }
    }

    fn index(&mut self, certificate: &Certificate) {
        for name in &*certificate.names {
            self.by_name.entry(name.clone()).or_insert_with(|| certificate.clone());
        }
    }

    pub fn covers(&self, host: &[u8]) -> bool {
        self.find(&host.to_ascii_lowercase()).is_some()
    }

    pub(super) fn for_server_name(&self, name: Option<&str>) -> Option<&Certificate> {
        let host = name.unwrap_or_default().trim_end_matches('.').as_bytes().to_ascii_lowercase();
        self.find(&host).or_else(|| self.first.as_ref().filter(|_| !self.owned.contains(&*host)))
    }

    /// `host` is in lower case.
    fn find(&self, host: &[u8]) -> Option<&Certificate> {
        let wildcard = || Some([b"*", &host[memchr::memchr(b'.', host)?..]].concat());
        self.by_name.get(host).or_else(|| self.by_name.get(&*wildcard()?))
    }
}
