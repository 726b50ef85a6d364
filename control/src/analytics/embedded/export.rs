//! Reading the raw events of some links, and no files but those that hold them.

use super::{
    Embedded,
    catalog::{self, Listed},
    staging,
};
use crate::{
    Error,
    analytics::{Events, LinkId, Newest},
};
use carom_table::clicks::DAY_MS;
use std::collections::BTreeSet;

pub struct Export {
    /// Sorted.
    links: Vec<LinkId>,
    now_ms: u64,
    files: BTreeSet<i64>,
    staged: Option<Events>,
}

impl Export {
    /// Finds the events in one transaction, so that none is missed as it moves to a file.
    pub fn begin(sink: &Embedded, mut links: Vec<LinkId>, now_ms: u64) -> Result<Self, Error> {
        links.sort_unstable();
        let ids: Vec<_> = links.iter().map(|link| link.id).collect();
        let mut export = Self { links, now_ms, files: BTreeSet::new(), staged: None };
        sink.read(|db| {
            for &id in &ids {
                catalog::files_of(db, id, &mut export.files)?;
            }
            let mut after_id = 0;
            while let Some(file) = Listed::next_to_index(db, after_id)? {
                export.files.insert(file.id);
                after_id = file.id;
            }
            let mut staged = Events::default();
            for id in staging::ids_of(db, &ids)? {
                staged.append(export.wanted(&staging::read(db, id)?));
            }
            export.staged = Some(staged);
            Ok(())
        })?;
        Ok(export)
    }

    /// The events of one file, or at last those that are staged.
    pub fn next_page(&mut self, sink: &Embedded) -> Result<Option<Events>, Error> {
        let Some(id) = self.files.pop_first() else { return Ok(self.staged.take()) };
        self.read_file(sink, id).map(Some)
    }

    /// Turns it into a reader of visits, which goes from the latest day back.
    pub fn backwards(self, sink: &Embedded) -> Result<Backwards, Error> {
        let mut files = Vec::new();
        sink.read(|db| {
            for &id in &self.files {
                files.extend(Listed::by_id(db, id)?.map(|file| (file.name.day, id)));
            }
            Ok(())
        })?;
        files.sort_unstable();
        Ok(Backwards { export: self, files })
    }

    fn read_file(&self, sink: &Embedded, id: i64) -> Result<Events, Error> {
        Ok(self.wanted(&sink.read_file(id)?))
    }

    fn wanted(&self, events: &Events) -> Events {
        events.select(events.events.iter().filter(|event| {
            let Ok(at) = self.links.binary_search_by_key(&event.link.id, |link| link.id) else {
                return false;
            };
            // An event from before its link was made is that of another, whose id a restore has
            // freed. A link that a wrong clock has dated in the future gives no such clue.
            let created_at_ms = self.links[at].created_at_ms;
            event.at_ms >= created_at_ms || created_at_ms > self.now_ms
        }))
    }
}

impl Embedded {
    /// All events of the file with this id. One that is gone has none.
    pub(super) fn read_file(&self, id: i64) -> Result<Events, Error> {
        if self.read(|db| Listed::by_id(db, id))?.is_some_and(|file| file.checksum.is_none()) {
            self.write(|db| match Listed::by_id(db, id)? {
                Some(file) if file.checksum.is_none() => self.files.index(db, &file),
                _ => Ok(()),
            })?;
        }
        let _still = self.files.hold_still();
        self.read(|db| match Listed::by_id(db, id)? {
            Some(file) => self.files.read(&file),
            None => Ok(Events::default()),
        })
    }
}

pub struct Backwards {
    export: Export,
    /// Days and ids. The next is the last.
    files: Vec<(u64, i64)>,
}

impl Backwards {
    /// Reads one file, and says whether more could hold a visit that is wanted.
    pub fn step(&mut self, sink: &Embedded, newest: &mut Newest) -> Result<bool, Error> {
        if let Some(staged) = self.export.staged.take() {
            newest.add(&staged);
        }
        while let Some((day, id)) = self.files.pop() {
            if (day + 1) * DAY_MS <= newest.range_ms.start {
                break;
            }
            if day * DAY_MS < newest.range_ms.end {
                newest.add(&self.export.read_file(sink, id)?);
                return Ok(true);
            }
        }
        Ok(false)
    }
}
