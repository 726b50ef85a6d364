//! Copying the running store out, and putting such a copy back.

use super::{Db, Duty, SALTS, Store, blocking, copy::copy, db::Backend, params};
use crate::Error;
use rusqlite::backup::{Backup, StepResult};
use std::path::PathBuf;

pub struct Restored {
    /// When the backup's last change to a link was made.
    pub as_of_ms: u64,
    /// IDs passed over because the live high-water mark was not that of the backup's store.
    pub skipped_ids: u64,
}

impl Store {
    /// Writes a consistent copy to `path`, which must be empty or absent.
    pub async fn back_up(&self, path: PathBuf) -> Result<(), Error> {
        let location = self.readers.location.clone();
        blocking(move || {
            let live = location.connect(Duty::Patient)?;
            if live.sqlite().is_some() {
                live.run("VACUUM INTO ?", params![&*path.to_string_lossy()])?;
            }
            let backup = Db::open_file(&path)?;
            backup.migrate()?;
            if live.sqlite().is_none() {
                live.transaction(false, || backup.transaction(true, || copy(&live, &backup)))?;
            }
            backup
                .only("PRAGMA secure_delete = ON", |_| Ok(()))
                .and_then(|()| backup.forget_setting(SALTS))
        })
        .await
    }

    /// Replaces the store's content with the backup at `path`, which is changed on the way.
    pub async fn restore(&self, path: PathBuf) -> Result<Restored, Error> {
        let checked = blocking(move || open_backup(&path)).await;
        let backup = checked
            .map_err(|cause| Error::Refused(format!("the backup cannot be restored: {cause}")))?;
        self.alone(move |live| match &mut live.0 {
            Backend::Mysql(mysql) => {
                let live = mysql.get_mut().server.db(Duty::Patient);
                live.transaction(true, || {
                    adapt(&backup, &live)
                        .and_then(|restored| copy(&backup, &live).map(|()| restored))
                })
            }
            _ => {
                let restored = adapt(&backup, live)?;
                // One step is one transaction: a crash leaves the old content or the new.
                if let (Backend::Sqlite(from), Backend::Sqlite(to)) = (&backup.0, &mut live.0)
                    && Backup::new(from, to)?.step(-1)? != StepResult::Done
                {
                    return Err(Error::Unavailable("the store is busy".into()));
                }
                Ok(restored)
            }
        })
        .await
    }
}

/// Gives the backup what it must take over from the live store.
fn adapt(backup: &Db, live: &Db) -> Result<Restored, Error> {
    let (as_of, old_mark) = (backup.head()?, backup.mark()?);
    let same_store =
        live.code_key()? == backup.code_key()? && live.mark()?.next_id >= old_mark.next_id;
    let mark = if same_store { live.mark()? } else { old_mark.beyond_all_until(crate::now_ms()) };
    backup.swap_mark(old_mark, mark)?;
    // A revoked key must stay revoked, and the key that restores must keep working.
    live.keys()?.iter().try_for_each(|key| backup.save_key(key))?;
    backup.begin_epoch(live.head()?.sequence.max(as_of.sequence) + 1)?;
    Ok(Restored {
        as_of_ms: as_of.at_ms,
        skipped_ids: if same_store { 0 } else { mark.next_id - old_mark.next_id },
    })
}

fn open_backup(path: &std::path::Path) -> Result<Db, Error> {
    let backup = Db::open_file(path)?;
    if !backup.is_store() {
        return Err(Error::Refused("it is not a whole file from `carom backup`".into()));
    }
    let verdict: String = backup.only("PRAGMA integrity_check(1)", |row| row.get(0))?;
    if verdict != "ok" {
        return Err(Error::Refused(format!("it is damaged: {verdict}")));
    }
    backup.migrate().map(|()| backup)
}
