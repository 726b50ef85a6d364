//! The mark on a store whose links have moved to another database.

use super::Db;
use crate::Error;
use serde::{Deserialize, Serialize};

/// The setting that keeps a store from being used once its links have begun to move.
pub(super) const MOVED: &str = "moved";

#[derive(Serialize, Deserialize)]
pub(super) struct Moved {
    pub(super) database: String,
    /// The name that the target had before, by which a move that broke off knows it again.
    pub(super) target: String,
}

impl Moved {
    /// An earlier carom knew only MySQL, and wrote `true`.
    fn parse(setting: serde_json::Value) -> Self {
        serde_json::from_value(setting)
            .unwrap_or(Self { database: "MySQL".into(), target: String::new() })
    }

    pub(super) fn read(db: &Db) -> Result<Option<Self>, Error> {
        Ok(db.setting(MOVED)?.map(Self::parse))
    }
}

pub(super) fn has_moved(setting: &[u8]) -> Error {
    let Moved { database, .. } = Moved::parse(serde_json::from_slice(setting).unwrap_or_default());
    Error::Unavailable(format!("its links have moved to {database}; set --store to match"))
}
