//! A set's versions, among the store's settings: one setting lists them, and each has its links in
//! further ones.

use super::places::{Place, Places};
use crate::{
    Error,
    access::sha256,
    links::upload::Row,
    publisher::Publisher,
    store::{Db, Priority, Store, Tx},
};
use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD as BASE64};
use carom_link::Key;
use carom_loader::export::Format;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap, HashSet};

const VERSIONS_MAX: usize = 10;
const OWNERS_SETS_MAX: usize = 100;
const PART_BYTES_ENOUGH: usize = 256 << 10;

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    pub number: u64,
    pub at_ms: u64,
    pub links: usize,
    /// It names the parts, so that two syncs at once cannot write to the same.
    id: u64,
    parts: usize,
    /// Its sync has ended, so the set has no link but these.
    is_complete: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    /// In Base64.
    pub key: String,
    /// The link, as an export has it.
    pub line: String,
    pub place: Option<Place>,
}

impl Entry {
    pub fn encode_key(key: &Key) -> String {
        BASE64.encode(key.as_bytes())
    }
}

#[derive(Clone)]
pub struct Set {
    pub owner: String,
    pub name: String,
    /// The oldest first.
    pub versions: Vec<Version>,
}

/// The setting that has the names of an owner's sets. Those of the sets themselves start with it.
fn owners_setting(owner: &str) -> String {
    format!("sets {}", BASE64.encode(sha256(owner)))
}

fn names(db: &Db, owner: &str) -> Result<BTreeSet<String>, Error> {
    Ok(db.setting(&owners_setting(owner))?.unwrap_or_default())
}

pub fn entries(rows: &[Row], mut places: Places) -> Vec<Entry> {
    let mut rows: Vec<_> = rows.iter().collect();
    rows.sort_by_key(|row| row.line);
    let entry = |row: &Row| {
        let mut line = Vec::new();
        Format::Jsonl.write(&row.link, &mut line);
        Entry {
            key: Entry::encode_key(&row.link.key),
            place: Some(places.take(row.line)),
            line: String::from_utf8_lossy(&line).into(),
        }
    };
    rows.into_iter().map(entry).collect()
}

/// Each of an owner's sets, with its versions.
pub async fn versions(store: &Store, owner: &str) -> Result<Vec<(String, Vec<Version>)>, Error> {
    Ok(Set::all(store, owner).await?.into_iter().map(|set| (set.name, set.versions)).collect())
}

/// `None` unless the link that engines hold under `key` has come from a sync.
pub async fn place_of(store: &Store, key: Key) -> Result<Option<Place>, Error> {
    let Some(stored) = store.read(move |db| db.link(&key)).await? else { return Ok(None) };
    let Some(name) = &stored.link.extras.set else { return Ok(None) };
    let set = Set::read(store, stored.owner(), name).await?;
    let Some(version) = set.versions.last() else { return Ok(None) };
    let wanted = Entry::encode_key(&stored.link.key);
    let mut place = None;
    let look = |entry: Entry| {
        if entry.key == wanted {
            place = entry.place;
        }
    };
    set.each_entry(store, version, look).await?;
    Ok(place)
}

/// Takes one link out of every version of its owner's sets, or without a key drops the sets.
pub async fn erase(publisher: &Publisher, owner: &str, key: Option<&Key>) -> Result<(), Error> {
    for set in Set::all(&publisher.store, owner).await? {
        let Some(key) = key else {
            let emptied = Set { versions: Vec::new(), ..set.clone() };
            emptied.drop_parts_of(publisher, set.versions.iter()).await?;
            publisher.change(Priority::Slice, move |tx| emptied.save(tx, &set)).await?;
            continue;
        };
        for part in set.versions.iter().flat_map(|version| set.parts(version)) {
            let erased = Entry::encode_key(key);
            let rewritten = publisher.change(Priority::Slice, move |tx| {
                let mut entries: Vec<Entry> = tx.setting(&part)?.unwrap_or_default();
                let is_there = entries.extract_if(.., |entry| entry.key == erased).count() > 0;
                if is_there { tx.save_setting(&part, &entries) } else { Ok(()) }
            });
            rewritten.await?;
        }
    }
    Ok(())
}

