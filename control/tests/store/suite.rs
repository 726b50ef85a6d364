//! What any store and any lease must do. The `Place` of the including program picks them.

use super::Place;
use carom_control::{
    Error,
    mint::{
        Minter, Stock, code,
        lease::{self, Leased},
    },
    store::{Expected, IDS_PER_MS, Mark, Position, Priority, Store, Stored, Tx},
};
use carom_link::{Destination, Draft, Extras, Key};
use carom_table::feed::{self, Changes};
use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

fn key(code: &str) -> Key {
    Key::new("", code.as_bytes(), "").unwrap()
}

fn draft(key: Key, destination: &str) -> Draft {
    let destination = Destination::stored(destination.into());
    Draft { key, destination, owner: Some("o".into()), ..Draft::default() }
}

fn add(tx: &mut Tx<'_>, code: &str) -> Result<Stored, Error> {
    tx.add(draft(key(code), "/x").check()?)
}

async fn use_up_all_ids(store: &Store) {
    let swap =
        |tx: &mut Tx<'_>| tx.swap_mark(tx.mark()?, Mark { next_id: code::IDS, ..tx.mark()? });
    store.write(swap).await.unwrap();
}

async fn changes_after(store: &Store, start: Position) -> Result<Changes, Error> {
    let (entries, more) = store.read(move |db| db.feed_after(start, usize::MAX)).await?;
    let mut stream = feed::header();
    for entry in entries {
        entry.encode("a", &mut stream);
    }
    let (changes, outcome) = Changes::read(stream, &start.in_lineage("a"));
    assert!(outcome.is_ok() && !more);
    Ok(changes)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_change_and_its_feed_entry_commit_together_or_not_at_all() {
    let place = Place::new();
    let store = place.open();
    let start = *store.head().borrow();
    let mut writes = tokio::task::JoinSet::new();
    for at in 0..300 {
        let store = store.clone();
        let work = move |tx: &mut Tx<'_>| {
            let stored = add(tx, &at.to_string())?;
            // Some of the writes read or change more, which MySQL undoes in another way.
            match at % 5 {
                0 => _ = tx.link(&stored.link.key)?,
                1 => _ = tx.take_turn(&at.to_string(), 1)?,
                _ => {}
            }
            if at % 3 == 0 { Err(Error::Method) } else { Ok(stored) }
        };
        writes.spawn(async move { (at, store.write(work).await.ok().map(|(stored, _)| stored)) });
    }
    let written = writes.join_all().await;
    drop(store);
    let store = place.open();
    for (at, stored) in written {
        assert_eq!(stored.is_none(), at % 3 == 0);
        assert_eq!(store.read(move |db| db.link(&key(&at.to_string()))).await.unwrap(), stored);
    }
    let changes = changes_after(&store, start).await.unwrap();
    assert_eq!(changes.all().len(), 200);
    assert_eq!(changes.position(), &*store.head().borrow().in_lineage("a"));
}

#[tokio::test]
async fn the_feed_resumes_only_from_its_own_kept_positions() {
    let place = Place::new();
    let store = place.open();
    let (_, first) = store.write(|tx| add(tx, "a")).await.unwrap();
    let (_, second) = store.write(|tx| add(tx, "b")).await.unwrap();
    assert_eq!(changes_after(&store, first).await.unwrap().all().len(), 1);
    store.write(|tx| tx.trim_feed(|_| true)).await.unwrap();
    assert!(changes_after(&store, second).await.unwrap().all().is_empty());
    for lost in [
        first,
        Position { epoch: !second.epoch, ..second },
        Position { at_ms: 1, ..second },
        Position { sequence: 9, ..second },
    ] {
        assert!(matches!(changes_after(&store, lost).await, Err(Error::FeedLost)));
    }
}

