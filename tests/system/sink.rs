//! Control's sink of clicks: whose links a ranking holds, and what goes on when it is slow or damaged.

use crate::harness::{ADMIN, API, BROWSER, FIREFOX, KEY, Site, Visitor, eventually, now_ms};
use carom_table::clicks::{Batch, Click, DAY_MS};
use rustix::fs::{CWD, Mode, mkfifoat};
use serde_json::{Value, json};
use std::{fs, io::Write};

const EVENTS: &str = "carom-data/control/events";
const DATABASE: &str = "carom-data/control/clicks.sqlite";

/// One click for each of `codes`, from an engine of its own.
fn batch(codes: &[impl AsRef<str>], at_ms: u64) -> Batch {
    let click = |key| Click { at_ms, key, visitor: 1, texts: [0, 1, 1, 1] };
    Batch {
        shipper: fastrand::u64(..),
        number: 1,
        weight: 1,
        keys: codes.iter().map(|code| code.as_ref().into()).collect(),
        texts: vec![FIREFOX.into(), String::new()],
        clicks: (0..codes.len() as u32).map(click).collect(),
        misses: vec![("x/lost".into(), 1)],
    }
}

/// Sends the request, and leaves its answer to be read.
fn ship(site: &Site, frames: &[u8]) -> Visitor {
    let mut engine = Visitor::try_new(site.address(API)).unwrap();
    let head = format!(
        "POST /api/v1/clicks HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {KEY}\r\nContent-Length: {}\r\n\r\n",
        frames.len()
    );
    engine.send([head.as_bytes(), frames].concat()).unwrap();
    engine
}

#[track_caller]
fn count(site: &Site, codes: &[impl AsRef<str>]) {
    assert_eq!(ship(site, &batch(codes, now_ms()).encode()).answer().unwrap().status, 204);
}

fn ranking(tops: Value) -> String {
    let brief =
        |top: &Value| format!("{}={}", top["link"]["short_code"].as_str().unwrap(), top["clicks"]);
    tops["links"].as_array().unwrap().iter().map(brief).collect::<Vec<_>>().join(" ")
}

#[test]
fn top_links_are_those_of_the_owner_who_is_asked_for() {
    let site = Site::new();
    let _control = site.control("");
    let admin = site.api();
    let ann = site.user("ann", "editor");
    admin.alias(201, "boss");
    ann.aliases(201, &["a1", "a2", "unclicked", "deleted"]);
    count(&site, &["boss", "boss", "boss", "a1", "a2", "a2", "deleted"]);
    ann.expect(204, "DELETE links/deleted", "");

    assert_eq!(ranking(admin.get("analytics")), "boss=3 a2=2 a1=1");
    assert_eq!(ranking(admin.get("analytics?owner_id=ann")), "a2=2 a1=1");
    assert_eq!(ranking(admin.get("analytics?owner=admin")), "boss=3");
    assert_eq!(ranking(admin.get("analytics?owner_id=nobody")), "");
    assert_eq!(ranking(admin.get("analytics?limit=0")), "");
    assert_eq!(ranking(ann.get("analytics?limit=1")), "a2=2");
    assert_eq!(ranking(ann.get("analytics?owner_id=ann&days=0")), "");
    ann.expect(403, "GET analytics?owner_id=admin", "");
    assert_eq!(admin.get("analytics")["unknown_paths"][0]["target"], "x/lost");
    assert_eq!(admin.get("analytics?owner_id=ann")["unknown_paths"], json!([]));
}

#[test]
fn a_large_owners_top_links_are_found_among_few_rollups_and_among_many() {
    let site = Site::new();
    let _control = site.control("");
    let admin = site.api();
    let ann = site.user("ann", "editor");
    let codes: Vec<_> = (0..1200).map(|number| format!("a{number}")).collect();
    let rows: String = codes.iter().map(|code| format!("{code}\thttps://example.org/\n")).collect();
    ann.expect(200, "POST import", rows);
    admin.alias(201, "boss");
    count(&site, &["boss", "boss", "boss", "a1199", "a1199", "a0"]);
    assert_eq!(ranking(ann.get("analytics")), "a1199=2 a0=1");
    count(&site, &codes);
    assert_eq!(ranking(ann.get("analytics?limit=3")), "a1199=3 a0=2 a1=1");

    admin.expect(200, "DELETE data?owner_id=ann", "");
    assert_eq!(ranking(admin.get("analytics")), "boss=3");
}

