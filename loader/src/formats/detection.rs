//! Telling a file's format by its content.

use super::{
    Sample, apache, caddy, delimited, documentation, iis, json, netlify, nginx, words, yourls_sql,
};
use crate::{Format, source::is_address};
use std::io;

/// Most lines of a `_redirects` file have no more.
const NETLIFY_WORDS_MAX: usize = 5;

impl Sample<'_> {
    /// The error names a format that is known and not read, which must not pass for a table.
    pub fn detect(&self, name: &str) -> io::Result<Format> {
        if let Some(format) = self.json_format().or_else(|| self.servers_format(name)) {
            return Ok(format);
        }
        let format = self.lists_format(name);
        let delimiter = self.delimiter();
        let has_links = delimited::has_header(self, delimiter)
            || delimited::sets_off_addresses(self, delimiter);
        match self.unread_format().filter(|_| !has_links) {
            Some((what, help)) => Err(io::Error::other(format!(
                "it looks like {what}, which carom does not read\n  help: {help}"
            ))),
            None => Ok(format),
        }
    }

    fn delimiter(&self) -> u8 {
        delimited::delimiter(self, b"\t,;|")
    }

    pub fn json_format(&self) -> Option<Format> {
        let line = |at: usize| self.0.get(at).map_or("", |(_, line)| line);
        let first = line(0).trim();
        let is_link = |line: &str| line.starts_with('{') && json::is_link_object(line);
        let starts_list = |rest: &str| {
            rest.is_empty()
                || rest.trim_start().starts_with(['{', ']'])
                || ["[\"", "[["].iter().any(|start| rest.trim_start().starts_with(start))
        };
        // A Caddyfile's global options stand in braces too.
        let has_options = first.starts_with("{$")
            || (first == "{"
                && line(1).trim_start().starts_with(|it: char| it.is_ascii_lowercase())
                && !line(1).contains(": "));
        if first.starts_with('{') && (is_link(first) || is_link(line(1))) {
            Some(Format::Jsonl)
        } else if (first.starts_with('{') && !has_options)
            || first.strip_prefix('[').is_some_and(starts_list)
        {
            Some(Format::Json)
        } else {
            None
        }
    }

    fn servers_format(&self, name: &str) -> Option<Format> {
        let is_entry = |line: &str| {
            matches!(
                words::split(line, ";").as_deref(),
                Ok([words::Token::Word(_), words::Token::Word(_), words::Token::Mark(_)])
            )
        };
        let file = name.rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
        let is_netlify_section = |line: &str| {
            line.replace(' ', "").starts_with("[[redirects]]") || line.starts_with("redirects = [")
        };
        if self.any(is_netlify_section) || file == "netlify.toml" {
            Some(Format::NetlifyToml)
        } else if self.any(iis::is_configuration) {
            Some(Format::Iis)
        } else if self.any(yourls_sql::is_dump) {
            Some(Format::YourlsSql)
        } else if self.any(nginx::is_directive) || self.most(is_entry) {
            Some(Format::Nginx)
        } else if self.any(apache::is_directive) || file.ends_with(".htaccess") {
            Some(Format::Apache)
        } else if self.is_caddyfile() || file.starts_with("caddyfile") {
            Some(Format::Caddy)
        } else if self.most(documentation::is_rediraffe) {
            Some(Format::Rediraffe)
        } else {
            None
        }
    }

    /// A link's code may be any of Caddy's words, so a directive counts only outside a table.
    fn is_caddyfile(&self) -> bool {
        let is_row = |line: &str| match words::plain(line)[..] {
            [code, to, ..] => code != "redir" && is_address(to) && !line.ends_with('{'),
            _ => false,
        };
        let has_block = self.any(|line| line.ends_with(" {")) && self.any(|line| line == "}");
        let is_table = delimited::has_header(self, self.delimiter())
            || (!has_block
                && self.most(|line| is_row(line) || line.starts_with("redir"))
                && self.any(is_row));
        self.any(caddy::is_directive) && !is_table
    }

    /// What it is, and what to do.
    fn unread_format(&self) -> Option<(&'static str, &'static str)> {
        const AS_TABLE: &str = "write its redirects as a table of sources and destinations";
        let starts = |texts: &[&str]| {
            self.any(|line| texts.iter().any(|text| line.to_ascii_lowercase().starts_with(text)))
        };
        let is_key = |line: &str| {
            let key = line
                .trim_start_matches("- ")
                .split_once(':')
                .filter(|(_, value)| value.is_empty() || value.starts_with(' '));
            key.is_some() || line.starts_with("- ") || line == "---"
        };
        let javascript =
            ["module.exports", "export default", "async redirects", "const nextconfig"];
        let haproxy = ["http-request ", "frontend ", "redirect prefix", "redirect location"];
        let is_section = |line: &str| line.starts_with('[') && line.ends_with(']');
        Some(if starts(&javascript) {
            (
                "a JavaScript program",
                "print its list of redirects as JSON, or use Next.js's .next/routes-manifest.json",
            )
        } else if starts(&["```"]) {
            ("Markdown", "remove the ``` lines around the content")
        } else if starts(&["// ", "/* "]) && starts(&["{"]) {
            ("JSON with comments", "remove the comments")
        } else if starts(&["<?php"]) {
            ("a PHP program", AS_TABLE)
        } else if starts(&["<!doctype html", "<html"]) {
            ("a web page", "download the raw file")
        } else if starts(&["<?xml", "<configuration"]) {
            ("XML with no rules for IIS", AS_TABLE)
        } else if starts(&["insert into", "create table"]) {
            ("SQL that is not YOURLS's", "export the table as CSV")
        } else if starts(&["vcl 4", "sub vcl_"]) {
            ("Varnish's VCL", AS_TABLE)
        } else if starts(&haproxy) {
            ("HAProxy's configuration", "name its map file")
        } else if starts(&["resource \""]) {
            ("Terraform's configuration", AS_TABLE)
        } else if self.any(is_section) && self.any(|line| line.contains(" = ")) {
            ("TOML with no [[redirects]]", AS_TABLE)
        } else if self.most(is_key) {
            ("YAML", AS_TABLE)
        } else {
            return None;
        })
    }

    /// For a file with one entry a line.
    fn lists_format(&self, name: &str) -> Format {
        let delimiter = self.delimiter();
        let is_all_paths = !self.any(|line| !is_address(line));
        let says_netlify = name.ends_with("_redirects")
            || self.any(has_forced_status)
            || (is_all_paths && self.any(is_tabbed_rule));
        let is_spaced = |line: &str| {
            let words = words::plain(line);
            let has_space = line.contains(' ')
                && (!line.contains('\t') || line.split('\t').count() < words.len() && says_netlify);
            has_space
                && words.iter().skip(1).any(|word| is_address(word))
                && !words[0].ends_with([',', ';'])
        };
        let has_header = delimited::has_header(self, delimiter);
        let is_tabbed = delimiter == b'\t';
        let is_set_off_by_spaces =
            self.most(is_spaced) && !delimited::sets_off_addresses(self, delimiter);
        let is_lined_up = is_tabbed && self.any(is_aligned) && !self.any(has_spaced_source);
        let has_words = !has_header && (is_set_off_by_spaces || is_lined_up);
        let fits_netlify = (has_words || is_tabbed)
            && self.most(|line| words::plain(line).len() <= NETLIFY_WORDS_MAX)
            && !self.any(has_spaced_source);
        if (says_netlify && fits_netlify) || (has_words && self.any(is_spaced_rule)) {
            Format::Netlify
        } else if has_words {
            Format::Map
        } else if is_tabbed {
            Format::Tsv
        } else {
            Format::Csv
        }
    }
}

