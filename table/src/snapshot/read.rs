//! Opening a snapshot and looking keys up in it.

use super::{
    bucket::{self, BUCKET_BYTES, Bucket},
    cold::Cold,
    layout::{self, Header, Section, Shard},
};
use crate::{Error, Mapping, Record, memory, shapes::Shapes};
use std::{
    path::Path,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A lookup met bytes that are no record, or a shard that is known to be damaged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Damage;

impl From<Damage> for Error {
    fn from(_: Damage) -> Self {
        Self::damaged("a bucket points to no record")
    }
}

/// A snapshot in any bytes. Opening reads only the header and the small sections;
/// [`Snapshot::verify`] reads the rest.
pub struct Snapshot<B> {
    pub(super) bytes: B,
    pub(super) header: Header,
    pub(super) sections: Vec<Section>,
    pub(super) shards: Vec<Shard>,
    shapes: Shapes,
    position: String,
    may_have_extensions: bool,
    /// A checked copy. Every change of rules reads these again, and the file may have rotted since.
    rules: Box<[u8]>,
    /// A scrub has found damage outside the shards. Lookups go on, but the file would not open again.
    pub(super) has_damaged_metadata: AtomicBool,
    /// Every shard has been compared with its checksum since the file was opened.
    pub(super) is_checked: AtomicBool,
    /// Set if the file is not to stay resident. A walk calls it with its offset now and then.
    pub(super) release: Option<fn(&B, usize)>,
    /// Set if lookups are to read the file, and not touch its bytes.
    pub(crate) cold: Option<Cold>,
}

impl Snapshot<Mapping> {
    /// Maps a file, which must not be changed in place from now on.
    pub fn map(path: &Path) -> Result<Self, Error> {
        Self::open(Mapping::open(path)?)
    }

    /// The same, for a file larger than memory: verifying or compacting keeps little of it resident.
    pub fn map_sparingly(path: &Path) -> Result<Self, Error> {
        Ok(Self { release: Some(Mapping::release_around), ..Self::map(path)? })
    }
}

impl<B: AsRef<[u8]>> Snapshot<B> {
    pub fn open(bytes: B) -> Result<Self, Error> {
        let file = bytes.as_ref();
        let header = Header::decode(file)?;
        let sections = Section::decode_all(header.section_list.checked(file, "the section list")?)?;
        let mut directory: &[u8] = &[];
        let mut shapes: &[u8] = &[];
        let mut position: &[u8] = &[];
        let mut rules = Box::default();
        let mut has_extensions = None;
        let mut query_names = None;
        for Section { kind, extent } in &sections {
            match *kind {
                layout::DIRECTORY => directory = extent.checked(file, "the shard directory")?,
                layout::SHAPES => shapes = extent.checked(file, "the key summary")?,
                layout::POSITION => position = extent.checked(file, "the feed position")?,
                layout::RULES => {
                    rules = Box::from(extent.checked(file, "the rules")?);
                    Record::all(&rules).try_for_each(|item| item?.0.check())?;
                }
                layout::EXTENSIONS => {
                    has_extensions = Some(extent.checked(file, "the note on extensions")? != [0]);
                }
                layout::QUERY_NAMES => {
                    query_names = extent.checked(file, "the names in queries")?.try_into().ok();
                }
                kind if kind & layout::REQUIRED != 0 => {
                    let kind = (kind & !layout::REQUIRED) as u32;
                    return Err(Error::UnknownPart { what: "the snapshot", kind });
                }
                _ => {}
            }
        }
        let shapes = shapes.try_into().map_err(|_| Error::damaged("the key summary is missing"))?;
        Ok(Self {
            shards: Shard::decode_all(directory, &header)?,
            shapes: Shapes::from_bytes(shapes, query_names),
            position: String::from_utf8_lossy(position).into_owned(),
            // An engine that knows no extensions keeps those that control sends, and says nothing.
            may_have_extensions: has_extensions.unwrap_or(!position.is_empty()),
            bytes,
            header,
            sections,
            rules,
            has_damaged_metadata: AtomicBool::new(false),
            is_checked: AtomicBool::new(false),
            release: None,
            cold: None,
        })
    }

    pub fn version(&self) -> u32 {
        self.header.version
    }

    pub(crate) fn may_have_extensions(&self) -> bool {
        self.may_have_extensions
    }

    pub fn links(&self) -> u64 {
        self.header.links
    }

    pub fn file_bytes(&self) -> u64 {
        self.header.file_bytes
    }

    /// The bytes that keys and destinations take.
    pub fn payload_bytes(&self) -> u64 {
        self.header.payload_bytes
    }

    pub fn shard_count(&self) -> usize {
        self.shards.len()
    }

    /// The feed position that the snapshot reflects; empty if it was built from files.
    pub fn position(&self) -> &str {
        &self.position
    }

    /// Whether this is the header that it had when it was opened.
    pub fn has_header(&self, header: &[u8]) -> bool {
        self.header.encode() == header
    }

    pub fn backing(&self) -> &B {
        &self.bytes
    }

    pub(crate) fn shapes(&self) -> &Shapes {
        &self.shapes
    }

    pub fn rule_records(&self) -> impl Iterator<Item = Record<'_>> {
        Record::all(&self.rules).flatten().map(|(record, _)| record)
    }

    /// The record under exactly this key.
    pub fn get(&self, key: &[u8]) -> Result<Option<Record<'_>>, Damage> {
        self.get_hashed(self.hash(key), key)
    }

    /// Every record, in hash order.
    pub fn records(&self) -> impl Iterator<Item = Result<Record<'_>, Error>> {
        self.shards.iter().flat_map(move |shard| {
            let mut offset = shard.records_offset();
            Record::all(self.shard_records(shard)).map(move |item| {
                let (record, encoded) = item?;
                let start = offset;
                offset += encoded.len();
                // Once for each megabyte.
                if let Some(release) = self.release.filter(|_| start >> 20 != offset >> 20) {
                    release(&self.bytes, start);
                }
                Ok(record)
            })
        })
    }

    pub(super) fn shard_records(&self, shard: &Shard) -> &[u8] {
        &self.bytes.as_ref()[shard.records_offset()..][..shard.record_bytes as usize]
    }

    #[inline(always)]
    pub(crate) fn hash(&self, key: &[u8]) -> u64 {
        xxh3_64_with_seed(key, self.header.seed)
    }

    /// The shard of a hash, and the file offset of its home bucket.
    #[inline(always)]
    fn locate(&self, hash: u64) -> (&Shard, usize) {
        let shard = &self.shards[layout::shard_of(hash, self.header.shard_bits)];
        let home = bucket::home(hash, self.header.shard_bits, shard.homes);
        (shard, shard.extent.offset as usize + home * BUCKET_BYTES)
    }

    #[inline(always)]
    fn buckets_from(&self, shard: &Shard, offset: usize) -> &[Bucket] {
        self.bytes.as_ref()[offset..shard.records_offset()].as_chunks().0
    }

    #[inline(always)]
    pub(crate) fn prefetch_bucket(&self, hash: u64) {
        memory::prefetch(self.bytes.as_ref(), self.locate(hash).1);
    }

    #[inline(always)]
    pub(crate) fn prefetch_record(&self, hash: u64) {
        let (shard, home) = self.locate(hash);
        if let Some(offset) = bucket::candidates(&self.buckets_from(shard, home)[0], hash).next() {
            // A usual record is about 70 bytes and starts anywhere in a line.
            for ahead in [0, 64, 96] {
                memory::prefetch(self.bytes.as_ref(), shard.records_offset() + offset + ahead);
            }
        }
    }

    #[inline(always)]
    pub(crate) fn get_hashed(&self, hash: u64, key: &[u8]) -> Result<Option<Record<'_>>, Damage> {
        let (shard, home) = self.locate(hash);
        if shard.is_damaged.load(Relaxed) {
            return Err(Damage);
        }
        for bucket in self.buckets_from(shard, home) {
            for offset in bucket::candidates(bucket, hash) {
                let mut bytes = self.shard_records(shard).get(offset..).ok_or(Damage)?;
                let record = Record::take(&mut bytes).ok_or(Damage)?;
                if record.key == key {
                    return Ok(Some(record));
                }
            }
            if !bucket::overflowed(bucket) {
                break;
            }
        }
        Ok(None)
    }
}
