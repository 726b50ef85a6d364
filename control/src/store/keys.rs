//! API keys, of which only a hash is kept.

use super::{
    Db, tables,
    value::{json, params},
};
use crate::Error;
use serde::{Deserialize, Serialize};

/// What a key or a person may do.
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
    pub fn named(name: &str) -> Option<Self> {
        [Self::Admin, Self::Editor, Self::Reader, Self::Engine]
            .into_iter()
            .find(|role| role.name() == name)
    }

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
    /// The only domains that it may use. The empty name is that of links with no domain.
    pub domains: Option<Vec<String>>,
    pub expires_at_ms: Option<u64>,
}

impl Db {
    /// The oldest first.
    pub fn keys(&self) -> Result<Vec<ApiKey>, Error> {
        let mut keys = self.whole(&tables::API_KEYS, |row| {
            Ok(ApiKey {
                id: row.take()?,
                sha256: row.take()?,
                name: row.take()?,
                owner: row.take()?,
                role: Role::named(&row.take::<String>()?).unwrap_or(Role::Reader),
                rate_limit: row.take()?,
                created_at_ms: row.take()?,
                revoked_at_ms: row.take()?,
                domains: row.take_json()?,
                expires_at_ms: row.take()?,
            })
        })?;
        keys.sort_by_key(|key| key.created_at_ms);
        Ok(keys)
    }

    pub fn save_key(&self, key: &ApiKey) -> Result<(), Error> {
        let domains = key.domains.as_ref().map(json);
        let row = params![
            key.id,
            key.sha256[..],
            key.name,
            key.owner,
            *key.role.name(),
            key.rate_limit,
            key.created_at_ms,
            key.revoked_at_ms,
            domains,
            key.expires_at_ms,
        ];
        self.run(self.sql.save_key, row)?;
        if key.revoked_at_ms.is_none() { self.add_owner(&key.owner) } else { Ok(()) }
    }
}
