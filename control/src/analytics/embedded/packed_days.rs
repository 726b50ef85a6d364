//! The Parquet files' clicks, kept packed in files that have no name and go with the process.

use super::{
    Embedded, Fault,
    catalog::Listed,
    packed::{Packer, Part, ROW_BYTES},
    packed_scan::Scan,
};
use crate::{Error, analytics::overview::Gathering};
use std::{
    collections::{BTreeMap, HashMap},
    fs::File,
    io::Write,
    os::unix::fs::FileExt,
};

/// A day is packed anew after so many additions, since each repeats texts and profiles in a new part.
const ADDITIONS_MAX: usize = 24;
/// So many stay in the processor's cache between being read and being counted.
const ROWS_PER_READ: usize = 8192;

#[derive(Default)]
pub struct PackedDays(BTreeMap<u64, Day>);

struct Day {
    file: File,
    /// In the order in which the file holds them.
    parts: Vec<PartSize>,
    additions: usize,
    /// The checksums of the Parquet files that it holds, by their ids.
    sources: HashMap<i64, Option<i64>>,
}

struct PartSize {
    head_bytes: usize,
    rows_bytes: usize,
}

impl Day {
    /// Whether it has no click that is gone from `files`, which are all of its day.
    fn is_within(&self, files: &[Listed]) -> bool {
        let holds = |file: &&Listed| self.sources.get(&file.id) == Some(&file.checksum);
        files.iter().filter(holds).count() == self.sources.len()
    }

    fn append(&mut self, Part { head, rows }: Part) -> Result<(), Error> {
        self.file.write_all(&head)?;
        self.file.write_all(&rows)?;
        self.parts.push(PartSize { head_bytes: head.len(), rows_bytes: rows.len() });
        Ok(())
    }
}

impl PackedDays {
    /// The day's size, if it holds just `files`.
    pub fn bytes_of(&self, number: u64, files: &[Listed]) -> Option<usize> {
        let day = self.0.get(&number).filter(|day| day.sources.len() == files.len())?;
        let sizes = day.parts.iter().map(|part| part.head_bytes + part.rows_bytes);
        day.is_within(files).then(|| sizes.sum())
    }

    /// Makes the day hold just `files`.
    pub fn update(&mut self, sink: &Embedded, number: u64, files: &[Listed]) -> Result<(), Error> {
        // The day is out of the map until it is complete, so a failure leaves none half written.
        let kept = self
            .0
            .remove(&number)
            .filter(|it| it.is_within(files) && it.additions <= ADDITIONS_MAX);
        let mut day = match kept {
            Some(day) => day,
            None => Day {
                file: tempfile::tempfile_in(&sink.scratch)?,
                parts: Vec::new(),
                additions: 0,
                sources: HashMap::new(),
            },
        };
        let mut packer = Packer::default();
        for file in files {
            if day.sources.insert(file.id, file.checksum).is_none() {
                for part in packer.add(&sink.read_file(file.id)?, number) {
                    day.append(part)?;
                }
            }
        }
        if let Some(rest) = packer.finish() {
            day.append(rest)?;
            day.additions += 1;
        }
        self.0.insert(number, day);
        Ok(())
    }

    pub fn add_to(&self, gathering: &mut Gathering, number: u64, now_ms: u64) -> Result<(), Fault> {
        let Some(day) = self.0.get(&number) else { return Ok(()) };
        let mut buffer = vec![0; ROWS_PER_READ * ROW_BYTES];
        let mut end = 0;
        for &PartSize { head_bytes, rows_bytes } in &day.parts {
            let mut head = vec![0; head_bytes];
            day.file.read_exact_at(&mut head, end as u64)?;
            let start = end + head_bytes;
            end = start + rows_bytes;
            let Some(mut scan) = Scan::new(&head, gathering, number, now_ms)? else { continue };
            for offset in (start..end).step_by(buffer.len()) {
                let rows = &mut buffer[..(ROWS_PER_READ * ROW_BYTES).min(end - offset)];
                day.file.read_exact_at(rows, offset as u64)?;
                scan.add(rows);
            }
            scan.finish()?;
        }
        Ok(())
    }

    /// Drops every day that has a click which was erased since, or is past keeping.
    pub fn drop_outdated(&mut self, sink: &Embedded) {
        for number in Vec::from_iter(self.0.keys().copied()) {
            let files = sink.read(|db| Listed::of_days(db, number..=number));
            if !files.is_ok_and(|files| self.0[&number].is_within(&files)) {
                self.0.remove(&number);
            }
        }
    }
}
