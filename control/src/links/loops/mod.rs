//! Refusing what would send a visitor round in a circle.

mod fallbacks;
mod homeward;
mod outward;
mod rules;

pub use fallbacks::check_fallbacks;
pub use homeward::Homeward;
pub use outward::{CodeState, Outward};
pub use rules::{LoopingHosts, check_rule};

use super::{
    PublicUrl,
    destinations::{self, Member},
    keys_for,
    public_url::host,
};
use carom_link::{
    Destination, Draft, Key, Link, Refusal,
    condition::{Condition, Source},
    destination::ordinary_host,
};
use percent_encoding::percent_decode_str;
use url::Url;

/// A loop of more redirects than this is left to `carom check`, so that no row can be made costly.
const HOPS_MAX: usize = 8;
/// For the same reason, one check follows at most this many requests over all branches.
const VISITS_MAX: usize = 32;

/// Whether a request for `url` would come to an engine, should its host be ours.
fn is_servable(public: &PublicUrl, url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https") && (public.has_port_of(url) || public.has_host_of(url))
}

/// The host of a link's only destination, if it is plain to see that this is neither the link's own
/// nor the public one. That is true of most links, which are then spared the parser.
fn foreign_host<'a>(public: &PublicUrl, link: &'a Draft) -> Option<&'a str> {
    let is_foreign = |name: &&str| !public.could_have_host(name) && *name != link.key.domain();
    ordinary_host(&link.destination).filter(is_foreign).filter(|_| link.extras.is_empty())
}

/// Whether a redirect from `url` to `next` stays on the same host.
fn stays_on_host(public: &PublicUrl, url: &Url, next: &Url) -> bool {
    // An engine that has only the plain port may send a visitor on to the same place over TLS.
    let is_web =
        next.scheme() == "http" || (next.scheme() == "https" && public.0.scheme() == "https");
    let is_same_host = host(next) == host(url) && public.has_port_of(next);
    let is_public = public.has_host_of(url) && public.has_host_of(next);
    is_web && (is_same_host || is_public)
}

/// The keys that a request for `url` could mean.
fn keys_at(url: &Url, is_owned: bool) -> Vec<Key> {
    let path: Vec<u8> = percent_decode_str(&url.path()[1..]).collect();
    keys_for(host(url), is_owned, &path, url.query().unwrap_or_default())
}

fn would_loop(link: &Link) -> Refusal {
    let code = link.key.to_string();
    Refusal::new(format!("the code {code:?} would loop: its destination leads back to it"))
}

/// The destinations that a visitor who came back to the link would be sent to again. A redirect can
/// change the query and the scheme, so a link that tests them may lead to itself on purpose.
/// Once it has expired, it tests nothing.
fn repeatable(link: &Link) -> impl Iterator<Item = (Member, &Destination)> {
    let conditions = || link.extras.routes.iter().flat_map(|route| &route.when);
    let tests_query =
        conditions().any(|it| matches!(it, Condition::Field { source: Source::Query, .. }));
    let tests_scheme = conditions().any(|it| matches!(it, Condition::Scheme { .. }));
    destinations::all(link).filter(move |(member, destination)| {
        let is_answered =
            link.suspended.is_none() && (link.status.redirects() || !member.is_long_url());
        let keeps_scheme = destination.starts_with(['/', '.']);
        let may_differ = tests_query || (tests_scheme && !keeps_scheme);
        is_answered && (member.is_expired_url() || !may_differ)
    })
}

/// One request on a visitor's way.
struct Visit {
    url: Url,
    before: Vec<Url>,
    /// The way has passed a link with routes.
    has_chosen: bool,
}

impl Visit {
    /// `None` where the way has grown too long.
    fn redirected(&self, destination: &str) -> Option<Self> {
        let url = self.url.join(destination).ok()?;
        let before: Vec<_> = self.before.iter().chain([&self.url]).cloned().collect();
        (before.len() < HOPS_MAX).then_some(Self { url, before, has_chosen: self.has_chosen })
    }

    /// Where `link` sends it. A second link with routes ends the way: `/en` may send Germans to
    /// `/de`, and `/de` the English to `/en`, since nobody takes both routes.
    fn through(&self, link: &Link) -> Vec<Self> {
        let chooses = !link.extras.routes.is_empty();
        if chooses && self.has_chosen {
            return Vec::new();
        }
        let next = repeatable(link).filter_map(|(_, destination)| self.redirected(destination));
        next.map(|visit| Self { has_chosen: self.has_chosen || chooses, ..visit }).collect()
    }
}
