//! A click's way: `rings::clicks` (on the reactor) → `batcher` (address to country and hash)
//! → `spool` (disk) → control. A redirect never waits for any of it; what is dropped is counted.

mod batcher;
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
use carom_table::{Key, clicks::Batch};
use spool::Spool;
use std::{
    io::Write,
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
const DRAIN_EVERY: Duration = Duration::from_millis(5);
/// So that `kill -9` loses under a second.
const SEAL_AFTER: Duration = Duration::from_millis(600);
const RETRY: Duration = Duration::from_millis(250);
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
    pub geoip: Option<PathBuf>,
}

#[derive(Default)]
struct State {
    stopping: AtomicBool,
    dropped: AtomicU64,
    salts: Mutex<Salts>,
}

pub struct Shipper {
    state: Arc<State>,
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
        clicks.log.iter().try_for_each(|path| {
            append_to_log(path, &Batch::default())
                .doing(format_args!("write {} (--click-log)", path.display()))
        })?;
        let spool = remote
            .as_ref()
            .map(|_| Spool::open(&data.join("clicks"), clicks.spool_bytes_max).map(Arc::new))
            .transpose();
        let (spool, state) = (spool.doing("open the spool of clicks")?, Arc::<State>::default());
        if let Some((remote, spool)) = remote.zip(spool.clone()) {
            let state = state.clone();
            threads::spawn("click sender", move || send(remote, &spool, &state));
        }
        let (new_rings, rings) = crossbeam_channel::unbounded();
        let collector = Collector {
            batcher: Batcher::new(Visitors::new(clicks, front)?, clicks.sample),
            state: state.clone(),
            spool: spool.clone(),
            log: clicks.log.clone(),
        };
        let thread = std::thread::Builder::new()
            .name("shipper".into())
            .spawn(move || collector.run(&rings))
            .doing("start the shipper")?;
        Ok(Some(Self {
            state,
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
        Some(ClickRecorder::new(
            producer,
            self.thread.lock().ok()?.as_ref()?.thread().clone(),
            self.sample,
        ))
    }

    /// Once the reactors have ended: spools what they left, and gives control a moment to take it.
    pub fn stop(&self) {
        self.state.stopping.store(true, Relaxed);
        if let Some(thread) = self.thread.lock().expect("no holder panics").take() {
            thread.thread().unpark();
            let _ = thread.join();
        }
        self.spool.iter().for_each(|spool| spool.wait_until_empty(SEAL_AFTER));
    }

    pub fn expose(&self, metrics: &mut Exposition, dropped_at_rings: u64) {
        let dropped = [
            ("{at=\"ring\"}", dropped_at_rings),
            ("{at=\"spool\"}", self.state.dropped.load(Relaxed)),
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

struct Collector {
    batcher: Batcher,
    state: Arc<State>,
    spool: Option<Arc<Spool>>,
    log: Option<PathBuf>,
}

impl Collector {
    fn run(mut self, new_rings: &crossbeam_channel::Receiver<rtrb::Consumer<u8>>) {
        let (mut rings, mut bytes, mut opened) = (Vec::new(), Vec::new(), None::<Instant>);
        loop {
            let stopping = self.state.stopping.load(Relaxed);
            rings.extend(new_rings.try_iter());
            for ring in &mut rings {
                bytes.resize(ring.slots(), 0);
                if !bytes.is_empty() && ring.pop_entire_slice(&mut bytes).is_ok() {
                    opened.get_or_insert_with(Instant::now);
                    self.batcher
                        .add(&bytes, &mut self.state.salts.lock().expect("no holder panics"));
                }
            }
            if opened
                .take_if(|opened| {
                    stopping || opened.elapsed() >= SEAL_AFTER || self.batcher.is_full()
                })
                .is_some()
            {
                self.seal();
            }
            match opened {
                _ if stopping => return,
                Some(_) => std::thread::sleep(DRAIN_EVERY),
                None => std::thread::park(),
            }
        }
    }

    fn seal(&mut self) {
        let batch = self.batcher.seal();
        let logged = self.log.iter().all(|path| append_to_log(path, &batch).is_ok());
        if !(self.spool.iter().all(|spool| spool.push(&batch.encode()).is_ok()) && logged) {
            self.state.dropped.fetch_add(batch.clicks.len() as u64, Relaxed);
        }
    }
}

fn send(mut remote: Remote, spool: &Spool, state: &State) {
    let (started, mut complained) = (Instant::now(), false);
    let (mut salts_due, mut listing_due) = (started, started);
    loop {
        let mut step = || {
            if Instant::now() >= salts_due {
                let salts = remote.salts()?;
                state.salts.lock().expect("no holder panics").learn(&salts);
                salts_due = Instant::now() + SALTS_EVERY;
            }
            if Instant::now() >= listing_due {
                spool.list_again();
                // Often at first: an engine that this one has replaced leaves its last batches here.
                listing_due = Instant::now() + started.elapsed().clamp(RETRY, SALTS_EVERY);
            }
            let (files, frames) =
                spool.oldest(listing_due.min(salts_due).saturating_duration_since(Instant::now()));
            if !frames.is_empty() {
                remote.send_clicks(&frames)?;
            }
            spool.remove_oldest(files);
            Ok::<_, Error>(())
        };
        match step() {
            Ok(()) => complained = false,
            Err(error) => {
                if spool.bytes() > 0 && !std::mem::replace(&mut complained, true) {
                    tracing::warn!("{error}; clicks wait in the spool");
                }
                remote.fail_over();
                std::thread::sleep(if complained { RETRY } else { RETRY / 5 });
            }
        }
    }
}

/// Opens the file anew each time, so that it can be rotated by renaming.
fn append_to_log(path: &Path, batch: &Batch) -> std::io::Result<()> {
    let mut log =
        std::io::BufWriter::new(std::fs::File::options().create(true).append(true).open(path)?);
    for click in &batch.clicks {
        let [user_agent, referrer, country, city] = click.texts.map(|at| &batch.texts[at as usize]);
        let link = Key::from_bytes(&batch.keys[click.key as usize][..]).to_string();
        let line = serde_json::json!({"at_ms": click.at_ms, "link": link, "visitor": click.visitor, "user_agent": user_agent,
            "referrer": referrer, "country": country, "city": city, "weight": batch.weight});
        writeln!(log, "{line}")?;
    }
    log.flush()
}
