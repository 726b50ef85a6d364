//! Getting files ready for import: all of them are checked before the first link is sent.

use crate::{
    Built, Error, Input, Observer, Options,
    build::{Origin, Sifter},
    export,
};
use std::{
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write},
    path::Path,
};

/// The good rows, on disk as JSON Lines.
pub struct Staged {
    pub built: Built,
    spool: BufReader<File>,
    /// Sorted.
    dropped: Vec<Origin>,
}

#[derive(Default)]
pub struct Batch {
    pub lines: Vec<u8>,
    /// Where each line came from.
    pub origins: Vec<Origin>,
}

/// Temporary files go in `scratch`.
pub fn stage(
    inputs: &[Input],
    scratch: &Path,
    options: &Options,
    skip_bad: bool,
    observer: &dyn Observer,
) -> Result<Staged, Error> {
    let unwritable = |cause: io::Error| Error::Write {
        file: format!("a temporary file in {}", scratch.display()),
        cause: cause.into(),
    };
    let mut spool =
        BufWriter::with_capacity(1 << 20, tempfile::tempfile_in(scratch).map_err(unwritable)?);
    let (mut line, mut spooled, dropped) = (Vec::new(), Ok(()), std::sync::Mutex::new(Vec::new()));
    let on_link = |origin: Origin, link: &_| {
        line.clear();
        line.extend_from_slice(&origin.0.to_le_bytes());
        export::Format::Jsonl.write(link, &mut line);
        if spooled.is_ok() {
            spooled = spool.write_all(&line);
        }
    };
    let on_dropped = |origin| dropped.lock().expect("no holder panics").push(origin);
    // The snapshot is thrown away: building it finds the duplicates in bounded memory.
    let (built, _) = Sifter { inputs, options, skip_bad, observer }.run(
        &scratch.join("staged"),
        on_link,
        on_dropped,
    )?;
    let mut spool = spooled.and_then(|()| Ok(spool.into_inner()?)).map_err(unwritable)?;
    spool.rewind().map_err(unwritable)?;
    let mut dropped = dropped.into_inner().expect("no holder panics");
    dropped.sort_unstable();
    Ok(Staged { built, spool: BufReader::with_capacity(1 << 20, spool), dropped })
}

impl Staged {
    /// The next links, in the files' order. `None` after the last.
    pub fn next_batch(&mut self, links_max: usize, bytes_max: usize) -> io::Result<Option<Batch>> {
        let mut batch = Batch::default();
        while batch.origins.len() < links_max
            && batch.lines.len() < bytes_max
            && !self.spool.fill_buf()?.is_empty()
        {
            let mut origin = [0; 8];
            self.spool.read_exact(&mut origin)?;
            let origin = Origin(u64::from_le_bytes(origin));
            if self.dropped.binary_search(&origin).is_ok() {
                self.spool.skip_until(b'\n')?;
            } else {
                self.spool.read_until(b'\n', &mut batch.lines)?;
                batch.origins.push(origin);
            }
        }
        Ok(Some(batch).filter(|batch| !batch.origins.is_empty()))
    }
}
