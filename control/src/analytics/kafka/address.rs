//! Where the brokers are and how to log in to them, as `--kafka` says.

use percent_encoding::percent_decode_str;
use rskafka::client::{Credentials, SaslConfig};

const DEFAULT_TOPIC: &str = "carom-clicks";

pub struct Address {
    pub brokers: Vec<String>,
    pub topic: String,
    pub uses_tls: bool,
    pub sasl: Option<SaslConfig>,
}

impl Address {
    /// `kafkas://user:password@host:9093,other:9093/topic?sasl=scram-sha-512`. An error does not
    /// quote the URL, which may hold a password.
    pub fn parse(url: &str) -> Result<Self, &'static str> {
        let (rest, uses_tls) = match url.strip_prefix("kafkas://") {
            Some(rest) => (rest, true),
            None => (url.trim_start_matches("kafka://"), false),
        };
        // Generated passwords have slashes, and neither a host nor a topic has an @.
        let (login, rest) = match rest.rsplit_once('@') {
            Some((login, rest)) => (Some(login), rest),
            None => (None, rest),
        };
        let (rest, mechanism) = match rest.split_once("?sasl=") {
            Some((rest, mechanism)) => (rest, Some(mechanism)),
            None => (rest, None),
        };
        let rest = rest.trim_end_matches('/');
        let (brokers, topic) = rest.split_once('/').unwrap_or((rest, DEFAULT_TOPIC));
        let has_port = |broker: &str| {
            broker.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok())
        };
        let is_name = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
        if !brokers.split(',').all(has_port) || !topic.bytes().all(is_name) {
            return Err("is no URL like kafka://host:9092,other:9092/topic");
        }
        let sasl = match (login, mechanism) {
            (None, None) => None,
            (None, Some(_)) => return Err("has ?sasl=, and no user:password@"),
            (Some(login), Some(mechanism)) => Some(sasl(login, mechanism)?),
            (Some(login), None) if uses_tls => Some(sasl(login, "plain")?),
            (Some(_), None) => {
                return Err(
                    "would send its password in the clear; use kafkas://, or allow that with ?sasl=plain",
                );
            }
        };
        let brokers = brokers.split(',').map(Into::into).collect();
        Ok(Self { brokers, topic: topic.into(), uses_tls, sasl })
    }
}

fn sasl(login: &str, mechanism: &str) -> Result<SaslConfig, &'static str> {
    let (user, password) = login.split_once(':').ok_or("has a user, and no password")?;
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let credentials = Credentials::new(decode(user), decode(password));
    match &*mechanism.to_ascii_lowercase() {
        "plain" => Ok(SaslConfig::Plain(credentials)),
        "scram-sha-256" => Ok(SaslConfig::ScramSha256(credentials)),
        "scram-sha-512" => Ok(SaslConfig::ScramSha512(credentials)),
        _ => Err("takes ?sasl=plain, scram-sha-256 or scram-sha-512"),
    }
}

#[test]
fn a_url_names_brokers_a_topic_and_a_login() {
    for (url, expected) in [
        ("a:1,b:2", "a:1 b:2 carom-clicks false None"),
        ("kafka://[::1]:1/t/", "[::1]:1 t false None"),
        ("kafkas://a:1/t", "a:1 t true None"),
        ("kafkas://u:p@a:1", "true Some(Plain("),
        (
            "kafkas://u:p/+@%25@a:1/t?sasl=SCRAM-SHA-512",
            "ScramSha512(Credentials { username: \"u\", password: \"p/+@%\"",
        ),
        ("kafka://u:p@a:1?sasl=plain", "false Some(Plain("),
        ("kafka://u:p@a:1", "in the clear"),
        ("kafkas://u@a:1", "no password"),
        ("kafkas://a:1?sasl=plain", "no user"),
        ("kafkas://u:p@a:1?sasl=gssapi", "takes ?sasl="),
        ("kafka://a:1?tls=true", "is no URL"),
        ("kafka://a/t", "is no URL"),
    ] {
        let found = match Address::parse(url) {
            Ok(Address { brokers, topic, uses_tls, sasl }) => {
                format!("{} {topic} {uses_tls} {sasl:?}", brokers.join(" "))
            }
            Err(error) => error.to_string(),
        };
        assert!(found.contains(expected), "{url}: {found}");
    }
}
