//! Where the links of a set stand in the files that it was synced from.

use serde::{Deserialize, Serialize};
use std::{
    collections::HashMap,
    fs::File,
    io::{self, BufRead, BufReader},
    path::Path,
};

const NAME_BYTES_MAX: usize = 300;

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Place {
    /// It is null if the file itself was the body of the sync.
    file: Option<String>,
    /// Counted from 1.
    line: u64,
}

impl Place {
    pub fn bytes(&self) -> usize {
        self.file.as_ref().map_or(0, String::len)
    }
}

/// By the lines of an upload.
#[derive(Default)]
pub struct Places(HashMap<u64, Place>);

impl Places {
    /// `carom sync` reads the files itself, and sends JSON Lines that say where each row was. Blocks.
    pub fn named_in(upload: &Path, rows_max: usize) -> io::Result<Self> {
        #[derive(Deserialize)]
        struct Row {
            synced_from: Place,
        }
        let mut places = HashMap::new();
        let lines = BufReader::new(File::open(upload)?).split(b'\n').take(rows_max);
        for (number, line) in (1..).zip(lines) {
            let Ok(Row { synced_from: mut place }) = serde_json::from_slice(&line?) else { break };
            if let Some(name) = &mut place.file {
                // The end of a long path is the part that tells files apart.
                let start = name.ceil_char_boundary(name.len().saturating_sub(NAME_BYTES_MAX));
                *name = name[start..].into();
            }
            places.insert(number, place);
        }
        Ok(Self(places))
    }

    pub fn take(&mut self, line: u64) -> Place {
        self.0.remove(&line).unwrap_or(Place { file: None, line })
    }
}
