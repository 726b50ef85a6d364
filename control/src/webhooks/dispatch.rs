//! Giving each webhook that has events its turn, in which it sends one message at most. Webhooks
//! wait side by side, and those that are failing or slow can take only half of the places, so no
//! endpoint delays another.

use super::{
    Courier,
    delivery::{Deliverer, Next},
};
use crate::{Error, links::Gate, outbound::Backoff, store::Store};
use std::{
    collections::{HashMap, HashSet},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};
use tokio::task::JoinSet;

const TICK: Duration = Duration::from_millis(200);
const RUNNING_MAX: usize = 256;
const TROUBLED_RUNNING_MAX: usize = RUNNING_MAX / 2;
const SLOW_TURN: Duration = Duration::from_secs(2);
/// Among controls that share a store, one sends. Another takes over this long after it has gone.
const LEASE: Duration = Duration::from_secs(6);
const LEASE_NAME: &str = "sender of webhooks";
const AFTER_STORE_FAILURE_MS: u64 = 1000;

struct Entry {
    /// Whose events it gets. `None` is everyone's.
    scope: Option<String>,
    /// That of its settings.
    revision: u64,
    next: Next,
    has_news: bool,
    is_failing: bool,
    was_slow: bool,
    last_turn: u64,
}

struct Turn {
    began: Instant,
    /// Its webhook was failing or slow by then.
    is_troubled: bool,
}

/// What the store said when this control last asked for the lease.
#[derive(Clone, Copy)]
struct LeaseAnswer {
    is_held: bool,
    asked: Instant,
}

pub struct Dispatcher {
    deliverer: Deliverer,
    /// How many webhooks are failing, for the metric.
    failing: Arc<AtomicUsize>,
    entries: HashMap<String, Entry>,
    /// That of the store's webhooks, when the entries were read.
    revision: Option<u64>,
    /// The events up to here are noted in the entries.
    seen_offset: u64,
    running: HashMap<String, Turn>,
    turns: JoinSet<(String, Next)>,
    turns_begun: u64,
    /// Tells this control from others in the lease.
    holder: u64,
    lease: Option<LeaseAnswer>,
}

impl Dispatcher {
    pub fn new(
        store: Arc<Store>,
        gate: Arc<Gate>,
        courier: Courier,
        failing: Arc<AtomicUsize>,
    ) -> Self {
        Self {
            deliverer: Deliverer { store, gate, courier },
            failing,
            entries: HashMap::new(),
            revision: None,
            seen_offset: 0,
            running: HashMap::new(),
            turns: JoinSet::new(),
            turns_begun: 0,
            holder: u64::from_le_bytes(crate::random()),
            lease: None,
        }
    }

    pub async fn run(mut self) {
        let mut backoff = Backoff::new(TICK, Duration::from_secs(5));
        loop {
            let is_sender = self.look_around().await;
            let wait = backoff.after("looking for webhooks' events", &is_sender);
            let mut pause = std::pin::pin!(tokio::time::sleep(TICK + wait));
            loop {
                if matches!(is_sender, Ok(true)) {
                    self.begin_turns();
                }
                tokio::select! {
                    () = &mut pause => break,
                    Some(Ok((id, next))) = self.turns.join_next() => self.end_turn(&id, next),
                }
            }
        }
    }

    /// Learns of new webhooks and events, and says whether this control is the one to send.
    async fn look_around(&mut self) -> Result<bool, Error> {
        let store = self.deliverer.store.clone();
        let (revision, end) =
            store.read(|db| Ok((db.webhooks_revision()?, db.last_event_offset()?))).await?;
        // A restore can take the log back.
        let is_afresh = self.revision.is_none() || end < self.seen_offset;
        if is_afresh {
            self.entries.clear();
            self.seen_offset = end;
        }
        if is_afresh || self.revision != Some(revision) {
            self.revision = None;
            self.reload().await?;
            self.revision = Some(revision);
        }
        let is_sender = !self.entries.is_empty() && self.hold_lease().await?;
        if is_sender && end > self.seen_offset {
            self.note_news().await?;
        }
        self.seen_offset = end;
        let failing = self.entries.values().filter(|entry| is_sender && entry.is_failing);
        self.failing.store(failing.count(), Relaxed);
        Ok(is_sender)
    }

