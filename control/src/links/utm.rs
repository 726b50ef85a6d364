//! Campaign parameters, which are part of a link's destinations and are kept nowhere else.

use super::values::present;
use carom_link::destination::{is_web, split_scheme};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};

const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const NAMES: [&str; 5] = ["utm_source", "utm_medium", "utm_campaign", "utm_term", "utm_content"];

/// The `utm_` parameters of a link's destinations. In a request, one that is left out stays as the
/// URL has it, and a null removes it.
#[derive(Clone, Default, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Utm {
    /// Where the visit comes from, such as `newsletter`.
    #[serde(deserialize_with = "present", alias = "utm_source")]
    source: Option<Option<String>>,
    /// The kind of channel, such as `email`.
    #[serde(deserialize_with = "present", alias = "utm_medium")]
    medium: Option<Option<String>>,
    /// The campaign's name.
    #[serde(deserialize_with = "present", alias = "utm_campaign")]
    campaign: Option<Option<String>>,
    /// The search term that was paid for.
    #[serde(deserialize_with = "present", alias = "utm_term")]
    term: Option<Option<String>>,
    /// Which of several links in one message it is.
    #[serde(deserialize_with = "present", alias = "utm_content")]
    content: Option<Option<String>>,
}

/// What comes before the query, the query, and the fragment with its `#`.
fn split(url: &str) -> (&str, &str, &str) {
    let (rest, fragment) = url.split_at(url.find('#').unwrap_or(url.len()));
    let (start, query) = rest.split_once('?').unwrap_or((rest, ""));
    (start, query, fragment)
}

impl Utm {
    fn from_values([source, medium, campaign, term, content]: [Option<Option<String>>; 5]) -> Self {
        Self { source, medium, campaign, term, content }
    }

    /// Removes all five.
    pub fn none() -> Self {
        Self::from_values(NAMES.map(|_| Some(None)))
    }

    /// `None` if the URL has none of them.
    pub fn of(url: &str) -> Option<Self> {
        let (_, query, _) = split(url);
        if !query.contains("utm_") {
            return None;
        }
        let value = |name| {
            let mut pairs = url::form_urlencoded::parse(query.as_bytes());
            pairs.find(|(theirs, _)| theirs == name).map(|(_, value)| value.into_owned())
        };
        let values = NAMES.map(value);
        values.iter().any(Option::is_some).then(|| Self::from_values(values.map(Some)))
    }

    /// Leaves the rest of the URL as it is, byte for byte.
    pub fn put_in(&self, url: &str) -> String {
        if split_scheme(url).is_some_and(|(scheme, _)| !is_web(scheme)) {
            return url.into();
        }
        let (start, query, fragment) = split(url);
        let old: Vec<String> =
            query.split('&').filter(|_| !query.is_empty()).map(Into::into).collect();
        let mut pairs = old.clone();
        let values = [&self.source, &self.medium, &self.campaign, &self.term, &self.content];
        for (name, value) in NAMES.into_iter().zip(values) {
            let Some(value) = value else { continue };
            let has_name = |pair: &String| pair.split('=').next() == Some(name);
            let place = pairs.iter().position(has_name).unwrap_or(pairs.len());
            pairs.retain(|pair| !has_name(pair));
            if let Some(value) = value.as_ref().filter(|value| !value.is_empty()) {
                pairs.insert(place, format!("{name}={}", utf8_percent_encode(value, ENCODED)));
            }
        }
        match &pairs[..] {
            _ if pairs == old => url.into(),
            [] => [start, fragment].concat(),
            _ => format!("{start}?{}{fragment}", pairs.join("&")),
        }
    }
}

#[test]
fn only_the_named_parameters_change() {
    for (url, utm, expected) in [
        ("/a", r#"{"source": "a b&c", "term": "é"}"#, "/a?utm_source=a%20b%26c&utm_term=%C3%A9"),
        ("/a?x=%7e+&utm_source=1&y#?f", r#"{"source": "2"}"#, "/a?x=%7e+&utm_source=2&y#?f"),
        ("/a?utm_source=1&utm_source=2#f", r#"{"source": null}"#, "/a#f"),
        ("/a?utm_medium=m&utm_sources=1", r#"{"source": ""}"#, "/a?utm_medium=m&utm_sources=1"),
        ("/a?", r#"{"source": null}"#, "/a?"),
        ("mailto:a@example.org", r#"{"source": "x"}"#, "mailto:a@example.org"),
    ] {
        assert_eq!(serde_json::from_str::<Utm>(utm).unwrap().put_in(url), expected, "{url}");
    }
}
