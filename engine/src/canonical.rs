//! A site's one address, to which its other spellings lead in one hop.

use std::str::FromStr;

/// The scheme and the host at which a site wants its visitors.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Canonical {
    /// As in `https://example.org`.
    pub(crate) origin: String,
    pub(crate) host: String,
    pub(crate) is_https: bool,
}

impl FromStr for Canonical {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "expected a scheme and a host in ASCII, such as https://example.org";
        let origin = text.trim_end_matches('/').to_ascii_lowercase();
        let (scheme, authority) = origin.split_once("://").ok_or(EXPECTED)?;
        let (host, port) = authority.split_once(':').unwrap_or((authority, "443"));
        let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
        let is_sound = ["http", "https"].contains(&scheme)
            && !host.is_empty()
            && host.bytes().all(is_in_name)
            && port.parse::<u16>().is_ok();
        if !is_sound {
            return Err(EXPECTED);
        }
        Ok(Self { host: host.to_owned(), is_https: scheme == "https", origin })
    }
}

impl Canonical {
    /// Whether a request is for this site, but with another scheme or with `www.` added or dropped.
    pub(crate) fn is_spelled_otherwise(&self, host: &[u8], is_https: bool) -> bool {
        let own = self.host.as_bytes();
        if host.eq_ignore_ascii_case(own) {
            return self.is_https && !is_https;
        }
        let is_www_of = |long: &[u8], short: &[u8]| {
            long.split_at_checked("www.".len()).is_some_and(|(www, rest)| {
                www.eq_ignore_ascii_case(b"www.") && rest.eq_ignore_ascii_case(short)
            })
        };
        is_www_of(host, own) || is_www_of(own, host)
    }
}

#[test]
fn the_other_spellings_of_a_site() {
    for (site, host, is_https, expected) in [
        ("https://e.org/", "e.org", true, false),
        ("https://e.org", "E.org", false, true),
        ("https://e.org", "WWW.e.org", true, true),
        ("https://www.e.org:8443", "e.org", true, true),
        ("http://e.org", "e.org", true, false),
        ("https://e.org", "shop.e.org", false, false),
    ] {
        let canonical: Canonical = site.parse().unwrap();
        assert_eq!(canonical.is_spelled_otherwise(host.as_bytes(), is_https), expected, "{host}");
    }
    assert!("https://e.org/path".parse::<Canonical>().is_err());
}
