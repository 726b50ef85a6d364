//! Where clicks are counted, as the rest of control sees it. `global.rs` adds the other regions' sums.
//!
//! Both backends block, so every call goes through a [`Lane`]. However many callers there are, the
//! sink takes a few of the threads that the store and the feed need too.

use super::{
    Counts, Events, LinkId, Newest, Retention, Visit,
    classify::{Classifier, is_from_the_future},
    clickhouse::{self, ClickHouse, Message},
    clock::{Clock, Reading},
    embedded::{self, Embedded, Erasure, FileHealth, Job, Links, Progress, Upkeep},
    event_log::ClickLog,
    frames::Frames,
    kafka::Kafka,
    lane::Lane,
    overview::Gathering,
    regions::Regions,
    report::{Asked, Report},
    salts::Salts,
    settings::{Settings, Systems},
    stream::ClickStream,
};
use crate::{
    Error,
    store::{EventRetention, SALTS, Store, Stored},
};
use carom_table::clicks::{Batch, DAY_MS};
use std::{ops::Range, sync::Arc, time::Duration};
use tokio::{
    runtime::Handle,
    sync::{Semaphore, SemaphorePermit},
};

/// Of all the bodies that are being read, or wait to be counted.
const QUEUED_BYTES_MAX: usize = 64 << 20;
const CLICKHOUSE_WRITERS: u32 = 2;
const READERS: u32 = 4;
/// For so long, other controls leave a rewrite of ClickHouse's tables to the one that has begun it.
const REWRITE_LEASE: Duration = Duration::from_secs(600);

#[derive(Clone)]
enum Backend {
    Embedded(Arc<Embedded>),
    ClickHouse(Arc<ClickHouse>),
}

pub struct Sink {
    backend: Backend,
    kafka: Option<Arc<Kafka>>,
    stream: Option<Arc<ClickStream>>,
    pub regions: Regions,
    pub(super) store: Arc<Store>,
    retention: Retention,
    events: EventRetention,
    clock: Clock,
    queued_bytes: Semaphore,
    writes: Lane,
    /// ClickHouse can take minutes to delete, and takes clicks meanwhile.
    deletions: Lane,
    reports: Lane,
    /// Every answer that shows a link needs its total, so these do not queue behind reports.
    totals: Lane,
    /// For work on all of the embedded backend's packed clicks.
    packed: Lane,
    ceilings: Lane,
}

impl Sink {
    pub fn open(
        mut settings: Settings<'_>,
        store: Arc<Store>,
        agent: &ureq::Agent,
    ) -> Result<Self, Error> {
        let Systems { warehouse, kafka, stream } = settings.systems(agent)?;
        let (backend, writers) = match warehouse {
            Some(warehouse) => (Backend::ClickHouse(Arc::new(warehouse)), CLICKHOUSE_WRITERS),
            None => (Backend::Embedded(Arc::new(Embedded::open(settings.directory)?)), 1),
        };
        // The log of events is in the store, which all regions share.
        let events = match settings.region {
            Some(_) => EventRetention { bytes: 0, ..settings.events },
            None => settings.events,
        };
        Ok(Self {
            stream: stream.map(Arc::new),
            regions: Regions::new(settings.region, settings.regions, agent),
            backend,
            kafka: kafka.map(Arc::new),
            store,
            retention: settings.retention,
            events,
            clock: Clock::start(),
            queued_bytes: Semaphore::new(QUEUED_BYTES_MAX),
            writes: Lane::new(writers),
            deletions: Lane::new(1),
            reports: Lane::new(READERS),
            totals: Lane::new(READERS),
            packed: Lane::new(1),
            ceilings: Lane::new(1),
        })
    }

    pub(super) fn now_ms(&self) -> u64 {
        self.clock.read().now_ms
    }

    /// With `--kafka`, the two ends of the job that moves clicks on.
    pub fn kafka(&self) -> Option<(Arc<Kafka>, Arc<ClickHouse>)> {
        match &self.backend {
            Backend::ClickHouse(warehouse) => Some((self.kafka.clone()?, warehouse.clone())),
            Backend::Embedded(_) => None,
        }
    }

