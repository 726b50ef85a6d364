//! The commands that call control.

use crate::harness::Site;
use serde_json::json;

#[test]
fn a_links_life_on_the_command_line() {
    let site = Site::new();
    site.cli("links list").fails(1, "carom up");
    let _servers = site.both("");
    site.run("links list").fails(1, "CAROM_API_KEY");
    assert_eq!(
        site.cli("shorten https://example.org/a --alias a --expires 2131-01-01 --tag x,y").ok(),
        "https://go.example/a"
    );
    site.cli("shorten https://example.org/b --alias a").fails(1, "is taken");
    let edited = site
        .cli("links edit https://go.example/a --url https://example.org/b --expires never --json")
        .json();
    assert_eq!((&edited["expires_at"], &edited["tags"]), (&json!(null), &json!(["x", "y"])));
    assert!(site.cli("links list --tag y").ok().contains("https://example.org/b"));
    for (action, answer) in
        [("disable", "410"), ("enable", "302 https://example.org/b"), ("delete", "410")]
    {
        site.cli(&format!("links {action} a")).ok();
        assert_eq!(site.visit("/a"), answer);
    }
    assert_eq!(site.cli("links history a --json").json()["entries"].as_array().unwrap().len(), 5);
    assert!(site.run("completions bash").ok().contains("shorten"));
}

#[test]
fn import_checks_first_reports_conflicts_and_can_be_repeated() {
    let site = Site::new();
    let _servers = site.both("");
    site.write("bad.tsv", "a\t/a\nb\n");
    site.cli("import bad.tsv").fails(1, "bad.tsv, line 2");
    site.write("one.tsv", "a\t/to/a\nb\t/to/b\na\t/to/a\n");
    assert!(site.cli("import one.tsv --dry-run").ok().contains("2 added"));
    assert_eq!(site.visit("/a"), "404");
    assert_eq!(site.cli("import one.tsv").ok(), "2 added, 0 changed, 0 unchanged, 0 refused");
    assert_eq!(
        site.cli("import one.tsv").ok(),
        "nothing changed: 0 added, 0 changed, 2 unchanged, 0 refused"
    );
    site.write("two.tsv", "c\t/to/c\nb\t/other\n");
    site.cli("import two.tsv").fails(1, "two.tsv, line 2: the code \"b\" already points to /to/b");
    assert_eq!([site.visit("/b"), site.visit("/c")], ["302 /to/b", "302 /to/c"]);
    site.run("snapshot build two.tsv -o two.snapshot").ok();
    assert_eq!(
        site.cli("import two.snapshot --on-conflict replace").ok(),
        "0 added, 1 changed, 1 unchanged, 0 refused"
    );
    assert_eq!(site.visit("/b"), "302 /other");
}

#[test]
fn export_then_import_loses_nothing() {
    let site = Site::new();
    let _control = site.control("");
    let rows = [
        json!({"code": "007", "url": "https://example.org/a,\"b\"", "title": "=1+1", "tags": ["-x", "y z"], "clicks": 7, "owner": "docs"}),
        json!({"code": "/café %25#?b=2&a=%26", "url": "/x", "domain": "two.example", "status": 307, "title": "two\nlines\t'"}),
        json!({"code": "http://old.example/p?bare", "url": "/y", "state": "disabled", "expires_at": "2131-01-01T00:00:00.123Z", "cache": 0}),
        json!({"code": "'@Mixed", "url": "/z", "state": "blocked", "ignore_case": true, "forward_query": true}),
        json!({"code": "/", "status": 410}),
        json!({"code": "//double", "state": "deleted"}),
    ];
    site.write("in", rows.map(|row| format!("{row}\n")).concat());
    site.cli("import in").ok();
    let exported = site.cli("export --format jsonl --with-deleted").ok();
    assert_eq!(
        (
            exported.lines().count(),
            site.cli("export --json").json()["links"].as_array().unwrap().len()
        ),
        (6, 5)
    );
    assert!(
        site.cli("export")
            .ok()
            .contains("\n'007,\"https://example.org/a,\"\"b\"\"\",,302,,,,,,'=1+1,'-x|y z,")
    );
    for format in ["csv", "tsv", "jsonl"] {
        let copy = Site::new();
        let _control = copy.control("");
        site.cli(&format!(
            "export --with-deleted --format {format} -o {}",
            copy.path("file").display()
        ))
        .ok();
        copy.cli("import file").ok();
        assert_eq!(copy.cli("export --format jsonl --with-deleted").ok(), exported, "{format}");
    }
}
