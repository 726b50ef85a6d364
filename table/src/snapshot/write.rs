//! Writing a snapshot from shards of sorted records. The file appears whole or not at all.

use super::{
    bucket::{self, BUCKET_BYTES},
    layout::{self, Extent, HEADER_BYTES, Header, Section, Shard},
};
use crate::{Error, Mapping, Record, Snapshot, Status, key, shapes::Shapes};
use std::{
    fs::{File, Permissions},
    io::{Cursor, Seek, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::xxh3_64;

/// The page cache can keep a write of this size and alignment in one huge page.
const HUGE_PAGE_BYTES: usize = 2 << 20;

/// One shard in the making.
#[derive(Default)]
pub(super) struct ShardDraft {
    entries: Vec<(u64, u32)>,
    records: Vec<u8>,
    rules: Vec<u8>,
    shapes: Shapes,
    has_extensions: bool,
    payload_bytes: u64,
}

impl ShardDraft {
    /// Records must come in hash order. One that removes its key is left out.
    pub fn push(&mut self, hash: u64, record: &Record<'_>) {
        if record.status == Status::Removed {
            return;
        }
        if key::is_marked(record.key) {
            record.encode(&mut self.rules);
        }
        self.entries.push((hash, self.records.len() as u32));
        self.shapes.add(record.key);
        self.has_extensions |= record.is_extended();
        self.payload_bytes += (record.key.len() + record.destination.len()) as u64;
        record.encode(&mut self.records);
    }

    /// Keeps its large buffers for the next shard, since the kernel has to zero each new page.
    pub fn clear(&mut self) {
        let Self { mut entries, mut records, .. } = std::mem::take(self);
        entries.clear();
        records.clear();
        self.entries = entries;
        self.records = records;
    }
}

pub(super) struct Writer<W> {
    file: W,
    unwritten: Vec<u8>,
    header: Header,
    shards: Vec<Shard>,
    rules: Vec<u8>,
    shapes: Shapes,
    has_extensions: bool,
    /// The section, if the file is to have it.
    pub places: Option<Vec<u8>>,
}

pub(super) fn directory_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

impl<W: Write + Seek> Writer<W> {
    /// `file` has to be empty.
    pub fn new(file: W, seed: u64, shard_bits: u32) -> Self {
        Self {
            file,
            unwritten: vec![0; HEADER_BYTES],
            header: Header {
                version: layout::FIRST_VERSION,
                file_bytes: HEADER_BYTES as u64,
                links: 0,
                payload_bytes: 0,
                seed,
                shard_bits,
                section_list: Extent::default(),
            },
            shards: (0..1 << shard_bits).map(|_| Shard::default()).collect(),
            rules: Vec::new(),
            shapes: Shapes::default(),
            has_extensions: false,
            places: None,
        }
    }

    /// Shards may come in any order, each once.
    pub fn add_shard(&mut self, number: usize, draft: &ShardDraft) -> Result<(), Error> {
        let record_bytes = u32::try_from(draft.records.len())
            .map_err(|_| Error::Refused("the table is too large: a shard is over 4 GiB".into()))?;
        let (homes, buckets) = bucket::index(draft.entries.iter().copied(), self.header.shard_bits);
        let padded_bytes = draft.records.len().next_multiple_of(BUCKET_BYTES);
        let padding = &[0; BUCKET_BYTES][..padded_bytes - draft.records.len()];
        let extent = self.append(&[buckets.as_flattened(), &draft.records, padding])?;
        self.shards[number] = Shard {
            extent,
            homes,
            buckets: buckets.len() as u32,
            record_bytes,
            ..Shard::default()
        };
        self.shapes.add_all(&draft.shapes);
        self.has_extensions |= draft.has_extensions;
        self.rules.extend_from_slice(&draft.rules);
        self.header.links += draft.entries.len() as u64;
        self.header.payload_bytes += draft.payload_bytes;
        Ok(())
    }

    pub fn finish(mut self, position: &str) -> Result<Header, Error> {
        let mut directory = Vec::new();
        self.shards.iter().for_each(|shard| shard.encode(&mut directory));
        let rules = std::mem::take(&mut self.rules);
        let shapes = *self.shapes.as_bytes();
        let query_names = *self.shapes.query_names();
        let mut list = Vec::new();
        for (kind, bytes) in [
            (layout::DIRECTORY, &directory[..]),
            (layout::SHAPES, &shapes),
            (layout::QUERY_NAMES, &query_names),
            (layout::POSITION, position.as_bytes()),
            (layout::RULES, &rules),
            (layout::EXTENSIONS, &[self.has_extensions.into()]),
        ] {
            Section { kind, extent: self.append(&[bytes])? }.encode(&mut list);
        }
        if let Some(places) = self.places.take() {
            Section { kind: layout::PLACES, extent: self.append(&[&places])? }.encode(&mut list);
        }
        // An older engine that follows control has to keep up, and answers 410 for such a link. One
        // that is given a file has an operator at hand, who is better served by a refusal.
        if self.has_extensions && position.is_empty() {
            self.header.version = layout::VERSION;
        }
        self.header.section_list = self.append(&[&list])?;
        self.file.write_all(&self.unwritten)?;
        self.file.rewind()?;
        self.file.write_all(&self.header.encode())?;
        Ok(self.header)
    }

    fn append(&mut self, pieces: &[&[u8]]) -> Result<Extent, Error> {
        let start = self.unwritten.len();
        pieces.iter().for_each(|piece| self.unwritten.extend_from_slice(piece));
        let added = &self.unwritten[start..];
        let extent = Extent {
            offset: self.header.file_bytes,
            bytes: added.len() as u64,
            checksum: xxh3_64(added),
        };
        self.header.file_bytes += extent.bytes;
        let whole_pages = self.unwritten.len() / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
        self.file.write_all(&self.unwritten[..whole_pages])?;
        self.unwritten.drain(..whole_pages);
        Ok(extent)
    }
}

impl<B: AsRef<[u8]> + From<Vec<u8>>> Snapshot<B> {
    /// One with no links and no position, which needs no file.
    pub fn empty() -> Self {
        let write = || {
            let mut file = Cursor::new(Vec::new());
            let mut writer = Writer::new(&mut file, 0, 0);
            writer.add_shard(0, &ShardDraft::default())?;
            writer.finish("")?;
            Self::open(file.into_inner().into())
        };
        write().expect("writing to memory does not fail")
    }
}

/// A complete snapshot under a temporary name. Dropping it leaves nothing behind.
pub struct Written {
    file: NamedTempFile,
    path: PathBuf,
    pub links: u64,
    pub bytes: u64,
}

impl Written {
    /// Has `write` fill a temporary file beside `path`.
    pub(super) fn create(
        path: &Path,
        write: impl FnOnce(&File) -> Result<Header, Error>,
    ) -> Result<Self, Error> {
        let file = tempfile::Builder::new()
            .prefix(".carom-")
            .suffix(".partial")
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(directory_of(path))?;
        let header = write(file.as_file())?;
        Ok(Self { file, path: path.into(), links: header.links, bytes: header.file_bytes })
    }

    /// Makes the file durable and gives it its name.
    pub fn publish(self) -> Result<(), Error> {
        self.file.as_file().sync_all()?;
        self.file.persist(&self.path).map_err(|error| error.error)?;
        Ok(File::open(directory_of(&self.path))?.sync_all()?)
    }

    /// For a snapshot that is only read here.
    pub fn map(self) -> Result<Snapshot<Mapping>, Error> {
        Snapshot::map(self.file.path())
    }

    /// The open file, with no name: for a snapshot that is only sent.
    pub fn into_file(self) -> File {
        self.file.into_file()
    }
}
