//! Building a snapshot from records in any order, in bounded memory and on several cores.

use super::{
    layout::{self, Header},
    places::{self, PLACED_LINKS_MAX, Place},
    spill::{PARTITION_BITS, Partitions, Spill},
    write::{ShardDraft, Writer, Written, directory_of},
};
use crate::{Error, Record, Status};
use std::{
    fs::File,
    path::{Path, PathBuf},
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Each thread holds a shard, and more than this only wait for the disk.
const THREADS_MAX: usize = 8;

/// Two records with one key. The one with the lower origin is kept.
pub struct Conflict<'a> {
    pub kept: Record<'a>,
    pub kept_origin: u64,
    pub dropped: Record<'a>,
    pub dropped_origin: u64,
}

pub struct Builder<'a> {
    path: PathBuf,
    seed: u64,
    spill: Spill,
    records: u64,
    place: Option<&'a (dyn Fn(u64) -> Place + Sync)>,
}

impl<'a> Builder<'a> {
    /// Temporary files go beside `path`.
    pub fn new(path: &Path) -> Result<Self, Error> {
        // A secret seed keeps anyone from choosing keys that collide.
        Self::with_seed(path, getrandom::u64().map_err(std::io::Error::other)?)
    }

    pub fn with_seed(path: &Path, seed: u64) -> Result<Self, Error> {
        let spill = Spill::new(directory_of(path))?;
        Ok(Self { path: path.into(), seed, spill, records: 0, place: None })
    }

    /// Has a small snapshot keep the place that each record's origin stands for.
    pub fn keep_places(&mut self, place: &'a (dyn Fn(u64) -> Place + Sync)) {
        self.place = Some(place);
    }

    /// `origin` is the caller's name for where the record came from.
    pub fn add(&mut self, record: &Record<'_>, origin: u64) {
        self.records += 1;
        self.spill.push(xxh3_64_with_seed(record.key, self.seed), origin, record);
    }

    /// Calls `on_conflict` for every repeated key, and `on_progress` with the share that is done.
    pub fn finish(
        self,
        position: &str,
        on_conflict: impl Fn(Conflict<'_>) + Sync,
        on_progress: impl Fn(f64) + Sync,
    ) -> Result<Written, Error> {
        let path = self.path.clone();
        Written::create(&path, |file| self.write(file, position, on_conflict, on_progress))
    }

    fn write(
        self,
        file: &File,
        position: &str,
        on_conflict: impl Fn(Conflict<'_>) + Sync,
        on_progress: impl Fn(f64) + Sync,
    ) -> Result<Header, Error> {
        let partitions = self.spill.finish()?;
        let shard_bits =
            layout::shard_bits_for(partitions.bytes(), layout::SHARD_BYTES).min(PARTITION_BITS);
        let shards = 1 << shard_bits;
        let writer = Mutex::new(Writer::new(file, self.seed, shard_bits));
        let place = self.place.filter(|_| self.records <= PLACED_LINKS_MAX);
        let origins_by_shard = Mutex::new(vec![Vec::new(); shards]);
        let next = AtomicUsize::new(0);
        let work = || loop {
            let number = next.fetch_add(1, Relaxed);
            if number >= shards {
                return Ok::<_, Error>(());
            }
            let mut origins = Vec::new();
            let on_kept = |origin| {
                if place.is_some() {
                    origins.push(origin);
                }
            };
            let draft = draft_shard(&partitions, number, shard_bits, on_kept, &on_conflict)?;
            origins_by_shard.lock().expect("no worker panics")[number] = origins;
            writer.lock().expect("no worker panics").add_shard(number, &draft)?;
            on_progress((number + 1) as f64 / shards as f64);
        };
        let threads = std::thread::available_parallelism()?.get().min(THREADS_MAX).min(shards);
        std::thread::scope(|scope| {
            let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
            workers.into_iter().try_for_each(|worker| worker.join().expect("no worker panics"))
        })?;
        let mut writer = writer.into_inner().expect("no worker panics");
        let origins = origins_by_shard.into_inner().expect("no worker panics").concat();
        writer.places = place.map(|place| places::encode(origins.into_iter().map(place)));
        writer.finish(position)
    }
}

/// `on_kept` hears the origin of each record that the shard gets, in their order.
fn draft_shard(
    partitions: &Partitions,
    number: usize,
    shard_bits: u32,
    mut on_kept: impl FnMut(u64),
    on_conflict: &impl Fn(Conflict<'_>),
) -> Result<ShardDraft, Error> {
    let per_shard = 1 << (PARTITION_BITS - shard_bits);
    let mut draft = ShardDraft::default();
    let mut buffer = Vec::new();
    for partition in number * per_shard..(number + 1) * per_shard {
        let entries = partitions.sorted(partition, &mut buffer)?;
        for same_key in
            entries.chunk_by(|a, b| a.hash == b.hash && a.record().key == b.record().key)
        {
            let first = &same_key[0];
            let kept = first.record();
            let kept_origin = first.origin;
            draft.push(first.hash, &kept);
            if kept.status != Status::Removed {
                on_kept(kept_origin);
            }
            for other in &same_key[1..] {
                on_conflict(Conflict {
                    kept,
                    kept_origin,
                    dropped: other.record(),
                    dropped_origin: other.origin,
                });
            }
        }
    }
    Ok(draft)
}
