//! Splitting one delimited record into cells.

use crate::values::trim;
use csv_core::ReadFieldResult;
use std::ops::Range;

/// Lines are split already, so the parser gets a terminator that no UTF-8 holds.
const TERMINATOR: u8 = 0xff;

/// Keeps its buffers from record to record.
pub struct Cells {
    delimiter: u8,
    quoted: csv_core::Reader,
    text: String,
    cells: Vec<Range<usize>>,
}

impl Cells {
    pub fn new(delimiter: u8) -> Self {
        let quoted = csv_core::ReaderBuilder::new()
            .delimiter(delimiter)
            .terminator(csv_core::Terminator::Any(TERMINATOR))
            .build();
        Self { delimiter, quoted, text: String::new(), cells: Vec::new() }
    }

    /// False if the record ends inside quotes, and so goes on in the next line.
    pub fn split(&mut self, record: &str) -> bool {
        self.text.clear();
        self.cells.clear();
        if memchr::memchr(b'"', record.as_bytes()).is_some() {
            return self.split_quoted(record);
        }
        self.text.push_str(record);
        let mut start = 0;
        for end in memchr::memchr_iter(self.delimiter, record.as_bytes()).chain([record.len()]) {
            self.cells.push(start..end);
            start = end + 1;
        }
        true
    }

    fn split_quoted(&mut self, record: &str) -> bool {
        self.quoted.reset();
        let terminated = [record.as_bytes(), &[TERMINATOR]].concat();
        let mut rest = &terminated[..];
        let mut cell = vec![0; terminated.len()];
        loop {
            // People put a space after a comma, and then the quote would not open the cell.
            let spaces = rest.iter().take_while(|&&byte| byte == b' ').count();
            rest = &rest[spaces..];
            let (result, read, written) = self.quoted.read_field(rest, &mut cell);
            let ReadFieldResult::Field { record_end } = result else { return false };
            let start = self.text.len();
            self.text.push_str(&String::from_utf8_lossy(&cell[..written]));
            self.cells.push(start..self.text.len());
            rest = &rest[read..];
            if record_end {
                return true;
            }
        }
    }

    pub fn get(&self, at: usize) -> Option<&str> {
        self.cells.get(at).map(|range| &self.text[range.clone()])
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// Trimmed.
    pub fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        self.cells.iter().map(|range| trim(&self.text[range.clone()]))
    }
}
