//! A file that has one record of a fixed size for each bucket of links.

use std::{fs::File, io, os::unix::fs::FileExt, path::Path};

const WORD_BYTES: usize = size_of::<u64>();
const READ_BYTES: usize = 256 << 10;

/// The file has no name, so it goes with the process. The kernel's cache holds it, and not control.
pub struct Column {
    file: File,
    record_bytes: usize,
}

#[derive(Clone, Copy)]
pub struct Record<'a>(pub &'a [u8]);

impl Record<'_> {
    pub fn word(self, at: usize) -> u64 {
        let bytes = self.0[at * WORD_BYTES..].first_chunk().expect("the record has that word");
        u64::from_ne_bytes(*bytes)
    }
}

impl Column {
    pub fn new(directory: &Path, record_words: usize) -> io::Result<Self> {
        Ok(Self {
            file: tempfile::tempfile_in(directory)?,
            record_bytes: record_words * WORD_BYTES,
        })
    }

    pub fn write(&self, bucket: usize, record: &[u8]) -> io::Result<()> {
        assert_eq!(record.len(), self.record_bytes);
        self.file.write_all_at(record, (bucket * self.record_bytes) as u64)
    }

    pub fn write_words(&self, bucket: usize, words: &[u64]) -> io::Result<()> {
        self.write(bucket, &Vec::from_iter(words.iter().flat_map(|word| word.to_ne_bytes())))
    }

    /// Gives `visit` the number, the record and the mask of each bucket whose mask is not empty.
    pub fn each(
        &self,
        masks: &mut [u64],
        mut visit: impl FnMut(usize, Record<'_>, &mut u64),
    ) -> io::Result<()> {
        let per_read = READ_BYTES / self.record_bytes;
        let mut buffer = vec![0; per_read * self.record_bytes];
        for (first, masks) in (0..).step_by(per_read).zip(masks.chunks_mut(per_read)) {
            let Some(start) = masks.iter().position(|mask| *mask != 0) else { continue };
            let end = masks.iter().rposition(|mask| *mask != 0).unwrap_or(start) + 1;
            let bytes = &mut buffer[..(end - start) * self.record_bytes];
            self.file.read_exact_at(bytes, ((first + start) * self.record_bytes) as u64)?;
            for (at, record) in (start..end).zip(bytes.chunks_exact(self.record_bytes)) {
                if masks[at] != 0 {
                    visit(first + at, Record(record), &mut masks[at]);
                }
            }
        }
        Ok(())
    }
}
