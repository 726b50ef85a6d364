//! Small named values that all controls share.

use super::{Db, Store, value::params};
use crate::Error;
use serde::{Serialize, de::DeserializeOwned};

/// The days' salts for hashing visitors, which no backup may hold.
pub const SALTS: &str = "salts";
/// The names of the regions whose controls share the store.
pub const REGIONS: &str = "regions";

const LAST_BACKUP: &str = "last backup";

impl Store {
    /// A backup matters most when the store can no longer be written, so a failure is only logged.
    pub async fn note_backup(&self) {
        if let Err(error) = self.write(|tx| tx.save_setting(LAST_BACKUP, &tx.now_ms)).await {
            tracing::warn!("the time of this backup cannot be noted: {error}");
        }
    }
}

impl Db {
    /// It is 0 if there has been none, and `None` while there is nothing to lose.
    pub fn last_backup_ms(&self) -> Result<Option<u64>, Error> {
        let at_ms = self.setting(LAST_BACKUP)?;
        Ok(if self.has_links()? { at_ms.or(Some(0)) } else { at_ms })
    }

    pub fn setting<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Error> {
        let bytes: Option<Vec<u8>> =
            self.first(self.sql.setting, params![name], |row| row.take())?;
        let damaged =
            |cause| Error::Unavailable(format!("the store's setting {name} is damaged: {cause}"));
        bytes.map(|bytes| serde_json::from_slice(&bytes).map_err(damaged)).transpose()
    }

    pub fn forget_setting(&self, name: &str) -> Result<(), Error> {
        self.run(self.sql.forget_setting, params![name]).map(drop)
    }

    pub fn save_setting(&self, name: &str, value: &impl Serialize) -> Result<(), Error> {
        self.run(
            self.sql.save_setting,
            params![name, serde_json::json!(value).to_string().as_bytes()],
        )
        .map(drop)
    }
}
