//! Turns people's files into links. A row's way: `input` (bytes) → `lines` (text) → one of
//! `formats` (cells) → `row` (a [`Link`]) → `build` (a snapshot).
//!
//! This crate is a part of the `carom` binary and not a library: what it exports may change.
#![forbid(unsafe_code)]

mod answer;
mod build;
mod check;
mod columns;
mod configuration;
pub mod dates;
mod error;
mod expand;
pub mod explain;
pub mod export;
mod formats;
mod input;
mod lines;
mod patterns;
mod read;
mod row;
mod ruleset;
pub mod source;
mod spool;
mod spreadsheet;
mod stage;

pub use answer::{Answer, Outcome, answer};
pub use build::{Built, Observer, Origin, build, duplicate};
pub use check::{Checker, Client, Probe};
pub use columns::Mapping;
pub use error::{Error, Problem};
pub use formats::{Format, shlink_rule};
pub use input::Input;
pub use patterns::Match;
pub use read::{Options, Summary, read};
pub use ruleset::can_get_clicks;
pub use stage::{Batch, SpentCounts, Staged, stage};
