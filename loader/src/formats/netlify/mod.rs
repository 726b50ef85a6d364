//! Netlify's redirects, in `_redirects` or in `netlify.toml`. The first match wins.
//!
//! A rule becomes a plain link or a pattern wherever that gives its answers. One with conditions gets
//! a script, and so does each later one that shares a path with it, since scripts run last.

mod scripted;
mod text;
mod toml;

pub use text::{is_status, read};
pub use toml::read as read_toml;

use super::order::FirstMatch;
use crate::{
    columns::Field,
    patterns::{as_expression, has_wildcard},
    place::Place,
    row::Row,
    ruleset::{Ruleset, unfit},
    sink::Sink,
    source::Source,
};
use carom_link::{Refusal, script::PathForm};

/// Each later rule is compared with so many scripted ones. After more, all get scripts.
const COMPARED_MAX: usize = 2000;
const SCRIPTED_MAX: usize = 50_000;

#[derive(Default)]
struct Redirect {
    from: String,
    /// Names and values. A value that starts with a colon is a placeholder.
    parameters: Vec<(String, String)>,
    to: String,
    /// It is empty if the rule gives none.
    status: String,
    /// Such as `Country`, each with its values.
    conditions: Vec<(String, Vec<String>)>,
}

impl Redirect {
    fn forwards_query(&self) -> bool {
        // Netlify passes a query on with these two statuses.
        ["", "301", "302"].contains(&&*self.status)
            && self.parameters.is_empty()
            && !self.from.contains('?')
    }

    fn source(&self) -> String {
        let root = if self.from.starts_with('/') || self.from.contains("://") { "" } else { "/" };
        format!("{root}{}", self.from)
    }
}

struct Reader {
    order: FirstMatch,
    ruleset: Ruleset,
    /// The text with which each scripted rule's paths start.
    scripted_starts: Vec<String>,
}

impl Reader {
    fn new(sink: &Sink<'_>) -> Self {
        Self {
            order: FirstMatch::new(sink.options),
            ruleset: Ruleset::new(PathForm::Decoded),
            scripted_starts: Vec::new(),
        }
    }

    fn take(&mut self, line: u64, redirect: Result<Redirect, Refusal>, sink: &mut Sink<'_>) {
        let path = redirect
            .as_ref()
            .ok()
            .and_then(|it| Some(format!("/{}", Source::parse(&it.source()).ok()?.path)));
        if let Err(refusal) = redirect.and_then(|redirect| self.add(line, &redirect, sink)) {
            sink.link(line, Err(refusal));
            let Some(path) = path else { return };
            self.order.note_left_out(line, &path);
            if let Ok((expression, _)) = as_expression(&path[1..]) {
                self.ruleset.note_left_out(&place_of(line, sink), &expression);
            }
        }
    }

    fn add(&mut self, line: u64, redirect: &Redirect, sink: &mut Sink<'_>) -> Result<(), Refusal> {
        match &*redirect.status {
            "200" => return Err(unfit("status 200 is a rewrite, not a redirect")),
            "404" => return Err(unfit("status 404 shows a page, and is not a redirect")),
            _ => {}
        }
        let written = redirect.source();
        let source = Source::parse(&written)?;
        let start = source.path.split(['*', ':']).next().unwrap_or_default().trim_end_matches('/');
        let is_wild = has_wildcard(source.path);
        let has_parameters = !redirect.parameters.is_empty();
        let overlaps =
            |other: &String| start.starts_with(other) || (is_wild && other.starts_with(start));
        let needs_script = !redirect.conditions.is_empty()
            || redirect.parameters.iter().any(|(_, value)| value.starts_with(':'))
            || (has_parameters && (is_wild || !source.domain.is_empty()))
            || self.scripted_starts.len() > COMPARED_MAX
            || self.scripted_starts.iter().any(overlaps);
        if !needs_script && self.add_plain(line, redirect, is_wild, sink)? {
            return Ok(());
        }
        if self.scripted_starts.len() >= SCRIPTED_MAX {
            return Err(Refusal::new(format!(
                "a file may have {SCRIPTED_MAX} rules with conditions, or behind such rules"
            )));
        }
        self.ruleset.push(scripted::rule(&place_of(line, sink), redirect, &source, sink.options)?);
        self.scripted_starts.push(start.into());
        Ok(())
    }

    /// False if only a script can keep the rule's place among the others.
    fn add_plain(
        &mut self,
        line: u64,
        redirect: &Redirect,
        is_wild: bool,
        sink: &mut Sink<'_>,
    ) -> Result<bool, Refusal> {
        let pairs: Vec<_> =
            redirect.parameters.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let mark = if pairs.is_empty() { "" } else { "?" };
        let source = format!("{}{mark}{}", redirect.source(), pairs.join("&"));
        let mut row = Row::of(&[
            (Field::Source, &source),
            (Field::Destination, if redirect.status == "410" { "" } else { &redirect.to }),
            (Field::Status, &redirect.status),
            (Field::Match, if is_wild { "pattern" } else { "" }),
            (Field::ForwardQuery, if redirect.forwards_query() { "true" } else { "" }),
        ]);
        row.heeds_scheme = true;
        let link = sink.make(&row)?;
        if !link.key.query().is_empty() && self.order.may_lose(&link) {
            return Ok(false);
        }
        let link = row.for_its_scheme(link, sink.options)?;
        self.order.emit(line, link, sink);
        Ok(true)
    }

    fn finish(self, sink: &mut Sink<'_>) {
        self.order.finish(sink);
        self.ruleset.emit(sink);
    }
}

fn place_of(line: u64, sink: &Sink<'_>) -> Place {
    Place { file: sink.input.label.as_str().into(), line, number: line }
}
