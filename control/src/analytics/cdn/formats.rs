//! A line of a CDN's log as a request: Cloudflare's JSON, or CloudFront's JSON or W3C text.

use carom_link::quoted;
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};
use std::collections::HashMap;

const FROM_CACHE: [&str; 3] = ["hit", "stale", "updating"];
/// Those of CloudFront's fields that are read.
const CLOUDFRONT_FIELDS: [&str; 14] = [
    "date",
    "time",
    "timestamp",
    "timestamp(ms)",
    "cs-method",
    "sc-status",
    "x-edge-result-type",
    "x-host-header",
    "cs-uri-stem",
    "cs-uri-query",
    "c-ip",
    "cs(User-Agent)",
    "cs(Referer)",
    "c-country",
];

pub struct Request {
    pub at_ms: u64,
    method: String,
    status: u16,
    cache_status: String,
    pub host: String,
    pub target: String,
    pub address: String,
    pub agent: String,
    pub referrer: String,
    pub country: String,
}

impl Request {
    pub fn is_redirect_from_cache(&self) -> bool {
        self.method == "GET"
            && matches!(self.status, 301..=303 | 307 | 308)
            && FROM_CACHE.contains(&&*self.cache_status.to_lowercase())
    }
}

#[derive(Default)]
pub struct Parser {
    /// The field in each column that is read, once a `#Fields` line has named them.
    columns: Option<HashMap<usize, &'static str>>,
}

impl Parser {
    /// `None` for a comment or a blank line.
    pub fn parse(&mut self, line: &str) -> Result<Option<Request>, String> {
        let line = line.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']);
        if let Some(names) = line.strip_prefix("#Fields:") {
            let mut columns = HashMap::new();
            for (at, name) in names.split_whitespace().enumerate() {
                if let Some(field) = CLOUDFRONT_FIELDS.into_iter().find(|&field| field == name) {
                    columns.insert(at, field);
                }
            }
            self.columns = Some(columns);
        }
        if line.starts_with('#') || line.trim().is_empty() {
            return Ok(None);
        }
        if let Some(columns) = &self.columns {
            let cells = line.split('\t').enumerate();
            let cells: HashMap<_, _> =
                cells.filter_map(|(at, cell)| Some((*columns.get(&at)?, cell))).collect();
            return cloudfront(|name| cells.get(name).map(|&cell| cell.into())).map(Some);
        }
        let object: Map<String, Value> = serde_json::from_str(line)
            .map_err(|_| "it is not JSON, and no #Fields line stands before it")?;
        let member = |name: &str| match object.get(name)? {
            Value::String(text) => Some(text.trim().to_owned()),
            other => Some(other.to_string()),
        };
        // Only names with a hyphen tell CloudFront, since log shippers add `date` or `timestamp` to
        // any CDN's lines.
        let is_cloudfronts = |name: &&str| name.contains('-') && object.contains_key(*name);
        if CLOUDFRONT_FIELDS.iter().any(is_cloudfronts) {
            cloudfront(member).map(Some)
        } else {
            cloudflare(member).map(Some)
        }
    }
}

fn cloudflare(field: impl Fn(&str) -> Option<String>) -> Result<Request, String> {
    let required = |name| field(name).ok_or_else(|| lacks(name));
    Ok(Request {
        at_ms: time_ms(&required("EdgeStartTimestamp")?)?,
        method: required("ClientRequestMethod")?,
        status: status(&required("EdgeResponseStatus")?)?,
        cache_status: required("CacheCacheStatus")?,
        host: required("ClientRequestHost")?,
        target: required("ClientRequestURI")?,
        address: field("ClientIP").unwrap_or_default(),
        agent: field("ClientRequestUserAgent").unwrap_or_default(),
        referrer: field("ClientRequestReferer").unwrap_or_default(),
        country: field("ClientCountry").unwrap_or_default(),
    })
}

/// In JSON as in text, its values are percent-encoded, and `-` stands for none.
fn cloudfront(encoded: impl Fn(&str) -> Option<String>) -> Result<Request, String> {
    let field = |name: &str| match &*encoded(name)? {
        "-" => Some(String::new()),
        text => Some(percent_decode_str(text).decode_utf8_lossy().trim().to_owned()),
    };
    let required = |name| field(name).ok_or_else(|| lacks(name));
    let time = match field("date").zip(field("time")) {
        Some((date, time)) => format!("{date}T{time}Z"),
        None => {
            field("timestamp(ms)").or_else(|| field("timestamp")).ok_or_else(|| lacks("time"))?
        }
    };
    let query = field("cs-uri-query").unwrap_or_default();
    Ok(Request {
        at_ms: time_ms(&time)?,
        method: required("cs-method")?,
        status: status(&required("sc-status")?)?,
        cache_status: required("x-edge-result-type")?,
        host: required("x-host-header")?,
        target: format!("{}?{query}", required("cs-uri-stem")?),
        address: field("c-ip").unwrap_or_default(),
        agent: field("cs(User-Agent)").unwrap_or_default(),
        referrer: field("cs(Referer)").unwrap_or_default(),
        country: field("c-country").unwrap_or_default(),
    })
}

fn lacks(name: &str) -> String {
    format!("it lacks the field {name}")
}

fn status(text: &str) -> Result<u16, String> {
    text.trim_end_matches(".0").parse().map_err(|_| format!("{} is not a status", quoted(text)))
}

/// RFC 3339, or a Unix time in seconds, milliseconds or nanoseconds.
fn time_ms(text: &str) -> Result<u64, String> {
    let found = match text.parse::<u64>() {
        Ok(seconds @ ..100_000_000_000) => Some(seconds * 1000),
        Ok(ms @ ..100_000_000_000_000) => Some(ms),
        Ok(ns) => Some(ns / 1_000_000),
        Err(_) => text
            .parse::<jiff::Timestamp>()
            .ok()
            .and_then(|time| time.as_millisecond().try_into().ok()),
    };
    found.ok_or_else(|| format!("{} is not a time", quoted(text)))
}
