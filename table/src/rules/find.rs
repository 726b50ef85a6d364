//! Which rule answers a request, and with what location.

use super::{Domain, Rules, literals, regex_index::Entry, rulesets::Runner, trie::Captures};
use crate::{
    Found, Record, Stall, Target, Visit,
    evaluate::{Asked, Evaluation, Evaluator},
    target::leads_to,
};
use carom_link::{destination::put_escaped, script::Scheme, substitution::Values};
use std::{cmp::Reverse, ops::Range};

/// What all regex rules together may cost for one request. A step is one state of an expression on
/// one byte.
const STEPS_MAX: usize = 8 << 20;
/// A customer's rules share their core with all other customers' visitors.
const STEPS_MAX_ON_OWNED_DOMAIN: usize = 250_000;
/// For so many of a host's closest domains, a ruleset hides those of its name on the wider ones.
const HIDING_DOMAINS_MAX: usize = 8;

/// Buffers for matching, kept so that it does not allocate.
#[derive(Default)]
pub struct Matcher {
    pub(super) host: Vec<u8>,
    /// The decoded path, with a slash on either side.
    path: Vec<u8>,
    /// Where each byte of the decoded path starts in the path as it was sent.
    sent_at: Vec<u32>,
    /// The path in lower case, with its leading slash, between the two anchors.
    anchored: Vec<u8>,
    candidates: Vec<Candidate>,
    captures: Vec<Captures>,
    index_scratch: Vec<Entry>,
    pub(crate) runner: Runner,
    /// The last match's `Location`.
    pub(crate) location: Vec<u8>,
}

