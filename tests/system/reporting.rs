//! Control's use of the engine's resolver: for visitors' reports, and for trying a URL.

use crate::harness::{Api, Site};
use serde_json::{Value, json};

fn furnish(api: &Api) {
    for alias in ["abc", "c++", "café"] {
        api.expect(
            201,
            "POST links",
            json!({"custom_alias": alias, "long_url": "https://example.org/plain"}),
        );
    }
    api.alias_on(201, "two.example", "own");
    api.expect(
        200,
        "POST import",
        "source,destination\n/index.php?p=1&q=2,https://example.org/query\n",
    );
    api.expect(201, "POST links", json!({"custom_alias": "blog/*", "pattern": true, "long_url": "https://example.org/news/:splat"}));
    let regex = json!({"custom_alias": "^/p/(\\d+)$", "regex": true, "domain": "*.wild.example", "long_url": "https://example.org/$1"});
    api.expect(201, "POST links", regex);
}

/// Each comes from an address of its own, through a proxy.
fn report(site: &Site, url: &str, reason: &str) -> bool {
    let client = std::net::Ipv4Addr::from_bits(10 << 24 | fastrand::u32(..1 << 24));
    let visitor = site.anonymous().with("X-Forwarded-For", &client.to_string());
    visitor.expect(202, "POST reports", json!({"url": url, "reason": reason}))["is_filed"] == true
}

#[test]
fn a_report_is_filed_against_what_an_engine_answers_with() {
    let site = Site::new();
    let _control = site.control("--api-trusted-proxy 127.0.0.0/8");
    let api = site.api();
    furnish(&api);
    for (url, filed_against) in [
        ("https://go.example/abc?fbclid=1", Some("abc")),
        ("go.example/abc).", Some("abc")),
        ("go.example:8080/abc+", Some("abc")),
        (" abc ", Some("abc")),
        ("/abc", Some("abc")),
        ("c++", Some("c++")),
        ("https://go.example/c+++", Some("c++")),
        ("go.example/cafe\u{301}", Some("café")),
        ("go.example/index.php?q=2&utm=x&p=1", Some("index.php")),
        ("https://go.example/blog/2031/post", Some("blog/*")),
        ("https://a.wild.example/p/7", Some("^/p/(\\d+)$")),
        ("two.example/own", Some("own")),
        ("two.example/abc", Some("abc")),
        ("https://elsewhere.example/abc", None),
        ("https://elsewhere.example/blog/post", None),
        ("go.example/own", None),
    ] {
        assert_eq!(report(&site, url, "phishing"), filed_against.is_some(), "{url}");
        assert_eq!(
            api.column("reports", "link/short_code"),
            Value::from_iter(filed_against),
            "{url}"
        );
        for id in api.column("reports", "id").as_array().unwrap() {
            api.expect(204, &format!("PUT reports/{id}"), json!({"decision": "dismiss"}));
        }
    }
}