#[tokio::test]
async fn one_caller_gets_a_jobs_turn() {
    let place = Place::new();
    for (store, expected) in [(place.open(), true), (place.open(), false)] {
        assert_eq!(store.write(|tx| tx.take_turn("job", 600_000)).await.unwrap().0, expected);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn minters_never_share_a_code() {
    let place = Place::new();
    let mut minting = tokio::task::JoinSet::new();
    for minter in [(); 2].map(|()| Minter::new(place.open(), place.etcd())) {
        for minter in [minter.clone(), minter] {
            minting.spawn(async move { minter.mint(12_000).await.unwrap() });
        }
    }
    assert_eq!(minting.join_all().await.concat().into_iter().collect::<HashSet<_>>().len(), 48_000);
}

#[tokio::test]
async fn a_stock_gives_codes_in_bands_and_shuffles_both() {
    let place = Place::new();
    let minter = Minter::new(place.open(), place.etcd());
    let mut stock = Stock::of(&minter, 12_000).await.unwrap();
    let mut all = HashSet::new();
    let mut firsts = Vec::new();
    for _ in 0..12 {
        let stems = Vec::from_iter(stock.take(1000).await.unwrap().iter().map(|it| key(it).stem()));
        // Of 36 first characters, a twelfth has about 3, or 6 among the digits, which have no capitals.
        assert!(HashSet::<_>::from_iter(stems.iter().map(|stem| stem[0])).len() <= 9);
        let rising = stems.array_windows().filter(|[one, next]| one < next).count();
        assert!((400..600).contains(&rising), "{rising} of 999 codes follow a lower one");
        firsts.push(stems[0].clone());
        all.extend(stems);
    }
    assert!(!firsts.is_sorted());
    assert!(all.len() > 11_990);
    assert_eq!(stock.take(5).await.unwrap().len(), 5, "an empty stock mints more");
}

#[tokio::test]
async fn with_no_lease_to_be_had_a_stock_keeps_the_codes_that_are_held() {
    let place = Place::new();
    let store = place.open();
    let minter = Minter::new(store.clone(), place.etcd());
    minter.mint(1).await.unwrap();
    use_up_all_ids(&store).await;
    let mut stock = Stock::of(&minter, 15_000).await.unwrap();
    assert_eq!(stock.take(9000).await.unwrap().len(), 9000);
    assert_eq!(stock.take(4000).await.unwrap_err().status(), 503);
}

#[tokio::test]
async fn looking_ahead_tells_our_domains_from_those_around_them() {
    let place = Place::new();
    let store = place.open();
    let ours = ["", "b.example", "b.example.org", "d.example"];
    let others = ["a.example", "b.exampl", "b.example.o", "c.example", "e.example"];
    let save = move |tx: &mut Tx<'_>| {
        ours.iter().try_for_each(|name| tx.save_domain(name, &Default::default()))
    };
    store.write(save).await.unwrap();
    let found = store.read(move |db| {
        let all = [&others[..], &ours].concat();
        let mut expected = Expected::default();
        all.iter().for_each(|name| expected.add_domain(name));
        db.expect(expected)?;
        Ok(Vec::from_iter(all.into_iter().filter(|name| db.has_domain(name).unwrap())))
    });
    assert_eq!(found.await.unwrap(), ours);
}

#[tokio::test]
async fn looking_ahead_finds_absent_exactly_the_stems_that_no_link_has() {
    let place = Place::new();
    let store = place.open();
    let mut random = fastrand::Rng::with_seed(1);
    // So few letters that stems are often equal, or one the start of another.
    let mut codes = move |count| {
        let mut code = || {
            let length = random.usize(1..6);
            String::from_iter((0..length).flat_map(|_| random.choice(['+', 'a', 'b', 'é', '~'])))
        };
        HashSet::<_>::from_iter((0..count).map(|_| code()))
    };
    let stored = codes(500);
    let added = stored.clone();
    store.write(move |tx| added.iter().try_for_each(|code| add(tx, code).map(drop))).await.unwrap();
    for count in [1, 10, 100, 5000] {
        let asked = codes(count);
        let free = HashSet::from_iter(asked.difference(&stored).cloned());
        let found_free = store.read(move |db| {
            let mut expected = Expected::default();
            expected.stems.extend(asked.iter().map(|code| key(code).stem()));
            db.expect(expected)?;
            let free = asked.into_iter().filter(|code| db.is_known_absent(code.as_bytes()));
            Ok(free.collect::<HashSet<_>>())
        });
        assert_eq!(found_free.await.unwrap(), free);
    }
}

#[tokio::test]
async fn a_write_that_fails_after_many_rows_leaves_none() {
    let place = Place::new();
    let store = place.open();
    for priority in [Priority::Ordinary, Priority::Slice] {
        let failed = store.write_as(priority, Expected::default(), |tx| add_and_fail(tx, "lost"));
        assert!(matches!(failed.await, Err(Error::Method)));
        assert!(!store.read(|db| db.has_links()).await.unwrap());
    }
}

fn add_and_fail(tx: &mut Tx<'_>, code: &str) -> Result<(), Error> {
    add(tx, code)?;
    // The read sends the first row, and SQLite then takes the others one by one.
    tx.link(&key(code))?;
    (0..5000).try_for_each(|at| add(tx, &format!("{code}{at}")).map(drop))?;
    Err(Error::Method)
}

#[tokio::test]
async fn a_slice_that_fails_takes_no_other_of_its_group_with_it() {
    let place = Place::new();
    let store = place.open();
    let slice = |code: &'static str, fails: bool| {
        store.write_as(Priority::Slice, Expected::default(), move |tx| {
            if fails { add_and_fail(tx, code) } else { add(tx, code).map(drop) }
        })
    };
    // The writer is held until all the slices are queued, so that they form one group.
    let (release, released) = std::sync::mpsc::channel();
    let (held, leading, kept, later, last, ()) = tokio::join!(
        biased;
        store.write_as(Priority::Urgent, Expected::default(), move |_| Ok(released.recv().is_ok())),
        slice("leading", true),
        slice("kept", false),
        slice("later", true),
        slice("last", false),
        async { release.send(()).unwrap() },
    );
    assert!(held.unwrap().0);
    assert_eq!([leading, kept, later, last].map(|it| it.is_ok()), [false, true, false, true]);
    for (code, is_stored) in [("leading", false), ("kept", true), ("later", false), ("last", true)]
    {
        let found = store.read(move |db| db.link(&key(code))).await.unwrap();
        assert_eq!(found.is_some(), is_stored, "{code}");
    }
}

