//! What an edge should hold. `deploy/edge/worker.js` reads these entries.
//!
//! The worker must never answer otherwise than an engine, and it can always pass a request on. So a
//! link is left out wherever it takes more than its own entry to know the answer.

use super::namespace::{NAME_BYTES_MAX, Pair};
use crate::{Error, access::short_digest, store::Db};
use carom_link::{Key, Link, key::Fields, signed::SignedPath};
use carom_table::{FallbackKind, Record, Takedowns};
use serde_json::json;

const LINK: &str = "link:";
const SHARED: &str = "shared:";

/// What one name in a namespace stands for.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Entry {
    /// The link under this key, which has no query.
    Link(Key),
    /// That links with no domain answer on this host.
    Shared(String),
}

impl Entry {
    /// `None` for a key that no entry can have.
    pub fn of_link(key: &Key) -> Option<Self> {
        let Fields { query, folded, .. } = Fields::of(key.as_bytes());
        let is_exact = !key.is_rule() && !key.is_fallback() && query.is_empty() && !folded;
        is_exact.then(|| Self::Link(key.clone())).filter(|it| it.name().len() <= NAME_BYTES_MAX)
    }

    pub fn name(&self) -> String {
        match self {
            Self::Link(key) => format!("{LINK}{}{}", key.domain(), key.target()),
            Self::Shared(host) => format!("{SHARED}{host}"),
        }
    }

    /// `None` for a name that is not ours.
    pub fn named(name: &str) -> Option<Self> {
        if let Some(host) = name.strip_prefix(SHARED) {
            return Some(Self::Shared(host.into()));
        }
        let (domain, path) = name.strip_prefix(LINK)?.split_once('/')?;
        let path: Vec<u8> = percent_encoding::percent_decode_str(path).collect();
        Self::of_link(&Key::new(domain, &path, "").ok()?).filter(|entry| entry.name() == name)
    }
}

/// Whether an engine could answer with the link under `rival` where the path of `key` is asked for.
fn outranks(rival: &Key, key: &Key) -> bool {
    let Fields { query, folded, .. } = Fields::of(rival.as_bytes());
    let has_the_path =
        if folded { rival.path() == key.folded().path() } else { rival.path() == key.path() };
    let is_closer = key.domain().is_empty() && !rival.domain().is_empty();
    let shares_a_host = is_closer || ["", key.domain()].contains(&rival.domain());
    has_the_path && shares_a_host && !rival.is_rule() && (is_closer || !query.is_empty())
}

/// Those that the link under `key` keeps from an edge. `None` if they are too many to find.
pub fn outranked_by(db: &Db, key: &Key) -> Result<Option<Vec<Entry>>, Error> {
    let Fields { query, folded, .. } = Fields::of(key.as_bytes());
    let domains = match key.domain() {
        _ if key.is_rule() => vec![],
        "" if query.is_empty() => vec![],
        "" => db.domains_with_stem(&key.stem())?,
        _ if query.is_empty() => vec![String::new()],
        domain => vec![String::new(), domain.into()],
    };
    let mut entries = Vec::new();
    for domain in domains {
        let keys = match db.keys_with_stem(&key.stem(), Some(&domain))? {
            Some(keys) => keys,
            None if folded => return Ok(None),
            None => vec![Key::new(&domain, key.path(), "")?],
        };
        entries.extend(keys.iter().filter(|it| outranks(key, it)).filter_map(Entry::of_link));
    }
    Ok(Some(entries))
}

fn is_outranked(db: &Db, key: &Key) -> Result<bool, Error> {
    let domains = match key.domain() {
        "" => vec![None],
        domain => vec![Some(""), Some(domain)],
    };
    for domain in domains {
        let rivals = db.keys_with_stem(&key.stem(), domain)?;
        if rivals.is_none_or(|rivals| rivals.iter().any(|rival| outranks(rival, key))) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// What the entries depend on besides the links.
pub struct Surroundings {
    pub public_host: String,
    pub takedowns: Takedowns,
}

impl Surroundings {
    /// `None` if the edge should not have it.
    pub fn pair(&self, db: &Db, entry: &Entry) -> Result<Option<Pair>, Error> {
        let value = match entry {
            Entry::Shared(host) => {
                let is_ours = *host == self.public_host || db.has_domain(host)?;
                (is_ours && db.owner_of_domain(host)?.is_none()).then(|| "true".into())
            }
            Entry::Link(key) => match db.link(key)?.and_then(|stored| self.value(&stored.link)) {
                Some(value) if !is_outranked(db, key)? => Some(value),
                _ => None,
            },
        };
        Ok(value.map(|value| Pair { name: entry.name(), digest: short_digest(&value), value }))
    }

    /// `None` unless the link is plain.
    fn value(&self, link: &Link) -> Option<String> {
        let path = link.key.target().split_off(1);
        let is_plain = Record::with_link(link, |record| record.status.redirects())
            && !self.takedowns.covers(link.destination.as_bytes())
            // A domain's file and a signed URL both win over a link.
            && FallbackKind::file_at(path.as_bytes()).is_none()
            && SignedPath::parse(path.as_bytes()).is_none();
        let value = json!({
            "location": *link.destination,
            "status": link.status.code(),
            "cache_seconds": link.cache_s,
            "expires_at_ms": link.expires_at_ms,
            "forward_query": link.forward_query,
        });
        is_plain.then(|| value.to_string())
    }
}
