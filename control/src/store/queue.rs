//! The order in which the one writer takes its work.

use std::collections::VecDeque;

const GROUP_WRITES_MAX: usize = 512;
/// One that has much to do fills the transaction, and the others are put back.
const GROUP_SLICES_MAX: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    /// Blocks, takedowns and revocations, which wait only for the transaction that is under way.
    Urgent,
    /// Spends clicks while visitors wait. It is dropped if its caller has gone.
    Spend,
    Ordinary,
    /// One slice of long work. It is dropped if its caller has gone.
    Slice,
}

pub struct Queue<W> {
    urgent: VecDeque<W>,
    spends: VecDeque<W>,
    ordinary: VecDeque<W>,
    slices: VecDeque<W>,
    was_slice_last: bool,
    did_spends_lead: bool,
    /// No slice is given out meanwhile.
    pub slices_wait: bool,
}

impl<W> Default for Queue<W> {
    fn default() -> Self {
        Self {
            urgent: VecDeque::new(),
            spends: VecDeque::new(),
            ordinary: VecDeque::new(),
            slices: VecDeque::new(),
            was_slice_last: false,
            did_spends_lead: false,
            slices_wait: false,
        }
    }
}

impl<W> Queue<W> {
    fn lane(&mut self, priority: Priority) -> &mut VecDeque<W> {
        match priority {
            Priority::Urgent => &mut self.urgent,
            Priority::Spend => &mut self.spends,
            Priority::Ordinary => &mut self.ordinary,
            Priority::Slice => &mut self.slices,
        }
    }

    pub fn is_empty(&self) -> bool {
        [&self.urgent, &self.spends, &self.ordinary, &self.slices].iter().all(|it| it.is_empty())
    }

    pub fn push(&mut self, priority: Priority, write: W) {
        self.lane(priority).push_back(write);
    }

    /// For the writes of a group that its transaction had no room for, the last one first.
    pub fn put_back(&mut self, priority: Priority, write: W) {
        self.lane(priority).push_front(write);
    }

    /// The writes of the next transaction. Slices and ordinary writes take turns, so that neither
    /// can starve the other. Spends lead every second transaction, and so starve neither.
    pub fn next_group(&mut self) -> Vec<W> {
        self.did_spends_lead = !self.spends.is_empty() && !self.did_spends_lead;
        if self.did_spends_lead {
            return self.take([Priority::Urgent, Priority::Spend, Priority::Ordinary]);
        }
        let is_slices_turn =
            !self.slices_wait && (self.ordinary.is_empty() || !self.was_slice_last);
        self.was_slice_last = self.urgent.is_empty() && !self.slices.is_empty() && is_slices_turn;
        if self.was_slice_last {
            return self.slices.drain(..self.slices.len().min(GROUP_SLICES_MAX)).collect();
        }
        self.take([Priority::Urgent, Priority::Ordinary, Priority::Spend])
    }

    fn take(&mut self, order: [Priority; 3]) -> Vec<W> {
        let next = || order.into_iter().find_map(|priority| self.lane(priority).pop_front());
        std::iter::from_fn(next).take(GROUP_WRITES_MAX).collect()
    }
}

#[test]
fn urgent_writes_go_first_and_slices_take_turns_with_the_rest() {
    let mut queue = Queue::default();
    queue.push(Priority::Slice, "slice 1");
    queue.push(Priority::Ordinary, "create 1");
    queue.push(Priority::Urgent, "block");
    assert_eq!(queue.next_group(), ["block", "create 1"]);
    queue.push(Priority::Ordinary, "create 2");
    assert_eq!(queue.next_group(), ["slice 1"]);
    queue.push(Priority::Slice, "slice 2");
    assert_eq!(queue.next_group(), ["create 2"]);
    queue.push(Priority::Urgent, "takedown");
    assert_eq!(queue.next_group(), ["takedown"]);
    assert_eq!(queue.next_group(), ["slice 2"]);
    assert!(queue.next_group().is_empty());
}

#[test]
fn a_spend_waits_for_one_slice_at_most_and_starves_none() {
    let mut queue = Queue::default();
    queue.push(Priority::Slice, "slice 1");
    queue.push(Priority::Ordinary, "create");
    queue.push(Priority::Spend, "spend 1");
    assert_eq!(queue.next_group(), ["spend 1", "create"]);
    queue.push(Priority::Spend, "spend 2");
    assert_eq!(queue.next_group(), ["slice 1"]);
    queue.push(Priority::Slice, "slice 2");
    assert_eq!(queue.next_group(), ["spend 2"]);
    assert_eq!(queue.next_group(), ["slice 2"]);
}

#[test]
fn slices_that_have_waited_go_next() {
    let mut queue = Queue { slices_wait: true, ..Queue::default() };
    queue.push(Priority::Slice, "slice");
    queue.push(Priority::Ordinary, "create 1");
    assert_eq!(queue.next_group(), ["create 1"]);
    assert!(queue.next_group().is_empty());
    queue.push(Priority::Ordinary, "create 2");
    queue.slices_wait = false;
    assert_eq!(queue.next_group(), ["slice"]);
}
