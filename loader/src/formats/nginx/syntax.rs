//! nginx's syntax: words up to a `;` or a block, and includes.

use crate::{
    configuration::{self, File, LineCount, NESTING_MAX},
    formats::words::until_closing_brace,
    place::Place,
    sink::Sink,
};
use std::io;

/// They come with nginx or with Certbot, and say nothing of redirects.
const HARMLESS_INCLUDES: [&str; 9] = [
    "mime.types",
    "fastcgi_params",
    "fastcgi.conf",
    "fastcgi-php.conf",
    "proxy_params",
    "scgi_params",
    "uwsgi_params",
    "options-ssl-nginx.conf",
    "modules-enabled/*.conf",
];

pub struct Directive {
    /// Its name, and then its arguments.
    pub words: Vec<String>,
    pub place: Place,
    pub children: Vec<Directive>,
}

impl Directive {
    pub fn name(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    pub fn arguments(&self) -> Vec<&str> {
        self.words.iter().skip(1).map(String::as_str).collect()
    }

    /// Itself, and all that is in its block.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.children.iter().for_each(|child| child.walk(visit));
    }

    /// On one line, as far as a title goes.
    pub fn title(&self) -> String {
        let inner: Vec<_> = self.children.iter().take(4).map(Self::title).collect();
        match &inner[..] {
            [] => format!("{};", self.words.join(" ")),
            _ => format!("{} {{ {} }}", self.words.join(" "), inner.join(" ")),
        }
    }
}

pub fn is_harmless(included: &str) -> bool {
    HARMLESS_INCLUDES.iter().any(|name| included.ends_with(name))
}

/// A mistake in the syntax fails the whole file, since it is unknown what the rest means.
pub fn parse(file: &File, sink: &mut Sink<'_>) -> io::Result<Vec<Directive>> {
    Parser { file, rest: &file.text, counted: LineCount::default(), includes: 0 }
        .block(None, 0, sink)
}

struct Parser<'a> {
    file: &'a File,
    rest: &'a str,
    counted: LineCount,
    includes: usize,
}

impl Parser<'_> {
    /// `opened` is where the block starts, unless it is the file.
    fn block(
        &mut self,
        opened: Option<&Place>,
        depth: usize,
        sink: &mut Sink<'_>,
    ) -> io::Result<Vec<Directive>> {
        let mut directives = Vec::new();
        let mut words = Vec::<String>::new();
        let mut place = Place::default();
        while !sink.stopped {
            self.skip_blanks();
            if words.is_empty() {
                place = self.file.place_of(self.rest, &mut self.counted);
            }
            let Some(mark) = self.rest.chars().next().filter(|char| ";{}".contains(*char)) else {
                match opened {
                    _ if !self.rest.is_empty() => words.push(self.word(&place)?),
                    _ if !words.is_empty() => return Err(place.error("a ; is missing")),
                    Some(opened) => return Err(opened.error("a { is not closed")),
                    None => break,
                }
                continue;
            };
            self.rest = &self.rest[1..];
            let mut directive = Directive {
                words: std::mem::take(&mut words),
                place: place.clone(),
                children: Vec::new(),
            };
            match (mark, directive.name()) {
                ('}', _) if !directive.words.is_empty() => {
                    return Err(place.error("a ; is missing"));
                }
                ('}', _) if opened.is_some() => break,
                ('}', _) => return Err(place.error("a } closes nothing")),
                ('{', _) if depth >= NESTING_MAX => {
                    return Err(place.error("blocks are nested too deep"));
                }
                ('{', name) if name.ends_with("_by_lua_block") => self.skip_program(),
                ('{', _) => directive.children = self.block(Some(&place), depth + 1, sink)?,
                (_, "include") => {
                    directives.extend(self.include(&directive, depth, sink)?);
                    continue;
                }
                _ if directive.words.is_empty() => continue,
                _ => {}
            }
            directives.push(directive);
        }
        Ok(directives)
    }

    fn include(
        &self,
        directive: &Directive,
        depth: usize,
        sink: &mut Sink<'_>,
    ) -> io::Result<Vec<Directive>> {
        let written = directive.arguments().concat();
        let mut directives = Vec::new();
        if !is_harmless(&written) {
            for file in
                configuration::read_included(&written, &directive.place, self.includes, sink)
            {
                let mut parser = Parser {
                    file: &file,
                    rest: &file.text,
                    counted: LineCount::default(),
                    includes: self.includes + 1,
                };
                directives.extend(parser.block(None, depth, sink)?);
            }
        }
        Ok(directives)
    }

    fn skip_blanks(&mut self) {
        self.rest = self.rest.trim_ascii_start();
        while self.rest.starts_with('#') {
            self.rest =
                self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..].trim_ascii_start();
        }
    }

    fn skip_program(&mut self) {
        self.rest = match until_closing_brace(self.rest) {
            Some(program) => &self.rest[program.len() + 1..],
            None => &self.rest[self.rest.len()..],
        };
    }

    fn word(&mut self, place: &Place) -> io::Result<String> {
        let quote = self.rest.chars().next().filter(|char| "\"'".contains(*char));
        let mut chars = self.rest.char_indices().skip(quote.is_some().into());
        let mut word = String::new();
        let end = loop {
            match (chars.next(), quote) {
                (None, Some(_)) => return Err(place.error("a quote is not closed")),
                (None, None) => break self.rest.len(),
                (Some((at, char)), Some(quote)) if char == quote => break at + 1,
                (Some((at, char)), None)
                    if char.is_ascii_whitespace()
                        || char == ';'
                        || (char == '{' && !word.ends_with('$')) =>
                {
                    break at;
                }
                (Some((_, '\\')), _) => match chars.next().map(|(_, next)| next) {
                    Some(next @ ('"' | '\'' | '\\')) => word.push(next),
                    Some('t') => word.push('\t'),
                    Some('r') => word.push('\r'),
                    Some('n') => word.push('\n'),
                    next => word.extend(['\\'].into_iter().chain(next)),
                },
                (Some((_, char)), _) => word.push(char),
            }
        };
        self.rest = &self.rest[end..];
        Ok(word)
    }
}
