//! A file, standard input or an upload, as a stream of bytes in UTF-8 or a legacy encoding.

use std::{
    fs::File,
    io::{self, Cursor, Read},
    path::{Path, PathBuf},
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

enum Origin {
    File(PathBuf),
    Stdin,
    Memory(Vec<u8>),
}

pub struct Input {
    /// What messages call it.
    pub name: String,
    origin: Origin,
    read_bytes: AtomicU64,
}

impl Input {
    /// `-` is standard input.
    pub fn new(path: &Path) -> Self {
        let (name, origin) = if path == "-" {
            ("stdin".into(), Origin::Stdin)
        } else {
            (path.display().to_string(), Origin::File(path.into()))
        };
        Self { name, origin, read_bytes: 0.into() }
    }

    pub fn in_memory(name: &str, bytes: Vec<u8>) -> Self {
        Self { name: name.into(), origin: Origin::Memory(bytes), read_bytes: 0.into() }
    }

    /// Its path, if it is a regular file.
    pub(crate) fn mappable(&self) -> Option<&Path> {
        match &self.origin {
            Origin::File(path) if path.is_file() => Some(path),
            _ => None,
        }
    }

    /// The size on disk, where it is known.
    pub fn bytes(&self) -> Option<u64> {
        Some(self.mappable()?.metadata().ok()?.len())
    }

    pub fn is_at(&self, other: &Path) -> bool {
        let real = self.mappable().and_then(|path| path.canonicalize().ok());
        real.is_some() && real == other.canonicalize().ok()
    }

    /// How much of [`Input::bytes`] has been read.
    pub fn read_bytes(&self) -> u64 {
        self.read_bytes.load(Relaxed)
    }

    /// Unpacked, and in UTF-8 if it was in UTF-16.
    pub fn open(&self) -> io::Result<Stream<'_>> {
        let bytes: Stream<'_> = match &self.origin {
            Origin::File(path) => Box::new(File::open(path)?),
            Origin::Stdin => Box::new(io::stdin()),
            Origin::Memory(bytes) => Box::new(&bytes[..]),
        };
        self.read_bytes.store(0, Relaxed);
        from_utf16(crate::expand::decompress(
            Box::new(Counted { bytes, count: &self.read_bytes }),
            &self.read_bytes,
        )?)
    }
}

pub type Stream<'a> = Box<dyn Read + 'a>;

struct Counted<'a> {
    bytes: Stream<'a>,
    count: &'a AtomicU64,
}

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.bytes.read(buffer)?;
        self.count.fetch_add(bytes as u64, Relaxed);
        Ok(bytes)
    }
}

/// The first bytes of a stream, and the stream whole again.
pub(crate) fn peek(mut stream: Stream<'_>, bytes: u64) -> io::Result<(Vec<u8>, Stream<'_>)> {
    let mut start = Vec::new();
    stream.by_ref().take(bytes).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(stream))))
}

fn from_utf16(stream: Stream<'_>) -> io::Result<Stream<'_>> {
    let (start, stream) = peek(stream, 4)?;
    let encoding = match start[..] {
        [0xff, 0xfe, 0, 0] | [0, 0, 0xfe, 0xff] => {
            return Err(io::Error::other("it is in UTF-32; save it as UTF-8"));
        }
        [0xff, 0xfe, ..] | [1..=127, 0, 1..=127, 0] => encoding_rs::UTF_16LE,
        [0xfe, 0xff, ..] | [0, 1..=127, 0, 1..=127] => encoding_rs::UTF_16BE,
        _ => return Ok(stream),
    };
    Ok(Box::new(
        encoding_rs_io::DecodeReaderBytesBuilder::new().encoding(Some(encoding)).build(stream),
    ))
}
