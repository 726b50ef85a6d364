//! The audit trail: who changed what, written with the change itself.

use super::{
    Db, Person, Tx, tables,
    value::{Row, json, params},
};
use crate::Error;
use carom_link::Key;
use serde::Serialize;
use std::ops::RangeInclusive;

/// Who makes a change.
#[derive(Clone, Debug, Default)]
pub struct Actor {
    /// Or a person's id.
    pub key_id: String,
    pub person: Option<Person>,
    pub trace_id: Option<String>,
}

#[derive(Serialize, utoipa::ToSchema)]
pub struct AuditEntry {
    /// Later entries have higher ones.
    pub id: i64,
    /// When the change was made.
    #[schema(format = DateTime)]
    pub at: String,
    /// The id of the key or the person who made it, or the name of one of control's own jobs.
    pub key_id: String,
    /// Who made it, if that was no key.
    pub person: Option<Person>,
    /// Such as `create`, `edit` or `revoke key`.
    pub action: String,
    /// The link's code, behind its domain if it has one.
    pub link: Option<String>,
    /// For a link, its destinations after the change; for many, their number.
    pub detail: String,
    /// That of the request, if it had a `traceparent`.
    pub trace_id: Option<String>,
}

impl Actor {
    /// For what control does by itself.
    pub fn job(name: &str) -> Self {
        Self { key_id: name.into(), ..Self::default() }
    }
}

impl Tx<'_> {
    /// `links` are the ids of the links concerned.
    pub fn audit(
        &mut self,
        actor: &Actor,
        action: &str,
        links: Option<RangeInclusive<i64>>,
        detail: &str,
    ) -> Result<(), Error> {
        let (first, last) = links.map(RangeInclusive::into_inner).unzip();
        let Actor { key_id, person, trace_id } = actor;
        let person = person.as_ref().map(json);
        self.last_audit_id += 1;
        let id = self.last_audit_id;
        let row = params![id, self.now_ms, key_id, action, first, last, detail, trace_id, person];
        self.insert(&tables::AUDIT, row)
    }
}

impl AuditEntry {
    fn read(row: &mut Row<'_>) -> Result<Self, Error> {
        Ok(Self {
            id: row.take()?,
            at: carom_loader::dates::format_ms(row.take()?),
            key_id: row.take()?,
            action: row.take()?,
            link: row.take::<Option<Vec<u8>>>()?.map(|key| Key::from_bytes(key).to_string()),
            detail: row.take()?,
            trace_id: row.take()?,
            person: row.take_json()?,
        })
    }
}

impl Db {
    /// The newest entries that are older than the one with the id `before`.
    pub fn audit_before(
        &self,
        before: i64,
        link_id: Option<i64>,
        limit: u32,
    ) -> Result<Vec<AuditEntry>, Error> {
        let Some(link_id) = link_id else {
            return self.all(self.sql.audit_before, params![before, limit], AuditEntry::read);
        };
        let own = params![link_id, before, limit];
        let mut entries = self.all(self.sql.links_audit_before, own, AuditEntry::read)?;
        // A link's first entry may be the one for the many that it was added with.
        let many = self.first(self.sql.audit_of_many, params![link_id], |row| {
            Ok((row.take::<i64>()?, row.take::<i64>()?))
        })?;
        if let Some((id, _)) = many.filter(|&(id, last)| id < before && last >= link_id) {
            entries.extend(self.first(self.sql.audit_by_id, params![id], AuditEntry::read)?);
            entries.sort_by_key(|entry| std::cmp::Reverse(entry.id));
            entries.truncate(limit as usize);
        }
        Ok(entries)
    }
}
