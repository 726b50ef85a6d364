//! A load generator for redirect servers. It checks every answer, and knows nothing of carom.
//!
//! This crate is a part of the `carom` binary and not a library: what it exports may change.

mod client;
mod flood;
mod generator;
mod initials;
mod keys;
mod links;
mod relay;
mod report;
mod stream;
mod tls;
mod visit;
mod writes;

pub use flood::Flood;
pub use generator::{Generator, Mode, Plan};
pub use initials::Initials;
pub use keys::Keys;
pub use links::{Links, Synthetic};
pub use relay::{Network, Relay};
pub use report::Report;
pub use tls::TlsClient;
pub use visit::{Closing, Ending, Exchange, Handshake, Packets, Script, Trace, VisitPlan, Visits};
pub use writes::{Pace, Writes};
