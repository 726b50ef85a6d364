//! Making a new store, and bringing an old one up to this version.

use super::{
    Db, Location, Mark,
    driver::{Access, Purpose},
    sqlite, tables,
    value::params,
};
use crate::Error;
use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

pub use sqlite::file::{is_damaged, is_store};

pub fn prepare(location: &Location) -> Result<(), Error> {
    match location {
        Location::File(path) if !path.exists() => create_file(path),
        Location::File(path) if !is_store(path) => {
            Err(Error::Refused(format!("{} is empty or damaged", path.display())))
        }
        _ => migrate(&location.db(Purpose::Maintenance)),
    }
}

/// The file appears whole, so an empty one is never a first start that broke off.
fn create_file(path: &Path) -> Result<(), Error> {
    let new = path.with_added_extension("new");
    for left_over in sqlite::file::companions(&new) {
        let _ = fs::remove_file(left_over);
    }
    File::create(&new)?;
    migrate(&Location::File(new.clone()).db(Purpose::Maintenance))?;
    sqlite::file::replace(path, &new)
}

fn migrate(db: &Db) -> Result<(), Error> {
    db.driver().migrate()?;
    db.transaction(Access::Write, || {
        if !db.page(&tables::LEASE, None)?.is_empty() {
            return db.move_certificates_to_their_table();
        }
        if db.has_links()? {
            return Err(Error::Refused("it is damaged: it has links and no lease".into()));
        }
        let Mark { next_id, allowance, at_ms } = Mark::first(crate::now_ms());
        db.insert(&tables::LEASE, params![crate::random::<16>()[..], next_id, allowance, at_ms])?;
        db.begin_lineage()?;
        db.begin_epoch(0)?;
        db.note_server()
    })
}

/// Renames what is left of a SQLite store, so that a new one can be made. Gives its new path.
pub fn set_aside(path: &Path) -> Result<PathBuf, Error> {
    let aside = path.with_added_extension(format!("damaged-{}", crate::now_ms()));
    let companions = sqlite::file::companions(path).into_iter();
    for (old, new) in companions.zip(sqlite::file::companions(&aside)) {
        if old.exists() {
            fs::rename(old, new)?;
        }
    }
    if path.exists() {
        fs::rename(path, &aside)?;
    }
    Ok(aside)
}
