//! The file that carries the key for QUIC's stateless resets across restarts.

use crate::transport::quic::ResetKey;
use std::{
    fs,
    io::{self, Write},
    path::Path,
};

const NAME: &str = "quic-reset-key";

/// A file that is missing or cut off is replaced. That only leaves earlier clients to their timeouts.
pub fn read_or_make(data: &Path) -> io::Result<ResetKey> {
    let path = data.join(NAME);
    if let Ok(key) = ResetKey::try_from(fs::read(&path).unwrap_or_default()) {
        return Ok(key);
    }
    let mut key = ResetKey::default();
    getrandom::fill(&mut key)?;
    // Only its owner can read a temporary file.
    let saved = tempfile::NamedTempFile::new_in(data).and_then(|mut file| {
        file.write_all(&key)?;
        Ok(file.persist(&path)?)
    });
    // A full disk must not keep an engine from serving.
    if let Err(cause) = saved {
        tracing::warn!("cannot write {}: {cause}", path.display());
    }
    Ok(key)
}
