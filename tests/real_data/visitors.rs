//! Real crawlers' user agents, and a real database of countries.

use crate::harness::{BROWSER, Site, eventually};
use carom_control::analytics::agents;
use serde_json::json;

#[test]
fn at_least_95_percent_of_crawlers_are_recognised() {
    for file in crate::files("agents") {
        let text = std::fs::read_to_string(file).unwrap();
        let (bots, all) = (
            text.lines().filter(|agent| agents::classify(agent).bot).count(),
            text.lines().count(),
        );
        println!("{bots} of {all} crawlers are recognised");
        assert!(bots * 100 >= all * 95);
    }
}

#[test]
fn the_country_is_the_forwarded_clients_only_behind_a_trusted_proxy() {
    for (flags, country) in [("--trusted-proxy 127.0.0.0/8", "GB"), ("", "(unknown)")] {
        let site = Site::new();
        let (api, _control) = (site.api(), site.control(""));
        let _engine =
            site.follower(&format!("--geoip {} {flags}", crate::files("geo")[0].display()));
        api.alias(201, "a");
        site.send("GET /a", &format!("{BROWSER}X-Forwarded-For: 81.2.69.160\r\n"));
        eventually("the click", || api.get("links/a")["total_clicks"] == 1);
        assert_eq!(api.get("links/a/analytics")["country_distribution"], json!({country: 1}));
    }
}
