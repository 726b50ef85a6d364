//! What each version of each format looks like on disk. These files never change: a later release has
//! to read them as they are.

use crate::harness::{
    ADMIN, Ran, SECURE, Site, eventually, has_an_owner_with_all_its_things,
    has_the_links_that_choose,
};
use std::process::Command;

const TARGETS: [&str; 7] =
    ["/plain", "/FOLDED", "two.example/q?b=2&a=1", "/old/x", "/deleted", "/late", "two.example/"];
const ANSWERS: [&str; 7] =
    ["302 /1", "307 /2", "301 /3?b=2&a=1", "301 /new/x", "410", "410", "302 https://example.org/"];

fn with_fixtures(version: &str) -> Site {
    let site = Site::new();
    Ran::of(
        Command::new("cp")
            .args(["-r", &format!("{}/tests/fixtures/{version}/.", env!("CARGO_MANIFEST_DIR"))])
            .arg(site.path("")),
    )
    .ok();
    site
}

#[track_caller]
fn serves_all(site: &Site) {
    assert_eq!(TARGETS.map(|target| site.visit(target)), ANSWERS);
}

#[test]
fn a_snapshot() {
    let site = with_fixtures("v1");
    let _engine = site.engine("--snapshot links.snapshot --data alone");
    serves_all(&site);
}

#[test]
fn an_engines_directory_with_its_journal_of_the_feed() {
    let site = with_fixtures("v1");
    let _engine = site.follower("--data data");
    serves_all(&site);
}

#[test]
fn controls_databases_its_raw_events_and_a_spool() {
    let site = with_fixtures("v1");
    let _control = site.control("--data data");
    let fresh = site.follower("--data fresh");
    serves_all(&site);
    drop(fresh);
    let _engine = site.follower("--data data");
    eventually("an empty spool", || site.metric(ADMIN, "carom_click_spool_bytes") == 0.0);
    // One click is in a Parquet file, one is staged, and one was in the spool.
    assert_eq!(
        site.api().get("links/plain/analytics?to=2100-01-01")["browser_distribution"]["Firefox"],
        3
    );
    assert_eq!(site.cli("data export plain").ok().matches("Firefox").count(), 3);
}

#[test]
fn a_backup() {
    let site = with_fixtures("v1");
    let _control = site.control("");
    site.cli("restore links.backup").ok();
    let _engine = site.follower("");
    serves_all(&site);
}

#[test]
fn a_store_with_a_takedown_and_a_report() {
    let site = with_fixtures("v2");
    let _control = site.control("--data data");
    let _engine = site.follower("");
    serves_all(&site);
    assert_eq!(
        (site.visit("/down"), &site.api().get("reports")["reports"][0]["reason"]),
        ("451".into(), &"spam".into())
    );
}

#[test]
fn a_store_with_an_index_for_reuse() {
    let site = with_fixtures("v3");
    let _control = site.control("--data data");
    let _engine = site.follower("");
    serves_all(&site);
    let link = serde_json::json!({"url": "https://example.org/reused", "reuse": true});
    assert_eq!(site.api().expect(200, "POST links", link)["short_code"], "reused");
    let listed = site.api().get("links")["links"].as_array().unwrap().len();
    assert_eq!(site.api().get("owners/admin")["links"], listed);
}

#[test]
fn a_store_with_routes_limits_and_extras_that_cannot_be_read() {
    let site = with_fixtures("v4");
    let _servers = site.both("--data data --purge-after-s 0");
    serves_all(&site);
    has_the_links_that_choose(&site);
}

#[test]
fn a_store_with_an_owner_and_an_engines_changed_certificates() {
    has_an_owner_with_all_its_things(&with_fixtures("v5"), "--data data");
    let site = with_fixtures("v5");
    let _engine = site.follower(&format!("--data data --tls-listen {}", site.address(SECURE)));
    let mut visitor = site.secure_visitor("ann.example", "http/1.1").unwrap();
    assert_eq!(
        ["ann.example/a", "ann.example/anywhere"].map(|it| visitor.get(it).status),
        [302, 404]
    );
}

#[test]
fn an_engines_index_and_certificates() {
    let site = with_fixtures("v2");
    let modified =
        || site.path("data/engine/00000002.index").metadata().unwrap().modified().unwrap();
    let before = modified();
    let _engine = site.follower("--data data --cores 1 --memory 8M --tls-listen 127.0.0.1:0");
    serves_all(&site);
    assert_eq!((site.visit("/down"), modified()), ("451".into(), before));
    assert_eq!(
        site.visitor().get("/.well-known/acme-challenge/token").body,
        "token.the-thumbprint"
    );
}

#[test]
fn a_snapshot_and_a_journal_with_extensions() {
    for is_alone in [true, false] {
        let site = with_fixtures("extensions-v1");
        let flags = "--trusted-proxy 127.0.0.0/8 --country-header Country";
        let _engine = if is_alone {
            site.engine(&format!("--snapshot links.snapshot --data alone {flags}"))
        } else {
            site.follower(&format!("--data data {flags}"))
        };
        for (request, headers, answer) in [
            ("GET /routed", "", "302 /default"),
            ("GET /routed", "User-Agent: Android\r\nCountry: IE\r\n", "307 /1"),
            (
                "GET /routed",
                "Accept-Language: de-AT\r\nReferer: http://a.example.org/\r\n",
                "302 /2",
            ),
            ("GET /routed", "X-Forwarded-For: 2001:db8::1\r\nX-Forwarded-Proto: https\r\n", "451"),
            ("GET /routed?a=b+c", "X: 12\r\nCookie: k=\r\n", "302 /4"),
            ("GET /old/2031/a?b=2", "", "301 /new/a?year=2031&b=2"),
            ("GET /later", "", "404"),
            ("GET /over", "", "302 /after"),
            ("GET /asks", "", "200"),
            ("POST /locked", "", "303 /5"),
            ("GET /robots.txt", "", "200"),
        ] {
            assert_eq!(
                site.ask(request, headers, "password=p").brief(),
                answer,
                "{request} {headers}"
            );
        }
        assert!(
            site.ask("GET /asks", "User-Agent: Twitterbot/1.0\r\n", "").body.contains("A title")
        );
        if !is_alone {
            assert_eq!(
                ["POST /limited", "POST /spent"].map(|it| site.ask(it, "", "").status),
                [503, 410]
            );
        }
    }
}

#[test]
fn a_backup_with_a_set_and_a_snapshot_with_scripts() {
    for is_alone in [true, false] {
        let site = with_fixtures("scripts-v1");
        let _engine = is_alone.then(|| site.engine("--snapshot links.snapshot --data alone"));
        let _servers = (!is_alone).then(|| site.both(""));
        if !is_alone {
            site.cli("restore links.backup").ok();
            eventually("the restored links", || site.visit("/newer") == "301 /only");
            site.cli("sync --set site --rollback").ok();
        }
        let targets =
            ["e.example/id/7?rdf", "/id/7?a", "/private", "/over/x", "/i?p=1&x", "/newer"];
        assert_eq!(
            targets.map(|target| site.visit(target)),
            [
                "303 https://e.example/data/7.ttl",
                "301 /pages?name=7&a",
                "403",
                "410",
                "301 /one",
                "404"
            ]
        );
    }
}
