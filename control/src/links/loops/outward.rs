//! The API takes no destination on a host where our own links answer, wherever it leads today.

use super::{foreign_host, is_servable, keys_at};
use crate::{
    Error,
    links::{
        PublicUrl,
        destinations::{self, Member},
        lookup,
        public_url::host,
    },
    store::{Db, Expected},
};
use carom_link::{DomainSettings, Draft, Link, Refusal};
use compact_str::CompactString;
use url::Url;

/// A link's destinations, ready to be judged in a transaction.
pub struct Outward(Kind);

enum Kind {
    /// A new link's only destination has this host, which is not the public one. Nearly always it is
    /// no domain of ours either, and then the URL is never parsed.
    OneHost(CompactString),
    Hops(Vec<Hop>),
}

/// Whether a link's key holds its code yet.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CodeState {
    Given,
    /// Until its code is generated, the link has the key of its domain's root.
    Awaited,
}

struct Hop {
    member: Member,
    url: Url,
    is_public: bool,
    /// The link has led to this host before.
    is_known: bool,
}

impl Outward {
    /// For a link that may lead anywhere.
    pub fn unchecked() -> Self {
        Self(Kind::Hops(Vec::new()))
    }

    pub fn of(public: &PublicUrl, link: &Draft, old: Option<&Draft>) -> Self {
        match foreign_host(public, link) {
            Some(name) if old.is_none() && !link.key.is_rule() => Self(Kind::OneHost(name.into())),
            _ => Self(Kind::Hops(hops(public, link, old))),
        }
    }

    pub fn expect(&self, expected: &mut Expected) {
        match &self.0 {
            Kind::OneHost(name) => expected.add_domain(name),
            Kind::Hops(hops) => {
                for hop in hops {
                    expected.add_domain(host(&hop.url));
                }
            }
        }
    }

    pub fn check(
        &self,
        public: &PublicUrl,
        db: &Db,
        link: &Link,
        code_state: CodeState,
    ) -> Result<(), Error> {
        let hops = match &self.0 {
            Kind::OneHost(name) if !db.has_domain(name)? => return Ok(()),
            Kind::OneHost(_) => &hops(public, link, None),
            Kind::Hops(hops) => hops,
        };
        for hop in hops {
            if hop.could_loop(public, db, link, code_state)? {
                return Err(hop.member.refuse(Refusal::new(format!(
                    "the destination is on {}, where this server's own links are, and could loop",
                    host(&hop.url)
                ))));
            }
        }
        Ok(())
    }
}

fn hops(public: &PublicUrl, link: &Draft, old: Option<&Draft>) -> Vec<Hop> {
    let urls = old.into_iter().flat_map(Draft::urls).flat_map(|url| Url::parse(&url));
    let known: Vec<String> =
        urls.filter(|url| is_servable(public, url)).map(|url| host(&url).into()).collect();
    let hops = destinations::added(link, old).filter_map(|(member, destination)| {
        let url = Url::parse(&link.url_of(destination)).ok();
        let url = url.filter(|url| is_servable(public, url))?;
        let is_known = known.iter().any(|it| it == host(&url));
        Some(Hop { member, is_public: public.has_host_of(&url), is_known, url })
    });
    hops.collect()
}

impl Hop {
    fn could_loop(
        &self,
        public: &PublicUrl,
        db: &Db,
        link: &Link,
        code_state: CodeState,
    ) -> Result<bool, Error> {
        let name = host(&self.url);
        if name == link.key.domain() {
            // Moving paths within their host is what rules are for.
            return Ok(!self.is_known && !link.key.is_rule());
        }
        if self.is_public {
            return Ok(!self.is_known);
        }
        if !db.has_domain(name)? {
            return Ok(false);
        }
        if db.has_living_links_on(name)? {
            return Ok(!self.is_known);
        }
        // The query does not count, since a link that forwards it can bring its own back.
        let has_code = code_state == CodeState::Given;
        // Links with no domain answer on a shared one too.
        for key in keys_at(&self.url, db.owner_of_domain(name)?.is_some()) {
            let is_itself =
                has_code && key.domain() == link.key.domain() && key.stem() == link.key.stem();
            if is_itself || lookup(db, &key)?.is_some_and(|it| !it.is_deleted()) {
                return Ok(true);
            }
        }
        falls_back_on_us(public, db, name)
    }
}

/// Whether some fallback that answers on this domain leads to a host of ours.
fn falls_back_on_us(public: &PublicUrl, db: &Db, name: &str) -> Result<bool, Error> {
    let own = db.domain(name)?.unwrap_or_default();
    let everywhere = if own.owner.is_none() { db.domain("")? } else { None };
    let urls = [&own].into_iter().chain(&everywhere).flat_map(DomainSettings::urls).flatten();
    for url in urls.flat_map(Url::parse).filter(|url| is_servable(public, url)) {
        if public.has_host_of(&url) || db.has_domain(host(&url))? {
            return Ok(true);
        }
    }
    Ok(false)
}
