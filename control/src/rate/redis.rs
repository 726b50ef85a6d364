//! Counts that all controls share, in Redis or Valkey.

use super::{Counted, WINDOW};
use crate::{Error, access::sha256, mint::code::base62};
use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

const TIMEOUT: Duration = Duration::from_millis(250);
/// After a failure, each control counts by itself for this long.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(2);

pub struct Redis {
    client: redis::Client,
    /// Keeps addresses out of Redis, which may write to disk.
    secret: [u8; 32],
    state: Mutex<State>,
}

enum State {
    Connected(Box<redis::Connection>),
    Disconnected { retry_at: Instant },
}

/// A caller's requests in its current window, the one just counted included.
pub struct Count {
    pub requests: u64,
    pub window_left: Duration,
}

impl Redis {
    pub fn new(url: &str, shared_secret: &[u8]) -> Result<Self, Error> {
        let client = redis::Client::open(url).map_err(|cause| {
            Error::Refused(format!("--redis is no URL like redis://host:6379: {cause}"))
        })?;
        Ok(Self {
            client,
            secret: sha256([b"rates", shared_secret].concat()),
            state: Mutex::new(State::Disconnected { retry_at: Instant::now() }),
        })
    }

    /// Blocks. Counts one request, and gives `None` if Redis does not answer.
    pub fn count(&self, caller: &Counted) -> Option<Count> {
        let hash = sha256([&self.secret, format!("{caller:?}").as_bytes()].concat());
        let key = format!("carom:rate:{}", base62(u128::from_le_bytes(hash.as_chunks().0[0]), 16));
        let mut state = self.state.lock().expect("no holder panics");
        let counted = match &mut *state {
            State::Connected(connection) => increment(connection, &key),
            State::Disconnected { retry_at } if Instant::now() < *retry_at => return None,
            State::Disconnected { .. } => self.connect().and_then(|mut connection| {
                let count = increment(&mut connection, &key)?;
                *state = State::Connected(Box::new(connection));
                Ok(count)
            }),
        };
        if let Err(cause) = &counted {
            tracing::warn!(
                "Redis has failed, so rate limits hold for each control by itself: {cause}"
            );
            *state = State::Disconnected { retry_at: Instant::now() + PAUSE_AFTER_FAILURE };
        }
        counted.ok()
    }

    fn connect(&self) -> redis::RedisResult<redis::Connection> {
        let connection = self.client.get_connection_with_timeout(TIMEOUT)?;
        connection.set_read_timeout(Some(TIMEOUT))?;
        connection.set_write_timeout(Some(TIMEOUT))?;
        Ok(connection)
    }
}

fn increment(connection: &mut redis::Connection, key: &str) -> redis::RedisResult<Count> {
    let mut steps = redis::pipe();
    steps.atomic();
    steps.cmd("SET").arg(key).arg(0).arg("EX").arg(WINDOW.as_secs()).arg("NX").ignore();
    steps.cmd("INCR").arg(key);
    steps.cmd("PTTL").arg(key);
    let (requests, left_ms) = steps.query(connection)?;
    Ok(Count { requests, window_left: Duration::from_millis(left_ms) })
}
