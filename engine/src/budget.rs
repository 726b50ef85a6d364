//! How `--memory` is shared out.

use crate::error::Error;
use carom_table::Cache;

/// A reactor's receive buffers, and its ring of clicks.
const CORE_BYTES: u64 = 3 << 20;

#[derive(Clone, Copy)]
pub struct Budget {
    bytes: u64,
    cores: u64,
}

impl Budget {
    pub fn new(bytes: u64, cores: usize) -> Self {
        Self { bytes, cores: cores as u64 }
    }

    /// A quarter is kept for changes. They are held with an index on each core, and once more
    /// while they are merged.
    pub fn overlay_bytes_max(self) -> u64 {
        self.bytes / 4 / (2 + self.cores.div_ceil(2))
    }

    /// The size of each core's cache. While one table replaces another, both indexes are held.
    pub fn cache_bytes(self, index_bytes: usize) -> Result<usize, Error> {
        let taken = 2 * index_bytes as u64 + self.cores * CORE_BYTES;
        // The indexes, the buffers and the caches share the three quarters that changes leave.
        let needed = (taken + self.cores * Cache::BYTES_MIN as u64).div_ceil(3) * 4;
        if self.bytes < needed {
            return Err(Error::Setup(format!(
                "this table needs --memory {}M or more on {} cores",
                needed.div_ceil(1 << 20),
                self.cores
            )));
        }
        Ok(((self.bytes / 4 * 3 - taken) / self.cores) as usize)
    }
}
