//! The stream of changes, as control sends it and as an engine journals it: a header, then
//! checksummed frames.

mod lineage;
mod poll;

pub use lineage::Lineage;
pub use poll::{Answer, Poll};

use crate::{Error, Record, varint};
use std::ops::Range;
use xxhash_rust::xxh3::xxh3_64;

pub const VERSION: u32 = 1;
const MAGIC: [u8; 8] = *b"CAROMFED";
pub const HEADER_BYTES: usize = 12;
/// A frame's head is its type and the length of its payload.
const FRAME_HEAD_BYTES: usize = 8;
const LENGTH_AT: usize = 4;
const CHECKSUM_BYTES: usize = 8;
/// A reader refuses an unknown frame that has this bit, and skips one that has not.
const REQUIRED: u32 = 1 << 31;
const COMMIT: u32 = REQUIRED | 1;

pub fn header() -> Vec<u8> {
    [&MAGIC[..], &VERSION.to_le_bytes()].concat()
}

/// The records of one transaction, which lead from one position to the next.
///
/// A commit with no records asks an engine to rewrite its files, so that nothing which has been
/// overwritten stays on its disk. One ends every erasure.
pub struct Commit<'a> {
    pub after: &'a str,
    pub position: &'a str,
    pub records: &'a [u8],
}

impl<'a> Commit<'a> {
    pub fn encode(&self, out: &mut Vec<u8>) {
        let start = out.len();
        out.extend_from_slice(&COMMIT.to_le_bytes());
        out.extend_from_slice(&[0; 4]);
        for position in [self.after, self.position] {
            varint::put(out, position.len() as u64);
            out.extend_from_slice(position.as_bytes());
        }
        out.extend_from_slice(self.records);
        let payload_bytes = (out.len() - start - FRAME_HEAD_BYTES) as u32;
        out[start + LENGTH_AT..start + FRAME_HEAD_BYTES]
            .copy_from_slice(&payload_bytes.to_le_bytes());
        let checksum = xxh3_64(&out[start..]);
        out.extend_from_slice(&checksum.to_le_bytes());
    }

    fn decode(mut payload: &'a [u8]) -> Option<Self> {
        let mut text = || {
            let bytes = varint::take(&mut payload)? as usize;
            str::from_utf8(payload.split_off(..bytes)?).ok()
        };
        Some(Self { after: text()?, position: text()?, records: payload })
    }
}

/// Reads one frame and advances `rest` past it. `None` for one that is skipped.
fn take_frame<'a>(rest: &mut &'a [u8]) -> Result<Option<Commit<'a>>, Error> {
    let truncated =
        |expected: usize| Error::Truncated { found: rest.len() as u64, expected: expected as u64 };
    let head = rest.first_chunk::<FRAME_HEAD_BYTES>();
    let (words, _) = head.ok_or(truncated(FRAME_HEAD_BYTES + CHECKSUM_BYTES))?.as_chunks();
    let kind = u32::from_le_bytes(words[0]);
    let payload_bytes = u32::from_le_bytes(words[1]) as usize;
    let frame_bytes = FRAME_HEAD_BYTES + payload_bytes + CHECKSUM_BYTES;
    let frame = rest.get(..frame_bytes).ok_or(truncated(frame_bytes))?;
    let (covered, checksum) = frame.split_at(frame_bytes - CHECKSUM_BYTES);
    if xxh3_64(covered).to_le_bytes() != checksum {
        return Err(Error::damaged("the checksum of a frame does not match"));
    }
    *rest = &rest[frame.len()..];
    match kind {
        COMMIT => Commit::decode(&covered[FRAME_HEAD_BYTES..])
            .map(Some)
            .ok_or_else(|| Error::damaged("a frame has no positions")),
        _ if kind & REQUIRED != 0 => {
            Err(Error::UnknownPart { what: "the feed", kind: kind & !REQUIRED })
        }
        _ => Ok(None),
    }
}

