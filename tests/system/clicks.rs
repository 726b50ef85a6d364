//! Clicks, from a visitor's request to the report.

use crate::harness::{ADMIN, Api, BROWSER, Site, VISITORS, eventually};
use carom_load::{Generator, Mode, Plan, Synthetic};
use serde_json::{Value, json};
use std::{fs, path::Path, sync::Arc, time::Duration};

fn counted(api: &Api, code: &str, clicks: u64) -> Value {
    let report = || api.get(&format!("links/{code}/analytics"));
    eventually("the clicks", || report()["total_clicks"].as_u64() >= Some(clicks));
    report()
}

fn holds(directory: &Path, text: &str) -> bool {
    let in_file = |path: &Path| {
        fs::read(path)
            .is_ok_and(|bytes| bytes.windows(text.len()).any(|window| window == text.as_bytes()))
    };
    fs::read_dir(directory).unwrap().flatten().any(|entry| {
        if entry.path().is_dir() { holds(&entry.path(), text) } else { in_file(&entry.path()) }
    })
}

#[test]
fn only_peoples_visits_are_clicks() {
    let site = Site::new();
    let _control = site.control("");
    let api = site.api();
    let _engine = site.follower("--trusted-proxy 127.0.0.0/8 --click-log log");
    api.alias(201, "a");
    site.send("HEAD /a", BROWSER);
    site.send("GET /a", &format!("{BROWSER}Sec-Purpose: prefetch;prerender\r\n"));
    site.send("GET /a", "User-Agent: curl/8.5.0\r\n");
    site.send("GET /lost?secret", BROWSER);
    for client in ["198.51.100.77", "198.51.100.77", "198.51.100.78"] {
        site.send("GET /a/", &format!("{BROWSER}Referer: https://News.example:8/private\r\nX-Forwarded-For: 203.0.113.1, {client}\r\n"));
    }
    let report = counted(&api, "a", 3);
    assert_eq!(
        [
            &report["total_clicks"],
            &report["unique_visitors"],
            &report["bot_clicks"],
            &api.get("links/a")["total_clicks"]
        ],
        [3, 2, 1, 3]
    );
    for (name, value) in [
        ("referrer", "news.example"),
        ("browser", "Firefox"),
        ("os", "Linux"),
        ("device", "Desktop"),
    ] {
        assert_eq!(report[format!("{name}_distribution")], json!({value: 3}));
    }
    let tops = site.cli("stats --json").json();
    assert_eq!(
        (&tops["links"][0]["clicks"], &tops["unknown_paths"]),
        (&json!(3), &json!([{"target": "x/lost", "requests": 1, "is_answered": false}]))
    );
    assert!(site.cli("stats a").ok().starts_with("3 clicks, 2 daily uniques, 1 bot click"));
    site.user("other", "reader").expect(404, "GET links/a/analytics", "");
    assert_eq!(fs::read_to_string(site.path("log")).unwrap().lines().count(), 4);
    assert!(!holds(&site.path(""), "198.51.100") && !holds(&site.path(""), "/private"));
}

/// One link, asked for by a browser.
fn clicker(site: &Site, api: &Api) -> (String, Generator) {
    let code = Synthetic::code(0).escape_ascii().to_string();
    api.expect(
        201,
        "POST links",
        json!({"url": format!("https://example.org/{code}"), "custom_alias": code}),
    );
    let links = Synthetic::new(["https://example.org/".into()].into(), 1);
    let plan = Plan {
        mode: Mode::Pipelined(16),
        connections: 2,
        browser_headers: true,
        ..Plan::default()
    };
    (code, Generator::new(site.address(VISITORS), "x", Arc::new(links), plan).unwrap())
}

/// `CAROM_TEST_CLICKS` sets how many.
#[test]
fn the_count_is_exact_across_kills_of_control_and_restarts_of_the_engine() {
    let wanted = std::env::var("CAROM_TEST_CLICKS").map_or(30_000, |count| count.parse().unwrap());
    let site = Site::new();
    let (api, [mut control, mut engine]) = site.both("");
    let (code, mut generator) = clicker(&site, &api);
    let mut random = fastrand::Rng::with_seed(5);
    let mut sent = 0;
    for round in 0.. {
        sent += generator.run(Duration::from_millis(random.u64(50..400))).unwrap().right;
        if round % 3 == 2 {
            assert_eq!(site.metric(ADMIN, "carom_clicks_dropped_total"), 0.0);
            engine.stop();
            engine = site.follower("");
            generator.reconnect();
        } else if random.bool() {
            drop(control);
            control = site.control("");
        }
        if sent >= wanted && round >= 6 {
            break;
        }
    }
    counted(&api, &code, sent);
    eventually("an empty spool", || site.metric(ADMIN, "carom_click_spool_bytes") == 0.0);
    assert_eq!(counted(&api, &code, sent)["total_clicks"], sent);
}

