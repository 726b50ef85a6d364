//! Copying one state of a store, while it is in use, into a SQLite file.

use super::{
    BUCKET_IDS, Db, Location, Position, SALTS, Store, copy,
    driver::{Access, Driver, Purpose},
    sqlite::{self, Sqlite},
    tables::{self, Values},
    value::{Row, Value},
};
use crate::{Error, threads::blocking};
use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

/// The last transaction of a copy reads the buckets of links that have changed since the one before.
const LAST_BUCKETS_MAX: usize = 1000;
/// A copy gives up after so many rounds, since under steady, scattered edits too much keeps changing.
const ROUNDS_MAX: usize = 30;

impl Store {
    /// Writes a backup to `path`, which must be an empty file.
    pub async fn back_up(&self, path: PathBuf) -> Result<(), Error> {
        let location = self.readers.location.clone();
        let maintenance = self.maintenance.clone().lock_owned().await;
        blocking(move || {
            copy_to_file(&location, &path)?;
            drop(maintenance);
            Location::File(path).db(Purpose::Maintenance).forget_setting(SALTS)
        })
        .await
    }
}

/// `path` must be an empty file.
pub fn copy_to_file(location: &Location, path: &Path) -> Result<(), Error> {
    if let Location::File(live) = location {
        return carom_table::writeback::during(path, || sqlite::file::copy(live, path))?;
    }
    let live = location.db(Purpose::Reading);
    let mut file = Sqlite::new(path, Purpose::Maintenance);
    file.migrate()?;
    copy::filling(&mut file, |file| copy_while_changing(&live, file))
}

/// Copies all, then what has changed meanwhile, until so little has that one transaction can take it.
fn copy_while_changing(live: &Db, file: &mut dyn Driver) -> Result<(), Error> {
    let mut since = live.transaction(Access::Read, || live.head())?;
    let mut last_audit = None;
    for table in copy::LARGE {
        let last = copy::table(live, table, None, |rows| file.insert(table, rows))?;
        if std::ptr::eq(table, &tables::AUDIT) {
            last_audit = last;
        }
    }
    for _ in 0..ROUNDS_MAX {
        last_audit = copy::table(live, &tables::AUDIT, last_audit, |rows| {
            file.insert(&tables::AUDIT, rows)
        })?;
        let left = live.transaction(Access::Read, || {
            let changed = changed_buckets(live, since)?;
            since = live.head()?;
            if changed.len() > LAST_BUCKETS_MAX {
                return Ok(Some(changed));
            }
            changed.iter().try_for_each(|&bucket| copy_bucket(live, bucket, file))?;
            tables::AUDIT.each_page(
                last_audit.clone(),
                |after| live.page(&tables::AUDIT, after),
                |rows| file.insert(&tables::AUDIT, rows),
            )?;
            copy::small_tables(live, file).map(|()| None)
        })?;
        let Some(changed) = left else { return Ok(()) };
        for bucket in changed {
            live.transaction(Access::Read, || copy_bucket(live, bucket, file))?;
        }
    }
    Err(Error::Unavailable("links change faster than they can be copied; try again later".into()))
}

fn changed_buckets(live: &Db, since: Position) -> Result<BTreeSet<i64>, Error> {
    live.feed_after(since, 0).map_err(|error| match error {
        Error::FeedLost => Error::Unavailable(
            "the store was restored, or its feed trimmed, while it was copied; try again".into(),
        ),
        other => other,
    })?;
    let mut buckets = BTreeSet::new();
    let note = |rows: &[Values]| {
        for row in rows {
            let mut row = Row::new(row);
            row.skip();
            buckets.insert(row.take()?);
        }
        Ok(())
    };
    let after = vec![Value::Integer(since.sequence as i64), Value::Integer(i64::MAX)];
    tables::FEED_LINKS.each_page(
        Some(after),
        |after| live.page(&tables::FEED_LINKS, after),
        note,
    )?;
    Ok(buckets)
}

fn copy_bucket(live: &Db, bucket: i64, file: &mut dyn Driver) -> Result<(), Error> {
    let params = [Value::Integer(bucket * BUCKET_IDS - 1), Value::Integer(BUCKET_IDS)];
    let rows = live.all(live.sql.whole_links_after, &params, |row| tables::LINKS.values(row))?;
    file.insert(&tables::LINKS, &rows)
}
