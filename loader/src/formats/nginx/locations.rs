//! A server's `location` blocks as rules, in the order in which nginx chooses among them: the exact
//! one; the longest prefix if it has `^~`; the first regular expression; the longest prefix.

use super::{
    stage,
    statements::{self, Statements},
    syntax::Directive,
    variables::Variables,
};
use crate::{
    perl::{self, Regex, Unit},
    ruleset::{Rule, Ruleset, unfit},
    sink::Sink,
};
use carom_link::{
    Refusal,
    script::{Step, Test},
};
use std::collections::{BTreeMap, HashSet};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Exact,
    Prefix { skips_regexes: bool },
    Regex { ignores_case: bool },
    Named,
}

struct Location<'a> {
    kind: Kind,
    text: &'a str,
    directive: &'a Directive,
    /// The regular expressions inside a prefix, which are tried ahead of those outside.
    inner_regexes: Vec<Location<'a>>,
}

impl<'a> Location<'a> {
    fn new(directive: &'a Directive) -> Result<Self, Refusal> {
        let (modifier, text) = match directive.arguments()[..] {
            [modifier, text] => (modifier, text),
            [joined] => joined.split_at(
                ["=", "~*", "~"]
                    .iter()
                    .find(|it| joined.starts_with(**it))
                    .map_or(0, |it| it.len()),
            ),
            _ => ("?", ""),
        };
        let kind = match modifier {
            "=" => Kind::Exact,
            "" if text.starts_with('@') => Kind::Named,
            "" | "^~" => Kind::Prefix { skips_regexes: modifier == "^~" },
            "~" | "~*" => Kind::Regex { ignores_case: modifier == "~*" },
            _ => return Err(Refusal::new("location takes =, ^~, ~ or ~*, and a path")),
        };
        Ok(Self { kind, text, directive, inner_regexes: Vec::new() })
    }

    /// Those that are malformed are refused.
    fn among(
        directives: impl IntoIterator<Item = &'a Directive>,
        sink: &mut Sink<'_>,
    ) -> Vec<Self> {
        let mut locations = Vec::new();
        for directive in directives.into_iter().filter(|it| it.name() == "location") {
            match Self::new(directive) {
                Ok(location) => locations.push(location),
                Err(refusal) => sink.refuse(&directive.place, refusal),
            }
        }
        locations
    }

    fn expression(&self) -> String {
        match self.kind {
            Kind::Regex { .. } => self.text.into(),
            Kind::Exact => format!("^{}$", perl::escape(self.text)),
            _ => format!("^{}", perl::escape(self.text)),
        }
    }

    fn has(&self, name: &str) -> bool {
        self.directive.children.iter().any(|child| child.name() == name)
    }
}

pub struct Locations<'a> {
    variables: &'a Variables,
    wanted: &'a HashSet<String>,
    exact: Vec<Location<'a>>,
    prefixes: BTreeMap<&'a str, Location<'a>>,
    regexes: Vec<Location<'a>>,
}

