//! CSV and TSV, with a header or none.

use super::{
    Format, Sample,
    cells::Cells,
    is_blank_or_comment,
    layout::{self, Layout},
};
use crate::{
    Options,
    lines::{LINE_BYTES_MAX, Lines},
    read::Sink,
    source::after_web_scheme,
};
use std::io;

pub fn is_address(cell: &str) -> bool {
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
    sample.most(|line| {
        let mut cells = Cells::new(delimiter);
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
    let mut cells = Cells::new(delimiter);
    let layout = Layout::find(sample, &mut cells, asked, sink.options)?;
    sink.summary
        .notes
        .extend(layout.hosted.then(|| "its sources are taken to start with a host".into()));
    sink.summary.format = layout.dialect.unwrap_or(sink.summary.format);
    // A record whose quotes are still open, and its first line.
    let (mut open, mut open_line) = (String::new(), 0);
    while let Some((mut number, line)) = lines.next()?.filter(|_| !sink.stopped) {
        let complete = match line {
            _ if number <= layout.header_line => continue,
            Err(refusal) => {
                sink.link(number, Err(refusal));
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
                match layout.row(&cells) {
                    Ok(row) => sink.row(number, &row),
                    Err(refusal) => sink.link(number, Err(refusal)),
                }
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
