//! Undoing gzip and zstd, without following an archive that expands without end.

use crate::stream::{Stream, peek};
use std::{
    io::{self, Read},
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

/// Link files shrink about fivefold, and made-up ones fiftyfold.
pub const RATIO_MAX: u64 = 200;
/// Any archive may expand to this much.
const ALLOWED_BYTES: u64 = 16 << 20;
/// A zstd decoder holds one window of what it has expanded. `zstd --long` and `--ultra` use 128 MiB.
const ZSTD_WINDOW_LOG_MAX: u32 = 27;

/// `read_bytes` counts what has been read of the archive.
pub fn decompress<'a>(stream: Stream<'a>, read_bytes: &'a AtomicU64) -> io::Result<Stream<'a>> {
    let (start, stream) = peek(stream, 4)?;
    let expanded: Stream<'a> = match start[..] {
        [0x1f, 0x8b, ..] => Box::new(flate2::read::MultiGzDecoder::new(stream)),
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            let mut decoder = zstd::Decoder::new(stream)?;
            decoder.window_log_max(ZSTD_WINDOW_LOG_MAX)?;
            Box::new(decoder)
        }
        _ => return Ok(stream),
    };
    Ok(Box::new(Bounded { expanded, expanded_bytes: 0, read_bytes }))
}

pub fn bytes_max(archive_bytes: u64) -> u64 {
    ALLOWED_BYTES.max(archive_bytes * RATIO_MAX)
}

fn too_large() -> io::Error {
    io::Error::other(format!(
        "it expands to over {RATIO_MAX} times its size, which is the limit; if you trust it, unpack it first"
    ))
}

struct Bounded<'a> {
    expanded: Stream<'a>,
    expanded_bytes: u64,
    read_bytes: &'a AtomicU64,
}

impl Bounded<'_> {
    fn explain(&self, cause: io::Error) -> io::Error {
        // The zstd crate passes on only the text of its library's errors.
        let message = if cause.to_string().contains("too much memory") {
            "its zstd window has over 128 MiB; unpack it first".into()
        } else {
            format!("it cannot be unpacked beyond byte {}: {cause}", self.expanded_bytes)
        };
        io::Error::new(cause.kind(), message)
    }
}

impl Read for Bounded<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.expanded.read(buffer).map_err(|cause| self.explain(cause))?;
        self.expanded_bytes += bytes as u64;
        if self.expanded_bytes > bytes_max(self.read_bytes.load(Relaxed)) {
            Err(too_large())
        } else {
            Ok(bytes)
        }
    }
}
