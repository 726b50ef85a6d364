//! One read of the store's feed, and the answer to a poll that follows from it.

use crate::store::{Entry, Position};
use carom_table::feed::{self, Answer, Commit, Lineage, Poll};

/// An engine that waits for a snapshot hears at most this many old entries before the new ones.
pub(super) const RESUME_ENTRIES_MAX: u64 = 1000;

/// What one transaction has read of the feed after some position.
pub struct Page {
    /// The text of the store's [`Lineage`].
    pub lineage: String,
    pub found: Found,
}

pub enum Found {
    Entries {
        entries: Vec<Entry>,
        more: bool,
    },
    /// The feed does not continue from the position. `oldest` is the earliest from which it does,
    /// sought only until it is too far behind `head` to resume from.
    Lost {
        oldest: Position,
        head: Position,
    },
}

/// The place in the feed that an engine's position stands for, whichever store it is from.
pub fn place(position: &str) -> Option<Position> {
    Position::parse(position.split_once(':').map_or(position, |(_, place)| place))
}

/// Whether a poll from `after` has no reason to wait.
pub fn has_news(after: Position, head: Position) -> bool {
    head.epoch != after.epoch || head.sequence > after.sequence
}

impl Page {
    /// A position as engines see it.
    fn name(&self, place: Position) -> String {
        place.in_lineage(&self.lineage)
    }

    /// For the poll whose position this page was read after.
    pub fn answer(&self, poll: &Poll) -> Answer {
        let theirs = Lineage::of(&poll.after);
        let ours = Lineage(&self.lineage);
        // An epoch is random, so it vouches for a position that names no store.
        let is_vouched_for = !theirs.is_named()
            && match self.found {
                Found::Entries { .. } => true,
                Found::Lost { head, .. } => {
                    place(&poll.after).is_none_or(|it| it.epoch == head.epoch)
                }
            };
        if !ours.succeeds(theirs) && !is_vouched_for {
            return Answer::Foreign { store: ours.store().into() };
        }
        match self.found {
            Found::Entries { ref entries, more } => self.changes(poll, entries, more),
            Found::Lost { oldest, head } => {
                let is_near = head.sequence - oldest.sequence <= RESUME_ENTRIES_MAX;
                Answer::Gone { resume: Some(self.name(if is_near { oldest } else { head })) }
            }
        }
    }

    fn changes(&self, poll: &Poll, entries: &[Entry], more: bool) -> Answer {
        let understood =
            entries.iter().take_while(|entry| poll.rewrites || !entry.records.is_empty());
        let mut stream = feed::header();
        let mut after = poll.after.clone();
        let mut sent = 0;
        for entry in understood {
            let position = self.name(entry.position);
            Commit { after: &after, position: &position, records: &entry.records }
                .encode(&mut stream);
            after = position;
            sent += 1;
        }
        if sent == 0 && !entries.is_empty() {
            // Only a snapshot makes this engine replace its files after an erasure.
            return Answer::Gone { resume: None };
        }
        // An engine must not have to wait for a change to learn which store its links are from.
        if let Some(named) = place(&after).map(|place| self.name(place)).filter(|it| *it != after) {
            Commit { after: &after, position: &named, records: &[] }.encode(&mut stream);
        }
        Answer::Changes { stream, more: more || sent < entries.len() }
    }
}
