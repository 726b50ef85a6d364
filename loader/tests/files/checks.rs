//! What `carom check` finds among links that choose, and which of them it asks a server for.

use carom_loader::{Checker, Input, Observer, Options, Problem};
use serde_json::{Value, json};
use std::sync::Mutex;

/// In the year 2030.
const NOW_MS: u64 = 1_900_000_000_000;

#[derive(Default)]
struct Findings(Mutex<Vec<String>>);

impl Observer for Findings {
    fn problem(&self, Problem { line, refusal, .. }: Problem) {
        let severity = if refusal.is_warning { "warning" } else { "error" };
        self.0.lock().unwrap().push(format!("{line} {severity}: {}", refusal.cause));
    }
}

/// The findings, and the targets that may be sent.
fn examine(rows: &Value) -> (Vec<String>, Vec<String>) {
    let lines: String = rows.as_array().unwrap().iter().map(|row| format!("{row}\n")).collect();
    let inputs = [Input::in_memory("rows", lines.into())];
    let scratch = tempfile::tempdir().unwrap();
    let findings = Findings::default();
    let mut staged =
        carom_loader::stage(&inputs, scratch.path(), &Options::default(), true, &findings).unwrap();
    let mut checker = Checker::new(&staged, NOW_MS);
    let mut sent = Vec::new();
    for probe in checker.next_probes(&mut staged).unwrap().unwrap() {
        if let Some(finding) = checker.examine(&probe) {
            findings.problem(probe.origin.problem(&inputs, finding));
        }
        sent.extend(probe.can_be_sent.then_some(probe.target));
    }
    (findings.0.into_inner().unwrap(), sent)
}

fn route(when: Value, url: &str) -> Value {
    json!([{"when": when, "long_url": url}])
}

fn for_host(host: &str, url: &str) -> Value {
    route(json!({"header": {"host": host}}), url)
}

fn on(device: &str, url: &str) -> Value {
    route(json!({"device": device}), url)
}

