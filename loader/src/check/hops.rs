//! Everywhere that a table can send one request, whoever makes it.

use crate::{
    Answer, answer,
    source::{Source, after_web_scheme},
};
use carom_link::{
    Destination, Draft, Key,
    condition::{self, Condition},
    route::HostVerdict,
};
use carom_table::{Lookups, Mapping, Record, Rules, Table, Target, Visit, extension::Extension};
use std::sync::Arc;

#[derive(Clone, PartialEq, Eq)]
pub struct Request {
    /// Empty for any host.
    pub host: String,
    pub target: String,
    pub is_https: bool,
}

impl Request {
    pub fn http(host: String, target: String) -> Self {
        Self { host, target, is_https: false }
    }

    pub fn as_target(&self) -> Target<'_> {
        let (path, query) = self.target[1..].split_once('?').unwrap_or((&self.target[1..], ""));
        Target { host: self.host.as_bytes(), path: path.as_bytes(), query: query.as_bytes() }
    }

    /// By a visitor of whom nothing else is known.
    pub fn visit(&self, unix_ms: u64) -> Visit {
        Visit { is_https: self.is_https, ..Visit::at(unix_ms) }
    }

    /// The request that a `Location` leads to from here.
    pub fn follow(&self, location: &str) -> Option<Self> {
        let location = location.split('#').next()?;
        if location.starts_with('/') {
            return Some(Self { target: location.into(), ..self.clone() });
        }
        let Source { domain, path, query, .. } =
            Source::with_host(after_web_scheme(location)?).ok()?;
        let mark = if query.is_empty() { "" } else { "?" };
        let is_https = location.to_ascii_lowercase().starts_with("https:");
        Some(Self { host: domain, target: format!("/{path}{mark}{query}"), is_https })
    }
}

/// One of the answers that a link gives.
#[derive(Clone, Default)]
pub struct Hop {
    /// It is empty for an answer that is no redirect.
    pub location: String,
    pub status: u16,
    /// The member that holds it, such as `routes[1]`. `None` for what an unknown visitor gets.
    pub member: Option<String>,
    /// The link that gives it, if that has other answers too.
    pub chosen_by: Option<Key>,
    /// It is for a query or a scheme, which the next request may not have.
    pub depends_on_url: bool,
    /// No message may show it.
    pub is_secret: bool,
}

/// A link that takes a request.
pub struct Stop {
    pub has_domain: bool,
    pub hops: Vec<Hop>,
}

pub struct Network {
    pub has_domains: bool,
    pub table: Table<Mapping>,
    pub lookups: Lookups,
    pub now_ms: u64,
    /// The same links with one rule only, to fill in a destination of that rule.
    scratch: Table<Mapping>,
}

impl Network {
    pub fn new(table: &Table<Mapping>, now_ms: u64) -> Self {
        Self {
            has_domains: table.may_have_domains(),
            table: table.clone(),
            lookups: Lookups::default(),
            now_ms,
            scratch: table.clone(),
        }
    }

    /// The link that takes `request` from an unknown visitor at `at_ms`, with all of its answers.
    pub fn stop(&mut self, request: &Request, at_ms: u64) -> Option<Stop> {
        let visit = request.visit(at_ms);
        let found =
            answer(&self.table, &mut self.lookups, request.as_target(), &visit).ok()?.answer?;
        let (status, location) = found.given_at(at_ms);
        let usual = Hop { location: location.into(), status, ..Hop::default() };
        let has_domain = !found.key.domain().is_empty();
        let Some(link) = found.extension.and_then(|it| link_of(&found, &it)) else {
            let is_secret = found.extension.is_some();
            return Some(Stop { has_domain, hops: vec![Hop { is_secret, ..usual }] });
        };
        let chosen_by = (!link.extras.routes.is_empty()).then(|| link.key.clone());
        let mut hops = vec![Hop { chosen_by, is_secret: self.is_secret(&link), ..usual }];
        hops.extend(self.other_hops(&link, request));
        Some(Stop { has_domain, hops })
    }

    /// Those of the link's routes and of its `expired_url`.
    pub fn other_hops(&mut self, link: &Draft, request: &Request) -> Vec<Hop> {
        let is_secret = self.is_secret(link);
        // For a wildcard, one made-up host stands for all that it covers.
        let is_host_real = !request.host.is_empty() && !link.key.domain().starts_with('*');
        let mut hops = Vec::new();
        for (at, route) in link.extras.routes.iter().enumerate() {
            if is_host_real && route.verdict_on(&request.host) == HostVerdict::Fails {
                continue;
            }
            for destination in route.destinations() {
                hops.extend(self.fill_in(link, destination, request).map(|location| Hop {
                    location,
                    member: Some(format!("routes[{at}]")),
                    chosen_by: Some(link.key.clone()),
                    depends_on_url: route.when.iter().any(is_about_url),
                    is_secret,
                    ..Hop::default()
                }));
            }
        }
        let can_end = link.expires_at_ms.is_some() || link.extras.max_clicks.is_some();
        if let Some(url) = link.extras.expired_url.as_ref().filter(|_| can_end) {
            hops.extend(self.fill_in(link, url, request).map(|location| Hop {
                location,
                member: Some("expired_url".into()),
                chosen_by: Some(link.key.clone()),
                ..Hop::default()
            }));
        }
        hops
    }

    fn is_secret(&self, link: &Draft) -> bool {
        link.extras.is_guarded()
            || link.extras.starts_at_ms.is_some_and(|at_ms| at_ms > self.now_ms)
    }

    /// `None` if `link` is a rule that would not answer `request` with this destination.
    fn fill_in(
        &mut self,
        link: &Draft,
        destination: &Destination,
        request: &Request,
    ) -> Option<String> {
        if !link.key.is_rule() {
            return Some(destination.to_string());
        }
        let plain = Draft {
            key: link.key.clone(),
            ignore_case: link.ignore_case,
            destination: destination.clone(),
            ..Draft::default()
        };
        let plain = plain.check().ok()?;
        let mut rules = Rules::default();
        Record::with_link(&plain, |record| rules.insert(record));
        self.scratch.rules = Arc::new(rules);
        let visit = request.visit(self.now_ms);
        let found =
            answer(&self.scratch, &mut self.lookups, request.as_target(), &visit).ok()?.answer?;
        found.key.is_rule().then_some(found.location)
    }
}

/// As much of the link as its other answers need.
fn link_of(found: &Answer<'_>, extension: &Extension<'_>) -> Option<Draft> {
    let (key, ignore_case) = found.key.clone().unfolded();
    let extras = extension.extras().ok()?;
    Some(Draft { key, ignore_case, extras, expires_at_ms: found.expires_at_ms, ..Draft::default() })
}

fn is_about_url(condition: &Condition) -> bool {
    matches!(
        condition,
        Condition::Scheme { .. } | Condition::Field { source: condition::Source::Query, .. }
    )
}
