//! Every way by which a link comes in holds it to the same checks.

use crate::harness::{Api, Site};
use carom_table::{Record, snapshot::Builder};
use serde_json::{Value, json};

/// Each refused row's line and reason.
fn import(api: &Api, rows: impl AsRef<[u8]>) -> Vec<(u64, String)> {
    let answer = api.try_send("POST import", rows).unwrap().json();
    let row = |row: &Value| (row["line"].as_u64().unwrap(), row["reason"].as_str().unwrap().into());
    answer["refused"].as_array().unwrap_or_else(|| panic!("{answer}")).iter().map(row).collect()
}

fn codes(api: &Api, query: &str) -> Vec<String> {
    let links = api.get(&format!("links?{query}"))["links"].take();
    links
        .as_array()
        .unwrap()
        .iter()
        .map(|link| link["short_code"].as_str().unwrap().into())
        .collect()
}

#[test]
fn a_snapshot_passes_the_checks_of_a_create() {
    let site = Site::new();
    let _control = site.control("");
    site.cli("abuse takedown bad.example").ok();
    let editor = site.user("ann", "editor");
    let long = format!("https://example.org/{}", "x".repeat(30_000));
    for (key, destination, expected) in [
        (&b"a"[..], "tel:+1-555-0100", "neither http nor https"),
        (b"a", &long, "over the limit of 8192"),
        (b"a", "javascript:alert(1)", "never allowed"),
        (b"a", "//bad.example/", "is not a URL"),
        (b"a", "https://bad.example/", "taken down"),
        (b"a", "", "is missing"),
        (b"admin", "https://example.org/", "is reserved"),
        (b"a\x02z\x02b", "https://example.org/", "the source is not"),
        (b"a\x01no host", "https://example.org/", "not a host name"),
    ] {
        let mut builder = Builder::new(&site.path("upload")).unwrap();
        builder.add(&Record { key, destination: destination.as_bytes(), ..Record::default() }, 0);
        builder.finish("", |_| {}, drop).unwrap().publish().unwrap();
        let refused = import(&editor, std::fs::read(site.path("upload")).unwrap());
        assert!(refused[0].1.contains(expected), "{destination:.40}: {refused:?}");
    }
    assert_eq!(codes(&editor, ""), [""; 0]);
}

#[test]
fn no_owner_takes_the_place_of_anothers_preview() {
    let site = Site::new();
    let _control = site.control("");
    let (ann, bob) = (site.user("ann", "editor"), site.user("bob", "editor"));
    ann.aliases(201, &["abc", "xyz+"]);
    bob.aliases(409, &["abc+", "abc+/", "abc+.", "xyz"]);
    assert_eq!(import(&bob, "abc+\t/x\n").len(), 1);
    bob.aliases(201, &["ABC+", "abcd+"]);
    ann.aliases(201, &["abc+", "xyz"]);
}

#[test]
fn owners_share_a_path_only_on_different_domains() {
    let site = Site::new();
    let _control = site.control("");
    site.cli("domains set one.example").ok();
    site.cli("domains set two.example").ok();
    let (ann, bob) = (site.user("ann", "editor"), site.user("bob", "editor"));
    let rows =
        |start: &str| String::from_iter((0..600).map(|id| format!("{start}?id={id}\t/to/{id}\n")));
    assert_eq!(import(&ann, rows("https://one.example/index.php")), []);
    assert_eq!(import(&bob, rows("https://two.example/index.php")), []);
    assert_eq!(import(&ann, rows("https://one.example/INDEX.php")), []);
    for start in ["https://one.example/Index.php", "https://one.example/index.php/", "/index.php"] {
        assert_eq!(import(&bob, rows(start)).len(), 600, "{start}");
    }
    let any_case = "source,url,ignore_case\nhttps://one.example/index.php?id=x,/x,true\n";
    assert_eq!((import(&ann, any_case).len(), import(&bob, any_case).len()), (0, 1));
    site.api().expect(
        200,
        "PUT links/index.php/status?domain=two.example&query=id%3D7",
        json!({"status": "blocked"}),
    );
    assert_eq!(import(&bob, "https://two.example/index.php?id=7&x=1\t/x\n").len(), 1);
}