#[test]
fn spooled_clicks_outlive_a_kill_and_a_repeated_batch_counts_once() {
    let site = Site::new();
    let (api, [control, engine]) = site.both("");
    api.alias(201, "a");
    drop(control);
    site.send("GET /a", BROWSER);
    eventually("the spool", || site.metric(ADMIN, "carom_click_spool_bytes") > 0.0);
    drop(engine);
    let spool = site.path("carom-data/engine/clicks");
    fs::copy(
        fs::read_dir(&spool).unwrap().next().unwrap().unwrap().path(),
        spool.join("000000000002.clicks"),
    )
    .unwrap();
    fs::write(spool.join("000000000003.clicks"), "torn").unwrap();
    let _servers = site.both("");
    eventually("an empty spool", || site.metric(ADMIN, "carom_click_spool_bytes") == 0.0);
    assert_eq!(counted(&api, "a", 1)["total_clicks"], 1);
}

#[test]
fn a_full_spool_drops_and_counts_and_a_sample_says_so() {
    let site = Site::new();
    let _control = site.control("");
    let full = site.follower("--click-spool-mib 0");
    let api = site.api();
    let (code, mut generator) = clicker(&site, &api);
    let sent = generator.run(Duration::from_millis(50)).unwrap().right;
    assert!(sent > 0);
    eventually("the drops", || site.metric(ADMIN, "carom_clicks_dropped_total") == sent as f64);
    drop(full);
    generator.reconnect();
    let sampling = site.follower("--click-sample 4");
    let mut sent = 0;
    while sent < 5000 {
        sent += generator.run(Duration::from_millis(50)).unwrap().right;
    }
    sampling.stop();
    let _engine = site.follower("");
    let report = counted(&api, &code, sent * 8 / 10);
    assert!(report["scaled"] == true && report["total_clicks"].as_u64() < Some(sent * 12 / 10));
}

#[test]
fn erasure_leaves_a_410_and_nothing_else() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    let owner = site.user("leaving", "editor");
    owner.with("Idempotency-Key", "1").expect(
        201,
        "POST links",
        json!({"url": "https://erased.example/1", "custom_alias": "one"}),
    );
    owner.expect(201, "POST links", json!({"url": "https://erased.example/2", "custom_alias": "two", "title": "erased.example"}));
    owner.expect(200, "PATCH links/two", json!({"url": "https://erased.example/3"}));
    api.alias(201, "kept");
    for (code, referrer) in
        [("one", "erased.example"), ("two", "erased.example"), ("kept", "kept.example")]
    {
        site.send(&format!("GET /{code}"), &format!("{BROWSER}Referer: https://{referrer}/\r\n"));
        counted(&api, code, 1);
    }
    assert_eq!(site.cli("data export --owner leaving").ok().matches("erased.example").count(), 5);
    owner.expect(403, "DELETE data?code=one", "");
    for subject in ["one", "--owner leaving"] {
        site.cli(&format!("data erase {subject}")).ok();
    }
    assert_eq!([site.visit("/one"), site.visit("/two")], ["410", "410"]);
    assert!(!holds(&site.path("carom-data/control"), "erased.example"));
    eventually("the engine's new snapshot", || !holds(&site.path("carom-data"), "erased.example"));
    assert_eq!(site.cli("data export --owner leaving").ok().lines().count(), 2);
    assert!(site.cli("data export kept").ok().contains("kept.example"));
}

#[test]
fn a_session_cookie_resists_scripts_and_other_sites() {
    let site = Site::new();
    let _control = site.control("");
    let policy =
        site.anonymous().send("GET /", "").header("content-security-policy").unwrap().to_owned();
    assert!(policy.contains("default-src 'none'") && !policy.contains("unsafe"));
    let cookie = site.api().send("POST session", "").header("set-cookie").unwrap().to_owned();
    assert!(cookie.contains("HttpOnly") && cookie.contains("SameSite=Strict"));
    let forged = site.anonymous().with("Cookie", cookie.split(';').next().unwrap());
    forged.alias(403, "a");
    let page = forged.with("X-Carom-Dashboard", "1");
    page.alias(201, "a");
    page.expect(200, "DELETE session", "");
    page.expect(401, "GET links", "");
}
