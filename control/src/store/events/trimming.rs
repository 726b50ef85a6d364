//! Dropping events that are too old, or take too much room.
//!
//! When room runs out, the owners that take the least of it are spared, so that a flood of one owner's
//! clicks does not cost the others their events.

use super::EventHead;
use crate::{
    Error,
    store::{Db, Tx, value::params},
};
use serde::{Deserialize, Serialize};
use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

const SETTING: &str = "events dropped";
/// The owners that together take one part in so many of the log are spared, until it has grown by as
/// many times its limit. Their events never take more than the limit again.
const SPARED_ONE_IN: u64 = 10;
const STRETCH_BYTES_ENOUGH: u64 = 2 << 20;

#[derive(Clone, Copy)]
pub struct EventRetention {
    pub age: Duration,
    /// With 0, no click is logged, and only their age ends the other events.
    pub bytes: u64,
}

/// How far the log has been trimmed. All fields but the last are offsets.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Marks {
    /// No event up to here is kept.
    emptied: u64,
    /// Up to here, only the spared ones are.
    thinned: u64,
    /// All that were stored up to here were lost in a restore or a move.
    lost: u64,
    /// The room of the events that are spared.
    spared_bytes: u64,
}

impl Db {
    fn event_marks(&self) -> Result<Marks, Error> {
        Ok(self.setting(SETTING)?.unwrap_or_default())
    }

    /// The last event of one owner, or of anyone, that is no longer kept.
    pub(super) fn events_dropped_to(&self, owner: Option<&str>) -> Result<u64, Error> {
        let Marks { emptied, thinned, lost, .. } = self.event_marks()?;
        let dropped = match owner {
            Some(owner) => self.owner(owner)?.and_then(|it| it.events_dropped_to).unwrap_or(0),
            None => emptied.max(thinned),
        };
        Ok(dropped.max(lost))
    }

    /// For a copy of the store, which starts with no events.
    pub(super) fn note_lost_events(&self, offset: u64) -> Result<(), Error> {
        self.save_setting(SETTING, &Marks { lost: offset, ..Marks::default() })
    }
}

/// The first and the last offset of an owner's rows in a stretch, and their room.
struct Share {
    first: u64,
    last: u64,
    bytes: u64,
}

impl Tx<'_> {
    /// Drops one stretch of the oldest events, and says how many rows it has looked at.
    pub fn trim_events(&self, retention: EventRetention, now_ms: u64) -> Result<usize, Error> {
        let mut marks = self.event_marks()?;
        let is_beyond = |head: &EventHead, bytes: u64| {
            bytes > 0 && self.last_event_offset - head.offset >= bytes
        };
        let is_past_keeping = |head: &EventHead| {
            head.at_ms + retention.age.as_millis() as u64 <= now_ms
                || is_beyond(head, retention.bytes.saturating_mul(SPARED_ONE_IN))
        };
        let mut stretch = self.stretch(0, is_past_keeping)?;
        let mut shares = shares_of(stretch.iter());
        if let Some(last) = stretch.last() {
            marks.emptied = last.offset;
            let freed = shares.iter().map(|(_, share)| share.bytes).sum();
            let still_spared = marks.spared_bytes.saturating_sub(freed);
            marks.spared_bytes = if marks.emptied < marks.thinned { still_spared } else { 0 };
        } else {
            stretch = self.stretch(marks.thinned, |head| is_beyond(head, retention.bytes))?;
            let Some(last) = stretch.last() else { return Ok(0) };
            marks.thinned = last.offset;
            shares = shares_of(stretch.iter());
            // What fills the log may have begun only after this stretch.
            let newest =
                self.last_event_offset.saturating_sub(retention.bytes.min(STRETCH_BYTES_ENOUGH));
            let (newest, _) = self.event_heads(None, newest)?;
            let smallest = smallest_owners(stretch.iter().chain(&newest));
            shares.retain(|(owner, share)| {
                let is_spared =
                    smallest.contains(owner) && marks.spared_bytes + share.bytes <= retention.bytes;
                if is_spared {
                    marks.spared_bytes += share.bytes;
                }
                !is_spared
            });
        }
        for (owner, Share { first, last, .. }) in shares {
            self.run(self.sql.drop_events, params![owner, first, last])?;
            if self.owner(owner)?.is_some_and(|it| it.events_dropped_to < Some(last)) {
                self.run(self.sql.note_dropped_events, params![last, owner])?;
            }
        }
        self.save_setting(SETTING, &marks).map(|()| stretch.len())
    }

    /// The next rows for which `goes` holds, as many as one transaction can drop. Never the last.
    fn stretch(
        &self,
        after: u64,
        goes: impl Fn(&EventHead) -> bool,
    ) -> Result<Vec<EventHead>, Error> {
        const OWNERS_MAX: usize = 100;
        let mut owners = HashSet::new();
        let (mut heads, _) = self.event_heads(None, after)?;
        let start = heads.first().map_or(0, |first| first.offset);
        let fits = |head: &&EventHead| {
            owners.insert(head.owner.clone());
            owners.len() <= OWNERS_MAX
                && head.offset - start <= STRETCH_BYTES_ENOUGH
                && head.offset < self.last_event_offset
                && goes(head)
        };
        heads.truncate(heads.iter().take_while(fits).count());
        Ok(heads)
    }
}

/// The least first.
fn shares_of<'a>(heads: impl Iterator<Item = &'a EventHead>) -> Vec<(&'a str, Share)> {
    let mut shares = HashMap::new();
    for EventHead { offset, owner, bytes, .. } in heads {
        let share = shares.entry(&**owner).or_insert(Share { first: *offset, last: 0, bytes: 0 });
        share.last = *offset;
        share.bytes += bytes;
    }
    let mut shares = Vec::from_iter(shares);
    shares.sort_by_key(|(_, share)| share.bytes);
    shares
}

/// The owners that together take at most one part in [`SPARED_ONE_IN`] of these rows.
fn smallest_owners<'a>(heads: impl Iterator<Item = &'a EventHead>) -> HashSet<&'a str> {
    let shares = shares_of(heads);
    let mut room = shares.iter().map(|(_, share)| share.bytes).sum::<u64>() / SPARED_ONE_IN;
    let mut smallest = HashSet::new();
    for (owner, share) in shares {
        if share.bytes > room {
            break;
        }
        room -= share.bytes;
        smallest.insert(owner);
    }
    smallest
}
