//! Removing the traces that a link leaves outside its own row, at a cost that does not grow with
//! other owners' links.

use super::{BUCKET_IDS, Db, Expected, Position, Priority, Store, Stored, Tx, value::params};
use crate::Error;
use carom_link::{Key, Status};
use carom_table::{Record, Signer};
use std::{
    collections::{BTreeSet, HashSet},
    hash::{BuildHasher, RandomState},
    sync::Arc,
    time::{Duration, Instant},
};

const SEQUENCES_PER_READ: usize = 5000;
const BUCKETS_PER_READ: usize = 200;
const ANSWERS_PER_READ: usize = 100;
/// A backup of a large store is the longest read that there is.
const EMPTY_LOG_TIMEOUT: Duration = Duration::from_secs(60);
const EMPTY_LOG_RETRY_MIN: Duration = Duration::from_millis(10);

/// The links of one erasure, in a few bytes each.
#[derive(Default)]
pub struct Erased {
    pub ids: Vec<i64>,
    /// Of their keys, with and without regard to letter case, and of those that hold signing keys.
    key_hashes: HashSet<u64>,
    hasher: RandomState,
}

impl Erased {
    pub fn add(&mut self, stored: &Stored) {
        self.ids.push(stored.id);
        for key in [&stored.link.key, &stored.link.key.folded(), &Signer::key_for(&stored.link.key)]
        {
            self.key_hashes.insert(self.hasher.hash_one(key.as_bytes()));
        }
    }

    fn may_have_had(&self, key: &[u8]) -> bool {
        self.key_hashes.contains(&self.hasher.hash_one(key))
    }
}

/// An entry of the feed on its way to holding no erased destination.
struct Redaction {
    sequence: u64,
    /// How many of its records have been dealt with.
    done: usize,
}

impl Tx<'_> {
    /// Closes a link's report, and clears its destinations from the audit trail.
    pub fn forget_history(&self, link_id: i64) -> Result<(), Error> {
        self.close_report(link_id)?;
        self.run(self.sql.clear_audit_details, params![link_id]).map(drop)
    }

    /// Has engines write their files anew, without what has been overwritten.
    pub fn end_erasure(&mut self) {
        self.records.ends_erasure = true;
    }

    /// Puts what each erased key answers now in the place of its destinations. That is safe even
    /// for a key that is another link's by now: an engine only learns of it early. True when done.
    fn redact(&self, redaction: &mut Redaction, erased: &Erased) -> Result<bool, Error> {
        let sequence = redaction.sequence;
        let entry = self.first(self.sql.entries, params![sequence, 1u8], |row| {
            Ok((Position::read(row)?, row.take::<Vec<u8>>()?))
        })?;
        let Some((_, old)) = entry.filter(|(position, _)| position.sequence == sequence) else {
            return Ok(true);
        };
        let mut rest = &old[..];
        for _ in 0..redaction.done {
            Record::take(&mut rest);
        }
        let mut new = old[..old.len() - rest.len()].to_vec();
        while let Some(record) = Record::take(&mut rest) {
            redaction.done += 1;
            if record.destination.is_empty() || !erased.may_have_had(record.key) {
                record.encode(&mut new);
                continue;
            }
            let removal = Record { key: record.key, status: Status::Removed, ..Record::default() };
            let signing = Signer::link_of(&record);
            match self.link(signing.as_ref().unwrap_or(&Key::from_bytes(record.key)))? {
                Some(now) if signing.is_some() => {
                    Signer::with_record(&now.link, |now| now.encode(&mut new));
                }
                Some(now) => Record::with_link(&now.link, |now| now.encode(&mut new)),
                None => removal.encode(&mut new),
            }
            if self.is_full() {
                break;
            }
        }
        new.extend_from_slice(rest);
        if new != old {
            self.run(self.sql.rewrite_entry, params![new[..], sequence])?;
        }
        Ok(rest.is_empty())
    }
}

