//! Pattern rules: which one wins, and that none lets a request choose the host.

use carom_table::{Key, Lookups, Record, Snapshot, Table, Target, Visit, snapshot::Builder};
use std::sync::Arc;

/// Each rule is a domain, a pattern, a destination and a rank. The pattern `=a` is the exact key `a`.
fn table(rules: &[(&str, &str, &str, Option<u32>)]) -> Table<Vec<u8>> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("snapshot");
    let mut builder = Builder::new(&path).unwrap();
    for &(domain, text, destination, rank) in rules {
        let key = match text.strip_prefix('=') {
            Some(path) => Key::new(domain, path.as_bytes(), "").unwrap(),
            None => Key::pattern(domain, text).unwrap(),
        };
        let key = if text.contains("ANY") { key.folded() } else { key };
        builder.add(
            &Record {
                key: key.as_bytes(),
                destination: destination.as_bytes(),
                rank,
                forward_query: true,
                ..Record::default()
            },
            0,
        );
    }
    builder.finish("", |_| panic!("a repeated key"), drop).unwrap().publish().unwrap();
    Table::new(Arc::new(Snapshot::open(std::fs::read(path).unwrap()).unwrap()))
}

fn location(table: &Table<Vec<u8>>, request: &str) -> Option<String> {
    let (host, target) = request.split_once('/').unwrap();
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let mut lookups = Lookups::default();
    let mut location = Vec::new();
    let lookup_id = lookups.ask(
        table,
        Target { host: host.as_bytes(), path: path.as_bytes(), query: query.as_bytes() },
    );
    let found = lookups.take(table, lookup_id, &Visit::default()).unwrap()?;
    lookups.write_location(lookup_id, &found, &mut location);
    Some(String::from_utf8(location).unwrap())
}

#[test]
fn the_right_rule_wins() {
    let table = table(&[
        ("", "=docs/exact", "/exact", None),
        ("", "=slash", "/slash/", None),
        ("", "add", "/add/", None),
        ("", "docs/*", "/d/:splat", None),
        ("", "docs/api/*", "/api/:splat#:splat", None),
        ("", "news/:year/:slug", "/n/:slug-:year?y=:year", None),
        ("", "man/git_*.md", "/git#:splat", None),
        ("", "caf%C3%A9/%2A/*", "/literal", None),
        ("", "ANY/:Name", "/any/:Name", None),
        ("", "r/*", "/first", Some(1)),
        ("one.example", "r/deep/*", "/second", Some(2)),
        ("one.example", "docs/*", "/own", None),
        ("*.one.example", "*", "/below/:splat", None),
    ]);
    for (request, expected) in [
        ("/docs/exact/", Some("/exact")),
        ("/docs/exact.", Some("/exact")),
        ("/slash/", None),
        ("/add/", None),
        ("/docs/a/b%2fc%20é?q=1", Some("/d/a/b%2fc%20%C3%A9?q=1")),
        ("/d%6Fcs", Some("/d/")),
        ("/docsx", None),
        ("/docs/api/v1", Some("/api/v1#v1")),
        ("/news/a&b/x/", Some("/n/x-a&b?y=a%26b")),
        ("/news/2031", None),
        ("/news//x", None),
        ("/man/git_a.md/b.md", Some("/git#a.md/b")),
        ("/man/git_a.txt", None),
        ("/café/*/x", Some("/literal")),
        ("/café/a/x", None),
        ("/aNy/Kept", Some("/any/Kept")),
        ("one.example/r/deep/x", Some("/first")),
        ("ONE.example/docs/api/v1", Some("/own")),
        ("a.b.one.example/x", Some("/below/x")),
        ("one.example/x", None),
        ("alone.example/x", None),
    ] {
        assert_eq!(location(&table, request).as_deref(), expected, "{request}");
    }
}

#[test]
fn no_request_chooses_the_host() {
    let destinations = [
        "/:splat",
        "/:a:splat",
        "./:splat",
        "https://safe.example/:splat",
        "https://safe.example",
        "https://u:splat@safe.example?:a",
    ];
    let pieces = [
        "/",
        "//",
        "\\",
        "@",
        "evil.example",
        "%0d%0a",
        "%2f",
        "%5c",
        ":",
        ".",
        "..",
        "?",
        "https:",
        "é",
        "%09",
        "x",
    ];
    let base = url::Url::parse("https://safe.example/here").unwrap();
    for (destination, pattern) in destinations
        .into_iter()
        .flat_map(|destination| ["p/*", "p/:a/*"].map(|pattern| (destination, pattern)))
    {
        let table = table(&[("", pattern, destination, None)]);
        let mut random = fastrand::Rng::with_seed(1);
        let mut answered = 0;
        for _ in 0..2000 {
            let request: String = ["/p/"]
                .into_iter()
                .chain((0..random.usize(..7)).map(|_| pieces[random.usize(..pieces.len())]))
                .collect();
            let Some(location) = location(&table, &request) else { continue };
            assert!(location.bytes().all(|byte| byte.is_ascii_graphic()));
            assert_eq!(
                base.join(&location).unwrap().origin(),
                base.origin(),
                "{request} → {location}"
            );
            answered += 1;
        }
        assert!(answered > 200);
    }
    assert_eq!(location(&table(&[("", "p/*", "/:splat", None)]), "/p/\\evil.example"), None);
}

#[test]
fn rules_with_a_plain_first_segment_are_found_in_every_spelling() {
    let table = table(&[
        ("", "docs/*", "/d", None),
        ("", "ANY/x", "/a", None),
        ("", "caf%C3%A9", "/c", None),
        ("", "", "/root", None),
    ]);
    for (request, expected) in [
        ("/docs", "/d"),
        ("/d%6Fcs/x", "/d"),
        ("/docs%2Fx", "/d"),
        ("/aNy/X/", "/a"),
        ("/café", "/c"),
        ("/", "/root"),
    ] {
        assert_eq!(location(&table, request).as_deref(), Some(expected), "{request}");
    }
    assert_eq!(location(&table, "/other/x"), None);
}
