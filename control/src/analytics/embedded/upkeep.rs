//! Writing out the raw events that have waited long enough, and dropping what is past keeping.

use super::{Embedded, Fault, Job, Progress, catalog::Listed, staging};
use crate::{Error, analytics::Retention};
use carom_table::clicks::DAY_MS;
use rusqlite::{Connection, params};

const STEP_ROWS_MAX: usize = 1000;
/// A batch that is repeated after this long counts again.
const SHIPPER_DAYS: u64 = 366;
/// Today, and the 30 days before.
const MISS_DAYS: u64 = 31;

pub struct Upkeep {
    now_ms: u64,
    trusted_ms: u64,
    retention: Retention,
    phase: Phase,
}

#[derive(Clone, Copy)]
enum Phase {
    Staged,
    OldFiles,
    OldRows,
    Indexing { after_id: i64 },
    Last,
}

impl Upkeep {
    /// What is old is judged by `trusted_ms`, which may lag.
    pub fn at(now_ms: u64, trusted_ms: u64, retention: Retention) -> Self {
        Self { now_ms, trusted_ms, retention, phase: Phase::Staged }
    }

    fn today(&self) -> u64 {
        self.now_ms / DAY_MS
    }

    /// For what is kept for so many days, today included.
    fn first_day_kept(&self, days: u64) -> u64 {
        (self.trusted_ms / DAY_MS + 1).saturating_sub(days)
    }

    fn advance(&mut self, sink: &Embedded, db: &Connection) -> Result<Progress, Fault> {
        match self.phase {
            Phase::Staged => {
                self.phase = Phase::OldFiles;
                if staging::is_due(db, self.now_ms)? {
                    // On a full disk this fails, and what follows makes room.
                    if let Err(fault) = staging::write_out(db, &sink.files) {
                        tracing::warn!("{}", sink.damage.explain(fault));
                    }
                }
            }
            Phase::OldFiles => {
                match Listed::any_before(db, self.first_day_kept(self.retention.raw_days))? {
                    Some(file) => {
                        // On a full disk, the note needs the room that the file leaves.
                        sink.files.remove(db, &file)?;
                        sink.completeness.note_missing(file.name.day)?;
                    }
                    None => self.phase = Phase::OldRows,
                }
            }
            Phase::OldRows => {
                if self.delete_old_rows(db)? == 0 {
                    self.phase = Phase::Indexing { after_id: 0 };
                }
            }
            Phase::Indexing { after_id } => match Listed::next_to_index(db, after_id)? {
                Some(file) => {
                    self.phase = Phase::Indexing { after_id: file.id };
                    sink.files.index(db, &file)?;
                }
                None => self.phase = Phase::Last,
            },
            Phase::Last => {
                sink.renew_salts(db, self.today())?;
                sink.files.settle(db)?;
                forget_mended_files(sink, db)?;
                return Ok(Progress::Done);
            }
        }
        Ok(Progress::More)
    }

    /// Gives the number of rows that it has changed.
    fn delete_old_rows(&self, db: &Connection) -> Result<usize, Fault> {
        let today = self.today();
        let transaction = db.unchecked_transaction()?;
        let mut changed = 0;
        for (table, first_kept_day) in [
            ("days", self.first_day_kept(self.retention.rollup_days)),
            ("shippers", self.first_day_kept(SHIPPER_DAYS)),
        ] {
            let old = format!("SELECT rowid FROM {table} WHERE day < ? LIMIT ?");
            let delete = format!("DELETE FROM {table} WHERE rowid IN ({old})");
            changed += db.execute(&delete, params![first_kept_day, STEP_ROWS_MAX])?;
        }
        db.execute("DELETE FROM misses WHERE day < ?", [self.first_day_kept(MISS_DAYS)])?;
        // A row that a wrong clock has dated in the future would otherwise stay until then.
        db.execute("UPDATE misses SET day = ?1 WHERE day > ?1 + 1", [today])?;
        db.execute("UPDATE shippers SET day = ?1 WHERE day > ?1 + 1", [today])?;
        transaction.commit()?;
        Ok(changed)
    }
}

fn forget_mended_files(sink: &Embedded, db: &Connection) -> Result<(), Fault> {
    for name in sink.damage.files() {
        let is_mended = match Listed::by_name(db, name)? {
            Some(file) => file.checksum.is_some() && sink.files.read(&file).is_ok(),
            None => true,
        };
        if is_mended {
            sink.damage.clear(name);
        }
    }
    Ok(())
}

impl Job for Upkeep {
    fn step(&mut self, sink: &Embedded) -> Result<Progress, Error> {
        sink.write(|db| match self.advance(sink, db) {
            Err(fault @ Fault::DamagedFile(..)) => {
                // This logs it and sets the metric. The other files still need their upkeep.
                sink.damage.explain(fault);
                Ok(Progress::More)
            }
            other => other,
        })
    }
}
