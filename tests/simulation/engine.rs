//! Running an engine: starting it, carrying out its replica's actions, and checking its promises.

use crate::{
    disk::Activity,
    machine::{Process, SavedVersion},
    message::{Message, Task},
    store::Links,
    world::World,
};
use carom_engine::{
    Error,
    replica::{Action, Event, Job, Origin, Replica},
    storage::{Disk, Saved, Storage},
};
use carom_table::{Snapshot, feed::Lineage};
use std::{collections::VecDeque, io::Cursor};

/// The time that a change may take to become durable: that between two syncs, and that of one.
const DURABLE_AFTER_MS: u64 = 600;
const SYNC_MS_MAX: u64 = 100;
const JOB_MS_MAX: u64 = 400;
/// The time that a job's result may take to reach the replica.
const DELIVERY_MS_MAX: u64 = 20;

impl World {
    pub fn start_engine(&mut self, at: usize) {
        let engine = &mut self.engines[at];
        engine.disk.state().activity = Activity::Recovery;
        let storage = Storage::new(engine.disk.clone());
        let is_kept = |name: &String| name.ends_with(".snapshot") || name.ends_with(".journal");
        let kept = || engine.disk.list().unwrap().into_iter().filter(is_kept).collect::<Vec<_>>();
        let before = kept();
        let saved = match storage.recover() {
            Ok(saved) => saved,
            Err(error) => {
                assert_eq!(kept(), before, "{error}");
                engine.disk.state().cannot_map = false;
                // A flipped bit can read as a newer version, and then the operator has to step in.
                if engine.is_corrupted {
                    for name in &before {
                        let _ = engine.disk.remove(name);
                    }
                    engine.position.clear();
                }
                self.note(at, "cannot open its files");
                return self.end_engine(at);
            }
        };
        let is_damaged = matches!(&saved, Saved::Table(snapshot, _) if snapshot.is_damaged());
        let replica = Replica::new(engine.settings.clone(), saved, self.now_ms);
        let recovered = replica.has_table().then(|| self.history.at(replica.position()).order);
        assert!(
            recovered >= engine.durable || engine.is_corrupted,
            "engine {at} has lost changes: it is back at version {recovered:?}, from {:?}",
            engine.durable
        );
        engine.durable =
            if engine.disk.state().has_ended() { engine.durable.min(recovered) } else { recovered };
        let served = replica.table().clone();
        let is_serving = replica.has_table();
        let uses_relay = engine.settings.controls > 1;
        engine.process = Some(Process {
            id: self.random.u64(..),
            replica,
            storage,
            served,
            is_serving,
            uses_relay,
        });
        self.note(at, if is_damaged { "finds its snapshot damaged" } else { "starts" });
        self.step(at, Event::Tick);
    }

    /// As by `kill -9`, or by a loss of power.
    pub fn end_engine(&mut self, at: usize) {
        let engine = &mut self.engines[at];
        engine.process = None;
        engine.saved.clear();
        engine.disk.state().changes_left = None;
        if std::mem::take(&mut engine.loses_power_at_end) {
            engine.disk.state().lose_power(&mut self.random);
            self.note(at, "loses power");
        } else {
            self.note(at, "ends");
        }
        let down_ms = self.random.u64(..300);
        self.send(down_ms, Message::Start(at));
    }

    /// Hands the replica an event, as `follower.rs` does.
    pub fn step(&mut self, at: usize, event: Event<Vec<u8>>) {
        let mut events = VecDeque::from([event]);
        while let Some(event) = events.pop_front() {
            for action in self.engines[at].running().replica.handle(event, self.now_ms) {
                if let Err(error) = self.carry_out(at, action) {
                    events.push_back(Event::JournalBroken(error));
                }
            }
        }
        self.check_store(at);
        if self.engines[at].disk.state().has_ended() {
            self.end_engine(at);
        } else {
            self.note_what_is_saved(at);
        }
    }

