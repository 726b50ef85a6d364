//! One owner, `ann`, tries every operation of all three APIs on the things of another, `bea`.

mod requests;

use crate::harness::{Api, Site, eventually};
use requests::{Ids, Request};
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// It is in all that only `bea` knows.
const SECRET: &str = "hush";
const TARGETS: [&str; 7] = [
    "bea.example/known",
    "bea.example/fresh",
    "bea.example/",
    "bea.example/blog/a",
    "shared.example/common",
    "go.example/common",
    "go.example/anywhere",
];

fn furnish(site: &Site, bea: &Api) -> Ids {
    let url = format!("https://example.org/{SECRET}");
    site.cli(&format!("domains set {SECRET}.example --owner bea")).ok();
    bea.expect(200, "PATCH domains/bea.example", json!({"root_url": url}));
    let routes = json!([{"when": {"device": ["ios"]}, "long_url": url}]);
    for (alias, domain) in [
        ("known", Some("bea.example")),
        (SECRET, None),
        ("common", Some("shared.example")),
        ("anywhere", None),
        ("blog/*", Some("bea.example")),
    ] {
        let link = json!({
            "long_url": url, "custom_alias": alias, "domain": domain, "pattern": alias.ends_with('*'),
            "title": SECRET, "tags": ["spring", SECRET], "routes": routes,
        });
        bea.expect(201, "POST links", link);
    }
    bea.expect(201, "POST links", json!({"long_url": url, "custom_alias": "signs"}));
    bea.expect(201, "POST links/signs/signing-keys", json!({}));
    for version in 0..2 {
        bea.expect(200, "PUT sets/site", format!("synced\t{url}{version}\n"));
    }
    for target in ["bea.example/known", "shared.example/common", "go.example/anywhere"] {
        site.click(target, &format!("Referer: https://{SECRET}.example/\r\n"));
    }
    eventually("the clicks", || bea.get("owners/bea")["clicks"] == 3);
    let webhook = bea.expect(
        201,
        "POST webhooks",
        json!({"url": format!("http://{}/{SECRET}", site.address(9))}),
    );
    let webhook = webhook["id"].as_str().unwrap().to_owned();
    bea.expect(200, &format!("PATCH webhooks/{webhook}"), json!({"is_enabled": false}));
    let key = site.cli(&format!("keys create {SECRET} --owner bea --json")).json();
    Ids { webhook, key: key["id"].as_str().unwrap().into() }
}

/// All that is hers, and what her visitors get.
fn holdings(site: &Site, bea: &Api) -> Vec<String> {
    let paths = [
        "export?format=jsonl&with_deleted=true",
        "links",
        "links/signs/signing-keys",
        "domains",
        "owners/bea",
        "webhooks",
        "sets",
        "tags",
        "data?owner_id=bea",
        "events",
    ];
    let mut all = Vec::from_iter(paths.map(|path| steady(&read(bea, &format!("GET {path}"), ""))));
    for target in TARGETS {
        let (host, path) = target.split_once('/').unwrap();
        let mut visitor = site.visitor();
        // A HEAD request is no click.
        visitor.send(format!("HEAD /{path} HTTP/1.0\r\nHost: {host}\r\n\r\n")).unwrap();
        let answer = visitor.rest().unwrap();
        all.extend(
            answer
                .lines()
                .filter(|line| line.starts_with("HTTP/") || line.contains("example.org"))
                .map(Into::into),
        );
    }
    all
}

/// The status and the body.
fn read(api: &Api, route: &str, body: &str) -> String {
    let answer = api.send(route, body);
    format!("{} {}", answer.status, answer.body)
}

/// Without the present time, and without the end of the log of events, which all owners share.
fn steady(answer: &str) -> String {
    let (status, body) = answer.split_once(' ').unwrap();
    let Ok(Value::Object(mut members)) = serde_json::from_str(body) else { return answer.into() };
    members.retain(|name, _| !["next_cursor", "from", "to"].contains(&&**name));
    format!("{status} {}", Value::Object(members))
}

/// Each is sent as it is, and with the header that acts for her.
fn try_all(api: &Api, requests: &[Request]) -> Vec<String> {
    let callers = [api.clone(), api.with("Carom-Owner", "bea")];
    let answers = requests.iter().map(|request| {
        let answers =
            callers.each_ref().map(|api| steady(&read(api, &request.route, &request.body)));
        assert!(
            !answers[0].starts_with("500") && !answers[0].starts_with("503"),
            "{request:?}: {answers:?}"
        );
        answers.join("\n")
    });
    answers.collect()
}

#[test]
fn nothing_of_another_owners_leaks_or_changes() {
    let site = Site::new();
    let _servers = site.both("--webhook-allow 127.0.0.0/8");
    site.cli("domains set shared.example").ok();
    let ann = site.customer("ann");
    ann.expect(
        201,
        "POST links",
        json!({"long_url": "https://example.org/", "custom_alias": "anns", "tags": ["spring"]}),
    );
    let generate = |ids: &Ids| {
        requests::all(&site, ids).into_iter().partition::<Vec<_>, _>(|request| request.only_reads)
    };
    let (reads, _) = generate(&Ids { webhook: "none".into(), key: "none".into() });
    let without_her = try_all(&ann, &reads);

    let bea = site.customer("bea");
    let (reads, writes) = generate(&furnish(&site, &bea));
    let before = holdings(&site, &bea);
    for ((request, with), without) in reads.iter().zip(try_all(&ann, &reads)).zip(without_her) {
        assert_eq!(with, without, "{request:?} tells whether she exists");
    }
    for (request, answers) in writes.iter().zip(try_all(&ann, &writes)) {
        assert!(!answers.contains(SECRET), "{request:?}: {answers}");
    }
    assert_eq!(holdings(&site, &bea), before);

    // The same requests do reach her things when she sends them herself.
    let mut telling = BTreeSet::new();
    for request in reads.iter().filter(|request| read(&bea, &request.route, "").contains(SECRET)) {
        telling.insert(&request.operation);
    }
    assert!(telling.len() >= 25, "only these have shown her anything: {telling:?}");
    for request in &writes {
        read(&bea, &request.route, &request.body);
    }
    assert_eq!(site.visit("bea.example/fresh"), "302 https://example.org/taken");
    assert_ne!(holdings(&site, &bea)[0], before[0]);
}
