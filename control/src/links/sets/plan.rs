//! What a sync has to do: found by reading, and then done.

use super::{Sync, Synced};
use crate::{
    Error,
    links::{
        self, claim,
        difference::{Action, Difference, LISTED_MAX},
        import::{Effect, Judge, OnConflict},
        quota,
        saver::Saver,
        upload::{Chunk, RefusedRow, Row},
    },
    store::{Db, Expected, Stored, Tally, Tx},
};
use carom_link::{Key, Status};
use std::collections::VecDeque;

/// How many rows the store is asked about at once.
const ROWS_AT_ONCE: usize = 250;

pub struct Plan {
    judge: Judge,
    name: String,
    adopts: bool,
    /// These two have yet to be compared with the store.
    rows: VecDeque<Row>,
    gone: Vec<Key>,
    /// And these two are known to change it.
    to_save: VecDeque<Row>,
    to_remove: Vec<Key>,
    /// What the owner gains by them, less what it loses.
    net: Tally,
    result: Synced,
}

impl Plan {
    /// `gone` are the keys that earlier versions have and the rows do not.
    pub fn new(sync: Sync, chunk: Chunk, gone: Vec<Key>) -> Self {
        let mut rows = chunk.rows;
        for row in &mut rows {
            row.link.join_set(&sync.name);
        }
        Self {
            judge: Judge { gate: sync.gate, caller: sync.caller, on_conflict: OnConflict::Replace },
            name: sync.name,
            adopts: sync.options.adopts,
            rows: rows.into(),
            gone,
            to_save: VecDeque::new(),
            to_remove: Vec::new(),
            net: Tally::default(),
            result: Synced { refused: chunk.refused, ..Synced::default() },
        }
    }

    pub fn has_rows_to_compare(&self) -> bool {
        !self.rows.is_empty() || !self.gone.is_empty()
    }

    pub fn link_count(&self) -> usize {
        self.to_save.len() + self.to_remove.len()
    }

    pub fn bytes(&self) -> usize {
        self.to_save
            .iter()
            .map(|row| row.link.destination.len() + row.link.extras.text_bytes())
            .sum()
    }

    pub fn take_result(&mut self) -> Synced {
        self.result.changes.sort_by_key(|it| it.line().unwrap_or(u64::MAX));
        self.result.refused.sort_by_key(|row| row.line);
        std::mem::take(&mut self.result)
    }

    pub fn expected(&self) -> Expected {
        let mut expected = Expected::default();
        for row in self.rows.iter().chain(&self.to_save).take(ROWS_AT_ONCE) {
            claim::expect(&mut expected, &row.link.key);
        }
        expected
    }

    pub fn compare_some(&mut self, db: &Db) -> Result<(), Error> {
        db.expect(self.expected())?;
        for _ in 0..ROWS_AT_ONCE {
            if let Some(row) = self.rows.pop_front() {
                self.compare(db, row)?;
            } else if let Some(key) = self.gone.pop()
                && let Some(member) = self.member(db, &key)?
            {
                links::signing::check_withdrawal(&member.link)?;
                self.note(Difference::removal(&member.link));
                self.net.add(&member.link, -1);
                self.to_remove.push(key);
            }
        }
        Ok(())
    }

    pub fn check_quota(&self, db: &Db) -> Result<(), Error> {
        quota::check(db, &self.judge.caller, self.judge.caller.owner(), self.net)
    }

    fn compare(&mut self, db: &Db, row: Row) -> Result<(), Error> {
        let effect = Error::of_one(self.effect(db, row.clone()))?;
        if let Ok(Some(effect)) = &effect
            && let Some(link) = effect.gain()
        {
            self.net.add(link, 1);
        }
        match effect {
            Err(error) => self.result.refused.push(RefusedRow::new(row.line, &error)),
            Ok(None) => self.result.outside += 1,
            Ok(Some(Effect::Unchanged | Effect::Reranked { .. })) => self.result.unchanged += 1,
            Ok(Some(Effect::Add(link))) => {
                self.note(Difference::new(row.line, None, &link));
                self.to_save.push_back(row);
            }
            Ok(Some(Effect::Change(link, old))) => {
                self.note(Difference::new(row.line, Some(&old.link), &link));
                self.to_save.push_back(row);
            }
        }
        Ok(())
    }

