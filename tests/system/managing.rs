//! Sorting and filtering links, tags, edits of many links, UTM fields and versions.

use crate::harness::{Api, Site, eventually};
use serde_json::json;

/// In this order: `b`, `c` and `a`.
fn create_three(api: &Api) {
    for (code, title, tags) in [
        ("b", "Zebra", json!(["spring", "mail"])),
        ("c", "apple", json!(["spring"])),
        ("a", "Mango", json!([])),
    ] {
        let url = format!("https://old.example/{code}");
        api.expect(
            201,
            "POST links",
            json!({"long_url": url, "custom_alias": code, "title": title, "tags": tags}),
        );
    }
}

/// The codes on all pages of two.
fn codes(api: &Api, query: &str) -> String {
    let mut codes = String::new();
    let mut cursor = Some(String::new());
    while let Some(after) = cursor {
        let page = api.get(&format!("links?limit=2&{query}&cursor={after}"));
        codes.extend(
            page["links"].as_array().unwrap().iter().filter_map(|link| link["short_code"].as_str()),
        );
        cursor = page["next_cursor"].as_str().map(Into::into);
    }
    codes
}

#[test]
fn links_are_sorted_and_filtered_and_tags_count_their_clicks() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    create_three(&api);
    for target in ["x/c", "x/c", "x/b"] {
        site.click(target, "");
    }
    eventually("the clicks", || api.get("links/b")["total_clicks"] == 1);
    site.cli("links disable a").ok();
    for (query, expected) in [
        ("", "acb"),
        ("order=asc", "bca"),
        ("sort=short_code", "abc"),
        ("sort=long_url&order=desc", "cba"),
        ("sort=title", "cab"),
        ("sort=clicks", "cba"),
        ("tag=spring", "cb"),
        ("tag=spring,mail", "b"),
        ("status=disabled", "a"),
        ("status=active&sort=clicks&order=asc", "bc"),
        ("created_to=2020-01-01", ""),
        ("created_from=2020-01-01", "acb"),
    ] {
        assert_eq!(codes(&api, query), expected, "{query}");
    }
    api.expect(400, "GET links?sort=size", "");
    assert_eq!(
        site.cli("links list --sort clicks --limit 1 --json").json()["links"][0]["short_code"],
        "c"
    );

    assert_eq!(
        site.cli("tags list --json").json()["tags"],
        json!([{"name": "mail", "links": 1, "clicks": 1, "bot_clicks": 0}, {"name": "spring", "links": 2, "clicks": 3, "bot_clicks": 0}])
    );
    assert_eq!(api.column("tags?to=2020-01-01", "clicks"), json!([0, 0]));
    assert!(site.cli("tags delete spring --dry-run").ok().contains("would change 2 links"));
    site.cli("tags rename spring mail --owner other").fails(1, "tag");
    site.cli("tags rename spring mail").ok();
    assert_eq!(api.column("links", "tags"), json!([[], ["mail"], ["mail"]]));
    site.cli("tags delete mail").ok();
    site.cli("tags delete mail").fails(1, "tag");
}

#[test]
fn many_links_are_edited_at_once_and_a_dry_run_changes_nothing() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    create_three(&api);
    let routes = json!([{"when": {"device": ["ios"]}, "long_url": "https://old.example/ios"}]);
    api.expect(200, "PATCH links/b", json!({"routes": routes}));
    let before = api.get("links");
    let rehearsal =
        site.cli("links replace old.example new.example --where tag=spring --dry-run").ok();
    assert!(
        rehearsal.contains("https://new.example/c") && rehearsal.contains("would change 2 links"),
        "{rehearsal}"
    );
    api.expect(400, "PATCH bulk?dry_run=true", json!({"where": {}, "add_tags": ["t"]}));
    api.expect(400, "DELETE links/a?dry_run=true", "");
    site.cli("links edit-many --add-tag t").fails(1, "say which links");
    site.cli("links edit-many --all --preview-title T").fails(1, "--preview-image together");
    site.cli("links edit-many --domain other.example --add-tag t").ok();
    assert_eq!(api.get("links"), before);

    site.cli("links replace old.example new.example --where tag=spring").ok();
    assert_eq!(
        ["/a", "/c"].map(|it| site.visit(it)),
        ["302 https://old.example/a", "302 https://new.example/c"]
    );
    assert_eq!(api.get("links/b")["routes"][0]["long_url"], "https://new.example/ios");
    site.cli("links replace https://old.example/ javascript:")
        .fails(1, "1 link could not be changed");

    let change = json!({"codes": ["a", "c", "absent"], "set": {"redirect_status": 301}, "add_tags": ["new"], "remove_tags": ["spring"]});
    let result = api.expect(200, "PATCH bulk", change);
    assert_eq!(
        (&result["changed"], &result["refused"][0]["short_code"]),
        (&json!(2), &json!("absent"))
    );
    assert_eq!(api.column("links", "tags"), json!([["new"], ["new"], ["spring", "mail"]]));
    assert_eq!(site.visit("/a"), "301 https://old.example/a");
    site.cli("links edit-many --all --disabled").ok();
    assert_eq!(site.visit("/b"), "410");

    // None of these may be taken to mean all links.
    for (status, change) in [
        (422, json!({"add_tags": ["t"]})),
        (400, json!({"where": {"tags": "spring"}, "add_tags": ["t"]})),
        (422, json!({"where": {"tag": ""}, "add_tags": ["t"]})),
        (422, json!({"where": {"tag": null}, "add_tags": ["t"]})),
    ] {
        api.expect(status, "PATCH bulk", change);
    }
}

#[test]
fn utm_fields_are_part_of_the_destination() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    site.cli("shorten https://example.org/?a=1#top --alias u --utm-source mail --utm-campaign é")
        .ok();
    assert_eq!(
        site.visit("/u"),
        "302 https://example.org/?a=1&utm_source=mail&utm_campaign=%C3%A9#top"
    );
    let link =
        api.expect(200, "PATCH links/u", json!({"utm": {"source": null, "medium": "social"}}));
    assert_eq!(
        link["utm"],
        json!({"source": null, "medium": "social", "campaign": "é", "term": null, "content": null})
    );
    api.expect(200, "PATCH links/u", json!({"utm": null}));
    assert_eq!(site.visit("/u"), "302 https://example.org/?a=1#top");
}

#[test]
fn of_several_edits_of_one_version_just_one_is_taken() {
    let site = Site::new();
    let _control = site.control("");
    let api = site.api();
    assert_eq!(api.alias(201, "a")["version"], 1);
    let mut statuses = std::thread::scope(|scope| {
        let edit = |title| {
            let api = &api;
            scope.spawn(move || {
                api.send("PATCH links/a", json!({"title": title, "version": 1})).status
            })
        };
        ["1", "2", "3", "4"].map(edit).map(|edit| edit.join().unwrap())
    });
    statuses.sort_unstable();
    assert_eq!(statuses, [200, 409, 409, 409]);
    assert_eq!(api.send("GET links/a", "").header("etag"), Some("\"2\""));
    api.with("If-Match", "\"1\"").expect(412, "DELETE links/a", "");
    site.cli("links edit a --title late --if-version 1").fails(1, "version 2");
    api.with("If-Match", "\"2\"").expect(204, "DELETE links/a", "");

    // A code that is used again does not go back to a version that someone may still hold.
    assert!(api.alias(201, "a")["version"].as_u64() > Some(2));
}