#[test]
fn with_a_damaged_database_links_are_managed_and_clicks_wait() {
    let site = Site::new();
    site.control("").stop();
    site.write(DATABASE, "not a database ".repeat(1000));
    let (api, [control, _engine]) = site.both("");
    let damaged = || site.metric(API, "carom_click_file_damaged{file=\"clicks.sqlite\"}");
    assert_eq!(damaged(), 1.0);
    assert!(control.log().contains("clicks.sqlite is damaged"));

    api.alias(201, "a");
    api.expect(200, "PATCH links/a", json!({"title": "edited"}));
    api.expect(201, "POST links", json!({"url": "https://example.org/twice"}));
    api.expect(200, "POST links", json!({"url": "https://example.org/twice", "reuse": true}));
    assert!(site.cli("export").ok().contains("edited"));
    for route in ["GET links/a/analytics", "GET analytics", "GET data?code=a", "GET salts"] {
        let problem = api.expect(503, route, "");
        assert!(problem["detail"].as_str().unwrap().contains("clicks.sqlite is damaged"));
    }
    let refused = ship(&site, &batch(&["a"], now_ms()).encode()).answer().unwrap();
    assert!(refused.status == 503 && refused.body.contains("clicks.sqlite is damaged"));
    site.send("GET /a", BROWSER);
    eventually("the spool", || site.metric(ADMIN, "carom_click_spool_bytes") > 0.0);

    control.stop();
    fs::rename(site.path(DATABASE), site.path("damaged")).unwrap();
    let _control = site.control("");
    eventually("the spooled click", || api.get("links/a")["total_clicks"] == 1);
    assert_eq!(damaged(), 0.0);
}

/// The erasure stalls on a file that is a pipe, as it would on a slow disk.
#[test]
fn engines_that_wait_for_an_erasure_hold_nobody_else_up() {
    const ENGINES: usize = 100;
    let site = Site::new();
    site.control("").stop();
    let stalling = site.path(EVENTS).join("99999-1.parquet");
    mkfifoat(CWD, &stalling, Mode::RWXU).unwrap();
    let (api, _servers) = site.both("");
    api.aliases(201, &["erased", "clicked"]);
    std::thread::scope(|scope| {
        let erasure = scope.spawn(|| api.expect(200, "DELETE data?code=erased", ""));
        let mut pipe = fs::File::options().write(true).open(&stalling).unwrap();
        let waiting: Vec<_> =
            (0..ENGINES).map(|_| ship(&site, &batch(&["clicked"], now_ms()).encode())).collect();

        api.alias(201, "new");
        assert_eq!(site.visit("/new"), "302 https://example.org/new");
        assert_eq!(api.get("links/clicked/analytics")["total_clicks"], 0);

        fs::remove_file(&stalling).unwrap();
        let sound = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/tests/fixtures/v1/data/control/events/20812-1.parquet"
        );
        pipe.write_all(&fs::read(sound).unwrap()).unwrap();
        drop(pipe);
        for mut engine in waiting {
            assert_eq!(engine.answer().unwrap().status, 204);
        }
        assert_eq!(erasure.join().unwrap()["erased"], 1);
    });
    assert_eq!(api.get("links/clicked")["total_clicks"], ENGINES);
}

#[test]
fn a_click_from_a_clock_that_is_far_ahead_counts_today() {
    let site = Site::new();
    let _control = site.control("");
    let api = site.api();
    api.alias(201, "a");
    let frames = batch(&["a"], now_ms() + 1100 * DAY_MS).encode();
    assert_eq!(ship(&site, &frames).answer().unwrap().status, 204);
    let report = api.get("links/a/analytics?granularity=hour");
    let hours = report["series"].as_array().unwrap();
    assert_eq!(hours.iter().map(|hour| hour["clicks"].as_u64().unwrap()).sum::<u64>(), 1);
}

#[test]
fn a_long_body_is_counted_in_parts_and_an_absurd_batch_is_refused() {
    let site = Site::new();
    let _control = site.control("");
    site.api().alias(201, "a");
    let padded = |texts| {
        let mut batch = batch(&["a"], now_ms());
        batch.texts.resize(texts, String::new());
        batch.encode()
    };
    let status = |frames: &[u8]| ship(&site, frames).answer().unwrap().status;
    assert_eq!(status(&[padded(300_000), padded(2), padded(2)].concat()), 204);
    assert_eq!([status(&padded(1_500_000)), status(b""), status(b"CAROMCLK")], [422, 400, 400]);
    assert_eq!(site.api().get("links/a")["total_clicks"], 3);
}
