//! A load generator for redirect servers. It checks every answer, and knows nothing of carom.
#![forbid(unsafe_code)]

mod client;
mod generator;
mod keys;
mod links;
mod report;
mod stream;
mod writes;

pub use generator::{Generator, Mode, Plan};
pub use keys::Keys;
pub use links::{Links, Synthetic};
pub use report::Report;
pub use writes::{Pace, Writes};
