//! The domains that links are served on.

use super::Db;
use crate::Error;

impl Db {
    pub fn domains(&self) -> Result<Vec<String>, Error> {
        self.all("SELECT name FROM domains ORDER BY name", [], |row| row.get(0))
    }

    pub fn has_domain(&self, name: &str) -> Result<bool, Error> {
        Ok(self.first("SELECT 1 FROM domains WHERE name = ?", [name], |_| Ok(()))?.is_some())
    }

    pub fn add_domain(&self, name: &str) -> Result<(), Error> {
        self.run("INSERT OR IGNORE INTO domains VALUES (?, '{}')", [name]).map(drop)
    }
}
