//! The fixed-size parts of the file. Every field is a little-endian 64-bit word.

use super::bucket::BUCKET_BYTES;
use crate::Error;
use std::{ops::Range, sync::atomic::AtomicBool};
use xxhash_rust::xxh3::xxh3_64;

/// The latest. A file gets it only if an older reader must refuse it.
pub const VERSION: u32 = 2;
pub const FIRST_VERSION: u32 = 1;
pub const MAGIC: [u8; 8] = *b"CAROMSNP";
pub const HEADER_BYTES: usize = 128;
/// The header's last word is the checksum of all before it.
const HEADER_CHECKSUM_AT: usize = HEADER_BYTES - 8;
const SECTION_ENTRY_BYTES: usize = 32;
const SHARD_ENTRY_BYTES: usize = 48;
const SHARD_BITS_MAX: u32 = 20;
const DIRECTORY_BYTES_MAX: u64 = (SHARD_ENTRY_BYTES as u64) << SHARD_BITS_MAX;
const SECTIONS_MAX: usize = 64;
const POSITION_BYTES_MAX: u64 = 1 << 20;

/// Section types. A reader refuses a file with an unknown one that has `REQUIRED` set.
pub const REQUIRED: u64 = 1 << 31;
pub const DIRECTORY: u64 = REQUIRED | 1;
pub const SHAPES: u64 = REQUIRED | 2;
pub const POSITION: u64 = 3;
/// A second copy of the rules' and the fallbacks' records, so that opening need not look for them.
pub const RULES: u64 = REQUIRED | 4;
/// One byte, which is 1 if some record has an extension.
pub const EXTENSIONS: u64 = 5;
/// 256 bytes: a filter of the names in keys' queries.
pub const QUERY_NAMES: u64 = 6;
/// The file and the line of each record.
pub const PLACES: u64 = 7;

fn words<const N: usize>(bytes: &[u8]) -> [u64; N] {
    std::array::from_fn(|at| u64::from_le_bytes(bytes.as_chunks().0[at]))
}

fn put_words(out: &mut Vec<u8>, words: &[u64]) {
    out.extend(words.iter().flat_map(|word| word.to_le_bytes()));
}

/// A checksummed stretch of the file.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub offset: u64,
    pub bytes: u64,
    pub checksum: u64,
}

impl Extent {
    pub fn range(&self) -> Range<usize> {
        self.offset as usize..self.offset.saturating_add(self.bytes) as usize
    }

    pub fn checked<'a>(&self, file: &'a [u8], what: &str) -> Result<&'a [u8], Error> {
        file.get(self.range())
            .filter(|bytes| xxh3_64(bytes) == self.checksum)
            .ok_or_else(|| self.mismatch(what))
    }

    pub fn mismatch(&self, what: &str) -> Error {
        Error::damaged(format!("the checksum of {what}, at byte {}, does not match", self.offset))
    }
}

#[derive(Clone, Copy)]
pub struct Header {
    pub version: u32,
    pub file_bytes: u64,
    pub links: u64,
    /// The bytes of keys and destinations alone.
    pub payload_bytes: u64,
    pub seed: u64,
    pub shard_bits: u32,
    pub section_list: Extent,
}

impl Header {
    pub fn encode(&self) -> Vec<u8> {
        let Extent { offset, bytes, checksum } = self.section_list;
        let mut out = MAGIC.to_vec();
        put_words(
            &mut out,
            &[self.version.into(), self.file_bytes, self.links, self.payload_bytes],
        );
        put_words(&mut out, &[self.seed, self.shard_bits.into(), offset, bytes, checksum]);
        out.resize(HEADER_CHECKSUM_AT, 0);
        let checksum = xxh3_64(&out);
        put_words(&mut out, &[checksum]);
        out
    }

    pub fn decode(file: &[u8]) -> Result<Self, Error> {
        let found = file.len() as u64;
        if !file.starts_with(&MAGIC[..MAGIC.len().min(file.len())]) {
            return Err(Error::NotSnapshot);
        }
        let header = file
            .get(..HEADER_BYTES)
            .ok_or(Error::Truncated { found, expected: HEADER_BYTES as u64 })?;
        let [
            _,
            version,
            file_bytes,
            links,
            payload_bytes,
            seed,
            shard_bits,
            offset,
            bytes,
            checksum,
            ..,
            header_checksum,
        ] = words::<16>(header);
        // Before the checksum, which a later version may place elsewhere.
        if version as u32 > VERSION {
            return Err(Error::NewerVersion {
                what: "the snapshot",
                found: version as u32,
                known: VERSION,
            });
        }
        if header_checksum != xxh3_64(&header[..HEADER_CHECKSUM_AT])
            || shard_bits > SHARD_BITS_MAX.into()
        {
            return Err(Error::damaged("the checksum of the header does not match"));
        }
        if found < file_bytes {
            return Err(Error::Truncated { found, expected: file_bytes });
        }
        if found > file_bytes {
            return Err(Error::damaged(format!("{} bytes follow the end", found - file_bytes)));
        }
        let section_list = Extent { offset, bytes, checksum };
        Ok(Self {
            version: version as u32,
            file_bytes,
            links,
            payload_bytes,
            seed,
            shard_bits: shard_bits as u32,
            section_list,
        })
    }
}

