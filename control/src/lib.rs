//! Owns the truth. A change's way: `api` (HTTP) → `links` (the rules) → `store` (one transaction
//! with its feed entry) → `api::feed` (to the engines) → `feed` (the wait for them).
//!
//! This crate is a part of the `carom` binary and not a library: what it exports may change.
#![forbid(unsafe_code)]
// What the back ends share stays in a build that leaves some of them out.
#![cfg_attr(not(all(feature = "kafka", feature = "mysql", feature = "postgres")), allow(unused))]

// A module imports only from the groups above its own.
mod error;
mod histogram;
mod outbound;

mod threads;
mod tls;
mod traces;

pub mod store;

mod directory;
pub mod feed;
pub mod mint;

mod access;
mod publisher;

mod abuse;
mod people;
mod rate;

mod links;

pub mod analytics;
mod events;

mod search;
mod webhooks;

mod jobs;
mod resolver;

mod config;

mod api;

mod startup;

mod server;

pub use abuse::{Abuse, Captcha, SafeBrowsing};
pub use analytics::regions::Region;
pub use config::Config;
pub use directory::{abandon_move, move_store};
pub use error::Error;
pub use jobs::{
    acme::{Acme, LETS_ENCRYPT},
    archive::Archive,
    edge::Edge,
};
pub use people::{Grant, Oidc};
pub use server::Control;
pub use startup::check;

fn now_ms() -> u64 {
    jiff::Timestamp::now().as_millisecond() as u64
}

fn random<const BYTES: usize>() -> [u8; BYTES] {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the kernel gives random bytes");
    bytes
}
