//! Refusing a rule that sends a request to its own path. Whether any other way round is a loop
//! depends on all other rules, and is left to `carom check`.

use super::{repeatable, stays_on_host, would_loop};
use crate::{
    Error,
    links::{PublicUrl, destinations::Member, public_url::host, wildcards_over},
    store::Db,
};
use carom_link::{
    Destination, Expression, Link,
    expression::{Purpose, Scratch},
    pattern,
    route::HostVerdict,
    substitution::{Substitution, Values},
};
use url::Url;

pub fn check_rule(public: &PublicUrl, rule: &Link) -> Result<(), Error> {
    let Some(trial) = Trial::of(public, rule)? else { return Ok(()) };
    match repeatable(rule).find(|(_, destination)| trial.comes_back(&trial.start, destination)) {
        Some((member, _)) => Err(member.refuse(would_loop(rule))),
        None => Ok(()),
    }
}

/// The hosts to which a rule with no domain leads, and on which it would loop if it answered there.
#[derive(Default)]
pub struct LoopingHosts(Vec<(Member, String)>);

impl LoopingHosts {
    pub fn of(public: &PublicUrl, rule: &Link) -> Result<Self, Error> {
        if !rule.key.domain().is_empty() {
            return Ok(Self::default());
        }
        let Some(trial) = Trial::of(public, rule)? else { return Ok(Self::default()) };
        let hosts = repeatable(rule).filter_map(|(member, destination)| {
            let mut start = Url::parse(&rule.url_of(destination)).ok()?;
            start.set_path(trial.start.path());
            let name = host(&start);
            let is_given = member.is_expired_url() || given_on(name, rule).contains(&destination);
            (is_given && trial.comes_back(&start, destination)).then(|| (member, name.into()))
        });
        Ok(Self(hosts.collect()))
    }

    /// Such a rule answers on a shared domain. If that has links, they may answer in its place.
    pub fn check(&self, db: &Db, rule: &Link) -> Result<(), Error> {
        for (member, name) in &self.0 {
            let is_shared = db.has_domain(name)? && db.owner_of_domain(name)?.is_none();
            if is_shared && !has_links_or_wildcard_rules(db, name)? {
                let refusal = would_loop(rule).help(format!(
                    "a rule with no domain answers on the shared domain {name} too; \
                     give it the domain that visitors come from"
                ));
                return Err(member.refuse(refusal));
            }
        }
        Ok(())
    }
}

/// The destinations that a rule still gives on `host`, where its routes test the `Host` header.
fn given_on<'a>(host: &str, rule: &'a Link) -> Vec<&'a Destination> {
    let mut given = Vec::new();
    for route in rule.extras.routes.iter() {
        let verdict = route.verdict_on(host);
        if matches!(verdict, HostVerdict::Untested | HostVerdict::Passes) {
            given.extend(route.destinations());
        }
        // Such a route may take every visitor, and leave none to the rest.
        if matches!(verdict, HostVerdict::Passes | HostVerdict::Unknown) && route.when.len() == 1 {
            return given;
        }
    }
    given.push(&rule.destination);
    given
}

fn has_links_or_wildcard_rules(db: &Db, host: &str) -> Result<bool, Error> {
    for domain in wildcards_over(host).chain([host.into()]) {
        if db.has_living_links_on(&domain)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A rule, ready to be tried on a request that it matches.
struct Trial<'a> {
    public: &'a PublicUrl,
    /// Such a request on the rule's own host. For a regex rule, only that host counts.
    start: Url,
    expression: Option<Expression>,
}

impl<'a> Trial<'a> {
    fn of(public: &'a PublicUrl, rule: &Link) -> Result<Option<Self>, Error> {
        let splat = format!(":{}", pattern::SPLAT);
        let start = public.short_url(&rule.key).replace("//*.", "//any.").replace('*', &splat);
        let Ok(start) = Url::parse(&start) else { return Ok(None) };
        let purpose = Purpose::Rule { ignore_case: rule.ignore_case };
        let expression = rule.key.is_regex().then(|| Expression::new(&rule.key.target(), purpose));
        Ok(Some(Self { public, start, expression: expression.transpose()? }))
    }

    fn comes_back(&self, start: &Url, destination: &str) -> bool {
        let hop = match &self.expression {
            Some(expression) => regex_hop(expression, start, destination),
            None => start.join(destination).ok().map(|to| Hop { from: start.clone(), to }),
        };
        hop.is_some_and(|Hop { from, to }| {
            stays_on_host(self.public, &from, &to) && from.path() == to.path()
        })
    }
}

struct Hop {
    from: Url,
    to: Url,
}

/// What the rule does with a request for a path that it can itself give. `None` if it does not
/// match that, or if the path is fixed: an exact link or another rule may well answer there.
fn regex_hop(expression: &Expression, root: &Url, destination: &str) -> Option<Hop> {
    let substitution = Substitution::new(destination, Some(expression)).ok()?;
    let example = substitution.example();
    if example == destination {
        return None;
    }
    let mut from = root.clone();
    from.set_path(root.join(&example).ok()?.path());
    let path = from.path().as_bytes();
    let mut scratch = Scratch::default();
    let mut steps_left = usize::MAX;
    if !expression.matches(path, &mut scratch, &mut steps_left).ok()? {
        return None;
    }
    let values = Values {
        is_https: root.scheme() == "https",
        host: host(root).as_bytes(),
        path: path.strip_prefix(b"/")?,
        query: b"",
        put_group: |number, _: &[u8], out: &mut Vec<u8>| {
            out.extend_from_slice(&path[scratch.group(number).unwrap_or_default()]);
        },
    };
    let mut location = Vec::new();
    if !substitution.expand(&values, &mut location) {
        return None;
    }
    let to = from.join(str::from_utf8(&location).ok()?).ok()?;
    Some(Hop { from, to })
}
