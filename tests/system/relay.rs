//! An engine that follows another engine, and one that starts from an archive.

use crate::harness::{ADMIN, API, BROWSER, Site, eventually};

#[test]
fn a_relay_passes_changes_down_and_clicks_up_and_control_sees_only_it() {
    let (site, downstream) = (Site::new(), Site::new());
    let (api, [control, relay]) = site.both("");
    api.alias(201, "before");
    drop(relay);
    let journal =
        std::fs::File::options().append(true).open(site.path("carom-data/engine/00000002.journal"));
    std::io::Write::write_all(&mut journal.unwrap(), b"a torn end").unwrap();
    let relay = site.follower("");
    let _engine = downstream.follower_of(site.address(ADMIN), "--stale-after-s 1");
    assert!(downstream.visit("/before").starts_with("302"));
    // Enough for the relay to compact on the way.
    site.write(
        "rows",
        (0..3000).map(|at| format!("c{at}\t/{}\n", "x".repeat(2000))).collect::<String>(),
    );
    site.cli("import rows").ok();
    site.cli("links block before").ok();
    eventually("the takedown", || downstream.visit("/before") == "451");
    downstream.send("GET /c2999", BROWSER);
    eventually("the click", || api.get("links/c2999")["total_clicks"] == 1);
    assert_eq!(
        (
            site.metric(API, "carom_engines_connected"),
            downstream.metric(ADMIN, "carom_snapshot_downloads_total")
        ),
        (1.0, 1.0)
    );

    let stranger = Site::new();
    let refused = stranger.spawn(
        stranger
            .command(&format!("engine --control {}", site.address(ADMIN)))
            .env("CAROM_API_KEY", "other"),
    );
    eventually("a refusal", || refused.log().contains("401"));
    drop(control);
    eventually("the downstream engine to know that it is cut off", || !downstream.is_ready(ADMIN));
    drop(relay);
}

#[test]
fn an_engine_turns_from_a_dead_relay_to_control_with_no_new_snapshot() {
    let (site, downstream) = (Site::new(), Site::new());
    let (api, [_control, relay]) = site.both("");
    let upstreams = format!("{},{}", site.address(ADMIN), site.address(API));
    let mut command = downstream.keyed(&format!("engine --control {upstreams}"));
    let _engine = downstream.start(&mut command, ADMIN);
    drop(relay);
    api.alias(201, "after");
    eventually("the change", || downstream.visit("/after").starts_with("302"));
    assert_eq!(downstream.metric(ADMIN, "carom_snapshot_downloads_total"), 1.0);
}

#[test]
fn a_new_engine_serves_the_archives_snapshot_while_control_is_down() {
    let site = Site::new();
    let control = site.control("");
    site.api().alias(201, "a");
    drop(control);
    let control = site.control("--archive kept");
    eventually("the snapshot", || site.path("kept/latest.snapshot").exists());
    drop(control);
    let _engine = site.follower("--archive kept");
    assert!(site.visit("/a").starts_with("302"));
}
