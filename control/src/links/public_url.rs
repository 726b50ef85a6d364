//! Where visitors reach this server's links.

use carom_link::Key;
use url::{Host, Url};

/// What short URLs start with.
#[derive(Clone)]
pub struct PublicUrl(pub Url);

impl PublicUrl {
    /// A link with a domain of its own takes this URL's scheme and port. A regex rule has no path
    /// to show, and gets the root.
    pub fn short_url(&self, key: &Key) -> String {
        let scheme = self.0.scheme();
        let target = if key.is_regex() { "/".into() } else { key.target() };
        match (key.domain(), self.0.port()) {
            ("", _) => [self.0.as_str().trim_end_matches('/'), &target].concat(),
            (domain, None) => format!("{scheme}://{domain}{target}"),
            (domain, Some(port)) => format!("{scheme}://{domain}:{port}{target}"),
        }
    }

    /// A whole URL from what may lack its scheme, or be only a code.
    pub fn complete(&self, text: &str) -> Option<Url> {
        let (first, rest) = text.split_once('/').unzip();
        let has_scheme =
            first.is_some_and(|it| it.ends_with(':')) && rest.is_some_and(|it| it.starts_with('/'));
        let has_host = first.is_some_and(|it| it.contains(['.', ':']) || it == self.host());
        let whole = match (has_scheme, has_host) {
            (true, _) => text.into(),
            (_, true) => format!("{}://{text}", self.0.scheme()),
            _ if text.is_empty() => return None,
            _ => format!(
                "{}/{}",
                self.0.as_str().trim_end_matches('/'),
                text.strip_prefix('/').unwrap_or(text)
            ),
        };
        Url::parse(&whole).ok().filter(|url| url.host().is_some())
    }

    pub fn host(&self) -> &str {
        host(&self.0)
    }

    /// Whether an engine would get a request for `url`, if its host is one of ours.
    pub fn has_port_of(&self, url: &Url) -> bool {
        url.port().is_none() || url.port() == self.0.port()
    }

    /// For a name in lower case. It says yes wherever [`PublicUrl::has_host_of`] does.
    pub fn could_have_host(&self, name: &str) -> bool {
        name == self.host() || name == "localhost"
    }

    /// Hosts are compared as a browser reads them, so no spelling gets past.
    pub fn has_host_of(&self, url: &Url) -> bool {
        if is_local(&self.0) {
            is_local(url) && url.port() == self.0.port()
        } else {
            self.has_port_of(url) && host(url) == host(&self.0)
        }
    }
}

/// As the API shows it, and takes it in a path.
pub fn short_code(key: &Key) -> String {
    let path = match str::from_utf8(key.path()) {
        Ok(path) => path.to_owned(),
        Err(_) => key.target()[1..].split('?').next().unwrap_or_default().into(),
    };
    let needs_slash = !key.is_regex() && (path.is_empty() || path.starts_with('/'));
    if needs_slash { format!("/{path}") } else { path }
}

pub fn host(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_end_matches('.')
}

fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => {
            address.to_canonical().is_loopback() || address.is_unspecified()
        }
        _ => host(url) == "localhost",
    }
}
