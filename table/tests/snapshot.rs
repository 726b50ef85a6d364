//! The snapshot against a model, and against every way to damage its file.

use carom_table::{
    Error, Key, Lookups, Record, Snapshot, Status, Table, Target, Visit, snapshot::Builder,
};
use std::{collections::BTreeMap, sync::Arc, sync::Mutex};

fn build(seed: u64, records: &[Record<'_>], conflicts: &Mutex<Vec<(u64, u64)>>) -> Vec<u8> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("snapshot");
    let mut builder = Builder::with_seed(&path, seed).unwrap();
    (0..).zip(records).for_each(|(origin, record)| builder.add(record, origin));
    let note = |conflict: carom_table::snapshot::Conflict<'_>| {
        conflicts.lock().unwrap().push((conflict.dropped_origin, conflict.kept_origin));
    };
    builder.finish("7.7", note, drop).unwrap().publish().unwrap();
    std::fs::read(path).unwrap()
}

fn word(random: &mut fastrand::Rng, letters: &[u8], longest: usize) -> Vec<u8> {
    (0..random.usize(..=longest)).map(|_| letters[random.usize(..letters.len())]).collect()
}

#[test]
fn agrees_with_a_map() {
    // The last case is large enough to spill to disk and to need several shards.
    let cases =
        (0..40).map(|seed| (seed, seed as usize * seed as usize, 40)).chain([(40, 24_000, 8000)]);
    for (seed, count, longest) in cases {
        let random = &mut fastrand::Rng::with_seed(seed);
        let mut text =
            || (word(random, b"abcAB/", 9), vec![b'a' + random.u8(..26); random.usize(..longest)]);
        let texts: Vec<_> = (0..count).map(|_| text()).collect();
        let records: Vec<_> = (texts.iter())
            .map(|(key, destination)| Record {
                key,
                destination,
                status: Status::ALL[random.usize(..9)],
                expires_at_ms: random.bool().then(|| random.u64(..)),
                cache_s: random.bool().then(|| random.u32(..)),
                forward_query: random.bool(),
                rank: random.bool().then(|| random.u32(..)),
            })
            .collect();
        let mut model = BTreeMap::new();
        let mut repeats = Vec::new();
        for (origin, record) in (0..).zip(&records) {
            let (first, _) = *model.entry(record.key).or_insert((origin, *record));
            if first != origin {
                repeats.push((origin, first));
            }
        }
        let conflicts = Mutex::default();
        let snapshot = Snapshot::open(build(seed, &records, &conflicts)).unwrap();
        snapshot.verify().unwrap();
        conflicts.lock().unwrap().sort();
        assert_eq!(conflicts.into_inner().unwrap(), repeats, "seed {seed}");
        assert_eq!(
            (snapshot.links(), snapshot.records().count()),
            (model.len() as u64, model.len()),
            "seed {seed}"
        );
        assert_eq!(snapshot.shard_count() > 1, seed == 40);
        let probes: Vec<_> = (0..500).map(|_| word(random, b"abcAB/", 9)).collect();
        for key in model.keys().copied().chain(probes.iter().map(Vec::as_slice)) {
            assert_eq!(
                snapshot.get(key).unwrap(),
                model.get(key).map(|(_, record)| *record),
                "seed {seed}"
            );
        }
    }
}

fn codes(count: usize) -> Vec<u8> {
    let keys: Vec<_> = (0..count).map(|at| format!("code{at}")).collect();
    let link = |key| Record { key, destination: b"https://example.org/", ..Record::default() };
    build(1, &keys.iter().map(|key| link(key.as_bytes())).collect::<Vec<_>>(), &Mutex::default())
}

#[test]
fn spends_under_16_bytes_a_link() {
    let snapshot = Snapshot::open(codes(1000)).unwrap();
    assert!(snapshot.file_bytes() - snapshot.payload_bytes() <= 16 * 1000);
}

#[test]
fn every_changed_byte_is_found_and_crashes_nothing() {
    let sound = codes(30);
    for (at, flip) in (0..sound.len()).flat_map(|at| [(at, 1), (at, 0x80), (at, 0xff)]) {
        let mut bytes = sound.clone();
        bytes[at] ^= flip;
        let Ok(snapshot) = Snapshot::open(bytes) else { continue };
        for link in 0..30 {
            let _ = snapshot.get(format!("code{link}").as_bytes());
        }
        assert!(snapshot.verify().is_err(), "byte {at}");
    }
}

#[test]
fn says_why_it_cannot_open() {
    let sound = codes(30);
    for length in 0..sound.len() {
        assert!(
            matches!(Snapshot::open(&sound[..length]), Err(Error::Truncated { .. })),
            "length {length}"
        );
    }
    let mut newer = sound.clone();
    newer[8] = 3;
    assert!(matches!(Snapshot::open(newer), Err(Error::NewerVersion { found: 3, .. })));
    assert!(matches!(Snapshot::open([&sound[..], b"x"].concat()), Err(Error::Damaged(_))));
    assert!(matches!(Snapshot::open(b"a\thttps://example.org/"), Err(Error::NotSnapshot)));
}

/// Gives the position section another type, with the checksums that a later carom would write.
fn with_section_type(kind: u64) -> Vec<u8> {
    let mut bytes = codes(3);
    let word = |bytes: &[u8], at: usize| {
        u64::from_le_bytes(bytes[at * 8..][..8].try_into().unwrap()) as usize
    };
    let list = word(&bytes, 7);
    bytes[list + 64..][..8].copy_from_slice(&kind.to_le_bytes());
    for (checksum_at, covered) in [(72, list..bytes.len()), (120, 0..120)] {
        let checksum = xxhash_rust::xxh3::xxh3_64(&bytes[covered]);
        bytes[checksum_at..][..8].copy_from_slice(&checksum.to_le_bytes());
    }
    bytes
}

