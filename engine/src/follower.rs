//! The threads that run the replica: one hands it events and carries out its quick actions, and
//! the others wait for the network and the disk.

use crate::{
    cores::Cores,
    directory::Directory,
    error::{Doing, Error},
    metrics::{CoreCounters, Exposition},
    remote::{Control, Remote},
    replica::{Action, Job, Origin, Relayed, Replica, Settings, Status},
    storage::Storage,
    threads,
};
use carom_table::{
    Mapping,
    feed::{self, Answer, Poll},
};
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use std::{
    fs::File,
    io::Read,
    sync::{Arc, Condvar, LazyLock, Mutex, MutexGuard},
    time::{Duration, Instant},
};

type Event = crate::replica::Event<Mapping>;

/// A poll cannot be broken off, so a second thread stands by for when the replica gives one up.
const POLLERS: usize = 2;
/// Compactions and downloads give way to the other threads.
const JOB_NICENESS: i32 = 5;

pub struct Follower {
    replica: Mutex<Replica<Mapping>>,
    /// Signalled after every event.
    stepped: Condvar,
    /// Each event but a tick ends an action, and few of those are ever under way.
    events: Sender<Event>,
    storage: Arc<Storage<Directory>>,
    /// The control in use.
    remote: Mutex<Remote>,
    cores: Arc<Cores>,
}

/// The queues of the threads that wait.
struct Workers {
    /// Each with its id.
    polls: Sender<(u64, Poll)>,
    /// Each with the number of the snapshot that it makes.
    jobs: Sender<(u64, Job<Mapping>)>,
    syncs: Sender<()>,
}

fn now_ms() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_millis() as u64
}

impl Follower {
    /// Makes a replica of what is saved.
    pub fn recover(
        storage: &Storage<Directory>,
        control: &Control,
        stale_after: Option<Duration>,
    ) -> Result<Replica<Mapping>, Error> {
        let budget = storage.disk().budget;
        let settings = Settings {
            controls: control.urls.len(),
            has_archive: control.seed.is_some(),
            accepted_store: control.accepted_store.clone(),
            stale_after_ms: stale_after.map(|limit| limit.as_millis() as u64),
            overlay_bytes_max: budget.map_or(u64::MAX, |budget| budget.overlay_bytes_max()),
        };
        Ok(Replica::new(settings, storage.recover()?, now_ms()))
    }

    pub fn start(
        replica: Replica<Mapping>,
        storage: Arc<Storage<Directory>>,
        remote: Remote,
        cores: Arc<Cores>,
    ) -> Arc<Self> {
        remote.set_position(replica.position());
        let (events, inbox) = unbounded();
        let follower = Arc::new(Self {
            replica: Mutex::new(replica),
            stepped: Condvar::new(),
            events,
            storage,
            remote: Mutex::new(remote),
            cores,
        });
        let workers = Workers {
            polls: follower.spawn("poller", POLLERS, |follower, (id, poll)| {
                let requests = follower.cores.sum(CoreCounters::requests);
                Event::Polled { id, answer: follower.upstream().poll(&poll, requests) }
            }),
            jobs: follower
                .spawn("compactor", 1, |follower, (number, job)| follower.run_job(number, job)),
            syncs: follower.spawn("journal", 1, |follower, ()| {
                match follower.storage.sync_journal() {
                    Ok(()) => Event::Tick,
                    Err(error) => Event::JournalBroken(error),
                }
            }),
        };
        let running = follower.clone();
        threads::spawn("replica", move || running.run(&inbox, &workers));
        follower
    }

