//! What only a shared store and shared leases bring: outages, moves, promotions and several controls.

use crate::harness::{ADMIN, API, Api, Ran, Site, etcd_url, eventually};
use serde_json::json;
use std::process::Command;

fn mark(site: &Site) -> f64 {
    site.metric(API, "carom_keyspace_used_ratio")
}

fn create(api: &Api) -> u16 {
    api.send("POST links", json!({"url": "https://example.org/"})).status
}

#[test]
fn an_installation_moves_over_with_its_keys_and_its_engines_positions() {
    let site = Site::new();
    let (mariadb, _server) = site.mariadb("mysql", 1);
    let store = format!("--store {}", mariadb.url(&mariadb.database()));
    let (api, [control, _engine]) = site.both("");
    let (ann, code) = (site.user("ann", "editor"), api.shorten("https://example.org/ü"));
    ann.alias(201, "ünïcode");
    let (exported, leased) = (site.cli("export --format jsonl").ok(), mark(&site));
    site.cli(&format!("migrate {store}")).fails(1, "another control is using it");
    control.stop();

    site.cli(&format!("control {store}")).fails(1, "carom migrate");
    assert!(site.cli(&format!("migrate {store}")).ok().starts_with("moved 2 links"));
    site.cli("control").fails(1, "have moved to MySQL");
    site.cli(&format!("migrate {store}")).fails(1, "has links already");
    let _control = site.control(&store);
    assert_eq!((site.cli("export --format jsonl").ok(), mark(&site)), (exported, leased));
    assert_ne!(ann.shorten("https://example.org/"), code);
    ann.alias(201, "after");
    eventually("the change", || site.visit("/after").starts_with("302"));
    assert_eq!(site.metric(ADMIN, "carom_snapshot_downloads_total"), 1.0);
}

#[test]
fn writes_answer_503_while_mysql_is_down_and_a_lagging_replica_is_a_restore() {
    let site = Site::new();
    let (mariadb, server) = site.mariadb("primary", 1);
    let (api, [control, _engine]) =
        site.both(&format!("--store {}", mariadb.url(&mariadb.database())));
    api.alias(201, "early");
    server.stop();
    let refusal = api.send("POST links", json!({"url": "https://example.org/"}));
    assert!(
        refusal.status == 503
            && refusal.header("retry-after").is_some()
            && !site.is_ready(API)
            && site.visit("/early").starts_with("302")
    );
    assert_eq!(site.metric(API, "carom_store_up"), 0.0);
    Ran::of(Command::new("cp").args(["-r", "primary", "replica"]).current_dir(site.path(""))).ok();

    let (_, server) = site.mariadb("primary", 1);
    eventually("writes to recover", || create(&api) == 201);
    api.alias(201, "lost");
    eventually("the engine to have it", || site.visit("/lost").starts_with("302"));
    let leased = mark(&site);
    assert_eq!(site.metric(ADMIN, "carom_snapshot_downloads_total"), 1.0);
    drop((server, control));

    let (_, _server) = site.mariadb("replica", 2);
    let control = site.control(&format!(
        "--store {}",
        mariadb.url(&mariadb.sql("SHOW DATABASES LIKE 'carom%'").ok())
    ));
    eventually("the engine to go back", || site.visit("/lost") == "404");
    assert!(
        mark(&site) > leased
            && control.log().contains("is gone")
            && site.visit("/early").starts_with("302")
    );
}

#[test]
fn minting_outlasts_etcd_until_the_lease_ends_and_an_empty_etcd_rewinds_nothing() {
    let site = Site::new();
    let etcd = site.etcd(0, 1);
    let _control = site.control(&format!("--leases {}", etcd_url([site.address(2379)])));
    let api = site.api();
    eventually("a lease", || create(&api) == 201);
    let leased = mark(&site);
    drop(etcd);
    assert_eq!(
        api.expect(
            200,
            "POST bulk",
            json!({"links": vec![json!({"url": "https://example.org/"}); 9999]})
        )["failed"],
        0
    );
    assert_eq!((create(&api), site.metric(API, "carom_lease_failing")), (503, 1.0));
    api.alias(201, "needs-no-lease");

    std::fs::remove_dir_all(site.path("m0.etcd")).unwrap();
    let _etcd = site.etcd(0, 1);
    eventually("a new lease", || create(&api) == 201);
    assert!(mark(&site) > 1.9 * leased);
}

#[test]
fn two_controls_share_keys_idempotency_and_rate_limits() {
    let (one, other) = (Site::new(), Site::new());
    let (mariadb, _server) = one.mariadb("mysql", 1);
    let redis = one
        .serve(&format!("redis-server --bind {} --protected-mode no", one.address(0).ip()), 6379);
    let flags = format!(
        "--store {} --redis redis://{} --rate-limit 4",
        mariadb.url(&mariadb.database()),
        one.address(6379)
    );
    let _controls = std::thread::scope(|scope| {
        [&one, &other]
            .map(|site| scope.spawn(|| site.control(&flags)))
            .map(|start| start.join().unwrap())
    });
    let codes = std::thread::scope(|scope| {
        let create = |site: &Site| {
            (0..50)
                .map(|at| {
                    site.api()
                        .with("Idempotency-Key", &at.to_string())
                        .shorten("https://example.org/")
                })
                .collect::<Vec<_>>()
        };
        [&one, &other]
            .map(|site| scope.spawn(move || create(site)))
            .map(|creating| creating.join().unwrap())
    });
    assert!(codes[0] == codes[1] && one.cli("export --format jsonl").ok().lines().count() == 50);

    let key = one.cli("keys create ann --json").json();
    let ann = [&one, &other].map(|site| {
        site.anonymous().with("Authorization", &format!("Bearer {}", key["key"].as_str().unwrap()))
    });
    eventually("the other to know the key", || create(&ann[1]) == 201);
    assert_eq!([0, 1, 0, 1, 0].map(|at| create(&ann[at])), [201, 201, 201, 429, 429]);
    drop(redis);
    assert_eq!([0; 5].map(|at| create(&ann[at])), [201, 201, 201, 201, 429]);
    one.cli(&format!("keys revoke {}", key["id"].as_str().unwrap())).ok();
    eventually("the other to refuse the key", || ann[1].send("GET domains", "").status == 401);
}

#[test]
fn the_first_version_of_its_tables_opens_whole() {
    let site = Site::new();
    let (mariadb, _server) = site.mariadb("mysql", 1);
    let database = mariadb.database();
    mariadb.sql(&format!("USE {database}; {}", include_str!("../fixtures/v2/mysql.sql"))).ok();
    let _servers = site.both(&format!("--store {}", mariadb.url(&database)));
    assert_eq!(
        ["/plain", "/FOLDED", "/old/x", "/down"].map(|target| site.visit(target)),
        ["302 /1", "307 /2", "301 /new/x", "451"]
    );
    assert_eq!(site.api().get("reports")["reports"][0]["reason"], "spam");
}
