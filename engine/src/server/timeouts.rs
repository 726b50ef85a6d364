//! Ending connections that their clients have not ended: on a timeout, to make room, in a drain.

use super::{Server, connection::State, deadlines::Waiting};
use crate::{
    limits::{DrainWaits, ENDINGS_PER_ITERATION_MAX},
    message::Status,
};

impl<B: AsRef<[u8]>> Server<B> {
    /// When [`Server::answer`] may next find a connection that has timed out.
    #[inline]
    pub fn earliest_deadline_ms(&self) -> Option<u64> {
        (self.open_count() > 0).then_some(self.deadlines.earliest_ms())
    }

    /// Takes only a few at a time, so that a crowd that leaves together delays no one else.
    pub(super) fn expire(&mut self) {
        for _ in 0..ENDINGS_PER_ITERATION_MAX {
            let Some(id) = self.deadlines.pop_expired(self.now().steady_ms) else { return };
            let connection = &self.connections[id];
            if connection.asked == 0 && !connection.progressed && connection.state != State::Aborted
            {
                self.time_out(id);
            }
            self.renew_deadline(id);
        }
    }

    fn time_out(&mut self, id: usize) {
        let connection = &mut self.connections[id];
        let is_stuck = connection.sending || connection.quic().is_some_and(|it| !it.is_established);
        match connection.waiting {
            _ if is_stuck => connection.state = State::Aborted,
            Waiting::Parked => {
                self.waits.parking.give_up(id);
                self.waits.errands.give_up(id);
                self.resumable.push(id);
            }
            Waiting::RestOfRequest if connection.owes_request() => {
                self.batch.refuse(id, connection, Status::RequestTimeout);
            }
            _ => connection.state = State::Closing { linger: false },
        }
        self.counters.timeouts.add(1);
    }

    fn renew_deadline(&mut self, id: usize) {
        self.connections[id].progressed = true;
        self.mark_changed(id);
    }

    /// Closes the idle connection that is least likely to be used again. False if none is idle.
    pub fn evict(&mut self) -> bool {
        while let Some(id) = self.deadlines.pop_longest_idle(self.now().steady_ms) {
            if self.evict_if_idle(id) {
                return true;
            }
        }
        false
    }

    /// For a connection that has just been taken out of a list of idle ones.
    pub(super) fn evict_if_idle(&mut self, id: usize) -> bool {
        // Something has happened to it in this iteration, so it may be idle no longer.
        let is_active = self.connections[id].changed;
        self.renew_deadline(id);
        if is_active {
            return false;
        }
        let connection = &mut self.connections[id];
        if connection.state == State::Open {
            connection.state = State::Closing { linger: false };
        }
        connection.evicted = true;
        self.evicted += 1;
        self.counters.evicted.add(1);
        true
    }

    /// From now on each connection ends after its next response. Idle ones and unfinished QUIC
    /// handshakes end after `waits`.
    pub fn drain(&mut self, waits: DrainWaits) {
        self.batch.draining = true;
        self.deadlines.set_drain_waits(waits);
        for id in 0..self.connections.len() {
            let connection = &mut self.connections[id];
            if connection.state == State::Open {
                connection.progressed |= connection.input.is_empty();
                self.mark_changed(id);
            }
        }
    }
}