impl Set {
    /// One that does not exist has no versions.
    pub async fn read(store: &Store, owner: &str, name: &str) -> Result<Self, Error> {
        let mut set = Self { owner: owner.into(), name: name.into(), versions: Vec::new() };
        let setting = set.setting();
        set.versions = store.read(move |db| db.setting(&setting)).await?.unwrap_or_default();
        Ok(set)
    }

    async fn all(store: &Store, owner: &str) -> Result<Vec<Self>, Error> {
        let theirs = owner.to_owned();
        let mut sets = Vec::new();
        for name in store.read(move |db| names(db, &theirs)).await? {
            sets.push(Self::read(store, owner, &name).await?);
        }
        Ok(sets)
    }

    fn setting(&self) -> String {
        format!("{} {}", owners_setting(&self.owner), self.name)
    }

    fn parts(&self, version: &Version) -> Vec<String> {
        (0..version.parts)
            .map(|part| format!("{} {:x} {part}", self.setting(), version.id))
            .collect()
    }

    pub fn current(&self) -> u64 {
        self.versions.last().map_or(0, |version| version.number)
    }

    pub fn is_settled(&self) -> bool {
        self.versions.last().is_some_and(|version| version.is_complete)
    }

    /// Notes that the store has just the current version's links, and drops the oldest versions.
    pub fn settle(&mut self) {
        if let Some(current) = self.versions.last_mut() {
            current.is_complete = true;
        }
        self.versions.retain(|version| version.is_complete);
        self.versions.drain(..self.versions.len().saturating_sub(VERSIONS_MAX));
    }

    pub async fn each_entry(
        &self,
        store: &Store,
        version: &Version,
        mut visit: impl FnMut(Entry),
    ) -> Result<(), Error> {
        for part in self.parts(version) {
            let entries: Option<Vec<Entry>> = store.read(move |db| db.setting(&part)).await?;
            for entry in entries.ok_or_else(changed_meanwhile)? {
                visit(entry);
            }
        }
        Ok(())
    }

    /// The keys that its links can have, and that `wanted` has not.
    pub async fn gone_from(&self, store: &Store, wanted: &[Entry]) -> Result<Vec<Key>, Error> {
        let wanted: HashSet<_> = wanted.iter().map(|entry| &*entry.key).collect();
        let mut gone = BTreeSet::new();
        let since = self.versions.iter().rposition(|version| version.is_complete).unwrap_or(0);
        for version in &self.versions[since..] {
            let note = |entry: Entry| {
                if !wanted.contains(&*entry.key) {
                    gone.insert(entry.key);
                }
            };
            self.each_entry(store, version, note).await?;
        }
        Ok(gone.iter().rev().flat_map(|key| BASE64.decode(key)).map(Key::from_bytes).collect())
    }

    /// Gives the current version's entries the places that they have among `moved`.
    pub async fn update_places(
        &self,
        publisher: &Publisher,
        moved: Vec<Entry>,
    ) -> Result<(), Error> {
        let Some(version) = self.versions.last() else { return Ok(()) };
        let mut places: HashMap<_, _> = moved.into_iter().map(|it| (it.key, it.place)).collect();
        let mut entries = Vec::new();
        let mut has_moved = false;
        let update = |entry: Entry| {
            let place = places.remove(&entry.key).flatten();
            has_moved |= place != entry.place;
            entries.push(Entry { place, ..entry });
        };
        self.each_entry(&publisher.store, version, update).await?;
        if has_moved { self.replace_entries(publisher, entries).await } else { Ok(()) }
    }

