//! A site's directives as rules, in the order in which Caddy runs them.

use super::{matchers::Matcher, placeholders::View, syntax::Line};
use crate::{
    perl,
    place::Place,
    ruleset::{Rule, unfit},
    sink::Sink,
    template::variable,
};
use carom_link::{
    Refusal, quoted,
    script::{Step, Test},
};
use std::{cell::Cell, collections::HashMap, rc::Rc};

/// Those of Caddy's directives that bear on a redirect, in its order.
const ORDER: [&str; 7] = ["redir", "rewrite", "uri", "try_files", "handle", "handle_path", "route"];
/// These come next, in this order, and nothing runs after one of them.
const FINAL: [&str; 6] =
    ["abort", "error", "respond", "reverse_proxy", "php_fastcgi", "file_server"];
/// Caddy's comparison is not transitive, so only its own way of sorting gives its result.
const SORTED_BY_INSERTION_MAX: usize = 2000;
const SIBLINGS_MAX: usize = 500;
/// Each rule gets its own copy of its matcher's tests, and of those of the blocks around it.
const TESTS_MAX: usize = 1_000_000;

/// What has become of one directive.
pub struct Compiled {
    pub place: Place,
    /// Roughly what it matches.
    pub expression: String,
    pub rule: Result<Rule, Refusal>,
}

#[derive(Clone, Default)]
struct Block<'a> {
    /// What a request has to pass to get here.
    tests: Vec<Test>,
    view: View,
    named: HashMap<&'a str, &'a Line>,
    /// A request that leaves the block can still meet a `redir`, or a `respond` that is followed.
    has_redirect_after: bool,
    test_count: Rc<Cell<usize>>,
}

/// A directive, with its matcher apart from its other arguments.
struct Routed<'a> {
    line: &'a Line,
    /// `None` if it is for every request.
    matcher: Result<Option<Matcher>, Refusal>,
    arguments: &'a [String],
}

/// `test_count` is that of the whole file.
pub fn compile(
    lines: &[Line],
    test_count: &Rc<Cell<usize>>,
    rules: &mut Vec<Compiled>,
    sink: &mut Sink<'_>,
) {
    Block { test_count: test_count.clone(), ..Block::default() }.add(lines, true, rules, sink);
}

impl<'a> Block<'a> {
    /// In a `route` the directives run as they are written, and elsewhere they are sorted.
    fn add(
        mut self,
        lines: &'a [Line],
        is_sorted: bool,
        rules: &mut Vec<Compiled>,
        sink: &mut Sink<'_>,
    ) {
        self.named.extend(
            lines
                .iter()
                .filter(|line| line.name().starts_with('@'))
                .map(|line| (line.name(), line)),
        );
        let mut routed = self.select(lines, is_sorted, sink);
        // Nothing after the last redirect matters.
        let last = routed.iter().rposition(|it| it.line.answers());
        if !self.has_redirect_after {
            routed.truncate(last.map_or(0, |last| last + 1));
        }
        let last_outside_handles = routed
            .iter()
            .rposition(|it| it.line.answers() && !it.line.name().starts_with("handle"));
        let mut earlier_handles = Vec::new();
        for (at, Routed { line, matcher, arguments }) in routed.into_iter().enumerate() {
            let compiled = matcher.and_then(|matcher| {
                let matcher = matcher.unwrap_or_default();
                self.count(|| size(&self.tests) + size(&earlier_handles))?;
                match line.name() {
                    "redir" => self.redirect(line, matcher, arguments).map(Some),
                    "handle" | "handle_path" | "route" => {
                        let mut inner = self.inner(line, &matcher, &mut earlier_handles)?;
                        let last = if line.name() == "route" { last } else { last_outside_handles };
                        inner.has_redirect_after |= last.is_some_and(|last| last > at);
                        inner.add(&line.children, line.name() != "route", rules, sink);
                        Ok(None)
                    }
                    name if FINAL.contains(&name) => {
                        let step = line.gone_status().map_or(Step::Pass, Step::Answer);
                        Ok(Some(self.rule(line, matcher, vec![step])))
                    }
                    name => {
                        let cause =
                            format!("{name} changes the path for a redir or a 410 after it");
                        Err(unfit(cause)
                            .help("put those in a `handle` block, and this line in one after it"))
                    }
                }
            });
            if let Some(rule) = compiled.transpose() {
                let path = line.words.get(1).filter(|word| word.starts_with('/'));
                let expression =
                    path.map(|path| format!("^{}", perl::escape(path.trim_end_matches('*'))));
                rules.push(Compiled {
                    place: line.place.clone(),
                    expression: expression.unwrap_or_default(),
                    rule,
                });
            }
        }
    }

