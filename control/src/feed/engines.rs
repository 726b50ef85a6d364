//! Waiting for the engines: until they have a change, and until they have room for more.

use super::{
    followers::{EngineState, Followers},
    steady_ms,
};
use crate::store::Store;
use carom_table::feed::Poll;
use std::time::Duration;
use tokio::{sync::watch, time::timeout};

/// A slice of bulk work waits at least this long for an engine that is behind, even if other writes
/// are set to wait less.
const SLICE_WAIT_MIN: Duration = Duration::from_secs(1);
/// An engine that has gone stops being busy with time alone, which sends no signal.
const BUSY_CHECK_EVERY: Duration = Duration::from_millis(20);

#[derive(Default)]
pub struct Engines(watch::Sender<Followers>);

/// A poll that is under way. Dropped unanswered, it means that the engine has hung up.
pub struct OpenPoll<'a> {
    engines: &'a Engines,
    name: &'a str,
    pub is_answered: bool,
}

impl Drop for OpenPoll<'_> {
    fn drop(&mut self) {
        self.engines
            .0
            .send_if_modified(|all| all.end_poll(self.name, self.is_answered, steady_ms()));
    }
}

impl Engines {
    /// For a poll from the position with the sequence `applied`.
    pub fn begin_poll<'a>(
        &'a self,
        name: &'a str,
        poll: &Poll,
        applied: u64,
        requests: i64,
        version: Option<&str>,
    ) -> OpenPoll<'a> {
        self.0.send_modify(|all| {
            all.begin_poll(name, poll, applied, requests, steady_ms());
            all.set_version(name, version);
        });
        OpenPoll { engines: self, name, is_answered: false }
    }

    /// Writes do not wait for this engine until it follows again.
    pub fn excuse(&self, name: &str) {
        self.0.send_modify(|all| all.excuse(name));
    }

    /// Returns once every connected engine has applied `sequence`, or after `wait_max`.
    pub async fn wait_for(&self, sequence: u64, wait_max: Duration) {
        let mut changes = self.0.subscribe();
        let caught_up =
            async { changes.wait_for(|all| all.all_have(sequence, steady_ms())).await.is_ok() };
        if timeout(wait_max, caught_up).await.is_err() {
            self.0.send_modify(|all| all.give_up_on(sequence));
        }
    }

    /// The same after a slice of bulk work, which also waits while an engine is busy. A takedown
    /// then has at most one slice of that work ahead of it, and finds room in every engine.
    pub async fn wait_for_room(&self, sequence: u64, wait_max: Duration) {
        self.wait_for(sequence, wait_max.max(SLICE_WAIT_MIN)).await;
        while self.0.borrow().is_any_busy(steady_ms()) {
            tokio::time::sleep(BUSY_CHECK_EVERY).await;
        }
    }

    /// Logs once for each engine that is too old for some of the store's links.
    pub async fn warn_if_outdated(&self, name: &str, store: &Store) {
        let is_due = self.0.borrow().is_outdated_and_unreported(name);
        if is_due && store.read(|db| db.has_had_extensions()).await.unwrap_or(false) {
            self.0.send_modify(|all| all.mark_reported(name));
            tracing::warn!(
                "the engine {name:?} is too old for links with routes, limits, passwords or previews: \
                 it answers 410 for them, ignores regex rules, and serves links with no domain on \
                 owned domains; upgrade it"
            );
        }
    }

    pub fn states(&self, head: u64) -> Vec<EngineState> {
        self.0.borrow().states(head, steady_ms())
    }
}