    async fn replace_entries(
        &self,
        publisher: &Publisher,
        entries: Vec<Entry>,
    ) -> Result<(), Error> {
        let mut after = self.clone();
        let old = after.versions.pop().expect("the set has a version");
        after.add_version(publisher, entries).await?;
        let new = after.versions.pop().expect("one has just been added");
        after.versions.push(Version { id: new.id, parts: new.parts, ..old.clone() });
        let expected = self.clone();
        let saved = publisher.change(Priority::Slice, move |tx| after.save(tx, &expected)).await;
        let now = Self::read(&publisher.store, &self.owner, &self.name).await?;
        now.drop_parts_of(publisher, [&old, &new].into_iter()).await?;
        saved
    }

    /// Writes a new version's parts. The store does not list it until [`Set::save`].
    pub async fn add_version(
        &mut self,
        publisher: &Publisher,
        entries: Vec<Entry>,
    ) -> Result<(), Error> {
        let links = entries.len();
        let parts = split_into_parts(entries);
        let id = u64::from_le_bytes(crate::random());
        let version = Version {
            number: self.current() + 1,
            at_ms: crate::now_ms(),
            links,
            id,
            parts: parts.len(),
            is_complete: false,
        };
        for (name, entries) in self.parts(&version).into_iter().zip(parts) {
            publisher.change(Priority::Slice, move |tx| tx.save_setting(&name, &entries)).await?;
        }
        self.versions.push(version);
        Ok(())
    }

    /// Another control that shares the store may have synced it.
    pub fn check_unchanged(&self, db: &Db) -> Result<(), Error> {
        let stored: Vec<Version> = db.setting(&self.setting())?.unwrap_or_default();
        if stored == self.versions { Ok(()) } else { Err(changed_meanwhile()) }
    }

    /// Fails unless the store still has the set as `expected`.
    pub fn save(&self, tx: &mut Tx<'_>, expected: &Self) -> Result<(), Error> {
        expected.check_unchanged(tx)?;
        let mut names = names(tx, &self.owner)?;
        if self.versions.is_empty() {
            names.remove(&self.name);
            tx.forget_setting(&self.setting())?;
        } else {
            names.insert(self.name.clone());
            tx.save_setting(&self.setting(), &self.versions)?;
        }
        match names.len() {
            0 => tx.forget_setting(&owners_setting(&self.owner)),
            1..=OWNERS_SETS_MAX => tx.save_setting(&owners_setting(&self.owner), &names),
            _ => Err(Error::Refused(format!("an owner may have {OWNERS_SETS_MAX} sets"))),
        }
    }

    /// Removes the parts of those among `versions` that it does not have.
    pub async fn drop_parts_of(
        &self,
        publisher: &Publisher,
        versions: impl Iterator<Item = &Version>,
    ) -> Result<(), Error> {
        let dropped =
            versions.filter(|version| self.versions.iter().all(|own| own.id != version.id));
        let parts: Vec<_> = dropped.flat_map(|version| self.parts(version)).collect();
        if parts.is_empty() {
            return Ok(());
        }
        let forget = |tx: &mut Tx<'_>, parts: &mut Vec<String>| match parts.pop() {
            Some(part) => tx.forget_setting(&part).map(|()| true),
            None => Ok(false),
        };
        publisher.in_slices(parts, forget).await.map(drop)
    }
}

/// There is always at least one part, even with no entries.
fn split_into_parts(entries: Vec<Entry>) -> Vec<Vec<Entry>> {
    let mut parts = Vec::new();
    let mut part = Vec::new();
    let mut bytes = 0;
    for entry in entries {
        if bytes >= PART_BYTES_ENOUGH {
            parts.push(std::mem::take(&mut part));
            bytes = 0;
        }
        bytes += entry.key.len() + entry.line.len() + entry.place.as_ref().map_or(0, Place::bytes);
        part.push(entry);
    }
    parts.push(part);
    parts
}

fn changed_meanwhile() -> Error {
    Error::Conflict("another sync has changed the set meanwhile; run this one again".into())
}
