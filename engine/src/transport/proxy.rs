//! The PROXY protocol's header, versions 1 and 2, by which a load balancer names its client.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

const TEXT_START: &[u8] = b"PROXY ";
const TEXT_BYTES_MAX: usize = 107;
const BINARY_START: &[u8] = b"\r\n\r\n\0\r\nQUIT\n";
/// `BINARY_START`, the command, the family and the length of the rest.
const BINARY_HEAD_BYTES: usize = 16;
/// The client's address comes first, then the server's, then both ports.
const IPV4_ADDRESSES_BYTES: usize = 2 * (4 + 2);
const IPV6_ADDRESSES_BYTES: usize = 2 * (16 + 2);
const BINARY_BYTES_MAX: usize = 4096;
/// Version 2's commands: the balancer's own connection, and a client's.
const LOCAL: u8 = 0x20;
const PROXIED: u8 = 0x21;
/// Each is an address family in the high half of a byte, and a protocol in the low half.
const TCP_OVER_IPV4: u8 = 0x11;
const TCP_OVER_IPV6: u8 = 0x21;
/// Unix sockets, and datagrams.
const LAST_FAMILY: u8 = 3;
const LAST_PROTOCOL: u8 = 2;

#[derive(Debug, PartialEq, Eq)]
pub enum Header {
    Partial,
    /// With no client, the balancer speaks for itself, as in a health check.
    Whole {
        bytes: usize,
        client: Option<IpAddr>,
    },
}

/// `None` if `input` does not start with a valid header.
pub fn parse(input: &[u8]) -> Option<Header> {
    let may_be = |start: &[u8]| input.starts_with(start) || start.starts_with(input);
    if may_be(BINARY_START) {
        return binary(input);
    }
    if may_be(TEXT_START) { text(input) } else { None }
}

fn text(input: &[u8]) -> Option<Header> {
    let Some(end) = memchr::memchr(b'\n', &input[..input.len().min(TEXT_BYTES_MAX)]) else {
        return (input.len() < TEXT_BYTES_MAX).then_some(Header::Partial);
    };
    let line = str::from_utf8(&input[TEXT_START.len()..end]).ok()?.strip_suffix('\r')?;
    let client = match line.split(' ').collect::<Vec<_>>()[..] {
        ["UNKNOWN", ..] => None,
        [family @ ("TCP4" | "TCP6"), from, to, from_port, to_port] => {
            let is_of_family = |address: &IpAddr| address.is_ipv4() == (family == "TCP4");
            let address = |text: &str| text.parse().ok().filter(is_of_family);
            let is_port = |text: &str| text.parse::<u16>().is_ok();
            if address(to).is_none() || !is_port(from_port) || !is_port(to_port) {
                return None;
            }
            Some(address(from)?)
        }
        _ => return None,
    };
    Some(Header::Whole { bytes: end + 1, client })
}

fn binary(input: &[u8]) -> Option<Header> {
    let Some((&[.., command, family, high, low], rest)) =
        input.split_first_chunk::<BINARY_HEAD_BYTES>()
    else {
        return Some(Header::Partial);
    };
    let length = usize::from(u16::from_be_bytes([high, low]));
    // The specification has a receiver refuse every family and protocol that it does not define.
    let is_defined = family >> 4 <= LAST_FAMILY && family & 0x0f <= LAST_PROTOCOL;
    if !matches!(command, LOCAL | PROXIED) || !is_defined || length > BINARY_BYTES_MAX {
        return None;
    }
    let Some(addresses) = rest.get(..length) else { return Some(Header::Partial) };
    let client = match (command, family) {
        (LOCAL, _) => None,
        (_, TCP_OVER_IPV4) => {
            Some(Ipv4Addr::from(*addresses.get(..IPV4_ADDRESSES_BYTES)?.first_chunk()?).into())
        }
        (_, TCP_OVER_IPV6) => Some(
            Ipv6Addr::from(*addresses.get(..IPV6_ADDRESSES_BYTES)?.first_chunk::<16>()?).into(),
        ),
        _ => None,
    };
    Some(Header::Whole { bytes: BINARY_HEAD_BYTES + length, client })
}

#[test]
fn reads_both_versions_at_any_split() {
    let binary = |rest: &[u8]| [BINARY_START, rest].concat();
    for (header, client) in [
        (b"PROXY TCP4 192.0.2.1 192.0.2.2 5000 80\r\n".to_vec(), Some("192.0.2.1")),
        (b"PROXY TCP6 2001:db8::1 ::1 5000 80\r\n".to_vec(), Some("2001:db8::1")),
        (b"PROXY UNKNOWN\r\n".to_vec(), None),
        (
            binary(b"\x21\x11\0\x0f\xc0\0\x02\x01\xc0\0\x02\x02\x13\x88\0\x50\x04\0\0"),
            Some("192.0.2.1"),
        ),
        (binary(b"\x20\0\0\0"), None),
        (binary(b"\x21\0\0\0"), None),
    ] {
        (0..header.len()).for_each(|end| assert_eq!(parse(&header[..end]), Some(Header::Partial)));
        let whole =
            Header::Whole { bytes: header.len(), client: client.map(|text| text.parse().unwrap()) };
        assert_eq!(parse(&[&header, &b"GET"[..]].concat()), Some(whole));
    }
    for bad in [
        b"GET /".to_vec(),
        b"PROXY TCP4 ::1 ::1 1 1\r\n".to_vec(),
        binary(b"\x21\x11\0\x01\0"),
        binary(b"\x11\x11\0\0"),
        binary(b"\x21\x41\0\0"),
        binary(b"\x21\x13\0\0"),
        binary(b"\x20\xff\0\0"),
    ] {
        assert_eq!(parse(&bad), None);
    }
}
