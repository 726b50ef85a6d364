//! Clicks by route and by variant, from a visit or a batch to the report, the export and `carom stats`.

use crate::harness::{BROWSER, FIREFOX, Site, eventually, now_ms};
use carom_table::clicks::{Batch, Click, ClickedKey};
use serde_json::{Value, json};

const LONG: &str = "visitors-from-the-autumn-newsletter";

/// Sends one click for each code, route, variant and user agent. Each stands for ten.
fn ship(site: &Site, clicks: &[[&str; 4]]) {
    let at_ms = now_ms();
    let mut batch =
        Batch { shipper: 1, number: 1, weight: 10, texts: vec![String::new()], ..Batch::default() };
    for (at, &[key, route, variant, agent]) in (0..).zip(clicks) {
        let [key, route, variant] = [key, route, variant].map(str::as_bytes);
        ClickedKey { key, route, variant }.encode(batch.keys.push_mut(Vec::new()));
        batch.texts.push(agent.into());
        batch.clicks.push(Click { at_ms, key: at, visitor: at, texts: [at + 1, 0, 0, 0] });
    }
    site.ship(&batch);
}

#[test]
fn labels_reach_the_report_the_export_and_the_terminal() {
    let site = Site::new();
    let _control = site.control("");
    let api = site.api();
    api.aliases(201, &["a", "plain"]);
    ship(
        &site,
        &[
            ["a", LONG, "1", FIREFOX],
            ["a", LONG, "2", FIREFOX],
            ["a", "default", "", FIREFOX],
            ["a", "default", "", "curl/8"],
            ["gone", "default", "", FIREFOX],
            ["plain", "", "", FIREFOX],
        ],
    );

    let report = api.get("links/a/analytics?group_by=variant");
    assert_eq!([&report["total_clicks"], &report["bot_clicks"]], [30, 10]);
    assert_eq!(api.get("links/a")["total_clicks"], 30);
    assert_eq!(report["route_distribution"], json!({LONG: 20, "default": 10}));
    let variants = json!({format!("{LONG}/1"): 10, format!("{LONG}/2"): 10});
    assert_eq!([&report["variant_distribution"], &report["groups"]], [&variants; 2]);
    assert_eq!(api.get("links/a/analytics?group_by=route")["groups"], report["route_distribution"]);
    assert_eq!(api.get("links/plain/analytics")["route_distribution"], json!({}));

    let stats = site.cli("stats a").ok();
    assert!(stats.contains(&format!("\nROUTE\n{LONG}        20 ")), "{stats}");
    assert!(stats.contains(&format!("\nVARIANT\n{LONG}/1        10 ")), "{stats}");
    assert!(!site.cli("stats plain").ok().contains("ROUTE"));

    let export = site.cli("data export a").ok();
    let clicks = export.lines().skip(1).map(|line| serde_json::from_str::<Value>(line).unwrap());
    let mut labels: Vec<_> =
        clicks.map(|click| json!([click["route"], click["variant"]])).collect();
    labels.sort_by_key(Value::to_string);
    let expected = json!([["default", null], ["default", null], [LONG, "1"], [LONG, "2"]]);
    assert_eq!(json!(labels), expected);
    assert!(!site.cli("data export plain").ok().contains("\"route\""));
}

#[test]
fn an_engines_clicks_count_by_route_on_a_link_a_pattern_and_a_regex_rule() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    let url = "https://example.org/";
    let split =
        json!([{"long_url": url, "weight": 0}, {"long_url": url, "weight": 1, "name": "b"}]);
    let routes = json!([
        {"when": {"language": ["fr"]}, "long_url": url},
        {"when": {"language": ["de"]}, "name": "de", "split": split},
    ]);
    // The alias, its kind, a path that it answers, and its place in the API.
    let links = [
        ("a", json!({}), "/a", "a/analytics"),
        ("p/*", json!({"pattern": true}), "/p/x", "p%2F*/analytics?pattern=true"),
        (r"^/R\d+$", json!({"regex": true}), "/R7", "%5E%2FR%5Cd%2B%24/analytics?regex=true"),
    ];
    for (alias, mut link, path, _) in links.clone() {
        link["custom_alias"] = alias.into();
        link["long_url"] = url.into();
        link["routes"] = routes.clone();
        api.expect(201, "POST links", link);
        for language in ["fr", "de", "de-AT", "ja"] {
            let headers = format!("{BROWSER}Accept-Language: {language}\r\n");
            site.send(&format!("GET {path}"), &headers);
        }
    }
    for (alias, _, _, place) in links {
        let report = || api.get(&format!("links/{place}"));
        eventually(alias, || report()["total_clicks"] == 4);
        assert_eq!(report()["route_distribution"], json!({"1": 1, "de": 2, "default": 1}));
        assert_eq!(report()["variant_distribution"], json!({"de/b": 2}));
    }
}