#[test]
fn loops_and_chains_are_found_through_every_destination() {
    let split = json!([{"split": [{"long_url": "/x", "weight": 999_999}, {"long_url": "/a", "weight": 1}]}]);
    let cases: [(Value, &[&str]); _] = [
        (json!([{"code": "a", "url": "/x", "routes": on("ios", "/y")}]), &[]),
        (
            json!([{"code": "a", "url": "/x", "routes": on("ios", "/b")}, {"code": "b", "url": "/a"}]),
            &[
                "1 error: routes[0]: it is a loop: /a → /b → /a",
                "2 error: it is a loop: /b → /a → /b",
            ],
        ),
        (
            json!([{"code": "a", "url": "/x", "routes": split}]),
            &["1 error: routes[0]: it is a loop: /a → /a"],
        ),
        (
            json!([{"code": "a", "url": "/x", "expires_at": "2031-01-01", "expired_url": "/a"}]),
            &["1 error: expired_url: it is a loop: /a → /a"],
        ),
        (
            json!([{"code": "a", "url": "/a", "starts_at": "2031-01-01"}]),
            &["1 error: it is a loop: /a → (not shown)"],
        ),
        (
            json!([
                {"code": "a", "url": "/x", "routes": on("ios", "/b")},
                {"code": "b", "url": "/x", "routes": on("android", "/a")},
            ]),
            &[
                "1 warning: routes[0]: it is a loop for a visitor who meets every condition on the way: /a → /b → /a",
                "2 warning: routes[0]: it is a loop for a visitor who meets every condition on the way: /b → /a → /b",
            ],
        ),
        (
            json!([{"code": "a", "url": "/x", "routes": route(json!({"query": {"old": true}}), "/a")}]),
            &["1 warning: routes[0]: it is a chain: /a → /a → /x"],
        ),
        (
            json!([{"code": "http://e.org/a", "url": "/x", "routes": route(json!({"scheme": "http"}), "https://e.org/a")}]),
            &["1 warning: it is a chain: /a → https://e.org/a → /x"],
        ),
        (
            json!([{"code": "http://e.org/a", "url": "https://x.org/", "routes": for_host("old.org", "/a")}]),
            &[],
        ),
        (
            json!([{"code": "http://e.org/a", "url": "https://x.org/", "routes": for_host("e.org", "/a")}]),
            &["1 error: it is a loop: /a → /a"],
        ),
        (
            json!([{"code": "/p/*", "domain": "*.e.org", "routes": for_host("www.e.org", "/p/:splat")}]),
            &["1 error: routes[0]: it is a loop: /p/~any/~thing → /p/~any/~thing"],
        ),
        (
            json!([{"code": "/p/*", "routes": on("ios", "/p/:splat")}]),
            &["1 error: routes[0]: it is a loop: /p/~any/~thing → /p/~any/~thing"],
        ),
        (
            json!([{"code": "/*", "routes": on("ios", "/m/:splat")}]),
            &[
                "1 error: routes[0]: it is a loop: /~any/~thing → /m/~any/~thing → /m/m/~any/~thing → /m/m/m/~any/~thing → /m/m/m/m/~any/~thing",
            ],
        ),
        (
            json!([{"code": "^/a/(\\d+)$", "regex": true, "url": "/b/$1"}, {"code": "/b/*", "url": "/a/:splat"}]),
            &["1 error: it is a loop: /a/1 → /b/1 → /a/1"],
        ),
        (
            json!([{"code": "/a^b", "regex": true, "url": "/x"}]),
            &["1 warning: no path was found that the regular expression matches"],
        ),
        (
            json!([{"code": "a", "url": "/x", "routes": [{"long_url": "/y"}, {"long_url": "/z"}]}]),
            &["1 warning: routes[1]: it is never reached, since the route before it always holds"],
        ),
        (
            json!([{"code": "/p/q/*", "routes": on("ios", "/y/:splat")}, {"code": "/p/*", "url": "/z/:splat"}]),
            &[],
        ),
    ];
    for (rows, expected) in cases {
        assert_eq!(examine(&rows).0, expected, "{rows}");
    }
}

#[test]
fn no_finding_shows_a_guarded_destination() {
    for (member, value) in
        [("password", json!("x")), ("max_clicks", json!(1)), ("confirm", json!(true))]
    {
        let guarded = json!({"code": "a", "url": "/secret", member: value});
        let rows =
            json!([guarded, guarded, {"code": "a", "url": "/other"}, {"code": "b", "url": "/a"}]);
        let expected = [
            "3 error: the code \"a\" already has a link with other destinations or settings (line 1)",
            "4 warning: it is a chain: /b → /a → (not shown)",
        ];
        assert_eq!(examine(&rows).0, expected, "{member}");
    }
}

#[test]
fn a_server_is_asked_only_for_what_it_tells_everyone_for_free() {
    let rows = json!([
        {"code": "plain", "url": "/x"},
        {"code": "started", "url": "/x", "starts_at": "2001-01-01", "preview": {"title": "T"}},
        {"code": "^/r/(\\d+)$", "regex": true, "url": "/x/$1"},
        {"code": "^/scheme$", "regex": true, "url": "${scheme}://e.org/"},
        {"code": "once", "url": "/x", "max_clicks": 1},
        {"code": "spent", "url": "/x", "max_clicks": 1, "spent_clicks": 1},
        {"code": "asks", "url": "/x", "confirm": true},
        {"code": "later", "url": "/x", "starts_at": "2031-01-01"},
        {"code": "routed", "url": "/x", "routes": on("ios", "/y")},
        {"code": "^/p/", "regex": true, "url": "/x", "max_clicks": 1, "rule_rank": 0},
        {"code": "/p/*", "url": "/x/:splat"},
    ]);
    assert_eq!(examine(&rows).1, ["/plain", "/started", "/r/1"]);
}
