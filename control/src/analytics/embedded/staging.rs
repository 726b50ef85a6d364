//! Raw events that commit with their counts, and wait in the database until they fill a file.

use super::{
    Fault, Files,
    blob::{decode_events, encode_events},
};
use crate::analytics::Events;
use carom_table::clicks::DAY_MS;
use rusqlite::{Connection, params};
use std::collections::BTreeSet;

/// An export decodes, and an erasure rewrites, each row that holds an event of its links.
const ROW_EVENTS_MAX: usize = 1024;
const WAIT_MS_MAX: u64 = 600_000;
/// So many are written out without waiting.
const EVENTS_ENOUGH: usize = 250_000;
/// Bounds the memory that writing out takes.
const WRITTEN_EVENTS_ENOUGH: usize = 500_000;

/// `events` are sorted by link, so that a link's events share few rows.
pub fn add(db: &Connection, events: &Events, now_ms: u64) -> Result<(), Fault> {
    let mut insert = db.prepare_cached("INSERT INTO staged VALUES (NULL, ?, ?, ?)")?;
    for chunk in events.events.chunks(ROW_EVENTS_MAX) {
        let row = events.select(chunk);
        let id = insert.insert(params![now_ms, chunk.len(), encode_events(&row)])?;
        index(db, id, &row)?;
    }
    Ok(())
}

pub fn index(db: &Connection, id: i64, events: &Events) -> Result<(), Fault> {
    let mut insert = db.prepare_cached("INSERT OR IGNORE INTO staged_links VALUES (?, ?)")?;
    for link in events.link_ids() {
        insert.execute([link, id])?;
    }
    Ok(())
}

/// Oldest first.
pub fn ids(db: &Connection) -> Result<Vec<i64>, Fault> {
    let mut select = db.prepare_cached("SELECT id FROM staged ORDER BY id")?;
    Ok(select.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

/// The rows that hold events of these links.
pub fn ids_of(db: &Connection, links: &[i64]) -> Result<BTreeSet<i64>, Fault> {
    let mut select = db.prepare_cached("SELECT staged FROM staged_links WHERE link = ?")?;
    let mut ids = BTreeSet::new();
    for link in links {
        for id in select.query_map([link], |row| row.get(0))? {
            ids.insert(id?);
        }
    }
    Ok(ids)
}

pub fn read(db: &Connection, id: i64) -> Result<Events, Fault> {
    let mut select = db.prepare_cached("SELECT events FROM staged WHERE id = ?")?;
    decode_events(&select.query_row([id], |row| row.get::<_, Vec<u8>>(0))?)
}

/// Takes the events of `links`, which are sorted, out of the row `id`.
pub fn erase(db: &Connection, id: i64, links: &[i64]) -> Result<(), Fault> {
    let events = read(db, id)?;
    let mut unindex =
        db.prepare_cached("DELETE FROM staged_links WHERE link = ? AND staged = ?")?;
    for link in events.link_ids() {
        if links.binary_search(&link).is_ok() {
            unindex.execute([link, id])?;
        }
    }
    let kept = events.without(links);
    let mut update = db.prepare_cached("UPDATE staged SET count = ?, events = ? WHERE id = ?")?;
    update.execute(params![kept.events.len(), encode_events(&kept), id])?;
    Ok(())
}

pub fn is_full(db: &Connection) -> Result<bool, Fault> {
    let mut select = db.prepare_cached("SELECT coalesce(sum(count), 0) FROM staged")?;
    Ok(select.query_row([], |row| row.get::<_, usize>(0))? >= EVENTS_ENOUGH)
}

/// A row that a wrong clock has dated in the future is due too, or it would wait until then.
pub fn is_due(db: &Connection, now_ms: u64) -> Result<bool, Fault> {
    let mut select = db.prepare_cached("SELECT 1 FROM staged WHERE at_ms NOT BETWEEN ? AND ?")?;
    Ok(select.exists([now_ms.saturating_sub(WAIT_MS_MAX), now_ms + WAIT_MS_MAX])?)
}

/// Moves the oldest rows to files.
pub fn write_out(db: &Connection, files: &Files) -> Result<(), Fault> {
    let mut all = Events::default();
    let mut last_id = 0;
    for id in ids(db)? {
        all.append(read(db, id)?);
        last_id = id;
        if all.events.len() >= WRITTEN_EVENTS_ENOUGH {
            break;
        }
    }
    // Commits leave runs that are mostly in this order, and the stable sort merges runs.
    all.events.sort_by_key(|event| (event.at_ms / DAY_MS, event.link.id, event.at_ms));
    files.change(db, || {
        files.add(db, &all)?;
        db.execute("DELETE FROM staged WHERE id <= ?", [last_id])?;
        if ids(db)?.is_empty() {
            // With no condition, SQLite frees whole pages and does not visit their rows.
            db.execute("DELETE FROM staged_links", [])?;
        } else {
            db.execute("DELETE FROM staged_links WHERE staged <= ?", [last_id])?;
        }
        Ok(())
    })
}
