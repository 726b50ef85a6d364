//! Taking a chain of redirects down to one.

use super::hops::{Network, Request};
use crate::{answer, source::after_web_scheme};
use carom_link::{Link, Status, destination::Policy};

const HOPS_MAX: usize = 20;

fn is_permanent(status: Status) -> bool {
    matches!(status, Status::MovedPermanently | Status::PermanentRedirect)
}

/// The link with the end of its chain for its destination. `None` if that is where it leads already.
///
/// A chain is followed only as far as it is the same for every visitor and for good.
pub fn flatten(network: &mut Network, link: &Link) -> Option<Link> {
    if link.key.is_rule() || !link.extras.is_empty() || !link.answer().redirects() {
        return None;
    }
    let start = Request::http(link.key.domain().into(), link.key.target());
    let mut from = start.clone();
    let mut location = link.destination.to_string();
    for _ in 0..HOPS_MAX {
        let Some((next, further)) = next_hop(network, link, &from, &location) else {
            let destination = Policy::already_checked().clean_fixed(&location).ok()?;
            if destination == link.destination {
                return None;
            }
            return link.clone().edit(|it| it.destination = destination).ok();
        };
        location = resolve(&location, &further);
        from = next;
    }
    None
}

/// Where a browser ends up that is sent to `location`, and from there to `further`.
fn resolve(location: &str, further: &str) -> String {
    // A browser keeps a fragment until a later location has one of its own.
    let fragment = match location.find('#') {
        Some(at) if !further.contains('#') => &location[at..],
        _ => "",
    };
    let origin = match after_web_scheme(location) {
        Some(rest) if further.starts_with('/') => {
            let scheme_bytes = location.len() - rest.len();
            let host_bytes = rest.find(['/', '?', '#']).unwrap_or(rest.len());
            &location[..scheme_bytes + host_bytes]
        }
        _ => "",
    };
    format!("{origin}{further}{fragment}")
}

/// The request that `location` leads to, and where that is sent on.
fn next_hop(
    network: &mut Network,
    link: &Link,
    from: &Request,
    location: &str,
) -> Option<(Request, String)> {
    let next = from.follow(location)?;
    let outcome =
        answer(&network.table, &mut network.lookups, next.as_target(), &next.visit(network.now_ms))
            .ok()?;
    let found = outcome.answer.filter(|_| !outcome.depends_on_visitor)?;
    let is_ours = !found.key.domain().is_empty() || next.host == from.host;
    let is_lasting = found.status.redirects()
        && found.expires_at_ms.is_none()
        && found.extension.is_none_or(|it| it.starts_at_ms.is_none() && !it.depends_on_visitor())
        && (is_permanent(found.status) || !is_permanent(link.status));
    // Some visitors' host, or their query, could find another link on the way.
    let is_for_all = !next.host.is_empty() || !network.has_domains;
    let keeps_query =
        !link.forward_query || (found.forwards_query && !network.table.may_have_queries());
    (is_ours && is_for_all && is_lasting && keeps_query && !found.location.starts_with('.'))
        .then_some((next, found.location))
}