#[test]
fn skips_an_unknown_section_unless_it_is_required() {
    Snapshot::open(with_section_type(99)).unwrap().verify().unwrap();
    assert!(matches!(
        Snapshot::open(with_section_type(1 << 31 | 99)),
        Err(Error::UnknownPart { kind: 99, .. })
    ));
}

#[test]
fn a_crafted_list_of_sections_does_not_open() {
    let mut bytes = codes(3);
    let list = u64::from_le_bytes(bytes[56..64].try_into().unwrap()) as usize;
    bytes.extend(bytes[list..].repeat(100));
    let list_checksum = xxhash_rust::xxh3::xxh3_64(&bytes[list..]);
    for (at, word) in
        [(16, bytes.len() as u64), (64, (bytes.len() - list) as u64), (72, list_checksum)]
    {
        bytes[at..][..8].copy_from_slice(&word.to_le_bytes());
    }
    let checksum = xxhash_rust::xxh3::xxh3_64(&bytes[..120]);
    bytes[120..128].copy_from_slice(&checksum.to_le_bytes());
    assert!(Snapshot::open(bytes).err().unwrap().to_string().contains("too many"));
}

#[test]
fn a_crafted_destination_does_not_verify() {
    let record = Record { key: b"a", destination: b"/x\r\nSet-Cookie: a=b", ..Record::default() };
    let error =
        Snapshot::open(build(1, &[record], &Mutex::default())).unwrap().verify().unwrap_err();
    assert!(error.to_string().contains("cannot stand in a header"));
}

#[test]
fn spellings_win_in_order() {
    let key = |domain, path: &str, query| Key::new(domain, path.as_bytes(), query).unwrap();
    let keys = [
        key("", "abc", ""),
        key("", "abc", "b=2&a=1"),
        key("one.example", "abc", ""),
        key("one.example", "own", ""),
        key("", "dir/", ""),
        key("", "both", ""),
        key("", "both/", ""),
        key("", "café", ""),
        key("", "q", "a=1%26b%3D2"),
        key("", "Straße/Ü", "X=1").folded(),
        key("", "", ""),
    ];
    let names: Vec<_> = (0..keys.len()).map(|at| format!("/to/{at}")).collect();
    let record = |at: usize| Record {
        key: keys[at].as_bytes(),
        destination: names[at].as_bytes(),
        ..Record::default()
    };
    let bytes = build(1, &(0..keys.len()).map(record).collect::<Vec<_>>(), &Mutex::default());
    let table = Table::new(Arc::new(Snapshot::open(bytes).unwrap()));
    let mut lookups = Lookups::default();
    for (host, target, wanted) in [
        ("", "abc", Some(0)),
        ("", "ABC", None),
        ("", "abc/", Some(0)),
        ("", "%61bc", Some(0)),
        ("", "%2561bc", None),
        ("", "abc?fbclid=1", Some(0)),
        ("", "abc?a=1&b=2", Some(1)),
        ("", "abc?b=%32&&a=1", Some(1)),
        ("", "abc/?a=1&b=2", Some(1)),
        ("", "abc?a=%02", Some(0)),
        ("ONE.example", "abc", Some(2)),
        ("one.example", "abc?a=1&b=2", Some(1)),
        ("two.example", "abc", Some(0)),
        ("one.example", "own/", Some(3)),
        ("two.example", "own", None),
        ("two.example", "own%01one.example", None),
        ("", "dir", Some(4)),
        ("", "both", Some(5)),
        ("", "both/", Some(6)),
        ("", "caf%c3%A9", Some(7)),
        ("", "q?a=1%26b%3d2", Some(8)),
        ("", "q?a=1&b=2", None),
        ("", "STRA%C3%9FE/%C3%BC?x=1", Some(9)),
        ("", "", Some(10)),
        ("", "abc.", Some(0)),
        ("", "dir/%29.", Some(4)),
        ("", "abc....", None),
    ] {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let lookup_id = lookups.ask(
            &table,
            Target { host: host.as_bytes(), path: path.as_bytes(), query: query.as_bytes() },
        );
        assert_eq!(
            lookups.take(&table, lookup_id, &Visit::default()).unwrap().map(|it| it.record),
            wanted.map(record),
            "{host}/{target}"
        );
    }
}

#[test]
fn after_a_scrub_no_changed_byte_gives_a_wrong_answer() {
    let sound = Snapshot::open(codes(30)).unwrap();
    for at in 0..sound.backing().len() {
        let mut bytes = sound.backing().clone();
        bytes[at] ^= 1;
        let Ok(snapshot) = Snapshot::open(bytes) else { continue };
        assert!(snapshot.scrub().is_err() && snapshot.is_damaged(), "byte {at}");
        for link in 0..30 {
            assert!(snapshot.get(format!("code{link}").as_bytes()).is_err(), "byte {at}");
        }
    }
}

#[test]
fn a_scrub_finds_any_byte_that_changes_after_opening() {
    /// Turns from the first file to the second, as a mapping does whose disk rots.
    struct Rotting([Vec<u8>; 2], std::cell::Cell<usize>);
    impl AsRef<[u8]> for Rotting {
        fn as_ref(&self) -> &[u8] {
            &self.0[self.1.get()]
        }
    }
    let sound = codes(30);
    for at in 0..sound.len() {
        let mut changed = sound.clone();
        changed[at] ^= 1;
        let snapshot = Snapshot::open(Rotting([sound.clone(), changed], 0.into())).unwrap();
        assert!(snapshot.scrub().is_ok() && !snapshot.is_damaged());
        snapshot.backing().1.set(1);
        assert!(snapshot.scrub().is_err() && snapshot.is_damaged(), "byte {at}");
    }
}
