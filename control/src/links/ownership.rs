//! Giving a domain to an owner, and taking domains and codes back.

use super::{case::on_domain, erase::Subject};
use crate::{
    Error,
    access::{Caller, FIRST_OWNER},
    publisher::Publisher,
    store::{Actor, Cursor, Reach, Store, Stored, Tx},
    threads::Interest,
};
use carom_link::DomainSettings;

pub fn manages(caller: &Caller, name: &str, settings: &DomainSettings) -> bool {
    caller.is_admin() || (settings.owner.as_deref() == Some(caller.owner()) && caller.may_use(name))
}

/// Blocks. Fails if the domain's links could not stay with this owner, or with none.
pub fn check(
    store: &Store,
    domain: &str,
    owner: Option<&str>,
    interest: &Interest,
) -> Result<(), Error> {
    store.each_page(&on_domain(domain), |links| {
        match owner {
            Some(owner) => check_all_are_of(owner, &links)?,
            None => check_none_shadows(store, &links)?,
        }
        interest.check()
    })
}

fn check_all_are_of(owner: &str, links: &[Stored]) -> Result<(), Error> {
    match links.iter().find(|stored| !stored.is_deleted() && stored.owner() != owner) {
        Some(other) => Err(Error::Conflict(format!(
            "{:?} has links on this domain, such as {:?}; delete them first",
            other.owner(),
            other.link.key.to_string()
        ))),
        None => Ok(()),
    }
}

fn check_none_shadows(store: &Store, links: &[Stored]) -> Result<(), Error> {
    store.read_here(|db| {
        for stored in links.iter().filter(|stored| !stored.is_deleted()) {
            let key = &stored.link.key;
            if (key.is_rule() || key.bare_path().is_empty()) && stored.owner() != FIRST_OWNER {
                return Err(Error::Conflict(format!(
                    "on a shared domain, only admins have rules or the root; delete {:?} first",
                    key.to_string()
                )));
            }
            // Its owner may know their secrets, and sign what nothing has screened.
            if !stored.link.extras.signing_keys.is_empty() && stored.owner() != FIRST_OWNER {
                return Err(Error::Conflict(format!(
                    "{:?} has signing keys; remove them before the domain is shared",
                    key.to_string()
                )));
            }
            let reach = Reach { key, ignore_case: stored.link.ignore_case };
            if db.has_rival_with_no_domain(reach, stored.owner())? {
                return Err(Error::Conflict(format!(
                    "on a shared domain, {:?} would shadow another owner's link; delete it first",
                    stored.link.key.to_string()
                )));
            }
        }
        Ok(())
    })
}

/// Once the domain is `owner`'s, frees the codes that others have deleted there. A link that one of
/// them has made since the check is blocked.
pub async fn clear(
    publisher: &Publisher,
    actor: &Actor,
    domain: &str,
    owner: &str,
) -> Result<(), Error> {
    let mut next = Some(Cursor::OLDEST);
    while let Some(cursor) = next {
        let page = publisher.store.links(&on_domain(domain), cursor).await?;
        next = page.next;
        let others = page.links.iter().filter(|stored| stored.owner() != owner && !stored.sealed);
        let ids: Vec<_> = others.map(|stored| stored.id).collect();
        if !ids.is_empty() {
            publisher.in_slices((ids, actor.clone()), clear_next).await?;
        }
    }
    Ok(())
}

fn clear_next(tx: &mut Tx<'_>, (ids, actor): &mut (Vec<i64>, Actor)) -> Result<bool, Error> {
    let Some(id) = ids.pop() else { return Ok(false) };
    match tx.link_by_id(id)? {
        Some(old) if old.is_deleted() => tx.forget(&old)?,
        Some(old) => _ = super::block(tx, actor, &old)?,
        None => {}
    }
    Ok(true)
}

/// Makes a deleted owner's codes nobody's, so that a later owner of that name does not get them.
pub async fn disown_codes(publisher: &Publisher, owner: &str) -> Result<(), Error> {
    let mut next = Some(Cursor::OLDEST);
    while let Some(cursor) = next {
        let page = publisher.store.links(&Subject::filter(owner), cursor).await?;
        next = page.next;
        let ids = Vec::from_iter(page.links.iter().map(|stored| stored.id));
        if !ids.is_empty() {
            publisher.in_slices(ids, disown_next).await?;
        }
    }
    Ok(())
}

fn disown_next(tx: &mut Tx<'_>, ids: &mut Vec<i64>) -> Result<bool, Error> {
    let Some(id) = ids.pop() else { return Ok(false) };
    if let Some(old) = tx.link_by_id(id)?.filter(Stored::is_deleted) {
        let mut link = old.link.clone();
        link.set_owner("");
        tx.replace(&old, link)?;
    }
    Ok(true)
}
