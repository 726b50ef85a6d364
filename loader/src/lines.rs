//! Numbered lines of bounded length, from UTF-8 or Windows-1252 with any line ending.

use crate::stream::Stream;
use carom_link::Refusal;
use encoding_rs::Encoding;
use std::io::{self, BufRead, BufReader, Read};

pub const LINE_BYTES_MAX: usize = 64 << 10;
/// A line this long is no mistake in a link file, and might never end.
const HOPELESS_LINE_BYTES: u64 = 64 << 20;

pub fn too_long(bytes_max: usize) -> Refusal {
    Refusal::new(format!("the line is too long: over {bytes_max} bytes"))
}

/// What ends the lines of a file that starts like this. Where that is CR, as in Excel for Mac's
/// CSV, a cell can still hold an LF.
pub fn ending(start: &[u8]) -> u8 {
    let count = |byte| memchr::memchr_iter(byte, start).count();
    let first = memchr::memchr2(b'\r', b'\n', start).map(|at| start[at]);
    let is_cr = first == Some(b'\r')
        && memchr::memmem::find(start, b"\r\n").is_none()
        && count(b'\r') > count(b'\n');
    if is_cr { b'\r' } else { b'\n' }
}

/// A line's length without the CR of its CRLF. DOS ends a file with ^Z, which counts as an empty line.
fn content_bytes(line: &[u8]) -> usize {
    match line.strip_suffix(b"\r").unwrap_or(line) {
        b"\x1a" => 0,
        content => content.len(),
    }
}

pub struct Lines<'a> {
    reader: BufReader<Stream<'a>>,
    ending: u8,
    /// The first line that is not ASCII settles it.
    utf8: Option<bool>,
    /// Whole lines that are all ASCII. Checking them at once is several times as fast as one by one.
    ascii: String,
    /// Where the next of those starts.
    ascii_at: usize,
    bytes: Vec<u8>,
    recoded: String,
    number: u64,
    pub bytes_max: usize,
}

impl<'a> Lines<'a> {
    /// `start` is how the stream begins.
    pub fn new(stream: Stream<'a>, start: &[u8]) -> Self {
        Self::with_capacity(stream, start, 256 << 10)
    }

    pub fn with_capacity(stream: Stream<'a>, start: &[u8], buffer_bytes: usize) -> Self {
        let ending = ending(start);
        let reader = BufReader::with_capacity(buffer_bytes.max(1), stream);
        Self {
            reader,
            ending,
            utf8: None,
            ascii: String::new(),
            ascii_at: 0,
            bytes: Vec::new(),
            recoded: String::new(),
            number: 0,
            bytes_max: LINE_BYTES_MAX,
        }
    }

    pub fn is_legacy(&self) -> bool {
        self.utf8 == Some(false)
    }

    pub fn next(&mut self) -> io::Result<Option<(u64, Result<&str, Refusal>)>> {
        if self.ascii_at == self.ascii.len() {
            self.read_ascii()?;
        }
        let rest = &self.ascii[self.ascii_at..];
        let Some(bytes) = memchr::memchr(self.ending, rest.as_bytes()) else {
            return self.read_one();
        };
        let line = &self.ascii[self.ascii_at..][..bytes];
        self.ascii_at += bytes + 1;
        self.number += 1;
        if bytes > self.bytes_max {
            return Ok(Some((self.number, Err(too_long(self.bytes_max)))));
        }
        Ok(Some((self.number, Ok(&line[..content_bytes(line.as_bytes())]))))
    }

    /// Takes the buffer's lines up to the first that is not ASCII or not whole.
    fn read_ascii(&mut self) -> io::Result<()> {
        let buffered = match self.reader.fill_buf() {
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => &[],
            buffered => buffered?,
        };
        let ascii = &buffered[..Encoding::ascii_valid_up_to(buffered)];
        let bytes = memchr::memrchr(self.ending, ascii).map_or(0, |last| last + 1);
        self.ascii.clear();
        self.ascii.push_str(str::from_utf8(&ascii[..bytes]).expect("ASCII is UTF-8"));
        self.ascii_at = 0;
        self.reader.consume(bytes);
        Ok(())
    }

    fn read_one(&mut self) -> io::Result<Option<(u64, Result<&str, Refusal>)>> {
        self.bytes.clear();
        let read = self
            .reader
            .by_ref()
            .take(self.bytes_max as u64 + 1)
            .read_until(self.ending, &mut self.bytes)?;
        if read == 0 {
            return Ok(None);
        }
        self.number += 1;
        if self.bytes.pop_if(|last| *last == self.ending).is_none() && read > self.bytes_max {
            let skipped_bytes =
                self.reader.by_ref().take(HOPELESS_LINE_BYTES).skip_until(self.ending)?;
            if skipped_bytes as u64 == HOPELESS_LINE_BYTES {
                return Err(io::Error::other(format!(
                    "line {} is too long: over {} bytes, with no end in sight",
                    self.number, self.bytes_max
                )));
            }
            return Ok(Some((self.number, Err(too_long(self.bytes_max)))));
        }
        Ok(Some((self.number, self.text())))
    }

    fn text(&mut self) -> Result<&str, Refusal> {
        // Joined files have a byte order mark in the middle.
        let line = self.bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&self.bytes);
        let line = &line[..content_bytes(line)];
        let decoded = str::from_utf8(line);
        if line.is_ascii() {
            return decoded.map_err(Refusal::new);
        }
        match (decoded, *self.utf8.get_or_insert(decoded.is_ok())) {
            (Ok(text), true) => Ok(text),
            (Err(_), false) => {
                self.recoded =
                    encoding_rs::WINDOWS_1252.decode_without_bom_handling(line).0.into_owned();
                Ok(&self.recoded)
            }
            _ => Err(Refusal::new("the file mixes UTF-8 with another encoding")
                .help("save all of it as UTF-8")),
        }
    }
}

#[test]
fn lines_are_the_same_wherever_the_buffer_ends() {
    let file = "one\r\n\ntwo é\n\u{feff}3\r\n12345678\n123456789\n\x1a\r\nlast";
    let expected = [
        Some("one"),
        Some(""),
        Some("two é"),
        Some("3"),
        Some("12345678"),
        None,
        Some(""),
        Some("last"),
    ];
    for buffer_bytes in 1..=file.len() {
        let mut lines = Lines::with_capacity(Box::new(file.as_bytes()), b"", buffer_bytes);
        lines.bytes_max = 8;
        for numbered in (1..).zip(expected) {
            let (number, line) = lines.next().unwrap().unwrap();
            assert_eq!((number, line.ok()), numbered, "{buffer_bytes}");
        }
        assert!(lines.next().unwrap().is_none());
    }
}
