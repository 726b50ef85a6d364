//! Taking in links that have their codes already.

use super::{
    Gate, claim,
    difference::{Difference, LISTED_MAX},
    gate::Admitted,
    prefetch, quota,
    saver::{self, Saver},
    upload::{Chunk, RefusedRow, Row},
};
use crate::{
    Error,
    access::Caller,
    publisher::Publisher,
    store::{Db, Expected, Priority, Stored, Tally, Tx},
};
use carom_link::{Key, Status};
use carom_loader::Summary;
use serde::{Deserialize, Serialize};
use std::{
    collections::{HashMap, HashSet, VecDeque},
    hash::{BuildHasher, RandomState},
    sync::Arc,
};

/// How many rows the store is asked about at once.
const ROWS_AT_ONCE: usize = 250;

/// What becomes of a row whose code has a different link already.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum OnConflict {
    /// The link stays, and the row is refused.
    #[default]
    Keep,
    Replace,
}

#[derive(Default, Serialize, utoipa::ToSchema)]
pub struct Imported {
    /// How many links are new.
    pub added: u64,
    /// How many were there, and are different now.
    pub changed: u64,
    /// How many rows say what the store has already.
    pub unchanged: u64,
    /// The rows that were not taken.
    pub refused: Vec<RefusedRow>,
    /// Up to 10,000 of the links that change and, in a dry run, that are added.
    changes: Vec<Difference>,
    /// The format that the file was read in.
    format: &'static str,
    /// For a table, what each of its columns was read as.
    columns: Vec<ReadColumn>,
    /// What was assumed or passed over.
    notes: Vec<String>,
}

#[derive(Serialize, utoipa::ToSchema)]
pub struct ReadColumn {
    /// As the header has it, or else its number.
    name: String,
    /// As `columns` calls the field. It is null for a column that is not read.
    field: Option<&'static str>,
}

impl Imported {
    pub fn read_as(self, summary: Summary) -> Self {
        let defaults = summary.default_statuses.iter();
        let defaults = defaults.map(|(status, rows)| format!("{rows} with no status got {status}"));
        let columns = summary.columns.into_iter().map(|(name, field)| ReadColumn { name, field });
        Self {
            format: summary.format.name(),
            columns: columns.collect(),
            notes: defaults.chain(summary.notes).collect(),
            ..self
        }
    }
}

/// What a row does to the store.
pub(super) enum Effect {
    Unchanged,
    Add(Admitted),
    Change(Admitted, Box<Stored>),
    /// The row is refused. The rule that stays takes the row's rank, or the order of its file would be lost.
    Reranked {
        old: Box<Stored>,
        rank: Option<u32>,
        refusal: Error,
    },
}

impl Effect {
    /// The link, if its owner gets one more by it.
    pub fn gain(&self) -> Option<&Admitted> {
        let link = match self {
            Self::Add(link) => link,
            Self::Change(link, old) if old.is_deleted() => link,
            _ => return None,
        };
        Some(link).filter(|link| link.suspended != Some(Status::Deleted))
    }
}

/// Decides what a row does.
pub(super) struct Judge {
    pub gate: Arc<Gate>,
    pub caller: Caller,
    pub on_conflict: OnConflict,
}

pub struct Import {
    judge: Judge,
    waiting: VecDeque<Row>,
    result: Imported,
    /// A dry run saves nothing, so the store cannot tell it of two spellings of one code.
    folded_keys: HashSet<u64>,
    hasher: RandomState,
    /// What a dry run would have added by now for each owner, which counts against the quotas.
    rehearsed: HashMap<Option<String>, Tally>,
}

impl Import {
    pub fn new(gate: Arc<Gate>, caller: Caller, on_conflict: OnConflict) -> Self {
        Self {
            judge: Judge { gate, caller, on_conflict },
            waiting: VecDeque::new(),
            result: Imported::default(),
            folded_keys: HashSet::new(),
            hasher: RandomState::new(),
            rehearsed: HashMap::new(),
        }
    }

    pub fn take(&mut self, chunk: Chunk) {
        self.result.refused.extend(chunk.refused);
        self.waiting = chunk.rows.into();
    }

    /// Stores the rows that it has taken, in slices.
    pub async fn apply(mut self, publisher: &Publisher) -> Result<Self, Error> {
        while !self.waiting.is_empty() {
            let slice = publisher.change_expecting(Priority::Slice, self.expected(), |tx| {
                self.apply_some(tx).map(|()| self)
            });
            self = slice.await?;
        }
        Ok(self)
    }

    /// For a dry run: counts what the rows would do, with reads alone.
    pub async fn rehearse(mut self, publisher: &Publisher) -> Result<Self, Error> {
        while !self.waiting.is_empty() {
            self = publisher.store.read(|db| self.rehearse_some(db).map(|()| self)).await?;
        }
        Ok(self)
    }

    pub fn finish(mut self) -> Imported {
        self.result.refused.sort_by_key(|row| row.line);
        self.result.changes.sort_by_key(Difference::line);
        self.result
    }

    fn apply_some(&mut self, tx: &mut Tx<'_>) -> Result<(), Error> {
        let mut saver = Saver::new(&self.judge.caller, "import");
        for done in 1usize.. {
            let Some(row) = self.waiting.pop_front() else { break };
            prefetch::next_links(&self.waiting, |row| Some(&row.link));
            let line = row.line;
            let effect = self.effect(tx, row);
            match self.count(line, effect)? {
                Effect::Unchanged => {}
                Effect::Add(link) => _ = saver.save(tx, link, None)?,
                Effect::Change(link, old) => _ = saver.save(tx, link, Some(&old))?,
                Effect::Reranked { old, rank, .. } => {
                    let mut link = old.link.clone();
                    link.set_rank(rank);
                    tx.replace(&old, link)?;
                }
            }
            if tx.is_full() {
                break;
            }
            if done.is_multiple_of(ROWS_AT_ONCE) {
                tx.expect(self.expected())?;
            }
        }
        saver.finish(tx)
    }

