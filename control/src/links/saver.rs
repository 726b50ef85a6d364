//! Saving the links of one transaction, with their audit trail and their domains.

use super::{destinations, gate::Admitted};
use crate::{
    Error,
    access::Caller,
    store::{Db, Stored, Tx},
};
use std::ops::RangeInclusive;

/// New rows get ids in a run, and share one audit entry.
pub struct Saver {
    caller: Caller,
    action: &'static str,
    added: Option<RangeInclusive<i64>>,
    first_summary: String,
}

/// Holds a new link to its domain: it gets that domain's owner, and ignores letter case if that does.
pub fn follow_domain(db: &Db, caller: &Caller, link: &mut Admitted) -> Result<(), Error> {
    let name = link.key.domain();
    if !caller.may_use(name) {
        let place = if name.is_empty() { "links with no domain" } else { name };
        return Err(Error::Forbidden(format!(
            "this key is limited to domains, and may not use {place}"
        )));
    }
    // Only the refusal matters here. `Saver::save` adds the domain.
    is_new_domain(db, caller, name)?;
    let settings = db.with_domain(name, |it| it.map(|it| (it.owner.clone(), it.ignore_case)))?;
    let (owner, ignore_case) = settings.unwrap_or_default();
    match owner {
        None => {
            if let Some(refusal) = link.unless_own_domain.take() {
                return Err(*refusal);
            }
        }
        Some(owner) if !caller.speaks_for(&owner) => return Err(unknown_domain(name)),
        Some(owner) if link.has_named_owner && link.owner.as_ref() != Some(&owner) => {
            return Err(Error::Refused(format!(
                "{name} belongs to {owner:?}, so no other owner can have a link on it"
            )));
        }
        Some(owner) => link.set_owner(&owner),
    }
    if ignore_case {
        link.ignore_case();
    }
    Ok(())
}

/// Another owner's domain gets the same words, so that nobody learns whose it is.
fn unknown_domain(name: &str) -> Error {
    Error::Refused(format!(
        "{name} is not a domain of this server that you can use; an admin can add one with `carom domains set`"
    ))
}

/// Whether saving a link on `domain` brings that domain in, which only an admin can do.
fn is_new_domain(db: &Db, caller: &Caller, domain: &str) -> Result<bool, Error> {
    if domain.is_empty() || domain.starts_with('*') || db.has_domain(domain)? {
        return Ok(false);
    }
    if caller.is_admin() {
        super::values::new_domain(domain).map(|()| true)
    } else {
        Err(unknown_domain(domain))
    }
}

impl Saver {
    pub fn new(caller: &Caller, action: &'static str) -> Self {
        Self { caller: caller.clone(), action, added: None, first_summary: String::new() }
    }

    /// Adds the link, or puts it in the place of `old`.
    pub fn save(
        &mut self,
        tx: &mut Tx<'_>,
        link: Admitted,
        old: Option<&Stored>,
    ) -> Result<Stored, Error> {
        let domain = link.key.domain();
        if is_new_domain(tx, &self.caller, domain)? {
            tx.save_domain(domain, &Default::default())?;
            tx.audit(&self.caller.actor, "add domain", None, domain)?;
        }
        if let Some(old) = old {
            return super::replace(tx, &self.caller.actor, self.action, old, link.into_link());
        }
        let new = tx.add(link.into_link())?;
        let first_id = match &self.added {
            Some(added) => *added.start(),
            None => {
                self.first_summary = destinations::summary(&new.link);
                new.id
            }
        };
        self.added = Some(first_id..=new.id);
        Ok(new)
    }

    pub fn finish(self, tx: &mut Tx<'_>) -> Result<(), Error> {
        let Some(added) = self.added else { return Ok(()) };
        let detail = match added.end() - added.start() + 1 {
            1 => self.first_summary,
            count => format!("{count} links"),
        };
        tx.audit(&self.caller.actor, self.action, Some(added), &detail)
    }
}
