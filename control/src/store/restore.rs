//! Putting a backup in the place of the running store. All that takes long is done beside the store,
//! which stops writing only for the exchange.

use super::{
    ApiKey, Db, Location, Mark, Position, REGIONS, Session, Store, Stored, Webhook, copy,
    driver::{Access, Purpose, ServerDriver},
    location::Server,
    moved::MOVED,
    sqlite,
    tables::{self, Values},
    value::{Row, ToValue, Value},
};
use crate::{Error, threads::blocking};
use std::{
    fs::File,
    path::{Path, PathBuf},
};

/// Far more than any log of events has grown by for long.
const EVENT_BYTES_PER_MS_MAX: u64 = 16 << 10;
/// Its place among the columns of [`tables::LINKS`].
const STEM_COLUMN: usize = 1;

pub struct Restored {
    /// When the backup's last change to a link was made.
    pub as_of_ms: u64,
    /// IDs passed over because the live high-water mark was not that of the backup's store.
    pub skipped_ids: u64,
}

/// What a backup has to take over from the live store.
struct Inheritance {
    head: Position,
    lineage: String,
    code_key: [u8; 16],
    mark: Mark,
    keys: Vec<ApiKey>,
    sessions: Vec<Session>,
    webhooks: Vec<Webhook>,
    last_event_offset: u64,
    regions: Option<Vec<String>>,
}

impl Inheritance {
    fn read(live: &Db) -> Result<Self, Error> {
        live.transaction(Access::Read, || {
            Ok(Self {
                head: live.head()?,
                lineage: live.lineage()?,
                code_key: live.code_key()?,
                mark: live.mark()?,
                keys: live.keys()?,
                sessions: live.sessions()?,
                webhooks: live.webhooks(None)?,
                last_event_offset: live.last_event_offset()?,
                regions: live.setting(REGIONS)?,
            })
        })
    }

    fn pass_to(self, backup: &Db) -> Result<Restored, Error> {
        backup.transaction(Access::Write, || {
            let as_of = backup.head()?;
            let old_mark = backup.mark()?;
            let is_same_store =
                self.code_key == backup.code_key()? && self.mark.next_id >= old_mark.next_id;
            let mark =
                if is_same_store { self.mark } else { old_mark.beyond_all_until(crate::now_ms()) };
            backup.swap_mark(old_mark, mark)?;
            // A revoked key must stay revoked, and the key that restores must keep working.
            self.keys.iter().try_for_each(|key| backup.save_key(key))?;
            backup.replace_sessions(&self.sessions)?;
            // Clicks are not restored, so they lie in the regions that are there now.
            match &self.regions {
                Some(names) => backup.save_setting(REGIONS, names)?,
                None => backup.forget_setting(REGIONS)?,
            }
            if is_same_store {
                backup.replace_webhooks(&self.webhooks)?;
            }
            let delivered = backup.webhooks(None)?.into_iter().map(|it| it.progress.cursor);
            // The store that is lost went on after its backup, and readers hold its cursors.
            let unseen_ms =
                if is_same_store { 0 } else { crate::now_ms().saturating_sub(as_of.at_ms) };
            let beyond_all = backup.last_event_offset()? + unseen_ms * EVENT_BYTES_PER_MS_MAX;
            backup.continue_events_after(
                delivered.fold(self.last_event_offset.max(beyond_all), u64::max),
            )?;
            backup.succeed(&self.lineage)?;
            backup.begin_epoch(self.head.sequence.max(as_of.sequence) + 1)?;
            Ok(Restored {
                as_of_ms: as_of.at_ms,
                skipped_ids: if is_same_store { 0 } else { mark.next_id - old_mark.next_id },
            })
        })
    }
}

impl Store {
    /// Replaces the store's content with the backup at `path`, which is used up on the way.
    pub async fn restore(&self, path: PathBuf) -> Result<Restored, Error> {
        let _maintenance = self.maintenance.lock().await;
        let checked = path.clone();
        let backup = blocking(move || open_backup(&checked))
            .await
            .map_err(|cause| Error::Refused(format!("the backup cannot be restored: {cause}")))?;
        match self.readers.location.clone() {
            Location::File(live) => self.restore_file(live, backup, path).await,
            Location::Server(server) => {
                let restored = blocking(move || {
                    load(&server, &backup, |live| Inheritance::read(live)?.pass_to(&backup))
                });
                let restored = restored.await?;
                self.refresh().await.map(|()| restored)
            }
        }
    }