/// The least wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Precedence {
    rank: u32,
    /// Of the rule's domain from the request's host.
    distance: u32,
    literal_bytes: Reverse<usize>,
    /// It matches only with a trailing slash added or dropped.
    is_toggled: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Which {
    /// It is known to match.
    Pattern { captures: u32, rule: u32 },
    /// It has yet to be tried.
    Regex(u32),
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Candidate {
    precedence: Precedence,
    which: Which,
}

impl Rules {
    /// The answer for a visitor of whom nothing is known, at the start of time.
    pub fn find(&self, target: Target<'_>, matcher: &mut Matcher) -> Option<Record<'_>> {
        let mut evaluator = Evaluator::default();
        let visit = Visit::default();
        let found = self.search(&mut Evaluation::new(&mut evaluator, &visit, target), matcher);
        found.ok().flatten().map(|found| found.record)
    }

    /// Patterns and regex rules come before rulesets.
    pub(crate) fn search(
        &self,
        evaluation: &mut Evaluation<'_>,
        matcher: &mut Matcher,
    ) -> Result<Option<Found<'_>>, Stall> {
        let has_others = !self.regexes.is_empty() || !self.patterns.is_empty();
        if has_others && let Some(found) = self.first_match(evaluation, matcher)? {
            return Ok(Some(found));
        }
        if self.has_rulesets { self.run_rulesets(evaluation, matcher) } else { Ok(None) }
    }

    /// Those of the closest domain run first. Of several with one name only one runs, since a
    /// server gives a request to only one of its sites.
    fn run_rulesets(
        &self,
        evaluation: &Evaluation<'_>,
        matcher: &mut Matcher,
    ) -> Result<Option<Found<'_>>, Stall> {
        let Matcher { host, runner, location, .. } = matcher;
        let asked = Asked { target: evaluation.target, visitor: evaluation.visitor };
        let scheme = if asked.visitor.is_https() { Scheme::Https } else { Scheme::Http };
        let mut closer: [Option<&Domain>; HIDING_DOMAINS_MAX] = [None; _];
        let mut outcome = Ok(None);
        runner.machine.begin_request();
        self.domains(asked.target.host, host, |domain| {
            let is_hidden = |name: &str, only_for: Option<Scheme>| {
                let serves = |other: &&Domain| {
                    other.has_ruleset(name, None) || other.has_ruleset(name, Some(scheme))
                };
                (only_for.is_none() && domain.has_ruleset(name, Some(scheme)))
                    || closer.iter().flatten().any(serves)
            };
            for ((name, only_for), ruleset) in &domain.rulesets {
                let has_scheme = only_for.is_none_or(|only| only == scheme);
                if outcome == Ok(None) && has_scheme && !is_hidden(name, *only_for) {
                    outcome = ruleset.run(&asked, runner);
                }
            }
            if let Some(free) = closer.iter_mut().find(|it| it.is_none()) {
                *free = Some(domain).filter(|domain| !domain.rulesets.is_empty());
            }
        });
        location.clear();
        let Some(mut found) = outcome? else { return Ok(None) };
        if found.record.status.redirects() {
            runner.machine.put_location(location);
        }
        if runner.machine.depends_on_visitor || evaluation.has_passed_over {
            found.record.cache_s = Some(0);
        }
        Ok(Some(found))
    }

    /// The rule with the lowest rank wins; then the one on the closest domain, then the longest.
    /// `None` also where the result would leave the destination's host, or only add back a slash.
    fn first_match(
        &self,
        evaluation: &mut Evaluation<'_>,
        matcher: &mut Matcher,
    ) -> Result<Option<Found<'_>>, Stall> {
        let target = evaluation.target;
        self.collect(target, matcher);
        let Matcher { path, sent_at, anchored, candidates, captures, location, .. } = matcher;
        let as_sent = |decoded: Range<usize>| {
            let at = |at: usize| sent_at.get(at).map_or(target.path.len(), |&sent| sent as usize);
            &target.path[at(decoded.start)..at(decoded.end)]
        };
        let is_owned = !candidates.is_empty() && self.is_owned(target.host);
        let mut steps_left = if is_owned { STEPS_MAX_ON_OWNED_DOMAIN } else { STEPS_MAX };
        for &Candidate { precedence, which } in &*candidates {
            let (found, is_sound) = match which {
                Which::Pattern { captures: at, rule } => {
                    let rule = &self.patterns[rule as usize];
                    let record = rule.record();
                    let Some(found) = evaluation.evaluate(record)? else { continue };
                    let captured = |number: usize| {
                        let [start, end] = captures[at as usize][number];
                        as_sent(start as usize..end as usize)
                    };
                    location.clear();
                    let template = rule.template(&record, found.record.destination);
                    (found, template.is_some_and(|it| it.expand(captured, location)))
                }
                Which::Regex(number) => {
                    let regex = &self.regexes[number as usize];
                    let text = &path[..path.len() - 1];
                    let scratch = &mut evaluation.evaluator.rule_scratch;
                    if !regex.matches(text, anchored, scratch, &mut steps_left)? {
                        continue;
                    }
                    let record = regex.rule.record();
                    let Some(found) = evaluation.evaluate(record)? else { continue };
                    let put_group = |number, reserved: &[u8], out: &mut Vec<u8>| {
                        let group = evaluation.evaluator.rule_scratch.group(number).unwrap_or(0..0);
                        // The expression sees a leading slash, which the target does not have.
                        out.extend(group.contains(&0).then_some(b'/'));
                        let rest = group.start.saturating_sub(1)..group.end.saturating_sub(1);
                        put_escaped(out, as_sent(rest), reserved);
                    };
                    let Target { host, path, query } = target;
                    let is_https = evaluation.visitor.is_https();
                    let values = Values { is_https, host, path, query, put_group };
                    location.clear();
                    let substitution = regex.rule.template(&record, found.record.destination);
                    (found, substitution.is_some_and(|it| it.expand(&values, location)))
                }
            };
            let loops = precedence.is_toggled && leads_to(location, target);
            return Ok((!found.record.status.redirects() || (is_sound && !loops)).then_some(found));
        }
        Ok(None)
    }

    /// Leaves in `matcher` the rules that may answer, in their order.
    fn collect(&self, target: Target<'_>, matcher: &mut Matcher) {
        let Matcher { host, path, sent_at, anchored, candidates, captures, index_scratch, .. } =
            matcher;
        decode(target.path, path, sent_at);
        if !self.regexes.is_empty() {
            literals::anchor(path, anchored);
        }
        // The path's length as it was sent, and with a trailing slash added or dropped.
        let whole = path.len() - 1;
        let toggled = if path[1..].ends_with(b"/") { whole - 1 } else { whole + 1 };
        path.push(b'/');
        candidates.clear();
        captures.clear();
        let has_patterns = self.starts.may_match(target.path);
        let mut distance = 0;
        self.domains(target.host, host, |domain| {
            distance += 1;
            for (folded, root) in [(false, domain.exact_root), (true, domain.folded_root)] {
                let Some(root) = root.filter(|_| has_patterns) else { continue };
                for end in [whole, toggled] {
                    self.trie.walk(root, &path[1..][..end], folded, &mut |number, matched| {
                        let rule = &self.patterns[number as usize];
                        let length = rule.literal_bytes.saturating_sub(usize::from(end > whole));
                        let precedence = Precedence {
                            rank: rule.rank,
                            distance,
                            literal_bytes: Reverse(length),
                            is_toggled: end != whole,
                        };
                        let which =
                            Which::Pattern { captures: captures.len() as u32, rule: number };
                        captures.push(*matched);
                        candidates.push(Candidate { precedence, which });
                    });
                }
            }
            let Some(index) = &domain.regexes else { return };
            index.candidates(anchored, index_scratch, |number| {
                let regex = &self.regexes[number as usize];
                regex.prefetch();
                let rule = &regex.rule;
                let literal_bytes = Reverse(rule.literal_bytes);
                let precedence =
                    Precedence { rank: rule.rank, distance, literal_bytes, is_toggled: false };
                candidates.push(Candidate { precedence, which: Which::Regex(number) });
            });
        });
        self.sort(candidates);
    }

    /// Puts the winner first, and drops repeats.
    fn sort(&self, candidates: &mut Vec<Candidate>) {
        // Regex rules are numbered differently on each engine, so their keys settle a tie.
        let tie = |which| match which {
            Which::Pattern { .. } => None,
            Which::Regex(number) => Some(self.regexes[number as usize].rule.record().key),
        };
        candidates.sort_unstable_by(|a, b| {
            (a.precedence.cmp(&b.precedence))
                .then_with(|| (tie(a.which), a.which).cmp(&(tie(b.which), b.which)))
        });
        candidates.dedup();
    }
}

/// `path` gets a leading slash, which `sent_at` does not count.
fn decode(sent: &[u8], path: &mut Vec<u8>, sent_at: &mut Vec<u32>) {
    path.clear();
    path.push(b'/');
    sent_at.clear();
    if !sent.contains(&b'%') {
        path.extend_from_slice(sent);
        sent_at.extend(0..sent.len() as u32);
        return;
    }
    let mut at = 0;
    while let Some(&byte) = sent.get(at) {
        sent_at.push(at as u32);
        if let Some(escaped) = escape_at(sent, at) {
            path.push(escaped);
            at += 3;
        } else {
            path.push(byte);
            at += 1;
        }
    }
}

/// The byte that `%` and two digits at `at` stand for.
fn escape_at(text: &[u8], at: usize) -> Option<u8> {
    let &[b'%', high, low, ..] = &text[at..] else { return None };
    Some((char::from(high).to_digit(16)? << 4 | char::from(low).to_digit(16)?) as u8)
}