#[derive(Clone, Copy)]
pub struct Section {
    pub kind: u64,
    pub extent: Extent,
}

impl Section {
    pub fn encode(&self, out: &mut Vec<u8>) {
        put_words(out, &[self.kind, self.extent.offset, self.extent.bytes, self.extent.checksum]);
    }

    /// Opening a snapshot hashes and copies sections, so a crafted list is refused here.
    pub fn decode_all(list: &[u8]) -> Result<Vec<Self>, Error> {
        let decode = |[kind, offset, bytes, checksum]: [u64; 4]| Self {
            kind,
            extent: Extent { offset, bytes, checksum },
        };
        let is_too_large = |section: &Self| match section.kind {
            DIRECTORY => section.extent.bytes > DIRECTORY_BYTES_MAX,
            POSITION => section.extent.bytes > POSITION_BYTES_MAX,
            _ => false,
        };
        let sections = list.chunks_exact(SECTION_ENTRY_BYTES).map(words).map(decode);
        if sections.len() > SECTIONS_MAX || sections.clone().any(|section| is_too_large(&section)) {
            return Err(Error::damaged("its sections are too many or too large"));
        }
        Ok(sections.collect())
    }
}

/// A directory entry. The extent holds the buckets, the records, and zeros up to a cache line.
#[derive(Default)]
pub struct Shard {
    pub extent: Extent,
    pub homes: u32,
    pub buckets: u32,
    pub record_bytes: u32,
    /// Not stored. It is set for good once the checksum has failed to match.
    pub is_damaged: AtomicBool,
}

impl Shard {
    #[inline(always)]
    pub fn records_offset(&self) -> usize {
        self.extent.offset as usize + self.buckets as usize * BUCKET_BYTES
    }

    pub fn encode(&self, out: &mut Vec<u8>) {
        put_words(out, &[self.extent.offset, self.extent.bytes, self.extent.checksum]);
        put_words(out, &[self.homes, self.buckets, self.record_bytes].map(u64::from));
    }

    /// Checks every entry's bounds against the file, so that lookups can rely on them.
    pub fn decode_all(directory: &[u8], header: &Header) -> Result<Vec<Self>, Error> {
        let decode = |[offset, bytes, checksum, homes, buckets, record_bytes]: [u64; 6]| Self {
            extent: Extent { offset, bytes, checksum },
            homes: homes as u32,
            buckets: buckets as u32,
            record_bytes: record_bytes as u32,
            is_damaged: AtomicBool::new(false),
        };
        let fits = |shard: &Self| {
            let used =
                u64::from(shard.buckets) * BUCKET_BYTES as u64 + u64::from(shard.record_bytes);
            (1..=shard.buckets).contains(&shard.homes)
                && used <= shard.extent.bytes
                && shard.extent.range().end as u64 <= header.file_bytes
        };
        let shards: Vec<_> =
            directory.chunks_exact(SHARD_ENTRY_BYTES).map(words).map(decode).collect();
        if shards.len() != 1 << header.shard_bits || !shards.iter().all(fits) {
            return Err(Error::damaged("the shard directory does not fit the file"));
        }
        Ok(shards)
    }
}

#[inline(always)]
pub fn shard_of(hash: u64, shard_bits: u32) -> usize {
    // Two shifts, since one by 64 would overflow.
    (hash >> 1 >> (63 - shard_bits)) as usize
}

/// The size that shards aim for. Each is put together in memory before it is written.
pub const SHARD_BYTES: u64 = 16 << 20;
/// The same, when compacting a snapshot that is larger than memory.
pub const SPARING_SHARD_BYTES: u64 = 1 << 20;

pub fn shard_bits_for(record_bytes: u64, shard_bytes: u64) -> u32 {
    record_bytes.div_ceil(shard_bytes).next_power_of_two().ilog2().min(SHARD_BITS_MAX)
}
