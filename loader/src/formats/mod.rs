//! The file formats, and telling them apart.

mod cells;
mod delimited;
mod json;
pub(crate) mod snapshot;

use crate::{lines::Lines, read::Sink};
use std::io;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Tsv,
    Csv,
    Jsonl,
    Snapshot,
}

impl Format {
    pub const NAMES: [(&str, Self); 4] = [
        ("tsv", Self::Tsv),
        ("csv", Self::Csv),
        ("jsonl", Self::Jsonl),
        ("snapshot", Self::Snapshot),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES.iter().find(|(_, format)| *format == self).map_or("", |(name, _)| name)
    }
}

/// The first lines of a file that are neither blank nor comments, with their numbers.
pub(crate) struct Sample<'a>(pub Vec<(u64, &'a str)>);

impl<'a> Sample<'a> {
    pub fn new(start: &'a str) -> Self {
        let ending = if start.contains('\n') { '\n' } else { '\r' };
        let lines = start
            .split(ending)
            .map(|line| line.trim_start_matches('\u{feff}').trim_end_matches('\r'));
        Self((1..).zip(lines).filter(|(_, line)| !is_blank_or_comment(line)).take(50).collect())
    }

    pub fn detect(&self) -> Format {
        match self.0.first().map(|(_, line)| line.trim_start()) {
            Some(first) if first.starts_with('{') => Format::Jsonl,
            _ if delimited::delimiter(self, b"\t,;|") == b'\t' => Format::Tsv,
            _ => Format::Csv,
        }
    }
}

fn is_blank_or_comment(line: &str) -> bool {
    line.trim_start().bytes().next().is_none_or(|first| first == b'#')
}

pub(crate) fn read(
    format: Format,
    sample: &Sample<'_>,
    lines: &mut Lines<'_>,
    sink: &mut Sink<'_>,
) -> io::Result<()> {
    match format {
        Format::Tsv => delimited::read(b'\t', sample, lines, sink),
        Format::Csv => delimited::read(delimited::delimiter(sample, b",;|"), sample, lines, sink),
        Format::Jsonl => json::read_lines(lines, sink),
        Format::Snapshot => Err(io::Error::other(carom_table::Error::NotSnapshot)),
    }
}