    /// Starts threads that turn each task of a queue into an event.
    fn spawn<T: Send + 'static>(
        self: &Arc<Self>,
        name: &str,
        count: usize,
        work: fn(&Self, T) -> Event,
    ) -> Sender<T> {
        let (queue, tasks) = bounded(count);
        for _ in 0..count {
            let follower = self.clone();
            let tasks = tasks.clone();
            threads::spawn(name, move || {
                for task in tasks {
                    let _ = follower.events.send(work(&follower, task));
                }
            });
        }
        queue
    }

    fn run(&self, inbox: &Receiver<Event>, workers: &Workers) {
        let mut event = Event::Tick;
        loop {
            let mut replica = self.replica();
            let snapshot = replica.table().snapshot().clone();
            // Under the lock, so that no status tells of a change that the cores do not have yet.
            for action in replica.handle(event, now_ms()) {
                self.carry_out(action, workers);
            }
            self.remote.lock().expect("no holder panics").set_position(replica.position());
            if !Arc::ptr_eq(&snapshot, replica.table().snapshot()) {
                // Unmapping a removed file frees its blocks, and changes must not wait for that.
                threads::spawn("unmap", move || drop(snapshot));
            }
            let wake_at_ms = replica.wake_at_ms();
            drop(replica);
            self.stepped.notify_all();
            let received = match wake_at_ms {
                Some(at_ms) => {
                    inbox.recv_timeout(Duration::from_millis(at_ms.saturating_sub(now_ms()))).ok()
                }
                None => inbox.recv().ok(),
            };
            event = received.unwrap_or(Event::Tick);
        }
    }

    fn carry_out(&self, action: Action<Mapping>, workers: &Workers) {
        match action {
            Action::Poll { id, poll } => _ = workers.polls.send((id, poll)),
            Action::FailOver => self.remote.lock().expect("no holder panics").fail_over(),
            Action::Apply(changes) => self.cores.apply(&changes),
            Action::SetRules(rules, takedowns) => self.cores.set_rules(&rules, &takedowns),
            Action::Switch(changes, rules, takedowns) => {
                self.cores.switch(&changes, &rules, &takedowns)
            }
            Action::Serve { table, same_links } => self.cores.replace(&table, same_links),
            Action::Append(changes) => {
                let writing = self.storage.disk().writing();
                if let Err(error) = writing.and_then(|_writing| self.storage.append(&changes)) {
                    let _ = self.events.send(Event::JournalBroken(error));
                }
            }
            // If one is queued already, it covers these changes too.
            Action::SyncJournal => _ = workers.syncs.try_send(()),
            Action::Start(job) => _ = workers.jobs.send((self.storage.begin_snapshot(), job)),
        }
    }

    fn run_job(&self, number: u64, job: Job<Mapping>) -> Event {
        // On Linux this lowers only the calling thread.
        let _ = rustix::process::setpriority_process(None, JOB_NICENESS);
        // Control may take long to build a snapshot, and a take-over must not wait for that.
        let source = match &job {
            Job::Download(origin, _) => Some(self.fetch(*origin)),
            Job::Compact(..) => None,
        };
        let _writing = match self.storage.disk().writing() {
            Ok(writing) => writing,
            Err(error) => return Event::JobFailed(error),
        };
        // An engine that failed to take over meanwhile may have left files, which this must outrank.
        let number = if source.is_some() { self.storage.above_all_files(number) } else { number };
        let fetch = |_| source.expect("only a download fetches");
        job.run(&self.storage, number, fetch, |snapshot| self.cores.make_room(snapshot))
    }

    fn fetch(&self, origin: Origin) -> Result<Box<dyn Read>, Error> {
        let remote = self.upstream();
        match (origin, &remote.control().seed) {
            (Origin::Archive, Some(seed)) => seed().doing("read the archive's snapshot"),
            _ => Ok(Box::new(remote.snapshot()?)),
        }
    }

    fn replica(&self) -> MutexGuard<'_, Replica<Mapping>> {
        self.replica.lock().expect("no holder panics")
    }

    /// Has the replica look at its table, which may have turned out damaged.
    pub fn wake(&self) {
        let _ = self.events.send(Event::Tick);
    }

    /// The engine that had the directory may have removed files or left some, so all is saved afresh.
    pub fn directory_returned(&self) {
        let _ = self.events.send(Event::JournalBroken(Error::Lent));
    }

    pub fn upstream(&self) -> Remote {
        self.remote.lock().expect("no holder panics").clone()
    }

    /// Answers an engine that follows this one, as soon as there are changes for it. `None` if
    /// only control can.
    pub fn relay(&self, poll: &Poll) -> Result<Option<Answer>, Error> {
        let wait = Duration::from_millis(poll.wait_ms);
        let is_idle = |replica: &mut Replica<_>| replica.has_nothing_after(&poll.after);
        let waited = self.stepped.wait_timeout_while(self.replica(), wait, is_idle);
        let (replica, _) = waited.expect("no holder panics");
        match replica.relay(poll) {
            Relayed::Answer(answer) => Ok(Some(answer)),
            Relayed::Unknown => Ok(None),
            Relayed::NothingNew if replica.status(now_ms()).is_connected => {
                Ok(Some(Answer::Changes { stream: feed::header(), more: false }))
            }
            // An empty answer would tell the caller that it is current.
            Relayed::NothingNew => {
                Err(Error::Control("this relay has no connection to control".into()))
            }
        }
    }

    /// For an engine that follows this one.
    pub fn snapshot_file(&self) -> Result<File, Error> {
        let can_share = self.replica().can_share_snapshot();
        let name = self.storage.latest().filter(|_| can_share);
        let name =
            name.ok_or_else(|| Error::Control("this relay is waiting for a new snapshot".into()))?;
        File::open(self.storage.disk().file(&name)).doing(format_args!("open {name}"))
    }

    pub fn status(&self) -> Status {
        self.replica().status(now_ms())
    }

    pub fn expose(&self, metrics: &mut Exposition) {
        let status = self.status();
        metrics.single(
            "feed_connected",
            "Whether the engine is following control.",
            u8::from(status.is_connected),
        );
        metrics.single(
            "feed_stale_seconds",
            "How long it has been cut off from changes.",
            status.stale_ms as f64 / 1000.0,
        );
        metrics.single(
            "feed_foreign_store",
            "Whether control has another store than the one that the engine's links came from.",
            u8::from(status.is_foreign),
        );
        metrics.single(
            "snapshot_downloads_total",
            "Snapshots taken from control.",
            status.counts.downloads,
        );
        metrics.single(
            "changes_applied_total",
            "Changed links taken from the feed.",
            status.counts.applied,
        );
        metrics.single(
            "overlay_bytes",
            "Weight of the changes that are not compacted yet.",
            status.overlay_bytes,
        );
        metrics.single(
            "compactions_total",
            "Times that changes were folded into a snapshot.",
            status.counts.compactions,
        );
        metrics.single(
            "changes_unsaved",
            "Whether changes could not be written to disk.",
            u8::from(status.is_unsaved),
        );
    }
}
