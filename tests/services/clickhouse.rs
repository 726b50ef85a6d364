//! ClickHouse and Kafka, beside the embedded sink with the same clicks.

use crate::harness::{API, FIREFOX, KEY, Server, Site, eventually, now_ms};
use carom_table::clicks::{Batch, Click, ClickedKey, DAY_MS};
use serde_json::{Value, json};
use std::time::Duration;

const LINKS: u32 = 20;
const BATCH_CLICKS: u32 = 10_000;
/// The first so many links have routes.
const ROUTED_LINKS: u32 = 3;
const ROUTES: [[&str; 2]; 4] = [["de", "a"], ["de", "b"], ["2", "a"], ["default", ""]];
const TABLES: [&str; 5] =
    ["clicks_v1", "minutes_v1", "visitors_v1", "route_clicks_v1", "route_minutes_v1"];

pub fn clickhouse(site: &Site) -> (Server, String) {
    let address = site.address(8123);
    let server = site.serve(
        &format!(
            "python3 {}/.ci/clickhouse.py {} 8123 chdb",
            env!("CARGO_MANIFEST_DIR"),
            address.ip()
        ),
        8123,
    );
    (server, format!("--clickhouse http://{address}/default"))
}

fn query(site: &Site, sql: &str) -> String {
    let request =
        ureq::post(format!("http://{}/", site.address(8123))).config().proxy(None).build();
    request.send(sql).unwrap().body_mut().read_to_string().unwrap()
}

fn count(site: &Site, rows: &str) -> String {
    query(site, &format!("SELECT count() FROM {rows}")).trim().trim_matches(['[', '"', ']']).into()
}

fn clicked_key(code: &str, [route, variant]: [&str; 2]) -> Vec<u8> {
    let mut bytes = Vec::new();
    ClickedKey { key: code.as_bytes(), route: route.as_bytes(), variant: variant.as_bytes() }
        .encode(&mut bytes);
    bytes
}

/// Random clicks within the hour that starts `number` hours before `today_ms`.
pub fn batch(number: u32, today_ms: u64) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(number.into());
    let texts = [
        FIREFOX,
        "Mozilla/5.0 (iPhone; CPU iPhone OS 17_0 like Mac OS X) Version/17.0 Mobile Safari/604.1",
        "curl/8",
        "",
        "it's\t\\odd.example",
        "DE",
        "JP",
    ];
    let mut keys: Vec<Vec<u8>> = (0..=LINKS).map(|at| format!("c{at}").into()).collect();
    for at in 0..ROUTED_LINKS {
        keys.extend(ROUTES.map(|labels| clicked_key(&format!("c{at}"), labels)));
    }
    let key_count = keys.len() as u32;
    let click = |_| Click {
        at_ms: today_ms - u64::from(number) * 3_600_000 + random.u64(..3_600_000),
        key: random.u32(..key_count),
        visitor: random.u32(..200),
        texts: [random.u32(..3), random.u32(3..5), random.u32(5..7), 3],
    };
    Batch {
        shipper: 7,
        number: number.into(),
        weight: 1,
        keys,
        texts: texts.map(Into::into).into(),
        clicks: (0..BATCH_CLICKS).map(click).collect(),
        misses: vec![("x/gone".into(), 2)],
    }
    .encode()
}

/// As an engine does: again and again until it is taken.
pub fn ship(site: &Site, batch: &[u8]) {
    let request = || {
        ureq::post(format!("http://{}/api/v1/clicks", site.address(API)))
            .header("Authorization", format!("Bearer {KEY}"))
    };
    eventually("a batch to be taken", || {
        request().config().proxy(None).build().send(batch).is_ok()
    });
}

const QUERIES: [&str; 5] = [
    "",
    "?granularity=hour&group_by=browser&tz=Asia/Kolkata",
    "?group_by=referrer",
    "?group_by=route",
    "?granularity=hour&group_by=variant&tz=Asia/Kathmandu",
];

