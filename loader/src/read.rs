//! Reading one input, in whatever format, as a stream of links.

use crate::{
    Error, Format, Input, Link, Refusal, dates, destination::Policy, formats, input::peek,
    lines::Lines, row::Row,
};
use carom_table::{Snapshot, Status};
use std::{
    collections::BTreeMap,
    io::{self, Read},
};

/// Enough to tell the format, and to find a header under a few rows of title.
const SAMPLE_BYTES: u64 = 128 << 10;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Detected from the content, if `None`.
    pub format: Option<Format>,
    pub policy: Policy,
    pub date_order: Option<dates::Order>,
    /// These four apply to the rows that do not say.
    pub status: Option<Status>,
    pub domain: Option<String>,
    pub ignore_case: bool,
    pub forward_query: bool,
}

/// How an input was read.
#[derive(Clone, Debug)]
pub struct Summary {
    pub file: String,
    pub format: Format,
    pub links: u64,
    /// How many rows gave no status, by the status that they got.
    pub default_statuses: BTreeMap<u16, u64>,
    /// What was assumed or passed over.
    pub notes: Vec<String>,
}

/// Gets each link or refusal with its line, and says whether to go on.
pub type Receiver<'a> = &'a mut dyn FnMut(u64, Result<Link, Refusal>) -> bool;

/// Where a format puts what it finds.
pub(crate) struct Sink<'a> {
    pub options: &'a Options,
    pub summary: Summary,
    receiver: Receiver<'a>,
    pub stopped: bool,
}

impl Sink<'_> {
    pub fn row(&mut self, line: u64, row: Result<Row<'_>, Refusal>) {
        let link = row.and_then(|row| row.link(self.options)).map(|(link, defaulted)| {
            if defaulted {
                *self.summary.default_statuses.entry(link.status.code()).or_default() += 1;
            }
            link
        });
        self.link(line, link);
    }

    pub fn link(&mut self, line: u64, link: Result<Link, Refusal>) {
        self.summary.links += u64::from(link.is_ok());
        self.stopped = self.stopped || !(self.receiver)(line, link);
    }
}

pub fn read(input: &Input, options: &Options, receiver: Receiver<'_>) -> Result<Summary, Error> {
    read_stream(input, options, receiver)
        .map_err(|cause| Error::Read { file: input.name.clone(), cause })
}

fn read_stream(input: &Input, options: &Options, receiver: Receiver<'_>) -> io::Result<Summary> {
    let (start, mut stream) = peek(input.open()?, SAMPLE_BYTES)?;
    let text = String::from_utf8_lossy(&start);
    let sample = formats::Sample::new(&text);
    let is_snapshot = start.starts_with(&carom_table::snapshot::MAGIC);
    let format = if is_snapshot {
        Format::Snapshot
    } else {
        options.format.unwrap_or_else(|| sample.detect())
    };
    let summary = Summary {
        file: input.name.clone(),
        format,
        links: 0,
        default_statuses: BTreeMap::new(),
        notes: Vec::new(),
    };
    let mut sink = Sink { options, summary, receiver, stopped: false };
    if is_snapshot {
        match input.mappable() {
            Some(path) => formats::snapshot::read(Snapshot::map(path), &mut sink)?,
            None => {
                let mut bytes = Vec::new();
                stream.read_to_end(&mut bytes)?;
                formats::snapshot::read(Snapshot::open(bytes), &mut sink)?;
            }
        }
        return Ok(sink.summary);
    }
    let mut lines = Lines::new(stream, &start);
    formats::read(format, &sample, &mut lines, &mut sink)?;
    if lines.is_legacy() {
        sink.summary.notes.push("it is not UTF-8, and was read as Windows-1252".into());
    }
    Ok(sink.summary)
}
