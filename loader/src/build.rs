//! From link files to a snapshot.

use crate::{Error, Input, Options, Problem, Refusal, Summary, error::quoted, read};
use carom_table::{
    Key, Record,
    snapshot::{Builder, Conflict},
};
use std::{
    path::Path,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

/// A build that has failed already stops after this many bad rows.
const PROBLEMS_SHOWN_MAX: u64 = 100;
/// An origin is an input's number above a line number.
const LINE_BITS: u32 = 40;

/// Hears from a build as it goes, from any thread.
pub trait Observer: Sync {
    fn problem(&self, problem: Problem);
    /// All input is read, and this share of the snapshot is written.
    fn written(&self, _share: f64) {}
}

pub struct Built {
    pub links: u64,
    pub bytes: u64,
    pub skipped: u64,
    /// Rows that said the same as an earlier one.
    pub repeated: u64,
    pub inputs: Vec<Summary>,
}

pub fn build(
    inputs: &[Input],
    output: &Path,
    options: &Options,
    skip_bad: bool,
    observer: &dyn Observer,
) -> Result<Built, Error> {
    let unwritable = |cause| Error::Write { file: output.display().to_string(), cause };
    let place = |origin: u64| {
        (&inputs[(origin >> LINE_BITS) as usize].name, origin & ((1 << LINE_BITS) - 1))
    };
    let (skipped, repeated) = (AtomicU64::new(0), AtomicU64::new(0));
    let report = |origin, refusal| {
        let wanted = skipped.fetch_add(1, Relaxed) < PROBLEMS_SHOWN_MAX || skip_bad;
        if wanted {
            let (file, line) = place(origin);
            observer.problem(Problem { file: file.clone(), line, refusal });
        }
        wanted
    };
    let mut builder = Builder::new(output).map_err(unwritable)?;
    let mut summaries = Vec::new();
    for (number, input) in (0..).zip(inputs) {
        summaries.push(read(input, options, &mut |line, link| match link {
            Ok(link) => {
                link.with_record(|record| builder.add(record, number << LINE_BITS | line));
                true
            }
            Err(refusal) => report(number << LINE_BITS | line, refusal),
        })?);
    }
    let on_conflict = |conflict: Conflict<'_>| {
        if conflict.kept == conflict.dropped {
            repeated.fetch_add(1, Relaxed);
            return;
        }
        let (file, line) = place(conflict.kept_origin);
        let other_file = if file == place(conflict.dropped_origin).0 {
            String::new()
        } else {
            format!("{file}, ")
        };
        report(
            conflict.dropped_origin,
            duplicate(&conflict.kept, &conflict.dropped, &format!("{other_file}line {line}")),
        );
    };
    let written =
        builder.finish("", on_conflict, |share| observer.written(share)).map_err(unwritable)?;
    let (links, bytes, skipped) = (written.links, written.bytes, skipped.into_inner());
    if skipped > 0 && !skip_bad {
        return Err(Error::BadRows);
    }
    written.publish().map_err(unwritable)?;
    Ok(Built { links, bytes, skipped, repeated: repeated.into_inner(), inputs: summaries })
}

fn duplicate(kept: &Record<'_>, dropped: &Record<'_>, kept_place: &str) -> Refusal {
    let (key, folded) = Key::from_bytes(kept.key).unfolded();
    let code = quoted(&key.to_string());
    let case = if folded { ", whatever its letter case," } else { "" };
    let does = match String::from_utf8_lossy(kept.destination) {
        _ if !kept.status.redirects() => format!("answers {}", kept.status.code()),
        destination if kept.destination == dropped.destination => {
            format!("points to {destination} with other settings")
        }
        destination => format!("points to {destination}"),
    };
    Refusal::new(format!("the code {code}{case} already {does} ({kept_place})"))
        .help("remove one of the two rows, or pass --skip-bad to keep the first")
}
