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
const REMEMBER_FAILURE_FOR: Duration = Duration::from_secs(1);
const READ_TIMEOUT: Duration = Duration::from_secs(10);
const WRITE_TIMEOUT: Duration = Duration::from_secs(600);
/// The columns by which a click is known, in the order of the tables' key.
const KEY: &str = "link, created, at_ms, shipper, batch, place";
const LINKS_PER_QUERY: usize = 2000;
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

/// Sorted, each once, and with commas between them.
fn list(ids: impl IntoIterator<Item = i64>) -> String {
    let ids: Vec<_> = BTreeSet::from_iter(ids).iter().map(i64::to_string).collect();
    ids.join(",")
}

/// A condition for these links, which leaves out the earlier links that had their ids.
fn exactly(links: &[LinkId]) -> String {
    let pair = |link: &LinkId| format!("({}, {})", link.id, link.created_at_ms);
    let pairs: Vec<_> = links.iter().map(pair).collect();
    format!("(link, created) IN [{}]", pairs.join(","))
}

/// The `Authorization` header for the user and the password in a URL.
fn authorization(url: &url::Url) -> String {
    let user = if url.username().is_empty() { "default" } else { url.username() };
    let login = format!("{user}:{}", url.password().unwrap_or_default());
    let login: Vec<u8> = percent_encoding::percent_decode_str(&login).collect();
    format!("Basic {}", BASE64_STANDARD.encode(login))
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
        let mut url =
            url::Url::parse(&given.origin().ascii_serialization()).expect("a web URL's origin");
        url.query_pairs_mut().extend_pairs(SETTINGS);
        let database = given.path().trim_matches('/');
        if !database.is_empty() {
            url.query_pairs_mut().append_pair("database", database);
        }
        Ok(Self {
            url,
            authorization: authorization(&given),
            agent,
            erasure_delay,
            agents: Mutex::default(),
            has_tables: AtomicBool::new(false),
            failure: Mutex::default(),
        })
    }

    fn call(&self, sql: &str, timeout: Duration) -> Result<Vec<u8>, Error> {
        if let Some((error, at)) = &*self.failure.lock().expect("no holder panics")
            && at.elapsed() < REMEMBER_FAILURE_FOR
        {
            return Err(error.clone());
        }
        let answer = self.make_tables().and_then(|()| self.send(sql, timeout));
        // The failure may be that the tables are gone, so the next call makes them again.
        self.has_tables.store(answer.is_ok(), Relaxed);
        answer.map_err(|cause| {
            let error = Error::Unavailable(format!("ClickHouse has failed: {cause}"));
            *self.failure.lock().expect("no holder panics") = Some((error.clone(), Instant::now()));
            error
        })
    }

    fn make_tables(&self) -> Result<(), String> {
        if !self.has_tables.load(Relaxed) {
            for table in SCHEMA.split_terminator(";\n") {
                self.send(table, READ_TIMEOUT)?;
            }
        }
        Ok(())
    }

    fn send(&self, sql: &str, timeout: Duration) -> Result<Vec<u8>, String> {
        let request =
            self.agent.post(self.url.as_str()).header("Authorization", &self.authorization);
        outbound::body(request.config().timeout_global(Some(timeout)).build().send(sql))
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
        let mut clicks = String::new();
        let mut misses = String::new();
        for message in messages {
            match message.link {
                Some(_) => clicks.push_str(&message.rows),
                None => misses.push_str(&message.rows),
            }
        }
        if !misses.is_empty() {
            self.run(&format!("INSERT INTO misses_v1 (target, shipper, batch, count) FORMAT TabSeparated\n{misses}"))?;
        }
        let minutes: BTreeSet<u64> = clicks
            .lines()
            .filter_map(message::time_ms_of_row)
            .map(|at_ms| at_ms / MINUTE_MS)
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
