//! The end of the feed in memory, so that a commit is read from the store once for all engines.

use crate::{
    Error,
    store::{Entry, Position, Store},
};
use carom_table::feed;
use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

const ANSWER_BYTES: usize = 1 << 20;
/// After this long with no commit, only the store says what is still kept.
const KEPT_IDLE: Duration = Duration::from_millis(500);
const KEPT_BYTES_MAX: usize = 8 << 20;
const KEPT_ENTRIES_MAX: usize = 10_000;

#[derive(Default)]
pub struct Tail(tokio::sync::Mutex<Kept>);

#[derive(Default)]
struct Kept {
    /// With no gap: the position that each follows, and its frame.
    frames: VecDeque<(Position, Vec<u8>)>,
    end: Option<Position>,
    bytes: usize,
    last_push: Option<Instant>,
}

impl Kept {
    fn stream_after(&self, after: Position) -> Option<(Vec<u8>, bool)> {
        let first = after.sequence.checked_sub(self.frames.front()?.0.sequence)? as usize;
        self.frames.get(first).filter(|(follows, _)| *follows == after)?;
        let (mut stream, mut frames) = (feed::header(), self.frames.range(first..));
        while stream.len() < ANSWER_BYTES
            && let Some((_, frame)) = frames.next()
        {
            stream.extend_from_slice(frame);
        }
        Some((stream, frames.next().is_some()))
    }

    fn push(&mut self, entry: &Entry) {
        if self.end != Some(entry.after) {
            *self = Self::default();
        }
        let mut frame = Vec::new();
        entry.encode(&mut frame);
        (self.end, self.bytes) = (Some(entry.position), self.bytes + frame.len());
        self.last_push = Some(Instant::now());
        self.frames.push_back((entry.after, frame));
        while self.bytes > KEPT_BYTES_MAX || self.frames.len() > KEPT_ENTRIES_MAX {
            self.bytes -= self.frames.pop_front().map_or(0, |(_, oldest)| oldest.len());
        }
    }
}

impl Tail {
    /// The stream of what follows a position, and whether more is ready.
    pub async fn after(&self, store: &Store, after: Position) -> Result<(Vec<u8>, bool), Error> {
        let read = |from| store.read(move |db| db.feed_after(from, ANSWER_BYTES));
        let head = *store.head().borrow();
        let mut kept = self.0.lock().await;
        if kept.last_push.is_some_and(|at| at.elapsed() > KEPT_IDLE) {
            *kept = Kept::default();
        }
        let is_near = |position: &Position| {
            position.epoch == head.epoch
                && (1..KEPT_ENTRIES_MAX as u64)
                    .contains(&head.sequence.saturating_sub(position.sequence))
        };
        let is_current = |kept: &Kept| {
            kept.end.is_some_and(|end| end.epoch == head.epoch && end.sequence >= head.sequence)
        };
        if !is_current(&kept) && is_near(&after) {
            let from = kept
                .end
                .filter(|end| is_near(end) && end.sequence >= after.sequence)
                .unwrap_or(after);
            match read(from).await {
                Ok((entries, _)) => entries.iter().for_each(|entry| kept.push(entry)),
                Err(Error::FeedLost) => *kept = Kept::default(),
                Err(error) => return Err(error),
            }
        }
        if let Some((stream, more)) = kept.stream_after(after) {
            return Ok((stream, more || !is_current(&kept)));
        }
        drop(kept);
        // Even that nothing is new has to come from the store: this control may be cut off from it.
        let ((entries, more), mut stream) = (read(after).await?, feed::header());
        entries.iter().for_each(|entry| entry.encode(&mut stream));
        Ok((stream, more))
    }
}
