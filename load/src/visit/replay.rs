//! A client that sends zeros, in the sizes and with the pauses of a real visit.

use super::{Exchange, Handshake, Script, dialogue::Dialogue};
use crate::links::Verdict;
use std::{collections::VecDeque, io, time::Instant};

#[derive(Clone)]
pub struct Replay {
    to_come: VecDeque<Exchange>,
    awaited_bytes: usize,
    answered: bool,
}

impl Replay {
    pub fn new(script: &Script) -> Self {
        Self { to_come: script.exchanges.clone().into(), awaited_bytes: 0, answered: false }
    }
}

impl Dialogue for Replay {
    fn advance(&mut self, input: &[u8], output: &mut Vec<u8>) -> io::Result<Option<Verdict>> {
        if self.answered {
            return Ok(None);
        }
        self.awaited_bytes = self.awaited_bytes.saturating_sub(input.len());
        while self.awaited_bytes == 0
            && let Some(exchange) = self.to_come.pop_front()
        {
            // Spinning holds up this thread's other visits, just as the real computing does.
            let ready = Instant::now() + exchange.computing;
            while Instant::now() < ready {}
            output.resize(output.len() + exchange.sent_bytes, 0);
            self.awaited_bytes = exchange.received_bytes;
        }
        self.answered = self.awaited_bytes == 0;
        Ok(self.answered.then_some(Verdict::Right))
    }

    fn is_dismissed(&self) -> bool {
        false
    }

    fn handshake(&self) -> Option<Handshake> {
        None
    }
}
