//! Raw events: staged in the transaction that counts them, then written as Parquet files named
//! `DAY-FIRST.parquet`, by UTC day since 1970 and the first staged row in them.

use super::{LinkId, decode, encode, tally::DIMENSIONS};
use crate::Error;
use carom_table::clicks::DAY_MS;
use parquet::{
    basic::Compression,
    data_type::{BoolType, ByteArray, ByteArrayType, DataType, Int64Type},
    errors::ParquetError,
    file::{
        properties::WriterProperties,
        reader::SerializedFileReader,
        writer::{SerializedFileWriter, SerializedRowGroupWriter},
    },
    record::RowAccessor,
};
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};
use std::{
    collections::BTreeMap,
    fs::{self, File},
    path::{Path, PathBuf},
    sync::Arc,
};

pub const STAGED_MS_MAX: u64 = 600_000;
const STAGED_EVENTS_MAX: f64 = 250_000.0;
const SCHEMA: &str = "message carom_clicks_v1 {
    required int64 link_id; required int64 at (TIMESTAMP(MILLIS, true)); required int64 weight; required int64 visitor;
    required boolean bot; required binary country (STRING); required binary city (STRING); required binary referrer (STRING);
    required binary browser (STRING); required binary os (STRING); required binary device (STRING); }";

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Event {
    pub link: LinkId,
    pub at_ms: u64,
    pub bot: bool,
    pub weight: u32,
    pub visitor: u32,
    /// By `Dimension`: places in `Events::texts`.
    pub values: [u32; DIMENSIONS],
}

#[derive(Serialize, Deserialize)]
pub struct Events {
    pub texts: Vec<String>,
    pub events: Vec<Event>,
}

/// An event as a file has it. `T` is its text, or a reference to that.
pub struct Row<T = ByteArray> {
    /// The link's id, the time, the weight and the visitor.
    pub numbers: [i64; 4],
    pub bot: bool,
    pub values: [T; DIMENSIONS],
}

impl From<ParquetError> for Error {
    fn from(cause: ParquetError) -> Self {
        Self::Unavailable(format!("a file of raw events has failed: {cause}"))
    }
}

pub fn stage(db: &Connection, events: &Events, now_ms: u64) -> Result<(), Error> {
    Ok(db
        .execute(
            "INSERT INTO staged VALUES (NULL, ?, ?, ?)",
            params![now_ms, events.events.len(), encode(events)],
        )
        .map(drop)?)
}

/// Does nothing unless there are many, or some from before `due_ms`. After a crash it writes the
/// same names again, so no event is there twice.
pub fn write_staged(db: &Connection, directory: &Path, due_ms: u64) -> Result<(), Error> {
    let summary =
        db.query_row("SELECT min(id), min(at_ms), total(count) FROM staged", [], |row| {
            <(Option<u64>, Option<u64>, f64)>::try_from(row)
        })?;
    let (Some(first), Some(oldest_ms), count) = summary else { return Ok(()) };
    if oldest_ms >= due_ms && count < STAGED_EVENTS_MAX {
        return Ok(());
    }
    let mut staged = Vec::new();
    for bytes in db
        .prepare("SELECT events FROM staged ORDER BY id")?
        .query_map([], |row| row.get::<_, Vec<u8>>(0))?
    {
        let Events { texts, events } = decode(&bytes?)?;
        staged.push((
            texts.into_iter().map(|text| ByteArray::from(text.into_bytes())).collect::<Vec<_>>(),
            events,
        ));
    }
    let mut by_day = BTreeMap::<u64, Vec<Row<&ByteArray>>>::new();
    for (texts, event) in
        staged.iter().flat_map(|(texts, events)| events.iter().map(move |event| (texts, event)))
    {
        let numbers =
            [event.link.id, event.at_ms as i64, event.weight.into(), event.visitor.into()];
        by_day.entry(event.at_ms / DAY_MS).or_default().push(Row {
            numbers,
            bot: event.bot,
            values: event.values.map(|at| &texts[at as usize]),
        });
    }
    by_day.iter().try_for_each(|(day, rows)| {
        write(&directory.join(format!("{day}-{first}.parquet")), rows)
    })?;
    Ok(db.execute("DELETE FROM staged", []).map(drop)?)
}

