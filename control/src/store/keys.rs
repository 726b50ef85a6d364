//! API keys, of which only a hash is kept.

use super::{Db, params};
use crate::Error;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Everything, on every owner's links.
    Admin,
    /// Creates, reads and changes its owner's links.
    Editor,
    /// Reads its owner's links.
    Reader,
    /// Follows the feed.
    Engine,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Admin => "admin",
            Self::Editor => "editor",
            Self::Reader => "reader",
            Self::Engine => "engine",
        }
    }
}

#[derive(Clone, Debug)]
pub struct ApiKey {
    pub id: String,
    pub sha256: [u8; 32],
    pub name: String,
    pub owner: String,
    pub role: Role,
    /// Requests a minute. 0 is no limit, and `None` the server's default.
    pub rate_limit: Option<u32>,
    pub created_at_ms: u64,
    pub revoked_at_ms: Option<u64>,
}

impl Db {
    pub fn keys(&self) -> Result<Vec<ApiKey>, Error> {
        self.all("SELECT * FROM api_keys ORDER BY created_at_ms, id", &[], |row| {
            let role: String = row.get(4)?;
            Ok(ApiKey {
                id: row.get(0)?,
                sha256: row.get(1)?,
                name: row.get(2)?,
                owner: row.get(3)?,
                role: [Role::Admin, Role::Editor, Role::Engine]
                    .into_iter()
                    .find(|known| known.name() == role)
                    .unwrap_or(Role::Reader),
                rate_limit: row.get(5)?,
                created_at_ms: row.get(6)?,
                revoked_at_ms: row.get(7)?,
            })
        })
    }

    pub fn save_key(&self, key: &ApiKey) -> Result<(), Error> {
        let ApiKey { id, sha256, name, owner, role, rate_limit, created_at_ms, revoked_at_ms } =
            key;
        let values =
            params![id, sha256, name, owner, role.name(), rate_limit, created_at_ms, revoked_at_ms];
        self.run("REPLACE INTO api_keys VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values).map(drop)
    }
}
