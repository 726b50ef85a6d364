//! The thread that writes the access log from what the reactors have put into their rings.

use crate::{
    error::{Doing, Error},
    message::{Channel, Method},
    rings::access_log::{Access, AccessRecorder},
    threads,
};
use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};

const RING_BYTES: usize = 4 << 20;
const WRITE_EVERY: Duration = Duration::from_millis(20);

pub struct AccessLog {
    path: PathBuf,
    rings: Mutex<Vec<rtrb::Consumer<u8>>>,
}

impl AccessLog {
    pub fn start(path: &Path) -> Result<Arc<Self>, Error> {
        let log = Arc::new(Self { path: path.into(), rings: Mutex::default() });
        log.append(&[]).doing(format_args!("write {} (--access-log)", path.display()))?;
        let writing = log.clone();
        threads::spawn("access log", move || writing.keep_writing());
        Ok(log)
    }

    /// Warns once for each run of failures.
    fn keep_writing(&self) {
        let mut is_failing = false;
        loop {
            std::thread::sleep(WRITE_EVERY);
            match self.write() {
                Ok(0) => {}
                Ok(_) => is_failing = false,
                Err(cause) => {
                    if !is_failing {
                        tracing::warn!("cannot write {}: {cause}", self.path.display());
                    }
                    is_failing = true;
                }
            }
        }
    }

    pub fn recorder(&self) -> AccessRecorder {
        let (ring, consumer) = rtrb::RingBuffer::new(RING_BYTES);
        self.rings.lock().expect("no holder panics").push(consumer);
        AccessRecorder::new(ring)
    }

    /// Empties the rings, and gives the number of bytes that they held.
    pub fn write(&self) -> io::Result<usize> {
        let mut rings = self.rings.lock().expect("no holder panics");
        let mut records = Vec::new();
        for ring in rings.iter_mut() {
            let start = records.len();
            records.resize(start + ring.slots(), 0);
            let _ = ring.pop_entire_slice(&mut records[start..]);
        }
        if !records.is_empty() {
            self.append(&records)?;
        }
        Ok(records.len())
    }

    /// Opens the file anew each time, so that it can be rotated by renaming.
    fn append(&self, mut records: &[u8]) -> io::Result<()> {
        let mut log = BufWriter::new(File::options().create(true).append(true).open(&self.path)?);
        while let Some(access) = Access::take(&mut records) {
            // Whole lines, since two engines write here during an upgrade.
            log.write_all(line(&access).as_bytes())?;
        }
        log.flush()
    }
}

fn line(access: &Access<'_>) -> String {
    let at_ms = access.unix_ms;
    let status = access.status.code();
    let method = match access.method {
        Method::Get => "GET",
        Method::Head => "HEAD",
        Method::Post | Method::Other => "other",
    };
    let protocol = match access.channel {
        Channel::Plain => "http",
        Channel::Tls => "https",
        Channel::Http2 => "h2",
        Channel::Http3 => "h3",
    };
    let host = serde_json::Value::from(String::from_utf8_lossy(access.host));
    let path = serde_json::Value::from(format!("/{}", String::from_utf8_lossy(access.path)));
    format!(
        r#"{{"at_ms":{at_ms},"status":{status},"method":"{method}","protocol":"{protocol}","host":{host},"path":{path}}}"#
    ) + "\n"
}
