//! What an engine would answer for one request, found by the engine's own code.
//!
//! Control has no table, so it makes a small one of all that could bear on the request: the links
//! whose codes look like its path, the rules for its host, its domain's settings and the takedowns.

use crate::{
    Error, links,
    search::{Search, Selection},
    store::{Cursor, Db, Filter, Store, Stored},
    threads::{Shares, blocking},
};
use carom_link::{Key, signed::SignedPath, unicode};
use carom_loader::explain::{Explanation, explain};
use carom_table::{
    Mapping, Record, Snapshot, Table, Takedowns, Target, Visit,
    feed::{self, Changes, Commit},
};
use percent_encoding::percent_decode_str;
use std::sync::Arc;
use tokio::sync::Mutex;

/// So many of a request's parameters are each looked up as a link's whole query.
const PAIRS_MAX: usize = 16;

/// What a visitor asks for, still percent-encoded.
#[derive(Clone)]
pub struct Request {
    pub host: String,
    /// Without its first slash.
    pub path: String,
    pub query: String,
    pub visit: Visit,
}

pub struct Resolution {
    pub explanation: Explanation,
    /// The link or the rule that answers, deleted or not.
    pub link: Option<Stored>,
}

pub struct Resolver {
    store: Arc<Store>,
    /// Compiling many rules takes a core and much memory, so one request does it at a time.
    compiling: Arc<Mutex<()>>,
    /// Each owner may have only one request in that queue.
    shares: Shares,
}

impl Resolver {
    pub fn new(store: Arc<Store>) -> Self {
        Self { store, compiling: Arc::default(), shares: Shares::new(1) }
    }

    /// `owner` is who asks.
    pub async fn resolve(
        &self,
        search: &Search,
        owner: &str,
        request: &Request,
    ) -> Result<Resolution, Error> {
        let exact = self.resolve_without_rules(request).await?;
        if exact.link.is_some() {
            return Ok(exact);
        }
        let _share = self.shares.take(owner).await?;
        let rules = rules_for(search, &request.host).await?;
        if rules.is_empty() {
            return Ok(exact);
        }
        let compiling = self.compiling.clone().lock_owned().await;
        let store = self.store.clone();
        let request = request.clone();
        blocking(move || {
            let _compiling = compiling;
            answer(&store, &request, rules)
        })
        .await
    }

    /// A link that answers here wins over every rule.
    pub async fn resolve_without_rules(&self, request: &Request) -> Result<Resolution, Error> {
        let store = self.store.clone();
        let request = request.clone();
        blocking(move || answer(&store, &request, Vec::new())).await
    }
}

/// The rules that can match on `host`, encoded as the feed's records.
async fn rules_for(search: &Search, host: &str) -> Result<Vec<u8>, Error> {
    let others = [String::new(), host.into(), format!("*.{host}")];
    let domains = links::wildcards_over(host).chain(others).collect();
    let mut selection = Selection::from(Filter { within: Some(domains), ..Filter::default() });
    selection.require_rules(true);
    let mut records = Vec::new();
    let mut scan = search.scan(&selection, Cursor::OLDEST);
    scan.use_index().await?;
    while let Some(rules) = scan.next().await? {
        for stored in rules {
            Record::with_link(&stored.link, |record| record.encode(&mut records));
        }
    }
    Ok(records)
}

/// Blocks. Makes a table of `records` and of the request's exact links, and asks that.
fn answer(store: &Store, request: &Request, mut records: Vec<u8>) -> Result<Resolution, Error> {
    store.read_here(|db| add_records(db, request, &mut records))?;
    let mut stream = feed::header();
    Commit { after: "", position: "", records: &records }.encode(&mut stream);
    let mut table = Table::new(Arc::new(Snapshot::<Mapping>::empty()));
    table.extend(&[Arc::new(Changes::read(stream, "").0)]);
    let Request { host, path, query, visit } = request;
    let target = Target { host: host.as_bytes(), path: path.as_bytes(), query: query.as_bytes() };
    let explanation = explain(&table, target, visit)
        .map_err(|stall| Error::Refused(carom_table::Error::from(stall).to_string()))?;
    let link = match &explanation.matched {
        Some(matched) => store.read_here(|db| db.link(&matched.key))?,
        None => None,
    };
    Ok(Resolution { explanation, link })
}

fn add_records(db: &Db, request: &Request, records: &mut Vec<u8>) -> Result<(), Error> {
    let path: Vec<u8> = percent_decode_str(&request.path).collect();
    let look_alikes = unicode::look_alikes(&path).into_iter().map(String::into_bytes);
    let paths: Vec<_> = look_alikes.chain([path]).collect();
    for domain in ["", &request.host] {
        for key in paths.iter().flat_map(|path| Key::new(domain, path, "")) {
            let mut near = db.links_with_stem(&key.stem(), domain)?;
            // One path may have more queries than that gives.
            let queries = request.query.split('&').take(PAIRS_MAX).chain(["", &request.query]);
            for exact in queries.flat_map(|query| Key::new(domain, key.path(), query)) {
                near.extend(links::lookup(db, &exact)?);
            }
            for stored in near.iter().filter(|stored| !stored.link.key.is_rule()) {
                Record::with_link(&stored.link, |record| record.encode(records));
            }
        }
        let signed = SignedPath::parse(request.path.as_bytes());
        if let Some(key) = signed.and_then(|path| Key::new(domain, path.code, "").ok())
            && let Some(stored) = links::lookup(db, &key)?
        {
            Record::each_of_link(&stored.link, |record| record.encode(records));
        }
        if let Some(settings) = db.domain(domain)? {
            Record::each_of_domain(domain, &settings, |record| record.encode(records));
        }
    }
    for takedown in db.takedowns()? {
        Takedowns::with_record(&takedown.domain, true, |record| record.encode(records));
    }
    Ok(())
}
