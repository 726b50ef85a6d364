//! What one visit looked like from the client.

use super::Packets;
use std::time::Duration;

#[derive(Clone, Debug)]
pub struct Trace {
    /// `None` for a replay.
    pub handshake: Option<Handshake>,
    /// Until the `Location` was known, with TCP's own.
    pub round_trips: usize,
    pub packets: Packets,
    pub script: Script,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handshake {
    /// Two if the server sent a HelloRetryRequest.
    pub hellos: usize,
    pub resumed: bool,
    /// The key exchange, such as `X25519`.
    pub group: &'static str,
}

impl Handshake {
    pub fn is_post_quantum(&self) -> bool {
        self.group.contains("MLKEM")
    }
}

/// A visit without its content: enough to move the same bytes at the same times.
#[derive(Clone, Debug)]
pub struct Script {
    pub exchanges: Vec<Exchange>,
    pub closing: Closing,
}

/// One flight from the client, and all that the server sent before the next.
#[derive(Clone, Copy, Debug)]
pub struct Exchange {
    /// How long the client took to make the flight.
    pub computing: Duration,
    pub sent_bytes: usize,
    pub received_bytes: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum Closing {
    /// The client's FIN came this long after the answer, and the server sent this much more.
    ByClient {
        after: Duration,
        farewell_bytes: usize,
    },
    ByServer,
    LeftOpen,
}

impl Script {
    pub fn sent_bytes(&self) -> usize {
        self.exchanges.iter().map(|exchange| exchange.sent_bytes).sum()
    }

    pub fn received_bytes(&self) -> usize {
        let exchanged: usize = self.exchanges.iter().map(|exchange| exchange.received_bytes).sum();
        exchanged + self.farewell_bytes()
    }

    pub fn farewell_bytes(&self) -> usize {
        match self.closing {
            Closing::ByClient { farewell_bytes, .. } => farewell_bytes,
            Closing::ByServer | Closing::LeftOpen => 0,
        }
    }

    pub fn computing(&self) -> Duration {
        self.exchanges.iter().map(|exchange| exchange.computing).sum()
    }
}
