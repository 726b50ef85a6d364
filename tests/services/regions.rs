//! Two regions, each with a control, a sink and an engine, on one store.

use crate::harness::{ADMIN, API, Kind, Server, Site, eventually};
use serde_json::{Value, json};
use std::path::Path;

struct World {
    sites: [Site; 2],
    flags: String,
    _database: Server,
}

const NAMES: [&str; 2] = ["eu", "us"];

impl World {
    fn new() -> Self {
        let sites = [Site::new(), Site::new()];
        let (database, server) = sites[0].database(Kind::Postgres, "pg", "");
        let [eu, us] = sites.each_ref().map(|site| site.address(API));
        let store = database.url(&database.create());
        let flags = format!("--store {store} --regions eu=http://{eu},us=http://{us}");
        Self { sites, flags, _database: server }
    }

    fn control(&self, at: usize) -> Server {
        self.sites[at].control(&format!("{} --region {}", self.flags, NAMES[at]))
    }

    /// It turns to the other region's control first.
    fn engine(&self, at: usize) -> Server {
        let [own, other] = [at, 1 - at].map(|at| self.sites[at].address(API));
        self.sites[at].start(
            &mut self.sites[at]
                .keyed(&format!("engine --region {} --control {other},{own}", NAMES[at])),
            ADMIN,
        )
    }

    /// The referrer marks each click with its region.
    fn click(&self, at: usize, code: &str, times: usize) {
        let site = &self.sites[at];
        eventually("the link", || {
            let mut visitor = site.visitor();
            visitor.send(format!("HEAD /{code} HTTP/1.0\r\n\r\n")).unwrap();
            visitor.rest().unwrap().starts_with("HTTP/1.1 302")
        });
        for _ in 0..times {
            site.click(
                &format!("go.example/{code}"),
                &format!("Referer: https://{}/\r\n", mark(at)),
            );
        }
    }
}

fn mark(at: usize) -> String {
    format!("visitor-in-{}.example", NAMES[at])
}

fn holds(path: &Path, text: &str) -> bool {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flatten().any(|entry| holds(&entry.path(), text)),
        Err(_) => String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).contains(text),
    }
}

fn raw_referrers(site: &Site) -> Vec<Value> {
    let export = site.api().send("GET data?owner_id=admin", "").body;
    let lines = export.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    lines.filter_map(|line| line.get("referrer").cloned()).collect()
}

#[test]
fn clicks_stay_in_their_region_and_every_report_is_the_sum() {
    let world = World::new();
    let _servers = [world.control(0), world.control(1), world.engine(0), world.engine(1)];
    world.sites[0].api().aliases(201, &["a", "b"]);
    // Each region by itself would rank them otherwise than both together do.
    for (at, code, times) in [(0, "a", 5), (0, "b", 4), (1, "a", 1), (1, "b", 3)] {
        world.click(at, code, times);
        world.sites[at].visit("/unknown");
    }
    for (at, site) in world.sites.iter().enumerate() {
        let api = site.api();
        eventually("the totals", || api.column("links", "total_clicks") == json!([7, 6]));
        let report = api.get("links/b/analytics?group_by=referrer");
        assert_eq!(report["referrer_distribution"], json!({mark(0): 4, mark(1): 3}));
        assert_eq!(
            report["series"].as_array().unwrap().last().unwrap()["groups"],
            report["groups"]
        );
        assert_eq!(
            (&report["total_clicks"], &report["daily_clicks"][0]["clicks"]),
            (&json!(7), &json!(7))
        );
        assert_eq!(api.get("owners/admin")["clicks"], 13);
        assert_eq!(api.column("links?sort=clicks", "short_code"), json!(["b", "a"]));
        let overview = api.get("overview");
        assert_eq!(
            (&overview["clicks"], &overview["top_links"][0]["clicks"]),
            (&json!(13), &json!(7))
        );
        assert_eq!(api.get(&format!("overview?referrer={}", mark(1)))["clicks"], 4);
        assert_eq!(api.column("analytics", "clicks"), json!([7, 6]));
        eventually("the misses", || api.get("analytics")["unknown_paths"][0]["requests"] == 4);

        assert_eq!(raw_referrers(site), vec![json!(mark(at)); [9, 4][at]]);
        assert_eq!(api.get("events?type=link.clicked")["events"], json!([]));
        // The first site's folder also has the database.
        assert!(
            holds(&site.path("carom-data"), &mark(at)) && !holds(&site.path(""), &mark(1 - at))
        );
        api.expect(401, "POST region", json!({}));
    }
    assert!(!holds(&world.sites[0].path("pg"), &mark(0)));
}

#[test]
fn while_a_region_is_down_its_clicks_wait_and_no_sum_or_erasure_passes_for_whole() {
    let world = World::new();
    let [_eu, us] = [world.control(0), world.control(1)];
    let engines = [world.engine(0), world.engine(1)];
    let [in_eu, in_us] = &world.sites;
    let api = in_eu.api();
    api.aliases(201, &["a", "b"]);
    world.click(0, "a", 1);
    world.click(1, "a", 2);
    eventually("the total", || api.get("links/a")["total_clicks"] == 3);

    drop(us);
    world.click(1, "b", 2);
    eventually("the spool", || engines[1].log().contains("clicks wait in the spool"));
    for route in ["GET links/a/analytics", "GET export", "DELETE data?code=a"] {
        let detail = api.expect(503, route, "")["detail"].to_string();
        assert!(detail.contains("the region us has not answered"), "{detail}");
    }
    assert_eq!(raw_referrers(in_eu), [] as [Value; 0]);

    let _us = world.control(1);
    assert_eq!(api.expect(200, "DELETE data?code=a", ""), json!({"erased": 1, "regions": NAMES}));
    eventually("the clicks that waited", || api.get("links/b")["total_clicks"] == 2);
    assert_eq!(raw_referrers(in_us).len(), 2);
    assert!(!holds(&in_eu.path(""), &mark(1)));
}

#[test]
fn regions_that_are_set_up_differently_refuse_each_other() {
    let world = World::new();
    let [eu, us] = &world.sites;
    eu.cli("control --region eu").fails(1, "--regions");
    let (store, _) = world.flags.split_once(" --regions").unwrap();
    let before_regions = eu.control(store);
    eu.cli("backup saved").ok();
    drop(before_regions);
    let _eu = world.control(0);
    eu.cli("restore saved").fails(1, "the store is restored, but");
    us.cli(&format!("control {store}")).fails(1, "kept in the regions eu, us");
    let _us = us.control(&format!("{},asia=http://{} --region us", world.flags, us.address(9)));
    eu.api().alias(201, "a");
    // For a moment it still remembers that the restore could not reach the other.
    eventually("the refusal", || {
        let problem = eu.api().expect(503, "GET links/a/analytics", "");
        problem["detail"].to_string().contains("the same --regions")
    });

    let relay = eu.follower("--region eu");
    let engine = us.start(
        &mut us.keyed(&format!("engine --region us --control {}", eu.address(ADMIN))),
        ADMIN,
    );
    world.click(1, "a", 1);
    eventually("the relay's refusal", || engine.log().contains("another --region"));
    drop(relay);
    let engine = eu.follower("");
    world.click(0, "a", 1);
    eventually("control's refusal", || engine.log().contains("the engine has no --region"));
}
