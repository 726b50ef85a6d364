//! Events by cursor, and a link's visits.

use crate::harness::{Api, Site, eventually};
use serde_json::{Value, json};
use std::collections::HashSet;

/// Each event of all pages, and the cursor behind them.
fn read_all(api: &Api, query: &str) -> (Vec<Value>, String) {
    let mut events = Vec::new();
    let mut cursor = String::new();
    loop {
        let page = api.get(&format!("events?{query}&cursor={cursor}"));
        events.extend(page["events"].as_array().unwrap().iter().cloned());
        cursor = page["next_cursor"].as_str().unwrap().into();
        if page["has_more"] == false {
            return (events, cursor);
        }
    }
}

#[test]
fn changes_and_clicks_come_in_order_with_their_owner_and_route() {
    let site = Site::new();
    let (admin, _servers) = site.both("");
    let ann = site.customer("ann");
    admin.alias(201, "admins");
    let routes = json!([{"name": "penguins", "when": {"device": ["linux"]}, "long_url": "https://example.org/linux"}]);
    ann.expect(201, "POST links", json!({"long_url": "https://example.org/", "custom_alias": "a", "domain": "ann.example", "routes": routes}));
    site.click("ann.example/a", "Referer: https://news.example/private\r\n");
    assert_eq!(site.visit("ann.example/a"), "302 https://example.org/");
    eventually("the clicks", || read_all(&ann, "type=link.clicked").0.len() == 2);
    ann.expect(200, "PATCH links/a?domain=ann.example", json!({"title": "A"}));
    let (events, cursor) = read_all(&ann, "limit=1");
    assert_eq!(
        ann.column("events", "type"),
        json!(["link.created", "link.clicked", "link.clicked", "link.updated"])
    );
    assert_eq!(HashSet::<_>::from_iter(events.iter().map(|event| &event["id"])).len(), 4);
    assert!(
        events.iter().all(|event| event["owner"] == "ann"
            && event["data"]["short_url"] == "https://ann.example/a")
    );
    let mut clicks = Vec::from_iter(events[1..3].iter().map(|event| {
        json!(["bot", "route", "referrer"].map(|name| &event["data"][name])).to_string()
    }));
    clicks.sort();
    assert_eq!(clicks, [r#"[false,"penguins","news.example"]"#, r#"[true,"default","(direct)"]"#]);

    ann.expect(204, "DELETE links/a?domain=ann.example", "");
    assert_eq!(ann.column(&format!("events?cursor={cursor}"), "type"), json!(["link.deleted"]));
    assert_eq!(ann.get("events?cursor=end")["events"], json!([]));
    assert_eq!(site.cli("events --json").json()["events"].as_array().unwrap().len(), 6);
    ann.expect(400, "GET events?cursor=99999999", "");
    ann.expect(422, "GET events?type=link.lost", "");

    site.cli("data erase a --domain ann.example").ok();
    assert_eq!(admin.get("events?type=link.clicked")["events"], json!([]));
}

#[test]
fn a_flood_costs_only_its_own_owner_events_and_the_reader_is_told() {
    let site = Site::new();
    let _control = site.control("--event-bytes-max 64K --feed-retention-s 1");
    let (ann, bea) = (site.customer("ann"), site.customer("bea"));
    site.api().alias(201, "first");
    let cursor = site.api().get("events")["next_cursor"].as_str().unwrap().to_owned();
    // Bea's events are older than Ann's flood, so a trim by age alone would drop them.
    for at in 0..30 {
        bea.alias(201, &format!("few{at}"));
    }
    let after_first = format!("events?cursor={cursor}");
    let mut round = 0;
    eventually("the trim", || {
        round += 1;
        let rows = (0..100).map(|at| format!("code{round}-{at}\thttps://example.org/\n"));
        ann.expect(200, "POST import", rows.collect::<String>());
        std::thread::sleep(std::time::Duration::from_millis(50));
        ann.get(&after_first)["missed"] == true
    });
    let page = bea.get(&after_first);
    assert_eq!((&page["missed"], page["events"].as_array().unwrap().len()), (&json!(false), 30));
}

#[test]
fn a_cursor_of_a_lost_store_is_told_what_it_has_missed_and_skips_nothing_new() {
    let (lost, site) = (Site::new(), Site::new());
    let _controls = [&lost, &site].map(|site| site.control(""));
    lost.api().aliases(201, &["a", "b"]);
    lost.cli(&format!("backup {}", site.path("backup").display())).ok();
    lost.api().aliases(201, &["c", "d", "e"]);
    let (_, cursor) = read_all(&lost.api(), "");
    site.cli("restore backup").ok();
    site.api().aliases(201, &["f", "g"]);
    let after = format!("events?cursor={cursor}");
    assert_eq!(site.api().get(&after)["missed"], true);
    assert_eq!(site.api().column(&after, "data/short_code"), json!(["f", "g"]));
}

#[test]
fn a_links_visits_are_listed_one_by_one() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    api.aliases(201, &["a", "b"]);
    site.click("x/b", "");
    site.send("GET /a", "User-Agent: curl/8\r\n");
    for at in 0..7 {
        site.click("x/a", &format!("Referer: https://r{at}.example/\r\n"));
    }
    eventually("the clicks", || api.column("links/a/visits", "bot").as_array().unwrap().len() == 8);
    let mut referrers = HashSet::new();
    let mut times = Vec::new();
    let mut cursor = Some(String::new());
    while let Some(after) = cursor {
        let page = api.get(&format!("links/a/visits?bots=false&limit=2&cursor={after}"));
        for visit in page["visits"].as_array().unwrap() {
            assert!(
                referrers.insert(visit["referrer"].to_string()) && visit["browser"] == "Firefox"
            );
            times.push(visit["at"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap());
        }
        cursor = page["next_cursor"].as_str().map(Into::into);
    }
    assert!(times.len() == 7 && times.is_sorted_by(|newer, older| newer >= older));
    assert_eq!(site.cli("links visits a --to 2020-01-01 --json").json()["visits"], json!([]));
}
