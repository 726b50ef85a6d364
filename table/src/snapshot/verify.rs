//! Checking every byte of a snapshot.

use super::{
    Snapshot,
    layout::{HEADER_BYTES, Header},
};
use crate::Error;
use std::sync::atomic::Ordering::Relaxed;

impl<B: AsRef<[u8]>> Snapshot<B> {
    /// Checks that checksums cover the whole file and match, and that every record is sound.
    pub fn verify(&self) -> Result<(), Error> {
        self.verify_coverage()?;
        self.check_metadata()?;
        let mut links = 0;
        for number in 0..self.shards.len() {
            self.walk(number, |record, _| {
                links += 1;
                record.check()
            })?;
        }
        if links != self.header.links {
            return Err(Error::damaged(format!(
                "{links} links are there, of {}",
                self.header.links
            )));
        }
        self.is_checked.store(true, Relaxed);
        Ok(())
    }

    /// Compares a snapshot that was once verified with its checksums, which is much faster than
    /// verifying it again. Lookups in the shards that differ fail from then on.
    pub fn scrub(&self) -> Result<(), Error> {
        let mut outcome = self.check_metadata();
        self.has_damaged_metadata.fetch_or(outcome.is_err(), Relaxed);
        for number in 0..self.shards.len() {
            outcome = outcome.and(self.check_shard(number));
        }
        self.is_checked.store(true, Relaxed);
        outcome
    }

    /// Whether it has been verified or scrubbed since it was opened.
    pub fn is_checked(&self) -> bool {
        self.is_checked.load(Relaxed)
    }

    /// Whether some part has been found to differ from its checksum.
    pub fn is_damaged(&self) -> bool {
        self.has_damaged_metadata.load(Relaxed)
            || self.shards.iter().any(|shard| shard.is_damaged.load(Relaxed))
    }

    /// Checks all that is not a shard.
    fn check_metadata(&self) -> Result<(), Error> {
        let file = self.bytes.as_ref();
        Header::decode(file)?;
        self.header.section_list.checked(file, "the section list")?;
        for section in &self.sections {
            section.extent.checked(file, "a section")?;
        }
        Ok(())
    }

    fn verify_coverage(&self) -> Result<(), Error> {
        let shards = self.shards.iter().map(|shard| shard.extent);
        let sections = self.sections.iter().map(|section| section.extent);
        let mut ranges: Vec<_> = shards
            .chain(sections)
            .chain([self.header.section_list])
            .map(|extent| extent.range())
            .collect();
        ranges.sort_by_key(|range| (range.start, range.end));
        let end = ranges
            .iter()
            .try_fold(HEADER_BYTES, |end, range| (range.start == end).then_some(range.end));
        if end != Some(self.bytes.as_ref().len()) {
            return Err(Error::damaged("its parts overlap or leave a gap"));
        }
        Ok(())
    }
}
