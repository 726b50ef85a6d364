//! CSV and TSV, with a header or none.

use super::{Sample, cells::Cells, is_blank_or_comment};
use crate::{
    Refusal,
    columns::{Columns, Field},
    error::quoted,
    lines::{LINE_BYTES_MAX, Lines},
    read::Sink,
    row::Row,
    source::after_web_scheme,
    spreadsheet,
};
use std::io;

fn is_address(cell: &str) -> bool {
    cell.starts_with('/') || after_web_scheme(cell).is_some()
}

/// The candidate that sets off the most addresses and known column names; the first on a tie.
pub fn delimiter(sample: &Sample<'_>, candidates: &[u8]) -> u8 {
    let score = |delimiter: u8| {
        let mut cells = Cells::new(delimiter);
        let line_score = |&(_, line): &(u64, &str)| {
            cells.split(line);
            match cells.get(1) {
                None => 0,
                Some(_) if header(&cells).is_some() => 1000,
                Some(_) => 1 + 10 * usize::from(cells.iter().skip(1).any(is_address)),
            }
        };
        sample.0.iter().map(line_score).sum::<usize>()
    };
    candidates.iter().rev().copied().max_by_key(|&delimiter| score(delimiter)).unwrap_or(b',')
}

fn header(cells: &Cells) -> Option<Columns> {
    let columns = (!cells.iter().any(is_address)).then(|| Columns::by_name(cells.iter()))?;
    columns.of(Field::Source).and(columns.of(Field::Destination)).map(|_| columns)
}

struct Layout {
    columns: Columns,
    /// The header's cells. A row with more has a stray delimiter.
    names: Vec<String>,
    /// The header's line, or 0.
    header_line: u64,
}

impl Layout {
    /// A header counts only ahead of the first link. What stands above it is a title.
    fn find(sample: &Sample<'_>, cells: &mut Cells) -> Self {
        for &(header_line, line) in &sample.0 {
            cells.split(line);
            if let Some(columns) = header(cells) {
                return Self {
                    columns,
                    names: cells.iter().map(Into::into).collect(),
                    header_line,
                };
            }
            if cells.iter().skip(1).any(is_address) {
                break;
            }
        }
        let columns = Columns::in_order(&[Field::Source, Field::Destination, Field::Status]);
        Self {
            columns,
            names: ["source", "destination", "status"].map(Into::into).into(),
            header_line: 0,
        }
    }

    fn row<'a>(&self, cells: &'a Cells) -> Result<Row<'a>, Refusal> {
        match cells.iter().skip(self.names.len()).find(|cell| !cell.is_empty()) {
            Some(extra) => {
                Err(Refusal::new(format!("the cell {} is beyond the last column", quoted(extra)))
                    .help("quote a cell that holds the delimiter, or name the column in a header"))
            }
            None => Ok(Row(self.columns.pick(|at| cells.get(at).map(spreadsheet::unguard)))),
        }
    }
}

pub fn read(
    delimiter: u8,
    sample: &Sample<'_>,
    lines: &mut Lines<'_>,
    sink: &mut Sink<'_>,
) -> io::Result<()> {
    let mut cells = Cells::new(delimiter);
    let layout = Layout::find(sample, &mut cells);
    // A record whose quotes are still open, and its first line.
    let (mut open, mut open_line) = (String::new(), 0);
    while let Some((mut number, line)) = lines.next()?.filter(|_| !sink.stopped) {
        let complete = match line {
            _ if number <= layout.header_line => continue,
            Err(refusal) => {
                sink.row(number, Err(refusal));
                continue;
            }
            Ok(line) if open.is_empty() && is_blank_or_comment(line) => continue,
            Ok(line) if open.is_empty() => {
                open_line = number;
                cells.split(line) || {
                    open.push_str(line);
                    false
                }
            }
            Ok(line) => {
                open.extend(["\n", line]);
                number = open_line;
                line.contains('"') && cells.split(&open)
            }
        };
        if complete {
            open.clear();
            // Joined files repeat their header.
            if cells.iter().any(|cell| !cell.is_empty()) && !cells.iter().eq(&layout.names) {
                sink.row(number, layout.row(&cells));
            }
        } else if open.len() > LINE_BYTES_MAX {
            break;
        }
    }
    if open.is_empty() || sink.stopped {
        return Ok(());
    }
    // Not a bad row to skip: where the following rows begin is unknown.
    Err(io::Error::other(format!("line {open_line} opens a quote that is not closed")))
}
