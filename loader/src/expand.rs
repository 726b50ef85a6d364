//! Undoing gzip and zstd, without following an archive that expands without end.

use crate::input::{Stream, peek};
use std::{
    io::{self, Read},
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

/// Link files shrink about fivefold, and made-up ones fiftyfold.
const RATIO_MAX: u64 = 200;
/// Any archive may expand to this much.
const ALLOWED_BYTES: u64 = 16 << 20;

/// `read_bytes` counts what has been read of the archive.
pub fn decompress<'a>(stream: Stream<'a>, read_bytes: &'a AtomicU64) -> io::Result<Stream<'a>> {
    let (start, stream) = peek(stream, 4)?;
    let expanded: Stream<'a> = match start[..] {
        [0x1f, 0x8b, ..] => Box::new(flate2::read::MultiGzDecoder::new(stream)),
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            Box::new(zstd::Decoder::new(stream)?)
        }
        _ => return Ok(stream),
    };
    Ok(Box::new(Bounded { expanded, expanded_bytes: 0, read_bytes }))
}

pub fn bytes_max(archive_bytes: u64) -> u64 {
    ALLOWED_BYTES.max(archive_bytes * RATIO_MAX)
}

pub fn too_large() -> io::Error {
    io::Error::other(format!(
        "it expands to over {RATIO_MAX} times its size, which is the limit; if you trust it, unpack it first"
    ))
}

struct Bounded<'a> {
    expanded: Stream<'a>,
    expanded_bytes: u64,
    read_bytes: &'a AtomicU64,
}

impl Read for Bounded<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.expanded.read(buffer)?;
        self.expanded_bytes += bytes as u64;
        if self.expanded_bytes > bytes_max(self.read_bytes.load(Relaxed)) {
            Err(too_large())
        } else {
            Ok(bytes)
        }
    }
}
