//! An engine keeps a good table: against a control with another store, files that it cannot open,
//! and bytes that change on its disk.

use crate::harness::{ADMIN, Ran, Server, Site, eventually};
use std::{fs, os::unix::fs::FileExt, path::PathBuf};

const RIGHT: &str = "302 https://example.org/a";

/// The engine's files of one kind, by rising number.
pub fn engine_files(site: &Site, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(site.path("carom-data/engine")).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    paths
}

/// Changes the saved snapshot in place, so that a link would lead to another host.
fn change_a_byte(site: &Site) {
    let path = engine_files(site, "snapshot").pop().unwrap();
    let at = fs::read(&path).unwrap().windows(13).position(|text| text == b"example.org/a");
    let file = fs::File::options().write(true).open(path).unwrap();
    file.write_all_at(b"X", at.unwrap() as u64).unwrap();
}

fn restart_empty(site: &Site, control: Server) -> Server {
    drop(control);
    fs::remove_dir_all(site.path("carom-data/control")).unwrap();
    site.control("")
}

#[test]
fn it_serves_on_while_control_has_another_store_and_follows_a_restore() {
    let site = Site::bare();
    let (api, [control, engine]) = site.both("");
    api.alias(201, "a");
    site.cli("backup saved").ok();
    let _control = restart_empty(&site, control);
    api.alias(201, "stray");
    eventually("the alert", || site.metric(ADMIN, "carom_feed_foreign_store") == 1.0);
    assert!(engine.log().contains("--accept-store"));
    assert_eq!(["/a", "/stray"].map(|target| site.visit(target)), [RIGHT, "404"]);
    drop(engine);
    let _engine = site.follower("");
    assert_eq!(site.visit("/a"), RIGHT);

    site.cli("restore saved").ok();
    api.alias(201, "later");
    eventually("the restored store", || site.metric(ADMIN, "carom_feed_connected") == 1.0);
    eventually("its changes", || site.visit("/later") != "404");
    assert_eq!((&*site.visit("/a"), site.metric(ADMIN, "carom_feed_foreign_store")), (RIGHT, 0.0));
}

#[test]
fn it_gives_its_links_up_for_the_store_that_an_operator_names() {
    let site = Site::bare();
    let (api, [control, engine]) = site.both("");
    api.alias(201, "a");
    let _control = restart_empty(&site, control);
    eventually("the advice", || engine.log().contains("--accept-store"));
    let log = engine.log();
    let name = log.split("--accept-store ").nth(1).unwrap().split_whitespace().next().unwrap();
    drop(engine);
    let engine = site.follower("--accept-store another");
    assert_eq!(site.visit("/a"), RIGHT);
    drop(engine);
    let _engine = site.follower(&format!("--accept-store {name}"));
    assert_eq!(site.visit("/a"), "404");
}

#[test]
fn it_follows_a_restore_of_another_stores_backup_over_its_own() {
    let other = Site::bare();
    let _other_control = other.control("");
    other.api().alias(201, "a");
    other.cli("backup saved").ok();
    let site = Site::new();
    let (api, _servers) = site.both("");
    api.alias(201, "trial");
    site.cli(&format!("restore {}", other.path("saved").display())).ok();
    eventually("the restored links", || {
        ["/a", "/trial"].map(|it| site.visit(it)) == [RIGHT, "404"]
    });
}

#[test]
fn it_keeps_a_table_whose_position_names_no_store_from_a_new_control() {
    let site = Site::bare();
    fs::create_dir_all(site.path("carom-data/engine")).unwrap();
    for name in ["00000002.snapshot", "00000003.journal"] {
        let fixture =
            format!("{}/tests/fixtures/v1/data/engine/{name}", env!("CARGO_MANIFEST_DIR"));
        fs::copy(fixture, site.path("carom-data/engine").join(name)).unwrap();
    }
    let _control = site.control("");
    site.api().alias(201, "stray");
    let _engine = site.follower("");
    assert_eq!(
        (&*site.visit("/plain"), site.metric(ADMIN, "carom_feed_foreign_store")),
        ("302 /1", 1.0)
    );
    site.cli(&format!("restore {}/tests/fixtures/v1/links.backup", env!("CARGO_MANIFEST_DIR")))
        .ok();
    eventually("the restored store", || site.metric(ADMIN, "carom_feed_connected") == 1.0);
    assert_eq!(site.visit("/plain"), "302 /1");
}

