//! What a rule has to know of the site and the list that it stands in.

use super::{environment::Wanted, scope::Server};
use crate::perl;

/// The first stage of each of Apache's phases. Those for folders have a thousand for each depth.
pub mod stage {
    pub const START: u32 = 0;
    pub const ENVIRONMENT: u32 = 1_000_000;
    pub const REWRITES: u32 = 2_000_000;
    pub const REDIRECTS: u32 = 3_000_000;
    pub const FOLDER_ENVIRONMENT: u32 = 4_000_000;
    pub const FOLDER_REWRITES: u32 = 5_000_000;
    pub const AFTER_FOLDER_REWRITES: u32 = 6_000_000;
    pub const FOLDER_REDIRECTS: u32 = 7_000_000;
    pub const SLASH: u32 = 8_000_000;
    pub const INTERNAL_REDIRECT: u32 = 9_000_000;
}

pub struct Site<'a> {
    pub server: &'a Server,
    pub wanted: Wanted,
    /// Some rule leaves a result for later ones, and so changes `path`.
    pub is_stateful: bool,
    /// Some rule has the flag END, and more can run after it.
    pub has_end: bool,
}

/// The `RewriteRule` lines of a server or of one folder.
pub struct List<'a> {
    pub site: &'a Site<'a>,
    pub folder: Option<&'a str>,
    pub base: Option<&'a str>,
    /// An expression for the way to any of the known folders in which it applies too.
    pub subfolders: String,
    pub first_stage: u32,
    /// That of the rule which concludes it.
    pub end_stage: u32,
}

/// The expression for a folder, with or without its slash, and all in it.
pub fn within(folder: &str) -> String {
    match folder.trim_end_matches('/') {
        "" => "^".into(),
        bare => format!("^{}(?:/|$)", perl::escape(bare)),
    }
}

impl Site<'_> {
    /// The variable that has the request's own path.
    pub fn uri(&self) -> &'static str {
        if self.is_stateful { "uri" } else { "path" }
    }

    pub fn first_query(&self) -> &'static str {
        if self.is_stateful { "${first_query}" } else { "${sent_query}" }
    }
}
