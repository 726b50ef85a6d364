//! The audit trail: who changed what, written with the change itself.

use super::{Db, Tx};
use crate::Error;
use carom_table::Key;
use rusqlite::params;
use serde::Serialize;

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
    /// For a link, its destination after the change.
    pub detail: String,
    pub trace_id: Option<String>,
}

impl Tx<'_> {
    pub fn audit(
        &self,
        actor: &Actor,
        action: &str,
        link_id: Option<i64>,
        detail: &str,
    ) -> Result<(), Error> {
        let values = params![self.now_ms, actor.key_id, action, link_id, detail, actor.trace_id];
        self.run("INSERT OR FAIL INTO audit VALUES (NULL, ?, ?, ?, ?, ?, ?)", values).map(drop)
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
        let about = if link_id.is_some() { "link_id = ?2" } else { "?2 IS NULL" };
        let sql = format!(
            "SELECT audit.id, at_ms, key_id, action, coalesce(spelling, key), detail, trace_id
             FROM audit LEFT JOIN links ON links.id = link_id WHERE audit.id < ?1 AND {about} ORDER BY audit.id DESC LIMIT ?3"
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
