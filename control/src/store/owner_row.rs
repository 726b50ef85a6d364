//! An owner and its quotas, as they are stored.

use super::{Tally, value::Row};
use crate::Error;
use serde::{Deserialize, Serialize};

/// `None` is the server's default.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Quotas {
    pub max_links: Option<u32>,
    pub max_rules: Option<u32>,
    pub max_webhooks: Option<u32>,
}

#[derive(Clone)]
pub struct Owner {
    pub name: String,
    pub tally: Tally,
    pub created_at_ms: u64,
    pub quotas: Quotas,
    pub(super) events_dropped_to: Option<u64>,
}

impl Owner {
    pub(super) fn read(row: &mut Row<'_>) -> Result<Self, Error> {
        Ok(Self {
            name: row.take()?,
            tally: Tally { links: row.take()?, rules: row.take()? },
            created_at_ms: row.take()?,
            quotas: row.take_json::<Option<_>>()?.unwrap_or_default(),
            events_dropped_to: row.take()?,
        })
    }
}
