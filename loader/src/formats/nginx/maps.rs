//! A `map` as rules, one for each entry, which run ahead of all others and set its variable.

use super::{
    syntax::Directive,
    variables::{self, Variables},
};
use crate::{
    perl::{self, Regex, Unit},
    ruleset::{Rule, Ruleset},
    sink::Sink,
};
use carom_link::{
    Refusal,
    script::{Groups, Step, Test},
};
use std::{cmp::Reverse, collections::HashSet};

pub struct Map<'a> {
    /// The text that it looks up.
    pub source: &'a str,
    /// Its variable's, in lower case.
    pub name: String,
    pub directive: &'a Directive,
}

/// In the order in which nginx tries them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Exact,
    /// Each with its length.
    Suffix(Reverse<usize>),
    Prefix(Reverse<usize>),
    Regex,
    Default,
}

impl<'a> Map<'a> {
    pub fn new(directive: &'a Directive) -> Option<Self> {
        let ("map", &[source, name]) = (directive.name(), &directive.arguments()[..]) else {
            return None;
        };
        Some(Self { source, name: name.trim_start_matches('$').to_ascii_lowercase(), directive })
    }

    pub fn is_of_paths(&self) -> bool {
        self.source.contains("uri")
    }

    /// The variables that it reads.
    pub fn inputs(&self) -> HashSet<String> {
        let mut used = HashSet::new();
        variables::used_in(self.directive, &mut used);
        used.remove(&self.name);
        used
    }

    pub fn add(
        &self,
        stage: u32,
        variables: &Variables,
        ruleset: &mut Ruleset,
        sink: &mut Sink<'_>,
    ) {
        let has_hostnames = self.directive.children.iter().any(|it| it.words == ["hostnames"]);
        let kind = |key: &str| match key {
            "default" => Kind::Default,
            _ if key.starts_with('~') => Kind::Regex,
            _ if has_hostnames && key.starts_with(['*', '.']) => {
                Kind::Suffix(Reverse(key.trim_start_matches('*').len()))
            }
            _ if has_hostnames && key.ends_with(".*") => Kind::Prefix(Reverse(key.len())),
            _ => Kind::Exact,
        };
        let is_entry = |it: &&Directive| {
            it.words != ["hostnames"] && it.words != ["volatile"] && it.words != ["default", ""]
        };
        let mut entries: Vec<_> = self
            .directive
            .children
            .iter()
            .filter(is_entry)
            .map(|it| (kind(it.name()), it))
            .collect();
        entries.sort_by_key(|(kind, _)| *kind);
        for (kind, entry) in entries {
            ruleset.take(&entry.place, "", self.rule(kind, entry, stage, variables), sink);
        }
    }

    fn rule(
        &self,
        kind: Kind,
        entry: &Directive,
        stage: u32,
        variables: &Variables,
    ) -> Result<Rule, Refusal> {
        let [key, value] = &entry.words[..] else {
            return Err(Refusal::new("an entry of a map is a key, a value and a ;"));
        };
        let mut then =
            Vec::from_iter((self.is_of_paths() && kind != Kind::Default).then_some(Step::Claim));
        let template = variables.template_with(value, "map.", &mut then)?;
        then.push(Step::set(&variables::own(&self.name), template));
        then.push(Step::Goto(stage + 1));
        let rule = |steps| Rule::new(&entry.place, &entry.title(), stage, steps);

        let text = key.strip_prefix('\\').unwrap_or(key);
        let expression = match kind {
            Kind::Default => return Ok(rule(then)),
            Kind::Regex => key[1..].trim_start_matches('*').into(),
            Kind::Exact => format!("^{}$", perl::escape(text)),
            Kind::Suffix(_) if key.starts_with('.') => {
                format!(r"(?:^|\.){}$", perl::escape(&key[1..]))
            }
            Kind::Suffix(_) => format!("{}$", perl::escape(&key[1..])),
            Kind::Prefix(_) => format!("^{}", perl::escape(key.trim_end_matches('*'))),
        };
        let regex =
            Regex::new(&expression, kind != Kind::Regex || key.starts_with("~*"), Unit::Byte)?;
        let mut groups: Groups =
            regex.names.iter().map(|(name, number)| (variables::own(name), *number)).collect();
        let digits = (1..10).filter(|digit| {
            value.contains(&format!("${digit}")) || value.contains(&format!("${{{digit}}}"))
        });
        groups.extend(digits.map(|digit| (format!("map.{digit}"), digit)));
        if ["$uri", "$document_uri"].contains(&self.source) {
            return Ok(rule(then).on(&regex, groups));
        }
        let mut steps = Vec::new();
        let subject = variables.template(self.source, &mut steps)?;
        let mut test = regex.test(&subject, groups);
        if kind == Kind::Regex {
            // nginx tries no expression on an empty text.
            test = Test::All(vec![Test::equals(subject, "").negated(), test]);
        }
        steps.push(Step::when(test, then));
        Ok(rule(steps).on_expression(self.filter(&regex)))
    }

    /// What the path starts with wherever an entry matches, so that a request tries few entries.
    fn filter(&self, regex: &Regex) -> String {
        let start = perl::literal_start(&regex.expression());
        let path = match self.source {
            "$request_uri" => &start[..],
            "$host$uri" | "$host$request_uri" | "$http_host$request_uri" => {
                start.find('/').map_or("", |at| &start[at..])
            }
            _ => "",
        };
        // From these on, the path as it was sent differs from the one that rules see.
        let ends = ["%", "?", "//", "/."].map(|it| path.find(it).unwrap_or(path.len()));
        format!("(?i)^{}", perl::escape(&path[..ends.into_iter().min().unwrap_or(0)]))
    }
}
