//! A click's way: `rings::clicks` (on the reactor) → `batcher` (address to country and hash)
//! → `spool` (disk) → control. A redirect never waits for any of it; what is dropped is counted.

mod batcher;
mod collector;
mod spool;
mod visitors;

use crate::{
    error::{Doing, Error},
    front::Front,
    metrics::Exposition,
    remote::Remote,
    rings::clicks::ClickRecorder,
    threads,
};
use batcher::Batcher;
use carom_table::clicks::Batch;
use collector::{Collector, SEAL_EVERY, append_to_log};
use spool::Spool;
use std::{
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    thread::JoinHandle,
    time::{Duration, Instant},
};
use visitors::{Salts, Visitors};

const RING_BYTES: usize = 8 << 20;
/// Under `--memory`.
const SMALL_RING_BYTES: usize = 1 << 20;
const RETRY_EVERY: Duration = Duration::from_millis(250);
/// Until a failure has left clicks waiting in the spool.
const QUICK_RETRY_EVERY: Duration = Duration::from_millis(50);
const SALTS_EVERY: Duration = Duration::from_secs(600);

#[derive(Clone, Debug)]
pub struct Clicks {
    /// Send them to control.
    pub ship: bool,
    /// Append them to this file as JSON Lines.
    pub log: Option<PathBuf>,
    /// Record one request in this many.
    pub sample: u32,
    pub spool_bytes_max: u64,
}

/// What the shipper's threads have in common.
#[derive(Default)]
struct Shared {
    stopping: AtomicBool,
    dropped: AtomicU64,
    salts: Mutex<Salts>,
}

pub struct Shipper {
    shared: Arc<Shared>,
    spool: Option<Arc<Spool>>,
    sample: u32,
    ring_bytes: usize,
    new_rings: crossbeam_channel::Sender<rtrb::Consumer<u8>>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

impl Shipper {
    /// `None` if there is nowhere for clicks to go.
    pub fn start(
        clicks: &Clicks,
        front: &Front,
        data: &Path,
        saves_memory: bool,
        remote: Option<Remote>,
    ) -> Result<Option<Self>, Error> {
        let remote = remote.filter(|_| clicks.ship);
        if remote.is_none() && clicks.log.is_none() {
            return Ok(None);
        }
        if let Some(path) = &clicks.log {
            append_to_log(path, &Batch::default())
                .doing(format_args!("write {} (--click-log)", path.display()))?;
        }
        let shared = Arc::<Shared>::default();
        let spool = match remote {
            Some(remote) => Some(start_sender(remote, data, clicks.spool_bytes_max, &shared)?),
            None => None,
        };
        let (new_rings, rings) = crossbeam_channel::unbounded();
        let collector = Collector {
            batcher: Batcher::new(Visitors::new(front), clicks.sample),
            shared: shared.clone(),
            spool: spool.clone(),
            log: clicks.log.clone(),
        };
        let thread = std::thread::Builder::new()
            .name("shipper".into())
            .spawn(move || collector.run(&rings))
            .doing("start the shipper")?;
        Ok(Some(Self {
            shared,
            spool,
            sample: clicks.sample,
            ring_bytes: if saves_memory { SMALL_RING_BYTES } else { RING_BYTES },
            new_rings,
            thread: Mutex::new(Some(thread)),
        }))
    }

    /// For one reactor.
    pub fn recorder(&self) -> Option<ClickRecorder> {
        let (producer, consumer) = rtrb::RingBuffer::new(self.ring_bytes);
        self.new_rings.send(consumer).ok()?;
        let collector = self.thread.lock().ok()?.as_ref()?.thread().clone();
        Some(ClickRecorder::new(producer, collector, self.sample))
    }

    /// Once the reactors have ended: spools what they left, and gives control a moment to take it.
    pub fn stop(&self) {
        self.shared.stopping.store(true, Relaxed);
        if let Some(thread) = self.thread.lock().expect("no holder panics").take() {
            thread.thread().unpark();
            let _ = thread.join();
        }
        if let Some(spool) = &self.spool {
            spool.wait_until_empty(SEAL_EVERY);
        }
    }

    pub fn expose(&self, metrics: &mut Exposition, dropped_at_rings: u64) {
        let dropped = [
            ("{at=\"ring\"}", dropped_at_rings),
            ("{at=\"spool\"}", self.shared.dropped.load(Relaxed)),
        ];
        metrics.family(
            "clicks_dropped_total",
            "Clicks lost to a full ring, or to a full or failing disk.",
            dropped,
        );
        metrics.single(
            "click_spool_bytes",
            "Clicks on disk that control has not taken.",
            self.spool.as_ref().map_or(0, |spool| spool.bytes()),
        );
    }
}

/// Opens the spool, and starts the thread that sends its batches to control.
fn start_sender(
    remote: Remote,
    data: &Path,
    spool_bytes_max: u64,
    shared: &Arc<Shared>,
) -> Result<Arc<Spool>, Error> {
    let spool =
        Spool::open(&data.join("clicks"), spool_bytes_max).doing("open the spool of clicks")?;
    let spool = Arc::new(spool);
    let sending = spool.clone();
    let shared = shared.clone();
    threads::spawn("click sender", move || send(remote, &sending, &shared));
    Ok(spool)
}

fn send(mut remote: Remote, spool: &Spool, shared: &Shared) {
    threads::run_in_gaps();
    let started = Instant::now();
    let mut complained = false;
    let mut salts_due = started;
    let mut listing_due = started;
    let mut frames = Vec::new();
    loop {
        let mut step = || {
            if Instant::now() >= salts_due {
                let salts = remote.salts()?;
                shared.salts.lock().expect("no holder panics").learn(&salts);
                salts_due = Instant::now() + SALTS_EVERY;
            }
            if Instant::now() >= listing_due {
                spool.list_again();
                // Often at first: an engine that this one has replaced leaves its last batches here.
                listing_due = Instant::now() + started.elapsed().clamp(RETRY_EVERY, SALTS_EVERY);
            }
            let timeout = listing_due.min(salts_due).saturating_duration_since(Instant::now());
            let files = spool.oldest(timeout, &mut frames);
            if !frames.is_empty() {
                remote.send_clicks(&frames)?;
            }
            spool.remove_oldest(files);
            Ok::<_, Error>(())
        };
        match step() {
            Ok(()) => complained = false,
            Err(error) => {
                if spool.bytes() > 0 && !complained {
                    complained = true;
                    tracing::warn!("{error}; clicks wait in the spool");
                }
                remote.fail_over();
                std::thread::sleep(if complained { RETRY_EVERY } else { QUICK_RETRY_EVERY });
            }
        }
    }
}
