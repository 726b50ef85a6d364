//! The engines that follow the feed, and which of them a write or bulk work has to wait for.

use carom_table::feed::Poll;
use serde::Serialize;
use std::{collections::BTreeMap, ops::Range};

/// How long an engine counts as connected between two polls.
const BETWEEN_POLLS_MS: u64 = 5000;
/// An engine that has been silent for this long is dropped when a new one comes.
const REMEMBERED_MS: u64 = 300_000;
const ENGINES_MAX: usize = 10_000;
/// An engine that has been busy for this long holds up bulk work no further.
const BUSY_MS_MAX: u64 = 120_000;
/// A busy engine polls far more often than this, so a longer gap means that it is done or gone.
const BUSY_POLLS_APART_MS_MAX: u64 = 1000;
/// The shortest time over which an engine's rate of requests is measured.
const RATE_PERIOD_MS_MIN: u64 = 1000;

struct Follower {
    /// The sequence of the last commit that it has acknowledged.
    applied: u64,
    open_polls: u32,
    seen_at_ms: u64,
    /// False from when it hung up or made a write wait in vain, until its next poll.
    is_awaited: bool,
    busy_since_ms: Option<u64>,
    extensions: u32,
    version: Option<String>,
    /// The log has said that it knows no extensions.
    is_reported: bool,
    /// Its count of requests at some recent time, and its rate up to then.
    requests: i64,
    counted_at_ms: u64,
    requests_per_second: f64,
}

impl Follower {
    fn is_connected(&self, now_ms: u64) -> bool {
        self.is_awaited && self.is_present(now_ms)
    }

    fn is_present(&self, now_ms: u64) -> bool {
        self.open_polls > 0 || now_ms < self.seen_at_ms + BETWEEN_POLLS_MS
    }

    fn contact_ms(&self, now_ms: u64) -> u64 {
        if self.open_polls > 0 { now_ms } else { self.seen_at_ms }
    }

    fn count_requests(&mut self, requests: i64, now_ms: u64) {
        let elapsed_ms = now_ms.saturating_sub(self.counted_at_ms);
        if elapsed_ms >= RATE_PERIOD_MS_MIN {
            let added = requests as f64 - self.requests as f64;
            self.requests_per_second = added * 1000.0 / elapsed_ms as f64;
            self.requests = requests;
            self.counted_at_ms = now_ms;
        }
    }
}

#[derive(Serialize, utoipa::ToSchema)]
pub struct EngineState {
    /// Its `place`, and what tells this run of it from others.
    pub name: String,
    /// Its host's name and its admin port, which stay the same over a restart.
    pub place: String,
    /// That of its binary. It is null for the first release, which does not say.
    pub version: Option<String>,
    /// It is 0 while it waits for a change.
    pub seconds_since_contact: u64,
    /// Whether writes wait for it.
    pub connected: bool,
    /// Commits that it has not confirmed.
    pub lag: u64,
    /// Over its last 1 to 10 seconds, and 0 once it has gone.
    pub requests_per_second: f64,
    /// The latest version of link extensions that it knows. With 0, it answers 410 for a link that
    /// has routes, limits, a password or a preview, and ignores regex rules.
    #[schema(format = Int64)]
    pub extensions: u32,
}

#[derive(Default)]
pub struct Followers {
    by_name: BTreeMap<String, Follower>,
    /// From the first to the last of a run of polls by engines that are replacing their tables.
    /// Those are busy, but give no name, since they cannot acknowledge anything.
    replacing_ms: Option<Range<u64>>,
}

impl Followers {
    /// An engine asks for what follows `applied`. If it acknowledges that, all its cores have it.
    pub fn begin_poll(
        &mut self,
        name: &str,
        poll: &Poll,
        applied: u64,
        requests: i64,
        now_ms: u64,
    ) {
        if !poll.acknowledges {
            if poll.busy {
                self.replacing_ms = Some(self.replacing_since_ms(now_ms).unwrap_or(now_ms)..now_ms);
            }
            return;
        }
        if !self.by_name.contains_key(name) {
            self.by_name
                .retain(|_, it| it.open_polls > 0 || now_ms < it.seen_at_ms + REMEMBERED_MS);
            if self.by_name.len() >= ENGINES_MAX {
                return;
            }
        }
        let follower = self.by_name.entry(name.into()).or_insert(Follower {
            applied,
            open_polls: 0,
            seen_at_ms: now_ms,
            is_awaited: true,
            busy_since_ms: None,
            extensions: poll.extensions,
            version: None,
            is_reported: false,
            requests,
            counted_at_ms: now_ms,
            requests_per_second: 0.0,
        });
        follower.applied = applied;
        follower.extensions = poll.extensions;
        follower.open_polls += 1;
        follower.seen_at_ms = now_ms;
        follower.is_awaited = true;
        follower.busy_since_ms = poll.busy.then(|| follower.busy_since_ms.unwrap_or(now_ms));
        follower.count_requests(requests, now_ms);
    }