#[test]
fn files_that_it_cannot_open_are_kept() {
    let site = Site::new();
    let (api, servers) = site.both("");
    api.alias(201, "a");
    drop(servers);
    let path = engine_files(&site, "snapshot").pop().unwrap();
    let sound = fs::read(&path).unwrap();
    let with_byte = |at: usize| [&sound[..at], &[sound[at] + 2], &sound[at + 1..]].concat();

    fs::write(&path, with_byte(8)).unwrap();
    Ran::of(&mut site.follower_command("")).fails(1, "format version 3");
    fs::write(&path, with_byte(20)).unwrap();
    let engine = site.spawn(&mut site.follower_command(""));
    eventually("the start", || engine.log().contains("redirecting on"));
    assert!(engine.log().contains("damaged") && !site.is_ready(ADMIN));
    assert_eq!(site.visit("/a"), "503");
    drop(engine);

    fs::write(&path, sound).unwrap();
    let _engine = site.follower("");
    assert_eq!(site.visit("/a"), RIGHT);
}

#[test]
fn a_changed_byte_is_never_served_and_the_snapshot_is_fetched_anew() {
    let site = Site::new();
    let control = site.control("");
    site.api().alias(201, "a");
    // An engine is ready once it has saved its snapshot.
    drop(site.follower(""));
    drop(control);
    change_a_byte(&site);
    let engine = site.spawn(&mut site.follower_command(""));
    eventually("the start", || engine.log().contains("redirecting on"));
    assert_eq!((&*site.visit("/a"), site.is_ready(ADMIN)), ("503", false));
    assert_eq!(site.metric(ADMIN, "carom_snapshot_damaged"), 1.0);
    let _control = site.control("");
    eventually("a sound table", || site.is_ready(ADMIN));
    assert_eq!(site.visit("/a"), RIGHT);

    change_a_byte(&site);
    eventually("a scrub", || site.metric(ADMIN, "carom_snapshot_downloads_total") == 2.0);
    eventually("a sound table", || site.visit("/a") == RIGHT);
}

#[test]
fn a_changed_byte_in_the_rules_is_never_served_and_the_snapshot_is_fetched_anew() {
    let site = Site::new();
    let _control = site.control("");
    let import = |rule: &str| site.api().expect(200, "POST import?format=netlify", rule);
    import("/docs/* https://example.org/:splat 302\n");
    let _engine = site.follower("");
    let path = engine_files(&site, "snapshot").pop().unwrap();
    // The first copy is in a shard, and the last in the section of rules.
    let at = fs::read(&path).unwrap().windows(11).rposition(|text| text == b"example.org");
    let file = fs::File::options().write(true).open(path).unwrap();
    file.write_all_at(b"X", at.unwrap() as u64).unwrap();

    import("/other/* https://example.org/:splat 302\n");
    eventually("the new rule", || site.visit("/other/a") == RIGHT);
    assert_eq!(site.visit("/docs/a"), RIGHT);
    eventually("a scrub", || site.metric(ADMIN, "carom_snapshot_downloads_total") == 2.0);
    assert_eq!(site.visit("/docs/a"), RIGHT);
}

#[test]
fn an_engine_alone_mends_a_changed_byte_from_its_source_or_answers_503() {
    let site = Site::new();
    // Too large to be scrubbed before the engine starts.
    let filler: String = (0..1000).map(|at| format!("c{at}\t/{}\n", "x".repeat(5000))).collect();
    site.snapshot("s", &format!("a\thttps://example.org/a\n{filler}"));
    drop(site.engine("--snapshot s"));
    change_a_byte(&site);
    let engine = site.spawn(&mut site.command("engine --snapshot s"));
    eventually("the repair", || engine.log().contains("loaded a snapshot") && site.is_ready(ADMIN));
    assert_eq!(site.visit("/a"), RIGHT);
    drop(engine);

    change_a_byte(&site);
    fs::rename(site.path("s"), site.path("moved")).unwrap();
    let engine = site.spawn(&mut site.command("engine --snapshot s"));
    eventually("the advice", || engine.log().contains("carom snapshot load"));
    drop(engine);
    let engine = site.spawn(&mut site.command("engine --snapshot s"));
    eventually("the start", || engine.log().contains("redirecting on"));
    assert_eq!((&*site.visit("/a"), site.is_ready(ADMIN)), ("503", false));
    site.run("snapshot load moved").ok();
    assert_eq!((&*site.visit("/a"), site.is_ready(ADMIN)), (RIGHT, true));
}
