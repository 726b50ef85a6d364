//! The links table. Every write to it also goes into the feed.

use super::{Db, Tx};
use crate::Error;
use carom_loader::Link;
use carom_table::{Key, Record, Status};
use rusqlite::{Row, params};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stored {
    /// 0 until it is saved.
    pub id: i64,
    /// Its owner and its time of creation are always set.
    pub link: Link,
    /// Blocked now, or when it was deleted: only an admin can bring it back.
    pub sealed: bool,
    pub updated_at_ms: u64,
}

#[derive(Clone, Default)]
pub struct Filter {
    pub owner: Option<String>,
    /// Part of the code, the destination, the title or a tag, in any ASCII case.
    pub text: Option<String>,
    pub tag: Option<String>,
    pub with_deleted: bool,
}

macro_rules! select {
    ($rest:literal) => {
        concat!(
            "SELECT id, owner, key, spelling, destination, status, suspended, sealed, expires_at_ms, cache_s, forward_query,
                    title, tags, imported_clicks, created_at_ms, updated_at_ms, rank FROM links ",
            $rest
        )
    };
}

impl Stored {
    pub fn new(link: Link) -> Self {
        Self { id: 0, sealed: link.suspended == Some(Status::Blocked), link, updated_at_ms: 0 }
    }

    pub fn owner(&self) -> &str {
        self.link.owner.as_deref().unwrap_or_default()
    }

    pub fn is_deleted(&self) -> bool {
        self.link.suspended == Some(Status::Deleted)
    }

    fn of(row: &Row<'_>) -> rusqlite::Result<Self> {
        let status = |number: usize| Status::ALL.get(number).copied().unwrap_or(Status::Gone);
        let spelling: Option<Vec<u8>> = row.get(3)?;
        let link = Link {
            owner: row.get(1)?,
            ignore_case: spelling.is_some(),
            key: Key::from_bytes(spelling.map_or_else(|| row.get(2), Ok)?),
            destination: row.get(4)?,
            status: status(row.get(5)?),
            suspended: row.get::<_, Option<usize>>(6)?.map(status),
            expires_at_ms: row.get(8)?,
            cache_s: row.get(9)?,
            forward_query: row.get(10)?,
            title: row.get(11)?,
            tags: row.get::<_, String>(12)?.split_terminator('|').map(Into::into).collect(),
            clicks: row.get(13)?,
            rank: row.get(16)?,
            created_at_ms: row.get(14)?,
        };
        Ok(Self { id: row.get(0)?, link, sealed: row.get(7)?, updated_at_ms: row.get(15)? })
    }
}

impl Db {
    /// The link under exactly this key, as engines hold it.
    pub fn link(&self, key: &Key) -> Result<Option<Stored>, Error> {
        self.first(select!("WHERE stem = ? AND key = ?"), [&key.stem(), key.as_bytes()], Stored::of)
    }

    /// The id and the time of creation of the link under `key`, unless it is deleted.
    pub fn living_id(&self, key: &Key) -> Result<Option<(i64, u64)>, Error> {
        let sql =
            "SELECT id, created_at_ms FROM links WHERE stem = ? AND key = ? AND suspended IS NOT ?";
        self.first(sql, params![key.stem(), key.as_bytes(), Status::Deleted as u8], |row| {
            row.try_into()
        })
    }

    pub fn link_by_id(&self, id: i64) -> Result<Option<Stored>, Error> {
        self.first(select!("WHERE id = ?"), [id], Stored::of)
    }

    pub fn has_stem_of(&self, key: &Key) -> Result<bool, Error> {
        Ok(self.first("SELECT 1 FROM links WHERE stem = ?", [key.stem()], |_| Ok(()))?.is_some())
    }

