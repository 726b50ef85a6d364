//! Owners with domains, quotas and keys of their own.

use crate::harness::{Site, eventually};
use serde_json::json;

#[test]
fn an_owned_domain_is_its_owners_alone() {
    let site = Site::new();
    let (admin, _servers) = site.both("");
    let (ann, bea) = (site.customer("ann"), site.customer("bea"));
    site.cli("domains set shared.example").ok();
    site.cli("domains set * --unknown-url https://example.org/anywhere").ok();
    bea.alias(201, "sale");
    site.cli("shorten https://example.org/rule --pattern --alias blog/*").ok();

    let unknown = bea.alias_on(422, "none.example", "reset-password")["detail"].to_string();
    let foreign = bea.alias_on(422, "ann.example", "reset-password")["detail"].to_string();
    assert_eq!(foreign, unknown.replace("none.", "ann."));
    assert_eq!(bea.column("domains", "name"), json!(["*", "bea.example", "shared.example"]));
    bea.expect(404, "GET domains/ann.example", "");
    bea.expect(403, "PATCH domains/ann.example", json!({"root_url": "https://example.org/"}));
    assert_eq!(["ann.example/sale", "ann.example/blog/a"].map(|it| site.visit(it)), ["404", "404"]);
    assert_eq!(site.visit("shared.example/sale"), "302 https://example.org/sale");

    // A code that another owner has elsewhere is free here, and so are rules and settings.
    ann.alias_on(409, "shared.example", "sale");
    ann.expect(
        201,
        "POST links",
        json!({"long_url": "https://example.org/anns", "custom_alias": "sale", "domain": "ann.example"}),
    );
    let rule = json!({"long_url": "/new/$1", "custom_alias": "^/old/(.*)", "regex": true, "domain": "ann.example"});
    ann.expect(201, "POST links", &rule);
    ann.expect(200, "PATCH domains/ann.example", json!({"root_url": "https://example.org/home"}));
    ann.expect(403, "PATCH domains/ann.example", json!({"owner": null}));
    assert_eq!(
        ["ann.example/sale", "ann.example/old/a", "ann.example/"].map(|it| site.visit(it)),
        ["302 https://example.org/anns", "302 /new/a", "302 https://example.org/home"]
    );

    admin.expect(409, "PATCH domains/ann.example", json!({"owner": "bea"}));
    let share = || {
        admin.expect(409, "PATCH domains/ann.example", json!({"owner": null}))["detail"].to_string()
    };
    assert!(share().contains("would shadow"));
    ann.expect(204, "DELETE links/sale?domain=ann.example", "");
    assert!(share().contains("only admins have rules"));
    ann.expect(204, "DELETE links/%5E%2Fold%2F(.*)?regex=true&domain=ann.example", "");
    assert_eq!(
        admin.expect(200, "PATCH domains/ann.example", json!({"owner": "bea"}))["root_url"],
        json!(null)
    );
    admin.expect(422, "PATCH domains/go.example", json!({"owner": "ann"}));
}

#[test]
fn a_domain_can_be_removed_and_only_its_living_links_make_it_a_loop() {
    let site = Site::new();
    let (admin, _servers) = site.both("");
    let (ann, bea) = (site.customer("ann"), site.customer("bea"));
    let into_anns = json!({"long_url": "https://ann.example/a"});
    ann.alias_on(201, "ann.example", "a");
    bea.expect(422, "POST links", &into_anns);
    site.cli("domains remove ann.example").fails(1, "still has links");
    ann.expect(204, "DELETE links/a?domain=ann.example", "");
    bea.expect(201, "POST links", &into_anns);
    bea.alias_on(201, "bea.example", "home");
    ann.expect(
        200,
        "PATCH domains/ann.example",
        json!({"unknown_url": "https://bea.example/home"}),
    );
    bea.expect(
        422,
        "PATCH links/home?domain=bea.example",
        json!({"long_url": "https://ann.example/z"}),
    );
    ann.expect(403, "DELETE domains/ann.example", "");
    site.cli("domains remove ann.example").ok();
    admin.expect(404, "DELETE domains/ann.example", "");
    ann.alias_on(422, "ann.example", "b");

    // The next owner gets the whole namespace, with the codes that the last one has deleted.
    site.cli("domains set ann.example --owner bea").ok();
    assert_eq!(site.visit("ann.example/a"), "404");
    bea.alias_on(201, "ann.example", "a");
}

