//! The name of a Parquet file of raw events.

use std::{fmt, path::Path};

/// `DAY-NUMBER.parquet`, by the UTC day since 1970 of its events.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileName {
    pub day: u64,
    pub number: u64,
}

impl FileName {
    pub fn of(path: &Path) -> Option<Self> {
        let (day, number) =
            path.file_name()?.to_str()?.strip_suffix(".parquet")?.split_once('-')?;
        Some(Self { day: day.parse::<u32>().ok()?.into(), number: number.parse().ok()? })
    }
}

impl fmt::Display for FileName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}.parquet", self.day, self.number)
    }
}
