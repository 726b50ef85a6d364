//! The end of the feed in memory, so that a commit is read from the store once for all engines.

use super::page::{Found, Page, place};
use crate::store::Position;
use carom_table::feed::{self, Answer, Poll};
use std::collections::VecDeque;

/// The tail is dropped after this long with no commit, since the store may have trimmed its feed.
const KEPT_IDLE_MS: u64 = 500;
const KEPT_BYTES_MAX: usize = 8 << 20;
const KEPT_ENTRIES_MAX: usize = 10_000;

struct Frame {
    after: Position,
    bytes: Vec<u8>,
    asks_for_rewrite: bool,
}

#[derive(Default)]
pub struct Tail {
    /// With no gap, and all of one epoch.
    frames: VecDeque<Frame>,
    end: Option<Position>,
    lineage: String,
    bytes: usize,
    extended_at_ms: u64,
}

impl Tail {
    /// An answer is cut off soon after this size.
    pub const ANSWER_BYTES: usize = 1 << 20;

    /// The position after which the store should be read, if that could bring the tail nearer to
    /// answering a poll from `after`.
    pub fn wants(&mut self, after: Position, head: Position, now_ms: u64) -> Option<Position> {
        if now_ms > self.extended_at_ms + KEPT_IDLE_MS
            || self.end.is_some_and(|end| end.epoch != head.epoch)
        {
            *self = Self::default();
        }
        let is_near = |position: &Position| {
            let behind = head.sequence.saturating_sub(position.sequence);
            position.epoch == head.epoch && (1..KEPT_ENTRIES_MAX as u64).contains(&behind)
        };
        if self.reaches(head) || !is_near(&after) {
            return None;
        }
        Some(self.end.filter(|end| is_near(end) && end.sequence >= after.sequence).unwrap_or(after))
    }

    pub fn extend(&mut self, page: &Page, now_ms: u64) {
        let Found::Entries { entries, .. } = &page.found else {
            *self = Self::default();
            return;
        };
        for entry in entries {
            assert!(
                entry.position.epoch == entry.after.epoch
                    && entry.position.sequence == entry.after.sequence + 1,
                "the feed has a gap after {}",
                entry.after
            );
            if self.end != Some(entry.after) {
                *self = Self { lineage: page.lineage.clone(), ..Self::default() };
            }
            let mut bytes = Vec::new();
            entry.encode(&page.lineage, &mut bytes);
            self.bytes += bytes.len();
            self.end = Some(entry.position);
            self.extended_at_ms = now_ms;
            let asks_for_rewrite = entry.records.is_empty();
            self.frames.push_back(Frame { after: entry.after, bytes, asks_for_rewrite });
        }
        while self.bytes > KEPT_BYTES_MAX || self.frames.len() > KEPT_ENTRIES_MAX {
            self.bytes -= self.frames.pop_front().map_or(0, |oldest| oldest.bytes.len());
        }
    }

    /// `None` if the store has to answer. Even that nothing is new has to come from there, since
    /// this control may be cut off from it.
    pub fn answer(&self, poll: &Poll, head: Position) -> Option<Answer> {
        let after =
            place(&poll.after).filter(|after| after.in_lineage(&self.lineage) == poll.after)?;
        let first = after.sequence.checked_sub(self.frames.front()?.after.sequence)? as usize;
        self.frames.get(first).filter(|frame| frame.after == after)?;
        let mut stream = feed::header();
        let mut next = first;
        for frame in self.frames.range(first..) {
            if stream.len() >= Self::ANSWER_BYTES || (frame.asks_for_rewrite && !poll.rewrites) {
                break;
            }
            stream.extend_from_slice(&frame.bytes);
            next += 1;
        }
        let more = next < self.frames.len() || !self.reaches(head);
        (next > first).then_some(Answer::Changes { stream, more })
    }

    fn reaches(&self, head: Position) -> bool {
        self.end.is_some_and(|end| end.epoch == head.epoch && end.sequence >= head.sequence)
    }
}
