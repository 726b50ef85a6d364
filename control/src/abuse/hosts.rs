//! Destinations that deceive by their form, or that lead into the visitor's own network.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use unicode_security::{RestrictionLevel, RestrictionLevelDetection, skeleton};
use url::{Host, Url};

/// Top-level domains of countries with other alphabets, where a word that happens to look Latin is
/// an everyday name.
const HOME_OF_OTHER_LETTERS: [&str; 13] =
    ["am", "az", "bg", "by", "gr", "kz", "mk", "mn", "rs", "ru", "su", "tr", "ua"];
const PRIVATE_ENDINGS: [&str; 5] =
    [".localhost", ".local", ".localdomain", ".internal", ".home.arpa"];

pub fn name(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_end_matches('.')
}

/// Whether a label mixes scripts, or imitates ASCII with other letters (Unicode's UTS 39).
pub fn is_look_alike(url: &Url) -> bool {
    if !name(url).contains("xn--") {
        return false;
    }
    let (host, _) = idna::domain_to_unicode(name(url));
    let top = host.rsplit('.').next().unwrap_or_default();
    let is_at_home = !top.is_ascii() || HOME_OF_OTHER_LETTERS.contains(&top);
    host.split('.').filter(|label| !label.is_ascii()).any(|label| {
        let passes_for_ascii =
            skeleton(label).all(|char| char.is_ascii()) && !label.contains(['æ', 'œ', 'þ']);
        !label.check_restriction_level(RestrictionLevel::HighlyRestrictive)
            || (passes_for_ascii && !is_at_home)
    })
}

/// A browser ends the host at a backslash, and RFC 3986 does not. So `https://a.example\@b.example`
/// is on the first host for one, and on the second for the other.
pub fn has_second_host(destination: &str) -> bool {
    let Some((_, rest)) = destination.split_once("//") else { return false };
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    authority.split_once('\\').is_some_and(|(_, after)| after.contains('@'))
}

/// Whether the host is written so that a reader cannot tell it: `%65vil.example`, or `0x08080808`.
pub fn is_disguised(url: &Url, written: &str) -> bool {
    let authority = written.split(['/', '?', '#', '\\']).nth(2).unwrap_or_default();
    let host = if authority.ends_with(']') {
        authority
    } else {
        authority.rsplit_once(':').map_or(authority, |(host, _)| host)
    };
    !host.eq_ignore_ascii_case(url.host_str().unwrap_or_default())
}

/// By the host alone: carom resolves no names.
pub fn is_private(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => is_private_v4(address),
        Some(Host::Ipv6(address)) => is_private_v6(address),
        _ => is_private_name(name(url)),
    }
}

pub fn is_private_name(name: &str) -> bool {
    !name.contains('.') || PRIVATE_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

pub fn is_private_address(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_private_v4(address),
        IpAddr::V6(address) => is_private_v6(address),
    }
}

fn is_private_v4(address: Ipv4Addr) -> bool {
    address.is_private()
        || address.is_link_local()
        || matches!(
            address.octets(),
            [0 | 127 | 224.., ..] | [100, 64..128, ..] | [192, 0, 0, _] | [198, 18 | 19, ..]
        )
}

fn is_private_v6(address: Ipv6Addr) -> bool {
    let inner = |high: u16, low: u16| {
        is_private_v4(Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)))
    };
    match address.segments() {
        // An IPv4 address inside: mapped or compatible, NAT64, and 6to4.
        [0, 0, 0, 0, _, _, high, low] | [0x64, 0xff9b, .., high, low] | [0x2002, high, low, ..] => {
            inner(high, low)
        }
        [first, ..] => first >= 0xfc00,
    }
}