#[test]
fn reports_keep_each_reason_and_the_destination_as_it_was() {
    let site = Site::new();
    let _control = site.control("--api-trusted-proxy 127.0.0.0/8");
    let api = site.api();
    for alias in ["a", "b"] {
        api.expect(
            201,
            "POST links",
            json!({"custom_alias": alias, "long_url": "https://evil.example/"}),
        );
    }
    for (code, reason) in
        [("a", ""), ("a", "It steals passwords"), ("a", "It steals passwords"), ("b", "Spam")]
    {
        assert!(report(&site, code, reason));
    }
    api.expect(200, "PATCH links/a", json!({"long_url": "https://innocent.example/"}));
    api.expect(204, "DELETE links/b", "");
    let queue = api.get("reports")["reports"].take();
    assert_eq!(
        (&queue[0]["reason"], &queue[1]["is_deleted"]),
        (&json!("It steals passwords"), &json!(true))
    );
    let noted = |at: usize| {
        ["reason", "count", "destinations"].map(|name| queue[0]["reasons"][at][name].clone())
    };
    assert_eq!(
        json!([noted(0), noted(1)]),
        json!([
            ["", 1, ["https://evil.example/"]],
            ["It steals passwords", 2, ["https://evil.example/"]]
        ])
    );

    let decide = |status, at: usize, domain: Option<&str>| {
        let decision = json!({"decision": "take_down_domain", "domain": domain});
        api.expect(status, &format!("PUT reports/{}", queue[at]["id"]), decision)
    };
    decide(422, 0, None);
    decide(204, 0, Some("evil.example"));
    decide(204, 1, None);
    assert_eq!(api.column("takedowns", "domain"), json!(["evil.example"]));
    assert_eq!(api.column("takedowns", "reason"), json!(["reported: It steals passwords"]));

    assert!(report(&site, "a", "Again"));
    assert_eq!(api.get("reports")["reports"][0]["reasons"].as_array().unwrap().len(), 1);
    for number in 0..60 {
        assert!(report(&site, "a", &number.to_string()));
    }
    api.expect(200, "PATCH links/a", json!({"long_url": "https://worse.example/"}));
    assert!(report(&site, "a", "Late"));
    assert_eq!(
        api.get("reports")["reports"][0]["reasons"][50]["destinations"],
        json!(["https://worse.example/"])
    );
    for junk in [".shady.example", "*", "a.example,b.example"] {
        api.expect(422, &format!("PUT takedowns/{junk}"), "{}");
    }
    api.expect(422, "PATCH domains/a,b.example", "{}");
    api.alias_on(422, "a,b.example", "x");
}

#[test]
fn only_a_trusted_proxy_can_name_the_client_whose_reports_are_limited() {
    for (flags, shares_a_limit) in [("", true), ("--api-trusted-proxy 127.0.0.0/8", false)] {
        let site = Site::new();
        let _control = site.control(flags);
        let status = |forwarded: &str| {
            site.anonymous()
                .with("X-Forwarded-For", forwarded)
                .send("POST reports", json!({"url": "x"}))
                .status
        };
        // What the client itself has put ahead of its address is not believed.
        assert!((0..25).any(|forged| status(&format!("10.0.0.{forged}, 192.0.2.1")) == 429));
        assert_eq!(status("192.0.2.2") == 429, shares_a_limit);
    }
}

#[test]
fn a_trial_gives_what_the_engine_answers() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    furnish(&api);
    let routes =
        json!([{"name": "de", "when": {"language": "de"}, "long_url": "https://example.org/de"}]);
    api.expect(
        201,
        "POST links",
        json!({"custom_alias": "routed", "long_url": "https://bad.example/", "routes": routes}),
    );
    api.expect(
        200,
        "PATCH domains/two.example",
        json!({"unknown_url": "https://example.org/home"}),
    );
    api.expect(204, "DELETE links/c++", "");
    let check = |target: &str| {
        let tried = api.expect(200, "POST explain", json!({"url": target}));
        let brief =
            format!("{} {}", tried["status"], tried["location"].as_str().unwrap_or_default());
        assert_eq!(brief.trim_end(), site.visit(target), "{target}");
    };
    let paths = [
        "abc/",
        "ABC",
        "c++",
        "caf%C3%A9!",
        "index.php?q=2&p=1&x",
        "index.php",
        "blog/a%20b",
        "p/7",
        "own",
        "routed",
        "",
    ];
    for host in ["go.example", "two.example", "a.wild.example", "wild.example"] {
        for path in paths {
            check(&format!("{host}/{path}"));
        }
    }
    let german = json!({"url": "routed", "headers": {"Accept-Language": "de-AT"}});
    let tried = api.expect(200, "POST explain", &german);
    assert_eq!(
        [&tried["route"], &tried["link"]["short_code"], &tried["location"]],
        ["de", "routed", "https://example.org/de"]
    );
    assert_eq!(
        site.user("ann", "editor").expect(200, "POST explain", &german)["location"],
        Value::Null
    );
    api.expect(204, "PUT takedowns/bad.example", "{}");
    check("go.example/routed");
}
