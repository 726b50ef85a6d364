//! Erasing and exporting some links' clicks among many others'.

use crate::sink::{NOW_MS, Sink, Visit, fails, link};
use carom_control::analytics::embedded::{Erasure, Job, Progress};
use std::fs;

const ERASED: &str = "zq7-erased";

#[test]
fn nothing_of_the_erased_is_left_on_disk_and_all_else_is() {
    const LINKS: i64 = 600;
    const ROUNDS: u64 = 12;
    let is_erased = |id: &i64| id % 3 == 0;
    let sink = Sink::new();
    let mut random = fastrand::Rng::with_seed(1);
    // Rows that grow unevenly move between SQLite's pages, and could leave copies behind.
    for round in 0..ROUNDS {
        sink.count((1..=LINKS).map(|id| {
            let site = if is_erased(&id) { ERASED } else { "kept" };
            let referrer = format!("{site}.{}", "x".repeat(random.usize(..80)));
            Visit { at_ms: NOW_MS - round, referrer, ..Visit::to(id) }
        }));
        if round % 5 == 4 {
            sink.write_out();
        }
    }
    assert!(sink.holds(ERASED));

    sink.run(Erasure::of((1..=LINKS).filter(is_erased).collect())).unwrap();
    assert!(!sink.holds(ERASED));
    let (erased, kept): (Vec<_>, Vec<_>) = (1..=LINKS).partition(is_erased);
    assert_eq!(sink.export(erased.into_iter().map(link)).unwrap(), [0; 0]);
    assert_eq!(
        sink.export(kept.iter().copied().map(link)).unwrap().len(),
        kept.len() * ROUNDS as usize
    );
    assert_eq!([sink.total(3).unwrap(), sink.total(4).unwrap()], [0, ROUNDS]);
}

#[test]
fn only_the_file_with_the_links_events_is_read() {
    let sink = Sink::new();
    sink.count((0..20_000).map(|at| Visit::to(1 + at % 100)));
    sink.write_out();
    let files = sink.files();
    assert_eq!(files.len(), 3);
    for other in &files[1..] {
        fs::write(other, "reading this would fail").unwrap();
    }
    assert_eq!(sink.raw_count(1), 200);
    sink.erase(1).unwrap();
    assert_eq!([sink.raw_count(1), sink.raw_count(2)], [0, 200]);
    assert_eq!(sink.damaged_files(), [""; 0]);
}

#[test]
fn clicks_are_counted_and_written_out_between_the_steps() {
    const KEPT: i64 = 5000;
    let sink = Sink::new();
    sink.count((1..=3000).map(|id| Visit { referrer: ERASED.into(), ..Visit::to(id) }));
    let mut erasure = Erasure::of((1..=3000).collect());
    let mut steps = 0;
    while erasure.step(&sink.embedded).unwrap() != Progress::Done {
        steps += 1;
        sink.count([Visit::to(KEPT)]);
        // This moves events that the erasure has not reached yet.
        if steps == 2 {
            assert_eq!([sink.total(1).unwrap(), sink.total(3000).unwrap()], [0, 1]);
            sink.write_out();
        }
    }
    assert!(!sink.holds(ERASED));
    assert_eq!((sink.total(KEPT).unwrap(), sink.raw_count(KEPT)), (steps, steps as usize));
}

#[test]
fn an_erasure_does_not_succeed_while_a_reader_keeps_the_old_pages() {
    let sink = Sink::new();
    sink.count([Visit { referrer: ERASED.into(), ..Visit::to(1) }]);
    let reader = rusqlite::Connection::open(sink.path("clicks.sqlite")).unwrap();
    reader.execute_batch("BEGIN; SELECT count(*) FROM days").unwrap();
    fails(sink.erase(1), "the erasure is not complete");
    reader.execute_batch("COMMIT").unwrap();
    sink.erase(1).unwrap();
    assert!(!sink.holds(ERASED));
}

#[test]
fn a_crash_between_a_commit_and_its_file_leaves_the_committed_state() {
    let sink = Sink::new();
    sink.count([Visit { referrer: ERASED.into(), ..Visit::to(1) }, Visit::to(2)]);
    sink.write_out();
    let file = sink.files().remove(0);
    let pending = sink.path("events/.pending").join(file.file_name().unwrap());
    let before = fs::read(&file).unwrap();

    let sink = sink.reopen(|_| fs::write(&pending, "never committed").unwrap());
    assert_eq!((sink.raw_count(1), pending.exists()), (1, false));

    sink.erase(1).unwrap();
    let sink = sink.reopen(|_| {
        fs::rename(&file, &pending).unwrap();
        fs::write(&file, before).unwrap();
    });
    assert_eq!((sink.raw_count(2), sink.holds(ERASED)), (1, false));
}

#[test]
fn clicks_that_stay_staged_behind_a_full_write_are_exported_and_erased() {
    let sink = Sink::new();
    let many = (0..501_000).map(|_| Visit::to(1));
    let last = (0..100).map(|_| Visit { referrer: ERASED.into(), ..Visit::to(2) });
    sink.count(many.chain(last));
    let db = rusqlite::Connection::open(sink.path("clicks.sqlite")).unwrap();
    let staged: u32 = db.query_row("SELECT sum(count) FROM staged", [], |row| row.get(0)).unwrap();
    drop(db);
    assert!((100..1000).contains(&staged), "{staged} clicks stayed staged");

    assert_eq!(sink.raw_count(2), 100);
    sink.erase(2).unwrap();
    assert!(!sink.holds(ERASED));
}
