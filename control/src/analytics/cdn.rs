//! A CDN's log as clicks: Cloudflare's Logpush in JSON Lines, or CloudFront's standard log.
//!
//! Only answers from the CDN's cache count. An engine has counted the others.

use crate::{Error, access::sha256, links, store::Db};
use carom_table::clicks::{self, Batch, Click, DAY_MS};
use percent_encoding::percent_decode_str;
use serde_json::Value;
use std::{
    collections::{HashMap, hash_map::Entry},
    net::IpAddr,
};

/// Each field's name at Cloudflare, and at CloudFront. The first six are required.
const FIELDS: [[&str; 2]; 10] = [
    ["EdgeStartTimestamp", "time"],
    ["ClientRequestMethod", "cs-method"],
    ["EdgeResponseStatus", "sc-status"],
    ["CacheCacheStatus", "x-edge-result-type"],
    ["ClientRequestHost", "x-host-header"],
    ["ClientRequestURI", "cs-uri-stem"],
    ["ClientIP", "c-ip"],
    ["ClientRequestUserAgent", "cs(User-Agent)"],
    ["ClientRequestReferer", "cs(Referer)"],
    ["ClientCountry", "c-country"],
];
const REQUIRED_FIELDS: usize = 6;
const FROM_CACHE: [&str; 3] = ["hit", "stale", "updating"];

/// No key holds this byte.
const NO_LINK: &[u8] = &[0];

type Line = [Option<String>; FIELDS.len()];

fn cloudflare(line: &str) -> Result<Line, String> {
    let object: Value = serde_json::from_str(line)
        .map_err(|_| "it is not JSON, and no #Fields line stands before it")?;
    Ok(FIELDS.map(|[name, _]| {
        object.get(name).map(|value| value.as_str().map_or_else(|| value.to_string(), Into::into))
    }))
}

fn cloudfront(line: &str, names: &str) -> Line {
    let cells: HashMap<_, _> = names.split_whitespace().zip(line.split('\t')).collect();
    let cell = |name| {
        cells.get(name).map(|cell| {
            if *cell == "-" {
                String::new()
            } else {
                percent_decode_str(cell).decode_utf8_lossy().into()
            }
        })
    };
    let mut fields = FIELDS.map(|[_, name]| cell(name));
    fields[0] = cell("date").zip(cell("time")).map(|(date, time)| format!("{date}T{time}Z"));
    fields[5] = cell("cs-uri-stem")
        .map(|path| format!("{path}?{}", cell("cs-uri-query").unwrap_or_default()));
    fields
}

/// RFC 3339, or a Unix time in seconds, milliseconds or nanoseconds.
fn time_ms(text: &str) -> Option<u64> {
    match text.parse::<u64>() {
        Ok(seconds @ ..100_000_000_000) => Some(seconds * 1000),
        Ok(ms @ ..100_000_000_000_000) => Some(ms),
        Ok(ns) => Some(ns / 1_000_000),
        Err(_) => text.parse::<jiff::Timestamp>().ok()?.as_millisecond().try_into().ok(),
    }
}

/// The batch is named by the log's content, so sending it again counts nothing. Its first
/// key is that of no link.
pub fn batch(log: &str, db: &Db, salts: &[u8]) -> Result<Batch, Error> {
    let content = sha256(log);
    let mut batch = Batch {
        shipper: u64::from_le_bytes(content.as_chunks().0[0]),
        number: 1,
        weight: 1,
        keys: vec![NO_LINK.into()],
        ..Batch::default()
    };
    let (mut names, mut keys, mut texts) = (None, HashMap::new(), HashMap::new());
    for (number, line) in (1..)
        .zip(log.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r')))
        .filter(|(_, line)| !line.trim().is_empty())
    {
        let refuse = |why: String| Error::Refused(format!("line {number}: {why}"));
        if line.starts_with('#') {
            names = line.strip_prefix("#Fields:").or(names);
            continue;
        }
        let fields = names
            .map_or_else(|| cloudflare(line), |names| Ok(cloudfront(line, names)))
            .map_err(refuse)?;
        if let Some(absent) = fields[..REQUIRED_FIELDS].iter().position(Option::is_none) {
            return Err(refuse(format!(
                "it lacks the field {}",
                FIELDS[absent][usize::from(names.is_some())]
            )));
        }
        let [time, method, status, cache, host, target, address, agent, referrer, country] =
            fields.map(|field| field.unwrap_or_default().trim().to_owned());
        let status: u16 = status
            .trim_end_matches(".0")
            .parse()
            .map_err(|_| refuse(format!("{status:.40?} is not a status")))?;
        let at_ms = time_ms(&time).ok_or_else(|| refuse(format!("{time:.40?} is not a time")))?;
        if method != "GET"
            || !matches!(status, 301..=303 | 307 | 308)
            || !FROM_CACHE.contains(&&*cache.to_lowercase())
        {
            continue;
        }
        let key = match keys.entry((host.to_lowercase(), target)) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                let (host, target) = new.key();
                let (path, query) = target
                    .trim_start_matches('/')
                    .split_once('?')
                    .unwrap_or((target.trim_start_matches('/'), ""));
                let found = links::reached_by(
                    db,
                    host,
                    &percent_decode_str(path).collect::<Vec<_>>(),
                    query,
                )?;
                batch.keys.extend(
                    found.as_ref().map(|stored| stored.link.table_key().as_bytes().to_vec()),
                );
                *new.insert(found.map(|_| batch.keys.len() as u32 - 1))
            }
        };
        // One with no link keeps its place, by which ClickHouse knows each click.
        let key = key.unwrap_or(0);
        // A past day's salt is destroyed, so its visitors are told apart only within one log.
        let salt = salts
            .as_chunks::<24>()
            .0
            .iter()
            .find_map(|entry| entry.strip_prefix(&(at_ms / DAY_MS).to_le_bytes()));
        let address = address.parse().unwrap_or(IpAddr::from([0; 4]));
        let visitor = clicks::visitor(
            &salt.unwrap_or(&content[16..]).as_chunks().0[0],
            address,
            agent.as_bytes(),
        );
        let referrer = url::Url::parse(&referrer)
            .ok()
            .and_then(|url| url.domain().map(Into::into))
            .unwrap_or_default();
        let texts = [agent, referrer, country.to_uppercase(), String::new()].map(|text| {
            *texts.entry(text).or_insert_with_key(|text: &String| {
                batch.texts.push(text.clone());
                batch.texts.len() as u32 - 1
            })
        });
        batch.clicks.push(Click { at_ms, key, visitor, texts });
    }
    Ok(batch)
}
