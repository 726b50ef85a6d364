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
mod example;
mod expand;
pub mod explain;
pub mod export;
mod format;
mod formats;
mod input;
mod lines;
mod options;
mod patterns;
mod perl;
mod place;
mod read;
mod row;
mod ruleset;
mod sink;
mod sorted;
pub mod source;
mod spool;
mod spreadsheet;
mod stage;
mod stream;
mod template;
mod values;

pub use answer::{Answer, Outcome, answer};
pub use build::{Built, Observer, Origin, build, duplicate};
pub use check::{Checker, Client, Probe};
pub use columns::Mapping;
pub use error::{Error, Problem};
pub use format::Format;
pub use formats::shlink_rule;
pub use input::Input;
pub use options::Options;
pub use patterns::Match;
pub use read::read;
pub use ruleset::can_get_clicks;
pub use sink::Summary;
pub use sorted::Sorter;
pub use stage::{Batch, SpentCounts, Staged, stage};
