//! Reading an uploaded link file in bounded memory, and checking its rows as far as that needs no
//! store.

use super::{
    Gate,
    gate::{Admitted, Way},
    loops::Homeward,
};
use crate::{Error, access::Caller, threads::Interest};
use carom_link::{Draft, Link, Refusal, Status};
use carom_loader::{Input, Options, SpentCounts, Summary};
use carom_table::Record;
use hashbrown::{HashMap, hash_map::Entry};
use serde::Serialize;
use siphasher::sip128::SipHasher13;
use std::hash::{BuildHasher, RandomState};

/// Bounds the answer, and what is remembered of each row to find a repeated code.
const ROWS_MAX: usize = 200_000;
/// Rows are sorted and stored in chunks of this size. A batch of `carom import` is usually one.
const CHUNK_BYTES_ENOUGH: usize = 32 << 20;
/// For all rows of a sync, by the estimate of [`Chunk::add`], which overrates scripts several times.
const ALL_BYTES_MAX: usize = 400 << 20;
/// What a row takes besides its texts.
const ROW_BYTES: usize = size_of::<Row>() + 64;
/// Parsed, routes take about this many times the room of their text.
const PARSED_BYTES_PER_BYTE: usize = 20;
const REASON_BYTES_MAX: usize = 400;
/// So much of a row's destination is kept, to quote it if a later row with that code differs.
const REMEMBERED_BYTES_MAX: usize = 120;

#[derive(Serialize, utoipa::ToSchema)]
pub struct RefusedRow {
    /// Counted from 1.
    pub line: u64,
    /// Why it was not taken.
    pub reason: String,
}

impl RefusedRow {
    /// A reason may quote a long URL, and there may be one for every row.
    pub fn new(line: u64, error: &Error) -> Self {
        Self { line, reason: shortened(&error.to_string(), REASON_BYTES_MAX) }
    }
}

/// Leaves out the middle of a long text.
fn shortened(text: &str, bytes_max: usize) -> String {
    if text.len() <= bytes_max {
        return text.into();
    }
    let start = &text[..text.floor_char_boundary(bytes_max * 2 / 3)];
    let end = &text[text.ceil_char_boundary(text.len() - bytes_max / 3)..];
    [start, "…", end].concat()
}

#[derive(Clone)]
pub struct Row {
    pub line: u64,
    pub link: Admitted,
    pub homeward: Option<Box<Homeward>>,
}

#[derive(Default)]
pub struct Chunk {
    pub rows: Vec<Row>,
    pub refused: Vec<RefusedRow>,
    bytes: usize,
}

/// The first row with some key.
struct First {
    line: u64,
    record_hash: u64,
    status: Status,
    destination: String,
}

struct Reader<'a> {
    gate: &'a Gate,
    caller: &'a Caller,
    record_hasher: RandomState,
    key_hasher: SipHasher13,
    /// By the hash of the key.
    firsts: HashMap<u128, First>,
    spent_counts: SpentCounts,
}

/// Blocks. Gives `take` one chunk after another, but only once the whole file has proved readable
/// and within the limit, so that a file that is refused changes nothing.
pub fn read(
    gate: &Gate,
    caller: &Caller,
    input: &Input,
    options: Options,
    interest: &Interest,
    mut take: impl FnMut(Chunk) -> Result<(), Error>,
) -> Result<Summary, Error> {
    let options = Options { policy: gate.policy_for_files(), invent_codes: true, ..options };
    let mut reader = Reader {
        gate,
        caller,
        record_hasher: RandomState::new(),
        key_hasher: SipHasher13::new_with_key(&crate::random()),
        firsts: HashMap::new(),
        spent_counts: SpentCounts::default(),
    };
    // The first pass keeps one chunk and only counts the rest, so most files need no second.
    let mut chunk = Chunk::default();
    let mut rows = 0;
    let mut rows_kept = 0;
    let summary = each_row(input, &options, |line, link| {
        rows += 1;
        if rows > ROWS_MAX {
            return Err(Error::Refused(format!(
                "one upload takes {ROWS_MAX} rows; `carom import` takes any number"
            )));
        }
        if !chunk.is_full() {
            reader.add_to(&mut chunk, line, link);
            rows_kept += 1;
        }
        interest.check()
    })?;
    if rows_kept < rows {
        let mut rows_seen = 0;
        each_row(input, &options, |line, link| {
            rows_seen += 1;
            if chunk.is_full() {
                take(std::mem::take(&mut chunk).finish(gate)?)?;
            }
            if rows_seen > rows_kept {
                reader.add_to(&mut chunk, line, link);
            }
            interest.check()
        })?;
    }
    drop(reader);
    take(chunk.finish(gate)?).map(|()| summary)
}

