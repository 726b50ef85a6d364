//! The engine's copy of control's links, as a state machine with no I/O and no clock of its own.
//!
//! Its driver passes each [`Event`] to [`Replica::handle`] with the time, and carries out the
//! [`Action`]s in their order. `follower.rs` does so with threads, and the simulator with faults.
//!
//! | The table is | It got there through | Changes are |
//! |---|---|---|
//! | Exact | A start, or catching up | Served, journalled and acknowledged |
//! | Outdated | A 410, damage, or an overlay that cannot be compacted | Only served, until a download is done |
//! | Hidden | A download | Only journalled; the cores keep the old table until this one has caught up |
//! | Hidden and outdated | A download, and then a 410 | Only served, over the old table; the hidden one is never revealed |

mod answers;
mod contents;
mod job;
mod relay;
mod retry;
mod schedule;
mod subscription;

pub use job::{Job, Origin, Succession};
pub use relay::Relayed;

use crate::{error::Error, storage::Saved};
use carom_table::{
    Rules, Snapshot, Table, Takedowns,
    feed::{Answer, Changes, Poll},
};
use contents::Contents;
use schedule::Jobs;
use std::sync::Arc;
use subscription::Subscription;

/// The longest that a journalled change waits for its sync to begin.
const SYNC_EVERY_MS: u64 = 400;
/// Control hears that an engine is no longer busy only from its next poll.
const BUSY_WAIT_MS_MAX: u64 = 50;

#[derive(Clone)]
pub struct Settings {
    /// How many controls there are to turn to.
    pub controls: usize,
    pub has_archive: bool,
    pub accepted_store: Option<String>,
    pub stale_after_ms: Option<u64>,
    /// Lowers the bound that follows from the table's size.
    pub overlay_bytes_max: u64,
}

pub enum Event<B> {
    /// Time has passed, or a scrub has found damage.
    Tick,
    Polled {
        id: u64,
        answer: Result<Answer, Error>,
    },
    Compacted(Box<Snapshot<B>>),
    Downloaded(Box<Table<B>>),
    JobFailed(Error),
    /// An append or a sync has failed, or another engine has had the directory.
    JournalBroken(Error),
}

pub enum Action<B> {
    /// Ends in [`Event::Polled`] with this id.
    Poll {
        id: u64,
        poll: Poll,
    },
    /// Later calls go to the next control.
    FailOver,
    /// Every core has to have these before the next action.
    Apply(Arc<Changes>),
    SetRules(Arc<Rules>, Arc<Takedowns>),
    /// `Apply` and `SetRules` in one, for changes with a part that no core may show half of.
    Switch(Arc<Changes>, Arc<Rules>, Arc<Takedowns>),
    /// With `same_links`, the table answers as the one that it replaces does.
    Serve {
        table: Box<Table<B>>,
        same_links: bool,
    },
    Append(Arc<Changes>),
    SyncJournal,
    /// The job gets its number before the next action, and ends in the event that it returns.
    Start(Job<B>),
}

/// What the admin port reports.
#[derive(Clone, Debug, Default)]
pub struct Status {
    pub unready_because: Option<String>,
    /// It has caught up once, or has found no control and serves what it had saved.
    pub has_started: bool,
    pub is_connected: bool,
    pub stale_ms: u64,
    pub is_foreign: bool,
    /// A restart would bring back less than is served, or the disk refuses a new snapshot.
    pub is_unsaved: bool,
    pub overlay_bytes: u64,
    pub counts: Counts,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub applied: u64,
    pub compactions: u64,
    pub downloads: u64,
}