    pub fn health(&self) -> Vec<FileHealth> {
        match &self.backend {
            Backend::Embedded(embedded) => embedded.health(),
            Backend::ClickHouse(_) => Vec::new(),
        }
    }

    /// For a store that may have gone back in time. The embedded backend's raw clicks name only their
    /// link's id, so a later link with that id could be shown another owner's.
    pub async fn keep_clicked_ids_from_reuse(&self) -> Result<(), Error> {
        let Backend::Embedded(embedded) = self.backend.clone() else { return Ok(()) };
        // A damaged database gives no clicks to anybody.
        let Ok(clicked) = self.writes.run(move || embedded.last_link_id()).await else {
            return Ok(());
        };
        if clicked > self.store.read(|db| db.last_link_id()).await? {
            self.store.write(move |tx| tx.skip_link_ids_to(clicked)).await?;
        }
        Ok(())
    }

    /// Waits until there is room for a body of this size. Hold the result until it is counted.
    pub async fn reserve(&self, bytes: usize) -> SemaphorePermit<'_> {
        let bytes = bytes.min(QUEUED_BYTES_MAX) as u32;
        self.queued_bytes.acquire_many(bytes).await.expect("it is never closed")
    }

    /// Counts encoded batches, and returns once they are durable. A repeated batch changes nothing.
    pub async fn ingest_frames(&self, bytes: Vec<u8>) -> Result<(), Error> {
        let mut frames = Frames::new(bytes);
        loop {
            let count = self.counter();
            frames = self.writes.run(move || count(frames.take_group()?).map(|()| frames)).await?;
            if frames.is_finished() {
                return Ok(());
            }
        }
    }

    /// The same, for one batch.
    pub async fn ingest(&self, batch: Batch) -> Result<(), Error> {
        let count = self.counter();
        self.writes.run(move || count(vec![batch])).await
    }

    /// Gives a function that counts some batches. It blocks, so run it in the lane for writes.
    fn counter(&self) -> impl FnOnce(Vec<Batch>) -> Result<(), Error> + use<> {
        let backend = self.backend.clone();
        let kafka = self.kafka.clone();
        let store = self.store.clone();
        let events = self.events;
        let stream = self.stream.clone();
        let keep_raw = self.retention.raw_days > 0;
        let Reading { now_ms, is_doubted } = self.clock.read();
        move |mut batches| {
            let mut clicks = batches.iter().flat_map(|batch| &batch.clicks);
            // Either date could be the wrong one, and the sender keeps what is refused.
            if is_doubted && clicks.any(|click| is_from_the_future(click, now_ms)) {
                return Err(Error::Unavailable(
                    "control's clock has jumped, so clicks wait until it is back or has held"
                        .into(),
                ));
            }
            let mut log = ClickLog::begin(&store, events, stream.as_deref())?;
            match backend {
                Backend::Embedded(embedded) => {
                    embedded.ingest(&batches, now_ms, keep_raw, &mut log)
                }
                Backend::ClickHouse(warehouse) => {
                    Handle::current().block_on(clickhouse::redate(&mut batches, &store, now_ms))?;
                    send_on(&batches, &warehouse, kafka.as_deref(), &store, log, now_ms)
                }
            }
        }
    }

    /// Today's and tomorrow's, as engines read them. All others are destroyed.
    pub async fn salts(&self) -> Result<Vec<u8>, Error> {
        let now_ms = self.now_ms();
        if let Backend::Embedded(embedded) = self.backend.clone() {
            return match embedded.known_salts(now_ms) {
                Some(salts) => Ok(salts),
                None => self.writes.run(move || embedded.salts(now_ms)).await,
            };
        }
        // In the store, so that the engines of all controls get the same.
        let renewal = self.store.write(move |tx| {
            let stored = tx.setting::<Salts>(SALTS)?.unwrap_or_default();
            let salts = stored.renewed(now_ms / DAY_MS);
            if salts != stored {
                tx.save_setting(SALTS, &salts)?;
            }
            Ok(salts.encode())
        });
        Ok(renewal.await?.0)
    }

    pub(super) async fn report_here(
        &self,
        link: LinkId,
        imported: u64,
        asked: Asked,
        now_ms: u64,
    ) -> Result<Report, Error> {
        self.read(&self.reports, move |backend| match backend {
            Backend::Embedded(embedded) => embedded.report(link, imported, &asked, now_ms),
            Backend::ClickHouse(warehouse) => warehouse.report(link, imported, &asked, now_ms),
        })
        .await
    }

    /// Also gives the time from which it has had raw clicks.
    pub(super) async fn gather_here(
        &self,
        mut gathering: Gathering,
        now_ms: u64,
    ) -> Result<(Gathering, u64), Error> {
        let first_kept_ms = self.first_visit_ms();
        let is_packed = matches!(self.backend, Backend::Embedded(_)) && gathering.has_many_links();
        self.read(if is_packed { &self.packed } else { &self.reports }, move |backend| {
            let first_raw_ms = match backend {
                Backend::Embedded(it) => {
                    it.gather(&mut gathering, first_kept_ms / DAY_MS, now_ms)? * DAY_MS
                }
                Backend::ClickHouse(it) => it.gather(&mut gathering).map(|()| first_kept_ms)?,
            };
            Ok((gathering, first_raw_ms))
        })
        .await
    }

    /// Does ahead of time what the first overview of very many links would, a day at a time.
    pub async fn prepare_overviews(&self) -> Result<(), Error> {
        let Backend::Embedded(embedded) = &self.backend else { return Ok(()) };
        for day in (self.first_visit_ms() / DAY_MS..=self.now_ms() / DAY_MS).rev() {
            let embedded = embedded.clone();
            self.packed.run(move || embedded.pack(day..=day)).await?;
        }
        self.most_clicks_by_bucket().await.map(drop)
    }

    /// For each bucket of links, a number that none of their counted clicks exceeds, if it knows.
    pub async fn most_clicks_by_bucket(&self) -> Result<Option<Vec<u64>>, Error> {
        let Backend::Embedded(embedded) = self.backend.clone() else { return Ok(None) };
        if self.regions.has_others() {
            return Ok(None);
        }
        self.ceilings.run(move || embedded.most_clicks_by_bucket().map(Some)).await
    }

    async fn read<T: Send + 'static>(
        &self,
        lane: &Lane,
        read: impl FnOnce(&Backend) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let backend = self.backend.clone();
        lane.run(move || read(&backend)).await
    }

    /// Adds a link's counted clicks inside a transaction of the store. That must not wait for another
    /// system, nor fail for want of a count, so it may add nothing.
    pub fn add_total_if_at_hand(&self, stored: &mut Stored) {
        if let Backend::Embedded(embedded) = &self.backend
            && !self.regions.has_others()
            && let Ok(totals) = embedded.totals(&[(&*stored).into()], 0)
        {
            stored.link.add_clicks(totals[0]);
        }
    }

    pub(super) async fn last_days_here(
        &self,
        links: Vec<LinkId>,
    ) -> Result<Vec<Option<u64>>, Error> {
        self.read(&self.totals, move |backend| match backend {
            Backend::Embedded(embedded) => embedded.last_days(&links),
            Backend::ClickHouse(warehouse) => warehouse.last_days(&links),
        })
        .await
    }

    pub(super) async fn counts_here(
        &self,
        links: Vec<LinkId>,
        minutes: Range<u64>,
    ) -> Result<Vec<Counts>, Error> {
        self.read(&self.reports, move |backend| match backend {
            Backend::Embedded(embedded) => embedded.counts(&links, minutes),
            Backend::ClickHouse(warehouse) => warehouse.counts(&links, minutes),
        })
        .await
    }

    /// From when on raw clicks are kept.
    pub fn first_visit_ms(&self) -> u64 {
        (self.now_ms() / DAY_MS + 1).saturating_sub(self.retention.raw_days) * DAY_MS
    }

    /// The newest first. Each step queues anew, so other reports go on meanwhile.
    pub async fn visits(
        &self,
        links: Vec<LinkId>,
        mut newest: Newest,
    ) -> Result<Vec<Visit>, Error> {
        let now_ms = self.now_ms();
        let mut step =
            self.read(&self.reports, move |backend| backend.visits(links, now_ms)).await?;
        let mut has_more = true;
        while has_more {
            let stepped = self.reports.run(move || Ok((step(&mut newest)?, step, newest)));
            (has_more, step, newest) = stepped.await?;
        }
        Ok(newest.finish())
    }

    pub(super) async fn totals_here(
        &self,
        links: Vec<LinkId>,
        first_day: u64,
    ) -> Result<Vec<u64>, Error> {
        self.read(&self.totals, move |backend| match backend {
            Backend::Embedded(embedded) => embedded.totals(&links, first_day),
            Backend::ClickHouse(warehouse) => warehouse.totals(&links, first_day),
        })
        .await
    }

    pub(super) async fn most_clicked_here(
        &self,
        first_day: u64,
        ranks: Range<usize>,
    ) -> Result<Vec<(LinkId, u64)>, Error> {
        self.read(&self.reports, move |backend| match backend {
            Backend::Embedded(embedded) => embedded.most_clicked(first_day, ranks),
            Backend::ClickHouse(warehouse) => warehouse.most_clicked(first_day, ranks),
        })
        .await
    }

    pub(super) async fn has_more_rollups(
        &self,
        first_day: u64,
        count: usize,
    ) -> Result<bool, Error> {
        self.read(&self.reports, move |backend| match backend {
            Backend::Embedded(embedded) => embedded.has_more_rollups(first_day, count),
            Backend::ClickHouse(warehouse) => warehouse.has_more_rollups(first_day, count),
        })
        .await
    }

    pub(super) async fn top_misses_here(&self, limit: u32) -> Result<Vec<(String, u64)>, Error> {
        self.read(&self.reports, move |backend| match backend {
            Backend::Embedded(embedded) => embedded.top_misses(limit),
            Backend::ClickHouse(warehouse) => warehouse.top_misses(limit),
        })
        .await
    }

    /// Passes the raw events of `links` to `write` page by page, on a thread that may block, and
    /// gives `out` back. Links share files, so one call for many costs less than many calls.
    pub async fn export<Out: Send + 'static>(
        &self,
        links: Vec<LinkId>,
        mut out: Out,
        write: fn(&mut Out, &Events) -> Result<(), Error>,
    ) -> Result<Out, Error> {
        let now_ms = self.now_ms();
        let mut pages =
            self.read(&self.reports, move |backend| backend.pages(links, now_ms)).await?;
        loop {
            let step = self.reports.run(move || match pages()? {
                Some(events) => write(&mut out, &events).map(|()| (out, Some(pages))),
                None => Ok((out, None)),
            });
            match step.await? {
                (unfinished, Some(rest)) => (out, pages) = (unfinished, rest),
                (finished, None) => return Ok(finished),
            }
        }
    }

    pub(super) async fn erase_here(&self, links: Vec<i64>) -> Result<(), Error> {
        match self.backend.clone() {
            Backend::Embedded(embedded) => self.run_in_steps(embedded, Erasure::of(links)).await,
            Backend::ClickHouse(warehouse) => {
                clickhouse::begin_epoch(&self.store).await?;
                let is_delayed = !warehouse.erasure_delay.is_zero();
                let lane = if is_delayed { &self.writes } else { &self.deletions };
                lane.run(move || warehouse.erase(&links)).await
            }
        }
    }

    /// Drops what is past keeping at `trusted_ms`, which may be long ago.
    pub async fn upkeep(&self, trusted_ms: u64) -> Result<(), Error> {
        let retention = self.retention;
        let now_ms = self.now_ms();
        match self.backend.clone() {
            Backend::Embedded(embedded) => {
                self.run_in_steps(embedded, Upkeep::at(now_ms, trusted_ms, retention)).await
            }
            Backend::ClickHouse(warehouse) => {
                self.finish_erasures(warehouse.clone()).await?;
                self.deletions.run(move || warehouse.delete_expired(trusted_ms, retention)).await
            }
        }
    }

    /// Of the controls that share the store, one does it.
    async fn finish_erasures(&self, warehouse: Arc<ClickHouse>) -> Result<(), Error> {
        let asked = warehouse.clone();
        if !self.deletions.run(move || asked.has_overdue_erasure()).await? {
            return Ok(());
        }
        let period_ms = warehouse.erasure_delay.min(REWRITE_LEASE).as_millis() as u64;
        let job = self.regions.job("click erasures");
        let turn = self.store.write(move |tx| tx.take_turn(&job, period_ms));
        let (is_our_turn, _) = turn.await?;
        if !is_our_turn {
            return Ok(());
        }
        self.deletions.run(move || warehouse.delete_erased()).await
    }

    /// Each step queues anew, behind the clicks that have come meanwhile.
    async fn run_in_steps(
        &self,
        embedded: Arc<Embedded>,
        mut job: impl Job + Send + 'static,
    ) -> Result<(), Error> {
        let mut progress = Progress::More;
        while progress != Progress::Done {
            let _no_reports = match progress {
                Progress::WaitsForReaders => Some(self.reports.pause().await),
                _ => None,
            };
            let embedded = embedded.clone();
            (progress, job) = self.writes.run(move || Ok((job.step(&embedded)?, job))).await?;
        }
        let dropped = self.packed.run(move || {
            embedded.drop_outdated_packs();
            Ok(())
        });
        dropped.await
    }
}

