//! A workbook's zip archive, with limits on its list of files and on what they expand to.

use super::xml::{Xml, too_large};
use crate::expand;
use std::{
    cell::Cell,
    collections::HashMap,
    fs::File,
    io::{self, BufReader, Read, Seek, SeekFrom},
    rc::Rc,
};
use zip::ZipArchive;

const EXPANDED_BYTES_MAX: u64 = 1 << 30;
/// The list of files is held in memory. This is room for some 40,000.
const DIRECTORY_BYTES_MAX: u64 = 4 << 20;

/// One file in the archive.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Part(usize);

pub struct Package {
    archive: ZipArchive<Metered>,
    parts: HashMap<String, Part>,
    expanded_bytes_max: u64,
    expanded_bytes_left: u64,
}

impl Package {
    pub fn open(file: File) -> io::Result<Self> {
        let expanded_bytes_max = expand::bytes_max(file.metadata()?.len()).min(EXPANDED_BYTES_MAX);
        let bytes_left = Rc::new(Cell::new(DIRECTORY_BYTES_MAX));
        let metered = Metered { file: BufReader::new(file), bytes_left: bytes_left.clone() };
        let opened = ZipArchive::new(metered);
        if bytes_left.replace(u64::MAX) == 0 {
            return Err(io::Error::other("its list of files has over 4 MiB, or cannot be found"));
        }
        let archive = opened?;
        // The sizes that it declares allow a quick refusal. `Xml` holds it to them.
        if archive.decompressed_size().is_some_and(|bytes| bytes > expanded_bytes_max.into()) {
            return Err(too_large());
        }
        let names = archive.file_names_raw().map(|name| normalize(&String::from_utf8_lossy(name)));
        let parts = names.zip((0..).map(Part)).collect();
        Ok(Self { archive, parts, expanded_bytes_max, expanded_bytes_left: expanded_bytes_max })
    }

    pub fn expanded_bytes_max(&self) -> u64 {
        self.expanded_bytes_max
    }

    pub fn find(&self, path: &str) -> Option<Part> {
        self.parts.get(&normalize(path)).copied()
    }

    pub fn part(&mut self, Part(index): Part) -> io::Result<Xml<'_>> {
        let file = self.archive.by_index(index)?;
        let name = String::from_utf8_lossy(file.name_raw()).into_owned();
        Ok(Xml::new(name, Box::new(file), &mut self.expanded_bytes_left))
    }

    pub fn required_part(&mut self, path: &str) -> io::Result<Xml<'_>> {
        let missing = || io::Error::other(format!("{} is missing", carom_link::quoted(path)));
        self.part(self.find(path).ok_or_else(missing)?)
    }
}

/// Part names ignore case, and some writers use Windows' separator.
fn normalize(path: &str) -> String {
    path.replace('\\', "/").trim_start_matches('/').to_ascii_lowercase()
}

/// A file whose reads fail once an allowance is spent.
struct Metered {
    file: BufReader<File>,
    bytes_left: Rc<Cell<u64>>,
}

impl Read for Metered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.bytes_left.get() == 0 {
            return Err(io::ErrorKind::QuotaExceeded.into());
        }
        let bytes = self.file.read(buffer)?;
        self.bytes_left.update(|left| left.saturating_sub(bytes as u64));
        Ok(bytes)
    }
}

impl Seek for Metered {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.file.seek(position)
    }

    /// Unlike a seek, this keeps the buffer.
    fn stream_position(&mut self) -> io::Result<u64> {
        self.file.stream_position()
    }
}
