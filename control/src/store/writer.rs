//! Group commit. The writes that queue up during one sync share the next transaction, each whole or
//! not at all, and their changes go into the feed together.

use super::{
    Db, Expected, Position, Store, Tx,
    driver::Checkpoint,
    promotion::History,
    queue::{Priority, Queue},
};
use crate::{Error, threads::stopping};
use std::{
    collections::VecDeque,
    sync::{
        Arc, Condvar, Mutex, MutexGuard,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread::JoinHandle,
    time::Duration,
};
use tokio::sync::{oneshot, watch};

const CHECKPOINT_POLL: Duration = Duration::from_millis(2);

/// Tells the caller how the commit went.
type Reply = Box<dyn FnOnce(Result<Position, Error>) + Send>;

/// A write that has had its turn.
struct Ran {
    failure: Option<Error>,
    reply: Reply,
}

/// Runs the caller's work, or hears why it cannot run.
type Work = Box<dyn FnOnce(Result<&mut Tx<'_>, Error>) -> Ran + Send>;

struct Write {
    priority: Priority,
    expected: Expected,
    work: Work,
}

/// Runs outside any transaction.
type Alone = Box<dyn FnOnce(&Db, &mut History) + Send>;

#[derive(Default)]
struct Jobs {
    writes: Queue<Write>,
    alone: VecDeque<Alone>,
    is_closed: bool,
}

#[derive(Default)]
struct Inbox {
    jobs: Mutex<Jobs>,
    filled: Condvar,
    /// The transaction that is under way holds one slice, and no other job has come.
    is_uncontended: AtomicBool,
}

impl Inbox {
    fn jobs(&self) -> MutexGuard<'_, Jobs> {
        self.jobs.lock().expect("no holder panics")
    }

    fn put(&self, change: impl FnOnce(&mut Jobs)) {
        let mut jobs = self.jobs();
        change(&mut jobs);
        self.is_uncontended.store(false, Relaxed);
        drop(jobs);
        self.filled.notify_one();
    }
}

pub struct Writer {
    inbox: Arc<Inbox>,
    thread: Option<JoinHandle<()>>,
}

impl Writer {
    pub fn start(db: Db, head: watch::Sender<Position>) -> Result<Self, Error> {
        let inbox = Arc::<Inbox>::default();
        let theirs = inbox.clone();
        let write = move || write_until_closed(&db, &theirs, History::new(head));
        let thread = std::thread::Builder::new().name("store".into()).spawn(write)?;
        Ok(Self { inbox, thread: Some(thread) })
    }
}

/// Finishes what is queued and closes the connection.
impl Drop for Writer {
    fn drop(&mut self) {
        self.inbox.put(|jobs| jobs.is_closed = true);
        if let Some(thread) = self.thread.take()
            && thread.thread().id() != std::thread::current().id()
        {
            let _ = thread.join();
        }
    }
}

fn write_until_closed(db: &Db, inbox: &Inbox, mut history: History) {
    let mut jobs = inbox.jobs();
    loop {
        // Slices would keep a checkpoint from catching up, and leave the writer much of the log to
        // move itself. Everyone else would wait for that.
        let checkpoint = db.driver().checkpoint();
        jobs.writes.slices_wait = checkpoint == Checkpoint::CatchingUp;
        let alone = jobs.alone.pop_front();
        let group = jobs.writes.next_group();
        if alone.is_none() && group.is_empty() {
            if checkpoint != Checkpoint::Idle {
                drop(inbox.filled.wait_timeout(jobs, CHECKPOINT_POLL));
                db.driver().between_transactions();
                jobs = inbox.jobs();
            } else if jobs.is_closed {
                return;
            } else {
                jobs = inbox.filled.wait(jobs).expect("no holder panics");
            }
            continue;
        }
        let is_one_slice = matches!(group[..], [Write { priority: Priority::Slice, .. }]);
        let is_all = alone.is_none() && jobs.alone.is_empty() && jobs.writes.is_empty();
        inbox.is_uncontended.store(is_one_slice && is_all, Relaxed);
        drop(jobs);
        let left_over = commit_group(db, group.into(), &mut history, &inbox.is_uncontended);
        if let Some(work) = alone {
            work(db, &mut history);
        }
        jobs = inbox.jobs();
        for write in left_over.into_iter().rev() {
            jobs.writes.put_back(write.priority, write);
        }
    }
}

/// Gives back the writes that the transaction had no room for.
fn commit_group(
    db: &Db,
    mut group: VecDeque<Write>,
    history: &mut History,
    is_uncontended: &AtomicBool,
) -> VecDeque<Write> {
    if group.is_empty() {
        return group;
    }
    let mut expected = Expected::default();
    for write in &mut group {
        expected.append(std::mem::take(&mut write.expected));
    }
    let mut tx = history.begin(db).and_then(|tx| tx.expecting(expected));
    if let Ok(tx) = &mut tx {
        tx.is_uncontended = (!db.driver().is_shared()).then_some(is_uncontended);
    }
    let mut replies = Vec::new();
    while let Some(Write { priority, work, .. }) = group.pop_front() {
        let open = match &mut tx {
            Ok(open) => open,
            Err(error) => {
                replies.push(work(Err(error.clone())).reply);
                continue;
            }
        };
        let savepoint = open.savepoint();
        db.begin_write(priority);
        let Ran { failure, reply } = work(Ok(open));
        replies.push(reply);
        if failure.is_some() {
            open.go_back_to(savepoint);
        }
        match db.end_write(failure) {
            Ok(()) if !open.is_full() => continue,
            Ok(()) => {}
            Err(error) => tx = Err(error),
        }
        break;
    }
    let committed = db.end(tx.and_then(Tx::finish));
    if let Ok(position) = committed {
        history.publish(position);
    }
    for reply in replies {
        reply(committed.clone());
    }
    db.driver().between_transactions();
    group
}

impl Store {
    /// Runs `work` whole or not at all, and returns once it is durable, with the feed's position.
    pub async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Tx<'_>) -> Result<T, Error> + Send + 'static,
    ) -> Result<(T, Position), Error> {
        self.write_as(Priority::Ordinary, Expected::default(), work).await
    }

    pub async fn write_as<T: Send + 'static>(
        &self,
        priority: Priority,
        expected: Expected,
        work: impl FnOnce(&mut Tx<'_>) -> Result<T, Error> + Send + 'static,
    ) -> Result<(T, Position), Error> {
        // A caller that hangs up leaves its write in the queue, and so this place taken.
        let place = match priority {
            Priority::Urgent => None,
            _ => self.places.clone().acquire_owned().await.ok(),
        };
        let (reply, answer) = oneshot::channel();
        let work: Work = Box::new(move |tx| {
            let is_abandoned =
                matches!(priority, Priority::Slice | Priority::Spend) && reply.is_closed();
            let result = if is_abandoned { Err(stopping()) } else { tx.and_then(work) };
            drop(place);
            Ran {
                failure: result.as_ref().err().cloned(),
                // Even a refusal waits for the commit: it may rest on an earlier write of the group.
                reply: Box::new(move |committed| {
                    let _ = reply.send(committed.and_then(|position| Ok((result?, position))));
                }),
            }
        });
        self.writer
            .inbox
            .put(|jobs| jobs.writes.push(priority, Write { priority, expected, work }));
        answer.await.map_err(|_| stopping())?
    }

    /// Learns what other controls have written.
    pub async fn refresh(&self) -> Result<(), Error> {
        self.alone(|_| Ok(())).await
    }

    /// Runs `work` with no other write under way, then publishes the feed's position anew.
    pub(super) async fn alone<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Db) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let (reply, answer) = oneshot::channel();
        let job: Alone = Box::new(move |db, history| {
            let result = work(db);
            let refreshed = history.refresh(db);
            let _ = reply.send(result.and_then(|result| refreshed.map(|()| result)));
        });
        self.writer.inbox.put(|jobs| jobs.alone.push_back(job));
        answer.await.map_err(|_| stopping())?
    }
}
