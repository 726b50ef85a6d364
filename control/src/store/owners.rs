//! Owners, with the counts of their links and the limits on those.
//!
//! An owner comes to be with its first key, link or domain.

use super::{
    Db, Owner, Quotas, Tally, Tx, tables,
    value::{Row, json, params},
};
use crate::Error;
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use carom_link::Link;
use sha2::{Digest, Sha256};

/// It has a hash, since the name itself is to be erased.
fn deletion_setting(name: &str) -> String {
    format!("deleted owner {}", BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(name)))
}

impl Db {
    pub fn owner(&self, name: &str) -> Result<Option<Owner>, Error> {
        Ok(self.all_sent(self.sql.owner, params![name], Owner::read)?.pop())
    }

    /// Whether its deletion has begun, and it has not been made anew since.
    pub fn is_deleted_owner(&self, name: &str) -> Result<bool, Error> {
        let Some(at_ms) = self.setting::<u64>(&deletion_setting(name))? else { return Ok(false) };
        Ok(self.owner(name)?.is_none_or(|owner| owner.created_at_ms <= at_ms))
    }

    /// An owner's quotas, and its links with those of this transaction.
    pub fn standing(&self, name: &str) -> Result<(Quotas, Tally), Error> {
        if !self.known.borrow().owners.contains_key(name) {
            let owner = self.owner(name)?;
            self.known.borrow_mut().owners.insert(name.into(), owner);
        }
        let known = self.known.borrow();
        let stored = known.owners[name].as_ref().map(|owner| (owner.quotas, owner.tally));
        let (quotas, stored) = stored.unwrap_or_default();
        Ok((quotas, stored.plus(self.tallies.borrow().get(name).copied().unwrap_or_default())))
    }

    /// The next owners by name, and whether more may follow.
    pub fn owners_after(&self, name: &str) -> Result<(Vec<Owner>, bool), Error> {
        let rows = self.page(&tables::OWNERS, Some(params![name]))?;
        let owners = rows.iter().map(|row| Owner::read(&mut Row::new(row)));
        Ok((owners.collect::<Result<_, _>>()?, rows.len() == tables::OWNERS.page_rows))
    }

    /// Unless it is there already.
    pub fn add_owner(&self, name: &str) -> Result<(), Error> {
        self.add_to_owner(name, Tally::default())
    }

    fn add_to_owner(&self, name: &str, Tally { links, rules }: Tally) -> Result<(), Error> {
        self.known.borrow_mut().owners.remove(name);
        self.run(self.sql.add_to_owner, params![name, links, rules, crate::now_ms()]).map(drop)
    }
}

impl Tx<'_> {
    pub fn set_quotas(&self, name: &str, quotas: Quotas) -> Result<(), Error> {
        self.add_owner(name)?;
        self.run(self.sql.set_quotas, params![json(&quotas), name]).map(drop)
    }

    pub fn note_deleted_owner(&self, name: &str) -> Result<(), Error> {
        self.save_setting(&deletion_setting(name), &crate::now_ms())
    }

    pub fn remove_owner(&self, name: &str) -> Result<(), Error> {
        self.known.borrow_mut().owners.remove(name);
        self.tallies.borrow_mut().remove(name);
        self.run(self.sql.remove_owner, params![name]).map(drop)
    }

    pub(super) fn count_link(&self, link: &Link, count: i64) {
        let owner = link.owner.as_deref().unwrap_or_default();
        self.tallies.borrow_mut().entry_ref(owner).or_default().add(link, count);
    }

    pub(super) fn save_tallies(&self) -> Result<(), Error> {
        for (name, tally) in self.tallies.take() {
            if tally != Tally::default() {
                self.add_to_owner(&name, tally)?;
            }
        }
        Ok(())
    }
}
