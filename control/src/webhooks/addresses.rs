//! Keeping owners' webhooks out of the operator's own network.
//!
//! The addresses that are checked are those that are connected to, so a name gains nothing by
//! resolving differently from one moment to the next.

use crate::abuse::is_private_address;
use ipnet::IpNet;
use std::{io, net::SocketAddr};
use ureq::{
    config::Config,
    http::Uri,
    unversioned::{
        resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver},
        transport::NextTimeout,
    },
};

pub const PRIVATE: &str = "its host is, or resolves to, a private address";

#[derive(Clone, Debug)]
pub struct PublicOnly {
    /// Private networks that may be called all the same.
    pub allowed: Vec<IpNet>,
}

impl PublicOnly {
    pub fn admits(&self, address: &SocketAddr) -> bool {
        let address = address.ip().to_canonical();
        !is_private_address(address)
            || self.allowed.iter().any(|network| network.contains(&address))
    }
}

impl Resolver for PublicOnly {
    fn resolve(
        &self,
        uri: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let addresses = DefaultResolver::default().resolve(uri, config, timeout)?;
        if addresses.iter().all(|address| self.admits(address)) {
            return Ok(addresses);
        }
        Err(io::Error::new(io::ErrorKind::PermissionDenied, PRIVATE).into())
    }
}

#[test]
fn private_addresses_are_refused_in_every_form() {
    let guard = PublicOnly { allowed: vec!["10.1.0.0/16".parse().unwrap()] };
    let admits = |address: &str| guard.admits(&SocketAddr::new(address.parse().unwrap(), 80));
    for address in [
        "127.0.0.1",
        "0.0.0.0",
        "10.0.0.1",
        "172.16.0.1",
        "192.168.0.1",
        "169.254.0.1",
        "100.64.0.1",
        "::",
        "::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
        "fd00::1",
        "fe80::1",
    ] {
        assert!(!admits(address), "{address}");
    }
    for address in ["192.0.2.1", "2001:db8::1", "10.1.2.3", "::ffff:10.1.2.3"] {
        assert!(admits(address), "{address}");
    }
}