#[test]
fn rows_that_would_loop_are_named_and_left_out() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    let rows = [
        ("/self,/self", true),
        ("/mark,/mark#top", true),
        ("/more,/more?x=1", true),
        ("/home,https://go.example/home", true),
        ("https://old.example/own,https://OLD.example/own", true),
        ("/one,/two", false),
        ("/two,/one", true),
        ("/rule/*,/rule/:splat", true),
        ("/dir,/dir/", false),
        ("/page?id=1,/page", false),
        ("/pick,/pick?x=1", false),
        ("/pick?x=1,/picked", false),
        ("/moved,https://new.example/moved", false),
        ("/old/*,/new/:splat", false),
    ];
    let file = format!("source,target\n{}", rows.map(|(row, _)| row).join("\n"));
    let refused = import(&api, &file);
    let looping = (2..).zip(rows).filter(|(_, (_, loops))| *loops).map(|(line, _)| line);
    assert_eq!(
        Vec::from_iter(refused.iter().map(|(line, _)| *line)),
        Vec::from_iter(looping),
        "{refused:?}"
    );
    assert!(refused.iter().all(|(_, reason)| reason.contains("would loop")));
    assert_eq!([site.visit("/self"), site.visit("/one")], ["404", "301 /two"]);
}

#[test]
fn a_server_with_no_tls_may_send_a_path_on_to_https() {
    let site = Site::new();
    let _control =
        site.start(&mut site.keyed("control --public-url http://go.example"), crate::harness::API);
    assert_eq!(import(&site.api(), "http://old.example/a\thttps://old.example/a\n"), []);
}

#[test]
fn a_fallback_that_would_loop_is_refused() {
    let site = Site::new();
    let _control = site.control("");
    let api = site.api();
    let set = |status, domain: &str, member: &str, url: &str| {
        api.expect(status, &format!("PATCH domains/{domain}"), json!({member: url}));
    };
    set(422, "one.example", "unknown_url", "https://one.example/missing");
    set(422, "one.example", "root_url", "https://one.example/?from=root");
    set(422, "*", "unknown_url", "https://go.example/missing");
    set(200, "one.example", "unknown_url", "https://two.example/missing");
    set(422, "two.example", "unknown_url", "https://one.example/missing");
    api.expect(
        201,
        "POST links",
        json!({"url": "https://example.org/", "custom_alias": "help", "domain": "one.example"}),
    );
    set(200, "two.example", "unknown_url", "https://one.example/help");
    api.expect(204, "DELETE links/help?domain=one.example", "");
    set(422, "one.example", "expired_url", "https://one.example/help");
    site.cli("abuse takedown bad.example").ok();
    set(422, "one.example", "root_url", "https://www.bad.example/");
}

#[test]
fn a_listing_filters_and_names_the_parameters_that_it_does_not_know() {
    let site = Site::new();
    let _control = site.control("");
    let api = site.api();
    let rows = "code,url,domain,owner,ignore_case\na,/x,,ann,\nb,/x,one.example,ann,true\n/c?q=1,/x,one.example,bob,\n";
    assert_eq!(import(&api, rows), []);
    for (query, expected) in [
        ("owner=ann", &["b", "a"][..]),
        ("domain=ONE.example", &["c", "b"]),
        ("domain=*", &["a"]),
        ("owner=bob&domain=one.example", &["c"]),
        ("domain=two.example", &[]),
    ] {
        assert_eq!(codes(&api, query), expected, "{query}");
    }
    let ignored =
        |route: &str| api.send(route, "").header("carom-ignored-parameters").map(String::from);
    assert_eq!(ignored("GET links?ownr=ann&limit=5&a%0Db").as_deref(), Some("ownr, a%0Db"));
    assert_eq!(ignored(&format!("GET links?{}", "x".repeat(500))), Some("x".repeat(100)));
    assert_eq!(ignored("GET links/b?domain=one.example"), None);
    site.user("bob", "reader").expect(403, "GET links?owner=ann", "");
}
