//! Excel workbooks. A sheet is turned into CSV, row for row, and read as that.

use super::{Sample, delimited};
use crate::{expand, lines::Lines, read::Sink};
use calamine::{DataRef, Reader, Xlsx};
use std::io::{self, Cursor, Read};

/// A workbook's text is held in memory.
const EXPANDED_BYTES_MAX: u64 = 1 << 30;
const COLUMNS_MAX: u32 = 200;
const ROWS_MAX: u32 = 1 << 20;

/// Reads every sheet that has links. Rows of the second count from 2,000,001, and so on.
pub fn read(file: &[u8], sink: &mut Sink<'_>) -> io::Result<()> {
    let unreadable = |cause: &dyn std::fmt::Display| {
        io::Error::other(format!("it is a zip archive, but no readable XLSX workbook: {cause}"))
    };
    let mut left = expand::bytes_max(file.len() as u64).min(EXPANDED_BYTES_MAX);
    let mut archive =
        zip::ZipArchive::new(Cursor::new(file)).map_err(|cause| unreadable(&cause))?;
    for at in 0..archive.len() {
        let entry = archive.by_index(at).map_err(|cause| unreadable(&cause))?;
        left = left
            .checked_sub(io::copy(&mut entry.take(left + 1), &mut io::sink())?)
            .ok_or_else(expand::too_large)?;
    }
    let mut workbook = Xlsx::new(Cursor::new(file)).map_err(|cause| unreadable(&cause))?;
    let (sheets, mut first_row) = (workbook.sheet_names(), 0);
    for name in &sheets {
        let text = as_csv(
            &mut workbook,
            name,
            expand::bytes_max(file.len() as u64).min(EXPANDED_BYTES_MAX),
        )?;
        let sample = Sample::new(&text);
        if sheets.len() > 1 && !delimited::holds_links(&sample, sink.options) {
            sink.summary.notes.extend(
                (!text.is_empty())
                    .then(|| format!("the sheet {name:?} shows no links, and was not read")),
            );
            continue;
        }
        sink.summary.notes.extend(
            (first_row > 0)
                .then(|| format!("row 1 of the sheet {name:?} is called line {}", first_row + 1)),
        );
        sink.line_offset = first_row;
        delimited::read(
            b',',
            None,
            &sample,
            &mut Lines::new(Box::new(text.as_bytes()), b"\n"),
            sink,
        )?;
        first_row += 2_000_000;
    }
    Ok(())
}

fn as_csv(workbook: &mut Xlsx<Cursor<&[u8]>>, sheet: &str, bytes_max: u64) -> io::Result<String> {
    // A sheet that is a chart has no cells.
    let Ok(mut cells) = workbook.worksheet_cells_reader(sheet) else { return Ok(String::new()) };
    let (mut text, mut row, mut column) = (String::new(), 0, 0);
    while let Some(cell) = cells.next_cell().map_err(io::Error::other)? {
        let (value, (its_row, its_column)) = (spell(cell.get_value()), cell.get_position());
        if value.is_empty() || its_column >= COLUMNS_MAX {
            continue;
        }
        if its_row >= ROWS_MAX || text.len() as u64 > bytes_max {
            return Err(expand::too_large());
        }
        if its_row > row {
            text.extend((row..its_row).map(|_| '\n'));
            (row, column) = (its_row, 0);
        }
        text.extend((column..its_column).map(|_| ','));
        column = its_column;
        // A line end must not move the rows after it, nor pass unnoticed in a URL.
        text.extend(["\"", &value.trim().replace('"', "\"\"").replace(['\n', '\r'], "\t"), "\""]);
    }
    Ok(text)
}

fn spell(value: &DataRef<'_>) -> String {
    match value {
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(truth) => truth.to_string(),
        DataRef::SharedString(text) => (*text).into(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}")
        }
        DataRef::Error(error) => format!("\u{1}{error}"),
        DataRef::Empty => String::new(),
    }
}
