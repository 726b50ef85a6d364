//! Three controls, three members of etcd, a database server and three engines, under writes and seeded faults.

use crate::harness::{ADMIN, API, Database, Done, Kind, Proxy, Server, Site, etcd_url, eventually};
use rustix::process::Signal;
use serde_json::json;
use std::{
    collections::HashMap,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Control(usize),
    Etcd(u16),
    Database,
}

const NODES: [Node; 7] = [
    Node::Control(0),
    Node::Control(1),
    Node::Control(2),
    Node::Etcd(0),
    Node::Etcd(1),
    Node::Etcd(2),
    Node::Database,
];

enum Fault<'a> {
    Kill(Node),
    Pause(Node),
    Cut(&'a Proxy),
}

/// Starts it again until it is ready, since it ends if it is cut off from the store just then.
fn start_control(site: &Site, flags: &str) -> Server {
    let spawn = || site.spawn(&mut site.keyed(&format!("control {flags}")));
    let mut control = spawn();
    eventually("a control", || {
        if control.child.try_wait().unwrap().is_some() {
            control = spawn();
        }
        site.is_ready(API)
    });
    control
}

/// Kills each node, pauses each node and cuts each proxy, one at a time and in a seeded order.
fn inflict_faults<'a>(
    servers: &mut HashMap<Node, Server>,
    start: impl Fn(Node) -> Server,
    proxies: impl Iterator<Item = &'a Proxy>,
) {
    let mut random = fastrand::Rng::with_seed(8);
    let mut faults = Vec::new();
    for node in NODES {
        faults.extend([Fault::Kill(node), Fault::Pause(node)]);
    }
    faults.extend(proxies.map(Fault::Cut));
    random.shuffle(&mut faults);
    for fault in faults {
        // Some faults last beyond the timeouts.
        let length_ms = if random.u8(..4) == 0 { 5000 } else { random.u64(..1500) };
        let length = Duration::from_millis(length_ms);
        match fault {
            Fault::Kill(node) => {
                drop(servers.remove(&node));
                std::thread::sleep(length);
                servers.insert(node, start(node));
            }
            Fault::Pause(node) => {
                servers[&node].signal_with_children(Signal::STOP);
                std::thread::sleep(length);
                servers[&node].signal_with_children(Signal::CONT);
            }
            Fault::Cut(proxy) => {
                proxy.set_cut(true);
                std::thread::sleep(length);
                proxy.set_cut(false);
            }
        }
        std::thread::sleep(Duration::from_millis(300));
    }
}

/// Each request is repeated at any control until it is acknowledged. Gives each code's answer.
fn write_until(done: &AtomicBool, controls: &[Site; 3], seed: u64) -> Vec<(String, String)> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut known = Vec::new();
    while !done.load(Relaxed) {
        let url = format!("https://example.org/{}", random.u64(..));
        // Every so often enough links to use a lease up.
        let count = if random.u8(..100) == 0 { 3000 } else { 1 };
        let mut results = serde_json::Value::Null;
        let body = json!({"links": vec![json!({"url": url}); count]}).to_string();
        eventually("an acknowledgement", || {
            let answer = controls[random.usize(..3)]
                .api()
                .with("Idempotency-Key", &url)
                .try_send("POST bulk", &body);
            match answer {
                Ok(answer) if ![409, 503].contains(&answer.status) => {
                    results = answer.json()["results"].take();
                    true
                }
                _ => false,
            }
        });
        known.extend(
            results
                .as_array()
                .unwrap()
                .iter()
                .map(|link| (link["short_code"].as_str().unwrap().into(), format!("302 {url}"))),
        );
        std::thread::sleep(Duration::from_millis(10));
    }
    known
}

#[test]
fn on_mysql() {
    no_code_comes_twice_nothing_acknowledged_is_lost_and_no_redirect_fails(Kind::Mysql);
}

#[test]
fn on_postgres() {
    no_code_comes_twice_nothing_acknowledged_is_lost_and_no_redirect_fails(Kind::Postgres);
}

