//! `RewriteCond`.

use super::{
    expand::{Expander, template},
    syntax::Directive,
};
use crate::{
    perl::{self, Regex, Unit},
    ruleset::unfit,
    template::literal,
};
use carom_link::{
    Refusal,
    script::{Groups, Test},
};

const FILE_TESTS: [&str; 9] = ["-f", "-d", "-s", "-l", "-L", "-h", "-x", "-F", "-U"];

pub struct Condition {
    subject: String,
    kind: Kind,
    is_negated: bool,
    is_or_next: bool,
}

enum Kind {
    Regex(Regex),
    Equals(String),
    EqualsInAnyCase(String),
    /// carom has no files, so such a test never holds.
    File,
}

impl Condition {
    pub fn new(directive: &Directive, expander: &mut Expander<'_>) -> Result<Self, Refusal> {
        Self::read(&directive.rewrite_words(), expander).map_err(|refusal| {
            refusal.at(&format!("its RewriteCond on line {}", directive.place.line))
        })
    }

    fn read(words: &[String], expander: &mut Expander<'_>) -> Result<Self, Refusal> {
        let [subject, written, rest @ ..] = words else {
            return Err(Refusal::new("it needs a text and a pattern"));
        };
        if subject.eq_ignore_ascii_case("expr") {
            return Err(unfit("it reads no expressions"));
        }
        let mut ignores_case = false;
        let mut is_or_next = false;
        for (flag, _) in flags(rest.first())? {
            match &*flag {
                "nc" | "nocase" => ignores_case = true,
                "or" | "ornext" => is_or_next = true,
                "nv" | "novary" => {}
                _ => return Err(Refusal::new(format!("there is no flag {flag}"))),
            }
        }
        let pattern = written.strip_prefix('!').unwrap_or(written);
        let is_comparison = ["<", ">", "-eq", "-ne", "-lt", "-le", "-gt", "-ge"]
            .iter()
            .any(|it| pattern.starts_with(it));
        let kind = match pattern.strip_prefix('=').filter(|text| !text.is_empty()) {
            _ if FILE_TESTS.contains(&pattern) => Kind::File,
            _ if is_comparison && pattern.len() > 1 => {
                return Err(unfit("it compares only for equality"));
            }
            Some("\"\"") => Kind::Equals(String::new()),
            Some(text) if ignores_case => Kind::EqualsInAnyCase(text.into()),
            Some(text) => Kind::Equals(text.into()),
            None => Kind::Regex(Regex::new(pattern, ignores_case, Unit::Byte)?),
        };
        let subject = match kind {
            Kind::File => String::new(),
            _ => template(&expander.expand(subject, "")?),
        };
        Ok(Self { subject, kind, is_negated: pattern.len() < written.len(), is_or_next })
    }

    /// Whether it tests for a file, and then whether it holds where there is one.
    pub fn wants_file(&self) -> Option<bool> {
        matches!(self.kind, Kind::File).then_some(!self.is_negated)
    }

    fn test(&self, groups: &Groups) -> Test {
        let test = match &self.kind {
            Kind::Regex(regex) if self.is_negated => regex.test(&self.subject, Groups::new()),
            Kind::Regex(regex) => regex.test(&self.subject, groups.clone()),
            Kind::Equals(text) => Test::equals(&self.subject, literal(text)),
            Kind::EqualsInAnyCase(text) => {
                Test::matches(&self.subject, format!("(?i)^{}$", perl::escape(text)))
            }
            Kind::File => Test::Any(Vec::new()),
        };
        if self.is_negated { test.negated() } else { test }
    }
}

/// The tests that all have to hold. Each match that holds fills `groups`.
pub fn tests(conditions: &[Condition], groups: &Groups) -> Vec<Test> {
    let alternatives = conditions.split_inclusive(|condition| !condition.is_or_next);
    let test = |alternatives: &[Condition]| {
        let mut tests: Vec<_> = alternatives.iter().map(|it| it.test(groups)).collect();
        // Apache lets a rule through whose last condition has OR, whether or not any holds.
        if alternatives.last().is_some_and(|last| last.is_or_next) {
            tests.push(Test::All(Vec::new()));
        }
        Test::any(tests)
    };
    alternatives.map(test).collect()
}

/// The names, in lower case, and the values in `[R=301,L]`.
pub fn flags(written: Option<&String>) -> Result<Vec<(String, String)>, Refusal> {
    let Some(written) = written else { return Ok(Vec::new()) };
    let list =
        written.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).ok_or_else(|| {
            Refusal::new(format!("{written} is not a list of flags, so Apache answers 500"))
                .help("write them in [] and with no spaces, and put a comment on a line of its own")
        })?;
    let split = |flag: &str| {
        let (name, value) = flag.trim().split_once('=').unwrap_or((flag.trim(), ""));
        (name.to_ascii_lowercase(), value.to_owned())
    };
    Ok(list.split(',').filter(|flag| !flag.trim().is_empty()).map(split).collect())
}
