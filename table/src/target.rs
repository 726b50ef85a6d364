//! A request's target, and whether a destination leads back to it.

/// What a request asks for, still percent-encoded.
#[derive(Clone, Copy, Debug, Default)]
pub struct Target<'a> {
    /// Without port or final dot, in any letter case.
    pub host: &'a [u8],
    /// Without its leading slash.
    pub path: &'a [u8],
    /// Without its question mark.
    pub query: &'a [u8],
}

impl Target<'_> {
    /// Whether a visitor who is sent to `url` would ask for this again.
    pub fn is_at(self, url: &[u8]) -> bool {
        let sent = &url[..memchr::memchr(b'#', url).unwrap_or(url.len())];
        let mut parts = sent.splitn(2, |&byte| byte == b'?');
        let place = parts.next().unwrap_or_default();
        let is_bare_origin = || {
            let host = place.strip_prefix(b"https://").or(place.strip_prefix(b"http://"));
            self.path.is_empty() && host.is_some_and(|host| host.eq_ignore_ascii_case(self.host))
        };
        parts.next().unwrap_or_default() == self.query
            && (leads_to(place, self) || is_bare_origin())
    }
}

/// Whether following `destination` would ask for the same path again.
pub fn leads_to(destination: &[u8], target: Target<'_>) -> bool {
    let origin = destination.strip_suffix(target.path).and_then(|rest| rest.strip_suffix(b"/"));
    let host = |origin: &[u8]| {
        origin
            .rsplit(|&byte| byte == b'/')
            .next()
            .is_some_and(|host| host.eq_ignore_ascii_case(target.host))
    };
    origin.is_some_and(|origin| {
        origin.is_empty()
            || (origin.iter().filter(|&&byte| byte == b'/').count() == 2 && host(origin))
    })
}

#[test]
fn a_target_is_at_the_urls_that_ask_for_it_again() {
    for (path, query, url, expected) in [
        ("a", "", "https://GO.example/a#top", true),
        ("a", "", "/a", true),
        ("a", "b=1", "http://go.example/a?b=1", true),
        ("", "", "https://go.example", true),
        ("", "", "https://go.example/", true),
        ("a", "", "https://go.example/a?b=1", false),
        ("a", "", "https://go.example/b/a", false),
        ("a", "", "https://other.example/a", false),
        ("", "", "https://go.example/a/", false),
    ] {
        let target = Target { host: b"go.example", path: path.as_bytes(), query: query.as_bytes() };
        assert_eq!(target.is_at(url.as_bytes()), expected, "{url}");
    }
}
