//! The directives of nginx's rewrite module, as steps.

use super::{
    stage,
    syntax::Directive,
    variables::{self, Piece, Variables},
};
use crate::{
    perl::{Regex, Unit},
    ruleset::unfit,
    template::variable,
};
use carom_link::{
    Refusal, quoted,
    script::{Groups, Step, Test},
};
use std::collections::HashSet;

/// nginx answers 500 where a request looks for its location more often.
const LOCATION_CHANGES_MAX: usize = 10;

pub fn is_statement(directive: &Directive) -> bool {
    ["rewrite", "return", "if", "set", "break"].contains(&directive.name())
}

/// Whether it, or something in its block, can answer or change the path.
pub fn can_change_answer(directive: &Directive) -> bool {
    let mut can = false;
    directive.walk(&mut |it| can |= ["rewrite", "return", "break"].contains(&it.name()));
    can
}

/// Compiles the statements of a server, or of one location.
pub struct Statements<'a> {
    variables: &'a Variables,
    /// The variables that some statement reads.
    wanted: &'a HashSet<String>,
    /// The groups that these statements read. Every match sets them all, and a miss clears them.
    digits: Vec<usize>,
    is_in_location: bool,
}

impl<'a> Statements<'a> {
    pub fn new(
        variables: &'a Variables,
        wanted: &'a HashSet<String>,
        directive: &Directive,
        is_in_location: bool,
    ) -> Self {
        let mut used = HashSet::new();
        variables::used_in(directive, &mut used);
        let digits = (1..10).filter(|digit: &usize| used.contains(&digit.to_string())).collect();
        Self { variables, wanted, digits, is_in_location }
    }

    pub fn groups(&self, regex: &Regex) -> Groups {
        let named =
            regex.names.iter().filter(|(name, _)| self.wanted.contains(&name.to_ascii_lowercase()));
        let named = named.map(|(name, number)| (variables::own(name), *number));
        self.digits.iter().map(|&digit| (digit.to_string(), digit)).chain(named).collect()
    }

    fn clearing(&self) -> Vec<Step> {
        self.digits.iter().map(|digit| Step::set(&digit.to_string(), "")).collect()
    }

    pub fn steps(&self, directive: &Directive) -> Result<Vec<Step>, Refusal> {
        let mut steps = Vec::new();
        match (directive.name(), &directive.arguments()[..]) {
            ("rewrite", _) => {
                let (regex, then) = self.rewrite(directive)?;
                steps.push(Step::either(
                    regex.test("${path}", self.groups(&regex)),
                    then,
                    self.clearing(),
                ));
            }
            ("return", arguments) => self.put_return(arguments, &mut steps)?,
            ("if", _) => self.put_if(directive, &mut steps)?,
            ("set", [name, value]) => {
                let name = name.trim_start_matches('$').to_ascii_lowercase();
                if name == "args" || self.wanted.contains(&name) {
                    let value = self.variables.template(value, &mut steps)?;
                    steps.push(Step::set(
                        &if name == "args" { "query".into() } else { variables::own(&name) },
                        value,
                    ));
                }
            }
            ("set", _) => return Err(Refusal::new("set takes a variable and a value")),
            ("break", _) => steps.push(self.stop()),
            _ => {}
        }
        Ok(steps)
    }

    /// `break` in a location leaves the request to that location's page.
    fn stop(&self) -> Step {
        if self.is_in_location { Step::Pass } else { Step::Goto(stage::EXACT_LOCATIONS) }
    }

    /// The way back to the choice of a location, for a path that a location has changed.
    pub fn searching_again() -> Vec<Step> {
        vec![
            Step::when(Test::equals("${laps}", ".".repeat(LOCATION_CHANGES_MAX)), vec![Step::Pass]),
            Step::set("laps", "${laps}."),
            Step::set("changed", ""),
            Step::Goto(stage::EXACT_LOCATIONS),
        ]
    }

    fn put_return(&self, arguments: &[&str], steps: &mut Vec<Step>) -> Result<(), Refusal> {
        let (code, text) = match arguments {
            [url] if is_url(url) => (302, *url),
            [code] | [code, _] => {
                let code = code
                    .parse()
                    .map_err(|_| Refusal::new(format!("{} is not a status", quoted(code))))?;
                (code, arguments.get(1).copied().unwrap_or_default())
            }
            _ => return Err(Refusal::new("return takes a status and a URL")),
        };
        let step = match code {
            // The server answers with a page of its own.
            200..300 => Step::Pass,
            300..400 if text.is_empty() => return Err(Refusal::new("the redirect has no URL")),
            300..400 => Step::Redirect(code, self.variables.template(text, steps)?),
            _ => Step::Answer(code),
        };
        steps.push(step);
        Ok(())
    }

