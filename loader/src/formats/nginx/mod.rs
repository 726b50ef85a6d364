//! nginx's configuration, whole or in part.
//!
//! A map of paths with nothing else that redirects becomes plain links, in `simple`. Any other file
//! becomes rulesets: `syntax` (directives) → `server` → `maps`, `statements` and `locations` (rules).

mod listening;
mod locations;
mod maps;
mod server;
mod simple;
mod statements;
mod syntax;
mod variables;

use super::Rereadable;
use crate::{configuration::File, sink::Sink};
use std::io;

mod stage {
    /// Each map has a stage of its own, from here on.
    pub const MAPS: u32 = 1;
    pub const SERVER: u32 = 1_000_000;
    pub const EXACT_LOCATIONS: u32 = 2_000_000;
    /// The prefixes that keep regular expressions from being tried, or have their own.
    pub const EARLY_PREFIXES: u32 = 3_000_000;
    pub const REGEX_LOCATIONS: u32 = 4_000_000;
    pub const PREFIXES: u32 = 5_000_000;
}

pub fn is_directive(line: &str) -> bool {
    let line = line.split(" #").next().unwrap_or_default().trim_end();
    let mut words = line.split_ascii_whitespace();
    let first = words.next().unwrap_or_default();
    let second = words.next().unwrap_or_default();
    match first {
        "map" => second.starts_with(['$', '"', '\'']) && line.contains('$'),
        "server" | "http" => second.starts_with('{'),
        "server{" | "http{" => true,
        "location" => {
            line.contains('{') || (second.starts_with(['=', '~', '^']) && words.next().is_some())
        }
        "if" => second.starts_with("($") || (second == "(" && line.contains('$')),
        "rewrite" => line.ends_with(';') && words.next().is_some(),
        "return" => line.ends_with(';') && second.starts_with(|it: char| it.is_ascii_digit()),
        "server_name" => line.ends_with(';'),
        _ => false,
    }
}

pub fn read(source: &Rereadable<'_>, sink: &mut Sink<'_>) -> io::Result<()> {
    if simple::suffices(&mut source.lines()?, sink)? {
        return simple::read(&mut source.lines()?, sink);
    }
    let file = File::main(source.open()?, sink)?;
    let directives = syntax::parse(&file, sink)?;
    server::emit_all(&directives, &file.place.at(1), sink);
    Ok(())
}
