//! The rules for making and changing links. Everything here runs inside one transaction.

mod claim;
pub mod create;
pub mod edit;
pub mod import;
mod loops;
pub mod values;

use crate::{
    Error,
    access::Caller,
    store::{Actor, Db, Stored, Tx},
};
use carom_table::{Key, Status};

/// The link under `key` or its any-case form, deleted or not, whoever owns it.
pub fn lookup(db: &Db, key: &Key) -> Result<Option<Stored>, Error> {
    match db.link(key)? {
        Some(exact) if !exact.is_deleted() => Ok(Some(exact)),
        deleted => Ok(db.link(&key.folded())?.or(deleted)),
    }
}

/// Another owner's link is as absent as a deleted one.
pub fn find(db: &Db, caller: &Caller, key: &Key) -> Result<Stored, Error> {
    lookup(db, key)?
        .filter(|stored| caller.sees(stored) && !stored.is_deleted())
        .ok_or(Error::NotFound("link"))
}

fn save(tx: &mut Tx<'_>, actor: &Actor, action: &str, stored: &mut Stored) -> Result<(), Error> {
    tx.save(stored)?;
    tx.audit(actor, action, Some(stored.id), &stored.link.destination)
}

/// Leaves of a link only what makes it answer 410 and keeps its code from others.
pub fn bury(tx: &mut Tx<'_>, actor: &Actor, action: &str, mut stored: Stored) -> Result<(), Error> {
    let carom_loader::Link { key, ignore_case, owner, created_at_ms, .. } = stored.link;
    let suspended = Some(Status::Deleted);
    stored.link = carom_loader::Link {
        key,
        ignore_case,
        owner,
        created_at_ms,
        suspended,
        ..Default::default()
    };
    save(tx, actor, action, &mut stored)
}
