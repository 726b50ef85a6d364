//! The counts of an owner's links and rules.

use carom_link::Link;
use hashbrown::HashMap;

/// Links that are not deleted, and the rules among them. A link with signing keys counts as a rule,
/// since engines hold it in memory too.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Tally {
    pub links: i64,
    pub rules: i64,
}

impl Tally {
    pub fn add(&mut self, link: &Link, count: i64) {
        self.links += count;
        let is_rule = link.key.is_rule() || !link.extras.signing_keys.is_empty();
        if is_rule {
            self.rules += count;
        }
    }

    pub fn plus(self, other: Self) -> Self {
        Self { links: self.links + other.links, rules: self.rules + other.rules }
    }
}

pub(super) type Tallies = HashMap<String, Tally>;
