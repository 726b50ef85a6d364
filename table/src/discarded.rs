//! Freeing a large file a little at a time.
//!
//! Where the file system tells the disk of every freed block, freeing hundreds of megabytes at once
//! holds up the next sync, and so the store's next commit.

use crate::writeback::STEP_BYTES;
use std::{borrow::Borrow, fs::File, io, os::unix::fs::MetadataExt, time::Duration};

const PAUSE: Duration = Duration::from_millis(5);

/// A file that has lost its name, and is open for writing. Dropping it shrinks it in the background.
pub struct Discarded(Option<File>);

impl Discarded {
    pub fn new(file: File) -> Self {
        Self(Some(file))
    }
}

impl Borrow<File> for Discarded {
    fn borrow(&self) -> &File {
        self.0.as_ref().expect("only dropping takes it")
    }
}

impl Drop for Discarded {
    /// After any failure, closing the file frees the rest.
    fn drop(&mut self) {
        let Some(file) = self.0.take() else { return };
        let _ = std::thread::Builder::new().name("discard".into()).spawn(move || shrink(&file));
    }
}

fn shrink(file: &File) -> io::Result<()> {
    let metadata = file.metadata()?;
    // Someone may keep a hard link to it as a copy.
    let mut bytes = if metadata.nlink() == 0 { metadata.len() } else { 0 };
    while bytes > STEP_BYTES {
        bytes -= STEP_BYTES;
        file.set_len(bytes)?;
        file.sync_data()?;
        std::thread::sleep(PAUSE);
    }
    Ok(())
}

#[test]
fn only_a_file_with_no_name_shrinks() {
    let named = tempfile::NamedTempFile::new().unwrap();
    let nameless = tempfile::tempfile().unwrap();
    for (file, left_bytes) in [(named.as_file(), 3 * STEP_BYTES), (&nameless, STEP_BYTES)] {
        file.set_len(3 * STEP_BYTES).unwrap();
        shrink(file).unwrap();
        assert_eq!(file.metadata().unwrap().len(), left_bytes);
    }
}
