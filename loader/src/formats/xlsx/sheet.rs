//! A sheet's rows, one at a time. Empty rows and cells cost nothing.

use super::{
    workbook::Workbook,
    xml::{self, Node, Xml},
};
use crate::lines::{self, LINE_BYTES_MAX};
use carom_link::{Refusal, quoted};
use std::{collections::BTreeMap, io};

/// Columns further right are ignored.
const COLUMNS_MAX: u64 = 200;
/// Excel's own limit.
const ROWS_MAX: u64 = 1 << 20;

pub struct Row {
    pub number: u64,
    /// It is cut once it is too long for a line.
    pub csv: String,
}

impl Row {
    fn new(number: u64, cells: BTreeMap<u64, String>) -> Self {
        let mut csv = String::new();
        let mut previous = 1;
        for (column, text) in cells {
            csv.extend((previous..column).map(|_| ','));
            previous = column;
            // A line end in a cell must not pass unnoticed in a URL.
            let text = text.trim().replace('"', "\"\"").replace(['\n', '\r'], "\t");
            csv.extend(["\"", &text, "\""]);
            if csv.len() > LINE_BYTES_MAX {
                break;
            }
        }
        Self { number, csv }
    }

    pub fn line(&self) -> Result<&str, Refusal> {
        if self.csv.len() > LINE_BYTES_MAX {
            Err(lines::too_long(LINE_BYTES_MAX))
        } else {
            Ok(&self.csv)
        }
    }
}

/// Rows and columns count from 1.
#[derive(Clone, Copy, Default)]
struct Position {
    row: u64,
    column: u64,
}

impl Position {
    /// From a name such as `AB12`.
    fn parse(name: &str) -> Option<Self> {
        let (letters, digits) = name.split_at(name.find(|char: char| !char.is_ascii_alphabetic())?);
        let column = letters.bytes().try_fold(0, |column: u64, letter| {
            column.checked_mul(26)?.checked_add(u64::from(letter.to_ascii_uppercase() - b'A') + 1)
        })?;
        Some(Self { row: digits.parse().ok()?, column }).filter(|_| column > 0)
    }
}

pub struct Rows<'a> {
    xml: Xml<'a>,
    workbook: &'a Workbook,
    /// Of the whole workbook.
    text_bytes_left: &'a mut u64,
    /// Of the last cell. A cell that does not say where it is follows that one.
    position: Position,
    /// The cell that showed where the last row ended.
    ahead: Option<(Position, String)>,
    last_number: u64,
}

impl<'a> Rows<'a> {
    pub fn new(xml: Xml<'a>, workbook: &'a Workbook, text_bytes_left: &'a mut u64) -> Self {
        let position = Position::default();
        Self { xml, workbook, text_bytes_left, position, ahead: None, last_number: 0 }
    }

    /// The next row that is not empty.
    pub fn next(&mut self) -> io::Result<Option<Row>> {
        self.next_row()
            .map_err(|cause| io::Error::other(format!("row {}: {cause}", self.position.row.max(1))))
    }

    fn next_row(&mut self) -> io::Result<Option<Row>> {
        if self.ahead.is_none() {
            self.ahead = self.next_cell()?;
        }
        let Some(row) = self.ahead.as_ref().map(|(position, _)| position.row) else {
            return Ok(None);
        };
        let mut cells = BTreeMap::new();
        while let Some((position, text)) = self.ahead.take_if(|(position, _)| position.row == row) {
            cells.insert(position.column, text);
            self.ahead = self.next_cell()?;
        }
        // Line numbers have to rise, even in a sheet whose rows do not.
        self.last_number = row.max(self.last_number + 1);
        Ok(Some(Row::new(self.last_number, cells)))
    }

    /// The next cell that is not empty.
    fn next_cell(&mut self) -> io::Result<Option<(Position, String)>> {
        while let Some(node) = self.xml.next()? {
            let Node::Start(tag) = node else { continue };
            if tag.is("row") {
                let given = tag.attribute("r").and_then(|row| row.parse().ok());
                let row = given.unwrap_or(self.position.row.saturating_add(1));
                self.position = Position { row, column: 0 };
            }
            if !tag.is("c") {
                continue;
            }
            self.position = match tag.attribute("r") {
                Some(name) => Position::parse(&name).ok_or_else(|| invalid(&name, "a cell"))?,
                None => {
                    Position { column: self.position.column.saturating_add(1), ..self.position }
                }
            };
            if self.position.column > COLUMNS_MAX {
                continue;
            }
            let kind = tag.attribute("t");
            let style = tag.attribute("s").and_then(|style| style.parse().ok());
            let text = self.value(kind.as_deref(), style)?;
            if text.is_empty() {
                continue;
            }
            if self.position.row > ROWS_MAX {
                return Err(io::Error::other(format!("a sheet has at most {ROWS_MAX} rows")));
            }
            let left = self.text_bytes_left.checked_sub(text.len() as u64);
            *self.text_bytes_left = left.ok_or_else(xml::too_large)?;
            return Ok(Some((self.position, text)));
        }
        Ok(None)
    }

    /// Of the cell that has just started. A formula's value is the one that was saved with it.
    fn value(&mut self, kind: Option<&str>, style: Option<usize>) -> io::Result<String> {
        let depth = self.xml.depth();
        let mut inline = None;
        let mut stored = String::new();
        while let Some(node) = self.xml.next_within(depth)? {
            match node {
                Node::Start(tag) if tag.is("is") => inline = Some(self.xml.rich_text()?),
                Node::Start(tag) if tag.is("v") => stored = self.xml.text()?,
                _ => {}
            }
        }
        match inline {
            Some(text) => Ok(text),
            None => self.spell(stored.trim_ascii(), kind, style),
        }
    }

    fn spell(&self, stored: &str, kind: Option<&str>, style: Option<usize>) -> io::Result<String> {
        Ok(match kind {
            _ if stored.is_empty() => String::new(),
            Some("s") => {
                let index = stored.parse().unwrap_or(u64::MAX);
                let found = self.workbook.strings.get(index)?;
                let text = found.ok_or_else(|| invalid(stored, "the index of a shared string"))?;
                String::from_utf8(text).map_err(io::Error::other)?
            }
            Some("b") => (stored == "1" || stored.eq_ignore_ascii_case("true")).to_string(),
            // The control character gets an error such as #N/A refused as a code or a URL.
            Some("e") => format!("\u{1}{stored}"),
            None | Some("n") => match (stored.parse::<f64>(), style) {
                (Ok(number), Some(style)) => self.workbook.formats.spell(number, style),
                (Ok(number), None) => number.to_string(),
                (Err(_), _) => stored.into(),
            },
            Some(_) => xml::unescape(stored),
        })
    }
}

fn invalid(text: &str, what: &str) -> io::Error {
    io::Error::other(format!("{} is not {what}", quoted(text)))
}
