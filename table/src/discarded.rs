//! Freeing a large file a little at a time.
//!
//! Where the file system tells the disk of every freed block, freeing hundreds of megabytes at once
//! holds up the next sync, and so the store's next commit.

use crate::{memory::is_only_opener, writeback::STEP_BYTES};
use std::{borrow::Borrow, fs::File, io, os::unix::fs::MetadataExt, time::Duration};

const PAUSE: Duration = Duration::from_millis(5);
/// How often it checks whether anyone else still has the file open.
const CHECK_INTERVAL: Duration = Duration::from_millis(100);
/// A reader that stays for more than a minute frees the file by closing it.
const CHECKS_MAX: u32 = 600;

/// A file that has lost its name, and is open for writing. Dropping it shrinks it in the background,
/// once no process has it open or mapped any more.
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
        if file.metadata().is_ok_and(|metadata| metadata.len() > STEP_BYTES) {
            let discarder = std::thread::Builder::new().name("discard".into());
            let _ = discarder.spawn(move || shrink_when_unused(&file, CHECKS_MAX));
        }
    }
}

fn shrink_when_unused(file: &File, checks: u32) -> io::Result<()> {
    for _ in 0..checks {
        // This comes first, since someone may have found the name and not yet have opened the file.
        std::thread::sleep(CHECK_INTERVAL);
        // Someone may keep a hard link to it as a copy.
        if file.metadata()?.nlink() > 0 {
            break;
        }
        if is_only_opener(file)? {
            return shrink(file);
        }
    }
    Ok(())
}

fn shrink(file: &File) -> io::Result<()> {
    let mut bytes = file.metadata()?.len();
    while bytes > STEP_BYTES {
        bytes -= STEP_BYTES;
        file.set_len(bytes)?;
        file.sync_data()?;
        std::thread::sleep(PAUSE);
    }
    Ok(())
}

#[test]
fn a_file_shrinks_only_when_nobody_else_can_read_it() {
    let (file, path) = tempfile::NamedTempFile::new().unwrap().into_parts();
    file.set_len(3 * STEP_BYTES).unwrap();
    let steps_left = |checks| {
        shrink_when_unused(&file, checks).unwrap();
        file.metadata().unwrap().len() / STEP_BYTES
    };
    assert_eq!(steps_left(1), 3, "it has a name");
    let mapping = crate::Mapping::open(&path).unwrap();
    let reader = File::open(&path).unwrap();
    path.close().unwrap();
    assert_eq!(steps_left(1), 3, "it is open");
    drop(reader);
    assert_eq!(steps_left(1), 3, "it is mapped");
    drop(mapping);
    assert_eq!(steps_left(CHECKS_MAX), 1);
}
