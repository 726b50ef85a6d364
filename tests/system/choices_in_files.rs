//! Links that choose, in files and on the command line.

use crate::harness::{BROWSER, Ran, Site, VISITORS};
use serde_json::{Value, json};

fn lines(rows: &Value) -> String {
    rows.as_array().unwrap().iter().map(|row| format!("{row}\n")).collect()
}

/// All that an engine can serve without control. Guarded destinations hold the word "secret".
fn rows() -> Value {
    json!([
        {"code": "plain", "url": "/x", "title": "one\n# left out: a line of a title"},
        {"code": "app", "url": "/web", "routes": [
            {"when": {"language": ["de"], "country": ["AT"]}, "long_url": "/at"},
            {"when": {"network": ["192.0.2.0/24"]}, "long_url": "/office"},
        ]},
        {"code": "^/old/(\\d+)$", "regex": true, "url": "/new/$1"},
        {"code": "/m/*", "routes": [{"when": {"cookie": {"beta": true}}, "long_url": "/beta/:splat"}]},
        {"code": "locked", "url": "/secret/1", "password": "open sesame"},
        {"code": "asks", "url": "/secret/2", "confirm": true},
        {"code": "later", "url": "/secret/3", "starts_at": "2131-01-01"},
        {"code": "over", "url": "/x", "expires_at": "2001-01-01", "expired_url": "/too-late"},
    ])
}

fn one_time_link() -> String {
    lines(&json!([{"code": "once", "url": "/secret/4", "max_clicks": 1}]))
}

#[test]
fn snapshot_get_answers_for_a_described_visitor() {
    let site = Site::new();
    site.snapshot("s", &lines(&rows()));
    for (arguments, destination, depends) in [
        ("plain", "/x", false),
        ("old/12", "/new/12", false),
        ("over", "/too-late", false),
        ("app", "/web", true),
        ("app --header Accept-Language:de-AT --country at", "/at", true),
        ("app --client 192.0.2.7", "/office", true),
        ("m/a --header Cookie:beta=1", "/beta/a", true),
    ] {
        let ran = site.run(&format!("snapshot get s {arguments}"));
        assert_eq!(ran.stderr.contains("depends on the visitor"), depends, "{arguments}");
        assert_eq!(ran.ok(), destination, "{arguments}");
    }
    for (arguments, code, message) in [
        ("locked --json", 1, "has a password"),
        ("later", 1, "has not started"),
        ("m/a", 1, "no answer for this visitor"),
        ("old/x", 1, "not in the snapshot"),
        ("app --header nonsense", 2, "a colon"),
    ] {
        let ran = site.run(&format!("snapshot get s {arguments}"));
        assert!(!format!("{}{}", ran.stdout, ran.stderr).contains("secret"), "{arguments}");
        ran.fails(code, message);
    }
}

#[test]
fn a_limit_on_clicks_needs_control() {
    let site = Site::new();
    site.write("once", one_time_link());
    site.run("snapshot build once -o s").fails(1, "once, line 1: max_clicks: only control");
    assert_eq!(site.run("check once").ok(), "1 link: 0 errors, 0 warnings");
}

#[test]
fn a_lone_engine_serves_a_snapshot_of_a_snapshot() {
    let site = Site::new();
    site.snapshot("first", &lines(&rows()));
    site.write("robots", "User-agent: *\nDisallow: /\n");
    site.write("apple", "{\"applinks\": {}}");
    site.write("android", "[]");
    site.write("page", "<h1>Taken down</h1>");
    site.write("blocked", "bad\t/x\t451\n");
    site.run("snapshot build first -o s --assetlinks apple").fails(1, "assetlinks");
    let files = "--robots-txt robots --apple-app-site-association apple --assetlinks android";
    site.run(&format!("snapshot build first blocked -o s --blocked-page page {files}")).ok();
    let _engine = site.engine("--snapshot s");
    for (target, answer) in
        [("/app", "302 /web"), ("/old/7", "301 /new/7"), ("/locked", "200"), ("/later", "404")]
    {
        assert_eq!(site.visit(target), answer, "{target}");
    }
    for (target, file) in [
        ("/robots.txt", "robots"),
        ("/.well-known/apple-app-site-association", "apple"),
        ("/.well-known/assetlinks.json", "android"),
        ("/bad", "page"),
    ] {
        assert_eq!(
            site.visitor().get(target).body,
            std::fs::read_to_string(site.path(file)).unwrap()
        );
    }
    let checked =
        site.run(&format!("check rows --against http://{} --json", site.address(VISITORS)));
    let report = checked.json();
    assert_eq!((&report["differences"], &report["not_asked"]), (&json!(0), &json!(5)));
}