#[test]
fn a_link_may_lead_to_a_shared_domain_unless_it_would_answer_there_itself() {
    let site = Site::new();
    let _control = site.control("");
    let api = site.api();
    site.cli("domains set shared.example").ok();
    api.shorten("https://shared.example/");
    let named = |url| json!({"long_url": url, "custom_alias": "a"});
    api.expect(422, "POST links", named("https://shared.example/a/"));
    api.expect(201, "POST links", named("https://shared.example/"));

    api.expect(200, "POST import", "source,destination\n/?p=1,https://example.org/\n");
    let edit = "PATCH links/%2F?query=p%3D1";
    api.expect(422, edit, json!({"long_url": "https://shared.example/?p=1&utm_source=x"}));
    api.expect(200, edit, json!({"long_url": "https://example.org/?p=1&utm_source=x"}));
    api.expect(422, edit, json!({"long_url": "https://shared.example/", "forward_query": true}));

    api.expect(200, "POST sign", json!({"long_url": "https://shared.example/"}));
    api.expect(200, "POST import", "source,destination\n/,https://example.org/\n");
    api.expect(422, "PATCH links/%2F", json!({"long_url": "https://shared.example/"}));
}

#[test]
fn a_rule_with_no_domain_may_not_lead_to_its_own_path_on_a_shared_domain() {
    let site = Site::new();
    let _control = site.control("");
    let api = site.api();
    site.customer("ann");
    site.cli("domains set shared.example").ok();
    let pattern = |path, url| json!({"custom_alias": path, "long_url": url, "pattern": true});
    let regex = |path, url| json!({"custom_alias": path, "long_url": url, "regex": true});
    let mut by_route = pattern("x/*", "https://example.org/");
    by_route["routes"] =
        json!([{"when": {"country": ["DE"]}, "long_url": "http://shared.example/x/:splat"}]);
    for looping in [
        pattern("x/*", "http://shared.example/x/:splat"),
        pattern("x/:id", "http://SHARED.example/x/:id?again"),
        regex("^/r/(.*)$", "http://shared.example/r/$1"),
        regex("^/r/(.*)$", "${scheme}://shared.example/r/$1"),
        by_route,
    ] {
        let refusal = api.expect(422, "POST links", looping).to_string();
        assert!(refusal.contains("answers on the shared domain shared.example"), "{refusal}");
    }

    api.expect(201, "POST links", pattern("a/*", "http://shared.example/b/:splat"));
    api.expect(
        422,
        "PATCH links/a%2F*?pattern=true",
        json!({"long_url": "http://shared.example/a/:splat"}),
    );
    api.expect(201, "POST links", pattern("owned/*", "http://ann.example/owned/:splat"));
    api.expect(201, "POST links", pattern("foreign/*", "http://example.org/foreign/:splat"));
    api.expect(201, "POST links", pattern("port/*", "http://shared.example:1/port/:splat"));

    let (back, away) = ("http://shared.example/h/:splat", "https://example.org/");
    for (host, routed, default, expired, status) in [
        ("old.example", back, away, away, 201),
        ("shared.example", away, back, away, 201),
        ("old.example", away, back, away, 422),
        ("shared.example", back, away, away, 422),
        ("shared.example:80", away, back, away, 422),
        ("shared.example", away, away, back, 422),
    ] {
        let mut rule = pattern("h/*", default);
        rule["routes"] = json!([{"when": {"header": {"Host": host}}, "long_url": routed}]);
        rule["expired_url"] = expired.into();
        api.expect(status, "POST links", rule);
        api.send("DELETE links/h%2F*?pattern=true", "");
    }

    let mut for_some = pattern("h/*", back);
    let when = json!({"header": {"host": "shared.example"}, "country": "DE"});
    for_some["routes"] = json!([{"when": when, "long_url": away}]);
    let refusal = api.expect(422, "POST links", for_some).to_string();
    assert!(refusal.contains("would loop"), "{refusal}");

    site.cli("domains set a.wild.example").ok();
    let to_wildcard = pattern("w/*", "http://a.wild.example/w/:splat");
    api.expect(422, "POST links", &to_wildcard);
    let mut wildcard = pattern("w/*", "https://example.org/:splat");
    wildcard["domain"] = "*.wild.example".into();
    api.expect(201, "POST links", wildcard);
    api.expect(201, "POST links", to_wildcard);

    let mut moved = pattern("x/*", "http://shared.example/x/:splat");
    moved["domain"] = "old.example".into();
    api.expect(201, "POST links", moved);
    let mut own = pattern("x/*", "https://example.org/:splat");
    own["domain"] = "shared.example".into();
    api.expect(201, "POST links", own);
    api.expect(201, "POST links", pattern("x/*", "http://shared.example/x/:splat"));
}