    /// A webhook that is new or changed gets a turn at once.
    async fn reload(&mut self) -> Result<(), Error> {
        let all = self.deliverer.store.read(|db| db.webhooks(None)).await?;
        let mut old = std::mem::take(&mut self.entries);
        for webhook in all.into_iter().filter(|webhook| webhook.settings.is_enabled) {
            let revision = webhook.settings.revision;
            let unchanged = old.remove(&webhook.id).filter(|old| old.revision == revision);
            let entry = unchanged.unwrap_or_else(|| Entry {
                scope: webhook.scope().map(Into::into),
                revision,
                next: Next::Now,
                has_news: true,
                is_failing: webhook.progress.failing.is_some(),
                was_slow: false,
                last_turn: 0,
            });
            self.entries.insert(webhook.id, entry);
        }
        Ok(())
    }

    async fn hold_lease(&mut self) -> Result<bool, Error> {
        if !self.deliverer.store.is_shared() {
            return Ok(true);
        }
        if let Some(last) = self.lease
            && last.asked.elapsed() < LEASE / 3
        {
            return Ok(last.is_held);
        }
        let was_held = self.lease.is_some_and(|last| last.is_held);
        let asked = Instant::now();
        let holder = self.holder;
        let lease = self
            .deliverer
            .store
            .write(move |tx| tx.lease_job(LEASE_NAME, holder, LEASE.as_millis() as u64));
        let (is_held, _) = lease.await?;
        if is_held && !was_held {
            for entry in self.entries.values_mut() {
                entry.next = Next::Now;
            }
        }
        self.lease = Some(LeaseAnswer { is_held, asked });
        Ok(is_held)
    }

    async fn note_news(&mut self) -> Result<(), Error> {
        let after = self.seen_offset;
        let (heads, has_more) =
            self.deliverer.store.read(move |db| db.event_heads(None, after)).await?;
        let owners: HashSet<_> = heads.into_iter().map(|head| head.owner).collect();
        for entry in self.entries.values_mut() {
            entry.has_news |=
                has_more || entry.scope.as_ref().is_none_or(|owner| owners.contains(owner));
        }
        Ok(())
    }

    /// Those that have waited longest come first.
    fn begin_turns(&mut self) {
        let now_ms = crate::now_ms();
        let is_due = |entry: &Entry| match entry.next {
            Next::Idle => entry.has_news,
            Next::Now => true,
            Next::RetryAt(at_ms) => at_ms <= now_ms,
        };
        let due = self
            .entries
            .iter_mut()
            .filter(|(id, entry)| is_due(entry) && !self.running.contains_key(*id));
        let mut due: Vec<_> = due.collect();
        due.sort_by_key(|(_, entry)| entry.last_turn);
        let mut troubled = self.running.values().filter(|turn| turn.is_troubled).count();
        for (id, entry) in due {
            let is_troubled = entry.is_failing || entry.was_slow;
            if self.running.len() == RUNNING_MAX
                || (is_troubled && troubled == TROUBLED_RUNNING_MAX)
            {
                continue;
            }
            troubled += usize::from(is_troubled);
            self.turns_begun += 1;
            entry.last_turn = self.turns_begun;
            entry.has_news = false;
            entry.next = Next::Idle;
            self.running.insert(id.clone(), Turn { began: Instant::now(), is_troubled });
            let deliverer = self.deliverer.clone();
            let id = id.clone();
            self.turns.spawn(async move {
                let next = deliverer.take_turn(id.clone()).await.unwrap_or_else(|error| {
                    tracing::warn!("the events of the webhook {id} have to wait: {error}");
                    Next::RetryAt(crate::now_ms() + AFTER_STORE_FAILURE_MS)
                });
                (id, next)
            });
        }
    }

    fn end_turn(&mut self, id: &str, next: Next) {
        let turn = self.running.remove(id);
        let Some(entry) = self.entries.get_mut(id) else { return };
        entry.was_slow = turn.is_some_and(|turn| turn.began.elapsed() > SLOW_TURN);
        entry.is_failing = matches!(next, Next::RetryAt(_));
        // It is `Now` after a reload during the turn, whose outcome may be that of old settings.
        if entry.next == Next::Idle {
            entry.next = next;
        }
    }
}
