//! Every bound on what a client can make a reactor hold or wait for.

/// The bounds that an operator can set.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub head_bytes_max: usize,
    /// Across all reactors. A lower limit on open files takes its place.
    pub connections_max: usize,
    /// Between requests.
    pub idle_timeout_ms: u64,
    /// To send a whole request, or to take any more of an answer.
    pub request_timeout_ms: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            head_bytes_max: 16 << 10,
            connections_max: 1_000_000,
            idle_timeout_ms: 60_000,
            request_timeout_ms: 10_000,
        }
    }
}

pub const HEADERS_MAX: usize = 128;
/// What one connection may ask before the others have had their turn.
pub const REQUESTS_PER_TURN_MAX: u16 = 64;
/// Unread requests at which a connection's socket is left alone.
pub const BACKLOG_BYTES_MAX: usize = 32 << 10;
/// A longer body is not read through: the request is answered and the connection closed.
pub const BODY_BYTES_MAX: u64 = 1 << 20;
/// How long a refused client may go on sending. Closing on unread bytes would reset the
/// connection, and the client might never see the answer.
pub const LINGER_MS: u64 = 2000;
/// How long a drain waits for a request that may be on its way on an idle connection.
pub const DRAIN_IDLE_MS: u64 = 500;
pub const DRAIN_MS_MAX: u64 = 10_000;
/// How often deadlines are checked, and accepting is retried, while there is anything to check.
pub const TICK_MS: u64 = 250;
/// The changes that a reactor applies between two turns.
pub const CHANGES_PER_TURN_MAX: usize = 256;
/// Kept free of visitors, for snapshots, the feed and the admin port.
pub const DESCRIPTORS_RESERVED: u64 = 32;
