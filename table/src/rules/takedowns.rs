//! The domains that no link may lead to. One record takes all of a domain's links down at once.

use super::HOST_BYTES_MAX;
use crate::{
    Key, Record, Status,
    key::{self, Fields, Kind},
};
use hashbrown::HashSet;

const MARK: &str = "takedown";

/// In lower case. Each stands for its subdomains too.
#[derive(Clone, Default)]
pub struct Takedowns(HashSet<Box<[u8]>>);

impl Takedowns {
    /// Lends the record that takes `domain` down, or that lifts its takedown.
    pub fn with_record<T>(domain: &str, down: bool, use_it: impl FnOnce(&Record<'_>) -> T) -> T {
        let key = Key::marked(domain, MARK, Kind::Fallback);
        let status = if down { Status::Blocked } else { Status::Removed };
        use_it(&Record { key: key.as_bytes(), status, ..Record::default() })
    }

    pub fn insert(&mut self, domain: &[u8]) {
        self.0.insert(domain.into());
    }

    pub fn is_key(key: &[u8]) -> bool {
        key::is_marked(key) && {
            let fields = Fields::of(key);
            fields.kind == Kind::Fallback && fields.path == MARK.as_bytes()
        }
    }

    /// Takes in a record that [`Takedowns::with_record`] has made.
    pub(crate) fn apply(&mut self, record: &Record<'_>) {
        let domain = Fields::of(record.key).domain;
        if record.status == Status::Removed {
            self.0.remove(domain);
        } else {
            self.insert(domain);
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline(always)]
    pub fn covers(&self, destination: &[u8]) -> bool {
        !self.0.is_empty() && self.lists_host_of(destination)
    }

    fn lists_host_of(&self, destination: &[u8]) -> bool {
        let Some(written) = host_of(destination) else { return false };
        let mut lower = [0; HOST_BYTES_MAX];
        let mut length = 0;
        for (slot, byte) in lower.iter_mut().zip(percent_encoding::percent_decode(written)) {
            *slot = byte.to_ascii_lowercase();
            length += 1;
        }
        let host = lower[..length].strip_suffix(b".").unwrap_or(&lower[..length]);
        let mut parents = memchr::memchr_iter(b'.', host).map(|dot| &host[dot + 1..]);
        self.0.contains(host) || parents.any(|parent| self.0.contains(parent))
    }
}

/// Finds the host where a browser does, and leaves it percent-encoded. `None` for a relative URL.
fn host_of(url: &[u8]) -> Option<&[u8]> {
    let first_slash = memchr::memchr(b'/', url).filter(|&at| at > 0)?;
    let rest = url[first_slash..].strip_prefix(b"//")?;
    let authority = rest.split(|byte| matches!(byte, b'/' | b'?' | b'#' | b'\\')).next()?;
    let with_port = &authority[memchr::memrchr(b'@', authority).map_or(0, |at| at + 1)..];
    // The colons of an IPv6 address stand ahead of its bracket.
    match with_port.iter().rposition(|byte| matches!(byte, b':' | b']')) {
        Some(at) if with_port[at] == b':' => Some(&with_port[..at]),
        _ => Some(with_port),
    }
}

#[test]
fn covers_every_spelling_of_the_host_and_nothing_else() {
    let mut takedowns = Takedowns::default();
    takedowns.insert(b"bad.example");
    for url in [
        "https://bad.example",
        "HTTP://a.B%41D.example.:8/x",
        "https://good.example@bad.example?",
        "https://bad.example\\@good.example",
    ] {
        assert!(takedowns.covers(url.as_bytes()), "{url}");
    }
    for url in [
        "https://notbad.example/",
        "https://bad.example.org/",
        "https://good.example/?to=https://bad.example",
        "/x//bad.example",
        "",
    ] {
        assert!(!takedowns.covers(url.as_bytes()), "{url}");
    }
}