    /// A poll that ends unanswered means that the engine has hung up. Returns whether it has,
    /// since nothing waits for it then.
    pub fn end_poll(&mut self, name: &str, is_answered: bool, now_ms: u64) -> bool {
        let Some(follower) = self.by_name.get_mut(name) else { return false };
        follower.open_polls = follower.open_polls.saturating_sub(1);
        follower.seen_at_ms = now_ms;
        let has_hung_up = !is_answered && follower.open_polls == 0;
        if has_hung_up {
            follower.is_awaited = false;
            follower.busy_since_ms = None;
        }
        has_hung_up
    }

    fn replacing_since_ms(&self, now_ms: u64) -> Option<u64> {
        let run = self.replacing_ms.as_ref()?;
        (now_ms < run.end + BUSY_POLLS_APART_MS_MAX).then_some(run.start)
    }

    /// Whether every connected engine has applied this commit.
    pub fn all_have(&self, sequence: u64, now_ms: u64) -> bool {
        self.by_name.values().all(|it| it.applied >= sequence || !it.is_connected(now_ms))
    }

    /// Later writes do not wait for the engines that lack this commit, until they poll again.
    pub fn give_up_on(&mut self, sequence: u64) {
        for follower in self.by_name.values_mut() {
            if follower.applied < sequence {
                follower.is_awaited = false;
            }
        }
    }

    /// The same for one engine, which has to take a snapshot first.
    pub fn excuse(&mut self, name: &str) {
        if let Some(follower) = self.by_name.get_mut(name) {
            follower.is_awaited = false;
        }
    }

    /// Whether bulk work has to wait. That holds even for an engine that writes have given up on.
    pub fn is_any_busy(&self, now_ms: u64) -> bool {
        let present = self.by_name.values().filter(|follower| follower.is_present(now_ms));
        let mut busy_since_ms =
            present.filter_map(|it| it.busy_since_ms).chain(self.replacing_since_ms(now_ms));
        busy_since_ms.any(|since_ms| now_ms < since_ms + BUSY_MS_MAX)
    }

    /// Whether the engine knows no extensions, and the log has yet to say so.
    pub fn is_outdated_and_unreported(&self, name: &str) -> bool {
        self.by_name.get(name).is_some_and(|it| it.extensions == 0 && !it.is_reported)
    }

    pub fn mark_reported(&mut self, name: &str) {
        if let Some(follower) = self.by_name.get_mut(name) {
            follower.is_reported = true;
        }
    }

    pub fn set_version(&mut self, name: &str, version: Option<&str>) {
        if let Some(follower) = self.by_name.get_mut(name) {
            follower.version = version.map(Into::into);
        }
    }

    /// By name. A run that has gone is left out if another has been heard from its place since.
    pub fn states(&self, head: u64, now_ms: u64) -> Vec<EngineState> {
        let mut latest_ms = BTreeMap::<&str, u64>::new();
        for (name, follower) in &self.by_name {
            let latest_ms = latest_ms.entry(place_of(name)).or_default();
            *latest_ms = follower.contact_ms(now_ms).max(*latest_ms);
        }
        let is_shown = |(name, follower): &(&String, &Follower)| {
            follower.is_connected(now_ms)
                || follower.contact_ms(now_ms) == latest_ms[place_of(name)]
        };
        let state = |(name, follower): (&String, &Follower)| {
            let is_running = follower.open_polls > 0 || follower.is_connected(now_ms);
            EngineState {
                name: name.clone(),
                place: place_of(name).into(),
                version: follower.version.clone(),
                seconds_since_contact: now_ms.saturating_sub(follower.contact_ms(now_ms)) / 1000,
                connected: follower.is_connected(now_ms),
                lag: head.saturating_sub(follower.applied),
                requests_per_second: if is_running { follower.requests_per_second } else { 0.0 },
                extensions: follower.extensions,
            }
        };
        self.by_name.iter().filter(is_shown).map(state).collect()
    }
}

fn place_of(name: &str) -> &str {
    name.rsplit_once('/').map_or(name, |(place, _)| place)
}

#[test]
fn nothing_waits_for_ever_for_an_engine_that_is_behind_or_busy() {
    let idle = Poll { acknowledges: true, ..Poll::default() };
    let busy = Poll { busy: true, ..idle.clone() };
    let replacing = Poll { busy: true, ..Poll::default() };
    let mut followers = Followers::default();
    followers.begin_poll("a", &idle, 7, 0, 0);
    followers.end_poll("a", true, 0);
    assert!(followers.all_have(7, 0) && !followers.all_have(8, 0) && !followers.is_any_busy(0));
    assert!(followers.all_have(8, BETWEEN_POLLS_MS));

    followers.begin_poll("a", &busy, 8, 0, 10_000);
    followers.give_up_on(9);
    assert!(followers.all_have(9, 10_000) && followers.is_any_busy(10_000));
    assert!(!followers.is_any_busy(10_000 + BUSY_MS_MAX));
    assert!(followers.end_poll("a", false, 10_001) && !followers.is_any_busy(10_001));

    followers.begin_poll("", &replacing, 8, 0, 20_000);
    assert!(followers.all_have(9, 20_000) && followers.is_any_busy(20_000));
    assert!(!followers.is_any_busy(20_000 + BUSY_POLLS_APART_MS_MAX));
}
