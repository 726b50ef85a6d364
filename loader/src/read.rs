//! Reading one input, in whatever format, as a stream of links.

use crate::{
    Error, Format, Input, Options, Summary, formats,
    sink::{Receiver, Sink},
    stream::peek,
};
use std::io;

/// Enough to tell the format, and to find a header under a few rows of title.
const SAMPLE_BYTES: u64 = 128 << 10;

pub fn read(input: &Input, options: &Options, receiver: Receiver<'_>) -> Result<Summary, Error> {
    read_stream(input, options, receiver)
        .map_err(|cause| Error::Read { file: input.name.clone(), cause })
}

fn read_stream(input: &Input, options: &Options, receiver: Receiver<'_>) -> io::Result<Summary> {
    input.forget_parts();
    let folder = input.folder().filter(|_| options.is_local);
    let stream = if folder.is_some() { Box::new(io::empty()) } else { input.open()? };
    let (start, stream) = peek(stream, SAMPLE_BYTES)?;
    let text = String::from_utf8_lossy(&start);
    let sample = formats::Sample::new(&text);
    let format = match (Format::by_magic(&start)?, options.format) {
        _ if folder.is_some() => Format::Htaccess,
        (Some(format), _) => format,
        (None, Some(Format::Json)) if sample.json_format() == Some(Format::Jsonl) => Format::Jsonl,
        (None, Some(asked)) => asked,
        // Columns that the user has named are a table's.
        (None, None) => sample.detect(&input.name).or_else(|error| {
            if options.columns.is_empty() { Err(error) } else { Ok(Format::Csv) }
        })?,
    };
    let mut sink = Sink::new(input, options, format, receiver);
    match folder {
        Some(folder) => formats::read_tree(folder, &mut sink)?,
        None => formats::read(input, stream, &start, &sample, &mut sink)?,
    }
    sink.finish()
}