    fn note(&mut self, difference: Difference) {
        let result = &mut self.result;
        match difference.action() {
            Action::Add => result.added += 1,
            Action::Change => result.changed += 1,
            Action::Move => result.moved += 1,
            Action::Remove => result.removed += 1,
        }
        if result.changes.len() < LISTED_MAX && difference.action() != Action::Move {
            result.changes.push(difference);
        }
    }

    /// `None` if a link that is in no set says what the row does. It is left as it is.
    fn effect(&self, db: &Db, row: Row) -> Result<Option<Effect>, Error> {
        let key = row.link.key.clone();
        if row.link.suspended == Some(Status::Deleted) {
            return Err(Error::Refused(
                "a set holds no deleted link; give the row the status 410".into(),
            ));
        }
        let effect = match self.judge.effect(db, row) {
            // One block must not hold back every later sync of its set.
            Err(Error::Forbidden(_))
                if links::lookup(db, &key)?.is_some_and(|it| it.sealed && self.is_member(&it)) =>
            {
                Effect::Unchanged
            }
            effect => effect?,
        };
        if let Effect::Add(link) | Effect::Change(link, _) = &effect
            && link.owner.as_deref().is_some_and(|owner| owner != self.judge.caller.owner())
        {
            return Err(Error::Conflict(format!(
                "the code {:?} is another owner's",
                key.to_string()
            )));
        }
        let Effect::Change(link, old) = &effect else { return Ok(Some(effect)) };
        if self.is_member(old) || old.is_deleted() || self.adopts {
            return Ok(Some(effect));
        }
        let mut joined = old.link.clone();
        joined.set_membership(Some(&self.name));
        let code = link.key.to_string();
        let cause = match &old.link.extras.set {
            Some(other) => {
                format!("the code {code:?} is in the set {other}; --adopt moves it to this one")
            }
            None if **link == joined => return Ok(None),
            None => {
                format!("the code {code:?} has a link that is in no set; --adopt overwrites it")
            }
        };
        Err(Error::Conflict(cause))
    }

    fn is_member(&self, stored: &Stored) -> bool {
        stored.link.extras.set.as_ref() == Some(&self.name)
            && stored.owner() == self.judge.caller.owner()
    }

    /// No sync lifts a block, so one that is blocked stays.
    fn member(&self, db: &Db, key: &Key) -> Result<Option<Stored>, Error> {
        let stored = links::lookup(db, key)?;
        Ok(stored.filter(|it| {
            self.is_member(it) && it.link.key == *key && !it.is_deleted() && !it.sealed
        }))
    }

    /// Returns whether changes are left. With `is_whole`, it does not stop at a full transaction.
    /// A row that was accepted in the comparison and is refused now fails the sync.
    pub fn apply_some(&mut self, tx: &mut Tx<'_>, is_whole: bool) -> Result<bool, Error> {
        let mut saver = Saver::new(&self.judge.caller, "sync");
        for done in 0usize.. {
            if done.is_multiple_of(ROWS_AT_ONCE) {
                tx.expect(self.expected())?;
            }
            // A link that is added first leaves no moment in which its path has none.
            if let Some(row) = self.to_save.pop_front() {
                match self.effect(tx, row)? {
                    None | Some(Effect::Unchanged | Effect::Reranked { .. }) => {}
                    Some(Effect::Add(link)) => _ = saver.save(tx, link, None)?,
                    Some(Effect::Change(link, old)) => _ = saver.save(tx, link, Some(&old))?,
                }
            } else if let Some(key) = self.to_remove.pop() {
                if let Some(old) = self.member(tx, &key)? {
                    links::withdraw(tx, &self.judge.caller.actor, &old)?;
                }
            } else {
                break;
            }
            if !is_whole && tx.is_full() {
                break;
            }
        }
        saver.finish(tx)?;
        Ok(self.link_count() > 0)
    }
}
