//! Calls to other systems over HTTP. None goes to a link's destination.

use std::time::{Duration, SystemTime};
use ureq::{
    Agent, Body,
    http::{HeaderMap, Response, header::RETRY_AFTER},
    tls::TlsConfig,
};

const TIMEOUT: Duration = Duration::from_secs(30);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
const BODY_BYTES_MAX: u64 = 1 << 30;
/// Let's Encrypt's longest limit spans a week. A wrong header must not stop calls for good.
const RETRY_AFTER_MAX: Duration = Duration::from_secs(7 * 86_400);

pub fn agent(tls: TlsConfig) -> Agent {
    let config =
        Agent::config_builder().tls_config(tls).http_status_as_error(false).max_redirects(0);
    config.timeout_connect(Some(CONNECT_TIMEOUT)).timeout_global(Some(TIMEOUT)).build().new_agent()
}

/// The body of a success. Anything else becomes a message.
pub fn body(answer: Result<Response<Body>, ureq::Error>) -> Result<Vec<u8>, String> {
    let mut answer = answer.map_err(|cause| cause.to_string())?;
    let body = answer
        .body_mut()
        .with_config()
        .limit(BODY_BYTES_MAX)
        .read_to_vec()
        .map_err(|cause| cause.to_string())?;
    match answer.status() {
        status if status.is_success() => Ok(body),
        status => {
            Err(format!("it answers {status}: {:.300}", String::from_utf8_lossy(&body).trim()))
        }
    }
}

/// Waits that double after each failure, up to a limit.
pub struct Backoff {
    first: Duration,
    longest: Duration,
    next: Duration,
}

impl Backoff {
    pub fn new(first: Duration, longest: Duration) -> Self {
        Self { first, longest, next: first }
    }

    /// How long to wait after this outcome of `job`. A failure is logged.
    pub fn after<T>(&mut self, job: &str, outcome: &Result<T, impl std::fmt::Display>) -> Duration {
        let Err(cause) = outcome else {
            self.next = self.first;
            return Duration::ZERO;
        };
        tracing::warn!("{job} has failed, and will be tried again in {:?}: {cause}", self.next);
        let doubled = (self.next * 2).min(self.longest);
        std::mem::replace(&mut self.next, doubled)
    }
}

/// The header is a number of seconds, or a date.
pub fn retry_after(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    let wait = match text.parse() {
        Ok(seconds) => Duration::from_secs(seconds),
        Err(_) => httpdate::parse_http_date(text).ok()?.duration_since(now).ok()?,
    };
    Some(wait.min(RETRY_AFTER_MAX))
}

#[test]
fn retry_after_is_seconds_or_a_date() {
    for (text, seconds) in [
        ("120", Some(120)),
        ("Thu, 01 Jan 1970 02:00:00 GMT", Some(7200)),
        ("99999999999", Some(604_800)),
        ("soon", None),
    ] {
        let headers = HeaderMap::from_iter([(RETRY_AFTER, text.parse().unwrap())]);
        let wait = retry_after(&headers, SystemTime::UNIX_EPOCH);
        assert_eq!(wait, seconds.map(Duration::from_secs), "{text}");
    }
}
