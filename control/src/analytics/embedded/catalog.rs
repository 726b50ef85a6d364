//! What the database knows of the Parquet files: their names, their checksums and their links.

use super::{Fault, file_name::FileName};
use crate::analytics::Events;
use rusqlite::{Connection, OptionalExtension, Row};
use std::{collections::BTreeSet, ops::RangeInclusive};

const SELECT: &str = "SELECT id, day, number, checksum, unfinished_reads FROM files";

/// A file's row.
pub struct Listed {
    pub id: i64,
    pub name: FileName,
    /// `None` until the file is indexed.
    pub checksum: Option<i64>,
    pub unfinished_reads: u32,
}

impl Listed {
    pub fn by_id(db: &Connection, id: i64) -> Result<Option<Self>, Fault> {
        Self::first(db, "id = ?", [id])
    }

    pub fn by_name(db: &Connection, name: FileName) -> Result<Option<Self>, Fault> {
        Self::first(db, "day = ? AND number = ?", [name.day, name.number])
    }

    pub fn any_before(db: &Connection, day: u64) -> Result<Option<Self>, Fault> {
        Self::first(db, "day < ?", [day])
    }

    pub fn next_to_index(db: &Connection, after_id: i64) -> Result<Option<Self>, Fault> {
        Self::first(db, "checksum IS NULL AND id > ? ORDER BY id", [after_id])
    }

    /// In the order of their days.
    pub fn of_days(db: &Connection, days: RangeInclusive<u64>) -> Result<Vec<Self>, Fault> {
        let mut select =
            db.prepare_cached(&format!("{SELECT} WHERE day BETWEEN ? AND ? ORDER BY day, number"))?;
        Ok(select.query_map([days.start(), days.end()], Self::read)?.collect::<Result<_, _>>()?)
    }

    pub fn first_day(db: &Connection) -> Result<Option<u64>, Fault> {
        Ok(db.prepare_cached("SELECT min(day) FROM files")?.query_row([], |row| row.get(0))?)
    }

    fn first(
        db: &Connection,
        condition: &str,
        values: impl rusqlite::Params,
    ) -> Result<Option<Self>, Fault> {
        let mut select = db.prepare_cached(&format!("{SELECT} WHERE {condition} LIMIT 1"))?;
        Ok(select.query_row(values, Self::read).optional()?)
    }

    fn read(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            id: row.get(0)?,
            name: FileName { day: row.get(1)?, number: row.get(2)? },
            checksum: row.get(3)?,
            unfinished_reads: row.get(4)?,
        })
    }
}

/// Adds the ids of the indexed files that hold events of `link`, and gives their number.
pub fn files_of(db: &Connection, link: i64, ids: &mut BTreeSet<i64>) -> Result<usize, Fault> {
    let mut select = db.prepare_cached("SELECT file FROM file_links WHERE link = ?")?;
    let mut count = 0;
    for id in select.query_map([link], |row| row.get(0))? {
        ids.insert(id?);
        count += 1;
    }
    Ok(count)
}

pub fn index_links(db: &Connection, file_id: i64, events: &Events) -> Result<(), Fault> {
    let mut insert = db.prepare_cached("INSERT OR IGNORE INTO file_links VALUES (?, ?)")?;
    for link in events.link_ids() {
        insert.execute([link, file_id])?;
    }
    Ok(())
}
