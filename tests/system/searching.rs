//! Searching, filtering and sorting: among a few links, and by the index among many.

use crate::harness::{Api, FIREFOX, Site, now_ms};
use carom_table::clicks::{Batch, Click};
use serde_json::{Value, json};
use url::form_urlencoded::byte_serialize;

/// More than are read with no index.
const MANY: usize = 5300;
const WORDS: [&str; 6] = ["Österreich", "Москва", "spring", "sale", "東京", "café"];

fn encoded(text: &str) -> String {
    byte_serialize(text.as_bytes()).collect()
}

#[test]
fn a_search_takes_what_people_type_and_paste() {
    let site = Site::new();
    let _control = site.control("");
    let api = site.api();
    for link in [
        json!({"custom_alias": "at", "long_url": "https://example.org/caf%C3%A9", "title": "Reisen in Österreich"}),
        json!({"custom_alias": "at", "domain": "own.example", "long_url": "https://example.org/2"}),
        json!({"custom_alias": "größe", "long_url": "https://shop.example/at", "tags": ["ΟΔΟΣ"]}),
    ] {
        api.expect(201, "POST links", link);
    }
    for (typed, found) in [
        ("österreich", &["go.example/at"][..]),
        ("OSTERREICH reisen ", &["go.example/at"]),
        ("reisen nowhere", &[]),
        ("café", &["go.example/at"]),
        ("https://go.example/at", &["go.example/at"]),
        ("go.example:8080/at/?fbclid=1", &["go.example/at"]),
        ("https://own.example/at", &["own.example/at"]),
        ("https://shop.example/at", &["go.example/gr%C3%B6%C3%9Fe"]),
        ("https://go.example/gr%C3%B6%C3%9Fe", &["go.example/gr%C3%B6%C3%9Fe"]),
        ("/GRÖSSE", &["go.example/gr%C3%B6%C3%9Fe"]),
        ("οδος", &["go.example/gr%C3%B6%C3%9Fe"]),
    ] {
        let expected: Value = found.iter().map(|url| format!("https://{url}")).collect();
        assert_eq!(
            api.column(&format!("links?q={}", encoded(typed)), "short_url"),
            expected,
            "{typed}"
        );
    }
    api.expect(422, "PATCH bulk", json!({"where": {"q": " "}, "add_tags": ["all"]}));
}

fn made_up_link(number: usize, random: &mut fastrand::Rng) -> Value {
    let mut word = || WORDS[random.usize(..WORDS.len())];
    let title = format!("{} {} n{}x", word(), word(), random.u32(..3000));
    // Some URLs agree beyond what the index keeps of them, and some buckets have more tags than it lists.
    let path = if random.bool() { "p".repeat(90) } else { String::new() };
    let mut tags = vec![format!("t{}", random.u32(..5))];
    tags.extend((0..3).filter(|_| number < 200).map(|at| format!("own{number}-{at}")));
    json!({
        "short_code": format!("{}{number}", random.alphabetic()),
        "long_url": format!("https://h{}.example/{path}{}", random.u32(..400), random.u32(..)),
        "domain": (random.u32(..10) == 0).then_some("two.example"),
        "owner": if number % 50 == 7 { "ann" } else { "admin" },
        "title": (random.u32(..4) > 0).then_some(title),
        "tags": tags,
        "created_at": format!("20{}-01-01T00:00:00Z", random.u32(10..25)),
        "expires_at": (random.u32(..100) == 0).then(|| format!("20{}-01-01T00:00:00Z", random.u32(70..99))),
        "clicks": if random.u32(..300) == 0 { random.u32(..50) } else { 0 },
    })
}

/// The first `pages` pages.
fn listed(api: &Api, query: &str, pages: usize) -> Vec<Value> {
    let mut all = Vec::new();
    let mut cursor = String::new();
    for _ in 0..pages {
        let mut page = api.get(&format!("links?{query}&cursor={cursor}"));
        all.append(page["links"].as_array_mut().unwrap());
        let Some(next) = page["next_cursor"].as_str() else { break };
        cursor = next.into();
    }
    all
}

fn codes<'a>(links: impl IntoIterator<Item = &'a Value>) -> Vec<&'a str> {
    links.into_iter().map(|link| link["short_code"].as_str().unwrap()).collect()
}

/// `all` are the links as the store lists them with no index, the newest first.
fn check_filters(api: &Api, all: &[Value]) {
    fn has(link: &Value, member: &str, text: &str) -> bool {
        link[member].to_string().contains(text)
    }

    type Wanted = fn(&Value) -> bool;
    let cases: [(&str, Wanted); 11] = [
        ("q=n123x", |link| has(link, "title", "n123x")),
        ("q=%D0%BC%D0%BE%D1%81%D0%BA%D0%B2%D0%B0+9X", |link| {
            has(link, "title", "Москва") && has(link, "title", "9x")
        }),
        ("q=renamed", |link| has(link, "title", "Renamed")),
        ("q=h17.example&tag=t1", |link| {
            has(link, "long_url", "h17.example") && has(link, "tags", "t1")
        }),
        ("tag=own77-1", |link| has(link, "tags", "own77-1")),
        ("domain=two.example&owner=admin&tag=t2", |link| {
            has(link, "domain", "two") && link["owner"] == "admin" && has(link, "tags", "t2")
        }),
        ("status=disabled", |link| link["status"] == "disabled"),
        ("status=blocked", |link| link["status"] == "blocked"),
        ("rule=true", |link| link["pattern"] == true),
        ("created_from=2012-01-01&created_to=2012-06-01&tag=t0", |link| {
            has(link, "created_at", "2012-") && has(link, "tags", "t0")
        }),
        ("q=nowhere", |_| false),
    ];
    for (query, holds) in cases {
        let found = listed(api, &format!("{query}&limit=30"), usize::MAX);
        assert_eq!(codes(&found), codes(all.iter().filter(|link| holds(link))), "{query}");
    }
    let tags = api.get("tags?with_clicks=false")["tags"].take();
    let counted = api.get("tags")["tags"].take();
    let counts = |tags: &Value| {
        Vec::from_iter(tags.as_array().unwrap().iter().map(|it| json!([it["name"], it["links"]])))
    };
    assert_eq!(counts(&tags), counts(&counted));
}