/// A link's raw clicks, sorted.
fn exported(site: &Site, code: &str) -> Vec<String> {
    let export = site.cli(&format!("data export {code}")).ok();
    let mut clicks: Vec<_> = export.lines().skip(1).map(String::from).collect();
    clicks.sort();
    clicks
}

fn reports(site: &Site) -> Vec<Value> {
    let mut reports =
        Vec::from(QUERIES.map(|query| site.api().get(&format!("links/c1/analytics{query}"))));
    let mut tops = site.api().get("analytics?limit=50&days=9");
    let mut totals: Vec<_> = tops["links"]
        .as_array()
        .unwrap()
        .iter()
        .map(|top| json!([top["link"]["short_code"], top["clicks"], top["link"]["total_clicks"]]))
        .collect();
    totals.sort_by_key(Value::to_string);
    reports.extend(totals.into_iter().chain([tops["unknown_paths"].take()]));
    reports
}

/// Usage, a sorted list and events, which read the clicks in ways of their own.
fn owners_views(site: &Site) -> Vec<Value> {
    let api = site.api();
    let yesterday = jiff::Timestamp::now().in_tz("UTC").unwrap().date().yesterday().unwrap();
    let periods = [String::new(), format!("from={yesterday}T20:30:00Z&to={yesterday}T22:00:00Z")];
    let mut views = vec![api.column("links?sort=requests", "short_code")];
    for period in periods {
        let usage = api.get(&format!("owners/admin?{period}"));
        assert!(usage["clicks"].as_u64() > Some(0));
        views.push(json!([usage["clicks"], usage["bot_clicks"]]));
    }
    let odd = "referrer=it%27s%09%5Codd.example";
    for filter in ["", "country=DE", odd, "route=de&device=Desktop", "variant=de/b"] {
        let mut overview = api.get(&format!("overview?granularity=hour&to={yesterday}&{filter}"));
        assert!(overview["clicks"].as_u64() > Some(0), "{filter}");
        let top = overview["top_links"].take();
        views.extend(top.as_array().unwrap().iter().map(|it| it["clicks"].clone()));
        views.push(overview);
    }
    views.push(api.column("events?type=link.clicked", "id"));
    views
}

/// Sends `batches` to both sinks, with control killed on the way, and every other one twice.
fn counts_as_the_embedded_sink_does(site: &Site, flags: &str, batches: u32) -> Server {
    let embedded = Site::new();
    let today_ms = now_ms() / DAY_MS * DAY_MS;
    let _embedded = embedded.control("");
    let mut control = site.control(flags);
    for site in [site, &embedded] {
        // They have to be older than their clicks, and to have their ids in this order.
        for at in 0..LINKS {
            let file = format!("code,url,created\nc{at},https://example.org/,2020-01-01\n");
            site.api().expect(200, "POST import", file.as_str());
        }
    }
    for number in 1..=batches {
        let batch = batch(number, today_ms);
        ship(&embedded, &batch);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                ship(site, &batch);
                if number % 2 == 1 {
                    ship(site, &batch);
                }
            });
            if number % (batches / 5) == 0 {
                std::thread::sleep(Duration::from_millis(
                    fastrand::Rng::with_seed(number.into()).u64(..1000),
                ));
                control.child.kill().unwrap();
                control.child.wait().unwrap();
                control = site.control(flags);
            }
        });
    }
    assert_same_counts(site, &embedded, batches);
    assert_raw_clicks_agree_with_counts(site);
    control
}

/// Waits for the last of `batches` to be counted.
fn assert_same_counts(site: &Site, embedded: &Site, batches: u32) {
    let expected = reports(embedded);
    assert_eq!(expected[0]["variant_distribution"].as_object().unwrap().len(), 3);
    assert_eq!(expected.last().unwrap()[0]["requests"], 2 * batches);
    let total = |site: &Site| {
        site.api()
            .send("GET analytics", "")
            .body
            .split("\"unknown_paths\"")
            .nth(1)
            .map(String::from)
    };
    eventually("the last batch", || {
        total(site) == total(embedded)
            && reports(site)[QUERIES.len()..] == expected[QUERIES.len()..]
    });
    for (theirs, ours) in reports(site).iter().zip(&expected) {
        assert_eq!(theirs, ours);
    }
    assert_eq!(owners_views(site), owners_views(embedded));
}

