//! CSV and TSV, with a header or none.

use super::{
    Sample,
    cells::Cells,
    is_blank_or_comment,
    layout::{self, Layout},
};
use crate::{
    Format, Options,
    columns::Tool,
    lines::{LINE_BYTES_MAX, Lines},
    sink::Sink,
    source::is_address,
};
use carom_link::Refusal;
use std::io;

/// The candidate that sets off the most addresses and known column names; the first on a tie.
pub fn delimiter(sample: &Sample<'_>, candidates: &[u8]) -> u8 {
    let score = |delimiter: u8| {
        let mut cells = Cells::new(delimiter);
        let line_score = |&(_, line): &(u64, &str)| {
            cells.split(line);
            match cells.get(1) {
                None => 0,
                Some(_) if layout::header(&cells, &[]).is_some() => 1000,
                Some(_) => 1 + 10 * usize::from(cells.iter().skip(1).any(is_address)),
            }
        };
        sample.0.iter().take(50).map(line_score).sum::<usize>()
    };
    candidates.iter().rev().copied().max_by_key(|&delimiter| score(delimiter)).unwrap_or(b',')
}

pub fn has_header(sample: &Sample<'_>, delimiter: u8) -> bool {
    layout::find_header(sample, &mut Cells::new(delimiter), &[]).is_some()
}

/// Whether most rows have an address in a cell of its own.
pub fn sets_off_addresses(sample: &Sample<'_>, delimiter: u8) -> bool {
    let is_whole_address =
        |cell: &str| is_address(cell) && !cell.contains(" /") && !cell.contains(" http");
    let mut cells = Cells::new(delimiter);
    sample.most(|line| {
        cells.split(line)
            && cells.get(1).is_some()
            && cells.iter().take(2).all(|cell| !is_address(cell) || is_whole_address(cell))
            && cells.iter().any(is_whole_address)
    })
}

pub fn holds_links(sample: &Sample<'_>, options: &Options) -> bool {
    layout::find_header(sample, &mut Cells::new(b','), &options.columns).is_some()
        || sets_off_addresses(sample, b',')
}

/// `asked` may name the tool whose headerless file it is.
pub fn read(
    delimiter: u8,
    asked: Option<Format>,
    sample: &Sample<'_>,
    lines: &mut Lines<'_>,
    sink: &mut Sink<'_>,
) -> io::Result<()> {
    let mut records = Records::new(delimiter, asked, sample, sink)?;
    while !sink.stopped
        && let Some((number, line)) = lines.next()?
    {
        records.take(number, line, sink)?;
    }
    if records.open.is_empty() || sink.stopped { Ok(()) } else { Err(records.unclosed()) }
}

/// Joins lines into records, and passes each on as a row.
pub struct Records {
    cells: Cells,
    layout: Layout,
    /// A record whose quotes are still open.
    open: String,
    /// The line on which the latest record starts.
    first_line: u64,
}

impl Records {
    pub fn new(
        delimiter: u8,
        asked: Option<Format>,
        sample: &Sample<'_>,
        sink: &mut Sink<'_>,
    ) -> io::Result<Self> {
        let mut cells = Cells::new(delimiter);
        let layout = Layout::find(sample, &mut cells, asked, sink.options)?;
        sink.note_unread(&layout.columns);
        sink.summary.columns = layout.columns.describe(&layout.names);
        if let Some(help) = layout.columns.tool.and_then(Tool::way_to_restrictions) {
            let cause = "this export has no column for passwords, limits, dates or targeting, so its links get none";
            sink.link(layout.header_line, Err(Refusal::warning(cause).help(help)));
        }
        if layout.hosted {
            sink.summary.notes.push("its sources are taken to start with a host".into());
        }
        sink.summary.format = layout.dialect.unwrap_or(sink.summary.format);
        Ok(Self { cells, layout, open: String::new(), first_line: 0 })
    }

    pub fn take(
        &mut self,
        number: u64,
        line: Result<&str, Refusal>,
        sink: &mut Sink<'_>,
    ) -> io::Result<()> {
        match line {
            _ if number <= self.layout.header_line || sink.stopped => {}
            Err(refusal) => sink.link(number, Err(refusal)),
            Ok(line) if !self.open.is_empty() => return self.resume(line, sink),
            Ok(line) if is_blank_or_comment(line) => {}
            Ok(line) => {
                self.first_line = number;
                if self.cells.split(line) {
                    self.emit(sink);
                } else {
                    self.open.push_str(line);
                }
            }
        }
        Ok(())
    }

    /// Takes a line that starts inside quotes.
    fn resume(&mut self, line: &str, sink: &mut Sink<'_>) -> io::Result<()> {
        self.open.extend(["\n", line]);
        // The line alone shows whether the record ends. Splitting all of the record for each of
        // its lines would take quadratic time.
        let ends = line.contains('"') && self.cells.split(&format!("\"{line}"));
        if ends && self.cells.split(&self.open) {
            self.open.clear();
            self.emit(sink);
        }
        if self.open.len() > LINE_BYTES_MAX { Err(self.unclosed()) } else { Ok(()) }
    }

    fn emit(&self, sink: &mut Sink<'_>) {
        // Joined files repeat their header.
        if self.cells.iter().all(str::is_empty) || self.cells.iter().eq(&self.layout.names) {
            return;
        }
        match self.layout.row(&self.cells) {
            Ok(row) => sink.row(self.first_line, &row),
            Err(refusal) => sink.link(self.first_line, Err(refusal)),
        }
    }

    /// This is no bad row to skip, since it is unknown where the following rows begin.
    fn unclosed(&self) -> io::Error {
        io::Error::other(format!("line {} opens a quote that is not closed", self.first_line))
    }
}
