//! An embedded sink in a directory of its own, in which each link's key is its id.

use carom_control::{
    Error,
    analytics::{
        LinkId, Retention,
        embedded::{Embedded, Erasure, Export, Job, Progress, Upkeep},
        report::Asked,
    },
};
use carom_table::clicks::{Batch, Click, ClickedKey};
use std::{
    fmt::Debug,
    fs,
    path::{Path, PathBuf},
};
use tempfile::TempDir;

pub const NOW_MS: u64 = 1_940_000_000_000;
pub const HOUR_MS: u64 = 3_600_000;
const FIREFOX: &str = "Mozilla/5.0 (X11; Linux x86_64; rv:144.0) Gecko/20100101 Firefox/144.0";
const FOR_EVER: Retention = Retention { raw_days: 100_000, rollup_days: 100_000 };

pub fn link(id: i64) -> LinkId {
    LinkId { id, created_at_ms: 0 }
}

pub struct Visit {
    pub link: i64,
    pub at_ms: u64,
    pub referrer: String,
    /// `ROUTE/VARIANT`, `ROUTE` or nothing.
    pub labels: String,
}

impl Visit {
    pub fn to(link: i64) -> Self {
        Self::by(link, "")
    }

    pub fn by(link: i64, labels: &str) -> Self {
        Self { link, at_ms: NOW_MS, referrer: String::new(), labels: labels.into() }
    }
}

pub struct Sink {
    pub embedded: Embedded,
    directory: TempDir,
}

impl Sink {
    pub fn new() -> Self {
        Self::open(tempfile::tempdir().unwrap())
    }

    pub fn open(directory: TempDir) -> Self {
        Self { embedded: Embedded::open(directory.path()).unwrap(), directory }
    }

    /// Closes the sink, lets `change` at its directory, and opens it again.
    pub fn reopen(self, change: impl FnOnce(&Path)) -> Self {
        drop(self.embedded);
        change(self.directory.path());
        Self::open(self.directory)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn try_count(
        &self,
        visits: impl IntoIterator<Item = Visit>,
        now_ms: u64,
    ) -> Result<(), Error> {
        let mut batch = Batch {
            shipper: fastrand::u64(..),
            number: 1,
            weight: 1,
            texts: vec![FIREFOX.into(), "GB".into()],
            ..Batch::default()
        };
        for Visit { link, at_ms, referrer, labels } in visits {
            batch.clicks.push(Click {
                at_ms,
                key: batch.keys.len() as u32,
                visitor: at_ms as u32,
                texts: [0, batch.texts.len() as u32, 1, 1],
            });
            let key = link.to_string();
            let (route, variant) = labels.split_once('/').unwrap_or((&labels, ""));
            let [key, route, variant] = [&key, route, variant].map(str::as_bytes);
            ClickedKey { key, route, variant }.encode(batch.keys.push_mut(Vec::new()));
            batch.texts.push(referrer);
        }
        self.embedded.ingest(&[batch], now_ms, true, &mut NumberedLinks)
    }

    pub fn count(&self, visits: impl IntoIterator<Item = Visit>) {
        self.try_count(visits, NOW_MS).unwrap();
    }

    pub fn run(&self, mut job: impl Job) -> Result<(), Error> {
        while job.step(&self.embedded)? != Progress::Done {}
        Ok(())
    }

    pub fn upkeep(&self, now_ms: u64) {
        self.run(Upkeep::at(now_ms, now_ms, FOR_EVER)).unwrap();
    }

    /// Moves the staged events to files.
    pub fn write_out(&self) {
        self.upkeep(NOW_MS + HOUR_MS);
    }

    pub fn erase(&self, id: i64) -> Result<(), Error> {
        self.run(Erasure::of(vec![id]))
    }

    /// The times of these links' raw events.
    pub fn export(&self, links: impl IntoIterator<Item = LinkId>) -> Result<Vec<u64>, Error> {
        let mut export = Export::begin(&self.embedded, Vec::from_iter(links), NOW_MS)?;
        let mut times_ms = Vec::new();
        while let Some(events) = export.next_page(&self.embedded)? {
            times_ms.extend(events.clicks().map(|click| click.at_ms));
        }
        Ok(times_ms)
    }

    /// The route and the variant of each of a link's raw events, with `-` for none.
    pub fn exported_labels(&self, link: LinkId) -> Vec<String> {
        let mut export = Export::begin(&self.embedded, vec![link], NOW_MS).unwrap();
        let mut labels = Vec::new();
        while let Some(events) = export.next_page(&self.embedded).unwrap() {
            for click in events.clicks() {
                labels.push([click.route, click.variant].map(|it| it.unwrap_or("-")).join(" "));
            }
        }
        labels
    }

    pub fn raw_count(&self, id: i64) -> usize {
        self.export([link(id)]).unwrap().len()
    }

    pub fn total(&self, id: i64) -> Result<u64, Error> {
        Ok(self.embedded.report(link(id), 0, &Asked::default(), NOW_MS)?.total_clicks)
    }

    /// The Parquet files, by name.
    pub fn files(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.path("events")).unwrap();
        let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        files.retain(|path| path.is_file() && !path.ends_with(".complete-from"));
        files.sort();
        files
    }

    pub fn damaged_files(&self) -> Vec<String> {
        let health = self.embedded.health().into_iter();
        health.filter(|file| file.is_damaged).map(|file| file.file).collect()
    }

    /// Whether these bytes are anywhere on its disk.
    pub fn holds(&self, text: &str) -> bool {
        fn within(path: &Path, text: &str) -> bool {
            match fs::read_dir(path) {
                Ok(mut entries) => entries.any(|entry| within(&entry.unwrap().path(), text)),
                Err(_) => String::from_utf8_lossy(&fs::read(path).unwrap()).contains(text),
            }
        }
        within(self.directory.path(), text)
    }
}

#[track_caller]
pub fn fails<T: Debug>(result: Result<T, Error>, message: &str) {
    let error = result.unwrap_err();
    assert!(error.status() == 503 && error.to_string().contains(message), "{error}");
}

/// A link's key is its id.
struct NumberedLinks;

impl carom_control::analytics::embedded::Links<'_> for NumberedLinks {
    fn resolve(&mut self, batch: &Batch) -> Result<Vec<Option<LinkId>>, Error> {
        let id =
            |key: &Vec<u8>| str::from_utf8(ClickedKey::decode(key).key).unwrap().parse().unwrap();
        Ok(batch.keys.iter().map(|key| Some(link(id(key)))).collect())
    }

    fn announce(&mut self, _: &carom_control::analytics::Events) -> Result<(), Error> {
        Ok(())
    }
}