fn assert_raw_clicks_agree_with_counts(site: &Site) {
    let report = site.api().get("links/c2/analytics");
    let counted = report["total_clicks"].as_u64().unwrap() + report["bot_clicks"].as_u64().unwrap();
    assert_eq!(exported(site, "c2").len() as u64, counted);
    let instant = |click: &Value| click["at"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    let clicks =
        exported(site, "c2").into_iter().map(|line| serde_json::from_str::<Value>(&line).unwrap());
    let mut people =
        Vec::from_iter(clicks.filter(|click| click["bot"] == false).map(|click| instant(&click)));
    people.sort_by(|a, b| b.cmp(a));
    let page = site.api().get("links/c2/visits?bots=false");
    assert_eq!(
        Vec::from_iter(page["visits"].as_array().unwrap().iter().map(instant)),
        people[..50]
    );
}

#[test]
fn clickhouse_counts_once_and_heeds_erasure_and_retention() {
    let site = Site::new();
    let (server, flags) = clickhouse(&site);
    let control = counts_as_the_embedded_sink_does(&site, &flags, 10);
    site.cli("data erase c0").ok();
    for table in TABLES {
        assert_eq!(count(&site, &format!("{table} WHERE link = 1")), "0");
        assert_ne!(count(&site, &format!("{table} WHERE link = 2")), "0");
    }
    assert_eq!(count(&site, &format!("route_clicks_v1 WHERE link > {ROUTED_LINKS}")), "0");

    ship(&site, &batch(200, now_ms()));
    let old = "clicks_v1 WHERE batch = 200";
    assert_ne!(count(&site, old), "0");
    drop(control);
    let _control =
        site.control(&format!("{flags} --raw-click-days 5 --rollup-days 1 --feed-retention-s 1"));
    eventually("retention", || {
        [old, &format!("route_{old}"), "minutes_v1", "route_minutes_v1", "visitors_v1"]
            .iter()
            .all(|rows| count(&site, rows) == "0")
    });
    assert_ne!(count(&site, "clicks_v1"), "0");

    drop(server);
    site.api().get("links/c1");
    site.api().expect(503, "GET links/c1/analytics", "");
}

#[test]
fn delayed_erasures_hide_their_clicks_at_once_and_delete_them_when_due() {
    let site = Site::new();
    let (_server, flags) = clickhouse(&site);
    let with_delay = |seconds| {
        site.control(&format!(
            "{flags} --feed-retention-s 1 --clickhouse-erasure-delay-s {seconds}"
        ))
    };
    let control = with_delay(3600);
    for code in ["c0", "c1", "c2"] {
        site.api().alias(201, code);
    }
    ship(&site, &batch(1, now_ms()));
    for code in ["c0", "c1"] {
        assert!(!exported(&site, code).is_empty());
        site.cli(&format!("data erase {code}")).ok();
        let export = site.cli(&format!("data export {code}")).ok();
        let link: Value = serde_json::from_str(&export).expect("the link, and no click");
        assert_eq!(link["clicks"].as_u64().unwrap_or(0), 0);
    }
    assert_eq!(site.api().get("analytics")["links"].as_array().unwrap().len(), 1);
    assert_eq!(count(&site, "system.mutations"), "0");

    drop(control);
    let _control = with_delay(1);
    eventually("the rewrite", || count(&site, "erased_v1") == "0");
    for table in TABLES {
        assert_eq!(count(&site, &format!("{table} WHERE link < 3")), "0");
        assert_ne!(count(&site, &format!("{table} WHERE link = 3")), "0");
    }
    assert_eq!(count(&site, "system.mutations WHERE table = 'clicks_v1'"), "1");
}

#[test]
fn a_link_that_comes_back_before_its_delayed_erasure_keeps_only_its_new_clicks() {
    let site = Site::new();
    let (_server, flags) = clickhouse(&site);
    let _control = site.control(&format!("{flags} --clickhouse-erasure-delay-s 3600"));
    site.api().alias(201, "c9");
    let now_ms = now_ms();
    ship(&site, &batch(1, now_ms));
    site.cli("backup saved").ok();
    site.cli("data erase c9").ok();
    site.cli("restore saved").ok();
    assert_eq!(site.api().get("links/c9")["total_clicks"], 0);
    ship(&site, &batch(2, now_ms));
    assert!(site.api().get("links/c9")["total_clicks"].as_u64() > Some(0));
    assert_eq!(["clicks_v1 WHERE batch = 1", "erased_v1"].map(|it| count(&site, it)), ["0", "0"]);
}

/// More clicks than one page of an export holds, on the link `c0`. Every other one has labels.
fn many_clicks(at_ms: u64) -> Vec<u8> {
    let click = |visitor| Click { at_ms, key: visitor % 2, visitor, texts: [0, 1, 1, 1] };
    let batch = Batch {
        shipper: u64::MAX,
        number: 1,
        weight: 1,
        keys: vec!["c0".into(), clicked_key("c0", ROUTES[0])],
        texts: vec![FIREFOX.into(), String::new()],
        clicks: (0..25_000).map(click).collect(),
        misses: Vec::new(),
    };
    batch.encode()
}

#[test]
fn clicks_from_the_future_count_today_and_once_across_a_restart() {
    let site = Site::new();
    let (_server, flags) = clickhouse(&site);
    let control = site.control(&flags);
    let api = site.api();
    let ann = site.user("ann", "editor");
    let rows: String = (0..1200).map(|at| format!("c{at}\thttps://example.org/\n")).collect();
    ann.expect(200, "POST import", rows);
    let batch = many_clicks(now_ms() + 1100 * DAY_MS);
    ship(&site, &batch);
    drop(control);
    let _control = site.control(&flags);
    ship(&site, &batch);

    assert_eq!(count(&site, &format!("clicks_v1 WHERE at_ms > {}", now_ms())), "0");
    assert_eq!(ann.get("analytics")["links"][0]["clicks"], 25_000);
    assert_eq!(api.get("analytics?owner_id=admin")["links"], json!([]));
    let clicks = exported(&site, "c0");
    assert_eq!(clicks.len(), 25_000);
    for click in clicks.iter().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        assert_eq!(click["variant"] == "a", click["visitor"].as_u64().unwrap() % 2 == 1, "{click}");
    }
}

