//! The audit trail: who changed what, written with the change itself.

use super::{Db, Tx};
use crate::Error;
use carom_table::Key;
use rusqlite::params;
use serde::Serialize;
use std::ops::RangeInclusive;

/// A link's own entries, and the one for the many that it was added with.
const ABOUT_ONE_LINK: &str = "audit.id IN (SELECT id FROM audit WHERE link_id = ?2 UNION
    SELECT id FROM (SELECT id, last_link_id FROM audit WHERE link_id < ?2 AND last_link_id > link_id ORDER BY link_id DESC LIMIT 1)
    WHERE last_link_id >= ?2)";

/// Who makes a change.
#[derive(Clone, Debug, Default)]
pub struct Actor {
    pub key_id: String,
    pub trace_id: Option<String>,
}

#[derive(Serialize, utoipa::ToSchema)]
pub struct AuditEntry {
    pub id: i64,
    #[schema(format = DateTime)]
    pub at: String,
    pub key_id: String,
    pub action: String,
    /// The link's code, behind its domain if it has one.
    pub link: Option<String>,
    /// For a link, its destination after the change; for many, their number.
    pub detail: String,
    pub trace_id: Option<String>,
}

impl Tx<'_> {
    /// `links` are the ids of the links concerned.
    pub fn audit(
        &self,
        actor: &Actor,
        action: &str,
        links: Option<RangeInclusive<i64>>,
        detail: &str,
    ) -> Result<(), Error> {
        let (first, last) = links.map(RangeInclusive::into_inner).unzip();
        let values =
            params![self.now_ms, actor.key_id, action, first, last, detail, actor.trace_id];
        self.run("INSERT OR FAIL INTO audit VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", values).map(drop)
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
        let about = if link_id.is_some() { ABOUT_ONE_LINK } else { "?2 IS NULL" };
        let sql = format!(
            "SELECT audit.id, at_ms, key_id, action, coalesce(spelling, key), detail, trace_id
             FROM audit LEFT JOIN links ON links.id = link_id AND links.id = last_link_id
             WHERE audit.id < ?1 AND {about} ORDER BY audit.id DESC LIMIT ?3"
        );
        self.all(&sql, params![before, link_id, limit], |row| {
            Ok(AuditEntry {
                id: row.get(0)?,
                at: carom_loader::dates::format_ms(row.get(1)?),
                key_id: row.get(2)?,
                action: row.get(3)?,
                link: row.get::<_, Option<Vec<u8>>>(4)?.map(|key| Key::from_bytes(key).to_string()),
                detail: row.get(5)?,
                trace_id: row.get(6)?,
            })
        })
    }
}