    async fn restore_file(
        &self,
        live: PathBuf,
        backup: Db,
        new: PathBuf,
    ) -> Result<Restored, Error> {
        // Closing the store would otherwise move its whole log first.
        self.empty_log().await?;
        let readers = self.readers.clone();
        let exchanged = self.alone(move |db| {
            let restored = Inheritance::read(db)?.pass_to(&backup)?;
            drop(backup);
            readers.while_closed(|| {
                db.driver().disconnect();
                sqlite::file::replace(&live, &new)?;
                // The writer connects first, since it sets the file's journal mode.
                db.head()?;
                Ok(restored)
            })
        });
        exchanged.await
    }
}

/// Replaces all that a server holds by what `file` does. `last_changes` gets the old content while
/// nobody writes to it, and may change the small tables of `file`.
pub fn load<T>(
    server: &Server,
    file: &Db,
    last_changes: impl FnOnce(&Db) -> Result<T, Error>,
) -> Result<T, Error> {
    let mut loader = server.driver(Purpose::Maintenance);
    let loaded = fill_and_swap(server, &mut *loader, file, last_changes);
    if let Err(error) = loader.drop_staged() {
        tracing::warn!("tables named carom_staged_… are left until the next restore: {error}");
    }
    loaded
}

fn fill_and_swap<T>(
    server: &Server,
    loader: &mut dyn ServerDriver,
    file: &Db,
    last_changes: impl FnOnce(&Db) -> Result<T, Error>,
) -> Result<T, Error> {
    loader.stage()?;
    for table in copy::LARGE {
        copy::table(file, table, None, |rows| copy::filling(loader, |to| to.insert(table, rows)))?;
    }
    // The lock has a connection of its own: in MySQL, renaming tables ends a transaction.
    let location = Location::Server(server.clone());
    let lock = location.db(Purpose::Maintenance);
    lock.begin(Access::Write)?;
    let result = last_changes(&location.db(Purpose::Reading))?;
    file.transaction(Access::Read, || copy::filling(loader, |to| copy::small_tables(file, to)))?;
    loader.swap_staged()?;
    lock.driver().roll_back();
    Ok(result)
}

fn open_backup(path: &Path) -> Result<Db, Error> {
    if !sqlite::file::is_store(path) {
        return Err(Error::Refused("it is not a whole file from `carom backup`".into()));
    }
    sqlite::file::check(path)?;
    File::open(path)?.sync_all()?;
    let backup = Location::File(path.into()).db(Purpose::Maintenance);
    backup.driver().migrate()?;
    let last_event_offset = backup.last_event_offset()?;
    sqlite::file::drop_feed_and_events(path)?;
    backup.transaction(Access::Write, || {
        backup.continue_events_after(last_event_offset)?;
        backup.move_certificates_to_their_table()
    })?;
    backup.forget_setting(MOVED)?;
    backup.transaction(Access::Read, || check_content(&backup))?;
    Ok(backup)
}

/// A backup's rows pass the checks that a stored link always does. One that is unsafe to answer is
/// read as blocked, so only what cannot be read at all stops a restore.
fn check_content(backup: &Db) -> Result<(), Error> {
    backup.domains()?;
    backup.takedowns()?;
    backup.keys()?;
    backup.webhooks(None)?;
    let check = |row: &Values| {
        let stored = Stored::read(&mut Row::new(row))?;
        // Under another stem, engines would serve it and the API could not find it.
        if stored.link.key.is_fallback()
            || row[STEM_COLUMN] != stored.link.key.stem()[..].to_value()
        {
            return Err(Error::Refused(format!("the code of its link {} is damaged", stored.id)));
        }
        if stored.sealed && !stored.link.destination.is_sound() {
            let code = stored.link.key.to_string();
            tracing::warn!("{code:?} is blocked: its destination is never allowed");
        }
        if stored.unreadable_extras.is_some() {
            let code = stored.link.key.to_string();
            tracing::warn!("{code:?} is blocked: its routes and limits cannot be read");
        }
        Ok(())
    };
    let read = |after: Option<&[Value<'_>]>| backup.page(&tables::LINKS, after);
    tables::LINKS.each_page(None, read, |rows| rows.iter().try_for_each(check)).map(drop)
}
