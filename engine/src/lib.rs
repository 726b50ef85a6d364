//! Answers visitors. This crate is a part of the `carom` binary and not a library: what it exports
//! may change in any release.
//!
//! A request's way is `driver` (socket) → `transport` (PROXY, TLS, QUIC) → `protocol` (HTTP) → `respond`
//! (limits, lookup, pages), and back. The modules are listed in layers, and each imports only
//! from those above it, which `tests/system/layers.rs` checks.

mod canonical;
mod clock;
mod error;
mod limits;

pub mod message;
mod target;
mod threads;

pub mod errand;
mod geoip;

mod front;

mod metrics;
pub mod protocol;
mod rings;
mod transport;

mod respond;
pub mod storage;

pub mod server;

pub mod allocator;
mod budget;
mod listen;
mod placement;
mod remote;
pub mod replica;

mod datagrams;

mod obtained;
mod reactor;

mod driver;
mod workers;

mod cores;
mod directory;

mod scrubber;

mod access_log;
mod clicks;
mod credentials;
mod follower;
mod handover;
mod standalone;

mod config;
mod service;

mod admin;

mod engine;

pub use canonical::Canonical;
pub use clicks::Clicks;
pub use clock::Now;
pub use config::{Config, Source};
pub use credentials::CertificateFiles;
pub use driver::Io;
pub use engine::Engine;
pub use error::Error;
pub use front::Front;
pub use geoip::Geoip;
pub use limits::{DrainWaits, Limits};
pub use listen::Listener;
pub use placement::Pin;
pub use remote::{Control, Seed};
pub use transport::{
    acceptor::Credentials,
    certificates::{Certificate, Certificates},
    hello,
    quic::{padding, parameters},
    tickets::Ticketer,
};
