//! Who has sent a request.

use crate::{
    front::Front,
    message::{Channel, Request},
};
use std::net::{IpAddr, Ipv6Addr};

/// What the limits count by: an IPv4 address or an IPv6 /64, which is what one subscriber has.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Client(u64);

impl Client {
    /// No limit applies to it.
    pub const EXEMPT: Self = Self(0);
    /// A trusted proxy, each of whose requests names its own client.
    pub(super) const PROXY: Self = Self(1);

    fn at(address: IpAddr, front: &Front) -> Self {
        match address.to_canonical() {
            address if front.trusts(address) => Self::PROXY,
            address if front.exempt.iter().any(|network| network.contains(&address)) => {
                Self::EXEMPT
            }
            address => Self::of(address),
        }
    }

    /// The client at an address, even if that is exempt from the limits or is a proxy's.
    pub fn of(address: IpAddr) -> Self {
        match address.to_canonical() {
            // Both stay clear of the values of `EXEMPT` and `PROXY`.
            IpAddr::V4(address) => Self(1 << 32 | u64::from(address.to_bits())),
            IpAddr::V6(address) => Self(((address.to_bits() >> 64) as u64).max(Self::PROXY.0 + 1)),
        }
    }

    #[inline(always)]
    pub fn is_counted(self) -> bool {
        self.0 > Self::PROXY.0
    }
}

/// The other end of a connection.
#[derive(Clone, Copy)]
pub struct Peer {
    /// IPv4 is mapped. It is unspecified if the socket has none.
    pub address: Ipv6Addr,
    pub client: Client,
    pub channel: Channel,
    /// Where it could ask over HTTP/3.
    pub http3_port: Option<u16>,
}

impl Default for Peer {
    fn default() -> Self {
        Self {
            address: Ipv6Addr::UNSPECIFIED,
            client: Client::EXEMPT,
            channel: Channel::Plain,
            http3_port: None,
        }
    }
}

impl Peer {
    pub fn at(address: IpAddr, channel: Channel, front: &Front) -> Self {
        let client = Client::at(address, front);
        let address = match address {
            IpAddr::V4(address) => address.to_ipv6_mapped(),
            IpAddr::V6(address) => address,
        };
        Self { address, client, channel, http3_port: None }
    }

    /// The port for `Alt-Svc`. A proxy would pass the header on to visitors who cannot reach ours.
    #[inline(always)]
    pub fn alternative_port(&self) -> Option<u16> {
        self.http3_port.filter(|_| self.client != Client::PROXY)
    }

    /// The peer itself or, if that is a trusted proxy, the client that it names.
    #[inline(always)]
    pub fn client_of(&self, request: &Request<'_>, front: &Front, scratch: &mut Vec<u8>) -> Client {
        if self.client != Client::PROXY {
            return self.client;
        }
        scratch.clear();
        for hops in request.values("x-forwarded-for") {
            scratch.extend_from_slice(hops);
            scratch.push(b',');
        }
        Client::at(front.client_address(self.address.into(), scratch), front)
    }

    /// Whether the visitor has used TLS. `forwarded` gives `X-Forwarded-Proto`, of whose values the
    /// first is the visitor's.
    #[inline]
    pub fn is_https<'a>(&self, forwarded: impl FnOnce() -> Option<&'a [u8]>) -> bool {
        let schemes = if self.client == Client::PROXY { forwarded() } else { None };
        match schemes.and_then(|schemes| schemes.split(|&byte| byte == b',').next()) {
            Some(scheme) => scheme.trim_ascii().eq_ignore_ascii_case(b"https"),
            None => self.channel != Channel::Plain,
        }
    }

    /// The client's country, as a trusted proxy names it.
    #[inline(always)]
    pub fn named_country<'a>(&self, request: &Request<'a>, front: &Front) -> Option<&'a [u8]> {
        let name = front.country_header.as_ref().filter(|_| self.client == Client::PROXY)?;
        let header = request.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
        header.map(|header| header.value)
    }

    /// Whether a browser has come here directly to open a page. Such a client follows its redirect
    /// and rarely asks again, unlike a proxy, which passes the same headers on and adds its own.
    pub fn is_navigating(&self, request: &Request<'_>) -> bool {
        let mut navigates = false;
        for header in request.headers {
            let is = |name: &str| header.name.eq_ignore_ascii_case(name);
            if is("x-forwarded-for") || is("forwarded") || is("via") || is("x-real-ip") {
                return false;
            }
            navigates |= is("sec-fetch-mode") && header.value == b"navigate";
        }
        navigates && self.client != Client::PROXY
    }
}