pub struct Replica<B> {
    settings: Settings,
    contents: Contents<B>,
    /// The last position at which the table was exact. It is empty if there is no table.
    position: String,
    /// While the table is outdated, the position that polls go on from.
    outdated: Option<String>,
    is_hidden: bool,
    /// While the table is hidden, the one that the cores still have.
    older: Option<Contents<B>>,
    /// The cores have a table, though it may be an older one than this.
    is_serving: bool,
    /// Why the saved table could not be opened, until there is another.
    unreadable: Option<String>,
    /// Control's store is not this table's.
    is_foreign: bool,
    /// The last poll has shown a control from which a download can succeed.
    can_download: bool,
    has_started: bool,
    /// How many polls and downloads have failed since the start.
    failures: usize,
    subscription: Subscription,
    jobs: Jobs,
    has_unsynced: bool,
    next_sync_ms: u64,
    /// The error that was logged last. It is not logged again.
    complaint: String,
    counts: Counts,
    actions: Vec<Action<B>>,
}

impl<B: AsRef<[u8]> + From<Vec<u8>>> Replica<B> {
    /// The cores start with [`Replica::table`], and the first event is a tick.
    pub fn new(settings: Settings, saved: Saved<B>, now_ms: u64) -> Self {
        let mut unreadable = None;
        let (snapshot, batches) = match saved {
            // One with no position was loaded by an engine that followed no control.
            Saved::Table(snapshot, batches) if !snapshot.position().is_empty() => {
                (*snapshot, batches)
            }
            Saved::Unreadable(error) => {
                tracing::error!("{error}; answering 503 until control has sent another");
                unreadable = Some(error.to_string());
                (Snapshot::empty(), Vec::new())
            }
            Saved::Table(..) | Saved::Nothing => (Snapshot::empty(), Vec::new()),
        };
        let position =
            batches.last().map_or(snapshot.position(), |last| last.position()).to_owned();
        let mut contents =
            Contents::new(Table::new(Arc::new(snapshot)), settings.overlay_bytes_max);
        contents.extend(&batches);
        let mut jobs = Jobs::new(settings.has_archive && position.is_empty());
        jobs.owed.erasure = batches.iter().any(|changes| changes.asks_for_rewrite());
        Self {
            subscription: Subscription::new(settings.stale_after_ms, now_ms),
            settings,
            contents,
            outdated: position.is_empty().then(String::new),
            is_hidden: false,
            older: None,
            is_serving: !position.is_empty(),
            position,
            unreadable,
            is_foreign: false,
            can_download: false,
            has_started: false,
            failures: 0,
            jobs,
            has_unsynced: false,
            next_sync_ms: 0,
            complaint: String::new(),
            counts: Counts::default(),
            actions: Vec::new(),
        }
    }
}

impl<B: AsRef<[u8]>> Replica<B> {
    #[must_use]
    pub fn handle(&mut self, event: Event<B>, now_ms: u64) -> Vec<Action<B>> {
        match event {
            Event::Tick => {}
            Event::Polled { id, answer } => self.on_answer(id, answer, now_ms),
            Event::Compacted(snapshot) => self.on_compacted(*snapshot),
            Event::Downloaded(table) => self.on_downloaded(*table, now_ms),
            Event::JobFailed(error) => self.on_job_failed(&error, now_ms),
            Event::JournalBroken(error) => {
                self.complain(&error, "changes are served, but a restart would need control");
                self.jobs.owed.gap = true;
            }
        }
        if self.outdated.is_none() && self.cannot_go_on() {
            self.outdated = Some(self.position.clone());
            self.subscription.restart(now_ms);
        }
        let is_due = |at_ms: Option<u64>| at_ms.is_some_and(|at_ms| at_ms <= now_ms);
        if is_due(self.job_due_at_ms()) {
            self.start_job(now_ms);
        }
        if is_due(self.poll_due_at_ms()) {
            self.poll();
        }
        if is_due(self.sync_due_at_ms()) {
            self.has_unsynced = false;
            self.next_sync_ms = now_ms + SYNC_EVERY_MS;
            self.actions.push(Action::SyncJournal);
        }
        std::mem::take(&mut self.actions)
    }

    /// When a tick is needed, if no other event comes first.
    pub fn wake_at_ms(&self) -> Option<u64> {
        [self.job_due_at_ms(), self.poll_due_at_ms(), self.sync_due_at_ms()]
            .into_iter()
            .flatten()
            .min()
    }

