//! What the model leaves out: splits, passing over, takedowns, forwarding and the limits on work.

use crate::{brief, draft, table, table_of, try_ask, with_headers};
use carom_link::{Draft, Status};
use carom_table::{Compiler, Lookups, Record, Stall, Target, Visit};
use serde_json::{Value, json};
use std::{net::Ipv4Addr, sync::Arc};

fn split(weights: [u32; 2]) -> Draft {
    let variants = [
        json!({"long_url": "/a", "weight": weights[0], "name": "old"}),
        json!({"long_url": "/b", "weight": weights[1]}),
    ];
    draft("link", "/default", json!([{"split": variants}]))
}

fn from(address: impl ToString) -> Visit {
    Visit { address: address.to_string().parse().ok(), ..Visit::default() }
}

#[test]
fn a_split_follows_its_weights_and_a_shift_moves_visitors_one_way() {
    let before = table([split([70, 30])]);
    let after = table([split([80, 20])]);
    let mut on_first = 0;
    for number in 0..10_000 {
        let visit = from(Ipv4Addr::from_bits(10 << 24 | number));
        let answer = try_ask(&before, "/link", &visit).unwrap();
        assert!(matches!((&*answer.location, &*answer.variant), ("/a", "old") | ("/b", "2")));
        if answer.location == "/a" {
            on_first += 1;
            assert_eq!(brief(&after, "/link", &visit), "302 /a");
        }
    }
    assert!((6850..7150).contains(&on_first), "{on_first}");
}

/// Engines of different releases serve one visitor, so these must never change.
#[test]
fn a_visitors_variant_is_fixed() {
    let table = table([split([1, 1])]);
    let variant = |address: String| try_ask(&table, "/link", &from(address)).unwrap().location;
    let variants: String = (0..16).map(|host| variant(format!("192.0.2.{host}"))).collect();
    assert_eq!(variants.replace('/', ""), "aaaababbbaaaabaa");
    for network in 0..16 {
        let [one, other] = [1, 2].map(|host| variant(format!("2001:db8:{network}::{host}")));
        assert_eq!(one, other, "a device that changes its IPv6 address");
    }
}

#[test]
fn what_declines_a_visit_leaves_it_to_the_next_and_is_never_cached() {
    let json_only =
        json!([{"when": {"header": {"accept": "application/json"}}, "long_url": "/j/:splat"}]);
    let mut later = draft("docs/new", "/later", Value::Null);
    later.extras.starts_at_ms = Some(1000);
    let rest =
        Draft { status: Status::MovedPermanently, ..draft("*", "/rest/:splat", Value::Null) };
    let table = table([later, draft("docs/*", "", json_only), rest]);
    let wants_json = with_headers(&[("Accept", "application/json")]);
    assert_eq!(brief(&table, "/docs/new", &wants_json), "302 /j/new");
    assert_eq!(brief(&table, "/docs/new", &Visit::at(1000)), "302 /later");
    for (request, cache_s) in [("/docs/a", Some(0)), ("/other", None)] {
        let answer = try_ask(&table, request, &Visit::default()).unwrap();
        assert_eq!((answer.status, answer.cache_s), (301, cache_s), "{request}");
    }
}

#[test]
fn a_takedown_of_any_destination_blocks_the_link() {
    let hidden = json!([{"when": {"country": "GB"}, "split": [{"long_url": "https://bad.example/", "weight": 1}]}]);
    let mut table = table([
        draft("link", "https://good.example/", hidden),
        draft("~^/to/(\\w+)", "https://$1.hosting.example/", Value::Null),
    ]);
    for domain in ["bad.example", "bad.hosting.example"] {
        Arc::make_mut(&mut table.takedowns).insert(domain.as_bytes());
    }
    let answers = ["/link", "/to/bad", "/to/good"].map(|it| brief(&table, it, &Visit::default()));
    assert_eq!(answers, ["451", "451", "302 https://good.hosting.example/"]);
}

#[test]
fn a_forwarded_query_can_replace_parameters() {
    let mut link = draft("link", "/to?a=1&b+c=2&a=3&d#top", Value::Null);
    link.forward_query = true;
    link.extras.replace_query = true;
    let table = table([link]);
    for (query, location) in [
        ("", "/to?a=1&b+c=2&a=3&d#top"),
        ("a=9", "/to?b+c=2&d&a=9#top"),
        ("b%20c=8&D=7", "/to?a=1&a=3&d&b%20c=8&D=7#top"),
        ("d=1&%61&b+c", "/to?d=1&%61&b+c#top"),
    ] {
        let answer = try_ask(&table, &format!("/link?{query}"), &Visit::default()).unwrap();
        assert_eq!(answer.location, location);
    }
}

