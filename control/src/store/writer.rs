//! Group commit. The writes that queue up during one sync share the next transaction, each in a
//! savepoint of its own, and their changes become one entry of the feed.

use super::{Db, Position, Store, stopping};
use crate::Error;
use std::{ops::Deref, thread::JoinHandle};
use tokio::sync::{mpsc, oneshot, watch};

const QUEUE_MAX: usize = 4096;
const GROUP_WRITES_MAX: usize = 512;
const GROUP_RECORD_BYTES_MAX: usize = 4 << 20;
const CHECKPOINT_PAGES: i64 = 16_000;

/// A write in progress.
pub struct Tx<'a> {
    db: &'a Db,
    pub now_ms: u64,
    /// The group's feed entry so far.
    pub(super) records: Vec<u8>,
}

impl Deref for Tx<'_> {
    type Target = Db;

    fn deref(&self) -> &Db {
        self.db
    }
}

/// Tells the caller how the commit went.
type Reply = Box<dyn FnOnce(Result<Position, Error>) + Send>;
/// Runs the caller's work, or hears why it cannot run. Gives the work's error, if it failed.
type Write = Box<dyn FnOnce(Result<&mut Tx<'_>, Error>) -> (Option<Error>, Reply) + Send>;

/// Runs outside any transaction.
type Alone = Box<dyn FnOnce(&mut Db, &watch::Sender<Position>) + Send>;

enum Job {
    Write(Write),
    Alone(Alone),
}

pub struct Writer {
    queue: Option<mpsc::Sender<Job>>,
    thread: Option<JoinHandle<()>>,
}

impl Writer {
    pub fn start(mut db: Db, head: watch::Sender<Position>) -> Result<Self, Error> {
        let (queue, mut jobs) = mpsc::channel(QUEUE_MAX);
        let thread = std::thread::Builder::new().name("store".into()).spawn(move || {
            let mut next = None;
            while let Some(job) = next.take().or_else(|| jobs.blocking_recv()) {
                match job {
                    Job::Write(first) => next = commit_group(&db, first, &mut jobs, &head),
                    Job::Alone(work) => work(&mut db, &head),
                }
            }
        })?;
        Ok(Self { queue: Some(queue), thread: Some(thread) })
    }

    async fn submit(&self, job: Job) -> Result<(), Error> {
        self.queue.as_ref().ok_or_else(stopping)?.send(job).await.map_err(|_| stopping())
    }
}

/// Finishes what is queued and closes the file.
impl Drop for Writer {
    fn drop(&mut self) {
        self.queue = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// Gives back a job that was taken from the queue and has to run alone.
fn commit_group(
    db: &Db,
    first: Write,
    jobs: &mut mpsc::Receiver<Job>,
    head: &watch::Sender<Position>,
) -> Option<Job> {
    let mut health = db.begin_after(*head.borrow());
    let mut tx = Tx { db, now_ms: crate::now_ms(), records: Vec::new() };
    let (mut replies, mut next) = (Vec::new(), Some(Job::Write(first)));
    while let Some(Job::Write(write)) = next.take_if(|job| matches!(job, Job::Write(_))) {
        let records_before = tx.records.len();
        health = health.and_then(|()| db.save_point());
        let (failure, reply) = write(health.clone().map(|()| &mut tx));
        replies.push(reply);
        if failure.is_some() {
            tx.records.truncate(records_before);
        }
        health = health.and_then(|()| db.settle(failure));
        if health.is_ok()
            && replies.len() < GROUP_WRITES_MAX
            && tx.records.len() < GROUP_RECORD_BYTES_MAX
        {
            next = jobs.try_recv().ok();
        }
    }
    let committed = db.end(health.and_then(|()| db.append_to_feed(&tx.records, tx.now_ms)));
    committed.iter().for_each(|&position| publish(head, position));
    replies.into_iter().for_each(|reply| reply(committed.clone()));
    if db.sqlite().is_some() {
        let log_pages = db
            .only("PRAGMA wal_checkpoint(NOOP)", |row| Ok(row.get::<i64>(1)? - row.get::<i64>(2)?));
        if committed.is_err() || log_pages.is_ok_and(|pages| pages >= CHECKPOINT_PAGES) {
            let _ = db.only("PRAGMA wal_checkpoint(PASSIVE)", |_| Ok(()));
        }
    }
    next
}

/// Publishes what other controls have written.
fn refresh(db: &Db, head: &watch::Sender<Position>) -> Result<(), Error> {
    let mut position = db.transaction(false, || db.head())?;
    if db
        .mysql()
        .is_some_and(|mysql| mysql.reconnected || position.sequence < head.borrow().sequence)
    {
        position = db.end(db.begin_after(*head.borrow()).and_then(|()| db.head()))?;
    }
    publish(head, position);
    Ok(())
}

fn publish(head: &watch::Sender<Position>, position: Position) {
    head.send_if_modified(|head| std::mem::replace(head, position) != position);
}

impl Store {
    /// Runs `work` whole or not at all, and returns once it is durable, with the feed's position.
    pub async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Tx<'_>) -> Result<T, Error> + Send + 'static,
    ) -> Result<(T, Position), Error> {
        let (reply, answer) = oneshot::channel();
        let write: Write = Box::new(move |tx| {
            let result = tx.and_then(work);
            // Even a refusal waits for the commit: it may rest on an earlier write of the group.
            (
                result.as_ref().err().cloned(),
                Box::new(move |committed| {
                    drop(reply.send(committed.and_then(|at| Ok((result?, at)))))
                }),
            )
        });
        self.writer.submit(Job::Write(write)).await?;
        answer.await.map_err(|_| stopping())?
    }

    /// Learns what other controls have written.
    pub async fn refresh(&self) -> Result<(), Error> {
        self.alone(|_| Ok(())).await
    }

    /// Runs `work` with no other write under way, then publishes the feed's position anew.
    pub(super) async fn alone<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Db) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let (reply, answer) = oneshot::channel();
        let job = Job::Alone(Box::new(move |db, head| {
            let result = work(db);
            let _ = reply.send(result.and_then(|result| refresh(db, head).map(|()| result)));
        }));
        self.writer.submit(job).await?;
        answer.await.map_err(|_| stopping())?
    }
}
