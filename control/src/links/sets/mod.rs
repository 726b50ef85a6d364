//! Named sets of links, which a sync makes equal to a file.
//!
//! A link says which set it is in, so that a sync touches no other. The set's versions say which links
//! there can be, so that a sync reads no other.

mod places;
mod plan;
mod versions;

pub use places::{Place, Places};
pub use versions::{Version, erase, place_of, versions};

use super::{
    Gate,
    difference::Difference,
    upload::{Chunk, RefusedRow},
};
use crate::{
    Error,
    access::Caller,
    publisher::Publisher,
    store::{Priority, Tx},
};
use plan::Plan;
use serde::Serialize;
use std::sync::Arc;
use versions::Set;

pub const LINKS_MAX: usize = 100_000;
/// A sync that changes no more than this is one transaction, and engines show it all at once.
const AT_ONCE_LINKS_MAX: usize = 2000;
const AT_ONCE_BYTES_MAX: usize = 2 << 20;
/// A sync is held back if it removes more than this many links, and more than a quarter of its set.
const REMOVED_FREELY_MAX: u64 = 5;

#[derive(Clone, Copy, Default)]
pub struct Options {
    pub is_dry_run: bool,
    pub allows_removal: bool,
    /// The set takes over links that are in the way.
    pub adopts: bool,
    pub skips_bad: bool,
}

#[derive(Default, Serialize, utoipa::ToSchema)]
pub struct Synced {
    /// How many links are new.
    added: u64,
    /// How many were there, and are different now.
    changed: u64,
    /// Only their places in their files have changed.
    moved: u64,
    /// How many links of the set the file no longer has.
    removed: u64,
    /// How many rows say what the set has already.
    unchanged: u64,
    /// Rows that equal a link in no set, which stays outside this one.
    outside: u64,
    /// The first 10,000.
    changes: Vec<Difference>,
    /// The rows that were not taken.
    refused: Vec<RefusedRow>,
    /// Why nothing was changed, or would be.
    held_back: Option<String>,
    /// Visitors see all of it at once.
    is_atomic: bool,
    /// The set's version now. It is 0 for a set that has none.
    version: u64,
}

pub struct Sync {
    pub gate: Arc<Gate>,
    pub caller: Caller,
    pub name: String,
    pub options: Options,
    /// The rows are those of the version before the current one, which is dropped.
    pub is_rollback: bool,
}

pub fn check_name(name: &str) -> Result<(), Error> {
    let can_stand = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    if (1..=64).contains(&name.len()) && name.bytes().all(can_stand) && !name.starts_with('.') {
        return Ok(());
    }
    Err(Error::Refused("a set's name is 1 to 64 ASCII letters, digits, '-', '_' and '.'".into()))
}

/// The links of the version before the current one, as JSON Lines.
pub async fn previous(
    publisher: &Publisher,
    caller: &Caller,
    name: &str,
) -> Result<Vec<u8>, Error> {
    let set = Set::read(&publisher.store, caller.owner(), name).await?;
    let [.., previous, _] = &set.versions[..] else {
        return Err(match set.versions.is_empty() {
            true => Error::NotFound("set"),
            false => Error::Conflict("the set has no earlier version to go back to".into()),
        });
    };
    let mut lines = Vec::new();
    set.each_entry(&publisher.store, previous, |entry| lines.extend(entry.line.bytes())).await?;
    Ok(lines)
}

impl Sync {
    pub async fn run(
        self,
        publisher: &Publisher,
        rows: Chunk,
        places: Places,
    ) -> Result<Synced, Error> {
        let Self { options, is_rollback, .. } = self;
        let mut set = Set::read(&publisher.store, self.caller.owner(), &self.name).await?;
        let entries = versions::entries(&rows.rows, places);
        let mut plan = Plan::new(self, rows, set.gone_from(&publisher.store, &entries).await?);
        while plan.has_rows_to_compare() {
            plan = publisher.store.read(|db| plan.compare_some(db).map(|()| plan)).await?;
        }
        let mut plan = publisher.store.read(|db| plan.check_quota(db).map(|()| plan)).await?;
        let mut result = plan.take_result();
        result.version = set.current();
        result.is_atomic =
            plan.link_count() <= AT_ONCE_LINKS_MAX && plan.bytes() <= AT_ONCE_BYTES_MAX;
        // A rollback may remove any number of links, so only refused rows hold it back.
        if !is_rollback || !result.refused.is_empty() {
            result.held_back = obstacle(&result, entries.is_empty(), options);
        }
        if options.is_dry_run || result.held_back.is_some() {
            return Ok(result);
        }
        if plan.link_count() == 0 && !is_rollback && set.is_settled() {
            // Rows that have only moved in their files make no new version.
            return set.update_places(publisher, entries).await.map(|()| result);
        }
        let before = set.clone();
        if is_rollback {
            set.versions.pop();
        } else {
            set.add_version(publisher, entries).await?;
        }
        result.version = set.current();
        let applied =
            apply(publisher, plan, &before, set.clone(), result.is_atomic, is_rollback).await;
        // Whether or not that has succeeded, some versions may now be unlisted. Drop their parts.
        let now = Set::read(&publisher.store, &set.owner, &set.name).await?;
        now.drop_parts_of(publisher, before.versions.iter().chain(&set.versions)).await?;
        applied.map(|()| result)
    }
}

fn obstacle(result: &Synced, is_empty: bool, options: Options) -> Option<String> {
    let before = result.changed + result.moved + result.unchanged + result.removed;
    let is_mass_removal = result.removed > REMOVED_FREELY_MAX && result.removed * 4 > before;
    if !result.refused.is_empty() && !options.skips_bad {
        Some("some rows were refused; mend them, or pass --skip-bad to sync the rest".into())
    } else if is_empty && !options.allows_removal {
        Some("the files hold no link; pass --allow-removal if the set is meant to be empty".into())
    } else if is_mass_removal && !options.allows_removal {
        Some(format!(
            "it would remove {} of the set's {before} links; pass --allow-removal if that is meant",
            result.removed
        ))
    } else {
        None
    }
}

async fn apply(
    publisher: &Publisher,
    mut plan: Plan,
    before: &Set,
    mut after: Set,
    is_atomic: bool,
    is_rollback: bool,
) -> Result<(), Error> {
    let mut expected = before.clone();
    if !is_atomic {
        // If it breaks off, the next sync has to know of every link that it may have added.
        if !is_rollback {
            let (from, to) = (before.clone(), after.clone());
            publisher.change(Priority::Slice, move |tx| to.save(tx, &from)).await?;
            expected = after.clone();
        }
        let slice = |tx: &mut Tx<'_>, (plan, set): &mut (Plan, Set)| {
            set.check_unchanged(tx)?;
            plan.apply_some(tx, false)
        };
        (plan, expected) = publisher.in_slices((plan, expected), slice).await?;
    }
    after.settle();
    let finished = publisher.change_expecting(Priority::Ordinary, plan.expected(), move |tx| {
        tx.as_a_whole(|tx| plan.apply_some(tx, true))?;
        after.save(tx, &expected)
    });
    finished.await
}
