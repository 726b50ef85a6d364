//! The access log. A reactor copies a few bytes into its ring, and a thread writes the lines.

use crate::{Error, error::Doing, metrics::STATUS_CODES};
use carom_table::Target;
use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};

const RING_BYTES: usize = 4 << 20;
const FIELD_BYTES_MAX: usize = 2048;
const WRITE_EVERY: Duration = Duration::from_millis(20);
const METHODS: [&str; 3] = ["GET", "HEAD", "other"];
const PROTOCOLS: [&str; 3] = ["http", "https", "h2"];

/// One reactor's end.
pub struct AccessLog {
    ring: rtrb::Producer<u8>,
    records: Vec<u8>,
    count: u64,
}

impl AccessLog {
    /// The numbers are places in `STATUS_CODES`, `METHODS` and `PROTOCOLS`.
    pub fn note(
        &mut self,
        unix_ms: u64,
        status: usize,
        method: u8,
        protocol: u8,
        target: Target<'_>,
    ) {
        self.records.extend_from_slice(&unix_ms.to_le_bytes());
        self.records.extend_from_slice(&[status as u8, method, protocol]);
        for field in [target.host, target.path] {
            let field = &field[..field.len().min(FIELD_BYTES_MAX)];
            self.records.extend_from_slice(&(field.len() as u16).to_le_bytes());
            self.records.extend_from_slice(field);
        }
        self.count += 1;
    }

    /// Ends a turn. Gives the number of lines that did not fit.
    pub fn flush(&mut self) -> u64 {
        let fitted = self.ring.push_entire_slice(&self.records).is_ok();
        self.records.clear();
        std::mem::take(&mut self.count) * u64::from(!fitted)
    }
}

pub struct Scribe {
    path: PathBuf,
    rings: Mutex<Vec<rtrb::Consumer<u8>>>,
}

impl Scribe {
    pub fn start(path: &Path) -> Result<Arc<Self>, Error> {
        let scribe = Arc::new(Self { path: path.into(), rings: Mutex::default() });
        scribe.append(&[]).doing(format_args!("write {} (--access-log)", path.display()))?;
        let writing = scribe.clone();
        crate::spawn("access log", move || {
            let mut failing = false;
            loop {
                std::thread::sleep(WRITE_EVERY);
                match writing.write() {
                    Err(cause) if !std::mem::replace(&mut failing, true) => {
                        tracing::warn!("cannot write {}: {cause}", writing.path.display())
                    }
                    Ok(1..) => failing = false,
                    _ => {}
                }
            }
        });
        Ok(scribe)
    }

    pub fn for_reactor(&self) -> AccessLog {
        let (ring, consumer) = rtrb::RingBuffer::new(RING_BYTES);
        self.rings.lock().expect("no holder panics").push(consumer);
        AccessLog { ring, records: Vec::new(), count: 0 }
    }

    /// Empties the rings, and gives the number of bytes that they held.
    pub fn write(&self) -> io::Result<usize> {
        let (mut rings, mut records) = (self.rings.lock().expect("no holder panics"), Vec::new());
        for ring in rings.iter_mut() {
            let start = records.len();
            records.resize(start + ring.slots(), 0);
            let _ = ring.pop_entire_slice(&mut records[start..]);
        }
        if records.is_empty() { Ok(0) } else { self.append(&records).map(|()| records.len()) }
    }

    /// Opens the file anew each time, so that it can be rotated by renaming.
    fn append(&self, mut records: &[u8]) -> io::Result<()> {
        let (mut log, mut line) = (
            BufWriter::new(File::options().create(true).append(true).open(&self.path)?),
            Vec::new(),
        );
        while let Some((&[ref at_ms @ .., status, method, protocol], mut rest)) =
            records.split_first_chunk::<11>()
        {
            let [host, path] = [(); 2].map(|()| {
                let field;
                (field, rest) = rest[2..].split_at(u16::from_le_bytes([rest[0], rest[1]]).into());
                String::from_utf8_lossy(field)
            });
            let (at_ms, status) = (u64::from_le_bytes(*at_ms), STATUS_CODES[usize::from(status)]);
            let (method, protocol) =
                (METHODS[usize::from(method)], PROTOCOLS[usize::from(protocol)]);
            let [host, path] = [host.into_owned(), format!("/{path}")].map(serde_json::Value::from);
            line.clear();
            writeln!(
                line,
                r#"{{"at_ms":{at_ms},"status":{status},"method":"{method}","protocol":"{protocol}","host":{host},"path":{path}}}"#
            )?;
            // Whole lines, since two engines write here during an upgrade.
            log.write_all(&line)?;
            records = rest;
        }
        log.flush()
    }
}
