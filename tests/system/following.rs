//! An engine that follows control, through outages, compactions and restores.

use crate::{
    harness::{ADMIN, API, KEY, Site, eventually},
    keeping::engine_files,
};
use carom_table::feed::Changes;
use rustix::process::Signal;
use serde_json::json;
use std::collections::HashSet;

#[test]
fn restarts_and_serves_recent_changes_while_control_is_down() {
    let site = Site::new();
    let (api, servers) = site.both("");
    site.snapshot("s", "a\t/a\n");
    site.cli("snapshot load s").fails(1, "carom import");
    api.aliases(201, &["kept", "dropped"]);
    api.expect(204, "DELETE links/dropped", "");
    drop(servers);
    let _engine = site.follower("");
    assert_eq!(
        ["/kept", "/dropped", "/never"].map(|target| site.visit(target)),
        ["302 https://example.org/kept", "410", "404"]
    );
    let _control = site.control("");
    api.alias(201, "later");
    eventually("the feed to resume", || site.visit("/later") != "404");
    assert_eq!(site.metric(ADMIN, "carom_snapshot_downloads_total"), 0.0);
}

#[test]
fn with_no_table_yet_it_is_not_ready_and_answers_503() {
    let site = Site::new();
    let _control = site.control("");
    let engine = site.spawn(site.follower_command("").env("CAROM_API_KEY", "wrong"));
    eventually("the complaint", || engine.log().contains("CAROM_API_KEY"));
    assert_eq!((site.is_ready(ADMIN), &*site.visit("/a")), (false, "503"));
}

#[test]
fn a_stopped_engine_delays_writes_but_does_not_stop_them() {
    let site = Site::new();
    let _control = site.control("--engine-wait-ms 100");
    let engine = site.follower("");
    let api = site.api();
    engine.signal(Signal::STOP);
    api.aliases(201, &["one", "two"]);
    assert_eq!(api.get("engines")["engines"][0]["connected"], false);
    engine.signal(Signal::CONT);
    eventually("it to catch up", || site.visit("/two") != "404");
}

#[test]
fn too_far_behind_it_takes_a_snapshot_and_misses_no_delete() {
    let site = Site::new();
    let (api, [_control, engine]) = site.both("--feed-retention-s 0");
    api.alias(201, "doomed");
    drop(engine);
    let position =
        site.run("snapshot inspect carom-data/engine/00000001.snapshot --json").json()["position"]
            .as_str()
            .unwrap()
            .to_owned();
    api.expect(204, "DELETE links/doomed", "");
    api.alias(201, "new");
    eventually("the feed to be trimmed", || {
        api.send(&format!("GET feed?after={position}"), "").status == 410
    });
    api.alias(201, "newer");
    std::thread::sleep(std::time::Duration::from_millis(1200));
    let _engine = site.follower("");
    assert_eq!(
        ["/doomed", "/newer"].map(|target| site.visit(target)),
        ["410", "302 https://example.org/newer"]
    );
    assert_eq!(site.metric(ADMIN, "carom_snapshot_downloads_total"), 1.0);
}

#[test]
fn endless_edits_are_compacted_away() {
    let site = Site::new();
    let (api, servers) = site.both("");
    let padding = "x".repeat(4000);
    for round in 0..20 {
        api.expect(
            200,
            "POST import?on_conflict=replace",
            (0..200).map(|at| format!("k{at}\t/{round}/{padding}\n")).collect::<String>(),
        );
        assert_eq!(site.visit("/k7"), format!("302 /{round}/{padding}"));
    }
    eventually("compaction", || site.metric(ADMIN, "carom_overlay_bytes") < 2.1e6);
    assert_eq!(site.metric(ADMIN, "carom_snapshot_links"), 200.0);
    drop(servers);
    let _engine = site.follower("");
    assert_eq!(site.visit("/k199"), format!("302 /19/{padding}"));
    let files = std::fs::read_dir(site.path("carom-data/engine")).unwrap();
    assert!(files.map(|file| file.unwrap().metadata().unwrap().len()).sum::<u64>() < 4 << 20);
}

#[test]
fn after_a_restore_no_code_comes_twice_and_engines_converge() {
    let site = Site::new();
    let (api, [control, _engine]) = site.both("");
    let mut codes = HashSet::new();
    let mut mint = || {
        let mut last = String::new();
        for _ in 0..20 {
            last = api.shorten("https://example.org/");
            assert!(codes.insert(last.clone()), "{last} has come twice");
        }
        last
    };
    let before = mint();
    site.cli("backup saved").ok();
    site.write("cut", &std::fs::read(site.path("saved")).unwrap()[..20_000]);
    site.cli("restore cut").fails(1, "cannot be restored");
    let mut control = Some(control);
    // First over the live store; then twice as if its disk had been lost.
    for lost in [false, true, true] {
        let after = mint();
        api.expect(204, &format!("DELETE links/{before}"), "");
        if lost {
            drop(control.take());
            std::fs::remove_dir_all(site.path("carom-data/control")).unwrap();
            control = Some(site.control(""));
        }
        let restored = site.cli("restore saved --json");
        assert!(restored.stderr.contains("delete and takedown"));
        assert_eq!(restored.json()["skipped_ids"] != json!(0), lost);
        eventually("the restored state", || {
            [&before, &after].map(|code| site.visit(&format!("/{code}")))
                == ["302 https://example.org/", "404"]
        });
    }
    mint();
}

#[test]
fn an_erasure_has_engines_rewrite_their_files_and_older_ones_take_a_snapshot() {
    let (site, downstream) = (Site::new(), Site::new());
    let (api, _servers) = site.both("");
    api.aliases(201, &["erased", "kept"]);
    let start_downstream = || downstream.follower_of(site.address(ADMIN), "");
    drop(start_downstream());
    let inspected = site.run("snapshot inspect carom-data/engine/00000001.snapshot --json").json();
    site.cli("data erase erased").ok();
    let _engine = start_downstream();

    for (engine, downloads) in [(&site, 1.0), (&downstream, 0.0)] {
        eventually("clean files", || {
            let files = ["snapshot", "journal"].map(|kind| engine_files(engine, kind)).concat();
            files.iter().all(|path| {
                std::fs::read(path)
                    .is_ok_and(|it| !String::from_utf8_lossy(&it).contains("org/erased"))
            })
        });
        assert_eq!(
            ["/erased", "/kept"].map(|it| engine.visit(it)),
            ["410", "302 https://example.org/kept"]
        );
        assert_eq!(engine.metric(ADMIN, "carom_snapshot_downloads_total"), downloads);
    }

    // As carom 0.1 polls: it gets the commits up to the erasure's end, and then 410.
    let mut position = inspected["position"].as_str().unwrap().to_owned();
    let poll = |position: &str| {
        let url = format!("http://{}/api/v1/feed?after={position}", site.address(API));
        ureq::get(url)
            .config()
            .proxy(None)
            .build()
            .header("Authorization", format!("Bearer {KEY}"))
            .call()
    };
    while let Ok(answer) = poll(&position) {
        let (changes, _) = Changes::read(answer.into_body().read_to_vec().unwrap(), &position);
        assert!(!changes.asks_for_rewrite() && changes.position() != position);
        position = changes.position().into();
    }
    assert!(matches!(poll(&position), Err(ureq::Error::StatusCode(410))));
}
