//! Counting requests by the minute.

mod redis;

pub use redis::Redis;

use crate::{Error, threads::blocking};
use std::{
    collections::HashMap,
    net::IpAddr,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

const WINDOW: Duration = Duration::from_secs(60);
/// With this many callers in one minute, further addresses are refused. API keys never are.
const CALLERS_MAX: usize = 200_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Counted {
    Key(String),
    /// Requests with no key.
    Address(IpAddr),
    /// Reports of abuse, which an address's other requests must not use up.
    Reporter(IpAddr),
}

impl Counted {
    pub fn address(address: IpAddr) -> Self {
        Self::Address(subscriber(address))
    }

    pub fn reporter(address: IpAddr) -> Self {
        Self::Reporter(subscriber(address))
    }
}

/// One IPv6 subscriber has a whole /64.
fn subscriber(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => std::net::Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        four => four,
    }
}

/// A caller's minute starts with its first request.
#[derive(Default)]
pub struct Rates {
    own: Mutex<Windows>,
    shared: Option<Arc<Redis>>,
}

#[derive(Default)]
struct Windows {
    by_caller: HashMap<Counted, Window>,
    swept: Option<Instant>,
}

struct Window {
    end: Instant,
    requests: u32,
}

fn rate_limited(limit: u32, window_left: Duration) -> Error {
    Error::RateLimited { limit, retry_after_s: window_left.as_millis().div_ceil(1000) as u64 }
}

impl Rates {
    pub fn new(shared: Option<Redis>) -> Self {
        Self { own: Mutex::default(), shared: shared.map(Arc::new) }
    }

    /// A limit of 0 is none.
    pub async fn count(&self, caller: Counted, limit: u32) -> Result<(), Error> {
        if limit == 0 {
            return Ok(());
        }
        if let Some(redis) = self.shared.clone() {
            let their_caller = caller.clone();
            if let Some(count) = blocking(move || Ok(redis.count(&their_caller))).await? {
                if count.requests > limit.into() {
                    return Err(rate_limited(limit, count.window_left));
                }
                return Ok(());
            }
        }
        self.count_here(caller, limit, Instant::now())
    }

    fn count_here(&self, caller: Counted, limit: u32, now: Instant) -> Result<(), Error> {
        let windows = &mut *self.own.lock().expect("no holder panics");
        if windows.swept.is_none_or(|swept| now > swept + WINDOW) {
            windows.swept = Some(now);
            windows.by_caller.retain(|_, window| window.end > now);
        }
        if windows.by_caller.len() >= CALLERS_MAX
            && !matches!(caller, Counted::Key(_))
            && !windows.by_caller.contains_key(&caller)
        {
            return Err(rate_limited(limit, WINDOW));
        }
        let window = windows.by_caller.entry(caller).or_insert(Window { end: now, requests: 0 });
        if window.end <= now {
            *window = Window { end: now + WINDOW, requests: 0 };
        }
        if window.requests >= limit {
            return Err(rate_limited(limit, window.end - now));
        }
        window.requests += 1;
        Ok(())
    }
}

#[test]
fn a_limit_lifts_when_retry_after_says() {
    let rates = Rates::default();
    let start = Instant::now();
    let count = |address: &str, at_s| {
        rates.count_here(
            Counted::address(address.parse().unwrap()),
            1,
            start + Duration::from_secs(at_s),
        )
    };
    count("2001:db8::1", 0).unwrap();
    assert!(matches!(count("2001:db8::2", 20), Err(Error::RateLimited { retry_after_s: 40, .. })));
    count("2001:db8:1::1", 20).unwrap();
    count("2001:db8::1", 60).unwrap();
}

#[test]
fn reports_are_counted_apart_from_other_requests() {
    let rates = Rates::default();
    let address = IpAddr::from([192, 0, 2, 1]);
    let count = |caller| rates.count_here(caller, 1, Instant::now());
    count(Counted::address(address)).unwrap();
    count(Counted::reporter(address)).unwrap();
    count(Counted::reporter(address)).unwrap_err();
}
