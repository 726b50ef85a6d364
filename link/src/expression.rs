//! Regular expressions: which ones are taken, and what running one may cost.
//!
//! They match bytes, as nginx's and Apache's do. A match visits each pair of a state and a byte at
//! most once, so its worst cost is known before it starts.

use crate::{Refusal, quoted};
use regex_automata::{
    Input, PatternID,
    nfa::thompson::{
        self,
        backtrack::{self, BoundedBacktracker},
    },
    util::primitives::NonMaxUsize,
};
use regex_syntax::{
    ast::{self, Ast, ErrorKind, Flag, FlagsItemKind, GroupKind},
    hir::{
        Hir, Look,
        literal::{Extractor, Literal},
        translate::TranslatorBuilder,
    },
};
use std::ops::Range;

pub(crate) const TEXT_BYTES_MAX: usize = 2048;
const NESTING_MAX: u32 = 50;
const GROUPS_MAX: usize = 20;
/// States times bytes, in one match.
const STEPS_MAX: usize = 1 << 20;
/// Stops the compiler early on a pattern that is far too large.
const BYTES_PER_STATE_MAX: usize = 128;

/// What an expression is for, which sets how large it may be.
#[derive(Clone, Copy)]
pub enum Purpose {
    Rule {
        ignore_case: bool,
    },
    /// Every editor can write one, so it is held to less.
    Condition,
}

impl Purpose {
    fn states_max(self) -> usize {
        match self {
            Self::Rule { .. } => 2000,
            Self::Condition => 500,
        }
    }
}

#[derive(Clone)]
pub struct Expression {
    matcher: BoundedBacktracker,
    /// No match goes beyond so many bytes of a text.
    reach_bytes: usize,
    group_count: usize,
}

/// A match was not tried, since it could have taken more steps than were left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooCostly;

/// The memory that matching needs, which one thread keeps for all expressions.
pub struct Scratch {
    cache: Option<backtrack::Cache>,
    slots: [Option<NonMaxUsize>; 2 * (GROUPS_MAX + 1)],
}

impl Default for Scratch {
    fn default() -> Self {
        Self { cache: None, slots: [None; _] }
    }
}

impl Scratch {
    /// Where a group of the last match lies. Group 0 is the whole match.
    pub fn group(&self, number: usize) -> Option<Range<usize>> {
        Some(self.slots[2 * number]?.get()..self.slots[2 * number + 1]?.get())
    }
}

impl Expression {
    pub fn new(text: &str, purpose: Purpose) -> Result<Self, Refusal> {
        Self::with_syntax(text, purpose).map(|(expression, _)| expression)
    }

    /// Refuses one that no path can match for want of its leading slash, as `.htaccess` files have.
    pub(crate) fn of_path(text: &str, purpose: Purpose) -> Result<Self, Refusal> {
        let (expression, syntax) = Self::with_syntax(text, purpose)?;
        let is_anchored = syntax.properties().look_set_prefix().contains(Look::Start);
        let starts = Extractor::new()
            .limit_literal_len(1)
            .limit_class(256)
            .limit_total(1024)
            .extract(&syntax);
        let is_no_slash = |start: &Literal| start.as_bytes().first().is_some_and(|it| *it != b'/');
        if is_anchored && starts.literals().is_some_and(|all| all.iter().all(is_no_slash)) {
            return Err(
                refused(text, "matches no path, since a path starts with /").help("write ^/")
            );
        }
        Ok(expression)
    }

    /// Also gives what the text means, from which an index can tell what a match must hold.
    pub fn with_syntax(text: &str, purpose: Purpose) -> Result<(Self, Hir), Refusal> {
        let syntax = parse(text, matches!(purpose, Purpose::Rule { ignore_case: true }))?;
        if syntax.properties().explicit_captures_len() > GROUPS_MAX {
            return Err(refused(text, &format!("has more than {GROUPS_MAX} capturing groups"))
                .help("write those that the destination does not use as (?:...)"));
        }
        let states_max = purpose.states_max();
        let too_large = || {
            refused(text, &format!("is too large: it may compile to {states_max} states"))
                .help("use + or * in place of a large count such as {1,500}, or split it in two")
        };
        let limits = thompson::Config::new()
            .utf8(false)
            .nfa_size_limit(Some(states_max * BYTES_PER_STATE_MAX));
        let automaton = thompson::Compiler::new().configure(limits).build_from_hir(&syntax);
        let automaton = automaton.map_err(|_| too_large())?;
        if automaton.states().len() > states_max {
            return Err(too_large());
        }
        let group_count = automaton.group_info().group_len(PatternID::ZERO) - 1;
        let matcher = BoundedBacktracker::builder()
            .configure(backtrack::Config::new().visited_capacity(STEPS_MAX / 8))
            .build_from_nfa(automaton);
        let properties = syntax.properties();
        let is_anchored = properties.look_set_prefix().contains(Look::Start);
        let reach_bytes = properties.maximum_len().filter(|_| is_anchored).unwrap_or(usize::MAX);
        Ok((Self { matcher: matcher.map_err(|_| too_large())?, reach_bytes, group_count }, syntax))
    }

    /// The length of the shortest path that a rule matches, without its first slash.
    pub fn shortest_path_bytes(syntax: &Hir) -> usize {
        syntax.properties().minimum_len().unwrap_or(0).saturating_sub(1)
    }

