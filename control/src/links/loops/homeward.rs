//! Following the visitors of an imported link, as long as they stay on that link's own host.

use super::{VISITS_MAX, Visit, foreign_host, keys_at, repeatable, stays_on_host, would_loop};
use crate::{
    Error,
    links::{PublicUrl, destinations::Member, lookup, public_url::host},
    store::{Db, Expected},
};
use carom_link::{Key, Link, key::Stem};
use url::Url;

#[derive(Clone)]
pub struct Homeward(Vec<FirstHop>);

#[derive(Clone)]
struct FirstHop {
    member: Member,
    url: Url,
    /// The stem that all keys which the URL could mean have in common.
    stem: Stem,
}

impl FirstHop {
    fn of(public: &PublicUrl, link: &Link, member: Member, destination: &str) -> Option<Self> {
        if let Ok(url) = Url::parse(destination)
            && !public.has_host_of(&url)
            && host(&url) != link.key.domain()
        {
            return None;
        }
        let start = Url::parse(&public.short_url(&link.key)).ok()?;
        let url = start.join(destination).ok().filter(|url| stays_on_host(public, &start, url))?;
        let stem = keys_at(&url, false).first()?.stem();
        Some(Self { member, url, stem })
    }
}

impl Homeward {
    /// `None` for a link that leads elsewhere at once, as most do, and for a rule.
    pub fn of(public: &PublicUrl, link: &Link) -> Option<Self> {
        if link.key.is_rule() || foreign_host(public, link).is_some() {
            return None;
        }
        let hops =
            repeatable(link).filter_map(|(member, url)| FirstHop::of(public, link, member, url));
        let mut hops: Vec<_> = hops.collect();
        // Not all may be followed, so those that lead straight back come first.
        hops.sort_by_cached_key(|hop| hop.stem != link.key.stem());
        hops.truncate(VISITS_MAX);
        (!hops.is_empty()).then_some(Self(hops))
    }

    pub fn expect(&self, expected: &mut Expected) {
        expected.stems.extend(self.0.iter().map(|hop| hop.stem.clone()));
    }

    /// Follows the store's exact links, with `link` among them.
    pub fn check(&self, public: &PublicUrl, db: &Db, link: &Link) -> Result<(), Error> {
        let mut search = Search { public, db, link, visits_left: VISITS_MAX };
        let has_chosen = !link.extras.routes.is_empty();
        for hop in &self.0 {
            if hop.stem != link.key.stem() && !db.has_stem(&hop.stem)? {
                continue;
            }
            if search.leads_back(&Visit { url: hop.url.clone(), before: Vec::new(), has_chosen })? {
                return Err(hop.member.refuse(would_loop(link)));
            }
        }
        Ok(())
    }
}

struct Search<'a> {
    public: &'a PublicUrl,
    db: &'a Db,
    link: &'a Link,
    visits_left: usize,
}

impl Search<'_> {
    fn leads_back(&mut self, visit: &Visit) -> Result<bool, Error> {
        if self.visits_left == 0 {
            return Ok(false);
        }
        self.visits_left -= 1;
        let own_key = self.link.table_key();
        let is_owned = self.db.owner_of_domain(host(&visit.url))?.is_some();
        for key in keys_at(&visit.url, is_owned) {
            if key == *own_key || key.folded() == *own_key {
                return Ok(!(visit.before.is_empty() && is_by_slash(&key, &visit.url)));
            }
            let Some(found) = lookup(self.db, &key)? else { continue };
            for next in visit.through(&found.link) {
                if stays_on_host(self.public, &visit.url, &next.url) && self.leads_back(&next)? {
                    return Ok(true);
                }
            }
            break;
        }
        Ok(false)
    }
}

/// Whether the key was reached only by adding or dropping a slash. An engine then never redirects
/// to where the visitor is already.
fn is_by_slash(key: &Key, url: &Url) -> bool {
    key.path().ends_with(b"/") != (url.path().len() > 1 && url.path().ends_with('/'))
}