    /// The directives that bear on a redirect, in their order of running. The rest are reported.
    fn select(&self, lines: &'a [Line], is_sorted: bool, sink: &mut Sink<'_>) -> Vec<Routed<'a>> {
        let mut routed = Vec::new();
        let has_gone = lines.iter().any(|line| line.gone_status().is_some());
        let has_gone_error = lines.iter().any(raises_gone);
        let counts_finals = !is_sorted || self.has_redirect_after || has_gone;
        for line in lines.iter().filter(|line| !line.name().starts_with('@')) {
            if let Some(warning) = warning(line, counts_finals, has_gone_error) {
                sink.refuse(&line.place, warning);
            }
            let is_final = FINAL.contains(&line.name())
                && !passes_through(line)
                && !line.children.iter().any(Line::answers);
            if let Some(refusal) = unfollowed(line) {
                sink.refuse(&line.place, refusal);
            } else if ORDER.contains(&line.name()) || (counts_finals && is_final) {
                routed.push(self.route(line));
            } else if line.answers() {
                sink.refuse(
                    &line.place,
                    unfit(format!("it has a redir or a 410 in {}", line.name())),
                );
            } else {
                sink.note_unread_directive(line.name());
            }
        }
        if is_sorted {
            sort(&mut routed);
        }
        routed
    }

    fn route(&self, line: &'a Line) -> Routed<'a> {
        let all = &line.words[1..];
        let matcher = match all.first().map(String::as_str) {
            Some("*") => Ok(None),
            Some(path) if path.starts_with('/') => Matcher::of_path(path, &self.view).map(Some),
            Some(name) if name.starts_with('@') => match self.named.get(name) {
                Some(definition) => self.count(|| word_count(definition)).and_then(|()| {
                    Matcher::named(definition, &self.view, &all_words(line)).map(Some)
                }),
                None => Err(Refusal::new(format!("the matcher {name} is not defined"))),
            },
            _ => return Routed { line, matcher: Ok(None), arguments: all },
        };
        Routed { line, matcher, arguments: &all[1..] }
    }

    /// Of the `handle` blocks beside one another, a request enters only the first that matches.
    fn inner(
        &self,
        line: &Line,
        matcher: &Matcher,
        earlier_handles: &mut Vec<Test>,
    ) -> Result<Self, Refusal> {
        let mut inner = self.clone();
        if line.name() != "route" {
            if earlier_handles.len() >= SIBLINGS_MAX {
                return Err(unfit(format!("it stands beside over {SIBLINGS_MAX} handle blocks")));
            }
            inner.tests.extend(earlier_handles.iter().cloned().map(Test::negated));
            earlier_handles.push(Test::all(matcher.tests.clone()));
        }
        inner.tests.extend(matcher.tests.iter().cloned());
        if line.name() == "handle_path" {
            inner.strip_prefix(&matcher.paths.concat());
        }
        Ok(inner)
    }

    /// Has the block see the path without the prefix that the matcher of its `handle_path` names.
    fn strip_prefix(&mut self, path: &str) {
        let prefix = path.strip_suffix("/*").or(path.strip_suffix('*')).unwrap_or(path);
        let matched = format!("matched.{}", self.tests.len());
        let sent = format!("sent.{}", self.tests.len());
        let after = |prefix: String| format!("(?i)^(?:{prefix})?(.*)");
        self.tests.push(Test::captures(
            &self.view.matched,
            after(perl::escape(prefix)),
            &[&matched],
        ));
        // In the path as it was sent, any character but a slash may be encoded.
        let spellings = |char: char| match char {
            '/' => "/".into(),
            _ => format!("(?:{}|{})", perl::escape(&char.to_string()), perl::percent_encoded(char)),
        };
        let sent_path = self.view.sent.replace('}', "|clean}");
        self.tests.push(Test::captures(
            sent_path,
            after(prefix.chars().map(spellings).collect()),
            &[&sent],
        ));
        self.view = View { matched: variable(matched), sent: variable(sent) };
    }

    /// Adds to the file's count of tests, unless that is over its limit already.
    fn count(&self, tests: impl FnOnce() -> usize) -> Result<(), Refusal> {
        if self.test_count.get() > TESTS_MAX {
            return Err(Refusal::new(format!("a file's rules may have {TESTS_MAX} tests in all")));
        }
        self.test_count.set(self.test_count.get() + tests());
        Ok(())
    }

    fn redirect(
        &self,
        line: &Line,
        matcher: Matcher,
        arguments: &[String],
    ) -> Result<Rule, Refusal> {
        let [to, rest @ ..] = arguments else {
            return Err(Refusal::new("redir has no destination")
                .help("write * ahead of a destination that starts with /"));
        };
        let code = match rest.first().map_or("temporary", String::as_str) {
            "temporary" => 302,
            "permanent" => 301,
            "html" => return Err(unfit("it redirects with a page, and not with a status")),
            code => code
                .parse()
                .map_err(|_| Refusal::new(format!("{} is not a status", quoted(code))))?,
        };
        let mut steps = Vec::new();
        let location = self.view.template(to, &mut steps)?;
        steps.push(Step::Redirect(code, location));
        Ok(self.rule(line, matcher, steps))
    }

    fn rule(&self, line: &Line, matcher: Matcher, steps: Vec<Step>) -> Rule {
        let rule = Rule::new(&line.place, &line.words.join(" "), 0, steps);
        let rule = rule.only_if([self.tests.clone(), matcher.tests].concat());
        rule.on_expression(matcher.expression.unwrap_or_else(|| "^".into()))
    }
}

