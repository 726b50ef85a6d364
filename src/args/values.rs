//! The parsers and the defaults of values that several flags take.

use ipnet::IpNet;
use std::net::{SocketAddr, ToSocketAddrs};

pub const DATA_DEFAULT: &str = "carom-data";
pub const ADMIN_DEFAULT: &str = "127.0.0.1:8082";

/// `HOST:PORT`, or `:PORT` for every IPv4 address.
pub fn address(text: &str) -> Result<SocketAddr, String> {
    let text = text.trim_start_matches("http://").trim_end_matches('/');
    let whole = if text.starts_with(':') { format!("0.0.0.0{text}") } else { text.into() };
    let found = whole
        .to_socket_addrs()
        .ok()
        .and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
    found.ok_or_else(|| {
        "expected an address with a port, such as 127.0.0.1:8080 or [::]:8080".into()
    })
}

/// Without a final slash. A bare `HOST:PORT` means http.
pub fn http_url(text: &str) -> Result<String, String> {
    let whole = if text.contains("://") { text.to_owned() } else { format!("http://{text}") };
    let url = url::Url::parse(&whole).ok().filter(|url| {
        matches!(url.scheme(), "http" | "https") && url.query().or(url.fragment()).is_none()
    });
    url.map(|url| url.as_str().trim_end_matches('/').into())
        .ok_or_else(|| "expected a URL such as https://go.example.org".into())
}

pub fn network(text: &str) -> Result<IpNet, &'static str> {
    text.parse()
        .or_else(|_| text.parse::<std::net::IpAddr>().map(Into::into))
        .map_err(|_| "expected an address, or a network such as 10.0.0.0/8")
}

/// A number of bytes, with K, M, G or T for powers of 1,024.
pub fn size(text: &str) -> Result<u64, &'static str> {
    const EXPECTED: &str = "expected a size such as 512M or 4G";
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let power = match unit.to_lowercase().trim_end_matches(['i', 'b']) {
        "" => 0,
        "k" => 1,
        "m" => 2,
        "g" => 3,
        "t" => 4,
        _ => return Err(EXPECTED),
    };
    let number: f64 = number.trim().parse().map_err(|_| EXPECTED)?;
    let bytes = number * 1024f64.powi(power);
    if (1.0..1e15).contains(&bytes) { Ok(bytes as u64) } else { Err(EXPECTED) }
}

/// A parser for one of a few named values.
pub fn named<T: Copy + Send + Sync + 'static>(
    names: &'static [(&'static str, T)],
) -> impl clap::builder::TypedValueParser<Value = T> {
    use clap::builder::{PossibleValuesParser, TypedValueParser};
    PossibleValuesParser::new(names.iter().map(|(name, _)| name)).map(|chosen| {
        names.iter().find(|(name, _)| *name == chosen).expect("clap has checked it").1
    })
}