impl<'a> Locations<'a> {
    pub fn new(
        server: &[&'a Directive],
        variables: &'a Variables,
        wanted: &'a HashSet<String>,
        sink: &mut Sink<'_>,
    ) -> Self {
        let mut all = Self {
            variables,
            wanted,
            exact: Vec::new(),
            prefixes: BTreeMap::new(),
            regexes: Vec::new(),
        };
        for location in Location::among(server.iter().copied(), sink) {
            all.insert(location, sink);
        }
        all
    }

    fn insert(&mut self, mut location: Location<'a>, sink: &mut Sink<'_>) {
        let inner = Location::among(&location.directive.children, sink);
        let has_regexes = inner.iter().any(|it| matches!(it.kind, Kind::Regex { .. }));
        for mut child in inner {
            match (location.kind, child.kind) {
                (Kind::Prefix { .. }, Kind::Exact) => self.insert(child, sink),
                (Kind::Prefix { skips_regexes }, Kind::Prefix { .. }) if !has_regexes => {
                    // Only the outer one decides whether the server's expressions are tried.
                    child.kind = Kind::Prefix { skips_regexes };
                    self.insert(child, sink);
                }
                (Kind::Prefix { .. }, Kind::Regex { .. }) if !child.has("location") => {
                    location.inner_regexes.push(child)
                }
                _ if statements::can_change_answer(location.directive) => {
                    sink.refuse(
                        &child.directive.place,
                        unfit("its location is nested in a way that carom does not follow"),
                    );
                }
                _ => {}
            }
        }
        match location.kind {
            Kind::Exact => self.exact.push(location),
            Kind::Regex { .. } => self.regexes.push(location),
            Kind::Prefix { .. } if self.prefixes.contains_key(location.text) => {
                sink.refuse(
                    &location.directive.place,
                    Refusal::new("an earlier location has the same prefix"),
                );
            }
            Kind::Prefix { .. } => _ = self.prefixes.insert(location.text, location),
            Kind::Named => {}
        }
    }

    pub fn add(&self, ruleset: &mut Ruleset, sink: &mut Sink<'_>) {
        let mut add = |location: &Location<'_>, stage, prefix: &str, ruleset: &mut Ruleset| {
            let rule = self.rule(location, stage, prefix, sink);
            ruleset.take(&location.directive.place, &location.expression(), rule, sink);
        };
        self.exact.iter().for_each(|location| add(location, stage::EXACT_LOCATIONS, "", ruleset));
        self.add_slashes(ruleset);
        // In this order every prefix comes before the shorter ones that it starts with.
        let longest_first = || self.prefixes.values().rev();
        let is_early = |it: &Location<'_>| {
            it.kind == Kind::Prefix { skips_regexes: true } || !it.inner_regexes.is_empty()
        };
        let early: Vec<_> = longest_first().filter(|it| is_early(it)).map(|it| it.text).collect();
        for location in longest_first() {
            location
                .inner_regexes
                .iter()
                .for_each(|inner| add(inner, stage::EARLY_PREFIXES, location.text, ruleset));
            if location.kind == (Kind::Prefix { skips_regexes: true }) {
                add(location, stage::EARLY_PREFIXES, "", ruleset);
            } else if early
                .iter()
                .any(|shorter| location.text.starts_with(shorter) && *shorter != location.text)
            {
                let steps = vec![Step::Goto(stage::REGEX_LOCATIONS)];
                let rule = Rule::new(
                    &location.directive.place,
                    "Is longer than another prefix",
                    stage::EARLY_PREFIXES,
                    steps,
                );
                ruleset.push(rule.on_expression(location.expression()).helper());
            }
        }
        self.regexes.iter().for_each(|location| add(location, stage::REGEX_LOCATIONS, "", ruleset));
        for location in
            longest_first().filter(|it| it.kind == Kind::Prefix { skips_regexes: false })
        {
            add(location, stage::PREFIXES, "", ruleset);
        }
    }

    /// For a location that ends in a slash and is passed to another server, nginx adds that slash.
    fn add_slashes(&self, ruleset: &mut Ruleset) {
        let all = || self.exact.iter().chain(self.prefixes.values());
        let is_passed_on = |it: &&Location<'_>| {
            it.directive.children.iter().any(|child| child.name().ends_with("_pass"))
        };
        let texts: HashSet<_> = all().map(|it| it.text).collect();
        for location in all().filter(is_passed_on) {
            if let Some(bare) = location
                .text
                .strip_suffix('/')
                .filter(|bare| !bare.is_empty() && !texts.contains(bare))
            {
                let steps =
                    vec![Step::Redirect(301, "${path|path}/${query|after_question_mark}".into())];
                let rule = Rule::new(
                    &location.directive.place,
                    &format!("Adds the slash to {bare}"),
                    stage::EXACT_LOCATIONS,
                    steps,
                );
                ruleset.push(rule.on_expression(format!("^{}$", perl::escape(bare))).helper());
            }
        }
    }

    /// `prefix` is that of the location which it is nested in.
    fn rule(
        &self,
        location: &Location<'_>,
        stage: u32,
        prefix: &str,
        sink: &mut Sink<'_>,
    ) -> Result<Rule, Refusal> {
        let directive = location.directive;
        let statements = Statements::new(self.variables, self.wanted, directive, true);
        let mut steps = Vec::new();
        if location.has("internal") {
            steps.push(Step::when(Test::equals("${internal}", ""), vec![Step::Pass]));
        }
        for child in &directive.children {
            match statements.steps(child) {
                Ok(more) => steps.extend(more),
                Err(refusal) => sink.refuse(&child.place, refusal),
            }
        }
        let mut changes_path = false;
        Step::walk(&steps, &mut |step| changes_path |= *step == Step::set("changed", "1"));
        if changes_path {
            steps.push(Step::when(Test::equals("${changed}", "1"), Statements::searching_again()));
        }
        if !matches!(steps.last(), Some(Step::Redirect(..) | Step::Answer(_) | Step::Pass)) {
            steps.push(Step::Pass);
        }
        let rule = Rule::new(&directive.place, &directive.title(), stage, steps);
        let Kind::Regex { ignores_case } = location.kind else {
            return Ok(rule.on_expression(location.expression()));
        };
        let regex = Regex::new(location.text, ignores_case, Unit::Byte)?;
        let groups = statements.groups(&regex);
        Ok(match prefix {
            "" => rule.on(&regex, groups),
            _ => rule
                .only_if(vec![regex.test("${path}", groups)])
                .on_expression(format!("^{}", perl::escape(prefix))),
        })
    }
}