#[tokio::test]
async fn with_no_lease_to_be_had_minting_goes_on_until_the_block_ends() {
    let place = Place::new();
    let store = place.open();
    let minter = Minter::new(store.clone(), place.etcd());
    minter.mint(1).await.unwrap();
    use_up_all_ids(&store).await;
    assert_eq!(minter.mint(9_999).await.unwrap().len(), 9_999);
    assert_eq!(minter.mint(1).await.unwrap_err().status(), 503);
}

#[tokio::test]
async fn leasing_at_full_speed_stays_below_what_a_restore_skips() {
    let place = Place::new();
    let lease_greedily = |tx: &mut Tx<'_>| {
        let backed_up = tx.mark()?;
        for now_ms in (backed_up.at_ms..).step_by(100_000).take(50) {
            while let Leased::Block(_) = lease::lease(tx, 1_000_000, now_ms)? {}
            assert!(tx.mark()?.next_id < backed_up.beyond_all_until(now_ms).next_id);
        }
        Ok(tx.mark()?.next_id)
    };
    assert!(place.open().write(lease_greedily).await.unwrap().0 > 50 * 50_000 * IDS_PER_MS);
}

#[tokio::test]
async fn any_bytes_come_back_exactly_and_a_large_commit_stays_in_order() {
    let place = Place::new();
    let odd = Key::new("", &[b"\xff'\\\xc3 ", &[b'k'; 4000][..]].concat(), "").unwrap();
    let store = place.open();
    let start = *store.head().borrow();
    let link = Draft {
        title: Some("it's \\ 🙂 ".into()),
        owner: Some("Ö".into()),
        ..draft(odd.clone(), &format!("/{}", "x".repeat(65_000)))
    };
    let written = store.write(move |tx| {
        (0..60_000).try_for_each(|at| add(tx, &format!("code{at}")).map(drop))?;
        tx.add(link.check()?)
    });
    let (stored, end) = written.await.unwrap();
    let read = store
        .read(move |db| Ok([db.link(&odd)?, db.link(&key("CODE1"))?, db.link(&key("code1 "))?]));
    assert_eq!(read.await.unwrap(), [Some(stored), None, None]);
    assert!(end.sequence > start.sequence + 1);
    assert_eq!(changes_after(&store, start).await.unwrap().all().len(), 60_001);
}

