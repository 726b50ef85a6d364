//! Apache's mod_alias and mod_rewrite, in a server's configuration, one `.htaccess` or a tree of them.
//!
//! A file of nothing but plain `Redirect` lines becomes patterns, in `simple`. Any other becomes a
//! ruleset: `syntax` (directives) → `scope` (what holds where) → `site` (rules, in Apache's order).

mod alias;
mod conditions;
mod context;
mod environment;
mod expand;
mod flags;
mod rewrite;
mod scope;
mod simple;
mod site;
mod syntax;
mod tree;
mod variables;

pub use tree::read as read_tree;

use super::Rereadable;
use crate::{Format, configuration::File, ruleset, sink::Sink};
use scope::Server;
use std::io;
use syntax::Directive;

const DEFAULT_HOST: &str = "ServerAlias * would take it";

pub fn is_directive(line: &str) -> bool {
    let mut words = line.split_ascii_whitespace();
    let first = words.next().unwrap_or_default().to_ascii_lowercase();
    let second = words.next().unwrap_or_default().to_ascii_lowercase();
    match &*first {
        "redirect" | "redirectmatch" | "redirectpermanent" | "redirecttemp" => {
            // Two cells may as well be a link whose code is this word.
            line.contains('/') && (words.next().is_some() || !line.contains('\t'))
        }
        "rewriterule" | "rewritecond" => words.next().is_some(),
        "rewriteengine" => ["on", "off"].contains(&&*second),
        "<virtualhost" | "<ifmodule" | "<directory" | "<files" | "<filesmatch" => {
            line.ends_with('>')
        }
        _ => false,
    }
}

pub fn read(source: &Rereadable<'_>, sink: &mut Sink<'_>) -> io::Result<()> {
    if let Some(hosts) = simple::survey(&mut source.lines()?)? {
        return simple::read(&mut source.lines()?, hosts, sink);
    }
    let file = File::main(source.open()?, sink)?;
    let directives = syntax::parse(&file, sink);
    let is_directory = match sink.summary.format {
        Format::Htaccess => true,
        Format::Httpd => false,
        _ => is_for_directory(&directives, sink),
    };
    sink.summary.format = if is_directory { Format::Htaccess } else { Format::Httpd };
    // A part of a configuration leaves `RewriteEngine On` to the file that includes it.
    let is_whole = sink.input.label.ends_with("htaccess")
        || directives.iter().any(|it| it.name == "<virtualhost");
    let servers = if is_directory {
        vec![Server::of_directories(vec![("/".into(), directives)], !is_whole, sink)]
    } else {
        Server::all_of(directives, !is_whole, sink)
    };
    let sites = servers.iter().map(|server| site::compile(server, sink)).collect();
    ruleset::emit_sites(sites, &file.place.at(1), sink);
    Ok(())
}

/// In a folder's file a pattern sees the path without its leading slash, so the patterns show which
/// kind of file it is.
fn is_for_directory(directives: &[Directive], sink: &mut Sink<'_>) -> bool {
    if sink.input.label.ends_with("htaccess") {
        return true;
    }
    let mut votes = 0;
    let mut is_certain = false;
    let mut waiting: Vec<_> = directives.iter().collect();
    while let Some(directive) = waiting.pop() {
        waiting.extend(&directive.children);
        match &*directive.name {
            "<virtualhost" | "<directory" | "servername" | "documentroot" | "rewritemap" => {
                return false;
            }
            "rewritebase" => is_certain = true,
            "rewriterule" => votes += vote(&directive.rewrite_words()),
            _ => {}
        }
    }
    let is_directory = is_certain || votes >= 0;
    let (kind, other) = if is_directory {
        ("an .htaccess", "httpd")
    } else {
        ("a part of a server's configuration", "htaccess")
    };
    if !is_certain {
        sink.summary
            .notes
            .push(format!("it is taken for {kind} (--format {other} says otherwise)"));
    }
    is_directory
}

/// Positive if a rule's pattern and substitution look like those of an `.htaccess`.
fn vote(words: &[String]) -> i32 {
    let [pattern, substitution, ..] = words else { return 0 };
    let start = pattern.strip_prefix('^').unwrap_or(".").trim_start_matches(['(', '\\']);
    match start.as_bytes() {
        [b'/', b'?' | b'*', ..] => 0,
        [b'/', ..] => -2,
        [b'$' | b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9', ..] => 2,
        _ if substitution.contains("/$1") => 1,
        _ if substitution.contains("$1") => -1,
        _ => 0,
    }
}
