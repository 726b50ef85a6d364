//! Keeping the meaning of a file in which the first match wins.
//!
//! In a table an exact key beats every rule. So a row that an earlier one always beats is left
//! out, and rules get ranks in the file's order. A rule with conditions or a regular expression
//! leaves no row out, since it cannot be told to take all of that row's requests.

use super::rule_index::{Found, RuleIndex, Scope};
use crate::{Options, patterns, ruleset::taken_over, sink::Sink, spool::SpooledList};
use carom_link::{
    Expression, Key, Link, Refusal,
    expression::{Purpose, Scratch},
    pattern,
};
use carom_table::{Matcher, Record, Rules, Target};
use percent_encoding::percent_decode_str;
use std::collections::HashMap;
use xxhash_rust::xxh3::xxh3_128;

/// Each exact link is tried on this many regex rules. After more, every one is taken to match.
const EXPRESSIONS_MAX: usize = 1000;
/// Of so many rows that are left out, it is said which later rule takes their requests.
const LEFT_OUT_FOLLOWED_MAX: usize = 100;

pub struct FirstMatch {
    /// The patterns that take every request which they match.
    index: RuleIndex,
    /// The patterns that may leave a request to a later row.
    conditional: RuleIndex,
    expressions: Vec<Expression>,
    /// The record of each rule, by rank.
    records: SpooledList,
    /// The line of each rule, by rank.
    lines: Vec<u64>,
    /// The line of each exact link, by the hash of its key without a trailing slash.
    exact: HashMap<[u8; 16], u64>,
    /// The line of each row that was refused, and a path that it would have taken.
    left_out: Vec<(u64, String)>,
}

impl FirstMatch {
    pub fn new(options: &Options) -> Self {
        Self {
            index: RuleIndex::default(),
            conditional: RuleIndex::default(),
            expressions: Vec::new(),
            records: SpooledList::new(options.scratch()),
            lines: Vec::new(),
            exact: HashMap::new(),
            left_out: Vec::new(),
        }
    }

    pub fn emit(&mut self, line: u64, link: Link, sink: &mut Sink<'_>) {
        sink.link(line, self.place(line, link));
    }

    /// For the rules of one line, among which the longest has to win.
    pub fn emit_as_one(&mut self, line: u64, rules: Vec<Link>, sink: &mut Sink<'_>) {
        let mut rank = None;
        for rule in rules {
            let placed = self.place(line, rule).map(|mut rule| {
                rank = rank.or(rule.rank);
                rule.set_rank(rank);
                rule
            });
            sink.link(line, placed);
        }
    }

    /// `source` is a path or a pattern.
    pub fn note_left_out(&mut self, line: u64, source: &str) {
        if self.left_out.len() < LEFT_OUT_FOLLOWED_MAX {
            self.left_out.push((line, pattern::example(source, "~any")));
        }
    }

    /// Warns where a later rule takes the requests of a row that was refused.
    pub fn finish(self, sink: &mut Sink<'_>) {
        for (line, path) in &self.left_out {
            if let Ok(Found::Rule(rank)) = self.winner("", path.trim_start_matches('/'))
                && self.lines[rank as usize] > *line
            {
                sink.link(
                    *line,
                    Err(taken_over(path, &format!("line {}", self.lines[rank as usize]))),
                );
            }
        }
    }

    /// Whether an earlier rule takes some of an exact link's requests, and not all.
    pub fn may_lose(&self, link: &Link) -> bool {
        self.is_beaten_on_some_host(&link.key)
            || self.may_lose_to_condition(&link.key)
            || self.may_lose_to_expression(link)
    }

    fn place(&mut self, line: u64, link: Link) -> Result<Link, Refusal> {
        if link.key.is_regex() {
            return self.rank(line, link);
        }
        if !link.key.is_pattern() {
            let own = bare_hash(&link.key, link.key.domain())?;
            let on_any_host = bare_hash(&link.key, "")?;
            if let Some(&earlier) = self.exact.get(&own).or(self.exact.get(&on_any_host)) {
                return Err(shadowed(earlier));
            }
        }
        let found = self.beaten(&link.key)?;
        if let Found::Rule(rank) = found {
            return Err(shadowed(self.lines[rank as usize]));
        }
        if link.key.is_pattern() {
            return self.rank(line, link);
        }
        if !is_conditional(&link) {
            self.exact.insert(bare_hash(&link.key, link.key.domain())?, line);
        }
        if found == Found::Nothing && !self.may_lose(&link) {
            return Ok(link);
        }
        // As a ranked rule, it loses just those requests that an earlier rule takes.
        self.rank(line, patterns::as_rule(&link, link.key.domain())?)
    }

    /// Gives a rule the next rank, and remembers it.
    fn rank(&mut self, line: u64, mut rule: Link) -> Result<Link, Refusal> {
        let rank = self.lines.len() as u32;
        rule.set_rank(Some(rank));
        let mut record = Vec::new();
        Record::with_link(&rule, |rule| rule.encode(&mut record));
        self.records.push(&record).map_err(Refusal::new)?;
        self.lines.push(line);
        if !rule.key.is_regex() {
            self.add_pattern(&rule, rank)?;
        } else if self.expressions.len() <= EXPRESSIONS_MAX {
            let purpose = Purpose::Rule { ignore_case: rule.ignore_case };
            self.expressions.push(Expression::new(&rule.key.target(), purpose)?);
        }
        Ok(rule)
    }