    /// The same from its text, which is not compiled.
    pub fn shortest_path_bytes_of(text: &str, ignore_case: bool) -> Result<usize, Refusal> {
        parse(text, ignore_case).map(|syntax| Self::shortest_path_bytes(&syntax))
    }

    /// How many capturing groups it has, not counting the whole match.
    pub fn group_count(&self) -> usize {
        self.group_count
    }

    pub fn group_named(&self, name: &str) -> Option<usize> {
        self.matcher.get_nfa().group_info().to_index(PatternID::ZERO, name)
    }

    pub fn memory_bytes(&self) -> usize {
        self.matcher.get_nfa().memory_usage()
    }

    /// Whether it matches anywhere in `text`. The worst case is taken from `steps_left`.
    pub fn matches(
        &self,
        text: &[u8],
        scratch: &mut Scratch,
        steps_left: &mut usize,
    ) -> Result<bool, TooCostly> {
        let reached = 0..text.len().min(self.reach_bytes);
        let steps = self.matcher.get_nfa().states().len() * (reached.len() + 1);
        *steps_left = steps_left.checked_sub(steps).ok_or(TooCostly)?;
        let cache = scratch.cache.get_or_insert_with(|| self.matcher.create_cache());
        cache.reset(&self.matcher);
        let slots = &mut scratch.slots[..2 * (self.group_count() + 1)];
        let found = self.matcher.try_search_slots(cache, &Input::new(text).range(reached), slots);
        found.map(|pattern| pattern.is_some()).map_err(|_| TooCostly)
    }
}

fn refused(text: &str, why: &str) -> Refusal {
    Refusal::new(format!("the regular expression {} {why}", quoted(text)))
}

fn unsupported(text: &str, feature: &str) -> Refusal {
    refused(text, &format!("uses {feature}, which carom does not support"))
        .help("carom takes only what can be matched in linear time")
}

/// Without a last `(?#comment)`, which lets several rules have the same expression.
pub fn without_comment(text: &str) -> &str {
    let Some((expression, comment)) = text.rsplit_once("(?#") else { return text };
    let is_escaped = expression.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1;
    let is_last = comment.find(')').is_some_and(|end| end + 1 == comment.len());
    if is_last && !is_escaped { expression } else { text }
}

/// What the text means, without the cost of compiling it.
pub fn parse(text: &str, ignore_case: bool) -> Result<Hir, Refusal> {
    let text = without_comment(text);
    if text.is_empty() || text.len() > TEXT_BYTES_MAX {
        return Err(refused(text, &format!("must be 1 to {TEXT_BYTES_MAX} bytes long")));
    }
    let tree = ast::parse::ParserBuilder::new().nest_limit(NESTING_MAX).build().parse(text);
    let tree = tree.map_err(|error| explain(text, &error))?;
    ast::visit(&tree, Inspector(text))?;
    let mut translator =
        TranslatorBuilder::new().unicode(false).utf8(false).case_insensitive(ignore_case).build();
    translator.translate(text, &tree).map_err(|error| {
        let place = &text[error.span().start.offset..error.span().end.offset];
        refused(text, &format!("has {} where only ASCII can stand", quoted(place)))
            .help("it matches bytes: write (é|è) in place of [éè], and [^/]+ in place of \\p{L}+")
    })
}

/// The library calls some of Perl's features mere mistakes, so they are known by their spelling.
fn explain(text: &str, error: &ast::Error) -> Refusal {
    let at = error.span().start.offset;
    let is_at = |spelling: &str| {
        text.match_indices(spelling).any(|(start, _)| (start..start + spelling.len()).contains(&at))
    };
    match error.kind() {
        ErrorKind::UnsupportedLookAround => {
            unsupported(text, "look-around (a lookahead or a lookbehind)")
        }
        kind if *kind == ErrorKind::UnsupportedBackreference
            || ["\\k", "\\g", "(?P="].into_iter().any(is_at) =>
        {
            unsupported(text, "a back-reference (backreference)")
        }
        _ if is_at("(?>") => unsupported(text, "an atomic group"),
        kind => {
            let position = text[..at].chars().count() + 1;
            refused(text, &format!("is not valid at character {position}: {kind}"))
        }
    }
}

/// Refuses what the library would take, but with another meaning or at too high a cost.
struct Inspector<'a>(&'a str);

impl ast::Visitor for Inspector<'_> {
    type Output = ();
    type Err = Refusal;

    fn visit_pre(&mut self, node: &Ast) -> Result<(), Refusal> {
        let flags = match node {
            Ast::Repetition(outer) if matches!(*outer.ast, Ast::Repetition(_)) => {
                return Err(unsupported(self.0, "a possessive quantifier"));
            }
            Ast::Flags(set) => &set.flags,
            Ast::Group(group) => match &group.kind {
                GroupKind::NonCapturing(flags) => flags,
                _ => return Ok(()),
            },
            _ => return Ok(()),
        };
        if flags.items.iter().any(|item| item.kind == FlagsItemKind::Flag(Flag::Unicode)) {
            return Err(refused(self.0, "sets the flag u, but carom's expressions match bytes"));
        }
        Ok(())
    }

    fn finish(self) -> Result<(), Refusal> {
        Ok(())
    }
}
