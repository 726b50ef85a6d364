//! A link's destinations, each with the member that a refusal has to name.

use crate::Error;
use carom_link::{Destination, Draft, Refusal, Routes, destination::Policy};
use carom_loader::dates;
use serde_json::Value;
use std::collections::HashSet;

/// Beyond this, the audit trail only counts a link's further destinations.
const LISTED_BYTES_MAX: usize = 4096;

/// Such as `routes[1].long_url`. The link's own `long_url` goes without a name.
#[derive(Clone, Default)]
pub struct Member(Option<String>);

impl Member {
    pub fn is_long_url(&self) -> bool {
        self.0.is_none()
    }

    pub fn is_expired_url(&self) -> bool {
        self.0.as_deref() == Some("expired_url")
    }

    pub fn refuse(&self, refusal: Refusal) -> Error {
        match &self.0 {
            Some(name) => refusal.at(name).into(),
            None => refusal.into(),
        }
    }
}

pub fn all(link: &Draft) -> impl Iterator<Item = (Member, &Destination)> {
    let long_url = (!link.destination.is_empty()).then(|| (Member::default(), &link.destination));
    let others = link.other_destinations().into_iter();
    long_url.into_iter().chain(others.map(|(name, url)| (Member(Some(name)), url)))
}

/// The destinations that `old` does not have. The others have been judged before.
pub fn added<'a>(
    link: &'a Draft,
    old: Option<&'a Draft>,
) -> impl Iterator<Item = (Member, &'a Destination)> {
    let known: HashSet<&str> = old.into_iter().flat_map(all).map(|(_, url)| &**url).collect();
    all(link).filter(move |(_, url)| !known.contains::<str>(url))
}

/// Puts what `change` makes of it in the place of the `long_url` of the link, of each route and of
/// each variant.
pub fn rewrite(
    link: &mut Draft,
    policy: &Policy,
    change: impl Fn(&str) -> String,
) -> Result<(), Error> {
    if !link.destination.is_empty() {
        let url = change(&link.destination);
        if url != *link.destination {
            link.destination = policy.clean(&url)?;
        }
    }
    let change_in = |choice: &mut Value| {
        if let Some(Value::String(url)) = choice.get_mut("long_url") {
            *url = change(url);
        }
    };
    let old = link.extras.routes.to_json();
    let mut routes = old.clone();
    for route in routes.as_array_mut().into_iter().flatten() {
        change_in(route);
        let variants = route.get_mut("split").and_then(Value::as_array_mut);
        for variant in variants.into_iter().flatten() {
            change_in(variant);
        }
    }
    if routes != old {
        link.extras.routes = Routes::read(&routes, policy)?;
    }
    Ok(())
}

/// For the audit trail: each destination once, with spaces between them, and then what
/// restricts the link.
pub fn summary(link: &Draft) -> String {
    let mut summary = link.destination.to_string();
    let mut seen = HashSet::new();
    let mut left_out = 0;
    for (_, url) in link.other_destinations() {
        if *url == link.destination || !seen.insert(&**url) {
            continue;
        }
        if summary.is_empty() {
            summary += url;
        } else if summary.len() + url.len() < LISTED_BYTES_MAX {
            summary = summary + " " + url;
        } else {
            left_out += 1;
        }
    }
    if left_out > 0 {
        summary += &format!(" and {left_out} more");
    }
    let extras = &link.extras;
    let restrictions = [
        extras.starts_at_ms.map(|at_ms| format!("starts_at {}", dates::format_ms(at_ms))),
        extras.max_clicks.map(|most| format!("max_clicks {most}")),
        extras.confirm.then(|| "confirm".into()),
        extras.password.is_some().then(|| "password".into()),
    ];
    let restrictions = Vec::from_iter(restrictions.into_iter().flatten());
    if !restrictions.is_empty() {
        summary += &format!(" ({})", restrictions.join(", "));
    }
    summary
}
