//! What keeps a lookup from its result, for now or for good.

use crate::{Error, snapshot::Damage};

/// Why a lookup has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stall {
    /// Its record is damaged, or of a later version.
    Damaged,
    /// It can be repeated once [`Snapshot::block_of`](crate::Snapshot::block_of) this hash has
    /// been read.
    OnDisk(u64),
    /// It can be repeated once [`Lookups::uncompiled`](crate::Lookups::uncompiled) are compiled.
    Uncompiled,
    /// The path is too long for the regex rules that could match it.
    RulesTooCostly,
    /// The headers or the query are too long for the conditions that look into them.
    ConditionsTooCostly,
}

impl From<Stall> for Error {
    fn from(stall: Stall) -> Self {
        match stall {
            Stall::RulesTooCostly | Stall::ConditionsTooCostly => {
                Self::Refused("the request is too long for the rules that could match it".into())
            }
            _ => Damage.into(),
        }
    }
}
