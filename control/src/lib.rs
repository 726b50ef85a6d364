//! Owns the truth. A change's way: `api` (HTTP) → `links` (the rules) → `store` (one transaction
//! with its feed entry) → `api::feed` (to the engines) → `followers` (the wait for them).
//!
//! This crate is a part of the `carom` binary and not a library: what it exports may change.
#![forbid(unsafe_code)]

mod abuse;
mod access;
pub mod analytics;
mod api;
mod app;
mod config;
mod error;
mod followers;
mod jobs;
mod links;
pub mod mint;
mod outbound;
mod rate;
mod server;
pub mod store;
mod tail;
mod tls;
mod traces;

pub use abuse::{Abuse, Captcha, SafeBrowsing};
pub use app::move_store;
pub use config::Config;
pub use error::Error;
pub use jobs::{acme::Acme, archive::Archive};
pub use server::Control;

fn now_ms() -> u64 {
    jiff::Timestamp::now().as_millisecond() as u64
}

fn random<const BYTES: usize>() -> [u8; BYTES] {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the kernel gives random bytes");
    bytes
}
