//! The engines that follow the feed, and waiting until they have a change.

use serde::Serialize;
use std::{collections::HashMap, time::Duration};
use tokio::{sync::watch, time::Instant};

/// How long an engine counts as connected between two polls.
const BETWEEN_POLLS: Duration = Duration::from_secs(5);
const REMEMBERED: Duration = Duration::from_secs(300);
const ENGINES_MAX: usize = 10_000;

struct Follower {
    applied: u64,
    polls: u32,
    /// Its count of requests at some recent time, and its rate up to then.
    requests: (i64, Instant, f64),
    seen: Instant,
    /// False from when it hung up or made a write wait in vain, until its next poll.
    awaited: bool,
}

impl Follower {
    fn is_connected(&self) -> bool {
        self.awaited && (self.polls > 0 || self.seen.elapsed() < BETWEEN_POLLS)
    }
}

#[derive(Serialize, utoipa::ToSchema)]
pub struct EngineState {
    pub name: String,
    pub connected: bool,
    /// Commits that it has not confirmed.
    pub lag: u64,
    /// Over its last 1 to 10 seconds.
    pub requests_per_second: f64,
}

#[derive(Default)]
pub struct Followers(watch::Sender<HashMap<String, Follower>>);

/// A poll that is under way. Dropped unanswered, it means that the engine has hung up.
pub struct Poll<'a> {
    followers: &'a Followers,
    name: &'a str,
    pub answered: bool,
}

impl Drop for Poll<'_> {
    fn drop(&mut self) {
        self.followers.0.send_if_modified(|all| {
            let Some(follower) = all.get_mut(self.name) else { return false };
            (follower.polls, follower.seen) = (follower.polls.saturating_sub(1), Instant::now());
            follower.awaited &= self.answered || follower.polls > 0;
            !follower.awaited
        });
    }
}

impl Followers {
    /// An engine asks for what follows `applied`, which all its cores therefore have.
    pub fn poll<'a>(&'a self, name: &'a str, applied: u64, requests: i64) -> Poll<'a> {
        self.0.send_modify(|all| {
            let polls = all.get(name).map(|follower| follower.polls);
            let requests = match all.get(name).map(|follower| follower.requests) {
                Some(recent) if recent.1.elapsed().as_secs() < 1 => recent,
                Some((before, since, _)) => (
                    requests,
                    Instant::now(),
                    (requests as f64 - before as f64) / since.elapsed().as_secs_f64(),
                ),
                None => (requests, Instant::now(), 0.0),
            };
            if polls.is_none() {
                all.retain(|_, follower| {
                    follower.polls > 0 || follower.seen.elapsed() < REMEMBERED
                });
            }
            if !name.is_empty() && (polls.is_some() || all.len() < ENGINES_MAX) {
                all.insert(
                    name.into(),
                    Follower {
                        applied,
                        requests,
                        polls: polls.unwrap_or(0) + 1,
                        seen: Instant::now(),
                        awaited: true,
                    },
                );
            }
        });
        Poll { followers: self, name, answered: false }
    }

    /// Returns once every connected engine has applied `sequence`, or after `patience`.
    pub async fn wait_for(&self, sequence: u64, patience: Duration) {
        let is_behind =
            |follower: &Follower| follower.applied < sequence && follower.is_connected();
        let mut changes = self.0.subscribe();
        let caught_up =
            async { changes.wait_for(|all| !all.values().any(is_behind)).await.is_ok() };
        if tokio::time::timeout(patience, caught_up).await.is_err() {
            self.0.send_modify(|all| {
                all.values_mut().for_each(|follower| follower.awaited &= !is_behind(follower))
            });
        }
    }

    pub fn states(&self, head: u64) -> Vec<EngineState> {
        let state = |(name, follower): (&String, &Follower)| EngineState {
            name: name.clone(),
            connected: follower.is_connected(),
            requests_per_second: follower.requests.2,
            lag: head.saturating_sub(follower.applied),
        };
        let mut states: Vec<_> = self.0.borrow().iter().map(state).collect();
        states.sort_by(|a, b| a.name.cmp(&b.name));
        states
    }
}
