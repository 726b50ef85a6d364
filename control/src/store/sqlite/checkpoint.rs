//! Moving the write-ahead log into the file, on a thread of its own.
//!
//! The log starts again from its beginning only if a checkpoint has taken all of it, which one
//! beside a busy writer never does. So the thread takes the bulk in a first round, and in further
//! ones what has been written meanwhile. The writer takes the small rest.

use super::BUSY_TIMEOUT;
use crate::{Error, store::driver::Checkpoint};
use rusqlite::Connection;
use std::{
    fs::File,
    path::Path,
    sync::mpsc::{Receiver, Sender, channel},
    thread::JoinHandle,
    time::{Duration, Instant},
};

/// A page that is written many times before a checkpoint is moved only once.
const PAGES_BEFORE_CHECKPOINT: i64 = 16_000;
/// The writer can move this many without being noticed.
const FEW_PAGES: i64 = 1000;
const ROUNDS_MAX: usize = 4;
/// The writer waits this long for readers to leave the log.
const TRUNCATE_TIMEOUT: Duration = Duration::from_millis(30);

pub struct Checkpointer {
    wanted: Option<Sender<()>>,
    done: Receiver<()>,
    /// The round that the thread is in, counted from 1.
    round: Option<usize>,
    /// The log is to be emptied as soon as this checkpoint ends, before slices fill it again.
    is_emptying: bool,
    emptied_at: Option<Instant>,
    thread: Option<JoinHandle<()>>,
}

/// How many pages of the log are not in the file, after a checkpoint in this mode.
fn checkpoint(connection: &Connection, mode: &str) -> rusqlite::Result<i64> {
    let mut statement = connection.prepare_cached(&format!("PRAGMA wal_checkpoint({mode})"))?;
    statement.query_row([], |row| Ok(row.get::<_, i64>(1)? - row.get::<_, i64>(2)?))
}

fn waiting_pages(connection: &Connection) -> i64 {
    checkpoint(connection, "NOOP").unwrap_or(0)
}

fn move_pages(connection: &Connection, file: &File) -> Result<(), Error> {
    carom_table::writeback::with_file(file, || checkpoint(connection, "PASSIVE"))??;
    // SQLite syncs only after a checkpoint that is whole, which would leave all to the writer.
    Ok(file.sync_data()?)
}

impl Checkpointer {
    pub fn start(path: &Path) -> Result<Self, Error> {
        let file = File::open(path)?;
        let connection = super::open(path)?;
        let (wanted, requests) = channel();
        let (report, done) = channel();
        let thread = std::thread::Builder::new().name("checkpoint".into()).spawn(move || {
            for () in requests {
                if let Err(error) = move_pages(&connection, &file) {
                    tracing::warn!("a checkpoint has failed: {error}");
                }
                let _ = report.send(());
            }
            drop(connection);
        })?;
        Ok(Self {
            wanted: Some(wanted),
            done,
            round: None,
            is_emptying: false,
            emptied_at: None,
            thread: Some(thread),
        })
    }

    fn begin(&mut self, round: usize) {
        let has_begun = self.wanted.as_ref().is_some_and(|wanted| wanted.send(()).is_ok());
        self.round = has_begun.then_some(round);
    }

    pub fn stage(&self) -> Checkpoint {
        match self.round {
            None => Checkpoint::Idle,
            Some(1) => Checkpoint::Running,
            Some(_) => Checkpoint::CatchingUp,
        }
    }

    /// Begins another round after one that has left much. Gives true, once, after the last.
    fn advance(&mut self, writer: &Connection) -> bool {
        let Some(ended) = self.round.take_if(|_| self.done.try_recv().is_ok()) else {
            return false;
        };
        if ended < ROUNDS_MAX && waiting_pages(writer) >= FEW_PAGES {
            self.begin(ended + 1);
        }
        self.round.is_none()
    }

    /// For the writer, after each commit.
    pub fn tend(&mut self, writer: &Connection) {
        if self.advance(writer) {
            // Whoever waits for an empty log tries again, and then hears of a failure.
            let is_emptied =
                std::mem::take(&mut self.is_emptying) && self.truncate(writer).unwrap_or(false);
            if !is_emptied {
                self.finish(writer);
            }
        } else if self.round.is_none() && waiting_pages(writer) >= PAGES_BEFORE_CHECKPOINT {
            self.begin(1);
        }
    }

    pub fn finish(&self, writer: &Connection) {
        let _ = checkpoint(writer, "PASSIVE");
    }

    /// Whether the log has been empty at some time after `since`. That takes further calls while
    /// the thread has work to do first, or a reader is in the log.
    pub fn empty_log(&mut self, writer: &Connection, since: Instant) -> Result<bool, Error> {
        if self.emptied_at > Some(since) {
            return Ok(true);
        }
        if self.round.is_none() && waiting_pages(writer) >= FEW_PAGES {
            self.begin(1);
        }
        self.is_emptying = self.round.is_some();
        if self.is_emptying { Ok(false) } else { self.truncate(writer) }
    }

    /// False if a reader is in the log.
    fn truncate(&mut self, writer: &Connection) -> Result<bool, Error> {
        writer.busy_timeout(TRUNCATE_TIMEOUT)?;
        let is_busy =
            writer.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0));
        writer.busy_timeout(BUSY_TIMEOUT)?;
        if is_busy? {
            return Ok(false);
        }
        self.emptied_at = Some(Instant::now());
        Ok(true)
    }
}

impl Drop for Checkpointer {
    fn drop(&mut self) {
        self.wanted = None;
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

#[test]
fn the_log_is_emptied_beside_a_writer_that_fills_it_between_any_two_calls() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("store");
    let writer = Connection::open(&path).unwrap();
    writer.execute_batch(super::WRITER_SETTINGS).unwrap();
    writer.execute_batch("CREATE TABLE filler (bytes BLOB)").unwrap();
    let fill = || writer.execute("INSERT INTO filler VALUES (zeroblob(?))", [FEW_PAGES * 5000]);
    let log_bytes = || super::file::companions(&path)[0].metadata().unwrap().len();
    let mut checkpointer = Checkpointer::start(&path).unwrap();

    fill().unwrap();
    let since = Instant::now();
    assert!(!checkpointer.empty_log(&writer, since).unwrap());
    while checkpointer.stage() != Checkpoint::Idle {
        checkpointer.tend(&writer);
        std::thread::yield_now();
    }
    assert_eq!(log_bytes(), 0);

    fill().unwrap();
    assert!(checkpointer.empty_log(&writer, since).unwrap());
    assert!(!checkpointer.empty_log(&writer, Instant::now()).unwrap());
}