/// Such as `301!`, which only Netlify writes.
fn has_forced_status(line: &str) -> bool {
    words::plain(line).iter().skip(2).any(|word| word.ends_with('!') && netlify::is_status(word))
}

/// One of Netlify's, with tabs. A table has stars and colons too, but then no status beside them.
fn is_tabbed_rule(line: &str) -> bool {
    let cells: Vec<_> = line.split('\t').filter(|cell| !cell.is_empty()).collect();
    let [source, to, status] = cells[..] else { return false };
    let is_carried = |segment: &str| segment.starts_with(':') && to.contains(segment);
    netlify::is_status(status) && (source.ends_with("/*") || source.split('/').any(is_carried))
}

/// One of Netlify's, as opposed to a map's entry: it has a wildcard or a status.
fn is_spaced_rule(line: &str) -> bool {
    match words::plain(line)[..] {
        [source, to] => {
            source.ends_with("/*")
                || to.contains(":splat")
                || (source.contains("/:") && to.contains("/:"))
        }
        ref words => words.iter().skip(2).any(|word| netlify::is_status(word)),
    }
}

/// Tabs that line values up, or a comment after one, are a map's and never a table's.
fn is_aligned(line: &str) -> bool {
    let [_, to] = words::plain(line)[..] else { return false };
    is_address(to) && (line.contains(&format!("\t\t{to}")) || line.contains(" # "))
}

/// Only a tab-separated file can hold a source with a space in it.
fn has_spaced_source(line: &str) -> bool {
    line.split_once('\t').is_some_and(|(source, _)| {
        source.trim().split(' ').skip(1).any(|word| !word.is_empty() && !is_address(word))
    })
}
