//! Following a domain's fallbacks, through links and other fallbacks.

use super::{VISITS_MAX, Visit, is_servable, keys_at};
use crate::{
    Error,
    links::{PublicUrl, lookup, public_url::host},
    store::Db,
};
use carom_link::{DomainSettings, Link, Status};
use url::Url;

/// Follows each fallback URL of the domain `name` that differs from `old`, and refuses a loop.
pub fn check_fallbacks(
    public: &PublicUrl,
    db: &Db,
    name: &str,
    new: &DomainSettings,
    old: &DomainSettings,
) -> Result<(), Error> {
    let settings_of =
        |domain: &str| if domain == name { Ok(Some(new.clone())) } else { db.domain(domain) };
    let everywhere = settings_of("")?.unwrap_or_default();
    let changed = new.urls().into_iter().zip(old.urls()).filter(|(url, old_url)| url != old_url);
    for start in changed.filter_map(|(url, _)| url) {
        let first = Url::parse(start).ok().filter(|url| is_servable(public, url));
        let first = first.map(|url| Visit { url, before: Vec::new(), has_chosen: false });
        let mut open = Vec::from_iter(first);
        for _ in 0..VISITS_MAX {
            let Some(visit) = open.pop() else { break };
            let url = &visit.url;
            let own = settings_of(host(url))?;
            if own.is_none() && !public.has_host_of(url) {
                continue;
            }
            if visit.before.contains(url) {
                return Err(Error::Refused(format!(
                    "the fallback {start} would loop: it leads to {url}, where no link sends a visitor on; make that link first"
                )));
            }
            let own = own.unwrap_or_default();
            let behind = if own.owner.is_some() { &own } else { &everywhere };
            let next = after(db, &visit, &own, behind)?;
            open.extend(next.into_iter().filter(|next| is_servable(public, &next.url)));
        }
    }
    Ok(())
}

/// The requests that can follow `visit`. A fallback of the host's `own` settings wins over the one
/// `behind` it.
fn after(
    db: &Db,
    visit: &Visit,
    own: &DomainSettings,
    behind: &DomainSettings,
) -> Result<Vec<Visit>, Error> {
    type Choice = fn(&DomainSettings) -> (&Option<String>, &Option<String>);
    let fallback = |choice: Choice| {
        let mut choices = [own, behind].into_iter().map(choice);
        choices.find(|(url, page)| url.is_some() || page.is_some()).map(|(url, _)| url.as_deref())
    };
    let now_ms = crate::now_ms();
    for key in keys_at(&visit.url, own.owner.is_some()) {
        if let Some(found) = lookup(db, &key)?.filter(|found| found.link.has_started(now_ms)) {
            let expired_url = fallback(|domain| (&domain.expired_url, &domain.expired_page));
            return Ok(after_link(visit, &found.link, expired_url.flatten(), now_ms));
        }
    }
    let at_root = fallback(|domain| (&domain.root_url, &domain.root_page));
    let unknown = || fallback(|domain| (&domain.unknown_url, &domain.unknown_page));
    let url = at_root.filter(|_| visit.url.path() == "/").or_else(unknown).flatten();
    Ok(Vec::from_iter(url.and_then(|url| visit.redirected(url))))
}

fn after_link(
    visit: &Visit,
    link: &Link,
    domains_expired_url: Option<&str>,
    now_ms: u64,
) -> Vec<Visit> {
    let only = |url: Option<&str>| Vec::from_iter(url.and_then(|url| visit.redirected(url)));
    match link.answer() {
        _ if link.suspended.is_none() && link.status != Status::Blocked && link.is_over(now_ms) => {
            only(link.extras.expired_url.as_deref().or(domains_expired_url))
        }
        Status::Gone | Status::Deleted | Status::Disabled => {
            visit.through(link).into_iter().chain(only(domains_expired_url)).collect()
        }
        _ => visit.through(link),
    }
}
