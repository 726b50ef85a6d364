//! Every bound on what a client can make a reactor hold or wait for.

/// The bounds that an operator can set.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub head_bytes_max: usize,
    /// Across all reactors. A lower limit on open files takes its place.
    pub connections_max: usize,
    /// Between requests.
    pub idle_timeout_ms: u64,
    /// The same for a browser that has asked once. With 0, the end goes out with the response.
    pub browser_idle_timeout_ms: u64,
    /// To send a whole request, or to take any more of an answer.
    pub request_timeout_ms: u64,
    /// One client's, on each reactor. 0 is no limit.
    pub client_connections_max: u32,
    /// One client's in a minute, on each reactor. 0 is no limit.
    pub client_misses_max: u32,
    /// For one link in a second, on each reactor. 0 is no limit.
    pub link_requests_max: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            head_bytes_max: 16 << 10,
            connections_max: 1_000_000,
            idle_timeout_ms: 60_000,
            browser_idle_timeout_ms: 5000,
            request_timeout_ms: 10_000,
            client_connections_max: 1024,
            client_misses_max: 1200,
            link_requests_max: 0,
        }
    }
}

pub const HEADERS_MAX: usize = 128;
/// What one connection may ask before the others have been answered too.
pub const REQUESTS_PER_BATCH_MAX: u16 = 64;
/// With this much to send, a connection's further requests wait until that has gone out.
pub const OUTPUT_BYTES_MAX: usize = 64 << 10;
/// Unread requests at which a connection's socket is left alone.
pub const BACKLOG_BYTES_MAX: usize = 32 << 10;
/// A longer body is not read through: the request is answered, and its connection is closed or
/// its stream reset.
pub const BODY_BYTES_MAX: u64 = 1 << 20;
/// The longest body that is read as a form. It holds the longest password, percent-encoded.
pub const FORM_BYTES_MAX: usize = 1024;
/// The streams of one connection whose forms are on their way. Another is refused, and can be retried.
pub const FORMS_HELD_MAX: usize = 8;
/// Of HTTP/2 or HTTP/3, open at once on one connection.
pub const STREAMS_MAX: usize = 128;
/// The distinct bodies that one connection's streams may hold while they wait for a window.
pub const UNSENT_BYTES_MAX: usize = 64 << 10;
/// Resets, pings and other frames that bring nothing, beyond one for each request.
pub const CONTROL_FRAMES_MAX: u32 = 500;
pub const CONTROL_FRAMES_WINDOW_MS: u64 = 10_000;
/// What a TLS connection may hold of input that is not yet a whole record or message.
pub const WIRE_BYTES_MAX: usize = 96 << 10;
/// An iteration makes one key exchange, and one more for this many requests in the last batch.
/// Those requests take about as long, so neither kind of work can starve the other.
pub const REQUESTS_PER_HANDSHAKE: usize = 32;
pub const HANDSHAKES_PER_ITERATION_MAX: usize = 4;
/// A hello in more records goes to rustls unread, since each arrival would walk them all again.
pub const HELLO_RECORDS_MAX: usize = 256;
/// The connections that are taken from each socket for TLS.
pub const SECURE_ACCEPTS_PER_ITERATION_MAX: usize = 8;
pub const HANDSHAKES_QUEUED_MAX: usize = 8192;
/// A hello that has waited longer for its key exchange is dropped.
pub const HANDSHAKE_WAIT_MS_MAX: u64 = 2000;
/// On each reactor. One takes several times the memory of a connection over TCP.
pub const QUIC_CONNECTIONS_MAX: usize = 4096;
/// With this many of them whose address may be forged, or this many hellos waiting, a new client
/// has to prove its address with a Retry.
pub const UNVALIDATED_MAX: usize = 1024;
pub const HANDSHAKES_QUEUED_BEFORE_RETRY: usize = 64;
/// How long after its last Retry a drain still waits for the answer.
pub const RETRY_WAIT_MS: u64 = 2000;
/// Streams of HTTP/3 that end with no request, beyond one for each request.
pub const ABANDONED_STREAMS_MAX: usize = STREAMS_MAX;
/// The IDs that a client may retire or bring on one connection. quinn queues a new one for each that
/// is retired, whether or not it can send them.
pub const ID_CHANGES_MAX: u16 = 256;
/// QUIC keeps state for every stream that it allows, so all are allowed only after a second request.
pub const FIRST_STREAMS_MAX: u32 = 8;
/// HTTP/3 needs three, and a client may try a few of a type that nobody knows.
pub const CONTROL_STREAMS_MAX: u32 = 6;
/// What QUIC may hold of a connection's streams, in each direction.
pub const QUIC_WINDOW_BYTES: u32 = 32 << 10;
/// What the streams of one connection may hold of unfinished heads and forms, besides one head.
pub const HEADS_HELD_BYTES_MAX: usize = 48 << 10;
pub const SETTINGS_BYTES_MAX: u64 = 1024;
/// Of a hello over QUIC, and of the datagrams that are held while it waits for its turn.
pub const HELLO_BYTES_MAX: usize = 16 << 10;
/// How long the rest of a hello is waited for before its first datagram is acknowledged.
pub const HELLO_WAIT_MS: u64 = 10;
/// The sessions that a reactor can resume over QUIC. The oldest makes room.
pub const QUIC_SESSIONS_MAX: usize = 32_768;
/// The datagrams that wait for room in another reactor's inbox.
pub const PASSED_ON_MAX: usize = 1024;
/// An iteration closes this many connections that have timed out, and as many whose client has gone.
pub const ENDINGS_PER_ITERATION_MAX: usize = 16;
/// How many idle connections are closed when the process has run out of descriptors, and how long
/// accepting then rests for them to go.
pub const EVICTIONS_FOR_DESCRIPTORS: usize = 32;
pub const EVICTION_WAIT_MS: u64 = 4;
pub const READS_IN_FLIGHT_MAX: usize = 64;
/// With this many keys waiting for the disk, a request for another gets 503.
pub const READS_WAITING_MAX: usize = 4096;
/// With this many errands of one kind out, a request that needs another gets 503.
pub const ERRANDS_MAX: usize = 4096;
/// One request may need several, as its way leads through rules whose conditions are not compiled.
pub const ERRANDS_PER_REQUEST_MAX: u8 = 100;
/// How long a refused client may go on sending. Closing on unread bytes would reset the
/// connection, and the client might never see the answer.
pub const LINGER_MS: u64 = 2000;
/// From then on a browser makes room ahead of connections that have been idle for longer.
pub const BROWSER_GRACE_MS: u64 = 500;
pub const DRAIN_MS_MAX: u64 = 10_000;
/// How late a reactor with nothing else to do may notice a deadline, and how often it retries
/// accepting after a failure.
pub const TICK_MS: u64 = 250;
/// The changes that a reactor applies between two iterations.
pub const CHANGES_PER_ITERATION_MAX: usize = 256;
/// Kept free of visitors, for snapshots, the feed and the admin port.
pub const DESCRIPTORS_RESERVED: u64 = 32;
/// One descriptor in this many is kept for connections that have made room and are still closing.
pub const DESCRIPTORS_PER_EVICTION: u64 = 16;

/// How long a drain waits for clients that have no request under way.
#[derive(Clone, Copy)]
pub struct DrainWaits {
    /// For a request that may be on its way on an idle connection.
    pub idle_ms: u64,
    /// For the end of a handshake over QUIC, which may have to repeat packets.
    pub handshake_ms: u64,
}

impl DrainWaits {
    /// Short, or any hello that is never followed up would make a stop take its longest.
    pub const BEFORE_STOP: Self = Self { idle_ms: 500, handshake_ms: 3000 };
    /// Long, since nobody waits for an engine that has been replaced.
    pub const AFTER_UPGRADE: Self = Self { idle_ms: 5000, handshake_ms: DRAIN_MS_MAX };
}
