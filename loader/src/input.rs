//! A file or standard input, as a stream of bytes in UTF-8 or a legacy encoding.

use std::{
    fs::File,
    io::{self, Cursor, Read},
    path::{Path, PathBuf},
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

pub struct Input {
    /// What messages call it.
    pub name: String,
    /// `None` for standard input.
    path: Option<PathBuf>,
    read_bytes: AtomicU64,
}

impl Input {
    /// `-` is standard input.
    pub fn new(path: &Path) -> Self {
        let path = (path != "-").then(|| path.to_owned());
        let name = path.as_ref().map_or("stdin".into(), |path| path.display().to_string());
        Self { name, path, read_bytes: 0.into() }
    }

    /// The size on disk, where it is known.
    pub fn bytes(&self) -> Option<u64> {
        self.path
            .as_ref()?
            .metadata()
            .ok()
            .filter(|metadata| metadata.is_file())
            .map(|metadata| metadata.len())
    }

    pub fn is_at(&self, other: &Path) -> bool {
        let real = self.path.as_ref().and_then(|path| path.canonicalize().ok());
        real.is_some() && real == other.canonicalize().ok()
    }

    /// How much of [`Input::bytes`] has been read.
    pub fn read_bytes(&self) -> u64 {
        self.read_bytes.load(Relaxed)
    }

    pub(crate) fn open(&self) -> io::Result<Stream<'_>> {
        let bytes: Stream<'_> = match &self.path {
            Some(path) => Box::new(File::open(path)?),
            None => Box::new(io::stdin()),
        };
        self.read_bytes.store(0, Relaxed);
        from_utf16(Box::new(Counted { bytes, count: &self.read_bytes }))
    }
}

pub(crate) type Stream<'a> = Box<dyn Read + 'a>;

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