    fn carry_out(&mut self, at: usize, action: Action<Vec<u8>>) -> Result<(), Error> {
        let has_relay = self.engines[at].settings.controls > 1;
        let process = self.engines[at].running();
        match action {
            Action::Poll { id, poll } => {
                if poll.acknowledges {
                    let acknowledged = &self.history.at(&poll.after).links;
                    assert_eq!(
                        &process.served_links(),
                        acknowledged,
                        "engine {at} at {}",
                        poll.after
                    );
                }
                if poll.busy && poll.acknowledges {
                    self.note(at, "is busy");
                }
                self.send_poll(at, id, poll);
            }
            Action::FailOver => process.uses_relay ^= has_relay,
            Action::Apply(changes) => process.served.apply(&changes, changes.all()),
            Action::Switch(changes, rules, takedowns) => {
                process.served.apply(&changes, changes.all());
                process.served.rules = rules;
                process.served.takedowns = takedowns;
            }
            Action::SetRules(rules, takedowns) => {
                process.served.rules = rules;
                process.served.takedowns = takedowns;
            }
            Action::Serve { table, same_links } => {
                let before = same_links.then(|| process.served_links());
                process.served = *table;
                process.is_serving = true;
                if !same_links {
                    let exact = &self.history.at(process.replica.position()).links;
                    assert_eq!(&process.served_links(), exact, "engine {at} reveals a gap");
                }
                assert!(
                    before.is_none_or(|it| it == process.served_links()),
                    "a compaction has changed links"
                );
            }
            Action::Append(changes) => process.storage.append(&changes)?,
            Action::SyncJournal => self.begin_task(at, SYNC_MS_MAX, Task::SyncJournal),
            Action::Start(job) => {
                let number = process.storage.begin_snapshot();
                self.begin_task(at, JOB_MS_MAX, Task::Job { snapshot_number: number, job });
            }
        }
        Ok(())
    }

    pub fn run_task(&mut self, at: usize, task: Task) {
        match task {
            Task::Deliver(event) => self.step(at, event),
            Task::SyncJournal => {
                self.engines[at].disk.state().activity = Activity::Journalling;
                let synced = self.engines[at].running().storage.sync_journal();
                self.step(at, synced.map_or_else(Event::JournalBroken, |()| Event::Tick));
            }
            Task::Job { snapshot_number: number, job } => {
                let event = self.run_job(at, number, job);
                if self.engines[at].disk.state().has_ended() {
                    return self.end_engine(at);
                }
                self.begin_task(at, DELIVERY_MS_MAX, Task::Deliver(event));
            }
        }
    }

    fn run_job(&mut self, at: usize, number: u64, job: Job<Vec<u8>>) -> Event<Vec<u8>> {
        let origin: Option<Origin> = match &job {
            Job::Download(origin, _) => Some(*origin),
            Job::Compact(..) => None,
        };
        let download = origin.map(|origin| self.download(at, origin));
        let engine = &mut self.engines[at];
        // A relay or a store that has come back can offer an older version, which may then stay.
        if let Some(Ok(file)) = &download
            && let Ok(offered) = Snapshot::open(file)
        {
            engine.durable = engine.durable.min(Some(self.history.at(offered.position()).order));
            engine.saved.clear();
        }
        engine.disk.state().activity = Activity::Job;
        let fetch = |_| download.expect("only a download fetches").map(Cursor::new);
        let event = job.run(&engine.running().storage, number, fetch, |_| Ok(()));
        match &event {
            Event::Downloaded(_) => engine.is_corrupted = false,
            Event::JobFailed(error) => self.note(at, &format!("fails a job: {error}")),
            _ => self.note(at, "compacts"),
        }
        event
    }

    /// Links are given up only for a store that has replaced theirs, or at an operator's word.
    fn check_store(&mut self, at: usize) {
        let engine = &mut self.engines[at];
        let position = engine.running().replica.position().to_owned();
        let before = std::mem::replace(&mut engine.position, position.clone());
        if before.is_empty() || position.is_empty() || before == position {
            return;
        }
        let (old, new) = (self.history.at(&before), self.history.at(&position));
        if old.store != new.store {
            let is_allowed = old.links == Links::default()
                || self.has_replaced(&new.store, &old.store)
                || self.engines[at].settings.accepted_store.as_ref() == Some(&new.store);
            assert!(is_allowed, "engine {at} has given up {before} for {position}");
            self.note(at, "takes another store");
        } else if !Lineage::of(&before).is_named() && Lineage::of(&position).is_named() {
            self.note(at, "learns its store's name");
        }
    }

    fn note_what_is_saved(&mut self, at: usize) {
        let engine = &mut self.engines[at];
        let Some(Process { replica, .. }) = &engine.process else { return };
        if replica.status(self.now_ms).is_unsaved || !replica.can_share_snapshot() {
            engine.saved.clear();
        } else {
            let order = self.history.at(replica.position()).order;
            let durable_at_ms = self.now_ms + DURABLE_AFTER_MS;
            engine.saved.push_back(SavedVersion { order, durable_at_ms });
        }
    }

    pub fn tick_engine(&mut self, at: usize) {
        let engine = &mut self.engines[at];
        while let Some(version) = engine.saved.pop_front_if(|it| it.durable_at_ms < self.now_ms) {
            engine.durable = Some(version.order);
        }
        let wake_at_ms = engine.process.as_ref().and_then(|process| process.replica.wake_at_ms());
        if wake_at_ms.is_some_and(|at_ms| at_ms <= self.now_ms) {
            self.step(at, Event::Tick);
        }
    }
}
