//! Counts that all controls share, in Redis or Valkey.

use super::{Counted, WINDOW};
use crate::{Error, access::sha256, mint::code::base62};
use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

const TIMEOUT: Duration = Duration::from_millis(250);
/// After a failure, each control counts by itself for this long.
const REST: Duration = Duration::from_secs(2);

pub struct Redis {
    client: redis::Client,
    /// Keeps addresses out of Redis, which may write to disk.
    secret: [u8; 32],
    /// With no connection, when to try for one.
    connection: Mutex<Result<redis::Connection, Instant>>,
}

impl Redis {
    pub fn new(url: &str, shared_secret: &[u8]) -> Result<Self, Error> {
        let client = redis::Client::open(url).map_err(|cause| {
            Error::Refused(format!("--redis is no URL like redis://host:6379: {cause}"))
        })?;
        Ok(Self {
            client,
            secret: sha256([b"rates", shared_secret].concat()),
            connection: Mutex::new(Err(Instant::now())),
        })
    }

    /// Blocks. Gives the caller's count in its minute and what is left of that, if Redis answers.
    pub fn count(&self, caller: &Counted) -> Option<(u64, Duration)> {
        let hash = sha256([&self.secret, format!("{caller:?}").as_bytes()].concat());
        let key = format!("carom:rate:{}", base62(u128::from_le_bytes(hash.as_chunks().0[0]), 16));
        let mut slot = self.connection.lock().expect("no holder panics");
        let counted = match &mut *slot {
            Err(again) if Instant::now() < *again => return None,
            Err(_) => self.connect().and_then(|mut connection| {
                increment(&mut connection, &key).inspect(|_| *slot = Ok(connection))
            }),
            Ok(connection) => increment(connection, &key),
        };
        counted
            .inspect_err(|cause| {
                tracing::warn!(
                    "Redis has failed, so rate limits hold for each control by itself: {cause}"
                );
                *slot = Err(Instant::now() + REST);
            })
            .ok()
    }

    fn connect(&self) -> redis::RedisResult<redis::Connection> {
        let connection = self.client.get_connection_with_timeout(TIMEOUT)?;
        connection
            .set_read_timeout(Some(TIMEOUT))
            .and(connection.set_write_timeout(Some(TIMEOUT)))
            .map(|()| connection)
    }
}

fn increment(connection: &mut redis::Connection, key: &str) -> redis::RedisResult<(u64, Duration)> {
    let mut steps = redis::pipe();
    steps
        .atomic()
        .cmd("SET")
        .arg(key)
        .arg(0)
        .arg("EX")
        .arg(WINDOW.as_secs())
        .arg("NX")
        .ignore()
        .cmd("INCR")
        .arg(key)
        .cmd("PTTL")
        .arg(key);
    steps.query(connection).map(|(count, left_ms)| (count, Duration::from_millis(left_ms)))
}
