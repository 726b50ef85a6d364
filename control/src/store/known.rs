//! What a transaction has found out already. Most new codes have a [stem](carom_link::Key::stem)
//! that no link has, and most destinations a host that is no domain of ours, so one query can settle
//! that for many writes.

use super::Owner;
use carom_link::DomainSettings;
use std::collections::{BTreeSet, HashMap, HashSet};

#[derive(Default)]
pub struct Known {
    pub absent_stems: HashSet<Vec<u8>>,
    pub domains: HashMap<String, Option<DomainSettings>>,
    pub owners: HashMap<String, Option<Owner>>,
    /// The last one to which the answer was no.
    pub without_rival: Option<RivalQuestion>,
}

/// Whether another owner's link overlaps a key, whatever its query is.
#[derive(PartialEq, Eq)]
pub struct RivalQuestion {
    /// The key's domain and path.
    pub ahead_of_query: Vec<u8>,
    pub ignore_case: bool,
    pub owner: String,
}

/// What some writes are going to ask about.
#[derive(Default)]
pub struct Expected {
    pub stems: Vec<Vec<u8>>,
    pub domains: BTreeSet<String>,
}

impl Expected {
    pub fn append(&mut self, other: Self) {
        self.stems.extend(other.stems);
        self.domains.extend(other.domains);
    }
}
