//! Copying a whole store between SQLite and MySQL.

use super::{
    Db,
    mysql::{Duty, Server},
    param::Param,
};
use crate::Error;
use rusqlite::types::Value;
use std::path::Path;

const TABLES: [&str; 11] = [
    "links",
    "feed",
    "lease",
    "api_keys",
    "domains",
    "audit",
    "idempotency",
    "jobs",
    "settings",
    "reports",
    "takedowns",
];
/// The setting that keeps a SQLite store from being used once it has moved.
pub(super) const MOVED: &str = "moved";

/// Replaces all that `to` holds. Each of the two is in a transaction.
pub(super) fn copy(from: &Db, to: &Db) -> Result<(), Error> {
    let sqlite = if from.sqlite().is_some() { from } else { to };
    for table in TABLES {
        // MySQL gives text as bytes.
        let mark = |row: &super::Row<'_>| {
            row.get::<String>(0).map(|kind| if kind == "TEXT" { "CAST(? AS TEXT)" } else { "?" })
        };
        let marks =
            sqlite.all("SELECT type FROM pragma_table_info(?) ORDER BY cid", &[&table], mark)?;
        let insert = format!("INSERT INTO {table} VALUES ({})", marks.join(", "));
        to.run(&format!("DELETE FROM {table}"), &[])?;
        from.each(&format!("SELECT * FROM {table}"), &[], |row| {
            let values = (0..marks.len())
                .map(|column| row.get(column))
                .collect::<Result<Vec<Value>, _>>()?;
            to.insert(&insert, &values.iter().map(|value| value as &dyn Param).collect::<Vec<_>>())
        })?;
    }
    Ok(())
}

/// Moves the SQLite store at `path` into a MySQL database that has no links. Gives their number.
pub fn move_to_mysql(path: &Path, server: &Server) -> Result<u64, Error> {
    let (from, to) = (Db::open_file(path)?, server.db(Duty::Patient));
    from.migrate().and_then(|()| to.migrate())?;
    let moved = to.transaction(true, || {
        if to.has_links()? {
            return Err(Error::Conflict("that database has links already".into()));
        }
        // First, so that no crash leaves two stores that mint the same codes.
        from.save_setting(MOVED, &true)?;
        from.transaction(false, || copy(&from, &to))
            .and_then(|()| to.forget_setting(MOVED))
            .inspect_err(|_| drop(from.forget_setting(MOVED)))
    });
    moved.and_then(|()| from.only("SELECT count(*) FROM links", |row| row.get(0)))
}

/// Whether starting on an empty MySQL would pass over the links in the SQLite store at `path`.
pub fn is_left_behind(path: &Path) -> bool {
    path.exists() && Db::open_file(path).and_then(|db| db.has_links()).unwrap_or(false)
}