fn check_orders(api: &Api, all: &[Value]) {
    for member in ["created_at", "expires_at", "short_code", "long_url", "total_clicks"] {
        let key = |link: &Value| match &link[member] {
            Value::String(text) => text.to_lowercase(),
            Value::Number(count) => format!("{:09}", count.as_u64().unwrap()),
            _ => "never".into(),
        };
        let mut sorted: Vec<_> = all.iter().rev().filter(|link| link["owner"] == "admin").collect();
        sorted.sort_by_cached_key(|link| key(link));
        for order in ["asc", "desc"] {
            let found =
                listed(api, &format!("sort={member}&order={order}&owner=admin&limit=20"), 2);
            assert_eq!(codes(&found), codes(sorted[..40].iter().copied()), "{member} {order}");
            sorted.reverse();
        }
    }
}

fn click(site: &Site, number: u64, links: &[&Value]) {
    let at_ms = now_ms();
    let clicks = (0..links.len() as u32).flat_map(|key| {
        (0..key + 3).map(move |visitor| Click { at_ms, key, visitor, texts: [0, 1, 1, 1] })
    });
    let keys = codes(links.iter().copied()).into_iter().map(Into::into).collect();
    let texts = vec![FIREFOX.into(), String::new()];
    site.ship(&Batch {
        shipper: 1,
        number,
        weight: 1,
        keys,
        texts,
        clicks: clicks.collect(),
        misses: Vec::new(),
    });
}

#[test]
fn the_index_gives_what_reading_all_links_does_through_changes_and_a_restore() {
    let site = Site::new();
    let control = site.control("");
    let api = site.api();
    let mut random = fastrand::Rng::with_seed(17);
    let rows: String =
        (0..MANY).map(|number| format!("{}\n", made_up_link(number, &mut random))).collect();
    assert_eq!(api.expect(200, "POST import", rows)["added"], MANY);
    let check = || {
        let all = listed(&api, "limit=1000", usize::MAX);
        check_filters(&api, &all);
        check_orders(&api, &all);
        all
    };
    let before = listed(&api, "limit=1000", usize::MAX);
    let mut plain: Vec<_> = before.iter().filter(|link| link["domain"].is_null()).collect();
    random.shuffle(&mut plain);
    click(&site, 1, &plain[..20]);
    site.cli("backup backup.file").ok();
    check();

    click(&site, 2, &plain[20..50]);
    let changes = [
        json!({"title": "Renamed", "tags": ["t1"]}),
        json!({"is_disabled": true}),
        json!({"long_url": "https://a.example/"}),
    ];
    for (code, change) in
        codes(plain[50..62].iter().copied()).into_iter().zip(changes.iter().cycle())
    {
        api.expect(200, &format!("PATCH links/{code}"), change);
    }
    api.expect(204, &format!("DELETE links/{}", codes([plain[49]])[0]), "");
    api.expect(204, "PUT takedowns/h3.example", "{}");
    api.expect(
        201,
        "POST links",
        json!({"custom_alias": "blog/*", "pattern": true, "long_url": "https://a.example/:splat"}),
    );
    let after = check();
    assert!(
        ["blocked", "disabled"]
            .iter()
            .all(|status| after.iter().any(|link| link["status"] == *status))
    );

    site.cli("restore backup.file").ok();
    check_filters(&api, &listed(&api, "limit=1000", usize::MAX));
    assert_eq!(api.column("links?q=renamed", "short_code"), json!([]));
    assert!(control.log().contains("for searches") && !control.log().contains("without its index"));
}

#[test]
fn rules_are_listed_in_the_order_in_which_they_win() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    let rules = [
        json!({"custom_alias": "a/*", "pattern": true}),
        json!({"custom_alias": "^/a/b/c.*", "regex": true}),
        json!({"custom_alias": "a/b/*", "pattern": true}),
        json!({"custom_alias": "*", "pattern": true, "domain": "*.two.example"}),
        json!({"custom_alias": "a*", "pattern": true, "domain": "www.two.example"}),
    ];
    for (number, mut rule) in rules.into_iter().enumerate() {
        rule["long_url"] = format!("https://example.org/{number}").into();
        api.expect(201, "POST links", rule);
    }
    api.expect(200, "POST import?format=netlify", "/a/:x/* https://example.org/ranked 302\n");
    let ordered = listed(&api, "rule=true&sort=rule_order", 1);
    assert_eq!(ordered.len(), 6);
    for rule in ordered {
        assert_eq!(
            site.visit("www.two.example/a/b/cd"),
            format!("302 {}", rule["long_url"].as_str().unwrap())
        );
        let name = json!({"code": rule["short_code"], "domain": rule["domain"], "pattern": rule["pattern"], "regex": rule["regex"]});
        assert_eq!(api.expect(200, "POST bulk/delete", json!({"links": [name]}))["changed"], 1);
    }
}
