//! A `map` of paths as plain links: `key value;`, with or without the block around it. Such a file
//! may be of any size, and engines of every release can serve it.
//!
//! Strings ignore case and win over regular expressions, which are tried in order.

use super::{
    syntax::is_harmless,
    variables::{self, Piece},
};
use crate::{
    columns::Field,
    configuration,
    formats::{
        each_line, regex,
        words::{self, Token},
    },
    lines::Lines,
    row::Row,
    sink::Sink,
    source::starts_with_host,
};
use carom_link::{Link, Refusal};
use std::io;

const WORDS_MAX: usize = 64;
const MAPS_MAX: usize = 64;
const BLOCKS_OPEN_MAX: usize = 64;
/// That of the `default` entry, which comes after all others.
const DEFAULT_RANK: u32 = u32::MAX - 1;

#[derive(Default)]
struct Parser {
    /// For each open block, whether it is a map of request paths.
    blocks: Vec<bool>,
    statement: Vec<String>,
    first_line: u64,
    rules: u32,
    /// The map is of `$request_uri`, so a final group takes the query too.
    sees_query: bool,
}

/// Whether the file has nothing that redirects but such a map, and a `return` of its variable.
pub fn suffices(lines: &mut Lines<'_>, sink: &Sink<'_>) -> io::Result<bool> {
    let mut survey = Survey::default();
    let mut statement = Vec::new();
    while let Some((_, line)) = lines.next()? {
        let Ok(tokens) = line.and_then(|line| words::split(line, ";{}")) else { continue };
        for token in tokens {
            match token {
                Token::Word(word) => {
                    if statement.len() < WORDS_MAX {
                        statement.push(word);
                    }
                }
                Token::Mark(mark) => {
                    let words: Vec<_> = statement.iter().map(String::as_str).collect();
                    if !survey.take(mark, &words, sink) {
                        return Ok(false);
                    }
                    statement.clear();
                }
            }
        }
    }
    Ok(survey.has_entries || !survey.has_blocks)
}

#[derive(Default)]
struct Survey {
    /// The variables of the maps of paths.
    variables: Vec<String>,
    is_in_map: bool,
    has_blocks: bool,
    has_entries: bool,
    /// The innermost block holds for every path, or wherever a map has found one.
    is_general: bool,
}

impl Survey {
    /// False at the first statement that needs a ruleset.
    fn take(&mut self, mark: char, words: &[&str], sink: &Sink<'_>) -> bool {
        let is_a_maps =
            |text: &str| self.variables.is_empty() || self.variables.iter().any(|it| it == text);
        match (mark, words) {
            ('{', ["map", of, name]) => {
                self.has_blocks = true;
                self.is_in_map = of.contains("uri");
                if self.is_in_map && self.variables.len() < MAPS_MAX {
                    self.variables.push((*name).into());
                }
            }
            ('{', ["if", condition @ ..]) => {
                let first = condition.concat();
                let name = first
                    .trim_start_matches('(')
                    .split([')', '!'])
                    .next()
                    .unwrap_or_default()
                    .to_owned();
                self.is_general = self.is_general && is_a_maps(&name);
            }
            ('{', block) => {
                self.has_blocks = true;
                self.is_general = matches!(block, ["server"] | ["location", "/"]);
            }
            ('}', _) => {
                self.is_in_map = false;
                self.is_general = true;
            }
            (_, ["include", file]) => {
                return is_harmless(file)
                    || !configuration::included(file, sink).is_ok_and(|it| !it.is_empty());
            }
            (_, ["rewrite", ..]) => return false,
            (_, ["return", code, to]) if code.starts_with('3') => {
                return self.is_general
                    && matches!(
                        variables::pieces(to)[..],
                        [Piece::Text(""), Piece::Variable(_), Piece::Text("")]
                    )
                    && is_a_maps(to);
            }
            (_, ["return", code, ..]) => return code.starts_with('2') || *code == "404",
            (_, [key, value]) if self.is_in_map || !self.has_blocks => {
                self.has_entries = true;
                let is_variable = |piece: &Piece<'_>| matches!(piece, Piece::Variable(_));
                return !self.is_in_map
                    || *key == "default"
                    || !variables::pieces(value).iter().any(is_variable);
            }
            _ => {}
        }
        true
    }
}