    /// Among the links with the stem of `key`: those under `key` or its any-case form, other owners' and sealed ones.
    /// One owner's many queries on a single path are not walked.
    pub fn relatives(&self, key: &Key, owner: &str) -> Result<Vec<Stored>, Error> {
        if !self.has_stem_of(key)? {
            return Ok(Vec::new());
        }
        let sql = select!(
            "WHERE id IN (SELECT id FROM links WHERE stem = ?1 AND owner = ?2 AND key IN (?3, ?4)
             UNION SELECT id FROM links WHERE stem = ?1 AND owner < ?2 UNION SELECT id FROM links WHERE stem = ?1 AND owner > ?2
             UNION SELECT id FROM links INDEXED BY links_sealed WHERE stem = ?1 AND sealed)"
        );
        self.all(
            sql,
            params![key.stem(), owner, key.as_bytes(), key.folded().as_bytes()],
            Stored::of,
        )
    }

    /// The newest links that are older than the one with the id `before`.
    pub fn links_before(
        &self,
        before: i64,
        filter: &Filter,
        limit: u32,
    ) -> Result<Vec<Stored>, Error> {
        self.page("id < ?1", "DESC", before, filter, limit)
    }

    /// The oldest links that are newer than the one with the id `after`.
    pub fn links_after(
        &self,
        after: i64,
        filter: &Filter,
        limit: u32,
    ) -> Result<Vec<Stored>, Error> {
        self.page("id > ?1", "ASC", after, filter, limit)
    }

    fn page(
        &self,
        beyond: &str,
        order: &str,
        cursor: i64,
        filter: &Filter,
        limit: u32,
    ) -> Result<Vec<Stored>, Error> {
        // Two texts, so that the planner can take the owner's index where there is an owner.
        let owned = if filter.owner.is_some() { "owner = ?2" } else { "?2 IS NULL" };
        let sql = format!(
            "{}WHERE {beyond} AND {owned} AND (?3 IS NULL OR suspended IS NOT ?3) AND (?4 IS NULL OR instr('|' || tags || '|', '|' || ?4 || '|'))
             AND (?5 IS NULL OR destination LIKE ?5 ESCAPE '\\' OR CAST(key AS TEXT) LIKE ?5 ESCAPE '\\'
                  OR title LIKE ?5 ESCAPE '\\' OR tags LIKE ?5 ESCAPE '\\') ORDER BY id {order} LIMIT ?6",
            select!("")
        );
        let pattern = filter.text.as_ref().map(|text| {
            format!("%{}%", text.replace('\\', "\\\\").replace('%', "\\%").replace('_', "\\_"))
        });
        let left_out = (!filter.with_deleted).then_some(Status::Deleted as u8);
        self.all(
            &sql,
            params![cursor, filter.owner, left_out, filter.tag, pattern, limit],
            Stored::of,
        )
    }

    pub fn each_link(&self, mut visit: impl FnMut(Stored)) -> Result<(), Error> {
        Ok(self
            .0
            .prepare(select!(""))?
            .query_map([], Stored::of)?
            .try_for_each(|stored| stored.map(&mut visit))?)
    }

    /// Some links that expired before `before_ms`.
    pub fn expired_links(&self, before_ms: u64) -> Result<Vec<Stored>, Error> {
        self.all(
            select!("WHERE expires_at_ms < ? AND NOT sealed LIMIT 1000"),
            [before_ms],
            Stored::of,
        )
    }
}

impl Tx<'_> {
    /// An owner's links to a destination, oldest first.
    pub fn links_to(&self, destination: &str, owner: &str) -> Result<Vec<Stored>, Error> {
        // Made on first use: it would slow every import, and most installations never need it.
        self.run(
            "CREATE INDEX IF NOT EXISTS links_by_destination ON links (destination, owner)",
            [],
        )?;
        self.all(
            select!(
                "WHERE destination = ? AND owner = ? AND suspended IS NULL ORDER BY id LIMIT 1000"
            ),
            [destination, owner],
            Stored::of,
        )
    }

    /// Adds or replaces a link, by its id.
    pub fn save(&mut self, stored: &mut Stored) -> Result<(), Error> {
        stored.updated_at_ms = self.now_ms;
        stored.link.created_at_ms.get_or_insert(self.now_ms);
        let link = &stored.link;
        // `OR FAIL` spares SQLite a journal for each statement; the savepoint undoes a failure.
        let sql = if stored.id == 0 {
            "INSERT OR FAIL INTO links VALUES (nullif(?1, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        } else {
            "UPDATE OR FAIL links SET (stem, owner, key, spelling, destination, status, suspended, sealed, expires_at_ms, cache_s,
             forward_query, rank, title, tags, imported_clicks, created_at_ms, updated_at_ms)
             = (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18) WHERE id = ?1"
        };
        let key = link.table_key();
        if stored.id != 0 {
            let old_key = self.first("SELECT key FROM links WHERE id = ?", [stored.id], |row| {
                row.get::<_, Vec<u8>>(0)
            })?;
            for key in old_key.iter().filter(|old_key| *old_key != key.as_bytes()) {
                Record { key, status: Status::Removed, ..Record::default() }
                    .encode(&mut self.records);
            }
        }
        let values = params![
            stored.id,
            key.stem(),
            link.owner,
            key.as_bytes(),
            link.ignore_case.then(|| link.key.as_bytes()),
            link.destination,
            link.status as u8,
            link.suspended.map(|status| status as u8),
            stored.sealed,
            link.expires_at_ms,
            link.cache_s,
            link.forward_query,
            link.rank,
            link.title,
            link.tags.join("|"),
            link.clicks,
            link.created_at_ms,
            stored.updated_at_ms,
        ];
        self.run(sql, values)?;
        link.with_record(|record| record.encode(&mut self.records));
        if stored.id == 0 {
            stored.id = self.0.last_insert_rowid();
        }
        Ok(())
    }
}
