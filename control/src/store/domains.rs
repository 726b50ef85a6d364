//! The domains that links are served on. The empty name is that of links with no domain.

use super::{Db, Tx};
use crate::Error;
use carom_loader::DomainSettings;
use rusqlite::Row;

fn settings(row: &Row<'_>) -> rusqlite::Result<DomainSettings> {
    serde_json::from_str(&row.get::<_, String>(0)?)
        .map_err(|cause| rusqlite::types::FromSqlError::Other(cause.into()).into())
}

impl Db {
    pub fn domains(&self) -> Result<Vec<(String, DomainSettings)>, Error> {
        self.all("SELECT settings, name FROM domains ORDER BY name", [], |row| {
            Ok((row.get(1)?, settings(row)?))
        })
    }

    pub fn domain(&self, name: &str) -> Result<Option<DomainSettings>, Error> {
        self.first("SELECT settings FROM domains WHERE name = ?", [name], settings)
    }
}

impl Tx<'_> {
    pub fn save_domain(&mut self, name: &str, settings: &DomainSettings) -> Result<(), Error> {
        self.run(
            "REPLACE INTO domains VALUES (?, ?)",
            [name, &serde_json::json!(settings).to_string()],
        )?;
        settings.each_record(name, |record| record.encode(&mut self.records));
        Ok(())
    }
}