/// Gives the next page of an export, or `None` at its end. It blocks.
type Pages = Box<dyn FnMut() -> Result<Option<Events>, Error> + Send>;

/// Adds some visits, and says whether there may be more. It blocks.
type VisitStep = Box<dyn FnMut(&mut Newest) -> Result<bool, Error> + Send>;

impl Backend {
    fn visits(&self, links: Vec<LinkId>, now_ms: u64) -> Result<VisitStep, Error> {
        Ok(match self.clone() {
            Self::Embedded(embedded) => {
                let mut files =
                    embedded::Export::begin(&embedded, links, now_ms)?.backwards(&embedded)?;
                Box::new(move |newest| files.step(&embedded, newest))
            }
            Self::ClickHouse(warehouse) => {
                let mut export = clickhouse::Export::of(links);
                Box::new(move |newest| export.add_newest(&warehouse, newest))
            }
        })
    }

    fn pages(&self, links: Vec<LinkId>, now_ms: u64) -> Result<Pages, Error> {
        Ok(match self.clone() {
            Self::Embedded(embedded) => {
                let mut export = embedded::Export::begin(&embedded, links, now_ms)?;
                Box::new(move || export.next_page(&embedded))
            }
            Self::ClickHouse(warehouse) => {
                let mut export = clickhouse::Export::of(links);
                Box::new(move || export.next_page(&warehouse))
            }
        })
    }
}

/// Writes to the stream of events, then to ClickHouse or to Kafka, and last to the log of events.
fn send_on<'a>(
    batches: &'a [Batch],
    warehouse: &ClickHouse,
    kafka: Option<&Kafka>,
    store: &Store,
    mut log: ClickLog<'a>,
    now_ms: u64,
) -> Result<(), Error> {
    // First, so that an erasure during the look-ups shows as another epoch.
    let epoch = clickhouse::epoch(store)?;
    let mut messages = Vec::new();
    let mut for_log = Classifier::default();
    for batch in batches {
        let links = log.resolve(batch)?;
        let mut agents = warehouse.agents.lock().expect("no holder panics");
        messages.extend(Message::all_of(batch, &links, epoch, &mut agents, now_ms));
        if log.is_wanted() {
            for_log.add(batch, &links, &mut agents, now_ms);
        }
    }
    let clicks = for_log.finish();
    log.send_to_stream(&clicks)?;
    match kafka {
        Some(kafka) => Handle::current()
            .block_on(kafka.produce(messages.into_iter().map(Message::into_record)))?,
        None => warehouse.insert(&messages, store)?,
    }
    log.write(&clicks)
}
