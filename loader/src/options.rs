//! How inputs are to be read.

use crate::{Format, Mapping, Match, dates};
use carom_link::{Status, destination::Policy};
use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Detected from the content, if `None`.
    pub format: Option<Format>,
    pub policy: Policy,
    pub date_order: Option<dates::Order>,
    pub columns: Vec<Mapping>,
    /// Drop every source's host.
    pub any_host: bool,
    /// Make up a code for a row of a format that may leave it out.
    pub invent_codes: bool,
    /// Hash any number of clear passwords. A server leaves it off, since each takes tens of
    /// milliseconds.
    pub hash_all_passwords: bool,
    /// The inputs are the user's own, so they may include other files and be larger.
    pub is_local: bool,
    /// Where temporary files go. It is the system's directory for them, if `None`.
    pub scratch: Option<PathBuf>,
    /// The rest apply to the rows that do not say.
    pub status: Option<Status>,
    pub domain: Option<String>,
    pub ignore_case: bool,
    pub forward_query: bool,
    pub matching: Match,
}

impl Options {
    pub(crate) fn scratch(&self) -> PathBuf {
        self.scratch.clone().unwrap_or_else(std::env::temp_dir)
    }
}