pub fn read(lines: &mut Lines<'_>, sink: &mut Sink<'_>) -> io::Result<()> {
    let mut parser = Parser::default();
    each_line(lines, sink, |number, line, sink| {
        for token in words::split(line, ";{}")? {
            parser.take(number, token, sink);
        }
        Ok(())
    })?;
    parser.take(0, Token::Mark('}'), sink);
    Ok(())
}

impl Parser {
    fn take(&mut self, line: u64, token: Token, sink: &mut Sink<'_>) {
        let mark = match token {
            Token::Mark(mark) => mark,
            Token::Word(word) => {
                if self.statement.is_empty() {
                    self.first_line = line;
                }
                if self.statement.len() < WORDS_MAX {
                    self.statement.push(word);
                }
                return;
            }
        };
        let statement = std::mem::take(&mut self.statement);
        let outcome = match (mark, &statement.iter().map(String::as_str).collect::<Vec<_>>()[..]) {
            ('{', words) if self.blocks.len() < BLOCKS_OPEN_MAX => {
                self.sees_query = words.get(1).is_some_and(|of| of.contains("request_uri"));
                self.blocks.push(matches!(words, ["map", of, _] if of.contains("uri")));
                None
            }
            ('}', []) => {
                self.blocks.pop();
                None
            }
            (';', words) if self.blocks.last().is_none_or(|&is_map| is_map) => {
                self.entry(words, sink).transpose()
            }
            (';', words) => outside_map(words).map(Err),
            _ => Some(Err(Refusal::new("a ; is missing"))),
        };
        if let Some(link) = outcome {
            sink.link(self.first_line, link);
        }
    }

    fn entry(&mut self, words: &[&str], sink: &mut Sink<'_>) -> Result<Option<Link>, Refusal> {
        let (key, value) = match *words {
            [] | ["volatile" | "hostnames"] | ["default", "" | "0"] => return Ok(None),
            ["include", file] => {
                return Err(Refusal::new(format!("the included file {file} is not read"))
                    .help("put it beside this one, or name it as another input"));
            }
            [key, value] => (key, value),
            _ => return Err(Refusal::new("an entry of a map is a key, a value and a ;")),
        };
        let (source, destination, rank) = match key.strip_prefix('~') {
            Some(written) => {
                self.rules += 1;
                let expression = written.trim_start_matches('*');
                let Ok((source, destination)) = regex::translate(expression, value) else {
                    let ignores_case = written.starts_with('*');
                    let mut link =
                        regex::rule(expression, value, ignores_case, self.sees_query, sink)?;
                    link.set_rank(Some(self.rules));
                    return Ok(Some(link));
                };
                (source, destination, Some(self.rules))
            }
            None if key == "default" => ("/*".into(), value.into(), Some(DEFAULT_RANK)),
            None => (key.strip_prefix('\\').unwrap_or(key).into(), value.into(), None),
        };
        if destination.contains('$') {
            return Err(Refusal::new(format!(
                "carom cannot express this rule: its value {value} uses an nginx variable"
            )));
        }
        let takes_query =
            self.sees_query && source.ends_with('*') && destination.ends_with(":splat");
        let mut row = Row::of(&[
            (Field::Source, &source),
            (Field::Destination, &destination),
            (Field::ForwardQuery, if takes_query { "true" } else { "" }),
            (Field::Match, if rank.is_some() { "pattern" } else { "exact" }),
            (Field::IgnoreCase, if rank.is_none() || key.starts_with("~*") { "true" } else { "" }),
        ]);
        row.hosted = starts_with_host(&source);
        let mut link = sink.make(&row)?;
        link.set_rank(rank);
        Ok(Some(link))
    }
}

/// Other directives are none of our business, unless they bear on the map's redirects.
fn outside_map(words: &[&str]) -> Option<Refusal> {
    match words {
        ["return", code @ ("302" | "303" | "307" | "308"), _] => Some(Refusal::warning(format!(
            "this answers {code}, and the map's rows get that only with --status {code}"
        ))),
        ["include", file] if !is_harmless(file) => Some(Refusal::warning(format!(
            "the included file {file} was not found, and is not read"
        ))),
        _ => None,
    }
}
