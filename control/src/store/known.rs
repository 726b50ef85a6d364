//! What a transaction has found out already. Most new codes have a [stem](carom_link::Key::stem)
//! that no link has, and most destinations a host that is no domain of ours, so one query can settle
//! that for many writes.

use super::Owner;
use carom_link::{DomainSettings, key::Stem};
use compact_str::CompactString;
use hashbrown::{HashMap, HashSet};

#[derive(Default)]
pub struct Known {
    pub absent_stems: HashSet<Stem>,
    pub domains: Domains,
    pub owners: HashMap<String, Option<Owner>>,
    /// The last one to which the answer was no.
    pub without_rival: Option<RivalQuestion>,
}

/// What the store has said of a name.
pub enum Domain {
    Ours(Box<DomainSettings>),
    NotOurs,
}

impl Domain {
    pub fn settings(&self) -> Option<&DomainSettings> {
        match self {
            Self::Ours(settings) => Some(settings),
            Self::NotOurs => None,
        }
    }
}

#[derive(Default)]
pub struct Domains {
    named: HashMap<CompactString, Domain>,
    /// Most links have the empty name. It stays out of the map, since glibc's `memcmp` for AVX-512
    /// is very slow on an empty string, whose address is not mapped.
    unnamed: Option<Domain>,
}

impl Domains {
    pub fn get(&self, name: &str) -> Option<&Domain> {
        if name.is_empty() { self.unnamed.as_ref() } else { self.named.get(name) }
    }

    pub fn insert(&mut self, name: CompactString, domain: Domain) {
        if name.is_empty() {
            self.unnamed = Some(domain);
        } else {
            self.named.insert(name, domain);
        }
    }

    pub fn remove(&mut self, name: &str) {
        if name.is_empty() {
            self.unnamed = None;
        } else {
            self.named.remove(name);
        }
    }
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
    pub stems: Vec<Stem>,
    pub(super) domains: Vec<CompactString>,
    pub(super) has_unnamed_domain: bool,
}

impl Expected {
    pub fn add_domain(&mut self, name: &str) {
        if name.is_empty() {
            self.has_unnamed_domain = true;
        } else {
            self.domains.push(name.into());
        }
    }

    pub fn append(&mut self, other: Self) {
        self.stems.extend(other.stems);
        self.domains.extend(other.domains);
        self.has_unnamed_domain |= other.has_unnamed_domain;
    }
}