impl Db {
    fn entries_of_bucket(&self, bucket: i64, found: &mut BTreeSet<u64>) -> Result<(), Error> {
        let mut after = 0;
        loop {
            let params = params![bucket, after, SEQUENCES_PER_READ];
            let page: Vec<u64> = self.all(self.sql.entries_of_bucket, params, |row| row.take())?;
            found.extend(&page);
            let Some(&last) = page.get(SEQUENCES_PER_READ - 1) else { return Ok(()) };
            after = last;
        }
    }
}

impl Store {
    pub(super) async fn slice<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Tx<'_>) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        Ok(self.write_as(Priority::Slice, Expected::default(), work).await?.0)
    }

    /// Takes the destinations of links that have become tombstones out of the feed.
    pub async fn erase_from_feed(&self, erased: Arc<Erased>) -> Result<(), Error> {
        // Entries from before the feed had its index could hold any link, so they all go.
        let trim = |tx: &mut Tx<'_>| {
            let first =
                tx.only(tx.sql.first_indexed_entry, &[], |row| row.take::<Option<u64>>())?;
            tx.trim_feed(|position| first.is_some_and(|first| position.sequence <= first))
        };
        while self.slice(trim).await? > 0 {}

        let buckets: BTreeSet<_> = erased.ids.iter().map(|id| id / BUCKET_IDS).collect();
        let mut sequences = BTreeSet::new();
        for some in Vec::from_iter(buckets).chunks(BUCKETS_PER_READ).map(<[_]>::to_vec) {
            let found = self.read(move |db| {
                some.iter().try_for_each(|&bucket| db.entries_of_bucket(bucket, &mut sequences))?;
                Ok(sequences)
            });
            sequences = found.await?;
        }
        let mut left: Vec<_> =
            sequences.into_iter().map(|sequence| Redaction { sequence, done: 0 }).collect();
        while !left.is_empty() {
            let erased = erased.clone();
            let redacted = self.slice(move |tx| {
                while let Some(redaction) = left.last_mut() {
                    if tx.redact(redaction, &erased)? {
                        left.pop();
                    }
                    if tx.is_full() {
                        break;
                    }
                }
                Ok(left)
            });
            left = redacted.await?;
        }
        Ok(())
    }

    /// Drops the answers that are kept for an API key and hold this text.
    pub async fn erase_answers(&self, key_id: &str, text: &str) -> Result<(), Error> {
        let mut next = Some(Vec::new());
        while let Some(after) = next {
            let theirs = key_id.to_owned();
            let text = text.as_bytes().to_vec();
            let page = self.read(move |db| {
                let params = params![text[..], theirs, after[..], ANSWERS_PER_READ];
                db.all(db.sql.answers_holding, params, |row| {
                    Ok((row.take::<Vec<u8>>()?, row.take::<bool>()?))
                })
            });
            let page = page.await?;
            next = page.get(ANSWERS_PER_READ - 1).map(|(name, _)| name.clone());
            let names =
                page.into_iter().filter_map(|(name, holds_text)| holds_text.then_some(name));
            let names: Vec<_> = names.collect();
            if !names.is_empty() {
                let key_id = key_id.to_owned();
                let forgotten = self.slice(move |tx| {
                    for name in names {
                        tx.run(tx.sql.forget_answer, params![key_id, name[..]])?;
                    }
                    Ok(())
                });
                forgotten.await?;
            }
        }
        Ok(())
    }

    /// Empties the log in which overwritten rows live on, where that is ours to do.
    pub async fn empty_log(&self) -> Result<(), Error> {
        let began = Instant::now();
        while !self.alone(move |db| db.driver().empty_log(began)).await? {
            if began.elapsed() > EMPTY_LOG_TIMEOUT {
                return Err(Error::Unavailable(
                    "a long read holds the store's log, so this is not complete; repeat it".into(),
                ));
            }
            // Each try that a reader thwarts holds the writer up for a moment.
            tokio::time::sleep(EMPTY_LOG_RETRY_MIN.max(began.elapsed() / 4)).await;
        }
        Ok(())
    }
}
