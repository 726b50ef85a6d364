//! The store: typed operations on links and all else that control keeps, with no SQL above them.
//!
//! The operations are methods of `Db`, or of `Tx` if they need a write's time or add to the feed, in
//! one file for each table. They name a statement, and `sqlite`, `mysql` and `postgres` each hold
//! their own SQL for it, behind `driver`. One thread writes, and a pool of connections reads. No
//! query gives more than a page, and no transaction lasts long.

mod abuse;
mod audit;
mod backup;
mod certificates;
mod copy;
mod db;
mod domains;
mod driver;
mod erasure;
mod event_format;
mod events;
mod feed;
mod idempotency;
mod keys;
mod known;
mod lease;
mod leases_and_buckets;
mod lineage;
mod link_row;
mod links;
mod listing;
mod location;
mod lookahead;
mod moved;
mod moving;
#[cfg(feature = "mysql")]
mod mysql;
mod new_records;
mod owner_row;
mod owners;
mod position;
#[cfg(feature = "postgres")]
mod postgres;
mod promotion;
mod queue;
mod readers;
mod reconnect;
mod restore;
mod reuse;
mod rivals;
mod sessions;
mod settings;
mod setup;
mod snapshot;
mod spending;
mod sqlite;
mod statements;
mod tables;
mod tally;
mod tx;
mod value;
mod webhooks;
mod words;
mod writer;

pub use abuse::{ReportNote, Takedown};
pub use audit::{Actor, AuditEntry};
pub use certificates::{ACME, Certificate, CertificateState, Validity};
pub use db::Db;
pub use domains::ListedDomain;
pub use erasure::Erased;
pub use event_format::{
    Change, Click, ClickSource, Event, EventRow, EventType, ROW_EVENTS_MAX, What,
};
pub use events::{EventPage, EventRetention, NumberedEvent};
pub use feed::Entry;
pub use idempotency::Remembered;
pub use keys::{ApiKey, Role};
pub use known::Expected;
pub use lease::{ALLOWANCE_MAX, CLOCK_ERROR_MS, IDS_PER_MS, Mark};
pub use leases_and_buckets::Bucket;
pub use link_row::Stored;
pub use links::Living;
pub use listing::{Cursor, Filter, Page};
pub use location::Location;
pub use moving::{abandon_move, is_left_behind, move_store};
pub use new_records::BUCKET_IDS;
pub use owner_row::{Owner, Quotas};
pub use position::Position;
pub use queue::Priority;
pub use rivals::Reach;
pub use sessions::{Holder, Person, Session};
pub use settings::{REGIONS, SALTS};
pub use setup::{is_damaged, is_store, set_aside};
pub use tally::Tally;
pub use tx::Tx;
pub use webhooks::{Delivery, Failing, Progress, Webhook, WebhookSettings};
pub use words::{Words, folded, searched_text};

use crate::{Error, threads::blocking};
use driver::Purpose;
use readers::Readers;
use std::sync::Arc;
use tokio::sync::{Semaphore, watch};

const QUEUED_WRITES_MAX: usize = 4096;

pub struct Store {
    // Dropped first, so that the writer is the last to leave the file, and tidies up.
    readers: Arc<Readers>,
    writer: writer::Writer,
    /// The free places in the writer's queue.
    places: Arc<Semaphore>,
    head: watch::Receiver<Position>,
    /// Held for a backup or a restore.
    maintenance: Arc<tokio::sync::Mutex<()>>,
}

impl Store {
    /// Blocks. Makes the store if there is none.
    pub fn open(location: Location) -> Result<Self, Error> {
        // A driver may not block a thread that runs async tasks, as the caller's might.
        let open = || {
            setup::prepare(&location)?;
            let db = location.db(Purpose::Writing);
            let head = db.end(Tx::begin(&db).map(|tx| tx.head))?;
            Ok::<_, Error>((db, head))
        };
        let opened = std::thread::scope(|scope| scope.spawn(open).join());
        let (db, head) = opened.expect("opening does not panic")?;
        let (publish, head) = watch::channel(head);
        Ok(Self {
            readers: Arc::new(Readers::new(location)),
            writer: writer::Writer::start(db, publish)?,
            places: Arc::new(Semaphore::new(QUEUED_WRITES_MAX)),
            head,
            maintenance: Arc::default(),
        })
    }

    /// Whether other controls may be writing to it.
    pub fn is_shared(&self) -> bool {
        matches!(self.readers.location, Location::Server(_))
    }

    /// The feed's last position, as it moves.
    pub fn head(&self) -> watch::Receiver<Position> {
        self.head.clone()
    }

    /// Runs `read` on one consistent state of the store. It has to be short.
    pub async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Db) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let readers = self.readers.clone();
        blocking(move || readers.read(read)).await
    }

    /// The same, for a thread that may block.
    pub fn read_here<T>(&self, read: impl FnOnce(&Db) -> Result<T, Error>) -> Result<T, Error> {
        self.readers.read(read)
    }
}