    fn rehearse_some(&mut self, db: &Db) -> Result<(), Error> {
        db.expect(self.expected())?;
        for _ in 0..ROWS_AT_ONCE {
            let Some(row) = self.waiting.pop_front() else { break };
            let line = row.line;
            let effect = self.effect(db, row).and_then(|effect| match &effect {
                Effect::Add(link) if link.ignore_case => {
                    self.note_spelling(&link.key).map(|()| effect)
                }
                _ => Ok(effect),
            });
            let effect = self.count(line, effect)?;
            if let Some(link) = effect.gain() {
                self.rehearsed.entry(link.owner.clone()).or_default().add(link, 1);
            }
            if let Effect::Add(link) = effect {
                self.list(Difference::new(line, None, &link));
            }
        }
        Ok(())
    }

    fn effect(&self, db: &Db, row: Row) -> Result<Effect, Error> {
        let effect = self.judge.effect(db, row)?;
        if let Some(link) = effect.gain() {
            let pending = self.rehearsed.get(&link.owner).copied().unwrap_or_default();
            quota::check_one(db, &self.judge.caller, link, pending)?;
        }
        Ok(effect)
    }

    fn note_spelling(&mut self, key: &Key) -> Result<(), Error> {
        if self.folded_keys.insert(self.hasher.hash_one(key.folded())) {
            return Ok(());
        }
        let code = key.to_string();
        Err(Error::Conflict(format!("the code {code:?} differs only in letter case from another")))
    }

    fn expected(&self) -> Expected {
        let mut expected = Expected::default();
        // Most codes have two: their own, and their preview's.
        expected.stems.reserve(2 * ROWS_AT_ONCE);
        for row in self.waiting.iter().take(ROWS_AT_ONCE) {
            claim::expect(&mut expected, &row.link.key);
            if let Some(homeward) = &row.homeward {
                homeward.expect(&mut expected);
            }
        }
        expected
    }

    /// A row that is refused leaves the store unchanged.
    fn count(&mut self, line: u64, effect: Result<Effect, Error>) -> Result<Effect, Error> {
        let effect = Error::of_one(effect)?;
        match &effect {
            Ok(Effect::Unchanged) => self.result.unchanged += 1,
            Ok(Effect::Add(_)) => self.result.added += 1,
            Ok(Effect::Change(link, old)) => {
                self.result.changed += 1;
                self.list(Difference::new(line, Some(&old.link), link));
            }
            Ok(Effect::Reranked { refusal: error, .. }) | Err(error) => {
                self.result.refused.push(RefusedRow::new(line, error))
            }
        }
        Ok(effect.unwrap_or(Effect::Unchanged))
    }

    fn list(&mut self, difference: Difference) {
        if self.result.changes.len() < LISTED_MAX {
            self.result.changes.push(difference);
        }
    }
}

impl Judge {
    pub fn effect(&self, db: &Db, Row { mut link, homeward, .. }: Row) -> Result<Effect, Error> {
        saver::follow_domain(db, &self.caller, &mut link)?;
        let old = claim::claim(db, &self.caller, &link)?;
        if let Some(old) = &old {
            // A code never passes to another owner, and keeps its history.
            link.succeed(&old.link);
            link.check_signing()?;
            if *link == old.link {
                return Ok(Effect::Unchanged);
            }
            if let Err(error) = self.check_replaceable(old, &link) {
                let is_moved =
                    link.rank.is_some() && link.rank != old.link.rank && old.link.rank.is_some();
                let is_kept = matches!(error, Error::Conflict(_)) && !old.is_deleted();
                return if is_moved && is_kept {
                    Ok(Effect::Reranked {
                        old: Box::new(old.clone()),
                        rank: link.rank,
                        refusal: error,
                    })
                } else {
                    Err(error)
                };
            }
        }
        if let Some(homeward) = homeward {
            homeward.check(&self.gate.public_url, db, &link)?;
        }
        if old.is_none() && link.suspended == Some(Status::Deleted) {
            quota::check_deleted_code(db, &self.caller)?;
        }
        Ok(match old {
            None => Effect::Add(link),
            Some(old) => Effect::Change(link, Box::new(old)),
        })
    }

    fn check_replaceable(&self, old: &Stored, link: &Admitted) -> Result<(), Error> {
        let code = link.key.to_string();
        if old.sealed {
            return Err(Error::Forbidden(format!(
                "the code {code:?} is blocked, and no import lifts a block"
            )));
        }
        // On a domain that ignores case, two codes of one file must not overwrite each other.
        if link.key != old.link.key && !old.is_deleted() {
            return Err(Error::Conflict(format!(
                "the code {code:?} differs only in letter case from {:?}",
                old.link.key.to_string()
            )));
        }
        if self.on_conflict == OnConflict::Replace
            || link.is_moved(&old.link)
            || old.link.is_withdrawn()
        {
            return Ok(());
        }
        let now = match &old.link.destination {
            _ if old.is_deleted() => "was deleted".into(),
            _ if old.link.extras.script.is_some() => "exists with another script".into(),
            same if *same == link.destination => "exists with other settings".into(),
            _ if old.link.extras.is_guarded() || old.link.extras.starts_at_ms.is_some() => {
                "exists with another destination".into()
            }
            none if none.is_empty() => "exists with no destination".into(),
            other => format!("already points to {other}"),
        };
        Err(Error::Conflict(format!(
            "the code {code:?} {now}; --on-conflict replace overwrites it"
        )))
    }
}
