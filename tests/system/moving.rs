//! Moving a site in: rules through control, a domain's settings, and `carom check`.

use crate::harness::{Site, VISITORS};
use serde_json::json;

#[test]
fn rules_reach_engines_and_survive_edits_restarts_and_export() {
    let site = Site::new();
    let (_, [_control, engine]) = site.both("");
    site.write("_redirects", "/blog/* /news/:splat\n/blog/x /never\n/:lang/old /:lang/new 302\n");
    let imported = site.cli("import _redirects");
    assert!(imported.stderr.contains("line 2: the rule is shadowed"));
    imported.ok();
    let answers = || ["/blog/x?a=1", "/blog/old", "/fr/old"].map(|target| site.visit(target));
    let expected = ["301 /news/x?a=1", "301 /news/old", "302 /fr/new"];
    assert_eq!(answers(), expected);
    drop(engine);
    let fresh = site.follower("--data fresh");
    assert_eq!(answers(), expected);
    drop(fresh);
    let _engine = site.follower("");
    site.cli("export -o all.jsonl").warns("pass --format jsonl");
    assert!(!site.cli("export -o all.csv").stderr.contains("--format"));
    assert!(site.cli("import all.csv").ok().starts_with("nothing changed"));
    site.cli("links delete --pattern /blog/*").ok();
    assert_eq!(answers(), ["404", "302 /blog/new", "302 /fr/new"]);
    assert_eq!(
        site.user("user", "editor").expect(200, "POST import", "/* /mine 302\n")["added"],
        0
    );
}

#[test]
fn a_domain_has_its_own_fallbacks() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    site.write("page", "<h1>Nö such link</h1>\n");
    site.write(
        "rows",
        "code,url,status,expires\nold,/x,,2001-01-01\ngone,,410,\nabc,/abc-page,,\n",
    );
    site.cli("import rows").ok();
    site.cli("domains set one.example --root-url https://example.org/home --expired-url https://example.org/late").ok();
    site.cli("domains set * --unknown-page page").ok();
    let targets = [
        "one.example/",
        "one.example/old",
        "one.example/gone",
        "two.example/old",
        "one.example/abc).",
    ];
    assert_eq!(
        targets.map(|target| site.visit(target)),
        [
            "302 https://example.org/home",
            "302 https://example.org/late",
            "410",
            "410",
            "302 /abc-page"
        ]
    );
    let unknown = site.visitor().get("one.example/nothing");
    assert_eq!(
        (unknown.status, &*unknown.body, unknown.header("cache-control")),
        (404, "<h1>Nö such link</h1>\n", Some("no-store"))
    );
    api.expect(200, "PATCH domains/one.example", json!({"root_url": ""}));
    assert_eq!(site.visit("one.example/"), "404");

    let alone = Site::new();
    alone.write("rows", "a\t/a\n");
    alone.run("snapshot build rows -o s --unknown-url https://example.org/search").ok();
    let _engine = alone.engine("--snapshot s");
    assert_eq!(alone.visit("/b"), "302 https://example.org/search");
}

#[test]
fn case_counts_unless_the_domain_says_otherwise() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    site.write("rows", "aB3\t/one\nAb3\t/two\n");
    site.run("snapshot build rows -o s --ignore-case")
        .fails(1, "line 2: the code \"ab3\", whatever its letter case");
    site.cli("import rows --domain one.example").ok();
    site.cli("domains set one.example --ignore-case").fails(1, "differ only in letter case");
    site.cli("links delete Ab3 --domain one.example").ok();
    site.cli("domains set one.example --ignore-case").ok();
    assert_eq!(site.visit("one.example/AB3"), "302 /one");
    api.expect(
        409,
        "POST links",
        json!({"url": "https://example.org/", "custom_alias": "ab3", "domain": "one.example"}),
    );
    site.cli("domains set two.example --ignore-case").ok();
    site.cli("import rows --domain two.example --dry-run").fails(1, "differs only");
    site.cli("import rows --domain two.example --on-conflict replace")
        .fails(1, "line 2: the code \"two.example/Ab3\" differs only");
    site.cli("domains set one.example --ignore-case=false").ok();
    assert_eq!(
        ["one.example/AB3", "one.example/aB3"].map(|target| site.visit(target)),
        ["404", "302 /one"]
    );
}

#[test]
fn check_says_how_to_mend_a_row() {
    let site = Site::new();
    site.write("rows", "/a\thttps://e.org/\n/write\tmailto:a@e.org\n");
    let help = "--allow-scheme mailto (CAROM_ALLOW_SCHEME) allows it";
    let shown = site.run("check rows").stdout;
    assert!(shown.contains(&format!("\n  help: {help}\n")), "{shown}");
    let found: serde_json::Value =
        serde_json::from_str(&site.run("check rows --json").stdout).unwrap();
    assert_eq!(found["findings"][0]["help"], help);
}

#[test]
fn check_finds_what_is_wrong_with_a_file() {
    let site = Site::new();
    let rows = "/self\t/self\n/a\t/b\n/b\t/a\n/c\t/d\n/d\thttps://e.org/d\n/d\t/other\n/c\t/d\n/x/../y\t/z\n/p#q\t/z\nhttp://o.org/1\thttps://o.org/1\n";
    site.write("rows", rows);
    let checked = site.run("check rows --json");
    let found: serde_json::Value = serde_json::from_str(&checked.stdout).unwrap();
    let expected = [
        (1, "loop"),
        (2, "/a → /b → /a"),
        (3, "loop"),
        (4, "chain"),
        (6, "already"),
        (7, "duplicate"),
        (8, "no browser"),
        (9, "fragment"),
        (10, "loop"),
    ];
    assert_eq!(
        (checked.code, found["findings"].as_array().unwrap().len()),
        (Some(1), expected.len()),
        "{found:#}"
    );
    for (finding, (line, words)) in found["findings"].as_array().unwrap().iter().zip(expected) {
        assert!(
            finding["line"] == line && finding["message"].as_str().unwrap().contains(words),
            "{finding}"
        );
    }
}

#[test]
fn check_and_bench_hold_a_server_to_a_file() {
    let site = Site::new();
    let rows = "/a\t/1\nhttp://o.org/b?x=1\t/2\n/old/*\t/new/:splat\n";
    site.snapshot("s", rows);
    let _engine = site.engine("--snapshot s");
    let url = format!("http://{}", site.address(VISITORS));
    site.run(&format!("check rows --against {url}")).ok();
    let bench = format!("bench {url} rows --duration 0.2 --misses 0.1 --json");
    assert!(site.run(&bench).json()["reads"]["right"].as_u64() > Some(0));
    site.write("rows", rows.replace("/1", "/changed"));
    let checked = site.run(&format!("check rows --against {url}"));
    assert!(
        checked.code == Some(1)
            && checked.stdout.contains("line 1: /a answers 301 /1, and the file says 301 /changed")
    );
    site.run(&bench).fails(1, "/a answered 301 /1");
}
