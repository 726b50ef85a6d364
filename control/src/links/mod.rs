//! The rules for making and changing links.
//!
//! Whatever a caller gives, by create, bulk, edit or import, goes through [`Gate::admit`], and only
//! what that has admitted can be saved.

pub mod case;
mod claim;
pub mod create;
mod destinations;
mod difference;
pub mod edit;
pub mod edit_many;
pub mod erase;
mod gate;
pub mod import;
pub mod loops;
pub mod ownership;
pub mod passwords;
mod prefetch;
mod public_url;
pub mod quota;
mod saver;
pub mod schemas;
pub mod sets;
pub mod signing;
mod state;
pub mod upload;
pub mod utm;
pub mod values;

pub use gate::Gate;
pub use public_url::{PublicUrl, short_code};
pub use state::State;

use crate::{
    Error,
    access::Caller,
    publisher::Publisher,
    store::{Actor, Db, Priority, Stored, Tx},
};
use carom_link::{Key, Link};
use std::borrow::Cow;

const BLOCKS_PER_WRITE: usize = 50;

/// The link under `key` or its any-case form, deleted or not, whoever owns it.
pub fn lookup(db: &Db, key: &Key) -> Result<Option<Stored>, Error> {
    match db.link(key)? {
        Some(exact) if !exact.is_deleted() => Ok(Some(exact)),
        deleted => Ok(db.link(&key.folded())?.or(deleted)),
    }
}

/// The wildcard domains, such as `*.example.org`, whose rules answer on this host.
pub fn wildcards_over(host: &str) -> impl Iterator<Item = String> {
    host.match_indices('.').map(|(at, _)| format!("*{}", &host[at..]))
}

/// The keys that a visitor's request could mean, in the order in which they win.
fn keys_for(host: &str, is_owned: bool, path: &[u8], query: &str) -> Vec<Key> {
    let domains = if is_owned { &[host][..] } else { &[host, ""] };
    let toggled = path.strip_suffix(b"/").map_or_else(|| [path, b"/"].concat(), Into::into);
    let mut keys = Vec::new();
    for (path, query) in [(path, query), (path, ""), (&toggled, "")] {
        for key in domains.iter().flat_map(|domain| Key::new(domain, path, query)) {
            if !keys.contains(&key) {
                keys.push(key);
            }
        }
    }
    keys
}

/// The living link that a visitor would reach at this host and path, as far as exact keys go. One
/// that has yet to start counts only where no other answers.
pub fn reached_by(db: &Db, host: &str, path: &[u8], query: &str) -> Result<Option<Stored>, Error> {
    let mut scheduled = None;
    for key in keys_for(host, db.owner_of_domain(host)?.is_some(), path, query) {
        match lookup(db, &key)? {
            Some(stored) if stored.link.is_withdrawn() => {}
            Some(stored) if stored.is_deleted() => break,
            Some(stored) if stored.link.has_started(crate::now_ms()) => return Ok(Some(stored)),
            later => scheduled = scheduled.or(later),
        }
    }
    Ok(scheduled)
}

/// Another owner's link is as absent as a deleted one.
pub fn find(db: &Db, caller: &Caller, key: &Key) -> Result<Stored, Error> {
    let implied = caller.sole_domain().filter(|_| key.domain().is_empty() && !key.is_rule());
    let implied = implied.map(|domain| Key::new(domain, key.path(), &key.query())).transpose()?;
    lookup_by_code(db, implied.as_ref().unwrap_or(key))?
        .filter(|stored| caller.sees(stored) && !stored.is_deleted())
        .ok_or(Error::NotFound("link"))
}

/// As [`lookup`]. The API shows a code that is not UTF-8 percent-encoded, so that is tried too.
fn lookup_by_code(db: &Db, key: &Key) -> Result<Option<Stored>, Error> {
    let found = lookup(db, key)?;
    let decoded: Vec<u8> = percent_encoding::percent_decode(key.path()).collect();
    if found.is_some() || key.is_rule() || str::from_utf8(&decoded).is_ok() {
        return Ok(found);
    }
    Key::new(key.domain(), &decoded, &key.query()).map_or(Ok(None), |key| lookup(db, &key))
}

/// Makes it as if the link, deleted or not, had never been.
pub fn forget(tx: &mut Tx<'_>, actor: &Actor, key: &Key) -> Result<(), Error> {
    // A deleted link comes before a living one that only ignores case.
    let old = tx.link(key)?.or(lookup_by_code(tx, key)?).ok_or(Error::NotFound("link"))?;
    tx.forget(&old)?;
    tx.audit(actor, "forget", None, &old.link.key.to_string())
}

/// Takes a link of a set away from the engines, and keeps its code from other owners.
fn withdraw(tx: &mut Tx<'_>, actor: &Actor, old: &Stored) -> Result<(), Error> {
    signing::check_withdrawal(&old.link)?;
    replace(tx, actor, "remove", old, old.link.withdrawn()).map(drop)
}

/// Leaves of a link only what makes it answer 410 and keeps its code from others.
pub fn delete(tx: &mut Tx<'_>, actor: &Actor, action: &str, old: &Stored) -> Result<(), Error> {
    replace(tx, actor, action, old, old.link.tombstone()).map(drop)
}

pub fn block(tx: &mut Tx<'_>, actor: &Actor, old: &Stored) -> Result<Stored, Error> {
    let mut link = old.link.clone();
    link.block();
    replace(tx, actor, "block", old, link)
}

/// The URLs of one link that a job has found harmful.
#[derive(Clone)]
pub struct Harmful {
    link_id: i64,
    urls: Vec<String>,
}

impl Harmful {
    /// `None` if none of the link's URLs is.
    pub fn find(stored: &Stored, is_harmful: impl Fn(&str) -> bool) -> Option<Self> {
        let urls = stored.link.urls().filter(|url| is_harmful(url));
        let urls: Vec<_> = urls.map(Cow::into_owned).collect();
        (!urls.is_empty()).then_some(Self { link_id: stored.id, urls })
    }

    fn is_still_in(&self, link: &Link) -> bool {
        link.urls().any(|url| self.urls.iter().any(|harmful| *harmful == url))
    }
}

/// A link that has lost its harmful destinations in the meantime is left alone.
pub async fn block_all(publisher: &Publisher, job: &str, seen: &[Harmful]) -> Result<(), Error> {
    for some in seen.chunks(BLOCKS_PER_WRITE).map(<[_]>::to_vec) {
        let actor = Actor::job(job);
        let blocked = publisher.change(Priority::Urgent, move |tx| {
            for harmful in some {
                let now = tx.link_by_id(harmful.link_id)?;
                if let Some(now) = now.filter(|now| harmful.is_still_in(&now.link)) {
                    block(tx, &actor, &now)?;
                }
            }
            Ok(())
        });
        blocked.await?;
    }
    Ok(())
}

fn replace(
    tx: &mut Tx<'_>,
    actor: &Actor,
    action: &str,
    old: &Stored,
    link: Link,
) -> Result<Stored, Error> {
    let new = tx.replace(old, link)?;
    tx.audit(actor, action, Some(new.id..=new.id), &destinations::summary(&new.link))?;
    Ok(new)
}
