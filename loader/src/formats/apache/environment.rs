//! Environment variables: `SetEnvIf`, and what an internal redirect does to them.

use super::{expand, scope::Server, syntax::Directive, variables::name_of};
use crate::{
    perl::{Regex, Unit},
    ruleset::unfit,
    template::{literal, variable},
};
use carom_link::{
    Refusal,
    script::{Groups, Step, Test},
};
use std::collections::BTreeSet;

const RENAMED: &str = "redirect_";

/// The variables that some rule of a site reads, in lower case. Others need not be set.
#[derive(Default)]
pub struct Wanted(BTreeSet<String>);

impl Wanted {
    pub fn of(server: &Server) -> Self {
        let mut names = BTreeSet::new();
        let scopes = || server.directories.values().chain([&server.own]);
        for rewrite in scopes().flat_map(|scope| &scope.rewrites) {
            for directive in rewrite.conditions.iter().chain([&rewrite.rule]) {
                let text = directive.text.to_ascii_lowercase();
                let read = text.split("%{env:").skip(1).filter_map(|rest| rest.split('}').next());
                names.extend(
                    read.flat_map(|name| [name, name.trim_start_matches(RENAMED)])
                        .map(String::from),
                );
            }
        }
        // One `SetEnvIf` can test what an earlier one has set.
        let lines: Vec<_> =
            scopes().flat_map(|scope| &scope.environment).map(Directive::words).collect();
        let set: BTreeSet<_> =
            lines.iter().flat_map(|words| words.iter().skip(2)).map(|it| split(it).0).collect();
        let tested = lines.iter().filter_map(|words| Some(words.first()?.to_ascii_lowercase()));
        if !names.is_empty() {
            names.extend(tested.filter(|name| set.contains(name)));
        }
        Self(names)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains(&name.to_ascii_lowercase())
    }

    /// An internal redirect renames `NAME` to `REDIRECT_NAME`.
    pub fn renaming(&self) -> Vec<Step> {
        let mut names: Vec<_> = self.0.iter().collect();
        names.sort_by_key(|name| std::cmp::Reverse(name.len()));
        let step = |name: &String| {
            let value = match name.strip_prefix(RENAMED) {
                Some("status") => "200".into(),
                Some(earlier) => variable(name_of(earlier)),
                None => String::new(),
            };
            Step::set(&name_of(name), value)
        };
        names.into_iter().map(step).collect()
    }
}

/// The name, in lower case, and the value of `NAME=value`, `NAME` or `!NAME`.
fn split(assignment: &str) -> (String, &str) {
    let (name, value) = match assignment.strip_prefix('!') {
        Some(name) => (name, ""),
        None => assignment.split_once('=').unwrap_or((assignment, "1")),
    };
    (name.to_ascii_lowercase(), value)
}

/// Whether a pattern has no class such as `\d`, and no special character that is not escaped.
fn is_plain_text(pattern: &str) -> bool {
    let has_special = |text: &str| text.contains(|it| "^.$|()[]*+?{}".contains(it));
    let mut parts = pattern.split('\\');
    let first = parts.next().unwrap_or_default();
    // Each further part starts with the character that its backslash escapes.
    !has_special(first)
        && parts.all(|part| {
            !part.starts_with(char::is_alphanumeric)
                && !has_special(part.get(1..).unwrap_or_default())
        })
}

/// The steps of a `SetEnvIf` or the like. There are none if no rule reads what it sets.
pub fn steps(directive: &Directive, uri: &str, wanted: &Wanted) -> Result<Vec<Step>, Refusal> {
    let mut words = directive.words();
    if directive.name.starts_with("browsermatch") || directive.name == "setenvifexpr" {
        words.insert(0, "User-Agent".into());
    }
    let [attribute, pattern, assignments @ ..] = &words[..] else {
        return Err(Refusal::new("a SetEnvIf line is an attribute, a pattern and variables"));
    };
    // Apache fills in no group where the pattern is plain text.
    let is_plain = is_plain_text(pattern);
    let mut groups = Groups::new();
    let mut sets = Vec::new();
    for (name, value) in assignments.iter().map(|it| split(it)).filter(|(name, _)| wanted.has(name))
    {
        let value =
            if is_plain { literal(value) } else { expand::with_groups(value, &mut groups)? };
        sets.push(Step::set(&name_of(&name), value));
    }
    if sets.is_empty() {
        return Ok(sets);
    }
    if directive.name == "setenvifexpr" {
        return Err(unfit("it reads no expressions"));
    }
    let regex = Regex::new(pattern, directive.name.ends_with("nocase"), Unit::Byte)?;
    let attribute = attribute.to_ascii_lowercase();
    let subject = match &*attribute {
        "request_uri" => uri.into(),
        "request_method" => "method".into(),
        "remote_addr" => "address".into(),
        "host" => "host".into(),
        "remote_host" | "server_addr" | "request_protocol" => {
            return Err(unfit(format!("it does not know {attribute}")));
        }
        name if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) => {
            return Err(unfit("its attribute is a regular expression"));
        }
        name if wanted.has(name) => {
            let [header, own] = [format!("header.{name}"), name_of(name)]
                .map(|it| Step::when(regex.test(&variable(it), groups.clone()), sets.clone()));
            return Ok(vec![Step::either(Test::Header(name.into()), vec![header], vec![own])]);
        }
        name => format!("header.{name}"),
    };
    let always_holds = groups.is_empty() && ["^.*$", ".*", "^", "^.*"].contains(&&**pattern);
    Ok(if always_holds {
        sets
    } else {
        vec![Step::when(regex.test(&variable(subject), groups), sets)]
    })
}