#[test]
fn a_database_from_before_routes_keeps_its_clicks_and_takes_labels() {
    let site = Site::new();
    let (_server, flags) = clickhouse(&site);
    let control = site.control(&flags);
    site.api().alias(201, "c1");
    let now_ms = now_ms();
    ship(&site, &batch(1, now_ms));
    let before = site.api().get("links/c1")["total_clicks"].as_u64().unwrap();
    drop(control);
    query(&site, "DROP TABLE route_clicks_v1");
    query(&site, "DROP TABLE route_minutes_v1");

    let _control = site.control(&flags);
    let report = site.api().get("links/c1/analytics");
    assert!(before > 0 && report["total_clicks"] == before);
    assert_eq!(report["route_distribution"], json!({}));
    ship(&site, &batch(2, now_ms));
    assert!(site.api().get("links/c1/analytics")["route_distribution"]["de"].as_u64() > Some(0));
}

#[test]
#[ignore = "needs tansu, which is slow to build; .ci/kafka runs this"]
fn a_million_clicks_pass_through_kafka() {
    let site = Site::new();
    let (_server, flags) = clickhouse(&site);
    let broker = site.address(9092);
    let _broker = site.serve(
        &format!(
            "tansu broker --listener-url tcp://{broker} --advertised-listener-url tcp://{broker}"
        ),
        9092,
    );
    counts_as_the_embedded_sink_does(
        &site,
        &format!("{flags} --kafka kafka://{broker}"),
        1_000_000 / BATCH_CLICKS,
    );
}