#[tokio::test(flavor = "multi_thread")]
async fn controls_that_share_a_store_grant_exactly_the_limit() {
    let place = Place::new();
    let stores = [place.open(), place.open()];
    let extras = Extras { max_clicks: Some(100), ..Extras::default() };
    let link = Draft { extras, ..draft(key("a"), "/x") }.check().unwrap();
    let (_, start) = stores[0].write(|tx| tx.add(link)).await.unwrap();
    let mut spending = tokio::task::JoinSet::new();
    for store in stores.iter().cycle().take(8) {
        let store = store.clone();
        spending.spawn(async move {
            let mut granted = 0;
            for _ in 0..10 {
                granted += store.write(|tx| tx.spend_clicks(&key("a"), 3)).await.unwrap().0;
            }
            granted
        });
    }
    assert_eq!(spending.join_all().await.iter().sum::<u32>(), 100);
    assert_eq!(changes_after(&stores[1], start).await.unwrap().all().len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_new_domain_comes_ahead_of_those_that_a_change_of_authority_has_made_due() {
    let place = Place::new();
    let store = place.open();
    let wanted = store.write(|tx| {
        ["a.example", "b.example"].iter().try_for_each(|old| tx.want_certificate(old, None))?;
        tx.choose_authority("https://one.example/directory")?;
        tx.want_certificate("c.example", None)
    });
    wanted.await.unwrap();
    let due = store.read(|db| db.due_certificates(1000, 10)).await.unwrap();
    assert_eq!((due.len(), &*due[0].domain), (3, "c.example"));
}

#[tokio::test(flavor = "multi_thread")]
async fn only_another_authority_makes_a_certificate_due_before_its_time() {
    let place = Place::new();
    let store = place.open();
    for (directory, due_after) in [("one", 1), ("one", 0), ("other", 1)] {
        let chosen = store.write(move |tx| {
            tx.change_certificate("a.example", |it| it.due_at_ms = Some(5000))?;
            tx.choose_authority(directory)
        });
        chosen.await.unwrap();
        let due = store.read(|db| db.due_certificates(1000, 10)).await.unwrap();
        assert_eq!(due.len(), due_after, "after choosing {directory}");
    }
}

#[tokio::test]
async fn a_slice_goes_on_beyond_its_time_only_while_no_other_write_can_be_waiting() {
    const USUAL_TIME: Duration = Duration::from_millis(25);
    let place = Place::new();
    let store = place.open();
    let (has_run, ran) = tokio::sync::oneshot::channel();
    let (has_queued, queued) = std::sync::mpsc::channel();
    let start = Instant::now();
    let slice = store.write_as(Priority::Slice, Expected::default(), move |tx| {
        std::thread::sleep(USUAL_TIME);
        let goes_on = !tx.is_full();
        // On a busy machine, it may have slept through its longer time too.
        let is_late = start.elapsed() >= 2 * USUAL_TIME;
        has_run.send(()).unwrap();
        queued.recv().unwrap();
        Ok((goes_on, is_late, tx.is_full()))
    });
    let other = async {
        ran.await.unwrap();
        tokio::join!(biased; store.write(|_| Ok(())), async { has_queued.send(()).unwrap() })
    };
    let (slice, (other, ())) = tokio::join!(slice, other);
    let ((goes_on, is_late, makes_way), _) = slice.unwrap();
    assert!(if Place::IS_SHARED { !goes_on } else { goes_on || is_late });
    assert!(makes_way);
    other.unwrap();
}
