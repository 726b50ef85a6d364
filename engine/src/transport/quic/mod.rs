//! QUIC, on quinn's state machines: datagrams to the bytes of streams, and back.

mod connection;
mod endpoint;
mod first_ids;
mod handshake;
mod home;
mod keys;
mod outbox;
pub mod padding;
pub mod parameters;
mod resets;
mod sessions;
mod settings;
mod updates;

pub use connection::{CloseCause, Connection, StreamEvent};
pub use endpoint::{Arrival, Attempt, Datagram, Endpoint, Packet};
pub use first_ids::FirstIds;
pub use home::Home;
pub use outbox::{Outgoing, Path, Route};
pub use resets::ResetKey;
