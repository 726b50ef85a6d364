//! The thread that empties the reactors' rings into batches, and stores each batch.

use super::{Shared, batcher::Batcher, spool::Spool};
use crate::threads::{self, YieldPoints};
use carom_table::{
    Key,
    clicks::{Batch, ClickedKey},
};
use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
    sync::{Arc, atomic::Ordering::Relaxed},
    time::{Duration, Instant},
};

/// So that `kill -9` loses under a second.
pub const SEAL_EVERY: Duration = Duration::from_millis(600);

pub struct Collector {
    pub batcher: Batcher,
    pub shared: Arc<Shared>,
    pub spool: Option<Arc<Spool>>,
    pub log: Option<PathBuf>,
}

impl Collector {
    /// A reactor wakes it for each large piece, and its timer for the rest.
    pub fn run(mut self, new_rings: &crossbeam_channel::Receiver<rtrb::Consumer<u8>>) {
        threads::run_in_gaps();
        let mut rings = Vec::new();
        let mut records = Vec::new();
        let mut frame = Vec::new();
        let mut seal_at = Instant::now() + SEAL_EVERY;
        loop {
            let stopping = self.shared.stopping.load(Relaxed);
            rings.extend(new_rings.try_iter());
            let yields = YieldPoints::from_now();
            for ring in &mut rings {
                records.resize(ring.slots(), 0);
                if !records.is_empty() && ring.pop_entire_slice(&mut records).is_ok() {
                    let mut salts = self.shared.salts.lock().expect("no holder panics");
                    self.batcher.add(&records, &mut salts, &yields);
                }
            }
            let now = Instant::now();
            if stopping || now >= seal_at || self.batcher.is_full() {
                seal_at = now + SEAL_EVERY;
                self.seal(&mut frame);
            }
            if stopping {
                return;
            }
            std::thread::park_timeout(seal_at - now);
        }
    }

    fn seal(&mut self, frame: &mut Vec<u8>) {
        if self.batcher.is_empty() {
            return;
        }
        let clicks = self.batcher.seal(frame);
        let is_logged = self.log.as_ref().is_none_or(|path| {
            let batch = Batch::take(&mut &frame[..]).expect("it has just been encoded");
            append_to_log(path, &batch).is_ok()
        });
        let is_spooled = self.spool.as_ref().is_none_or(|spool| spool.push(frame).is_ok());
        if !(is_logged && is_spooled) {
            self.shared.dropped.fetch_add(clicks as u64, Relaxed);
        }
    }
}

/// Opens the file anew each time, so that it can be rotated by renaming.
pub fn append_to_log(path: &Path, batch: &Batch) -> io::Result<()> {
    let mut log = BufWriter::new(File::options().create(true).append(true).open(path)?);
    for click in &batch.clicks {
        let [user_agent, referrer, country, city] = click.texts.map(|at| &batch.texts[at as usize]);
        let clicked = ClickedKey::decode(&batch.keys[click.key as usize]);
        let mut line = serde_json::json!({
            "at_ms": click.at_ms,
            "link": Key::from_bytes(clicked.key).to_string(),
            "visitor": click.visitor,
            "user_agent": user_agent,
            "referrer": referrer,
            "country": country,
            "city": city,
            "weight": batch.weight,
        });
        for (name, label) in [("route", clicked.route), ("variant", clicked.variant)] {
            if !label.is_empty() {
                line[name] = String::from_utf8_lossy(label).into();
            }
        }
        // The buffer then ends on whole lines, which an engine that takes over cannot tear apart.
        log.write_all(format!("{line}\n").as_bytes())?;
    }
    log.flush()
}
