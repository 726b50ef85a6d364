//! A real database of countries.

use crate::harness::{BROWSER, Site, eventually};
use serde_json::json;

#[test]
fn the_country_is_the_forwarded_clients_only_behind_a_trusted_proxy() {
    for (flags, country) in [("--trusted-proxy 127.0.0.0/8", "GB"), ("", "(unknown)")] {
        let site = Site::new();
        let _control = site.control("");
        let api = site.api();
        let _engine =
            site.follower(&format!("--geoip {} {flags}", crate::files("geo")[0].display()));
        api.alias(201, "a");
        site.send("GET /a", &format!("{BROWSER}X-Forwarded-For: 81.2.69.160\r\n"));
        eventually("the click", || api.get("links/a")["total_clicks"] == 1);
        assert_eq!(api.get("links/a/analytics")["country_distribution"], json!({country: 1}));
    }
}
