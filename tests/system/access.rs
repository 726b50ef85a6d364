//! Keys, roles, owners and rate limits.

use crate::harness::{KEY, Site};
use serde_json::json;

#[test]
fn each_role_does_only_its_part() {
    let site = Site::new();
    let _control = site.control("");
    let callers = [
        site.anonymous(),
        site.user("a", "engine"),
        site.user("b", "reader"),
        site.user("c", "editor"),
        site.api(),
    ];
    for (route, statuses) in [
        ("POST links", [401, 403, 403, 201, 201]),
        ("GET links", [401, 403, 200, 200, 200]),
        ("GET snapshot", [401, 200, 403, 403, 200]),
        ("GET feed?after=", [401, 410, 403, 403, 410]),
        ("GET keys", [401, 403, 403, 403, 200]),
        ("GET audit", [401, 403, 403, 403, 200]),
        ("GET backup", [401, 403, 403, 403, 200]),
        ("PUT backup", [401, 403, 403, 403, 422]),
        ("GET openapi.json", [200; 5]),
    ] {
        assert_eq!(
            callers
                .each_ref()
                .map(|api| api.send(route, json!({"url": "https://example.org/"})).status),
            statuses,
            "{route}"
        );
    }
}

#[test]
fn keys_are_stored_hashed_and_can_be_revoked() {
    let site = Site::new();
    let _control = site.control("");
    let key = site.cli("keys create ci --json").json();
    let (id, secret) = (key["id"].as_str().unwrap(), key["key"].as_str().unwrap());
    let user = site.bearing(secret);
    user.get("links");
    site.cli(&format!("keys revoke {id}")).ok();
    user.expect(401, "GET links", "");
    site.cli("backup carom-data/control/backup").ok();
    for file in std::fs::read_dir(site.path("carom-data/control"))
        .unwrap()
        .flatten()
        .filter(|entry| entry.path().is_file())
    {
        let stored = String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).into_owned();
        assert!(!stored.contains(secret) && !stored.contains(KEY));
    }
}

#[test]
fn one_owner_can_neither_see_nor_change_nor_shadow_anothers_links() {
    let site = Site::new();
    let (admin, _servers) = site.both("");
    site.cli("domains set two.example").ok();
    let (owner, other) = (site.user("owner", "editor"), site.user("other", "editor"));
    owner.alias(201, "abc");
    for route in ["GET links/abc", "PATCH links/abc", "DELETE links/abc", "GET audit?code=abc"] {
        other.expect(404, route, "{}");
    }
    other.expect(403, "GET links?owner_id=owner", "");
    assert_eq!(
        (
            &other.get("links")["links"],
            &admin.get("links?owner_id=owner")["links"][0]["short_code"]
        ),
        (&json!([]), &json!("abc"))
    );
    let out_of_reach = || {
        other.aliases(409, &["abc", "abc/", "abc."]);
        other.expect(
            409,
            "POST links",
            json!({"url": "https://example.org/", "custom_alias": "abc", "domain": "two.example"}),
        );
        let rows = "code,url,ignore_case\nabc,/x,\n/abc?fbclid=1,/x,\nABC,/x,true\n";
        assert_eq!(
            other.expect(200, "POST import?on_conflict=replace", rows)["refused"]
                .as_array()
                .unwrap()
                .len(),
            3
        );
    };
    out_of_reach();
    owner.expect(204, "DELETE links/abc", "");
    out_of_reach();
    owner.alias(201, "abc");
    other.alias(201, "aBc");
    other.expect(
        422,
        "POST links",
        json!({"url": "https://example.org/", "domain": "three.example"}),
    );
    owner.expect(
        201,
        "POST links",
        json!({"url": "https://example.org/two", "custom_alias": "abc", "domain": "two.example"}),
    );
    assert_eq!(
        [site.visit("/abc"), site.visit("two.example/abc")],
        ["302 https://example.org/abc", "302 https://example.org/two"]
    );
}

#[test]
fn no_owner_revives_a_blocked_link() {
    let site = Site::new();
    let (admin, _servers) = site.both("");
    site.cli("domains set two.example").ok();
    let owner = site.user("owner", "editor");
    owner.alias(201, "bad");
    owner.expect(403, "PUT links/bad/status", json!({"status": "blocked"}));
    site.cli("links block bad").ok();
    owner.expect(403, "PUT links/bad/status", json!({"status": "active"}));
    owner.expect(403, "PATCH links/bad", json!({"is_disabled": false}));
    owner.expect(403, "DELETE links/bad", "");
    let stays = |answer: &str| {
        owner.aliases(409, &["bad", "bad/"]);
        owner.expect(
            409,
            "POST links",
            json!({"url": "https://example.org/", "custom_alias": "bad", "domain": "two.example"}),
        );
        for api in [&owner, &admin] {
            assert_eq!(
                api.expect(200, "POST import?on_conflict=replace", "bad\t/x\n")["changed"],
                0
            );
        }
        assert_eq!(site.visit("two.example/bad/"), answer);
    };
    stays("451");
    admin.expect(204, "DELETE links/bad", "");
    stays("410");
}

#[test]
fn rate_limits_count_by_key_and_by_address() {
    let site = Site::new();
    let _control = site.control("--anonymous");
    let link = json!({"url": "https://example.org/"});
    let (anonymous, user) = (site.anonymous(), site.user("user", "editor"));
    anonymous.alias(403, "mine");
    anonymous.expect(401, "GET links", "");
    for (api, left) in [(&anonymous, 8), (&user, 100)] {
        for _ in 0..left {
            api.expect(201, "POST links", &link);
        }
        let refused = api.send("POST links", &link);
        assert!(
            refused.status == 429
                && (1..=60).contains(&refused.header("retry-after").unwrap().parse().unwrap())
        );
    }
    site.cli(&format!(
        "keys limit {} 101",
        site.api().get("keys")["keys"][1]["id"].as_str().unwrap()
    ))
    .ok();
    assert_eq!([(); 2].map(|()| user.send("POST links", &link).status), [201, 429]);
}