#[test]
fn an_admin_acts_for_an_owner_with_just_its_rights() {
    let site = Site::new();
    let _control = site.control("");
    let admin = site.api();
    let (ann, bea) = (site.customer("ann"), site.customer("bea"));
    bea.alias(201, "beas");
    assert_eq!(admin.alias_on(201, "ann.example", "implied")["owner"], "ann");
    site.cli("shorten https://example.org/ --alias named --owner ann").ok();
    site.cli("shorten https://example.org/ --alias acted --as ann").ok();
    assert_eq!(ann.column("links", "short_code"), json!(["acted", "named", "implied"]));
    site.cli("shorten https://example.org/ --domain ann.example --owner bea")
        .fails(1, "ann.example");

    let deputy = admin.with("Carom-Owner", "ann");
    deputy.expect(404, "GET links/beas", "");
    deputy.expect(403, "GET keys", "");
    admin.with("Carom-Owner", "nobody").expect(422, "GET links", "");
    bea.with("Carom-Owner", "ann").expect(403, "GET links", "");
    bea.expect(403, "POST links", json!({"long_url": "https://example.org/", "owner": "ann"}));
}

#[test]
fn quotas_hold_on_every_way_in() {
    let site = Site::new();
    let _control = site.control("--webhook-allow 127.0.0.0/8");
    site.cli("owners create ann --max-links 3 --max-rules 1 --max-webhooks 0").ok();
    site.cli("owners create ann").fails(1, "already");
    let ann = site.customer("ann");
    let rule = |path: &str| json!({"long_url": "/to", "custom_alias": path, "pattern": true, "domain": "ann.example"});
    ann.expect(201, "POST links", rule("a/*"));
    assert!(
        ann.expect(403, "POST links", rule("b/*"))["detail"].to_string().contains("max_rules is 1")
    );
    ann.expect(403, "POST webhooks", json!({"url": format!("http://{}/", site.address(9))}));

    let link = json!({"long_url": "https://example.org/"});
    assert_eq!(ann.expect(200, "POST bulk", json!({"links": [link, link, link]}))["failed"], 1);
    ann.alias(403, "more");
    ann.send("POST import", "more\thttps://example.org/\n");
    ann.send("PUT sets/site", "more\thttps://example.org/\n");
    let deleted = json!({"short_code": "squat", "long_url": "", "state": "deleted"});
    assert!(ann.expect(200, "POST import", deleted)["refused"].to_string().contains("quota"));
    assert_eq!(ann.get("owners/ann")["links"], 3);
    ann.expect(403, "PATCH owners/ann", json!({"max_links": null}));

    ann.expect(204, "DELETE links/a%2F*?pattern=true&domain=ann.example", "");
    ann.alias(201, "room");
    site.cli("owners set ann --max-links default").ok();
    ann.alias(201, "more");
    let owner = site.cli("owners show ann --json").json();
    assert_eq!([&owner["links"], &owner["rules"], &owner["max_rules"]], [4, 0, 1]);
}

