//! Moving a store from one database to another, by way of a SQLite file.

use super::{
    Cursor, Db, Filter, Location, backup,
    driver::{Access, Purpose},
    moved::{MOVED, Moved},
    restore, setup, sqlite,
};
use crate::Error;
use std::path::Path;

/// Whether starting on an empty server would pass over the links in the SQLite store at `path`.
pub fn is_left_behind(path: &Path) -> bool {
    sqlite::file::is_store(path)
        && Location::File(path.into()).db(Purpose::Reading).has_links().unwrap_or(false)
}

/// What tells a store from an older copy of it.
struct Age {
    name: String,
    sequence: u64,
}

/// A store may move back to where it came from. Gives the target's name.
fn refuse_unless_free(target: &Db, source: &Age) -> Result<String, Error> {
    target.transaction(Access::Read, || {
        let name = target.name()?;
        let is_older_copy = name == source.name
            && Moved::read(target)?.is_some()
            && target.head()?.sequence <= source.sequence;
        if target.has_links()? && !is_older_copy {
            return Err(Error::Conflict("the store to move to has links already".into()));
        }
        Ok(name)
    })
}

/// Blocks. Gives the number of links. The copy on its way is kept in `scratch`.
pub fn move_store(from: &Location, to: &Location, scratch: &Path) -> Result<u64, Error> {
    setup::prepare(from)?;
    setup::prepare(to)?;
    let source = from.db(Purpose::Maintenance);
    let (age, earlier_move) = source.transaction(Access::Read, || {
        if source.keys()?.is_empty() && !source.has_links()? {
            return Err(Error::Conflict("the store to move from has never been used".into()));
        }
        Ok((Age { name: source.name()?, sequence: source.head()?.sequence }, Moved::read(&source)?))
    })?;
    let target = refuse_unless_free(&to.db(Purpose::Reading), &age)?;
    if let Some(earlier) = earlier_move.as_ref().filter(|earlier| earlier.target != target) {
        return Err(Error::Conflict(format!(
            "the links of the store to move from have gone to a {} database already\n  help: to move them on, name that one with --from; \
             only if they never arrived there, run `carom migrate --abandon` first",
            earlier.database
        )));
    }

    // First, so that no crash leaves two stores that mint the same codes. It stops every write.
    let mark = Moved { database: to.database_name().into(), target };
    source.transaction(Access::Write, || source.save_setting(MOVED, &mark))?;
    let mut may_have_arrived = false;
    let moved = copy(from, to, scratch, |target| {
        refuse_unless_free(target, &age)?;
        may_have_arrived = true;
        Ok(())
    });
    if moved.is_err() && !may_have_arrived && earlier_move.is_none() {
        abandon_move(from)?;
    }
    moved
}

/// Blocks.
pub fn abandon_move(from: &Location) -> Result<(), Error> {
    let source = from.db(Purpose::Maintenance);
    source.transaction(Access::Write, || source.forget_setting(MOVED))
}

/// `last_check` gets the target just before it is replaced.
fn copy(
    from: &Location,
    to: &Location,
    scratch: &Path,
    last_check: impl FnOnce(&Db) -> Result<(), Error>,
) -> Result<u64, Error> {
    let path = tempfile::NamedTempFile::new_in(scratch)?.into_temp_path();
    backup::copy_to_file(from, &path)?;
    let file = Location::File(path.to_path_buf()).db(Purpose::Maintenance);
    file.forget_setting(MOVED)?;
    // Events do not move with the store.
    let last_event_offset = file.last_event_offset()?;
    file.transaction(Access::Write, || file.continue_events_after(last_event_offset))?;
    let links = count_links(&file)?;
    match to {
        Location::Server(server) => restore::load(server, &file, last_check)?,
        Location::File(target) => {
            drop(file);
            last_check(&to.db(Purpose::Reading))?;
            std::fs::File::open(&path)?.sync_all()?;
            sqlite::file::replace(target, &path)?;
        }
    }
    Ok(links)
}

fn count_links(db: &Db) -> Result<u64, Error> {
    let mut count = 0;
    let mut next = Some(Cursor::OLDEST);
    while let Some(cursor) = next {
        let page = db.links(&Filter::everything(), cursor)?;
        count += page.links.len() as u64;
        next = page.next;
    }
    Ok(count)
}
