//! What a table answers for one visit, as the engines' own evaluator finds it.

use carom_link::{Key, Status};
use carom_table::{Lookups, Mapping, Stall, Table, Target, Visit, Visitor, extension::Extension};
use std::{cell::Cell, net::IpAddr};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer<'t> {
    /// The link that answers, as the table holds it.
    pub key: Key,
    /// A plain link has this status until `expires_at_ms`. For others, expiry is counted in.
    pub status: Status,
    /// It is empty unless `status` is a redirect.
    pub location: String,
    pub expires_at_ms: Option<u64>,
    pub forwards_query: bool,
    /// What a script answers in place of `status`, such as 403.
    pub refusal: Option<u16>,
    /// The link's routes and limits, unless it has expired.
    pub extension: Option<Extension<'t>>,
}

impl Answer<'_> {
    /// The status code and the location, with expiry counted in.
    pub fn given_at(&self, unix_ms: u64) -> (u16, &str) {
        let has_expired = self.expires_at_ms.is_some_and(|at_ms| at_ms <= unix_ms);
        if has_expired && self.status.redirects() {
            return (Status::Gone.code(), "");
        }
        (self.refusal.unwrap_or(self.status.code()), &self.location)
    }

    /// Whether a visitor has to do or spend something to learn the location.
    pub fn is_guarded(&self) -> bool {
        self.extension.is_some_and(|extension| extension.is_guarded())
    }
}

pub struct Outcome<'t> {
    /// `None` if no link takes the visit.
    pub answer: Option<Answer<'t>>,
    /// Another visitor could get another answer for the same target.
    pub depends_on_visitor: bool,
    /// The answer can depend on the visitor's address or country.
    pub depends_on_place: bool,
}

pub fn answer<'t>(
    table: &'t Table<Mapping>,
    lookups: &mut Lookups,
    target: Target<'_>,
    visit: &Visit,
) -> Result<Outcome<'t>, Stall> {
    let mut visitor = Watched::new(visit);
    let answer = look_up(table, lookups, target, &visitor)?;
    let mut depends_on_visitor = visitor.was_examined.get();
    // Every regex rule asks for the scheme, whether it uses it or not, so try the other one.
    if !depends_on_visitor && visitor.was_asked_for_scheme.get() {
        visitor.is_https = !visit.is_https;
        depends_on_visitor = look_up(table, lookups, target, &visitor)? != answer;
    }
    Ok(Outcome { answer, depends_on_visitor, depends_on_place: visitor.was_located.get() })
}

fn look_up<'t>(
    table: &'t Table<Mapping>,
    lookups: &mut Lookups,
    target: Target<'_>,
    visitor: &impl Visitor,
) -> Result<Option<Answer<'t>>, Stall> {
    lookups.clear();
    let lookup_id = lookups.ask(table, target);
    let Some(found) = lookups.take(table, lookup_id, visitor)? else { return Ok(None) };
    let mut location = Vec::new();
    if found.record.status.redirects() {
        lookups.write_location(lookup_id, &found, &mut location);
    }
    Ok(Some(Answer {
        key: Key::from_bytes(found.record.key),
        status: found.record.status,
        location: String::from_utf8_lossy(&location).into(),
        expires_at_ms: found.record.expires_at_ms,
        forwards_query: found.record.forward_query,
        refusal: found.refusal,
        extension: found.choice.filter(|choice| !choice.is_over).map(|choice| choice.extension),
    }))
}

/// A visit that notes what it is asked.
struct Watched<'a> {
    visit: &'a Visit,
    is_https: bool,
    was_asked_for_scheme: Cell<bool>,
    /// For its address, its country or a header.
    was_examined: Cell<bool>,
    was_located: Cell<bool>,
}

impl<'a> Watched<'a> {
    fn new(visit: &'a Visit) -> Self {
        Self {
            visit,
            is_https: visit.is_https,
            was_asked_for_scheme: Cell::new(false),
            was_examined: Cell::new(false),
            was_located: Cell::new(false),
        }
    }
}

impl Visitor for Watched<'_> {
    fn unix_ms(&self) -> u64 {
        self.visit.unix_ms
    }

    fn is_https(&self) -> bool {
        self.was_asked_for_scheme.set(true);
        self.is_https
    }

    fn address(&self) -> Option<IpAddr> {
        self.was_examined.set(true);
        self.was_located.set(true);
        self.visit.address
    }

    fn country(&self) -> Option<[u8; 2]> {
        self.was_examined.set(true);
        self.was_located.set(true);
        self.visit.country
    }

    fn find_header(&self, name: &[u8], accept: &mut dyn FnMut(&[u8]) -> bool) -> Option<&[u8]> {
        self.was_examined.set(true);
        self.visit.find_header(name, accept)
    }
}
