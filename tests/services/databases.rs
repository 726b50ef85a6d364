//! What only a shared store and shared leases bring: outages, moves, promotions and several controls.

use crate::harness::{
    ADMIN, API, Api, Kind, Ran, Server, Site, etcd_url, eventually,
    has_an_owner_with_all_its_things, has_the_links_that_choose,
};
use serde_json::json;
use std::process::Command;

/// The share of all codes that control has leased so far.
fn leased_share(site: &Site) -> f64 {
    site.metric(API, "carom_keyspace_used_ratio")
}

fn create(api: &Api) -> u16 {
    api.send("POST links", json!({"url": "https://example.org/"})).status
}

#[test]
fn an_installation_moves_between_any_two_stores_with_its_keys_and_its_engines_positions() {
    let site = Site::new();
    let (mariadb, _mariadb) = site.database(Kind::Mysql, "mysql", "");
    let (postgres, _postgres) = site.database(Kind::Postgres, "pg", "");
    let mysql = &mariadb.url(&mariadb.create());
    let postgres = &postgres.url(&postgres.create());
    let (api, [mut control, _engine]) = site.both("");
    let ann = site.user("ann", "editor");
    let mut codes = vec![api.shorten("https://example.org/ü")];
    ann.alias(201, "ünïcode");
    site.cli("domains set two.example --ignore-case --root-url https://example.org/").ok();
    site.cli("abuse takedown bad.example").ok();
    site.cli("domains set bea.example --owner bea").ok();
    site.cli("owners set bea --max-links 5").ok();
    site.cli(&format!("webhooks create http://{}/ --event link.deleted", site.address(9))).ok();
    let state = || {
        assert_eq!(api.column("webhooks", "events"), json!([["link.deleted"]]));
        let listed =
            ["keys", "domains", "takedowns", "audit", "owners"].map(|route| api.get(route));
        (site.cli("export --format jsonl").ok(), listed, leased_share(&site))
    };
    let flag =
        |store: &str| if store == "sqlite" { String::new() } else { format!("--store {store}") };
    site.cli(&format!("migrate --store {mysql}")).fails(1, "another control is using it");

    let tour = ["sqlite", mysql, postgres, "sqlite", postgres, mysql, "sqlite"];
    for (step, [from, to]) in tour.array_windows().enumerate() {
        let before = state();
        control.stop();
        if step == 0 {
            site.cli(&format!("control --store {mysql}")).fails(1, "carom migrate");
        }
        let migrate = format!("migrate --from {from} --store {to}");
        assert!(site.cli(&migrate).ok().starts_with(&format!("moved {} links", 2 + step)));
        site.cli(&format!("control {}", flag(from))).fails(1, "its links have moved to");
        site.cli(&migrate).fails(1, "has links already");
        control = site.control(&flag(to));
        assert_eq!(state(), before, "{migrate}");
        let code = ann.shorten("https://example.org/");
        eventually("the change", || site.visit(&format!("/{code}")).starts_with("302"));
        assert!(!codes.contains(&code));
        codes.push(code);
    }
    assert_eq!(site.metric(ADMIN, "carom_snapshot_downloads_total"), 1.0);
}

#[test]
fn a_store_that_has_moved_takes_no_write_and_moves_nowhere_else() {
    let (site, elsewhere) = (Site::new(), Site::new());
    let (database, _server) = site.database(Kind::Postgres, "pg", "");
    let url = database.url(&database.create());
    let _control = site.control(&format!("--store {url}"));
    site.api().alias(201, "before");
    elsewhere.cli(&format!("migrate --from {url} --store sqlite")).ok();
    assert!(site.api().alias(503, "after")["detail"].to_string().contains("moved to SQLite"));

    let other = database.url(&database.create());
    elsewhere.cli(&format!("migrate --from {url} --store {other}")).fails(1, "gone to a SQLite");
    elsewhere.cli(&format!("migrate --from {url} --abandon")).ok();
    site.api().alias(201, "after");
}

#[test]
fn writes_answer_503_while_mysql_is_down_and_a_lagging_replica_is_a_restore() {
    outage_and_promotion(Kind::Mysql);
}

#[test]
fn writes_answer_503_while_postgres_is_down_and_a_lagging_replica_is_a_restore() {
    outage_and_promotion(Kind::Postgres);
}

fn outage_and_promotion(kind: Kind) {
    let site = Site::new();
    let (database, server) = site.database(kind, "primary", "");
    let store = format!("--store {}", database.url(&database.create()));
    let (api, [control, _engine]) = site.both(&store);
    api.alias(201, "early");
    server.shut_down(kind);
    let refusal = api.send("POST links", json!({"url": "https://example.org/"}));
    assert!(
        refusal.status == 503
            && refusal.header("retry-after").is_some()
            && !site.is_ready(API)
            && site.visit("/early").starts_with("302")
    );
    assert_eq!(site.metric(API, "carom_store_up"), 0.0);
    Ran::of(Command::new("cp").args(["-a", "primary", "replica"]).current_dir(site.path(""))).ok();

    let (_, server) = site.database(kind, "primary", "");
    eventually("writes to recover", || create(&api) == 201);
    api.alias(201, "lost");
    eventually("the engine to have it", || site.visit("/lost").starts_with("302"));
    let leased = leased_share(&site);
    assert_eq!(site.metric(ADMIN, "carom_snapshot_downloads_total"), 1.0);
    drop(control);
    server.shut_down(kind);

    let _server = match kind {
        Kind::Mysql => site.database(kind, "replica", "--server-id=2"),
        Kind::Postgres => {
            site.write("replica/standby.signal", "");
            let standby = site.database(kind, "replica", "");
            assert_eq!(database.sql("", "SELECT pg_promote()").ok(), "t");
            standby
        }
    };
    let control = site.control(&store);
    eventually("the engine to go back", || site.visit("/lost") == "404");
    assert!(
        leased_share(&site) > leased
            && control.log().contains("is gone")
            && site.visit("/early").starts_with("302")
    );
}

