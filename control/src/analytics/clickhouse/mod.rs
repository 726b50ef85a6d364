//! ClickHouse as the sink, over its HTTP interface. Every write here is safe to repeat.

mod deletion;
mod erasures;
mod export;
mod message;
mod overview;
mod redating;
mod reports;
mod routes;

pub use erasures::{begin_epoch, epoch};
pub use export::Export;
pub use message::Message;
pub use redating::redate;

use super::{LinkId, MINUTE_MS, agents::Agents};
use crate::{Error, outbound, store::Store};
use base64::{Engine, prelude::BASE64_STANDARD};
use carom_table::clicks::DAY_MS;
use serde::de::DeserializeOwned;
use std::{
    collections::BTreeSet,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

const SCHEMA: &str =
    concat!(include_str!("schema.sql"), include_str!("routes.sql"), include_str!("erased.sql"));
/// After a failure, callers hear of it at once for this long.
const REST: Duration = Duration::from_secs(1);
const READ_TIMEOUT: Duration = Duration::from_secs(10);
const WRITE_TIMEOUT: Duration = Duration::from_secs(600);
/// A list of links can be long, and a log can span many days.
const SETTINGS: [(&str, &str); 4] = [
    ("max_partitions_per_insert_block", "0"),
    ("max_query_size", "100000000"),
    ("max_ast_elements", "10000000"),
    ("output_format_json_quote_64bit_integers", "0"),
];

/// Every method blocks.
pub struct ClickHouse {
    url: url::Url,
    authorization: String,
    agent: ureq::Agent,
    /// How long an erased link's rows may stay in the tables.
    pub erasure_delay: Duration,
    pub agents: Mutex<Agents>,
    has_tables: AtomicBool,
    failure: Mutex<Option<(Error, Instant)>>,
}

fn list(ids: impl IntoIterator<Item = i64>) -> String {
    ids.into_iter()
        .collect::<BTreeSet<_>>()
        .iter()
        .map(i64::to_string)
        .collect::<Vec<_>>()
        .join(",")
}

/// Leaves out the earlier links that had these ids.
fn exactly(links: &[LinkId]) -> String {
    format!(
        "(link, created) IN [{}]",
        links
            .iter()
            .map(|link| format!("({}, {})", link.id, link.created_at_ms))
            .collect::<Vec<_>>()
            .join(",")
    )
}

impl ClickHouse {
    /// `http://user:password@host:8123/database`. It is first called when it is needed.
    pub fn new(url: &str, agent: ureq::Agent, erasure_delay: Duration) -> Result<Self, Error> {
        let given =
            url::Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let given = given.ok_or_else(|| {
            Error::Refused(
                "--clickhouse is no URL like http://user:password@host:8123/database".into(),
            )
        })?;
        let user = format!(
            "{}:{}",
            Some(given.username()).filter(|name| !name.is_empty()).unwrap_or("default"),
            given.password().unwrap_or_default()
        );
        let authorization = format!(
            "Basic {}",
            BASE64_STANDARD.encode(percent_encoding::percent_decode_str(&user).collect::<Vec<_>>())
        );
        let database = Some(given.path().trim_matches('/'))
            .filter(|name| !name.is_empty())
            .map(|name| ("database", name));
        let mut url =
            url::Url::parse(&given.origin().ascii_serialization()).expect("a web URL's origin");
        url.query_pairs_mut().extend_pairs(SETTINGS).extend_pairs(database);
        Ok(Self {
            url,
            authorization,
            agent,
            erasure_delay,
            agents: Mutex::default(),
            has_tables: AtomicBool::new(false),
            failure: Mutex::default(),
        })
    }

    fn call(&self, sql: &str, timeout: Duration) -> Result<Vec<u8>, Error> {
        if let Some((error, _)) = self
            .failure
            .lock()
            .expect("no holder panics")
            .clone()
            .filter(|(_, at)| at.elapsed() < REST)
        {
            return Err(error);
        }
        let send = |sql: &str, timeout| {
            let request =
                self.agent.post(self.url.as_str()).header("Authorization", &self.authorization);
            outbound::body(request.config().timeout_global(Some(timeout)).build().send(sql))
        };
        let tables = if self.has_tables.load(Relaxed) { "" } else { SCHEMA };
        let answer = tables
            .split_terminator(";\n")
            .try_for_each(|table| send(table, READ_TIMEOUT).map(drop))
            .and_then(|()| send(sql, timeout));
        self.has_tables.store(answer.is_ok(), Relaxed);
        let answer =
            answer.map_err(|cause| Error::Unavailable(format!("ClickHouse has failed: {cause}")));
        answer.inspect_err(|error| {
            *self.failure.lock().expect("no holder panics") = Some((error.clone(), Instant::now()))
        })
    }

    pub fn run(&self, sql: &str) -> Result<(), Error> {
        self.call(sql, WRITE_TIMEOUT).map(drop)
    }

    pub fn rows<T: DeserializeOwned>(&self, sql: &str) -> Result<Vec<T>, Error> {
        let lines = self.call(&format!("{sql} FORMAT JSONCompactEachRow"), READ_TIMEOUT)?;
        let rows =
            serde_json::Deserializer::from_slice(&lines).into_iter().collect::<Result<_, _>>();
        rows.map_err(|cause| {
            Error::Unavailable(format!("ClickHouse's answer cannot be read: {cause}"))
        })
    }

    pub fn insert(&self, messages: &[Message], store: &Store) -> Result<(), Error> {
        let rows = |of_links| {
            messages
                .iter()
                .filter(|message| message.link.is_some() == of_links)
                .map(|message| &*message.rows)
                .collect::<String>()
        };
        let (clicks, misses) = (rows(true), rows(false));
        if !misses.is_empty() {
            self.run(&format!("INSERT INTO misses_v1 (target, shipper, batch, count) FORMAT TabSeparated\n{misses}"))?;
        }
        let minutes: BTreeSet<u64> = clicks
            .lines()
            .filter_map(|row| Some(row.split('\t').nth(2)?.parse::<u64>().ok()? / MINUTE_MS))
            .collect();
        let Some((first, last)) = minutes.first().zip(minutes.last()) else { return Ok(()) };
        let times =
            format!("at_ms >= {} AND at_ms < {}", first * MINUTE_MS, (last + 1) * MINUTE_MS);
        let links = list(messages.iter().filter_map(|message| Some(message.link?.id)));
        let links = format!("link IN ({links})");
        self.delete_revived(&links, store)?;
        // First, so that an export never finds a click without its labels.
        self.insert_labels(messages, &times)?;
        self.run(&format!("INSERT INTO clicks_v1 FORMAT TabSeparated\n{clicks}"))?;
        let touched = format!("{links} AND {times}");
        self.run(&format!(
            "INSERT INTO minutes_v1 SELECT link, created, dimension, intDiv(at_ms, {MINUTE_MS}) AS minute, value, sum(weight), max(weight)
             FROM (SELECT * FROM clicks_v1 FINAL WHERE {touched})
             ARRAY JOIN if(bot, [7], [0, 1, 2, 3, 4, 5, 6]) AS dimension,
                 if(bot, [''], [country, city, referrer, browser, os, device, '']) AS value
             GROUP BY link, created, dimension, minute, value"
        ))?;
        self.run(&format!(
            "INSERT INTO visitors_v1 SELECT link, created, intDiv(at_ms, {DAY_MS}) AS day, uniqCombinedState(15)(visitor)
             FROM clicks_v1 WHERE {touched} AND NOT bot GROUP BY link, created, day"
        ))?;
        let gone = erasures::gone_since(messages, store)?;
        if gone.is_empty() { Ok(()) } else { self.erase_where(&exactly(&gone)) }
    }
}
