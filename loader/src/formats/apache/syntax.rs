//! Apache's syntax: a directive a line, sections, includes and `Define`.

use crate::{
    configuration::{self, File, NESTING_MAX},
    place::Place,
    sink::Sink,
};
use carom_link::Refusal;
use std::{cmp::Ordering, collections::HashMap};

const LINE_BYTES_MAX: usize = 64 << 10;
/// What `<IfVersion>` is compared with.
const VERSION: [u32; 3] = [2, 4, 62];

#[derive(Clone)]
pub struct Directive {
    /// In lower case. A section's starts with `<`.
    pub name: String,
    /// The whole line.
    pub text: String,
    pub place: Place,
    pub children: Vec<Directive>,
}

impl Directive {
    fn new(text: String, place: Place) -> Self {
        let first = text.split_ascii_whitespace().next().unwrap_or_default();
        let name = first.trim_end_matches('>').to_ascii_lowercase();
        Self { name, text, place, children: Vec::new() }
    }

    fn arguments(&self) -> &str {
        let text =
            if self.name.starts_with('<') { self.text.trim_end_matches('>') } else { &self.text };
        text.get(self.name.len()..).unwrap_or_default().trim()
    }

    /// Its arguments, as most directives read theirs.
    pub fn words(&self) -> Vec<String> {
        words(self.arguments())
    }

    /// As mod_rewrite reads them: it keeps backslashes, and ignores all after the third.
    pub fn rewrite_words(&self) -> Vec<String> {
        let mut words = split(self.arguments(), Backslash::IsKept);
        words.truncate(3);
        words
    }
}

#[derive(Clone, Copy)]
enum Backslash {
    /// It is dropped ahead of another one, and ahead of the word's own quote.
    Escapes,
    /// It stays, and white space after it does not end the word.
    IsKept,
}

pub fn words(text: &str) -> Vec<String> {
    split(text, Backslash::Escapes)
}

fn split(text: &str, backslash: Backslash) -> Vec<String> {
    let mut chars = text.chars().peekable();
    let mut all = Vec::new();
    loop {
        while chars.next_if(char::is_ascii_whitespace).is_some() {}
        if chars.peek().is_none() {
            return all;
        }
        let quote = chars.next_if(|char| "\"'".contains(*char));
        let ends = |char: char| quote.map_or(char.is_ascii_whitespace(), |quote| quote == char);
        let mut word = String::new();
        while let Some(char) = chars.next().filter(|&char| !ends(char)) {
            match (char, backslash) {
                ('\\', Backslash::Escapes) => {
                    let escaped = chars.next_if(|&next| next == '\\' || Some(next) == quote);
                    word.push(escaped.unwrap_or(char));
                }
                ('\\', Backslash::IsKept) => {
                    word.push(char);
                    word.extend(chars.next_if(char::is_ascii_whitespace));
                }
                _ => word.push(char),
            }
        }
        all.push(word);
    }
}

/// Joins the lines that end in a backslash to the next.
#[derive(Default)]
pub struct Joiner {
    text: String,
    first_line: u64,
}

impl Joiner {
    /// A directive and its first line, once it is whole. A comment can be continued too.
    pub fn take(&mut self, number: u64, line: &str) -> Option<(u64, String)> {
        if self.text.is_empty() {
            self.first_line = number;
        }
        if let Some(start) = line.strip_suffix('\\').filter(|_| self.text.len() < LINE_BYTES_MAX) {
            self.text += start;
            return None;
        }
        let text = std::mem::take(&mut self.text) + line;
        let text = text.trim();
        (!text.is_empty() && !text.starts_with('#')).then(|| (self.first_line, text.into()))
    }
}

/// The file's directives, with its includes in their places. A section such as `<IfModule>` is
/// replaced with its directives or with nothing.
pub fn parse(file: &File, sink: &mut Sink<'_>) -> Vec<Directive> {
    let mut parser = Parser { defined: HashMap::new(), open: Vec::new(), top: Vec::new() };
    parser.read(file, 0, sink);
    parser.top
}

/// What becomes of a section when it is closed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    /// It is no condition on the server itself, as `<VirtualHost>` is not.
    Kept,
    /// Its condition holds, so its directives take its place.
    Unwrapped,
    /// Its condition does not hold.
    Dropped,
}

struct Parser {
    defined: HashMap<String, String>,
    /// The sections that are open, from the outermost on.
    open: Vec<(Directive, Section)>,
    top: Vec<Directive>,
}

impl Parser {
    fn read(&mut self, file: &File, depth: usize, sink: &mut Sink<'_>) {
        let outer = self.open.len();
        let mut joiner = Joiner::default();
        for (number, line) in (1..).zip(file.text.split('\n')) {
            if let Some((first_line, text)) = joiner.take(number, line) {
                let place = file.place.at(first_line);
                let taken = self.fill_in(text).and_then(|text| {
                    self.take(Directive::new(text, place.clone()), outer, depth, sink)
                });
                if let Err(refusal) = taken {
                    sink.refuse(&place, refusal);
                }
            }
            if sink.stopped {
                return;
            }
        }
        while self.open.len() > outer {
            let (section, _) = &self.open[self.open.len() - 1];
            sink.refuse(&section.place, Refusal::new(format!("{}> is not closed", section.name)));
            self.close();
        }
    }

