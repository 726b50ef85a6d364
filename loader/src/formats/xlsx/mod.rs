//! Excel workbooks. Each row of a sheet is turned into a line of CSV, and read as that.
//!
//! A workbook is a zip archive of XML parts. Libraries for it hold its strings, and any one piece
//! of XML, in memory at whatever size they have, so the parts are streamed here.

mod numbers;
mod package;
mod sheet;
mod workbook;
mod xml;

use super::{Sample, delimited};
use crate::sink::Sink;
use package::Package;
use sheet::Rows;
use std::{collections::HashSet, fs::File, io};
use workbook::Workbook;

/// Rows of the second sheet with links count from 2,000,001, and so on.
const LINES_PER_SHEET: u64 = 2_000_000;
/// How much of a sheet is held to find its layout.
const SAMPLE_BYTES_MAX: usize = 4 << 20;

/// Reads every sheet that has links.
pub fn read(file: File, sink: &mut Sink<'_>) -> io::Result<()> {
    let mut package = Package::open(file).map_err(not_a_workbook)?;
    let workbook = Workbook::read(&mut package, sink.options).map_err(not_a_workbook)?;
    // A shared string costs its length in every cell that names it.
    let mut text_bytes_left = package.expanded_bytes_max();
    let mut parts_read = HashSet::new();
    let mut repeats = 0;
    for sheet in &workbook.sheets {
        let Some(part) = sheet.part else { continue };
        if !parts_read.insert(part) {
            repeats += 1;
            continue;
        }
        let rows = Rows::new(package.part(part)?, &workbook, &mut text_bytes_left);
        read_sheet(rows, &sheet.quoted_name, workbook.sheets.len() == 1, sink).map_err(
            |cause| io::Error::other(format!("the sheet {}: {cause}", sheet.quoted_name)),
        )?;
        if sink.stopped {
            break;
        }
    }
    if repeats > 0 {
        let note = format!("{repeats} of the sheets only name another one's cells again");
        sink.summary.notes.push(note);
    }
    Ok(())
}

fn not_a_workbook(cause: io::Error) -> io::Error {
    io::Error::other(format!("it is a zip archive, but no readable XLSX workbook: {cause}"))
}

fn read_sheet(
    mut rows: Rows<'_>,
    name: &str,
    is_only_sheet: bool,
    sink: &mut Sink<'_>,
) -> io::Result<()> {
    let mut head = Vec::new();
    let mut head_bytes = 0;
    while head.len() < Sample::LINES_MAX
        && head_bytes < SAMPLE_BYTES_MAX
        && let Some(row) = rows.next()?
    {
        head_bytes += row.csv.len();
        head.push(row);
    }
    if head.is_empty() {
        return Ok(());
    }
    let sample = Sample(head.iter().map(|row| (row.number, &*row.csv)).collect());
    if !is_only_sheet && !delimited::holds_links(&sample, sink.options) {
        sink.summary.notes.push(format!("the sheet {name} shows no links, and was not read"));
        return Ok(());
    }
    if sink.line_offset > 0 {
        sink.input.name_part(sink.line_offset, format!("{}, sheet {name}", sink.input.name));
    }
    let mut records = delimited::Records::new(b',', None, &sample, sink)?;
    for row in &head {
        records.take(row.number, row.line(), sink)?;
    }
    while !sink.stopped
        && let Some(row) = rows.next()?
    {
        records.take(row.number, row.line(), sink)?;
    }
    sink.line_offset += LINES_PER_SHEET;
    Ok(())
}