#[test]
fn conditions_that_would_cost_too_much_refuse_the_request() {
    let routes = json!([{"when": {"header": {"x": {"regex": "(a|b?){50}c"}}}, "long_url": "/a"}]);
    let table = table([draft("link", "/default", routes)]);
    let ask = |bytes| try_ask(&table, "/link", &with_headers(&[("x", &"a".repeat(bytes))]));
    assert_eq!(ask(100).unwrap().location, "/default");
    assert_eq!(ask(16_000), Err(Stall::ConditionsTooCostly));
}

#[test]
fn every_pass_over_a_request_is_counted() {
    let long = |text: &str| text.repeat(15_000 / text.len());
    for (when, request, header) in [
        (json!({"header": {"host": "x"}}), format!("{}/link", long("h")), ("", String::new())),
        (json!({"query": {"a": "x"}}), format!("/link?{}", long("&")), ("", String::new())),
        (json!({"cookie": {"a": "x"}}), "/link".into(), ("cookie", long(";"))),
        (json!({"language": "de"}), "/link".into(), ("accept-language", long("a;q=0,"))),
    ] {
        let route = json!({"when": when, "long_url": "/a"});
        let visit = with_headers(&[(header.0, &header.1)]);
        let ask = |routes| {
            try_ask(&table([draft("link", "/b", json!(vec![&route; routes]))]), &request, &visit)
        };
        assert_eq!(ask(2).unwrap().location, "/b", "{when}");
        assert_eq!(ask(100), Err(Stall::ConditionsTooCostly), "{when}");
    }
}

#[test]
fn an_expression_is_charged_only_for_the_bytes_that_it_can_reach() {
    let route = |text: &str| json!({"when": {"cookie": {"s": {"regex": text}}}, "long_url": format!("/{}", text.len())});
    let table =
        table([draft("link", "/b", json!([route("^a{1,100}$"), route(r"^[\w-]{1,100}\.")]))]);
    let cookie = format!("s={}.{}", "a".repeat(100), "b".repeat(4000));
    assert_eq!(brief(&table, "/link", &with_headers(&[("cookie", &cookie)])), "302 /15");
}

#[test]
fn a_form_cannot_be_combined_with_what_would_lose_its_post() {
    let route = |when| json!([{"when": when, "long_url": "/a"}]);
    for (mut link, cause) in [
        (draft("link", "/b", route(json!({"referrer": "example.org"}))), "routes[0].when.referrer"),
        (draft("rule/*", "", route(json!({"device": "ios"}))), "needs a long_url"),
    ] {
        assert!(link.clone().check().is_ok());
        link.extras.confirm = true;
        assert!(link.check().unwrap_err().cause.contains(cause), "{cause}");
    }
}

#[test]
fn a_reactor_has_all_of_a_links_expressions_compiled_at_once() {
    let route =
        |text| json!({"when": {"query": {"q": {"regex": text}}}, "long_url": format!("/{text}")});
    let table = table([draft("link", "/default", json!([route("x"), route("y")]))]);
    let mut lookups = Lookups::never_compiling();
    let lookup_id = lookups.ask(&table, Target { host: b"", path: b"link", query: b"q=y" });
    assert_eq!(lookups.take(&table, lookup_id, &Visit::default()), Err(Stall::Uncompiled));
    let compiled = Compiler::default().compile(lookups.uncompiled());
    lookups.learn(compiled);
    let found = lookups.take(&table, lookup_id, &Visit::default()).unwrap().unwrap();
    assert_eq!(found.record.destination, b"/y");
}

#[test]
fn an_extension_that_cannot_be_read_is_never_a_redirect() {
    for text in ["!2S\"!D#/a", "!1S\"!D#/aZ!", "!1S\"!D#/aR'z!D#/b", "!1S\"!D+/a", "!1S\"(D#/a"] {
        let record = Record {
            key: b"link",
            destination: text.as_bytes(),
            status: Status::Gone,
            ..Record::default()
        };
        let table = table_of(|builder| builder.add(&record, 0));
        assert_eq!(try_ask(&table, "/link", &Visit::default()), Err(Stall::Damaged), "{text}");
    }
    let sound = Record {
        key: b"link",
        destination: b"!1S\"!D#/a",
        status: Status::Gone,
        ..Record::default()
    };
    let table = table_of(|builder| builder.add(&sound, 0));
    assert_eq!(brief(&table, "/link", &Visit::default()), "302 /a");
}
