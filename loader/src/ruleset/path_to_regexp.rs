//! The paths of Vercel, Next.js and Firebase: `/blog/:year(\d+)/:rest*`, and destinations with
//! those names in them.

use crate::{
    perl::escape,
    template::{literal, variable},
};
use carom_link::{Refusal, quoted};
use std::{iter::Peekable, str::Chars};

pub struct Source {
    /// In Perl's syntax, without anchors.
    pub expression: String,
    /// The name of each group. One without a name has an empty one.
    pub names: Vec<String>,
}

type Rest<'a> = Peekable<Chars<'a>>;

#[derive(Default)]
struct Parameter {
    prefix: String,
    name: String,
    pattern: String,
    suffix: String,
}

impl Source {
    pub fn new(text: &str) -> Result<Self, Refusal> {
        let mut source = Self { expression: String::new(), names: Vec::new() };
        source.read(&mut text.chars().peekable()).map_err(|why| {
            Refusal::new(format!("the source {} is not valid: {why}", quoted(text)))
        })?;
        Ok(source)
    }

    fn read(&mut self, rest: &mut Rest<'_>) -> Result<(), &'static str> {
        loop {
            let (mut text, is_last_escaped) = plain_text(rest);
            let mut parameter = Parameter::default();
            match rest.peek() {
                None => {
                    self.expression += &escape(&text);
                    return Ok(());
                }
                Some(':' | '(') => {
                    if text.ends_with(['.', '/']) && !is_last_escaped {
                        parameter.prefix = text.split_off(text.len() - 1);
                    }
                    parameter.read(rest)?;
                }
                Some('{') => {
                    rest.next();
                    parameter.prefix = plain_text(rest).0;
                    parameter.read(rest)?;
                    parameter.suffix = plain_text(rest).0;
                    rest.next_if_eq(&'}').ok_or("a { is not closed")?;
                }
                Some(_) => return Err("*, +, ? and } are text only after a backslash"),
            }
            self.expression += &escape(&text);
            self.add(parameter, rest.next_if(|char| "*+?".contains(*char)));
        }
    }

    fn add(&mut self, parameter: Parameter, modifier: Option<char>) {
        let Parameter { name, pattern, .. } = &parameter;
        let prefix = escape(&parameter.prefix);
        let suffix = escape(&parameter.suffix);
        let repeat = modifier.map(String::from).unwrap_or_default();
        self.expression += &match modifier {
            _ if pattern.is_empty() => format!("(?:{prefix}{suffix}){repeat}"),
            None => format!("{prefix}({pattern}){suffix}"),
            Some(_) if prefix.is_empty() && suffix.is_empty() => format!("({pattern}){repeat}"),
            Some('?') => format!("(?:{prefix}({pattern}){suffix})?"),
            Some(modifier) => {
                let optional = if modifier == '*' { "?" } else { "" };
                format!(
                    "(?:{prefix}((?:{pattern})(?:{suffix}{prefix}(?:{pattern}))*){suffix}){optional}"
                )
            }
        };
        self.names.extend((!pattern.is_empty()).then(|| name.clone()));
    }
}

impl Parameter {
    fn read(&mut self, rest: &mut Rest<'_>) -> Result<(), &'static str> {
        if rest.next_if_eq(&':').is_some() {
            self.name = std::iter::from_fn(|| rest.next_if(is_in_name)).collect();
            if self.name.is_empty() {
                return Err("a : has no name after it");
            }
            self.pattern = "[^/]+?".into();
        }
        if rest.next_if_eq(&'(').is_none() {
            return Ok(());
        }
        self.pattern.clear();
        let mut depth = 1;
        loop {
            let char = rest.next().ok_or("a ( is not closed")?;
            match char {
                '(' if rest.peek() != Some(&'?') => {
                    return Err("a group inside a group must be (?:...)");
                }
                '(' => depth += 1,
                ')' if depth == 1 => return Ok(()),
                ')' => depth -= 1,
                _ => {}
            }
            self.pattern.push(char);
            if char == '\\' {
                self.pattern.extend(rest.next());
            }
        }
    }
}

fn is_in_name(char: &char) -> bool {
    char.is_ascii_alphanumeric() || *char == '_'
}

/// Also says whether its last character had a backslash.
fn plain_text(rest: &mut Rest<'_>) -> (String, bool) {
    let mut text = String::new();
    let mut is_escaped = false;
    while let Some(char) = rest.next_if(|char| !":({}*+?".contains(*char)) {
        is_escaped = char == '\\';
        text.extend(if is_escaped { rest.next() } else { Some(char) });
    }
    (text, is_escaped)
}

/// A destination's `:name`, with what it knows of its surroundings.
pub struct Placeholder<'a> {
    pub name: &'a str,
    /// It is `/:name*` or `/:name?`, and this stands for the slash too.
    pub is_optional_segment: bool,
}

/// The destination as a template. `fill` gives `None` for a name that is text.
pub fn destination(text: &str, mut fill: impl FnMut(Placeholder<'_>) -> Option<String>) -> String {
    let mut template = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once(':') {
        let (name, after_name) =
            after.split_at(after.find(|it| !is_in_name(&it)).unwrap_or(after.len()));
        // Ahead of more text, a question mark starts the query.
        let is_modifier =
            |it: &str| it.starts_with(['*', '+']) || it == "?" || it.starts_with("?/");
        let has_modifier = is_modifier(after_name);
        let is_optional_segment =
            has_modifier && !after_name.starts_with('+') && before.ends_with('/');
        match fill(Placeholder { name, is_optional_segment }) {
            Some(filled) => {
                template += &literal(&before[..before.len() - usize::from(is_optional_segment)]);
                template += &filled;
                rest = &after_name[usize::from(has_modifier)..];
            }
            None => {
                template += &(literal(before) + ":");
                rest = after;
            }
        }
    }
    template + &literal(rest)
}

/// A template for `/` and the variable, or for nothing if that is empty, and the step that makes it.
pub fn optional_segment(name: &str, value: &str) -> (carom_link::script::Step, String) {
    use carom_link::script::{Step, Test};
    let segment = format!("/{name}");
    let step = Step::either(
        Test::equals(value, ""),
        vec![Step::set(&segment, "")],
        vec![Step::set(&segment, format!("/{value}"))],
    );
    (step, variable(segment))
}
