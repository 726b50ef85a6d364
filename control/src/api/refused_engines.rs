//! Telling control's log of the engines that it turns away. An engine's own log says so too, but nobody
//! reads that of an engine which still serves.

use std::{
    collections::HashSet,
    net::IpAddr,
    sync::Mutex,
    time::{Duration, Instant},
};

const ROUTES: [&str; 2] = ["/api/v1/feed", "/api/v1/snapshot"];
/// An engine tries again several times a second, and anyone can call these routes.
const REPEAT_AFTER: Duration = Duration::from_secs(60);
const LINES_PER_PERIOD_MAX: usize = 100;

#[derive(Default)]
pub struct RefusedEngines(Mutex<Period>);

/// A stretch of time in which each address is logged once.
#[derive(Default)]
struct Period {
    began: Option<Instant>,
    logged: HashSet<IpAddr>,
}

impl RefusedEngines {
    pub fn watches(route: &str) -> bool {
        ROUTES.contains(&route)
    }

    pub fn note(&self, address: IpAddr, status: u16) {
        let why = match status {
            401 => "its API key is missing, unknown, revoked or expired",
            403 => "its API key has neither the engine nor the admin role",
            409 => "its links came from another store",
            _ => return,
        };
        let Period { began, logged } = &mut *self.0.lock().expect("no holder panics");
        if began.is_none_or(|began| began.elapsed() >= REPEAT_AFTER) {
            *began = Some(Instant::now());
            logged.clear();
        }
        if logged.len() < LINES_PER_PERIOD_MAX && logged.insert(address) {
            tracing::warn!("refused the feed to an engine at {address}: {why}");
        }
    }
}
