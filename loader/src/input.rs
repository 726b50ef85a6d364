//! A file, standard input or an upload, as a stream of bytes in UTF-8 or a legacy encoding.

use crate::stream::{Stream, peek};
use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

/// The lines of each further file are numbered from a multiple of this, after those of the input itself.
const LINES_PER_PART: u64 = 1 << 23;
const FIRST_PART: u64 = 1 << 36;
const PARTS_MAX: usize = 100_000;

enum Origin {
    File(PathBuf),
    Stdin,
    Memory(Vec<u8>),
}

pub struct Input {
    /// What messages call it.
    pub name: String,
    /// What its ruleset is called. It does not depend on the way to the file.
    pub(crate) label: String,
    origin: Origin,
    read_bytes: AtomicU64,
    /// The sheets and further files that it has, each with the number that its lines are counted from.
    parts: Mutex<Vec<(u64, String)>>,
}

impl Input {
    /// `-` is standard input.
    pub fn new(path: &Path) -> Self {
        let (name, origin) = if path == "-" {
            ("stdin".into(), Origin::Stdin)
        } else {
            (path.display().to_string(), Origin::File(path.into()))
        };
        let label = match path.file_name() {
            _ if path.is_dir() => ".htaccess".into(),
            Some(file) if path != "-" && path.is_file() => file.to_string_lossy(),
            _ => "stdin".into(),
        };
        Self::of(name, &label, origin)
    }

    /// Files of one name, from different folders, get different rulesets.
    pub fn all(paths: &[PathBuf]) -> Vec<Self> {
        let mut inputs: Vec<_> = paths.iter().map(|path| Self::new(path)).collect();
        let mut counts = std::collections::HashMap::<String, u32>::new();
        for input in &mut inputs {
            let count = counts.entry(input.label.clone()).or_default();
            *count += 1;
            if *count > 1 {
                input.label = format!("{count}.{}", input.label);
            }
        }
        inputs
    }

    pub fn in_memory(name: &str, bytes: Vec<u8>) -> Self {
        Self::of(name.into(), name, Origin::Memory(bytes))
    }

    /// For a file whose own name means nothing.
    pub fn named(self, name: &str) -> Self {
        Self::of(name.into(), name, self.origin)
    }

    fn of(name: String, label: &str, origin: Origin) -> Self {
        // It stands in the comment of a regular expression.
        let label = label
            .chars()
            .take(100)
            .map(|it| if it.is_control() || "()\\".contains(it) { '_' } else { it });
        Self { name, label: label.collect(), origin, read_bytes: 0.into(), parts: Mutex::default() }
    }

    pub(crate) fn folder(&self) -> Option<&Path> {
        match &self.origin {
            Origin::File(path) if path.is_dir() => Some(path),
            _ => None,
        }
    }

    pub(crate) fn is_pipe(&self) -> bool {
        !matches!(self.origin, Origin::Memory(_)) && self.mappable().is_none()
    }

    fn parts(&self) -> std::sync::MutexGuard<'_, Vec<(u64, String)>> {
        self.parts.lock().expect("no holder panics")
    }

    pub(crate) fn forget_parts(&self) {
        self.parts().clear();
    }

    /// `offset` is higher than that of every earlier part.
    pub(crate) fn name_part(&self, offset: u64, name: String) {
        self.parts().push((offset, name));
    }

    /// Gives the number from which a further file's lines are counted.
    pub(crate) fn add_part(&self, name: String) -> io::Result<u64> {
        let count = self.parts().len();
        if count >= PARTS_MAX {
            return Err(io::Error::other(format!("a configuration may have {PARTS_MAX} files")));
        }
        let offset = FIRST_PART + count as u64 * LINES_PER_PART;
        self.name_part(offset, name);
        Ok(offset)
    }

    /// The file or the sheet, and the line in it, that a reader's number stands for.
    pub fn place(&self, number: u64) -> (String, u64) {
        let parts = self.parts();
        match parts[..parts.partition_point(|(offset, _)| *offset < number)].last() {
            Some((offset, name)) => (name.clone(), number - offset),
            None => (self.name.clone(), number),
        }
    }

    /// A line as a message about the line `from` calls it.
    pub(crate) fn describe(&self, number: u64, from: u64) -> String {
        match self.place(number) {
            (file, line) if file == self.place(from).0 => format!("line {line}"),
            (file, line) => format!("{file}, line {line}"),
        }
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