/// Stands before and after changes that visitors must see all at once. An engine that does not know it
/// reads it as the removal of a fallback that no domain has, which changes nothing.
pub const BRACKET: Record<'static> = Record {
    key: b"\x06bracket",
    destination: b"",
    status: crate::Status::Removed,
    expires_at_ms: None,
    cache_s: None,
    forward_query: false,
    rank: None,
};

/// A checked stretch of the feed, which all cores share.
pub struct Changes {
    stream: Vec<u8>,
    /// Where each record starts in `stream`.
    offsets: Vec<u32>,
    position: String,
    asks_for_rewrite: bool,
}

impl Changes {
    /// Takes the commits that continue from the position `after` with no gap. The error says why
    /// the stream was not taken to its end.
    pub fn read(stream: Vec<u8>, after: &str) -> (Self, Result<(), Error>) {
        let mut changes =
            Self { stream, offsets: Vec::new(), position: after.into(), asks_for_rewrite: false };
        let mut taken_bytes = 0;
        let outcome = changes.index(&mut taken_bytes);
        // So that a torn end is never passed on.
        changes.stream.truncate(taken_bytes);
        changes.stream.shrink_to_fit();
        (changes, outcome)
    }

    fn index(&mut self, taken_bytes: &mut usize) -> Result<(), Error> {
        let versioned = self.stream.strip_prefix(&MAGIC).and_then(|rest| rest.split_first_chunk());
        let (version, mut rest) =
            versioned.ok_or_else(|| Error::damaged("it is not a carom feed"))?;
        let found = u32::from_le_bytes(*version);
        if found > VERSION {
            return Err(Error::NewerVersion { what: "the feed", found, known: VERSION });
        }
        u32::try_from(self.stream.len()).map_err(|_| Error::damaged("it is over 4 GiB long"))?;
        loop {
            *taken_bytes = self.stream.len() - rest.len();
            if rest.is_empty() {
                return Ok(());
            }
            let Some(commit) = take_frame(&mut rest)? else { continue };
            if commit.after != self.position {
                return Err(Error::damaged(format!(
                    "there is a gap after position {}",
                    self.position
                )));
            }
            let start =
                |encoded: &[u8]| (encoded.as_ptr().addr() - self.stream.as_ptr().addr()) as u32;
            let offsets = Record::all(commit.records).map(|item| {
                item.and_then(|(record, encoded)| record.check().map(|()| start(encoded)))
            });
            self.offsets.extend(offsets.collect::<Result<Vec<_>, _>>()?);
            self.position = commit.position.into();
            self.asks_for_rewrite |= commit.records.is_empty();
        }
    }

    /// The position that these changes lead to.
    pub fn position(&self) -> &str {
        &self.position
    }

    /// Whether one of the commits has no records.
    pub fn asks_for_rewrite(&self) -> bool {
        self.asks_for_rewrite
    }

    /// The numbers of the records from the first [`BRACKET`] to the last.
    pub fn bracketed(&self) -> Option<Range<usize>> {
        let mut brackets = self.all().filter(|&number| self.record(number).key == BRACKET.key);
        Some(brackets.next()?..brackets.next_back()? + 1)
    }

    /// Some of the records, as changes that have no place in the feed.
    pub fn only(&self, is_kept: impl Fn(&Record<'_>) -> bool) -> Self {
        let mut records = Vec::new();
        for record in self.records().filter(is_kept) {
            record.encode(&mut records);
        }
        let mut stream = header();
        if !records.is_empty() {
            Commit { after: "", position: "", records: &records }.encode(&mut stream);
        }
        Self::read(stream, "").0
    }

    /// All frames as they came, without the header.
    pub fn frames(&self) -> &[u8] {
        self.stream.get(HEADER_BYTES..).unwrap_or_default()
    }

    pub fn records(&self) -> impl Iterator<Item = Record<'_>> {
        self.all().map(|number| self.record(number))
    }

    /// The numbers of the records.
    pub fn all(&self) -> Range<usize> {
        0..self.offsets.len()
    }

    #[inline(always)]
    pub(crate) fn record(&self, number: usize) -> Record<'_> {
        Record::take(&mut &self.stream[self.offsets[number] as usize..])
            .expect("decoded once already")
    }
}
