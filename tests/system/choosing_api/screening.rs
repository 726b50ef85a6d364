//! Every destination of a link is held to what its `long_url` is.

use super::{URL, create, has, link, says};
use crate::harness::{Api, Asked, Site, StandIn, eventually};
use serde_json::{Value, json};
use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
    mpsc,
};

/// Each place where `url` can stand, behind its name.
fn places(url: &str) -> [(&'static str, Value); 3] {
    let split = json!([{"long_url": URL, "weight": 1}, {"long_url": url, "weight": 0}]);
    [
        ("routes[0].long_url", json!({"routes": [{"when": {"device": "ios"}, "long_url": url}]})),
        ("routes[0].split[1].long_url", json!({"routes": [{"split": split}]})),
        ("expired_url", json!({"expired_url": url})),
    ]
}

/// The first field of a message in Protocol Buffers.
fn field(bytes: &[u8]) -> Vec<u8> {
    [&[1 << 3 | 2, bytes.len() as u8], bytes].concat()
}

/// A line of an import.
fn row(code: &str, members: Value) -> String {
    let mut row = link(code, members);
    let code = row.as_object_mut().unwrap().remove("custom_alias");
    row["code"] = code.unwrap();
    format!("{row}\n")
}

#[track_caller]
fn refused_by_the_api(api: &Api, url: &str, why: &str) {
    let edit = format!("PATCH links/{}", api.shorten(URL));
    for (place, members) in places(url) {
        let new = link("new", members.clone());
        let bulk = api.expect(200, "POST bulk", json!({"links": [new]}));
        for problem in [
            &api.expect(422, "POST links", new),
            &api.expect(422, &edit, members),
            &bulk["results"][0]["error"],
        ] {
            says(&problem["detail"], &format!("{place}: "));
            says(&problem["detail"], why);
        }
    }
}

#[track_caller]
fn refused_by_an_import(api: &Api, url: &str, why: &str) {
    for (place, members) in places(url) {
        let imported = api.expect(200, "POST import", row("new", members));
        says(&imported["refused"][0]["reason"], &format!("{place}: "));
        says(&imported["refused"][0]["reason"], why);
    }
}

/// Makes a link for each place, and waits until `list` has had them all blocked.
fn blocked_once_listed(api: &Api, url: &str, list: impl FnOnce()) {
    create(api, "harmless", json!({"routes": [{"long_url": URL}]}));
    for (at, (_, members)) in places(url).into_iter().enumerate() {
        create(api, &format!("later{at}"), members);
    }
    list();
    for at in 0..3 {
        eventually("the block", || api.get(&format!("links/later{at}"))["status"] == "blocked");
    }
    has(&api.get("links/harmless"), json!({"status": "active"}));
}

#[test]
fn the_lists_and_the_checks_of_hosts_cover_every_destination() {
    let site = Site::new();
    site.write("list", "listed.example\n");
    let _control = site.control("--rate-limit 0 --blocklist list");
    let editor = site.user("ann", "editor");
    site.api().expect(204, "PUT takedowns/down.example", "{}");
    for (url, why) in [
        ("https://listed.example/", "blocklist"),
        ("https://www.down.example/", "taken down"),
        ("https://printer.local/", "private"),
        ("https://bank.example@evil.example/", "user name"),
    ] {
        refused_by_the_api(&editor, url, why);
        refused_by_an_import(&editor, url, why);
    }
    let rule = link("^/(.*)", json!({"regex": true, "long_url": "${scheme}://$1.listed.example/"}));
    says(&site.api().expect(422, "POST links", rule)["detail"], "blocklist");
    blocked_once_listed(&editor, "https://later.example/", || {
        site.write("list", "later.example\n")
    });
}

#[test]
fn safe_browsing_is_asked_about_every_destination() {
    let lists_later = Arc::new(AtomicBool::new(false));
    let is_later = lists_later.clone();
    let service = StandIn::start(move |Asked { head, .. }| {
        let host = if is_later.load(Relaxed) { "later.example" } else { "bad.example" };
        (200, if head.contains(host) { field(&field(host.as_bytes())) } else { Vec::new() })
    });
    let site = Site::new();
    let flags = format!("--safe-browsing-key k --safe-browsing-url {}", service.url);
    let _control = site.control(&format!("{flags} --rescan-every-s 1"));
    let api = site.api();
    refused_by_the_api(&api, "https://bad.example/", "Safe Browsing");
    refused_by_an_import(&api, "https://bad.example/", "Safe Browsing");
    blocked_once_listed(&api, "https://later.example/", || lists_later.store(true, Relaxed));
}

#[test]
fn changing_another_destination_during_a_scan_does_not_avoid_the_block() {
    // Only one scan sees the threat. It asks about both URLs, and then about the suspect alone.
    let lists_once = Arc::new(AtomicBool::new(false));
    let is_listed = lists_once.clone();
    let is_suspect = AtomicBool::new(false);
    let (note_question, question) = mpsc::channel();
    let (note_edit, edit) = mpsc::channel();
    let service = StandIn::start(move |Asked { head, .. }| {
        if is_listed.swap(false, Relaxed) {
            is_suspect.store(head.contains("later.example"), Relaxed);
        } else if is_suspect.swap(false, Relaxed) {
            note_question.send(()).unwrap();
            edit.recv().unwrap();
        } else {
            return (200, Vec::new());
        }
        (200, field(&field(b"later.example")))
    });
    let site = Site::new();
    let flags = format!("--safe-browsing-key k --safe-browsing-url {}", service.url);
    let _control = site.control(&format!("{flags} --rescan-every-s 1"));
    let api = site.api();
    create(&api, "a", json!({"long_url": "https://later.example/", "expired_url": URL}));
    lists_once.store(true, Relaxed);
    question.recv_timeout(std::time::Duration::from_secs(30)).unwrap();
    api.expect(200, "PATCH links/a", json!({"expired_url": null}));
    note_edit.send(()).unwrap();
    eventually("the block", || api.get("links/a")["status"] == "blocked");
}

#[test]
fn a_route_that_tests_the_query_excuses_a_loop_only_while_it_is_asked() {
    let site = Site::new();
    let _control = site.control("");
    let api = site.api();
    let routes = json!([{"when": {"query": {"seen": true}}, "long_url": URL}]);
    let over = row("over", json!({"routes": routes, "expired_url": "/over"}));
    let refusal = &api.expect(200, "POST import", over)["refused"][0]["reason"];
    says(refusal, "expired_url: the code \"over\" would loop");

    let again = row("again", json!({"routes": routes, "long_url": "/again?seen=1"}));
    has(&api.expect(200, "POST import", again), json!({"added": 1}));
    says(&api.expect(422, "PATCH links/again", json!({"routes": null}))["detail"], "would loop");
    api.expect(200, "PATCH links/again", json!({"routes": null, "long_url": URL}));
}

#[test]
fn no_destination_may_loop_but_routes_may_lead_to_each_other() {
    let site = Site::new();
    let _control = site.control("");
    let api = site.api();
    refused_by_the_api(&api, "https://go.example/x", "could loop");
    refused_by_an_import(&api, "/new", "would loop");

    let routed = |when, url| json!({"routes": [{"when": when, "long_url": url}]});
    let rows = [
        row("en", routed(json!({"language": "de"}), "/de")),
        row("de", routed(json!({"language": "en"}), "/en")),
        row("lang", routed(json!({"query": {"lang": false}}), "/lang?lang=en")),
        row("app", routed(json!({"device": "ios"}), "/ios")),
    ];
    has(&api.expect(200, "POST import", rows.concat()), json!({"added": 4, "refused": []}));
    says(&api.expect(200, "POST import", "ios\t/app\n")["refused"][0]["reason"], "would loop");
    let fallback = |path| json!({"unknown_url": format!("https://go.example/{path}")});
    says(&api.expect(422, "PATCH domains/*", fallback("app"))["detail"], "would loop");
    api.expect(200, "PATCH domains/*", fallback("en"));
}

#[test]
fn a_report_finds_the_link_and_its_review_names_the_host_to_take_down() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    create(&api, "cloak", json!({"routes": [{"long_url": "https://bad.example/"}]}));
    create(&api, "soon", json!({"starts_at": "2091-01-01T00:00:00Z", "password": "p"}));
    for code in ["cloak", "cloak", "soon"] {
        let answer =
            site.anonymous().send("POST reports", json!({"url": format!("go.example/{code}")}));
        assert_eq!((answer.status, answer.json()), (202, json!({"is_filed": code != "soon"})));
    }
    let reports = api.get("reports")["reports"].clone();
    assert_eq!(reports[1]["link"]["short_code"], "soon");
    assert!(site.cli("abuse reports").ok().contains("https://bad.example/"));
    let review = format!("PUT reports/{}", reports[0]["id"]);
    let decision = |domain| json!({"decision": "take_down_domain", "domain": domain});
    for domain in [None, Some("other.example")] {
        says(&api.expect(422, &review, decision(domain))["detail"], "bad.example, example.org");
    }
    api.expect(204, &review, decision(Some("bad.example")));
    assert_eq!(site.visit("/cloak"), "451");
    has(&api.get("links/cloak"), json!({"status": "blocked"}));
    // What a link has already is not judged again, so it can still be edited.
    api.expect(
        200,
        "PATCH links/cloak",
        json!({"routes": reports[0]["link"]["routes"], "title": "t"}),
    );
}
