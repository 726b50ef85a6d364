//! The file formats, and the way from each to its reader.

mod apache;
mod caddy;
mod cells;
mod delimited;
mod detection;
mod document;
mod documentation;
mod firebase;
mod iis;
mod json;
mod layout;
mod map;
mod netlify;
mod nginx;
mod order;
mod regex;
mod rule_index;
mod shorteners;
mod snapshot;
mod vercel;
mod wordpress;
mod words;
mod xlsx;
mod yourls_sql;

pub use shorteners::shlink_rule;

pub(crate) use apache::read_tree;

use crate::{
    Format, Input, Options, configuration::File, lines::Lines, sink::Sink, spool, stream::Stream,
};
use carom_link::Refusal;
use carom_table::Snapshot;
use document::{Document, Node};
use std::io::{self, Read, Write};
use tempfile::NamedTempFile;
use vercel::Dialect;

/// Workbooks and snapshots are not read from start to end, so they are copied to disk first.
const COPIED_BYTES_MAX: u64 = 1 << 30;

/// The first lines of a file that are neither blank nor comments, with their numbers.
pub(crate) struct Sample<'a>(pub Vec<(u64, &'a str)>);

impl<'a> Sample<'a> {
    const LINES_MAX: usize = 1000;

    pub fn new(start: &'a str) -> Self {
        let ending = char::from(crate::lines::ending(start.as_bytes()));
        let lines = start
            .split(ending)
            .map(|line| line.trim_start_matches('\u{feff}').trim_end_matches('\r'));
        Self(
            (1..)
                .zip(lines)
                .filter(|(_, line)| !is_blank_or_comment(line))
                .take(Self::LINES_MAX)
                .collect(),
        )
    }

    fn any(&self, fits: impl Fn(&str) -> bool) -> bool {
        self.0.iter().any(|(_, line)| fits(line.trim()))
    }

    fn most(&self, mut fits: impl FnMut(&str) -> bool) -> bool {
        self.0.iter().filter(|(_, line)| fits(line.trim())).count() * 2 > self.0.len()
    }
}

fn is_blank_or_comment(line: &str) -> bool {
    line.trim_start().bytes().next().is_none_or(|first| first == b'#')
}

