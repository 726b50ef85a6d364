//! Checking every byte of a snapshot.

use super::{Snapshot, layout::HEADER_BYTES};
use crate::Error;

impl<B: AsRef<[u8]>> Snapshot<B> {
    /// Checks that checksums cover the whole file and match, and that every record is sound.
    pub fn verify(&self) -> Result<(), Error> {
        let file = self.bytes.as_ref();
        self.verify_coverage()?;
        for section in &self.sections {
            section.extent.checked(file, "a section")?;
        }
        let mut links = 0;
        for number in 0..self.shards.len() {
            self.walk(number, |record, _| record.check().map(|()| links += 1))?;
        }
        if links != self.header.links {
            return Err(Error::damaged(format!(
                "{links} links are there, of {}",
                self.header.links
            )));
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