#[test]
fn control_takes_them_and_only_json_gives_them_back() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    site.write("rows", lines(&rows()) + &one_time_link());
    assert_eq!(site.cli("import rows").ok(), "9 added, 0 changed, 0 unchanged, 0 refused");
    assert!(site.cli("import rows").ok().starts_with("nothing changed"));
    site.run(&format!("check rows --against http://{}", site.address(VISITORS))).ok();
    site.write("stale", "once\t/x\n");
    site.run(&format!("check stale --against http://{}", site.address(VISITORS)))
        .fails(1, "1 error");
    assert_eq!(api.get("links/once")["spent_clicks"], 0);

    site.write("other", "locked\t/other\nonce\t/other\nlater\t/other\n");
    let conflicts = site.cli("import other");
    assert!(!conflicts.stderr.contains("secret"), "{}", conflicts.stderr);
    conflicts.fails(1, "3 rows refused");

    for (format, left_out) in [("csv", 7), ("tsv", 7), ("nginx", 8), ("haproxy", 8)] {
        let export = site.cli(&format!("export --format {format}"));
        assert!(export.stderr.contains(&format!("{left_out} links left out")), "{}", export.stderr);
        assert!(export.stderr.contains("/locked: it has a password"), "{}", export.stderr);
        assert!(!export.ok().contains("secret"), "{format}");
    }
    let table = site.cli("export").ok();
    assert_eq!(table.matches("# left out").count(), 1, "only the title's line: {table}");

    let exported = site.cli("export --format jsonl").ok();
    let copy = Site::new();
    let _control = copy.control("");
    copy.write("file", &exported);
    copy.cli("import file").ok();
    assert_eq!(copy.cli("export --format jsonl").ok(), exported);
    copy.write("listing", site.cli("links list locked --json").ok());
    copy.cli("import listing --on-conflict replace").fails(1, "has_password");
}

#[test]
fn flags_set_show_and_clear_each_setting() {
    let site = Site::new();
    let _servers = site.both("");
    let routes = json!([{"when": {"device": ["ios", "android"]}, "long_url": "https://e.org/app"}]);
    site.write("routes", format!("\u{feff}{routes:#}"));
    site.write("password", "open sesame\r\n");
    site.cli("shorten https://e.org/ --alias a --forward-query").ok();
    for (set, clear, member, value) in [
        ("--routes @routes", "--routes=", "routes", routes),
        ("--starts 2131-01-01", "--starts now", "starts_at", json!("2131-01-01T00:00:00Z")),
        (
            "--expired-url https://e.org/x",
            "--expired-url=",
            "expired_url",
            json!("https://e.org/x"),
        ),
        ("--max-clicks 2", "--max-clicks none", "max_clicks", json!(2)),
        ("--confirm", "--confirm=false", "confirm", json!(true)),
        ("--password x", "--no-password", "has_password", json!(true)),
        ("--preview-title T", "--preview-title=", "preview", json!({"title": "T"})),
        ("--replace-query", "--replace-query=false", "replace_query", json!(true)),
    ] {
        let unset = site.cli("links show a --json").json()[member].take();
        assert_eq!(site.cli(&format!("links edit a {set} --json")).json()[member], value);
        assert_eq!(site.cli(&format!("links edit a {clear} --json")).json()[member], unset);
    }

    let mut shorten = site.keyed(
        "shorten https://e.org/b --alias b --password-file - --routes @routes --max-clicks 5 --preview-title T",
    );
    Ran::of(shorten.stdin(std::fs::File::open(site.path("password")).unwrap())).ok();
    let mut visitor = site.visitor();
    let form = "Content-Type: application/x-www-form-urlencoded\r\nContent-Length: 20\r\n\r\npassword=open+sesame";
    visitor.send(format!("POST /b HTTP/1.1\r\nHost: x\r\n{BROWSER}{form}")).unwrap();
    assert_eq!(visitor.answer().unwrap().brief(), "303 https://e.org/b");
    let shown = site.cli("links edit b --preview-description D").ok();
    for line in [
        "route 1          device ios or android → https://e.org/app",
        "preview title    T",
        "preview description D",
        "has password     true",
    ] {
        assert!(shown.lines().any(|it| it == line), "{line}: {shown}");
    }
    assert!(site.cli("links list").ok().contains("routes, password, 1 of 5 spent"));

    for (flags, code, message) in [
        ("--password=", 2, "--password"),
        ("--password x --no-password", 2, "cannot be used with"),
        ("--password-file /dev/null", 1, "is empty"),
        ("--max-clicks 0", 2, "from 1"),
        ("--routes ios", 1, "neither JSON nor @FILE"),
        ("--routes [{}]", 1, "routes[0]"),
    ] {
        site.cli(&format!("links edit a {flags}")).fails(code, message);
    }
}

#[test]
fn a_regex_rule_and_a_domains_files_on_the_command_line() {
    let site = Site::new();
    let _servers = site.both("");
    let rule = r"^/old/(\d+)?x=$";
    assert_eq!(
        site.cli(&format!("shorten /new/$1 --regex --ignore-case --alias {rule}")).ok(),
        rule
    );
    assert_eq!(site.visit("/OLD/1x="), "302 /new/1");
    assert!(site.cli("links list").ok().contains(&format!("regex {rule}")));
    site.cli(&format!("links edit --regex {rule} --url /newer/$1")).ok();
    assert_eq!(site.visit("/old/1x="), "302 /newer/1");
    site.cli(&format!("links history --regex {rule}")).ok();
    site.cli(&format!("stats --regex {rule}")).ok();
    site.cli(&format!("links delete --regex {rule}")).ok();
    assert_eq!(site.visit("/old/1x="), "404");

    site.write("robots", "User-agent: *\n");
    assert!(site.cli("domains set * --robots-txt robots").ok().contains("robots-txt"));
    assert_eq!(site.visitor().get("/robots.txt").body, "User-agent: *\n");
    assert!(!site.cli("domains set * --robots-txt=").ok().contains("robots-txt"));
    assert_eq!(site.visit("/robots.txt"), "404");
}
