//! Making pattern rules out of a row: from a pattern, a prefix, or a path and all below it.

use crate::{perl, source::Source, template::literal};
use carom_link::{
    Draft, Key, Link, Refusal, Routes, Status,
    destination::Policy,
    pattern::{self, Part},
};
use percent_encoding::percent_decode_str;
use serde_json::json;

const NOT_IN_PATTERN: &percent_encoding::AsciiSet =
    &percent_encoding::CONTROLS.add(b' ').add(b'#').add(b'?');

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Match {
    #[default]
    Exact,
    /// Every path that starts with the source goes to the one destination.
    Prefix,
    /// The source has `*` or `:name`, and the destination `:splat` or `:name`.
    Pattern,
}

impl Match {
    pub const NAMES: [(&str, Self); 3] =
        [("exact", Self::Exact), ("prefix", Self::Prefix), ("pattern", Self::Pattern)];
}

pub fn has_wildcard(path: &str) -> bool {
    path.contains('*') || path.split('/').any(|segment| segment.starts_with(':'))
}

impl Source<'_> {
    /// A wildcard domain makes a rule of any source.
    pub fn key_for(&self, matching: Match) -> Result<Key, Refusal> {
        let literal = |text| pattern::literal(&percent_decode_str(text).collect::<Vec<_>>());
        let text = match matching {
            Match::Exact if !self.domain.starts_with('*') => return self.key(),
            Match::Exact => literal(self.path),
            Match::Prefix => literal(self.path) + "*",
            Match::Pattern => {
                percent_encoding::utf8_percent_encode(self.path, NOT_IN_PATTERN).to_string()
            }
        };
        if !self.query.is_empty() {
            return Err(Refusal::new(
                "a rule matches paths only, and this source also has a query",
            ));
        }
        self.key()?;
        Key::pattern(&self.domain, &text)
    }
}

/// The rule that matches just what the exact link does, for where its rank has to count.
pub fn as_rule(link: &Link, domain: &str) -> Result<Link, Refusal> {
    if !link.key.query().is_empty() {
        return Err(Refusal::new("a rule matches paths only, and this source also has a query"));
    }
    let text = if link.key.is_pattern() {
        String::from_utf8_lossy(link.key.path()).into()
    } else {
        pattern::literal(link.key.path())
    };
    Draft { key: Key::pattern(domain, &text)?, ..Draft::clone(link) }.check()
}

/// The rules for an exact link's path and every path below it. With `keep_suffix`, the rest of
/// the path is added to the destination's.
pub fn with_subpaths(link: &Link, keep_suffix: bool) -> Result<Vec<Link>, Refusal> {
    let itself = as_rule(link, link.key.domain())?;
    let path = String::from_utf8_lossy(itself.key.path()).into_owned();
    let is_directory = path.is_empty() || path.ends_with('/');
    let key = Key::pattern(
        link.key.domain(),
        &format!("{path}{}*", if is_directory { "" } else { "/" }),
    )?;
    let mut below = Draft { key, ..Draft::clone(&itself) };
    if keep_suffix && link.status.redirects() {
        let (base, rest) = link
            .destination
            .split_at(link.destination.find(['?', '#']).unwrap_or(link.destination.len()));
        let slash = if base.ends_with('/') { "" } else { "/" };
        below.destination =
            Policy::already_checked().clean(&format!("{base}{slash}:splat{rest}"))?;
    }
    let below = below.check()?;
    Ok(if is_directory { vec![below] } else { vec![itself, below] })
}

/// The regular expression that matches what a pattern does, and the name of each of its groups.
pub fn as_expression(text: &str) -> Result<(String, Vec<String>), Refusal> {
    let mut expression = Vec::from(b"^/");
    let mut names = Vec::new();
    for part in pattern::parse(text)? {
        let (name, group) = match part {
            Part::Byte(byte) if byte.is_ascii() => {
                expression.extend(perl::escape(&char::from(byte).to_string()).bytes());
                continue;
            }
            Part::Byte(byte) => {
                expression.push(byte);
                continue;
            }
            Part::Placeholder(name) => (name, "([^/]+)"),
            Part::Splat => (pattern::SPLAT, "(.*)"),
        };
        expression.extend(group.bytes());
        names.push(name.into());
    }
    let expression =
        String::from_utf8(expression).map_err(|_| Refusal::new("the source is not UTF-8"))?;
    // A pattern's trailing slash is optional.
    let expression = match expression.strip_suffix("/(.*)") {
        Some("^") => format!("{expression}$"),
        Some(folder) => format!("{folder}(?:/(.*))?$"),
        None if expression.ends_with("(.*)") || expression == "^/" => format!("{expression}$"),
        None => format!("{}/?$", expression.trim_end_matches('/')),
    };
    Ok((expression, names))
}

/// A regex rule that gives `link`'s answers to one scheme, and leaves the other to later rules.
pub fn only_for(scheme: &str, link: &Link) -> Result<Link, Refusal> {
    let rule = as_rule(link, link.key.domain())?;
    let (expression, names) = as_expression(&String::from_utf8_lossy(rule.key.path()))?;
    let mut by_length: Vec<_> = names.iter().zip(1..).collect();
    by_length.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
    let fill = |text: String, (name, number): &(&String, u32)| {
        text.replace(&format!(":{name}"), &format!("${{{number}}}"))
    };
    let mut route = json!({"when": {"scheme": scheme}, "redirect_status": rule.status.code()});
    if rule.status.redirects() {
        route["long_url"] = by_length.iter().fold(literal(&rule.destination), fill).into();
    }
    let mut draft = rule.into_draft();
    draft.key = Key::regex(link.key.domain(), &format!("{expression}(?#{scheme})"))?;
    draft.extras.routes = Routes::read(&json!([route]), &Policy::already_checked())?;
    draft.status = Some(draft.status).filter(|status| status.redirects()).unwrap_or(Status::Found);
    draft.destination = Default::default();
    draft.check()
}
