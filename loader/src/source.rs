//! From a source as it was written (a code, a path or a whole URL) to its key.

use carom_link::{Key, Refusal, destination::split_port, quoted};
use percent_encoding::percent_decode_str;

/// A source's three fields. The path and the query are still as written.
#[derive(Clone, Debug, Default)]
pub struct Source<'a> {
    pub domain: String,
    /// Without its leading slash.
    pub path: &'a str,
    pub query: &'a str,
    /// It is written as a path or a URL, as a site's own map has it, and not as a bare code.
    pub rooted: bool,
}

impl<'a> Source<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Refusal> {
        if let Some(rest) = after_web_scheme(text) {
            return Self::with_host(rest);
        }
        if text.is_empty() {
            return Err(Refusal::new("the code or source is missing"));
        }
        let (path, query) =
            text.split_once('?').filter(|(_, query)| query.contains('=')).unwrap_or((text, ""));
        let below_root = path.strip_prefix('/');
        Ok(Self {
            domain: String::new(),
            path: below_root.unwrap_or(path),
            query,
            rooted: below_root.is_some(),
        })
    }

    /// Reads `host/path?query`, with or without a scheme.
    pub fn with_host(text: &'a str) -> Result<Self, Refusal> {
        let text = after_web_scheme(text).unwrap_or(text);
        if text.contains('#') {
            return Err(Refusal::new(format!(
                "the source {} has a fragment, which browsers never send",
                quoted(text)
            ))
            .help("remove it, or write %23 for a # that is part of the path"));
        }
        let (rest, query) = text.split_once('?').unwrap_or((text, ""));
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        Ok(Self { domain: domain_or_wildcard(authority)?, path, query, rooted: true })
    }

    pub fn key(&self) -> Result<Key, Refusal> {
        let path = std::borrow::Cow::from(percent_decode_str(self.path));
        Key::new(&self.domain, &path, self.query)
    }
}

/// A key's path and query, written so that [`Source::parse`] gives them back.
pub fn spell(key: &Key) -> String {
    let mut target = key.target();
    if !key.query().is_empty() && !key.query().contains('=') {
        // Only in a whole URL does a `?` with no `=` after it start a query.
        return format!("http://{}{target}", key.domain());
    }
    if target.len() > 1 && !target[1..].starts_with('/') && after_web_scheme(&target[1..]).is_none()
    {
        target.remove(0);
    }
    target
}

pub(crate) fn after_web_scheme(text: &str) -> Option<&str> {
    ["https://", "http://"].into_iter().find_map(|scheme| {
        let (start, rest) = text.split_at_checked(scheme.len())?;
        start.eq_ignore_ascii_case(scheme).then_some(rest)
    })
}

/// Whether it is a path or a web URL.
pub(crate) fn is_address(text: &str) -> bool {
    text.starts_with('/') || after_web_scheme(text).is_some()
}

/// `http` or `https`, if the source starts with either.
pub(crate) fn scheme_of(text: &str) -> Option<&'static str> {
    let scheme_bytes = text.len() - after_web_scheme(text)?.len();
    Some(if scheme_bytes == "http://".len() { "http" } else { "https" })
}

/// Whether a source without a scheme starts with what can only be a host name.
pub fn starts_with_host(text: &str) -> bool {
    let top_level = text.split_once('/').and_then(|(first, _)| first.rsplit_once('.'));
    top_level.is_some_and(|(name, top)| {
        !name.is_empty() && top.len() >= 2 && top.chars().all(char::is_alphabetic)
    })
}

/// Also takes `*.example.org`, for every host below it.
pub fn domain_or_wildcard(written: &str) -> Result<String, Refusal> {
    written.strip_prefix("*.").map_or_else(
        || domain(written),
        |parent| domain(parent).map(|parent| format!("*.{parent}")),
    )
}

/// A domain as keys hold it: ASCII, in lower case, with no scheme, port or final dot.
pub fn domain(written: &str) -> Result<String, Refusal> {
    let authority = after_web_scheme(written).unwrap_or(written).trim_end_matches('/');
    let (host, port) = split_port(authority);
    let parsed = url::Host::parse(host.strip_suffix('.').unwrap_or(host)).ok();
    let sound = |name: &String| {
        name.len() <= 253 && !name.contains('*') && port.bytes().all(|byte| byte.is_ascii_digit())
    };
    parsed
        .map(|host| host.to_string())
        .filter(sound)
        .ok_or_else(|| Refusal::new(format!("{} is not a host name", quoted(written))))
}
