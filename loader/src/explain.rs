//! Which link answers a request, and which would without it.

use crate::{Answer, answer};
use carom_link::{Key, Status, key::Fields, script::Source, signed::SignedPath};
use carom_table::{
    Fallback, FallbackKind, Lookups, Mapping, Record, Signer, Stall, Table, Target, Visit,
    extension::Extension,
    feed::{self, Changes, Commit},
};
use std::sync::Arc;

/// A link or a rule that has a part in an answer.
pub struct Match {
    /// As the table holds it.
    pub key: Key,
    /// The file and the line of a rule with a script.
    pub place: Option<(String, u64)>,
    /// The label of the route that was taken, and that of its variant.
    pub route: Option<String>,
    pub variant: Option<String>,
}

pub struct Explanation {
    pub status: u16,
    pub location: Option<String>,
    /// `None` if no link takes the request.
    pub matched: Option<Match>,
    /// What else there is to know of the answer.
    pub note: Option<&'static str>,
    /// The rules with scripts that have acted, in their order.
    pub trace: Vec<Match>,
    pub depends_on_visitor: bool,
}

impl Match {
    fn new(table: &Table<Mapping>, key: Key) -> Self {
        let is_own = |record: &Record<'_>| record.key == key.as_bytes();
        let record = key.is_regex().then(|| table.snapshot().rule_records().find(is_own)).flatten();
        let script =
            record.and_then(|record| Extension::read(record.destination).ok()?.script().ok()?);
        Self {
            key,
            place: script.map(|Source { file, line, .. }| (file, line)),
            route: None,
            variant: None,
        }
    }

    pub fn kind(&self) -> &'static str {
        if self.place.is_some() {
            "script"
        } else if self.key.is_regex() {
            "regex"
        } else if self.key.is_pattern() {
            "pattern"
        } else {
            "link"
        }
    }

    pub fn ignores_case(&self) -> bool {
        Fields::of(self.key.as_bytes()).folded
    }
}

/// What the request would get if the link that answers it were gone.
pub fn explain_second(
    table: &Table<Mapping>,
    target: Target<'_>,
    visit: &Visit,
    first: &Explanation,
) -> Option<Explanation> {
    let matched = first.matched.as_ref()?;
    let mut records = Vec::new();
    let mut remove = |key: &Key| {
        Record { key: key.as_bytes(), status: Status::Removed, ..Record::default() }
            .encode(&mut records);
    };
    remove(&matched.key);
    // A signed URL is answered from its link's second record.
    if matched.kind() == "link" && SignedPath::parse(target.path).is_some() {
        remove(&Signer::key_for(&matched.key));
    }
    let mut stream = feed::header();
    Commit { after: "", position: "", records: &records }.encode(&mut stream);
    let mut without = table.clone();
    without.extend(&[Arc::new(Changes::read(stream, "").0)]);
    explain(&without, target, visit).ok().filter(|second| second.matched.is_some())
}

pub fn explain(
    table: &Table<Mapping>,
    target: Target<'_>,
    visit: &Visit,
) -> Result<Explanation, Stall> {
    let mut lookups = Lookups::default();
    let outcome = answer(table, &mut lookups, target, visit)?;
    lookups.trace_scripts();
    let lookup_id = lookups.ask(table, target);
    let taken = lookups.take(table, lookup_id, visit)?;
    let choice = taken.and_then(|found| found.choice);
    let mut explanation = Explanation {
        status: 404,
        location: None,
        matched: None,
        note: None,
        trace: lookups
            .take_trace()
            .into_iter()
            .map(|key| Match::new(table, Key::from_bytes(key)))
            .collect(),
        depends_on_visitor: outcome.depends_on_visitor,
    };
    if lookups.file(table, lookup_id).is_some() {
        return Ok(Explanation {
            status: 200,
            note: Some("the domain serves a file here"),
            ..explanation
        });
    }
    let mut fallback_kind = Some(FallbackKind::Unknown);
    if let Some(found) = &outcome.answer {
        let label = |text: &[u8]| {
            Some(String::from_utf8_lossy(text).into_owned()).filter(|it| !it.is_empty())
        };
        explanation.matched = Some(Match {
            route: choice.and_then(|choice| label(choice.route)),
            variant: choice.and_then(|choice| label(choice.variant)),
            ..Match::new(table, found.key.clone())
        });
        fallback_kind = explanation.take_answer(found, visit.unix_ms);
    }
    if let Some(found) = taken.filter(|found| found.is_signed) {
        explanation.note = explanation.note.or(Some(match found.refusal {
            None => "this is a signed URL under the link",
            Some(_) => {
                "no key of the link has signed this URL, or its destination cannot be signed"
            }
        }));
    }
    match fallback_kind.and_then(|fallback_kind| lookups.fallback(table, lookup_id, fallback_kind))
    {
        Some((_, Fallback::Redirect(url)))
            if !target.is_at(url) && !table.takedowns.covers(url) =>
        {
            explanation.status = 302;
            explanation.location = Some(String::from_utf8_lossy(url).into());
            explanation.note = Some("the domain's fallback answers");
        }
        Some((FallbackKind::Root, Fallback::Page(_))) => {
            explanation.status = 200;
            explanation.note = Some("the domain's page for its root answers");
        }
        _ => {}
    }
    Ok(explanation)
}

impl Explanation {
    /// Gives the kind of fallback with which the link's domain may answer in its place.
    fn take_answer(&mut self, found: &Answer<'_>, unix_ms: u64) -> Option<FallbackKind> {
        let (status, location) = found.given_at(unix_ms);
        self.status = status;
        let guards = found.extension.filter(|_| !location.is_empty());
        if guards.is_some_and(|it| it.password_hash.is_some() || it.confirm) {
            self.status = 200;
            self.note = Some("the link shows a form first, so its destination is not shown");
            return None;
        }
        self.note = guards
            .and_then(|it| it.max_clicks)
            .map(|_| "the link has a limit on clicks, which control counts");
        self.location = Some(location.to_owned()).filter(|location| !location.is_empty());
        if status != 410 || found.status == Status::Gone {
            return None;
        }
        self.note = Some("the link has expired, or has been deleted or disabled");
        Some(FallbackKind::Expired)
    }
}