#[test]
fn minting_outlasts_etcd_until_the_lease_ends_and_an_empty_etcd_rewinds_nothing() {
    let site = Site::new();
    let etcd = site.etcd(0, 1);
    let _control = site.control(&format!("--leases {}", etcd_url([site.etcd_address(0)])));
    let api = site.api();
    eventually("a lease", || create(&api) == 201);
    let leased = leased_share(&site);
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
    assert!(leased_share(&site) > 1.9 * leased);
}

#[test]
fn two_controls_share_keys_idempotency_and_rate_limits() {
    let (one, other) = (Site::new(), Site::new());
    let (mariadb, _server) = one.database(Kind::Mysql, "mysql", "");
    let redis = one
        .serve(&format!("redis-server --bind {} --protected-mode no", one.address(0).ip()), 6379);
    let flags = format!(
        "--store {} --redis redis://{} --rate-limit 4",
        mariadb.url(&mariadb.create()),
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
    let ann = [&one, &other].map(|site| site.bearing(key["key"].as_str().unwrap()));
    eventually("the other to know the key", || create(&ann[1]) == 201);
    assert_eq!([0, 1, 0, 1, 0].map(|at| create(&ann[at])), [201, 201, 201, 429, 429]);
    drop(redis);
    assert_eq!([(); 5].map(|()| create(&ann[0])), [201, 201, 201, 201, 429]);
    one.cli(&format!("keys revoke {}", key["id"].as_str().unwrap())).ok();
    eventually("the other to refuse the key", || ann[1].send("GET domains", "").status == 401);
}

/// Starts a server that holds `dump`, and gives the flag that makes it control's store.
fn load_dump(site: &Site, kind: Kind, dump: &str) -> (String, Server) {
    let (database, server) = site.database(kind, "database", "");
    let name = database.create();
    database.sql(&name, dump).ok();
    (format!("--store {}", database.url(&name)), server)
}

#[test]
fn each_version_of_a_servers_tables_opens_whole() {
    for (kind, dump) in [
        (Kind::Mysql, include_str!("../fixtures/v2/mysql.sql")),
        (Kind::Mysql, include_str!("../fixtures/v3/mysql.sql")),
        (Kind::Postgres, include_str!("../fixtures/v3/postgres.sql")),
    ] {
        let site = Site::new();
        let (store, _server) = load_dump(&site, kind, dump);
        let _servers = site.both(&store);
        assert_eq!(
            ["/plain", "/FOLDED", "/old/x", "/down"].map(|target| site.visit(target)),
            ["302 /1", "307 /2", "301 /new/x", "451"]
        );
        assert_eq!(site.api().get("reports")["reports"][0]["reason"], "spam");
        assert_eq!(site.api().get("links?domain=two.example")["links"][0]["short_code"], "q");
        let listed = site.api().get("links")["links"].as_array().unwrap().len();
        assert_eq!(site.api().get("owners/admin")["links"], listed);
    }
}

#[test]
fn a_servers_tables_with_routes_and_limits_open_whole() {
    for (kind, dump) in [
        (Kind::Mysql, include_str!("../fixtures/v4/mysql.sql")),
        (Kind::Postgres, include_str!("../fixtures/v4/postgres.sql")),
    ] {
        let site = Site::new();
        let (store, _server) = load_dump(&site, kind, dump);
        let _servers = site.both(&format!("{store} --purge-after-s 0"));
        has_the_links_that_choose(&site);
    }
}

#[test]
fn a_servers_tables_with_an_owner_open_whole() {
    for (kind, dump) in [
        (Kind::Mysql, include_str!("../fixtures/v5/mysql.sql")),
        (Kind::Postgres, include_str!("../fixtures/v5/postgres.sql")),
    ] {
        let site = Site::new();
        let (store, _server) = load_dump(&site, kind, dump);
        has_an_owner_with_all_its_things(&site, &store);
    }
}

#[test]
fn an_engine_learns_that_a_stored_destination_is_never_allowed() {
    let site = Site::new();
    let (database, _server) = site.database(Kind::Postgres, "pg", "");
    let name = database.create();
    let store = format!("--store {}", database.url(&name));
    let (api, [control, _engine]) = site.both(&store);
    api.alias(201, "old");
    control.stop();
    // As an earlier carom could have left it.
    database.sql(&name, "UPDATE links SET destination = '//bad.example/'; DELETE FROM settings WHERE name LIKE 'unsound%'").ok();
    let _control = site.control(&store);
    eventually("the block", || site.visit("/old") == "451");
    api.expect(422, "PUT links/old/status", json!({"status": "active"}));
}

#[test]
fn another_programs_tables_are_left_alone() {
    for kind in [Kind::Mysql, Kind::Postgres] {
        let site = Site::new();
        let (database, _server) = site.database(kind, "database", "");
        let name = database.create();
        database.sql(&name, "CREATE TABLE jobs (name TEXT); INSERT INTO jobs VALUES ('kept')").ok();
        site.control("").stop();
        site.cli(&format!("migrate --store {}", database.url(&name))).fails(1, "jobs");
        site.cli(&format!("control --store {}", database.url(&name))).fails(1, "jobs");
        assert_eq!(database.sql(&name, "SELECT name FROM jobs").ok(), "kept");
        let _control = site.control("");
    }
}
