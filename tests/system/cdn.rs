//! Links that a CDN serves from its cache.

use crate::harness::{FIREFOX, Site, StandIn, eventually};
use serde_json::{Value, json};
use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

#[test]
fn the_webhook_hears_of_every_change_though_it_or_control_was_down() {
    let site = Site::new();
    let is_down = Arc::new(AtomicBool::new(false));
    let watched = is_down.clone();
    let webhook =
        StandIn::start(move |_| (if watched.load(Relaxed) { 503 } else { 200 }, Vec::new()));
    let flags = format!("--purge-webhook {}/purge", webhook.url);
    let last =
        || webhook.asked().last().map(|asked| serde_json::from_str::<Value>(&asked.body).unwrap());
    let control = site.control(&flags);
    site.cli("domains set * --ignore-case").ok();
    eventually("the first call", || {
        site.api().shorten("https://example.org/").len() == 7 && last().is_some()
    });
    site.api().aliases(201, &["Aa", "b"]);
    eventually("the creates", || {
        last().is_some_and(|call| call.to_string().contains("go.example/b"))
    });
    is_down.store(true, Relaxed);
    site.cli("links block Aa").ok();
    eventually("a failure", || control.log().contains("purge webhook has failed"));
    drop(control);
    is_down.store(false, Relaxed);
    let _control = site.control(&flags);
    eventually("the block", || {
        last()
            == Some(
                json!({"urls": ["https://go.example/Aa", "https://go.example/aa"], "everything": false}),
            )
    });
    site.cli("abuse takedown example.org").ok();
    eventually("the takedown", || last() == Some(json!({"urls": [], "everything": true})));
}

#[test]
fn a_logs_answers_from_the_cache_count_once() {
    let site = Site::new();
    let now = jiff::Timestamp::now();
    let _control = site.control("");
    site.api().alias(201, "a");
    let line = |(method, target, cache)| {
        json!({"EdgeStartTimestamp": now.as_nanosecond() as u64, "ClientRequestMethod": method, "EdgeResponseStatus": 301, "CacheCacheStatus": cache,
            "ClientRequestHost": "go.example", "ClientRequestURI": target, "ClientIP": "192.0.2.1", "ClientRequestUserAgent": FIREFOX, "ClientCountry": "de"}).to_string()
    };
    site.write(
        "cloudflare",
        [
            ("GET", "/a?x=1", "hit"),
            ("GET", "/a", "miss"),
            ("HEAD", "/a", "hit"),
            ("GET", "/none", "hit"),
        ]
        .map(line)
        .join("\n"),
    );
    let names = "date time c-ip cs-method cs-uri-stem sc-status cs(Referer) cs(User-Agent) x-edge-result-type x-host-header";
    let row = format!(
        "{}\t192.0.2.1\tGET\t/a/\t301\thttps://news.example/x\t{}\tHit\tgo.example",
        now.strftime("%F\t%T"),
        FIREFOX.replace(' ', "%20")
    );
    site.write("cloudfront", format!("#Version: 1.0\r\n#Fields: {names}\r\n{row}\r\n"));
    assert_eq!(site.cli("cdn-logs cloudflare cloudfront cloudflare --json").json()["clicks"], 3);
    let report = site.api().get("links/a/analytics");
    let found = [
        &report["total_clicks"],
        &report["unique_visitors"],
        &report["country_distribution"]["DE"],
        &report["referrer_distribution"]["news.example"],
    ];
    assert_eq!(found, [2, 1, 1, 1]);
    site.write("bad", line(("GET", "/a", "hit")) + "\n{}");
    site.cli("cdn-logs bad").fails(1, "bad: line 2: it lacks the field EdgeStartTimestamp");
    site.write("bad", format!("#Fields: {names}\r{}", row.replace("\t301\t", "\tn/a\t")));
    site.cli("cdn-logs bad").fails(1, "bad: line 2: \"n/a\" is not a status");
}

#[test]
fn cloudfronts_json_is_read_with_each_of_its_times() {
    let site = Site::new();
    let now = jiff::Timestamp::now();
    let _control = site.control("");
    site.api().alias(201, "a");
    let line = |mut object: Value| {
        let request = json!({"cs-method": "GET", "sc-status": "301", "x-edge-result-type": "Hit",
            "x-host-header": "go.example", "cs-uri-stem": "/a", "cs-uri-query": "-", "c-country": "DE",
            "cs(Referer)": "-", "cs(User-Agent)": "Mozilla/5.0%20(X11;%20Linux%20x86_64;%20rv:144.0)%20Gecko/20100101%20Firefox/144.0"});
        object.as_object_mut().unwrap().extend(request.as_object().unwrap().clone());
        object.to_string()
    };
    let times = [
        json!({"date": now.strftime("%F").to_string(), "time": now.strftime("%T").to_string()}),
        json!({"timestamp": now.as_second()}),
        json!({"timestamp(ms)": now.as_millisecond().to_string()}),
    ];
    site.write("log", times.map(line).join("\n"));
    assert_eq!(site.cli("cdn-logs log --json").json()["clicks"], 3);
    let report = site.api().get("links/a/analytics");
    assert_eq!(
        [&report["country_distribution"]["DE"], &report["browser_distribution"]["Firefox"]],
        [3, 3]
    );
    site.write("bad", json!({"timestamp": 1, "cs-method": "GET"}).to_string());
    site.cli("cdn-logs bad").fails(1, "bad: line 1: it lacks the field sc-status");
}
