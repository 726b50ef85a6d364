//! From link files to a snapshot.

use crate::{Error, Format, Input, Options, Problem, Summary, read};
use carom_link::{DomainSettings, Key, Link, Refusal, quoted};
use carom_table::{
    Record,
    snapshot::{Builder, Conflict, Written},
};
use std::{
    path::Path,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

/// A build that has failed already stops after this many bad rows.
const PROBLEMS_SHOWN_MAX: u64 = 100;
const LINE_BITS: u32 = 40;

/// Where a link came from: an input's number above a line number.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin(pub(crate) u64);

impl Origin {
    pub fn problem(self, inputs: &[Input], refusal: Refusal) -> Problem {
        let (file, line) = self.place(inputs);
        Problem { file, line, refusal }
    }

    /// Its file and its line.
    pub fn place(self, inputs: &[Input]) -> (String, u64) {
        inputs[self.input()].place(self.line())
    }

    fn input(self) -> usize {
        (self.0 >> LINE_BITS) as usize
    }

    /// As its input numbers the lines of all its files and sheets.
    fn line(self) -> u64 {
        self.0 & ((1 << LINE_BITS) - 1)
    }

    /// What a message about the row `from` calls this one.
    fn describe(self, from: Self, inputs: &[Input]) -> String {
        if self.input() == from.input() {
            return inputs[self.input()].describe(self.line(), from.line());
        }
        let (file, line) = self.place(inputs);
        format!("{file}, line {line}")
    }
}

/// Hears from a build as it goes, from any thread.
pub trait Observer: Sync {
    fn problem(&self, problem: Problem);
    /// A row says the same as an earlier one.
    fn repeated(&self, _warning: Problem) {}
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
    settings: &DomainSettings,
    skip_bad: bool,
    observer: &dyn Observer,
) -> Result<Built, Error> {
    let sifter = Sifter { inputs, options, settings, skip_bad, observer };
    let (built, written) = sifter.run(output, |_, link| for_lone_engine(link), |_, _| {})?;
    written
        .publish()
        .map_err(|cause| Error::Write { file: output.display().to_string(), cause })?;
    Ok(built)
}

fn for_lone_engine(link: &Link) -> Result<(), Refusal> {
    if link.extras.max_clicks.is_none() {
        return Ok(());
    }
    Err(Refusal::new("only control can count clicks, and a snapshot's engine runs without it")
        .at("max_clicks")
        .help("remove the limit, or give the file to control with `carom import`"))
}

/// Reads all inputs, and sets the bad and the repeated rows apart from the rest.
pub(crate) struct Sifter<'a> {
    pub inputs: &'a [Input],
    pub options: &'a Options,
    /// For `options.domain`.
    pub settings: &'a DomainSettings,
    pub skip_bad: bool,
    pub observer: &'a dyn Observer,
}

impl Sifter<'_> {
    /// `admit` sees every readable row, and may refuse it. `on_dropped` later names those that
    /// repeat a key, and that key.
    pub fn run(
        &self,
        output: &Path,
        mut admit: impl FnMut(Origin, &Link) -> Result<(), Refusal>,
        on_dropped: impl Fn(Origin, &[u8]) + Sync,
    ) -> Result<(Built, Written), Error> {
        let unwritable = |cause| Error::Write { file: output.display().to_string(), cause };
        let skipped = AtomicU64::new(0);
        let repeated = AtomicU64::new(0);
        // Gives false once so many rows are bad that reading on is of no use.
        let report = |origin: Origin, refusal: Refusal| {
            let wanted = refusal.is_warning
                || skipped.fetch_add(1, Relaxed) < PROBLEMS_SHOWN_MAX
                || self.skip_bad;
            if wanted {
                self.observer.problem(origin.problem(self.inputs, refusal));
            }
            wanted
        };
        let place = |origin| Origin(origin).place(self.inputs);
        let mut builder = Builder::new(output).map_err(unwritable)?;
        builder.keep_places(&place);
        let domain = self.options.domain.as_deref().unwrap_or_default();
        Record::each_of_domain(domain, self.settings, |record| builder.add(record, 0));
        let mut summaries = Vec::new();
        for (number, input) in (0..).zip(self.inputs) {
            summaries.push(read(input, self.options, &mut |line, link| {
                let origin = Origin(number << LINE_BITS | line);
                let link = match &link {
                    Ok(link) => link,
                    Err(refusal) => return report(origin, refusal.clone()),
                };
                if let Err(refusal) = admit(origin, link) {
                    return report(origin, refusal);
                }
                Record::with_link(link, |record| builder.add(record, origin.0));
                true
            })?);
        }
        let on_conflict = |conflict: Conflict<'_>| {
            let kept = Origin(conflict.kept_origin);
            let dropped = Origin(conflict.dropped_origin);
            let kept_place = kept.describe(dropped, self.inputs);
            on_dropped(dropped, conflict.dropped.key);
            if conflict.kept == conflict.dropped {
                repeated.fetch_add(1, Relaxed);
                let warning = Refusal::warning(format!("it is a duplicate of {kept_place}"));
                self.observer.repeated(dropped.problem(self.inputs, warning));
                return;
            }
            let mut refusal = duplicate(&conflict.kept, &conflict.dropped, &kept_place);
            if kept.input() == dropped.input() && summaries[kept.input()].format == Format::Map {
                refusal = Refusal::warning(format!("{}, and the first wins", refusal.cause));
            }
            report(dropped, refusal);
        };
        let written = builder
            .finish("", on_conflict, |share| self.observer.written(share))
            .map_err(unwritable)?;
        let skipped = skipped.into_inner();
        if skipped > 0 && !self.skip_bad {
            return Err(Error::BadRows);
        }
        let built = Built {
            links: written.links,
            bytes: written.bytes,
            skipped,
            repeated: repeated.into_inner(),
            inputs: summaries,
        };
        Ok((built, written))
    }
}

/// Why a row cannot have the key of the one at `kept_place`.
pub fn duplicate(kept: &Record<'_>, dropped: &Record<'_>, kept_place: &str) -> Refusal {
    let (key, folded) = Key::from_bytes(kept.key).unfolded();
    let code = quoted(&key.to_string());
    let case = if folded { ", whatever its letter case," } else { "" };
    let does = match String::from_utf8_lossy(kept.destination) {
        // An extension's text holds guarded destinations and a password's hash.
        _ if kept.is_extended() => "has a link with other destinations or settings".into(),
        _ if !kept.status.redirects() => format!("answers {}", kept.status.code()),
        destination if kept.destination == dropped.destination => {
            format!("points to {destination} with other settings")
        }
        destination => format!("points to {destination}"),
    };
    Refusal::new(format!("the code {code}{case} already {does} ({kept_place})"))
        .help("remove one of the two rows, or build or import with --skip-bad to keep the first")
}