    fn fill_in(&self, text: String) -> Result<String, Refusal> {
        let mut filled = String::new();
        let mut rest = &*text;
        while let Some((before, after)) =
            rest.split_once("${").filter(|_| filled.len() <= LINE_BYTES_MAX)
        {
            filled += before;
            let name = after.split('}').next().filter(|name| name.len() < after.len());
            match name.and_then(|name| Some((name, self.defined.get(name)?))) {
                Some((name, value)) => {
                    filled += value;
                    rest = &after[name.len() + 1..];
                }
                None => {
                    filled += "${";
                    rest = after;
                }
            }
        }
        filled += rest;
        if filled.len() > LINE_BYTES_MAX {
            return Err(crate::lines::too_long(LINE_BYTES_MAX));
        }
        Ok(filled.trim().into())
    }

    /// `outer` sections were open when the file began.
    fn take(
        &mut self,
        directive: Directive,
        outer: usize,
        depth: usize,
        sink: &mut Sink<'_>,
    ) -> Result<(), Refusal> {
        if let Some(name) = directive.name.strip_prefix("</") {
            let innermost = self.open[outer..].last().map(|(section, _)| &section.name[1..]);
            if innermost != Some(name) {
                return Err(Refusal::new(format!("</{name}> closes no section")));
            }
            self.close();
            return Ok(());
        }
        if directive.name.starts_with('<') {
            if self.open.len() >= NESTING_MAX {
                return Err(Refusal::new(format!("sections are nested over {NESTING_MAX} deep")));
            }
            let section = match self.condition(&directive) {
                None => Section::Kept,
                Some(true) => Section::Unwrapped,
                Some(false) => Section::Dropped,
            };
            self.open.push((directive, section));
            return Ok(());
        }
        if let Some((section, _)) = self.open.iter().find(|(_, it)| *it == Section::Dropped) {
            if section.name == "<ifdefine" && is_redirecting(&directive) {
                let warning = Refusal::warning("the rule is left out, as if Apache had no -D");
                sink.refuse(
                    &directive.place,
                    warning.help("if it is started with one, add a Define line"),
                );
            }
            return Ok(());
        }
        match (&*directive.name, &directive.words()[..]) {
            ("define", [name, value @ ..]) => _ = self.defined.insert(name.clone(), value.concat()),
            ("undefine", [name]) => _ = self.defined.remove(name),
            ("include" | "includeoptional", [written]) if is_about_tls(written) => {}
            ("includeoptional", [written]) if configuration::included(written, sink).is_err() => {
                sink.refuse(
                    &directive.place,
                    Refusal::warning(format!("no file {written} was found to include")),
                );
            }
            ("include" | "includeoptional", [written]) => {
                for file in configuration::read_included(written, &directive.place, depth, sink) {
                    self.read(&file, depth + 1, sink);
                }
            }
            _ => self.add([directive]),
        }
        Ok(())
    }

    /// `None` for a section that is no condition on the server itself. Every module is taken to be loaded.
    fn condition(&self, section: &Directive) -> Option<bool> {
        let argument = section.words().concat();
        let name = argument.trim_start_matches('!');
        let holds = match &*section.name {
            "<ifmodule" | "<ifdirective" | "<ifsection" => true,
            "<ifdefine" => self.defined.contains_key(name),
            "<ifversion" => {
                let (operator, version) = name.split_at(name.find(|it: char| it.is_ascii_digit())?);
                let operator = if operator.is_empty() { "=" } else { operator };
                let version: Vec<u32> =
                    version.split('.').map(str::parse).collect::<Result<_, _>>().ok()?;
                let order = VERSION[..].cmp(&version);
                operator.contains(match order {
                    Ordering::Less => '<',
                    Ordering::Equal => '=',
                    Ordering::Greater => '>',
                })
            }
            _ => return None,
        };
        Some(holds != argument.starts_with('!'))
    }

    fn close(&mut self) {
        match self.open.pop() {
            Some((section, Section::Kept)) => self.add([section]),
            Some((section, Section::Unwrapped)) => self.add(section.children),
            Some((_, Section::Dropped)) | None => {}
        }
    }

    fn add(&mut self, directives: impl IntoIterator<Item = Directive>) {
        let list = self.open.last_mut().map_or(&mut self.top, |(section, _)| &mut section.children);
        list.extend(directives);
    }
}

/// Certbot adds such a line to every site.
pub fn is_about_tls(included: &str) -> bool {
    included.ends_with("options-ssl-apache.conf")
}

pub fn is_redirecting(directive: &Directive) -> bool {
    directive.name.starts_with("redirect") || directive.name == "rewriterule"
}