fn size(tests: &[Test]) -> usize {
    let mut count = 0;
    tests.iter().for_each(|test| test.walk(&mut |_| count += 1));
    count
}

fn word_count(line: &Line) -> usize {
    line.words.len() + line.children.iter().map(word_count).sum::<usize>()
}

fn passes_through(line: &Line) -> bool {
    line.name() == "file_server" && line.children.iter().any(|it| it.name() == "pass_thru")
}

fn raises_gone(line: &Line) -> bool {
    (line.name() == "error" && line.gone_status().is_some())
        || line.children.iter().any(raises_gone)
}

/// For a directive that is read, but not with all that it does. `counts_finals` says that a later
/// directive may answer, and `has_gone_error` that its block raises a 410 or a 451.
fn warning(line: &Line, counts_finals: bool, has_gone_error: bool) -> Option<Refusal> {
    Some(Refusal::warning(match line.status() {
        Some(status @ 300..) if ![404, 410, 451].contains(&status) => {
            format!("the status {status} is not followed: carom has no answer there")
        }
        _ if counts_finals && passes_through(line) => {
            "pass_thru tests for a file, and is followed as if there were none".into()
        }
        _ if line.name() == "handle_errors" && has_gone_error => {
            "handle_errors is not followed, so an `error` keeps its own status".into()
        }
        _ => return None,
    }))
}

/// What is said of a directive that can change an answer, and is not followed.
fn unfollowed(line: &Line) -> Option<Refusal> {
    let has = |wanted: &[&str]| {
        line.words.iter().any(|word| wanted.iter().any(|it| it.eq_ignore_ascii_case(word)))
    };
    match line.name() {
        "header" if has(&["location"]) => {
            Some(unfit("it sets the Location header").help("write it as a redir"))
        }
        name @ ("basic_auth" | "basicauth" | "forward_auth") => Some(Refusal::warning(format!(
            "{name} is not followed: carom redirects those whom Caddy would keep out"
        ))),
        _ => None,
    }
}

fn all_words(line: &Line) -> String {
    line.children.iter().map(all_words).fold(line.words.concat(), |all, more| all + &more)
}

impl Routed<'_> {
    fn only_path(&self) -> Option<&str> {
        match &self.matcher.as_ref().ok()?.as_ref()?.paths[..] {
            [only] => Some(only),
            _ => None,
        }
    }

    fn directive(&self) -> usize {
        let name = if self.line.name() == "handle_path" { "handle" } else { self.line.name() };
        ORDER.iter().chain(&FINAL).position(|known| *known == name).unwrap_or(usize::MAX)
    }

    /// The longer path goes first, and else the directive that has a matcher.
    fn goes_before(&self, other: &Self) -> bool {
        match self.only_path().zip(other.only_path()) {
            _ if self.directive() != other.directive() => self.directive() < other.directive(),
            Some((own, others)) => {
                let [own_start, others_start] =
                    [own, others].map(|it| it.strip_suffix('*').unwrap_or(it));
                if own_start == others_start {
                    own.len() < others.len()
                } else {
                    own_start.len() > others_start.len()
                }
            }
            None => !matches!(self.matcher, Ok(None)) && matches!(other.matcher, Ok(None)),
        }
    }
}

fn sort(routed: &mut [Routed<'_>]) {
    if routed.len() > SORTED_BY_INSERTION_MAX {
        let key = |it: &Routed<'_>| {
            let path = it.only_path().unwrap_or_default();
            (
                it.directive(),
                matches!(it.matcher, Ok(None)),
                std::cmp::Reverse(path.trim_end_matches('*').len()),
                path.len(),
            )
        };
        return routed.sort_by_key(key);
    }
    for next in 1..routed.len() {
        for at in (1..=next).rev() {
            if !routed[at].goes_before(&routed[at - 1]) {
                break;
            }
            routed.swap(at, at - 1);
        }
    }
}
