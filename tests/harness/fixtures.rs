//! What the stores in `tests/fixtures/v4` and `v5` hold, which is the same in every database.

use super::{SECURE, Site, eventually};
use serde_json::json;

/// For `v4`, on a site with an engine, and with a control that purges at once.
pub fn has_the_links_that_choose(site: &Site) {
    let api = site.api();
    let link = api.get("links/all");
    for (member, value) in [
        ("routes", json!([{"when": {"device": ["ios"]}, "long_url": "https://example.org/ios"}])),
        ("starts_at", json!("2020-01-01T00:00:00Z")),
        ("expires_at", json!("2100-01-01T00:00:00Z")),
        ("expired_url", json!("https://example.org/over")),
        ("max_clicks", json!(5)),
        ("spent_clicks", json!(2)),
        ("confirm", json!(true)),
        ("has_password", json!(true)),
        ("preview", json!({"title": "All"})),
        ("replace_query", json!(true)),
    ] {
        assert_eq!(link[member], value, "{member}");
    }
    assert_eq!(site.visit("/re/7"), "302 /number/7");
    assert_eq!(site.visit("/used"), "302 https://example.org/over");
    assert!(api.get("domains").to_string().contains(r#""robots_txt":"User-agent: *""#));

    // This link has expired, and its extras have a member that no carom knows.
    assert_eq!(site.visit("/unreadable"), "451");
    eventually("the purge to pass it over", || {
        api.get("audit?code=unreadable")["entries"][0]["action"] == "block"
    });
    api.expect(409, "PUT links/unreadable/status", json!({"status": "active"}));
    api.expect(409, "PATCH links/unreadable", json!({"confirm": true}));
    site.cli("backup backup").ok();
    let backup = std::fs::read(site.path("backup")).unwrap();
    assert!(String::from_utf8_lossy(&backup).contains(r#"{"unheard_of":1}"#));
    site.cli("restore backup").ok();
    assert_eq!(api.get("links/unreadable")["status"], "blocked");
    api.expect(204, "DELETE links/unreadable", "");
    api.alias(201, "unreadable");
}

/// For `v5`, on a site that has started nothing yet. `flags` name the store.
pub fn has_an_owner_with_all_its_things(site: &Site, flags: &str) {
    site.write("ca.pem", include_str!("../fixtures/v5/ca.pem"));
    let _control = site.control(&format!("{flags} --event-retention-s 4000000000"));
    let _engine = site.follower(&format!("--tls-listen {}", site.address(SECURE)));
    eventually("the certificate", || site.secure_visitor("ann.example", "http/1.1").is_ok());
    assert_eq!(site.visit("ann.example/anywhere"), "404");

    let (admin, ann) = (site.api(), site.bearing("ann-key"));
    let owner = admin.get("owners/ann");
    assert_eq!(
        json!([owner["links"], owner["max_links"], owner["domains"]]),
        json!([1, 2, ["ann.example"]])
    );
    assert_eq!(admin.column("keys", "expires_at")[1], "2100-01-01T00:00:00Z");
    ann.expect(403, "GET webhooks", "");
    assert_eq!(
        ann.column("events", "type"),
        json!(["link.created", "link.updated", "link.clicked"])
    );
    assert_eq!(ann.get("events")["events"][2]["data"]["referrer"], "news.example");
    let session = site.anonymous().with("Cookie", "carom_session=ann-session");
    assert_eq!(session.column("links", "version"), json!([2]));
    let webhook = admin.get("webhooks")["webhooks"][0].take();
    assert_eq!(json!([webhook["owner"], webhook["is_enabled"]]), json!(["ann", false]));
    let log = admin.get(&format!("webhooks/{}/deliveries", webhook["id"].as_str().unwrap()));
    assert!(log["deliveries"][0]["error"].to_string().contains("refused"), "{log}");
}