/// For the formats that have one entry a line. A refusal is reported at its line.
fn each_line(
    lines: &mut Lines<'_>,
    sink: &mut Sink<'_>,
    mut take: impl FnMut(u64, &str, &mut Sink<'_>) -> Result<(), Refusal>,
) -> io::Result<()> {
    while !sink.stopped
        && let Some((number, line)) = lines.next()?
    {
        let taken = match line {
            Ok(line) if is_blank_or_comment(line) => Ok(()),
            Ok(line) => take(number, line, sink),
            Err(refusal) => Err(refusal),
        };
        if let Err(refusal) = taken {
            sink.link(number, Err(refusal));
        }
    }
    Ok(())
}

/// `start` is how the stream begins.
pub(crate) fn read(
    input: &Input,
    stream: Stream<'_>,
    start: &[u8],
    sample: &Sample<'_>,
    sink: &mut Sink<'_>,
) -> io::Result<()> {
    let format = sink.summary.format;
    let mut lines = match format {
        Format::Json | Format::Jsonl
            if (format == Format::Json || sample.0.len() == 1)
                && let Some(format) = json::rules_format(&input.label, start) =>
        {
            sink.summary.format = format;
            return read(input, stream, start, sample, sink);
        }
        Format::Json => return json::read_document(stream, sink),
        Format::Vercel
        | Format::Next
        | Format::Firebase
        | Format::Wordpress
        | Format::Microsoft => {
            let file = File::main(stream, sink)?;
            read_rules(Document::new(&file).root()?, sink);
            return Ok(());
        }
        Format::Apache | Format::Htaccess | Format::Httpd => {
            return apache::read(&Rereadable::new(input, stream, start, sink.options)?, sink);
        }
        Format::Nginx => {
            return nginx::read(&Rereadable::new(input, stream, start, sink.options)?, sink);
        }
        Format::Caddy => return caddy::read(stream, sink),
        Format::Iis => return iis::read(stream, sink),
        Format::NetlifyToml => return netlify::read_toml(stream, sink),
        Format::YourlsSql => return yourls_sql::read(stream, sink),
        Format::Xlsx => return xlsx::read(copy_to_disk(stream, sink.options)?.into_file(), sink),
        Format::Snapshot => {
            return match input.mappable().map(Snapshot::map_sparingly) {
                None | Some(Err(carom_table::Error::NotSnapshot)) => {
                    let mapped =
                        Snapshot::map_sparingly(copy_to_disk(stream, sink.options)?.path());
                    snapshot::read(mapped, sink)
                }
                Some(mapped) => snapshot::read(mapped, sink),
            };
        }
        _ => Lines::new(stream, start),
    };
    match format {
        Format::Jsonl => json::read_lines(&mut lines, sink),
        Format::Netlify => netlify::read(&mut lines, sink),
        Format::Rediraffe => documentation::read_rediraffe(&mut lines, sink),
        Format::Map => map::read(&mut lines, sink),
        Format::Tsv => delimited::read(b'\t', None, sample, &mut lines, sink),
        _ => delimited::read(
            delimited::delimiter(sample, b",;|"),
            Some(format),
            sample,
            &mut lines,
            sink,
        ),
    }?;
    if lines.is_legacy() {
        sink.summary.notes.push("it is not UTF-8, and was read as Windows-1252".into());
    }
    Ok(())
}

fn read_rules(root: Node<'_>, sink: &mut Sink<'_>) {
    match sink.summary.format {
        Format::Vercel => vercel::read(root, Dialect::Vercel, sink),
        Format::Next => vercel::read(root, Dialect::Next, sink),
        Format::Firebase => firebase::read(root, sink),
        Format::Wordpress => wordpress::read(root, sink),
        _ => documentation::read_microsoft(root, sink),
    }
}

/// An input that is surveyed first, and then read in one of two ways.
struct Rereadable<'a> {
    input: &'a Input,
    /// Of a pipe, which can be read only once.
    copy: Option<NamedTempFile>,
    start: &'a [u8],
}

impl<'a> Rereadable<'a> {
    fn new(
        input: &'a Input,
        stream: Stream<'_>,
        start: &'a [u8],
        options: &Options,
    ) -> io::Result<Self> {
        let copy = if input.is_pipe() { Some(copy_to_disk(stream, options)?) } else { None };
        Ok(Self { input, copy, start })
    }

    fn open(&self) -> io::Result<Stream<'_>> {
        match &self.copy {
            Some(copy) => Ok(Box::new(copy.reopen()?)),
            None => self.input.open(),
        }
    }

    fn lines(&self) -> io::Result<Lines<'_>> {
        Ok(Lines::new(self.open()?, self.start))
    }
}

fn copy_to_disk(mut stream: Stream<'_>, options: &Options) -> io::Result<NamedTempFile> {
    let directory = options.scratch();
    let cannot_write = |cause| spool::cannot_write(&directory, cause);
    let mut copy = NamedTempFile::new_in(&directory).map_err(cannot_write)?;
    let mut chunk = Vec::new();
    let mut copied_bytes = 0;
    while stream.by_ref().take(1 << 20).read_to_end(&mut chunk)? > 0 {
        copied_bytes += chunk.len() as u64;
        if copied_bytes > COPIED_BYTES_MAX {
            return Err(io::Error::other(
                "a workbook, a snapshot that is piped or compressed, and a server's rules that are piped, can have at most 1 GiB",
            ));
        }
        copy.write_all(&chunk).map_err(cannot_write)?;
        chunk.clear();
    }
    Ok(copy)
}
