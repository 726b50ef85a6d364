//! Sending events to webhooks, at least once and in order. `dispatch` decides whose turn it is,
//! `delivery` follows one webhook's place in the log, and `call` makes one signed request.

mod addresses;
mod call;
mod delivery;
mod dispatch;

pub use call::{Courier, new_secret};
pub use dispatch::Dispatcher;

pub const BATCH_SIZE_DEFAULT: u32 = 1000;
pub const BATCH_SIZE_MAX: u32 = 5000;
/// For one owner.
pub const WEBHOOKS_MAX_DEFAULT: u32 = 10;
