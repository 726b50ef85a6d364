//! Finds the few regex rules of a domain that can match a path, without trying the others.
//!
//! Each rule is filed under a window of eight bytes, or else of four, that all its matches hold.
//! The rarest is taken, since the rules of one site tend to start alike. A request then costs one
//! probe for each byte of its path, however many rules there are.

use super::literals::{Alternative, Literals};
use hashbrown::HashMap;
use std::sync::{Arc, OnceLock};

const WIDE_BYTES: usize = 8;
const NARROW_BYTES: usize = 4;
const NO_ENTRY: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub enum Window {
    Wide(u64),
    Narrow(u64),
}

/// What the index knows of a rule.
pub struct Filing {
    pub literals: Literals,
    /// What it is filed under, one for each alternative. `None` if one has no window.
    windows: OnceLock<Option<Box<[Window]>>>,
}

impl Filing {
    pub fn new(literals: Literals) -> Self {
        Self { literals, windows: OnceLock::new() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    rule: u32,
    /// The place in `RegexIndex::further` of the next that has the same window.
    next: u32,
}

#[derive(Default)]
pub struct RegexIndex {
    /// Those that have to be tried on every path.
    unfiled: Vec<u32>,
    /// The first entry for each window.
    wide: HashMap<u64, Entry>,
    narrow: HashMap<u64, Entry>,
    further: Vec<Entry>,
    /// Kept for the next index, so that one more rule does not have all others counted again.
    counts: Counts,
}

fn windows<const BYTES: usize>(text: &[u8]) -> impl Iterator<Item = u64> {
    text.array_windows::<BYTES>().map(|window| {
        let mut word = [0; 8];
        word[..BYTES].copy_from_slice(window);
        u64::from_le_bytes(word)
    })
}

fn all_windows<const BYTES: usize>(alternative: Alternative<'_>) -> impl Iterator<Item = u64> {
    alternative.pieces().flat_map(windows::<BYTES>)
}

impl RegexIndex {
    /// It is tried on every path until [`RegexIndex::file`].
    pub fn add(&mut self, rule: u32) {
        self.unfiled.push(rule);
    }

    /// `earlier` is the same domain's index among the rules that these replace.
    pub fn file(&mut self, rules: &[Arc<impl AsRef<Filing>>], earlier: Option<&Self>) {
        let numbers = std::mem::take(&mut self.unfiled);
        let filing = |number: u32| -> &Filing { (*rules[number as usize]).as_ref() };
        let own = || numbers.iter().map(|&number| filing(number));
        let new: Vec<_> = own().filter(|rule| rule.windows.get().is_none()).collect();
        match earlier.map(|it| &it.counts).filter(|counts| new.len() <= counts.room_for_rules) {
            Some(counts) => {
                self.counts = counts.clone();
                new.into_iter().for_each(|rule| self.counts.add(rule));
            }
            None => {
                self.counts = Counts::for_rules(numbers.len());
                own().for_each(|rule| self.counts.add(rule));
            }
        }
        self.wide.reserve(earlier.map_or(0, |earlier| earlier.wide.len()));
        for &number in &numbers {
            let rule = filing(number);
            let choose = || rule.literals.alternatives().map(|it| self.counts.rarest(it)).collect();
            match rule.windows.get_or_init(choose) {
                Some(windows) => windows.iter().for_each(|&window| self.insert(window, number)),
                None => self.unfiled.push(number),
            }
        }
    }

    fn insert(&mut self, window: Window, rule: u32) {
        let (map, window) = match window {
            Window::Wide(window) => (&mut self.wide, window),
            Window::Narrow(window) => (&mut self.narrow, window),
        };
        let alone = Entry { rule, next: NO_ENTRY };
        let first = map.entry(window).or_insert(alone);
        if first.rule != rule {
            let next = self.further.len() as u32;
            self.further.push(std::mem::replace(first, Entry { rule, next }));
        }
    }

    /// `text` is a path in lower case, between its anchors. A rule may be named more than once.
    #[inline]
    pub fn candidates(&self, text: &[u8], firsts: &mut Vec<Entry>, mut found: impl FnMut(u32)) {
        firsts.clear();
        if !self.wide.is_empty() {
            firsts.extend(windows::<WIDE_BYTES>(text).filter_map(|window| self.wide.get(&window)));
        }
        if !self.narrow.is_empty() {
            firsts.extend(
                windows::<NARROW_BYTES>(text).filter_map(|window| self.narrow.get(&window)),
            );
        }
        // A path can repeat one window thousands of times.
        firsts.sort_unstable();
        firsts.dedup();
        for first in &*firsts {
            let chain = std::iter::successors(Some(first), |it| self.further.get(it.next as usize));
            chain.for_each(|entry| found(entry.rule));
        }
        self.unfiled.iter().copied().for_each(found);
    }
}

/// How often each window occurs, roughly: windows may share a counter, and rules that have been
/// removed still count.
#[derive(Clone, Default)]
struct Counts {
    counters: Vec<u8>,
    /// Beyond so many more, too many windows would share a counter.
    room_for_rules: usize,
}

impl Counts {
    fn for_rules(rules: usize) -> Self {
        Self { counters: vec![0; (rules * 64).next_power_of_two()], room_for_rules: rules * 2 }
    }

    fn slot(&self, window: u64) -> usize {
        let mixed = (window ^ window >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (mixed >> 32) as usize & (self.counters.len() - 1)
    }

    fn add(&mut self, rule: &Filing) {
        self.room_for_rules -= 1;
        for alternative in rule.literals.alternatives() {
            for window in all_windows::<WIDE_BYTES>(alternative)
                .chain(all_windows::<NARROW_BYTES>(alternative))
            {
                let slot = self.slot(window);
                self.counters[slot] = self.counters[slot].saturating_add(1);
            }
        }
    }

    /// `None` if no piece is long enough for a window.
    fn rarest(&self, alternative: Alternative<'_>) -> Option<Window> {
        let counted = |window| (u32::from(self.counters[self.slot(window)]), window);
        let (narrow_count, narrow) = all_windows::<NARROW_BYTES>(alternative).map(counted).min()?;
        // Narrow windows cost every request a second pass, so they have to be much rarer.
        Some(match all_windows::<WIDE_BYTES>(alternative).map(counted).min() {
            Some((count, wide)) if count <= narrow_count * 4 => Window::Wide(wide),
            _ => Window::Narrow(narrow),
        })
    }
}