    fn add_pattern(&mut self, rule: &Link, rank: u32) -> Result<(), Refusal> {
        let text = String::from_utf8_lossy(rule.key.path());
        let parts = pattern::parse(&text)?;
        let domain = rule.key.domain().trim_start_matches('*');
        let index = if is_conditional(rule) { &mut self.conditional } else { &mut self.index };
        index.insert(Scope::Domain(domain), rule.ignore_case, &parts, rank);
        if !domain.is_empty() {
            index.insert(Scope::Named, rule.ignore_case, &parts, rank);
        }
        Ok(())
    }

    fn may_lose_to_condition(&self, key: &Key) -> bool {
        let on_some_host = key.domain().is_empty().then_some(Scope::Named);
        let scopes = scopes_of(key.domain()).chain(on_some_host);
        self.conditional.first(scopes, key.path()) != Found::Nothing
    }

    /// An exact link also answers with a trailing slash added or dropped.
    fn may_lose_to_expression(&self, link: &Link) -> bool {
        if self.expressions.is_empty() {
            return false;
        }
        if link.ignore_case || self.expressions.len() > EXPRESSIONS_MAX {
            return true;
        }
        let path = link.key.path();
        let with_slash = [b"/", path.strip_suffix(b"/").unwrap_or(path), b"/"].concat();
        let mut scratch = Scratch::default();
        let mut steps_left = usize::MAX;
        [&with_slash[..], &with_slash[..with_slash.len() - 1]].into_iter().any(|spelling| {
            self.expressions.iter().any(|expression| {
                expression.matches(spelling, &mut scratch, &mut steps_left) != Ok(false)
            })
        })
    }

    /// The earlier rule that takes every request for this key.
    fn beaten(&self, key: &Key) -> Result<Found, Refusal> {
        let path = path_as_sent(key);
        if !key.is_pattern() {
            return self.winner(key.domain(), &path);
        }
        let first = self.winner(key.domain(), &pattern::example(&path, ""))?;
        if matches!(first, Found::Rule(_)) {
            for splat in ["~any", &"~any/".repeat(20)] {
                let other = self.winner(key.domain(), &pattern::example(&path, splat))?;
                if !matches!(other, Found::Rule(_)) {
                    return Ok(other);
                }
            }
        }
        Ok(first)
    }

    fn is_beaten_on_some_host(&self, key: &Key) -> bool {
        key.domain().is_empty()
            && self.index.first([Scope::Named].into_iter(), key.path()) != Found::Nothing
    }

    /// The rule that answers a request.
    fn winner(&self, host: &str, path: &str) -> Result<Found, Refusal> {
        let found =
            self.index.first(scopes_of(host), &percent_decode_str(path).collect::<Vec<_>>());
        let Found::Rule(rank) = found else { return Ok(found) };
        // The table's own matcher has the last word: it declines a match that would loop or
        // leave the destination's host.
        let record = self.records.get(rank.into()).map_err(Refusal::new)?.unwrap_or_default();
        let mut rules = Rules::default();
        rules.insert(&Record::take(&mut &record[..]).expect("every rank has its record"));
        let target = Target { host: host.as_bytes(), path: path.as_bytes(), query: b"" };
        let answers = rules.find(target, &mut Matcher::default()).is_some();
        Ok(if answers { found } else { Found::Nothing })
    }
}

fn is_conditional(link: &Link) -> bool {
    !link.extras.routes.is_empty() || link.extras.starts_at_ms.is_some()
}

/// The domains whose rules see a request for `host`.
fn scopes_of(host: &str) -> impl Iterator<Item = Scope<'_>> {
    let wildcards = host.match_indices('.').map(|(dot, _)| &host[dot..]);
    let any_host = Some("").filter(|_| !host.is_empty());
    [host].into_iter().chain(wildcards).chain(any_host).map(Scope::Domain)
}

fn path_as_sent(key: &Key) -> String {
    key.target()[1..].split('?').next().unwrap_or_default().into()
}

fn bare_hash(key: &Key, domain: &str) -> Result<[u8; 16], Refusal> {
    let path = key.path();
    let bare = Key::new(domain, path.strip_suffix(b"/").unwrap_or(path), &key.query())?;
    Ok(xxh3_128(bare.as_bytes()).to_le_bytes())
}

fn shadowed(earlier_line: u64) -> Refusal {
    Refusal::warning(format!(
        "the rule is shadowed, and is left out: line {earlier_line} matches first"
    ))
}

#[test]
fn conditions_and_expressions_keep_their_place_and_shadow_nothing() {
    let routes = r#""routes": [{"when": {"device": "ios"}, "long_url": "/ios"}]"#;
    let rows = [
        (&*format!(r#""code": "app/*", "match": "pattern", {routes}"#), "rule 0"),
        (r#""code": "app/x", "url": "/1""#, "rule 1"),
        (r#""code": "app/*", "match": "pattern", "url": "/2""#, "rule 2"),
        (r#""code": "app/y", "url": "/3""#, "line 3 matches first"),
        (r#""code": "^/n/\\d+/$", "regex": true, "url": "/4""#, "rule 3"),
        (r#""code": "n/12", "url": "/5""#, "rule 4"),
        (r#""code": "n/ab", "url": "/6""#, "exact"),
    ];
    let file: String = rows.iter().map(|(members, _)| format!("{{{members}}}\n")).collect();
    let options = Options::default();
    let mut order = FirstMatch::new(&options);
    let mut outcomes = Vec::new();
    crate::read(&crate::Input::in_memory("rows", file.into()), &options, &mut |line, link| {
        outcomes.push(match order.place(line, link.unwrap()).map(|link| link.rank) {
            Ok(Some(rank)) => format!("rule {rank}"),
            Ok(None) => "exact".into(),
            Err(refusal) => refusal.cause.rsplit(": ").next().unwrap().into(),
        });
        true
    })
    .unwrap();
    assert_eq!(outcomes, rows.map(|(_, expected)| expected));
}
