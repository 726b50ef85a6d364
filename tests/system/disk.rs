//! A table that is read from disk: `--memory`.

use crate::harness::{ADMIN, Authority, BROWSER, DRIVERS, Server, Site, eventually};
use std::{fs, os::unix::fs::FileExt};

const LINKS: usize = 30_000;

fn destination(at: usize) -> String {
    format!("/{at}/{}", "x".repeat(if at.is_multiple_of(1000) { 7000 } else { at % 90 }))
}

fn start(site: &Site, flags: &str) -> Server {
    if !site.path("s").exists() {
        site.snapshot(
            "s",
            &(0..LINKS).map(|at| format!("c{at}\t{}\n", destination(at))).collect::<String>(),
        );
    }
    // The least that leaves a cache, which then holds a fraction of the links.
    site.engine(&format!("--snapshot s --cores 1 --memory 5M {flags}"))
}

fn reads(site: &Site) -> f64 {
    site.metric(ADMIN, "carom_disk_reads_total")
}

fn pipeline(site: &Site, targets: &[String]) -> Vec<String> {
    let mut visitor = site.visitor();
    let mut answers = Vec::new();
    for some in targets.chunks(200) {
        visitor
            .send(
                some.iter()
                    .map(|target| format!("GET /{target} HTTP/1.1\r\nHost: x\r\n\r\n"))
                    .collect::<String>(),
            )
            .unwrap();
        answers.extend(some.iter().map(|_| visitor.answer().unwrap().brief()));
    }
    answers
}

#[test]
fn every_link_answers_in_order_for_one_read_and_misses_for_next_to_none() {
    for io in DRIVERS {
        let site = Site::new();
        let _engine = start(&site, &format!("--io {io}"));
        let targets: Vec<_> = (0..LINKS).flat_map(|at| [format!("c{at}"), "c5".into()]).collect();
        let expected =
            (0..LINKS).flat_map(|at| [at, 5].map(|at| format!("302 {}", destination(at))));
        assert!(pipeline(&site, &targets).into_iter().eq(expected));
        assert!((0.0..30.0).contains(&(reads(&site) - LINKS as f64)));
        assert!(
            pipeline(&site, &(0..10_000).map(|at| format!("none{at}")).collect::<Vec<_>>())
                .iter()
                .all(|answer| answer == "404")
        );
        assert!(reads(&site) <= LINKS as f64 + 130.0);
    }
}

#[test]
fn many_who_wait_for_one_key_share_its_read_and_keep_their_clicks() {
    let site = Site::new();
    Authority::new(&site).issue(&site, "one", "go.example");
    let engine = start(&site, &format!("--click-log clicks {}", site.tls_flags()));
    let mut visitors: Vec<_> = (0..50).map(|_| site.visitor()).collect();
    for visitor in &mut visitors {
        visitor.send(format!("GET /c1 HTTP/1.0\r\n{BROWSER}\r\n")).unwrap();
    }
    for visitor in &mut visitors {
        assert!(visitor.rest().unwrap().contains("Location: /1/x\r\n"));
    }
    assert_eq!(reads(&site), 1.0);
    assert_eq!(
        ["/c2/", "/c3+"].map(|target| site
            .secure_visitor("go.example", "http/1.1")
            .unwrap()
            .get(target)
            .status),
        [302, 200]
    );
    engine.stop();
    assert_eq!(fs::read_to_string(site.path("clicks")).unwrap().matches("Firefox").count(), 50);
}

#[test]
fn a_read_that_fails_or_brings_damage_answers_503() {
    for io in DRIVERS {
        let site = Site::new();
        let _engine = start(&site, &format!("--io {io}"));
        site.visit("/c1");
        let file = fs::File::options()
            .write(true)
            .open(site.path("carom-data/engine/00000001.snapshot"))
            .unwrap();
        let bytes = file.metadata().unwrap().len();
        file.write_all_at(&vec![0; bytes as usize / 2], 0).unwrap();
        file.set_len(bytes / 2).unwrap();
        let answers = pipeline(&site, &(1..100).map(|at| format!("c{at}")).collect::<Vec<_>>());
        assert!(
            answers[0] == "302 /1/x" && answers[1..].iter().all(|answer| answer == "503"),
            "{answers:?}"
        );
    }
}

#[test]
fn a_load_empties_the_cache_and_a_damaged_index_is_built_again() {
    let site = Site::new();
    let engine = start(&site, "");
    site.visit("/c1");
    site.snapshot("other", "c1\t/other\n");
    site.run("snapshot load other").ok();
    assert_eq!([site.visit("/c1"), site.visit("/c2")], ["302 /other", "404"]);
    drop(engine);
    site.write("carom-data/engine/00000002.index", "torn");
    let engine = start(&site, "");
    assert_eq!(site.visit("/c1"), "302 /other");
    drop(engine);
    site.run("engine --snapshot s --cores 1 --memory 1M").fails(1, "needs --memory 5M");
}

#[test]
fn changes_to_cached_links_outlast_a_compaction() {
    let site = Site::new();
    let _control = site.patient_control("");
    let api = site.api();
    api.aliases(201, &["edited", "deleted", "kept"]);
    let _engine = site.follower("--cores 1 --memory 8M");
    let answers = || ["/edited", "/deleted", "/kept", "/new"].map(|target| site.visit(target));
    // This puts the links into the cache.
    answers();
    api.expect(200, "PATCH links/edited", r#"{"url": "https://example.org/2"}"#);
    api.expect(204, "DELETE links/deleted", "");
    api.alias(201, "new");
    site.write(
        "rows",
        (0..5000).map(|at| format!("c{at}\t{}\n", destination(at))).collect::<String>(),
    );
    site.cli("import rows").ok();
    eventually("a compaction", || site.metric(ADMIN, "carom_compactions_total") > 0.0);
    let before = reads(&site);
    assert!(site.visit("/kept").starts_with("302") && reads(&site) == before);
    assert_eq!(
        answers(),
        [
            "302 https://example.org/2",
            "410",
            "302 https://example.org/kept",
            "302 https://example.org/new"
        ]
    );
}