    /// Its expression, and what it does where that matches.
    pub fn rewrite(&self, directive: &Directive) -> Result<(Regex, Vec<Step>), Refusal> {
        let (pattern, written, flag) = match directive.arguments()[..] {
            [pattern, replacement] => (pattern, replacement, ""),
            [pattern, replacement, flag @ ("last" | "break" | "redirect" | "permanent")] => {
                (pattern, replacement, flag)
            }
            _ => {
                return Err(Refusal::new(
                    "rewrite takes an expression, a replacement, and last, break, redirect or permanent",
                ));
            }
        };
        let regex = Regex::new(pattern, false, Unit::Byte)?;
        let replacement = written.strip_suffix('?').unwrap_or(written);
        let keeps_query = replacement.len() == written.len();
        let mut steps = Vec::new();
        if is_url(replacement) || flag == "redirect" || flag == "permanent" {
            let location = self.escaped(replacement, &mut steps)?;
            let query = match (keeps_query, replacement.contains('?')) {
                (false, _) => "",
                (true, true) => "${query|after_ampersand}",
                (true, false) => "${query|after_question_mark}",
            };
            steps.push(Step::set("location", location));
            steps.push(Step::Redirect(
                if flag == "permanent" { 301 } else { 302 },
                format!("${{location|nginx_redirect}}{query}"),
            ));
            return Ok((regex, steps));
        }
        let (path, query) = replacement
            .split_once('?')
            .map_or((replacement, None), |(path, query)| (path, Some(query)));
        let path = self.variables.template(path, &mut steps)?;
        let query = match query {
            Some(query) => Some(
                self.escaped(query, &mut steps)?
                    + if keeps_query { "${query|after_ampersand}" } else { "" },
            ),
            None => (!keeps_query).then(String::new),
        };
        // Each of the two may read the other.
        steps.push(Step::set("new_path", path));
        steps.extend(query.map(|query| Step::set("query", query)));
        steps.push(Step::set("path", "${new_path}"));
        steps.push(Step::set("internal", "1"));
        match flag {
            "last" if self.is_in_location => steps.extend(Self::searching_again()),
            "last" | "break" => steps.push(self.stop()),
            _ => steps.extend(self.is_in_location.then(|| Step::set("changed", "1"))),
        }
        Ok((regex, steps))
    }

    /// In a redirect and in a query, nginx encodes a group if the request's path had a `%` or a `+`.
    fn escaped(&self, text: &str, before: &mut Vec<Step>) -> Result<String, Refusal> {
        let digits = variables::pieces(text).into_iter().filter_map(|piece| match piece {
            Piece::Group(digit) => Some(digit),
            _ => None,
        });
        let digits: Vec<_> = digits.collect();
        let copies =
            |filter: &str| {
                Vec::from_iter(digits.iter().map(|it| {
                    Step::set(&format!("escaped.{it}"), variable(format!("{it}{filter}")))
                }))
            };
        if !digits.is_empty() {
            let is_encoded = Test::Any(vec![
                Test::matches("${sent_path}", "%"),
                Test::matches("${sent_path}", r"\+"),
            ]);
            before.push(Step::either(is_encoded, copies("|nginx_argument"), copies("")));
        }
        self.variables.template_with(text, "escaped.", before)
    }

    fn put_if(&self, directive: &Directive, steps: &mut Vec<Step>) -> Result<(), Refusal> {
        let mut then = Vec::new();
        for child in &directive.children {
            then.extend(self.steps(child)?);
        }
        if then.is_empty() {
            return Ok(());
        }
        let words = condition_words(directive)?;
        let step = match words[..] {
            [name] if name.starts_with('$') => {
                let value = self.variables.template(name, steps)?;
                Step::when(
                    Test::Any(vec![Test::equals(&value, ""), Test::equals(&value, "0")]).negated(),
                    then,
                )
            }
            [name, operator @ ("=" | "!="), other] => {
                let test = Test::equals(
                    self.variables.template(name, steps)?,
                    self.variables.template(other, steps)?,
                );
                Step::when(if operator == "=" { test } else { test.negated() }, then)
            }
            [name, operator @ ("~" | "~*" | "!~" | "!~*"), pattern] => {
                let regex = Regex::new(pattern, operator.ends_with('*'), Unit::Byte)?;
                let test = regex.test(&self.variables.template(name, steps)?, self.groups(&regex));
                match operator.starts_with('!') {
                    true => Step::either(test, Vec::new(), [self.clearing(), then].concat()),
                    false => Step::either(test, then, self.clearing()),
                }
            }
            // Where there is no file, such a block hands the request to a program.
            [operator, _] if operator.starts_with("!-") && !answers(&then) => {
                Step::when(Test::All(Vec::new()), then)
            }
            [operator, _] if operator.trim_start_matches('!').starts_with('-') => {
                return Err(unfit("its answer depends on which files there are"));
            }
            _ => return Err(Refusal::new("this is no condition that nginx takes")),
        };
        steps.push(step);
        Ok(())
    }
}

fn answers(steps: &[Step]) -> bool {
    let mut answers = false;
    Step::walk(steps, &mut |step| answers |= matches!(step, Step::Redirect(..) | Step::Answer(_)));
    answers
}

fn is_url(text: &str) -> bool {
    ["http://", "https://", "$scheme"].iter().any(|start| text.starts_with(start))
}

/// The words between an `if`'s brackets.
pub fn condition_words(directive: &Directive) -> Result<Vec<&str>, Refusal> {
    let unbracketed = || Refusal::new("the condition is not in brackets");
    let mut words = directive.arguments();
    let first = words.first_mut().ok_or_else(unbracketed)?;
    *first = first.strip_prefix('(').ok_or_else(unbracketed)?;
    if first.is_empty() {
        words.remove(0);
    }
    let last = words.last_mut().ok_or_else(unbracketed)?;
    *last = last.strip_suffix(')').ok_or_else(unbracketed)?;
    if last.is_empty() {
        words.pop();
    }
    Ok(words)
}