fn write(path: &Path, rows: &[Row<impl std::borrow::Borrow<ByteArray>>]) -> Result<(), Error> {
    fn column<T: DataType>(
        group: &mut SerializedRowGroupWriter<'_, &File>,
        values: impl Iterator<Item = T::T>,
    ) -> Result<(), ParquetError> {
        let mut column = group.next_column()?.expect("the schema has it");
        column.typed::<T>().write_batch(&values.collect::<Vec<_>>(), None, None)?;
        column.close()
    }
    // One name, so that a crash leaves no second copy for an erasure to miss.
    let partial = path.with_file_name("partial");
    let (file, schema) =
        (File::create(&partial)?, Arc::new(parquet::schema::parser::parse_message_type(SCHEMA)?));
    let mut writer = SerializedFileWriter::new(
        &file,
        schema,
        Arc::new(WriterProperties::builder().set_compression(Compression::SNAPPY).build()),
    )?;
    let mut group = writer.next_row_group()?;
    (0..4).try_for_each(|at| {
        column::<Int64Type>(&mut group, rows.iter().map(|row| row.numbers[at]))
    })?;
    column::<BoolType>(&mut group, rows.iter().map(|row| row.bot))?;
    (0..DIMENSIONS).try_for_each(|at| {
        column::<ByteArrayType>(&mut group, rows.iter().map(|row| row.values[at].borrow().clone()))
    })?;
    group.close()?;
    writer.close()?;
    file.sync_all()?;
    fs::rename(partial, path)?;
    Ok(File::open(path.with_file_name(""))?.sync_all()?)
}

fn read(path: &Path) -> Result<Vec<Row>, Error> {
    let convert = |row: parquet::record::Row| {
        let mut read = Row {
            numbers: [0; 4],
            bot: row.get_bool(4)?,
            values: <[ByteArray; DIMENSIONS]>::default(),
        };
        (0..4).try_for_each(|at| {
            if at == 1 { row.get_timestamp_millis(at) } else { row.get_long(at) }
                .map(|number| read.numbers[at] = number)
        })?;
        (0..DIMENSIONS).try_for_each(|at| {
            row.get_string(5 + at).map(|text| read.values[at] = text.as_str().into())
        })?;
        Ok::<_, ParquetError>(read)
    };
    Ok(SerializedFileReader::new(File::open(path)?)?
        .into_iter()
        .map(|row| convert(row?))
        .collect::<Result<_, _>>()?)
}

/// Each file with its day, oldest first.
fn files(directory: &Path) -> Result<Vec<(u64, PathBuf)>, Error> {
    let day =
        |path: PathBuf| Some((path.file_name()?.to_str()?.split_once('-')?.0.parse().ok()?, path));
    let mut files: Vec<_> =
        fs::read_dir(directory)?.flatten().filter_map(|entry| day(entry.path())).collect();
    files.sort();
    Ok(files)
}

pub fn remove_before(directory: &Path, first_kept_day: u64) -> Result<(), Error> {
    Ok(files(directory)?
        .into_iter()
        .filter(|(day, _)| *day < first_kept_day)
        .try_for_each(|(_, path)| fs::remove_file(path))?)
}

pub fn each_of(
    directory: &Path,
    links: &[LinkId],
    mut visit: impl FnMut(Row) -> Result<(), Error>,
) -> Result<(), Error> {
    // An event from before its link was made is that of another, whose id a restore has freed.
    let is_wanted = |row: &Row| {
        links
            .binary_search_by_key(&row.numbers[0], |link| link.id)
            .is_ok_and(|at| row.numbers[1] as u64 >= links[at].created_at_ms)
    };
    for (_, path) in files(directory)? {
        read(&path)?.into_iter().filter(is_wanted).try_for_each(&mut visit)?;
    }
    Ok(())
}

pub fn erase(directory: &Path, links: &[i64]) -> Result<(), Error> {
    for (_, path) in files(directory)? {
        let (erased, kept): (Vec<_>, Vec<_>) =
            read(&path)?.into_iter().partition(|row| links.binary_search(&row.numbers[0]).is_ok());
        match (erased.is_empty(), kept.is_empty()) {
            (true, _) => {}
            (false, true) => fs::remove_file(path)?,
            (false, false) => write(&path, &kept)?,
        }
    }
    Ok(())
}
