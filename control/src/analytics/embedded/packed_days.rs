//! The Parquet files' clicks, kept packed in files that have no name and go with the process.

use super::{
    Embedded, Fault,
    catalog::Listed,
    packed::{Packed, Packer},
};
use crate::{Error, analytics::overview::Gathering};
use std::{
    collections::{BTreeMap, HashMap},
    fs::File,
    io::Write,
    os::unix::fs::FileExt,
};

/// Each adds a part, which repeats texts and profiles, so a day that has had more is packed anew.
const ADDITIONS_MAX: usize = 24;

#[derive(Default)]
pub struct PackedDays(BTreeMap<u64, Day>);

struct Day {
    file: File,
    /// The size of each part, in their order.
    parts: Vec<usize>,
    additions: usize,
    /// The checksums of the Parquet files that it holds, by their ids.
    sources: HashMap<i64, Option<i64>>,
}

impl Day {
    /// Whether it has no click that is gone from `files`, which are all of its day.
    fn is_within(&self, files: &[Listed]) -> bool {
        let holds = |file: &&Listed| self.sources.get(&file.id) == Some(&file.checksum);
        files.iter().filter(holds).count() == self.sources.len()
    }

    fn append(&mut self, packer: Packer) -> Result<(), Error> {
        let bytes = packer.finish();
        self.file.write_all(&bytes)?;
        self.parts.push(bytes.len());
        Ok(())
    }
}

impl PackedDays {
    /// The day's size, if it holds just `files`.
    pub fn bytes_of(&self, number: u64, files: &[Listed]) -> Option<usize> {
        let day = self.0.get(&number).filter(|day| day.sources.len() == files.len())?;
        day.is_within(files).then(|| day.parts.iter().sum())
    }

    /// Makes the day hold just `files`.
    pub fn update(&mut self, sink: &Embedded, number: u64, files: &[Listed]) -> Result<(), Error> {
        // It stays away if this fails, so no question gets a half-written one.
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
        let mut packer = None::<Packer>;
        for file in files {
            if day.sources.insert(file.id, file.checksum).is_none() {
                packer.get_or_insert_default().add(&sink.read_file(file.id)?, number);
            }
            if let Some(full) = packer.take_if(|packer| packer.is_full()) {
                day.append(full)?;
            }
        }
        if let Some(rest) = packer {
            day.append(rest)?;
            day.additions += 1;
        }
        self.0.insert(number, day);
        Ok(())
    }

    pub fn add_to(&self, gathering: &mut Gathering, number: u64, now_ms: u64) -> Result<(), Fault> {
        let Some(day) = self.0.get(&number) else { return Ok(()) };
        let mut bytes = Vec::new();
        let mut offset = 0;
        for &size in &day.parts {
            bytes.resize(size, 0);
            day.file.read_exact_at(&mut bytes, offset)?;
            Packed(&bytes).add_to(gathering, number, now_ms)?;
            offset += size as u64;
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
