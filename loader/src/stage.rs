//! Getting files ready for import: all of them are checked before the first link is sent.

use crate::{
    Built, Error, Input, Observer, Options,
    build::{Origin, Sifter},
    export,
};
use carom_link::{Key, Link, Refusal};
use carom_table::{Mapping, Table};
use std::{
    collections::HashMap,
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write},
    path::Path,
    sync::{Arc, Mutex},
};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

const BUFFER_BYTES: usize = 1 << 20;
/// Ends a link's sort key in the spool. No key holds it.
const SORT_KEY_END: u8 = b'\t';

/// The good rows, on disk as JSON Lines.
pub struct Staged {
    pub built: Built,
    pub(crate) table: Table<Mapping>,
    /// For each link its origin, the hash of its key, its sort key and its line.
    spool: BufReader<File>,
    /// The last two of those, for the link that was read last.
    texts: Vec<u8>,
    /// Sorted. A row can give several links, so each is known by its key's hash too.
    dropped: Vec<(Origin, u64)>,
}

#[derive(Default)]
pub struct Batch {
    pub lines: Vec<u8>,
    /// Where each line came from.
    pub origins: Vec<Origin>,
}

impl Batch {
    pub(crate) fn has_room(&self, links_max: usize, bytes_max: usize) -> bool {
        self.origins.len() < links_max && self.lines.len() < bytes_max
    }
}

pub(crate) struct StagedLink<'a> {
    pub origin: Origin,
    key_hash: u64,
    pub sort_key: &'a [u8],
    pub line: &'a [u8],
}

/// The clicks that limited links have spent, by the hashes of their keys. A snapshot holds no
/// counts, so two rows that differ only there would pass for repeats, and the first would win.
#[derive(Default)]
pub struct SpentCounts(HashMap<u128, u32>);

impl SpentCounts {
    pub fn check(&mut self, link: &Link) -> Result<(), Refusal> {
        if link.extras.max_clicks.is_none() {
            return Ok(());
        }
        let key_hash = xxh3_128(link.table_key().as_bytes());
        let first = *self.0.entry(key_hash).or_insert(link.spent_clicks);
        if first == link.spent_clicks {
            return Ok(());
        }
        Err(Refusal::new(format!("an earlier row for this code has {first}"))
            .at("spent_clicks")
            .help("keep the row with the higher count"))
    }
}

/// Temporary files go in `scratch`.
pub fn stage(
    inputs: &[Input],
    scratch: &Path,
    options: &Options,
    skip_bad: bool,
    observer: &dyn Observer,
) -> Result<Staged, Error> {
    let unwritable = |cause: io::Error| Error::Write {
        file: format!("a temporary file in {}", scratch.display()),
        cause: cause.into(),
    };
    let mut spool =
        BufWriter::with_capacity(BUFFER_BYTES, tempfile::tempfile_in(scratch).map_err(unwritable)?);
    let mut line = Vec::new();
    // A failure to write is no row's fault, so it is kept until all rows are read.
    let mut spooled = Ok(());
    let dropped = Mutex::new(Vec::new());
    let mut spent_counts = SpentCounts::default();
    let admit = |origin: Origin, link: &Link| {
        spent_counts.check(link)?;
        line.clear();
        line.extend(origin.0.to_le_bytes());
        line.extend(xxh3_64(link.table_key().as_bytes()).to_le_bytes());
        line.extend_from_slice(&link.key.import_order());
        line.push(SORT_KEY_END);
        export::Format::Jsonl.write(link, &mut line);
        if spooled.is_ok() {
            spooled = spool.write_all(&line);
        }
        Ok(())
    };
    let on_dropped =
        |origin, key: &[u8]| dropped.lock().expect("no holder panics").push((origin, xxh3_64(key)));
    // Building a snapshot finds the duplicates in bounded memory.
    let settings = &Default::default();
    let sifter = Sifter { inputs, options, settings, skip_bad, observer };
    let (built, written) = sifter.run(&scratch.join("staged"), admit, on_dropped)?;
    let mut spool = spooled.and_then(|()| Ok(spool.into_inner()?)).map_err(unwritable)?;
    spool.rewind().map_err(unwritable)?;
    let mut dropped = dropped.into_inner().expect("no holder panics");
    dropped.sort_unstable();
    let table =
        Table::new(Arc::new(written.map().map_err(|cause| unwritable(io::Error::other(cause)))?));
    let spool = BufReader::with_capacity(BUFFER_BYTES, spool);
    Ok(Staged { built, table, spool, texts: Vec::new(), dropped })
}

impl Staged {
    pub fn table(&self) -> &Table<Mapping> {
        &self.table
    }

    /// Starts the batches from the first again.
    pub fn rewind(&mut self) -> io::Result<()> {
        self.spool.rewind()
    }

    /// The row of the link that the table holds under `key`. It reads all batches.
    pub fn origin_of(&mut self, key: &Key) -> io::Result<Option<Origin>> {
        self.rewind()?;
        let key_hash = xxh3_64(key.as_bytes());
        while let Some(link) = self.next_link()? {
            if link.key_hash == key_hash {
                return Ok(Some(link.origin));
            }
        }
        Ok(None)
    }

    /// Passes over the links that repeat a key.
    pub(crate) fn next_link(&mut self) -> io::Result<Option<StagedLink<'_>>> {
        while let Some((origin, key_hash)) = self.next_head()? {
            self.texts.clear();
            let line_start = self.spool.read_until(SORT_KEY_END, &mut self.texts)?;
            self.spool.read_until(b'\n', &mut self.texts)?;
            if self.dropped.binary_search(&(origin, key_hash)).is_err() {
                let sort_key = &self.texts[..line_start.saturating_sub(1)];
                let line = &self.texts[line_start..];
                return Ok(Some(StagedLink { origin, key_hash, sort_key, line }));
            }
        }
        Ok(None)
    }

    /// The origin of the next link, and the hash of its key.
    fn next_head(&mut self) -> io::Result<Option<(Origin, u64)>> {
        if self.spool.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let mut words = [[0; 8]; 2];
        self.spool.read_exact(words.as_flattened_mut())?;
        let [origin, key_hash] = words.map(u64::from_le_bytes);
        Ok(Some((Origin(origin), key_hash)))
    }

    /// The next links, in the files' order. `None` after the last.
    pub fn next_batch(&mut self, links_max: usize, bytes_max: usize) -> io::Result<Option<Batch>> {
        let mut batch = Batch::default();
        while batch.has_room(links_max, bytes_max)
            && let Some(link) = self.next_link()?
        {
            batch.lines.extend_from_slice(link.line);
            batch.origins.push(link.origin);
        }
        Ok(Some(batch).filter(|batch| !batch.origins.is_empty()))
    }
}
