//! Which files are known to be damaged, and what to tell the operator.

use super::{DATABASE, EVENTS, Fault, file_name::FileName, lock};
use crate::Error;
use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::{Mutex, OnceLock},
};

/// Each file that is shown adds a series to a metric.
const FILES_SHOWN_MAX: usize = 20;

pub struct FileHealth {
    /// Relative to control's directory.
    pub file: String,
    pub is_damaged: bool,
}

pub struct Damage {
    directory: PathBuf,
    database: OnceLock<Error>,
    files: Mutex<BTreeSet<FileName>>,
}

impl Damage {
    pub fn new(directory: &Path) -> Self {
        Self { directory: directory.into(), database: OnceLock::new(), files: Mutex::default() }
    }

    /// Damage is also remembered, and logged the first time.
    pub fn explain(&self, fault: Fault) -> Error {
        let database = self.directory.join(DATABASE);
        let events = self.directory.join(EVENTS);
        match fault {
            Fault::DamagedDatabase(cause) => self.give_up_database(format!(
                "{} is damaged ({cause}), so clicks wait in the engines' spools; stop control, \
                 move the file away, and start control again",
                database.display()
            )),
            Fault::DamagedFile(name, cause) => {
                let message = format!(
                    "{} is damaged ({cause}); replace it with a sound copy, or delete it",
                    events.join(name.to_string()).display()
                );
                if lock(&self.files).insert(name) {
                    tracing::error!("{message}");
                }
                Error::Unavailable(message)
            }
            Fault::Database(cause) => {
                Error::Unavailable(format!("cannot use {}: {cause}", database.display()))
            }
            Fault::Disk(cause) => {
                Error::Unavailable(format!("cannot use {}: {cause}", events.display()))
            }
            Fault::Other(error) => error,
        }
    }

    pub fn explain_failure_to_open(&self, fault: Fault) -> Error {
        let error = self.explain(fault);
        self.give_up_database(format!(
            "{error}; clicks wait in the engines' spools until you mend that and restart control"
        ))
    }

    /// The first reason stands until control restarts.
    fn give_up_database(&self, message: String) -> Error {
        let error = self.database.get_or_init(|| {
            tracing::error!("{message}");
            Error::Unavailable(message)
        });
        error.clone()
    }

    pub fn check_database(&self) -> Result<(), Error> {
        self.database.get().cloned().map_or(Ok(()), Err)
    }

    pub fn files(&self) -> Vec<FileName> {
        lock(&self.files).iter().copied().collect()
    }

    /// The file is sound again, or gone.
    pub fn clear(&self, name: FileName) {
        lock(&self.files).remove(&name);
    }

    /// The database, and the damaged files of raw events.
    pub fn health(&self) -> Vec<FileHealth> {
        let is_damaged = self.database.get().is_some();
        let mut health = vec![FileHealth { file: DATABASE.into(), is_damaged }];
        for name in lock(&self.files).iter().take(FILES_SHOWN_MAX) {
            health.push(FileHealth { file: format!("{EVENTS}/{name}"), is_damaged: true });
        }
        health
    }
}