fn no_code_comes_twice_nothing_acknowledged_is_lost_and_no_redirect_fails(kind: Kind) {
    let base = Site::new();
    let controls = [(); 3].map(|()| Site::new());
    let engines = [(); 3].map(|()| Site::new());
    let (database, server) = base.database(kind, "database", "");
    let name = database.create();
    let to_database = [(); 3].map(|()| Proxy::to(database.address));
    let to_etcd = [0, 1, 2].map(|number| Proxy::to(base.etcd_address(number)));
    let to_control = controls.each_ref().map(|site| Proxy::to(site.address(API)));
    let start = |node| match node {
        Node::Control(at) => {
            let store = Database { address: to_database[at].address, kind }.url(&name);
            let leases = etcd_url(to_etcd.iter().map(|proxy| proxy.address));
            start_control(&controls[at], &format!("--store {store} --leases {leases}"))
        }
        Node::Etcd(number) => base.etcd(number, 3),
        Node::Database => base.database(kind, "database", "").1,
    };
    let mut servers = HashMap::from([(Node::Database, server)]);
    for node in NODES {
        servers.entry(node).or_insert_with(|| start(node));
    }
    controls[0].api().alias(201, "steady");
    let _engines = [0, 1, 2].map(|at| {
        let order =
            [0, 1, 2].map(|later| to_control[(at + later) % 3].address.to_string()).join(",");
        engines[at].start(
            &mut engines[at]
                .keyed(&format!("engine --cores 1 --stale-after-s 2 --control {order}")),
            ADMIN,
        )
    });

    let done = AtomicBool::new(false);
    let known: Vec<_> = std::thread::scope(|scope| {
        let ending = Done(&done);
        let done = &done;
        let controls = &controls;
        let writers = [1, 2, 3].map(|seed| scope.spawn(move || write_until(done, controls, seed)));
        scope.spawn(|| {
            while !done.load(Relaxed) {
                for engine in &engines {
                    assert!(engine.visit("/steady").starts_with("302"));
                }
                std::thread::sleep(Duration::from_millis(5));
            }
        });
        let proxies = to_database.iter().chain(&to_etcd).chain(&to_control);
        inflict_faults(&mut servers, start, proxies);
        drop(ending);
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });

    let by_code: HashMap<_, _> = known.iter().cloned().collect();
    assert!(
        known.len() > 3000 && by_code.len() == known.len(),
        "{} codes for {} links",
        by_code.len(),
        known.len()
    );
    assert_eq!(database.sql(&name, "SELECT count(*) - 1 FROM links").ok(), known.len().to_string());
    eventually("a last write", || {
        controls[0]
            .api()
            .send("POST links", json!({"url": "https://example.org/", "custom_alias": "last"}))
            .status
            != 503
    });
    for engine in &engines {
        eventually("the last change", || engine.visit("/last").starts_with("302"));
        let mut visitor = engine.visitor();
        for (code, answer) in &by_code {
            assert_eq!(&visitor.get(&format!("/{code}")).brief(), answer);
        }
    }
}

#[test]
fn a_controls_index_has_what_another_control_has_just_written() {
    let (site, elsewhere) = (Site::new(), Site::new());
    let (database, _server) = site.database(Kind::Postgres, "pg", "");
    let flags = format!("--store {}", database.url(&database.create()));
    let control = site.control(&flags);
    let _other = elsewhere.control(&flags);
    let rows: String = (0..5200).map(|at| format!("c{at}\thttps://example.org/{at}\n")).collect();
    elsewhere.api().expect(200, "POST import", rows);
    let found = || site.api().column("links?q=renamed", "short_code");
    assert_eq!(found(), json!([]));
    elsewhere.api().expect(200, "PATCH links/c1000", r#"{"title": "Renamed"}"#);
    assert_eq!(found(), json!(["c1000"]));
    assert_eq!(control.log().matches("indexed the links").count(), 1);
}