#[test]
fn usage_is_of_a_period_and_deleting_an_owner_leaves_nothing() {
    let site = Site::new();
    let (admin, _servers) = site.both("");
    let (ann, bea) = (site.customer("ann"), site.customer("bea"));
    ann.alias_on(201, "ann.example", "a");
    ann.alias(201, "gone");
    bea.alias(201, "stays");
    for target in ["ann.example/a", "ann.example/a", "x/gone", "x/stays"] {
        site.click(target, "");
    }
    site.send("GET /gone", "User-Agent: curl/8\r\n");
    let usage = |period: &str| {
        let usage = ann.get(&format!("owners/ann?{period}"));
        json!(["links", "new_links", "clicks", "bot_clicks"].map(|name| &usage[name]))
    };
    eventually("the clicks", || usage("") == json!([2, 2, 3, 1]));
    ann.expect(204, "DELETE links/gone", "");
    assert_eq!(usage("from=2020-01-01&to=2100-01-01"), json!([1, 2, 3, 1]));
    assert_eq!(usage("to=2020-01-01"), json!([1, 0, 0, 0]));
    bea.expect(404, "GET owners/ann", "");
    assert_eq!(admin.column("owners?cursor=admin&limit=1", "name"), json!(["ann"]));

    site.cli("owners delete admin --yes").fails(1, "cannot be deleted");
    site.cli("owners delete ann").fails(1, "with 1 link and 1 domain; pass --yes");
    site.cli("owners delete ann --yes").ok();
    ann.expect(401, "GET links", "");
    admin.expect(404, "GET owners/ann", "");
    admin.expect(404, "GET domains/ann.example", "");
    assert_eq!(site.visit("ann.example/a"), "410");
    assert_eq!(admin.column("events", "owner"), json!(["bea", "bea"]));
    assert!(!site.cli("data export --owner ann").ok().contains("example.org"));
    assert_eq!(bea.get("owners/bea")["clicks"], 1);
    bea.alias(201, "a");
    let namesake = site.user("ann", "editor");
    namesake.alias(409, "gone");
    assert_eq!(namesake.send("GET export?format=jsonl&with_deleted=true", "").body, "");
    assert_eq!(namesake.get("owners/ann")["new_links"], 0);
}

#[test]
fn a_key_can_be_limited_to_domains_and_can_expire() {
    let site = Site::new();
    let _control = site.control("");
    let admin = site.api();
    let ann = site.customer("ann");
    site.cli("domains set other.example --owner ann").ok();
    site.cli("domains set bea.example --owner bea").ok();
    ann.alias_on(201, "other.example", "outside");
    ann.alias(201, "anywhere");
    site.cli("keys create wrong --owner ann --domain bea.example").fails(1, "no domain that");

    let key =
        site.cli("keys create shop --owner ann --domain ann.example --expires 1h --json").json();
    let shop = site.bearing(key["key"].as_str().unwrap());
    assert_eq!(shop.alias(201, "inside")["domain"], "ann.example");
    shop.alias_on(403, "other.example", "no");
    assert_eq!(shop.column("links", "short_code"), json!(["inside"]));
    assert_eq!(shop.column("events", "data/short_code"), json!(["inside"]));
    assert_eq!(shop.column("domains", "name"), json!(["ann.example"]));
    shop.expect(404, "DELETE links/outside?domain=other.example", "");
    shop.expect(404, "GET links/anywhere", "");
    shop.expect(403, "GET webhooks", "");
    assert_eq!(
        shop.expect(200, "PATCH bulk", json!({"where": {}, "add_tags": ["t"]}))["changed"],
        1
    );

    let soon = jiff::Timestamp::now() + jiff::SignedDuration::from_secs(2);
    let route = format!("PATCH keys/{}", key["id"].as_str().unwrap());
    admin.expect(200, &route, json!({"expires_at": soon.to_string(), "rate_limit": 0}));
    eventually("the expiry", || shop.send("GET links", "").body.contains("the key has expired"));
    shop.expect(401, "GET links", "");
    admin.expect(200, &route, json!({"expires_at": null, "domains": null}));
    shop.get("links/anywhere");
}

#[test]
fn an_owners_rules_hide_no_host_and_get_little_of_a_core() {
    let site = Site::new();
    let (admin, _servers) = site.both("");
    let ann = site.customer("ann");
    let config = "server { server_name ann.example; location /a { set $h example.org; return 302 https://$h/; } }";
    let refused = ann.expect(200, "POST import", config)["refused"].to_string();
    assert!(refused.contains("only an admin can add a rule that needs a script"), "{refused}");
    assert_eq!(site.visit("ann.example/a"), "404");

    for (api, domain) in [(&ann, "ann.example"), (&admin, "shared.example")] {
        let rule = json!({"long_url": "/to", "custom_alias": "[a-z]{1,100}", "regex": true, "domain": domain});
        api.expect(201, "POST links", rule);
    }
    let long = "a".repeat(3000);
    assert_eq!(site.visit(&format!("shared.example/{long}")), "302 /to");
    assert_eq!(site.visit(&format!("ann.example/{long}")), "414");
    assert_eq!(site.visit("ann.example/short"), "302 /to");
}
