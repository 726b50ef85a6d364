//! How the engine faces its visitors: whom it believes, whom it limits, and what it says of TLS.

use crate::{canonical::Canonical, geoip::Geoip};
use ipnet::IpNet;
use std::{
    net::{IpAddr, SocketAddr},
    sync::Arc,
};

#[derive(Clone, Debug, Default)]
pub struct Front {
    /// Their `X-Forwarded-For` is believed.
    pub trusted_proxies: Vec<IpNet>,
    /// Connections from the trusted proxies start with a PROXY header.
    pub proxy_protocol: bool,
    /// The header in which a trusted proxy names the client's country. It wins over `geoip`.
    pub country_header: Option<String>,
    pub geoip: Option<Arc<Geoip>>,
    /// Clients that no limit applies to.
    pub exempt: Vec<IpNet>,
    /// The `max-age` of `Strict-Transport-Security`.
    pub hsts_s: Option<u32>,
    /// The UDP port that visitors reach HTTP/3 on, if it is not the one that the engine listens on.
    pub http3_port: Option<u16>,
    /// Plain requests for a host with a certificate are sent to HTTPS on this port.
    pub https_only_port: Option<u16>,
    /// Where the preview page sends people who want to report a link.
    pub report_url: Option<String>,
    /// A proxy asks about each request, and passes it on to a site if the answer is 204.
    pub forward_auth: bool,
    pub canonical: Vec<Canonical>,
}

impl Front {
    pub(crate) fn trusts(&self, address: IpAddr) -> bool {
        self.trusted_proxies.iter().any(|proxies| proxies.contains(&address.to_canonical()))
    }

    /// The rightmost address that is not a trusted proxy's: the peer, then `X-Forwarded-For` backwards.
    pub(crate) fn client_address(&self, peer: IpAddr, forwarded: &[u8]) -> IpAddr {
        let mut hops = forwarded
            .rsplit(|&byte| byte == b',')
            .map(<[u8]>::trim_ascii)
            .filter(|hop| !hop.is_empty());
        let mut client = peer;
        while self.trusts(client)
            && let Some(earlier) = hops.next().and_then(parse_hop)
        {
            client = earlier;
        }
        client.to_canonical()
    }
}

/// An address, with or without a port.
fn parse_hop(hop: &[u8]) -> Option<IpAddr> {
    let hop = str::from_utf8(hop).ok()?;
    hop.parse().or_else(|_| hop.parse::<SocketAddr>().map(|address| address.ip())).ok()
}

#[test]
fn the_client_is_the_rightmost_untrusted_address() {
    let front = Front { trusted_proxies: vec!["10.0.0.0/8".parse().unwrap()], ..Front::default() };
    for (peer, forwarded, client) in [
        ("192.0.2.1", "198.51.100.1", "192.0.2.1"),
        ("::ffff:10.0.0.1", "203.0.113.9, 198.51.100.1,10.0.0.2,", "198.51.100.1"),
        ("10.0.0.1", "[2001:db8::1]:443", "2001:db8::1"),
        ("10.0.0.1", "198.51.100.1, junk", "10.0.0.1"),
    ] {
        assert_eq!(
            front.client_address(peer.parse().unwrap(), forwarded.as_bytes()).to_string(),
            client
        );
    }
}