fn each_row(
    input: &Input,
    options: &Options,
    mut visit: impl FnMut(u64, Result<Link, Refusal>) -> Result<(), Error>,
) -> Result<Summary, Error> {
    let mut outcome = Ok(());
    let read = carom_loader::read(input, options, &mut |line, link| {
        outcome = visit(line, link);
        outcome.is_ok()
    });
    outcome?;
    read.map_err(|cause| Error::Refused(cause.to_string()))
}

impl Reader<'_> {
    fn add_to(&mut self, chunk: &mut Chunk, line: u64, link: Result<Link, Refusal>) {
        match link.map_err(Error::from).and_then(|link| self.check(line, link)) {
            Ok(Some(row)) => chunk.add(row),
            Ok(None) => {}
            Err(error) => chunk.refused.push(RefusedRow::new(line, &error)),
        }
    }

    /// `None` for a row that says the same as an earlier one.
    fn check(&mut self, line: u64, link: Link) -> Result<Option<Row>, Error> {
        let link = self.gate.admit(self.caller, link, Way::Import)?;
        self.spent_counts.check(&link)?;
        if !Record::with_link(&link, |record| self.is_first(line, record))? {
            return Ok(None);
        }
        let homeward = Homeward::of(&self.gate.public_url, &link).map(Box::new);
        Ok(Some(Row { line, link, homeward }))
    }

    fn is_first(&mut self, line: u64, record: &Record<'_>) -> Result<bool, Error> {
        let record_hash = self.record_hasher.hash_one(record);
        let destination =
            shortened(&String::from_utf8_lossy(record.destination), REMEMBERED_BYTES_MAX);
        match self.firsts.entry(self.key_hasher.hash(record.key).as_u128()) {
            Entry::Vacant(free) => {
                free.insert(First { line, record_hash, status: record.status, destination });
                Ok(true)
            }
            Entry::Occupied(first) if first.get().record_hash == record_hash => Ok(false),
            Entry::Occupied(first) => {
                let First { line, status, destination: kept, .. } = first.get();
                let kept = Record { destination: kept.as_bytes(), status: *status, ..*record };
                let dropped = Record { destination: destination.as_bytes(), ..*record };
                let refusal = carom_loader::duplicate(&kept, &dropped, &format!("line {line}"));
                Err(Error::Conflict(refusal.cause))
            }
        }
    }
}

impl Chunk {
    /// For a caller that needs all rows at once.
    pub fn append(&mut self, more: Self, rows_max: usize) -> Result<(), Error> {
        self.rows.extend(more.rows);
        self.refused.extend(more.refused);
        self.bytes += more.bytes;
        if self.rows.len() > rows_max || self.bytes > ALL_BYTES_MAX {
            return Err(Error::Refused(format!(
                "a set may have {rows_max} links, or fewer that have routes or scripts; split it in two"
            )));
        }
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.bytes >= CHUNK_BYTES_ENOUGH
    }

    fn add(&mut self, row: Row) {
        let link = &row.link;
        let tags: usize = link.tags.iter().map(|tag| size_of::<String>() + tag.len()).sum();
        let texts = link.key.as_bytes().len() + link.destination.len();
        let title = link.title.as_ref().map_or(0, String::len);
        // The first hops of the check for loops hold further copies of the key and the destination.
        let copies = if row.homeward.is_some() { 3 } else { 1 };
        self.bytes += ROW_BYTES + title + tags + copies * texts;
        self.bytes += link.extras.text_bytes() * PARSED_BYTES_PER_BYTE;
        self.rows.push(row);
    }

    /// Blocks while it asks Safe Browsing.
    fn finish(mut self, gate: &Gate) -> Result<Self, Error> {
        let open = self.rows.iter().filter(|row| row.link.suspended != Some(Status::Blocked));
        let threats = gate.screen.threats(open.map(|row| -> &Draft { &row.link }))?;
        self.rows.retain(|row| match threats.check(&row.link) {
            Ok(()) => true,
            Err(error) => {
                self.refused.push(RefusedRow::new(row.line, &error));
                false
            }
        });
        // In this order, each page of the store's index is fetched once.
        self.rows.sort_by_cached_key(|row| row.link.key.import_order());
        Ok(self)
    }
}
