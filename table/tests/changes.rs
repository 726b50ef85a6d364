//! A snapshot, its overlay and compaction, against a map; and the feed's frames.

use carom_table::{
    Error, Lookups, Record, Snapshot, Status, Table, Takedowns, Target, Visit,
    feed::{self, Changes, Commit},
    snapshot::Builder,
};
use std::{collections::BTreeMap, io::Cursor, sync::Arc};

fn stream(commits: &[(&str, &str, &[Record<'_>])]) -> Vec<u8> {
    let mut stream = feed::header();
    for (after, position, records) in commits {
        let mut encoded = Vec::new();
        records.iter().for_each(|record| record.encode(&mut encoded));
        Commit { after, position, records: &encoded }.encode(&mut stream);
    }
    stream
}

#[test]
fn table_and_overlay_agree_with_a_map() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("snapshot");
    let open = |file: Vec<u8>| {
        let snapshot = Snapshot::open(file).unwrap();
        snapshot.verify().unwrap();
        Table::new(Arc::new(snapshot))
    };
    let keys: Vec<_> = (0..600).map(|at| at.to_string()).collect();
    let text = [b'x'; 100_000];
    for seed in 0..8 {
        let mut random = fastrand::Rng::with_seed(seed);
        // The last seed's table grows past one shard.
        let longest = if seed == 7 { text.len() } else { 50 };
        let empty = Builder::with_seed(&path, seed).unwrap().finish("", |_| {}, drop).unwrap();
        empty.publish().unwrap();
        let mut table = open(std::fs::read(&path).unwrap());
        let mut model = BTreeMap::new();
        for step in 0..20 {
            let change = |_| Record {
                key: keys[random.usize(..keys.len())].as_bytes(),
                destination: &text[..random.usize(..longest)],
                status: Status::ALL[random.usize(..10)],
                ..Record::default()
            };
            let records: Vec<_> = (0..60).map(change).collect();
            let changes = Arc::new(Changes::read(stream(&[("", "", &records)]), "").0);
            table.apply(&changes, 0..25);
            table.apply(&changes, 25..60);
            model.extend(records.iter().map(|record| (record.key, *record)));
            model.retain(|_, record| record.status != Status::Removed);
            if step % 6 == 5 {
                let mut file = Cursor::new(Vec::new());
                table.compact(&mut file, "here").unwrap();
                table = open(file.into_inner());
                assert_eq!(
                    (table.snapshot().links(), table.snapshot().position()),
                    (model.len() as u64, "here")
                );
            }
            let mut lookups = Lookups::default();
            for path in keys.iter().map(String::as_bytes) {
                let lookup_id = lookups.ask(&table, Target { path, ..Target::default() });
                assert!(
                    lookups.take(&table, lookup_id, &Visit::default()).unwrap().map(|it| it.record)
                        == model.get(path).copied(),
                    "seed {seed}, step {step}"
                );
            }
        }
        assert_eq!(table.snapshot().shard_count() > 1, seed == 7);
    }
}

#[test]
fn reading_stops_at_damage_or_a_gap_and_keeps_what_came_before() {
    let records = [Record { key: b"a", destination: b"/x", ..Record::default() }];
    let first = stream(&[("0", "1", &records)]);
    let whole = stream(&[("0", "1", &records), ("1", "2", &records)]);
    let flipped = |at: usize| [&whole[..at], &[!whole[at]], &whole[at + 1..]].concat();
    let split = [Record { destination: b"/x\r\nA: b", ..records[0] }];
    let broken = (first.len() + 1..whole.len()).flat_map(|at| [whole[..at].to_vec(), flipped(at)]);
    let with_gap = stream(&[("0", "1", &records), ("5", "6", &records)]);
    let with_line_break = stream(&[("0", "1", &records), ("1", "6", &split)]);
    for bytes in broken.chain([with_gap, with_line_break]) {
        let (changes, outcome) = Changes::read(bytes, "0");
        assert_eq!((changes.position(), changes.all().len(), outcome.is_err()), ("1", 1, true));
    }
    assert!(matches!(Changes::read(flipped(8), "0").1, Err(Error::NewerVersion { .. })));
    for (kind, skipped) in [(9u32, true), (1 << 31 | 9, false)] {
        let frame = [kind.to_le_bytes(), [0; 4]].concat();
        let bytes = [
            &first[..],
            &frame,
            &xxhash_rust::xxh3::xxh3_64(&frame).to_le_bytes(),
            &whole[first.len()..],
        ]
        .concat();
        assert_eq!(Changes::read(bytes, "0").0.position() == "2", skipped);
    }
}

#[test]
fn a_takedown_and_its_lifting_leave_the_compiled_rules_alone() {
    let mut table = Table::new(Arc::new(Snapshot::<Vec<u8>>::empty()));
    let rules = table.rules.clone();
    for down in [true, false] {
        let stream =
            Takedowns::with_record("bad.example", down, |record| stream(&[("", "", &[*record])]));
        table.extend(&[Arc::new(Changes::read(stream, "").0)]);
        assert_eq!(table.takedowns.covers(b"https://bad.example/"), down);
        assert!(Arc::ptr_eq(&table.rules, &rules));
    }
}
