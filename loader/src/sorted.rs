//! Staged links in the order of the store's index.
//!
//! Control stores links far faster if each batch has a narrow range of codes, since it then changes
//! few pages of that index. To bound memory, the links are sorted a window at a time.

use crate::{Batch, Origin, Staged};
use std::{collections::VecDeque, io, ops::Range};

const WINDOW_BYTES_ENOUGH: usize = 64 << 20;

/// One link's place in the window.
struct Entry {
    /// The start of its sort key, which settles most comparisons without a look at the window.
    prefix: u64,
    sort_key: Range<usize>,
    line_end: usize,
    origin: Origin,
}

#[derive(Default)]
pub struct Sorter {
    window: Vec<u8>,
    entries: VecDeque<Entry>,
}

impl Sorter {
    /// Like [`Staged::next_batch`]. Links that sort alike keep the files' order.
    pub fn next_batch(
        &mut self,
        staged: &mut Staged,
        links_max: usize,
        bytes_max: usize,
    ) -> io::Result<Option<Batch>> {
        if self.entries.is_empty() {
            self.fill(staged)?;
        }
        let mut batch = Batch::default();
        while batch.has_room(links_max, bytes_max)
            && let Some(entry) = self.entries.pop_front()
        {
            batch.lines.extend_from_slice(&self.window[entry.sort_key.end..entry.line_end]);
            batch.origins.push(entry.origin);
        }
        Ok(Some(batch).filter(|batch| !batch.origins.is_empty()))
    }

    fn fill(&mut self, staged: &mut Staged) -> io::Result<()> {
        let window = &mut self.window;
        window.clear();
        self.entries.clear();
        while window.len() + self.entries.len() * size_of::<Entry>() < WINDOW_BYTES_ENOUGH
            && let Some(link) = staged.next_link()?
        {
            let start = window.len();
            window.extend_from_slice(link.sort_key);
            let sort_key = start..window.len();
            window.extend_from_slice(link.line);
            self.entries.push_back(Entry {
                prefix: prefix(link.sort_key),
                sort_key,
                line_end: window.len(),
                origin: link.origin,
            });
        }
        let whole = |entry: &Entry| (&window[entry.sort_key.clone()], entry.line_end);
        self.entries.make_contiguous().sort_unstable_by(|one, other| {
            one.prefix.cmp(&other.prefix).then_with(|| whole(one).cmp(&whole(other)))
        });
        Ok(())
    }
}

fn prefix(sort_key: &[u8]) -> u64 {
    let mut start = [0; 8];
    let length = sort_key.len().min(start.len());
    start[..length].copy_from_slice(&sort_key[..length]);
    u64::from_be_bytes(start)
}
