//! A Caddyfile's syntax: lines of words, blocks, snippets and imports.

use crate::{
    configuration::{self, File, INCLUDE_DEPTH_MAX, LineCount, NESTING_MAX},
    place::Place,
    ruleset::unfit,
    sink::Sink,
};
use std::{collections::HashMap, io};

/// Snippets can import one another, and so multiply.
const IMPORTED_LINES_MAX: usize = 100_000;
/// A long line counts as one more for each so many bytes.
const BYTES_PER_LINE: usize = 256;
const ARGUMENTS_MAX: usize = 20;
const WORD_BYTES_MAX: usize = 64 << 10;

#[derive(Clone, Default)]
pub struct Line {
    pub words: Vec<String>,
    pub place: Place,
    pub has_block: bool,
    pub children: Vec<Line>,
}

impl Line {
    /// Puts the default in the place of each word that is `{$VARIABLE:default}`.
    pub fn take_defaults(&mut self) {
        for word in &mut self.words {
            let variable = word.strip_prefix("{$").and_then(|it| it.strip_suffix('}'));
            if let Some((_, default)) = variable.and_then(|it| it.split_once(':')) {
                *word = default.into();
            }
        }
        self.children.iter_mut().for_each(Self::take_defaults);
    }

    pub fn name(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    /// Whether it, or a line in its block, gives an answer that carom is to give too.
    pub fn answers(&self) -> bool {
        self.name() == "redir"
            || self.gone_status().is_some()
            || self.children.iter().any(Self::answers)
    }

    /// The status of a `respond` or an `error` that says that its address is gone.
    pub fn gone_status(&self) -> Option<u16> {
        self.status().filter(|status| [410, 451].contains(status))
    }

    /// That of a `respond` or an `error`, where it is the last word.
    pub fn status(&self) -> Option<u16> {
        let last = self.words.last().filter(|_| ["respond", "error"].contains(&self.name()))?;
        last.parse().ok().filter(|_| last.len() == 3)
    }
}

/// The lines at the top, without the global options and the snippets, and with imports in place.
pub fn parse(file: &File, sink: &mut Sink<'_>) -> io::Result<Vec<Line>> {
    let mut importer = Importer { snippets: HashMap::new(), lines_left: IMPORTED_LINES_MAX };
    let mut lines = importer.resolve(read_lines(file)?, 0, sink)?;
    // The global options are a block with no words ahead of it.
    for option in lines.iter().filter(|line| line.words.is_empty()).flat_map(|it| &it.children) {
        if option.words.starts_with(&["order".into(), "redir".into()]) {
            sink.refuse(&option.place, unfit("it changes the order of the directives"));
        }
    }
    lines.retain(|line| !line.words.is_empty());
    Ok(lines)
}

fn read_lines(file: &File) -> io::Result<Vec<Line>> {
    let mut open = vec![Line::default()];
    let mut rest = &*file.text;
    let mut counted = LineCount::default();
    loop {
        rest = rest.trim_ascii_start();
        let place = file.place_of(rest, &mut counted);
        if rest.is_empty() {
            break;
        }
        let mut words =
            take_words(&mut rest).ok_or_else(|| place.error("a quote is not closed"))?;
        let closes = words.last().is_some_and(|word| word == "}");
        let has_block = words.pop_if(|word| word == "{" || word == "}").is_some() && !closes;
        if words.iter().any(|word| word == "{") {
            return Err(place.error("a { has to end its line"));
        }
        let line = Line { words, place: place.clone(), has_block, children: Vec::new() };
        if has_block && open.len() > NESTING_MAX {
            return Err(place.error("blocks are nested too deep"));
        } else if has_block {
            open.push(line);
        } else if let Some(parent) = open.last_mut().filter(|_| !line.words.is_empty()) {
            parent.children.push(line);
        }
        if closes {
            let closed = open.pop().unwrap_or_default();
            open.last_mut().ok_or_else(|| place.error("a } closes nothing"))?.children.push(closed);
        }
    }
    match open.pop() {
        Some(top) if open.is_empty() => Ok(top.children),
        unclosed => Err(unclosed.unwrap_or_default().place.error("a { is not closed")),
    }
}

/// Those of one line, which goes on after a comma, in quotes and in a heredoc.
fn take_words(rest: &mut &str) -> Option<Vec<String>> {
    let mut words = Vec::<String>::new();
    loop {
        *rest = rest.trim_start_matches([' ', '\t']);
        let end_of_word = rest.find([' ', '\t', '\n']).unwrap_or(rest.len());
        let (word, length) = match rest.as_bytes() {
            [b'#', ..] => {
                *rest = &rest[rest.find('\n').unwrap_or(rest.len())..];
                continue;
            }
            [b'\\', b'\n', after @ ..] | [b'\n', after @ ..]
                if rest.starts_with('\\') || words.last().is_some_and(|it| it.ends_with(',')) =>
            {
                *rest = &rest[rest.len() - after.len()..];
                continue;
            }
            [] | [b'\n', ..] => return Some(words),
            [b'`', ..] => rest[1..].find('`').map(|end| (rest[1..=end].to_owned(), end + 2))?,
            [b'"', ..] => {
                let mut is_escaped = false;
                let end = rest[1..].find(|char| {
                    let ends = char == '"' && !is_escaped;
                    is_escaped = char == '\\' && !is_escaped;
                    ends
                })?;
                (rest[1..=end].replace("\\\"", "\""), end + 2)
            }
            [b'<', b'<', ..] if end_of_word > 2 => {
                let marker = &rest[2..end_of_word];
                let end = end_of_word + rest[end_of_word..].find(marker)?;
                (rest[end_of_word..end].to_owned(), end + marker.len())
            }
            _ => (rest[..end_of_word].to_owned(), end_of_word),
        };
        words.push(word);
        *rest = &rest[length..];
    }
}

struct Importer {
    snippets: HashMap<String, Vec<Line>>,
    lines_left: usize,
}

impl Importer {
    fn resolve(
        &mut self,
        lines: Vec<Line>,
        depth: usize,
        sink: &mut Sink<'_>,
    ) -> io::Result<Vec<Line>> {
        let mut resolved = Vec::new();
        for mut line in lines {
            if let Some(name) = line.name().strip_prefix('(').and_then(|it| it.strip_suffix(')')) {
                self.snippets.insert(name.into(), line.children);
            } else if let ["import", name, arguments @ ..] =
                &Vec::from_iter(line.words.iter().map(String::as_str))[..]
            {
                if depth >= INCLUDE_DEPTH_MAX + NESTING_MAX {
                    return Err(line
                        .place
                        .error("imports are nested too deep; does one import itself?"));
                }
                let mut imported = self.snippets.get(*name).cloned().unwrap_or_default();
                if !self.snippets.contains_key(*name) {
                    for file in configuration::read_included(name, &line.place, 0, sink) {
                        imported.extend(read_lines(&file)?);
                    }
                }
                self.fill_in(&mut imported, arguments)
                    .ok_or_else(|| line.place.error("the imports are too large"))?;
                resolved.extend(self.resolve(imported, depth + 1, sink)?);
            } else {
                line.children = self.resolve(line.children, depth + 1, sink)?;
                resolved.push(line);
            }
        }
        Ok(resolved)
    }

    /// Replaces `{args[0]}` and the like. `None` if the imports grow beyond their limits.
    fn fill_in(&mut self, lines: &mut [Line], arguments: &[&str]) -> Option<()> {
        for line in lines {
            let bytes: usize = line.words.iter().map(String::len).sum();
            self.lines_left = self.lines_left.checked_sub(1 + bytes / BYTES_PER_LINE)?;
            for word in line.words.iter_mut().filter(|word| word.contains("{args")) {
                for (at, argument) in arguments.iter().enumerate().take(ARGUMENTS_MAX) {
                    if word.matches("{args").count() * argument.len() > WORD_BYTES_MAX {
                        return None;
                    }
                    *word = word
                        .replace(&format!("{{args[{at}]}}"), argument)
                        .replace(&format!("{{args.{at}}}"), argument);
                }
            }
            self.fill_in(&mut line.children, arguments)?;
        }
        Some(())
    }
}