    /// Whether only a download can lead to an exact table again.
    fn cannot_go_on(&self) -> bool {
        self.contents.table.snapshot().is_damaged()
            || (self.contents.is_full() && self.jobs.disk_is_failing)
    }

    fn sync_due_at_ms(&self) -> Option<u64> {
        self.has_unsynced.then_some(self.next_sync_ms)
    }

    fn poll_due_at_ms(&self) -> Option<u64> {
        let waits_for_room = self.outdated.is_none() && self.contents.is_full();
        self.subscription.due_at_ms().filter(|_| !waits_for_room && !self.jobs.is_seeding)
    }

    fn poll(&mut self) {
        let (id, wait_ms) = self.subscription.begin_poll();
        let acknowledges = self.outdated.is_none() && !self.is_hidden;
        // What is written during a download has to be caught up with, and takedowns wait behind it.
        let lags = if acknowledges { self.contents.is_nearly_full() } else { self.is_serving };
        let busy = lags && !self.jobs.disk_is_failing;
        let poll = Poll {
            after: self.cursor().into(),
            wait_ms: if busy { wait_ms.min(BUSY_WAIT_MS_MAX) } else { wait_ms },
            acknowledges,
            rewrites: true,
            busy,
            extensions: carom_table::extension::VERSION,
        };
        self.actions.push(Action::Poll { id, poll });
    }

    /// The position that the next changes have to follow.
    fn cursor(&self) -> &str {
        self.outdated.as_ref().unwrap_or(&self.position)
    }

    fn reveal(&mut self) {
        assert!(self.has_table(), "an empty table would answer 404 for every link");
        assert!(self.outdated.is_none(), "it may lack blocks that the cores have");
        self.is_hidden = false;
        self.older = None;
        self.is_serving = true;
        let table = Box::new(self.contents.table.clone());
        self.actions.push(Action::Serve { table, same_links: false });
    }

    /// A poll or a download has failed.
    fn fail_over(&mut self, error: &Error) {
        self.is_foreign |= matches!(error, Error::Foreign(_));
        self.can_download = false;
        self.failures += 1;
        self.actions.push(Action::FailOver);
        // With no control in reach, what was saved is the best there is.
        if self.failures >= self.settings.controls && self.has_table() {
            if !self.is_serving && self.outdated.is_none() {
                self.reveal();
            }
            self.has_started |= self.is_serving;
        }
    }

    fn complain(&mut self, error: &Error, consequence: &str) {
        let complaint = match error {
            // Every upgrade lends the directory, so this is no fault.
            Error::Lent => return,
            Error::Foreign(_) => error.to_string(),
            _ => format!("{error}; {consequence}"),
        };
        if self.complaint != complaint {
            match error {
                Error::Control(_) => tracing::warn!("{complaint}"),
                _ => tracing::error!("{complaint}"),
            }
            self.complaint = complaint;
        }
    }

    pub fn table(&self) -> &Table<B> {
        &self.contents.table
    }

    pub fn has_table(&self) -> bool {
        !self.position.is_empty()
    }

    /// That of the table, which is also that of the files unless changes are unsaved.
    pub fn position(&self) -> &str {
        &self.position
    }

    pub fn status(&self, now_ms: u64) -> Status {
        let stale_ms = self.subscription.stale_ms(now_ms);
        let unready_because = if let Some(cause) = &self.unreadable {
            Some(format!("the saved table cannot be opened: {cause}"))
        } else if !self.has_started {
            Some("not yet caught up with control".into())
        } else if self.settings.stale_after_ms.is_some_and(|limit_ms| stale_ms > limit_ms) {
            Some("cut off from control for too long".into())
        } else {
            None
        };
        Status {
            unready_because,
            has_started: self.has_started,
            is_connected: self.subscription.is_connected(),
            stale_ms,
            is_foreign: self.is_foreign,
            is_unsaved: self.jobs.all_owed().gap || self.jobs.disk_is_failing,
            overlay_bytes: self.contents.overlay_bytes,
            counts: self.counts,
        }
    }
}
