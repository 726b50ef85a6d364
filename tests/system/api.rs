//! Links through the API, as visitors then see them.

use crate::harness::{API, Answer, KEY, Site, Visitor, eventually};
use carom_control::{mint::code, store::Store};
use serde_json::{Value, json};

const URL: &str = "https://example.org/page";

#[test]
fn every_change_is_on_every_core_when_the_api_answers() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    let mut visitors: Vec<_> = (0..16).map(|_| site.visitor()).collect();
    for _ in 0..10 {
        let code = api.shorten(URL);
        let mut all_see = |answer: &str| {
            for visitor in &mut visitors {
                assert_eq!(visitor.get(&format!("/{code}")).brief(), answer);
            }
        };
        all_see(&format!("302 {URL}"));
        for (status, method, below, body, answer) in [
            (
                200,
                "PATCH",
                "",
                json!({"url": "https://example.org/new", "redirect_status": 308}),
                "308 https://example.org/new",
            ),
            (200, "PATCH", "", json!({"is_disabled": true}), "410"),
            (200, "PUT", "/status", json!({"status": "blocked"}), "451"),
            (200, "PATCH", "", json!({"is_disabled": false, "redirect_status": null}), "451"),
            (200, "PUT", "/status", json!({"status": "active"}), "302 https://example.org/new"),
            (204, "DELETE", "", json!({}), "410"),
            (404, "GET", "", json!({}), "410"),
        ] {
            api.expect(status, &format!("{method} links/{code}{below}"), body);
            all_see(answer);
        }
    }
}

#[test]
fn a_link_keeps_its_settings_and_null_clears_them() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    let link = api.expect(201, "POST shorten", json!({"longUrl": "https://bücher.example/straße", "customAlias": "🍞/café",
        "expiration_date": "2131-01-01T00:00:00+05:30", "cache_seconds": 60, "forward_query": true, "title": "T", "tags": ["a"]}));
    assert_eq!(link["short_url"], "https://go.example/%F0%9F%8D%9E/caf%C3%A9");
    assert_eq!(
        (&link["expires_at"], &link["owner"], &link["total_clicks"]),
        (&json!("2130-12-31T18:30:00Z"), &json!("admin"), &json!(0))
    );
    let answer = site.visitor().get("/%f0%9f%8d%9e/caf%C3%a9?x=1");
    assert_eq!(
        (&*answer.brief(), answer.header("cache-control")),
        ("302 https://xn--bcher-kva.example/stra%C3%9Fe?x=1", Some("public, max-age=60"))
    );
    let path = "urls/%F0%9F%8D%9E%2Fcaf%C3%A9";
    assert_eq!(api.get(path), link);
    let cleared =
        api.expect(200, &format!("PATCH {path}"), json!({"expires_at": null, "tags": null}));
    assert_eq!(
        (&cleared["expires_at"], &cleared["tags"], &cleared["title"]),
        (&Value::Null, &json!([]), &json!("T"))
    );
    let unguessable = api.expect(201, "POST links", json!({"url": URL, "unguessable": true}));
    assert_eq!(
        (api.shorten(URL).len(), unguessable["short_code"].as_str().unwrap().len()),
        (7, 22)
    );
    assert_eq!(api.expect(200, "POST links", json!({"url": URL, "reuse": true})), unguessable);
    api.expect(201, "POST links", json!({"url": URL, "reuse": true, "redirect_status": 301}));
}

#[test]
fn refusals_name_their_cause() {
    let site = Site::new();
    let _control = site.control("--reserve jobs --allow-scheme tel");
    let api = site.api();
    api.expect(201, "POST links", json!({"url": "tel:+1-555-0100", "domain": "Two.example"}));
    for (alias, cause) in [
        ("a?b", "'?'"),
        ("a#b", "'#'"),
        (".", "'.'"),
        ("..", "'.'"),
        ("/a", "'/'"),
        ("a\n", "'\\n'"),
        ("", "1 to 50"),
        (&"é".repeat(51), "1 to 50"),
        ("API", "reserved"),
        ("jobs/", "reserved"),
    ] {
        assert!(api.alias(422, alias)["detail"].as_str().unwrap().contains(cause), "{alias}");
    }
    for (status, body, cause) in [
        (400, json!([URL]), "JSON object"),
        (400, json!({}), "long_url"),
        (400, json!({"url": URL, "passcode": "x"}), "passcode"),
        (422, json!({"url": "/relative"}), "not a URL"),
        (422, json!({"url": "mailto:a@example.org"}), "--allow-scheme mailto"),
        (422, json!({"url": URL, "redirect_status": 200}), "redirect_status"),
        (422, json!({"url": URL, "expires_at": "2001-01-01T00:00:00Z"}), "past"),
        (422, json!({"url": URL, "expires_at": "tomorrow"}), "RFC 3339"),
        (422, json!({"url": "http://GO.example./a"}), "own links"),
        (422, json!({"url": "https://%74wo.example:443/a"}), "own links"),
        (422, json!({"url": "https://three.example/a", "domain": "three.example"}), "own links"),
    ] {
        assert!(
            api.expect(status, "POST links", &body)["detail"].as_str().unwrap().contains(cause),
            "{body}"
        );
    }
    api.expect(405, "PUT links", "");
    api.expect(404, "GET nothing", "");
    let mut endless = Visitor::try_new(site.address(API)).unwrap();
    endless.send(format!("POST /api/v1/links HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {KEY}\r\nContent-Length: 9999999999\r\n\r\n{{")).unwrap();
    assert_eq!(endless.answer().unwrap().status, 413);
}

#[test]
fn lists_and_searches_by_cursor() {
    let site = Site::new();
    let _control = site.control("");
    let api = site.api();
    let link = |at| json!({"url": format!("{URL}/{at}"), "custom_alias": format!("n{}", at % 25), "title": (at == 7).then_some("100% Seven")});
    let made =
        api.expect(200, "POST bulk", json!({"links": (0..26).map(link).collect::<Vec<_>>()}));
    assert_eq!(
        (
            &made["failed"],
            &made["results"][25]["error"]["status"],
            &made["results"][3]["short_code"]
        ),
        (&json!(1), &json!(409), &json!("n3"))
    );
    api.expect(204, "DELETE links/n20", "");
    let history = api.get("audit?code=n20")["entries"].clone();
    assert_eq!(
        [&history[0]["link"], &history[1]["action"], &history[2]],
        [&json!("n20"), &json!("create"), &Value::Null]
    );
    // Each slice of the request has one entry, and on a busy machine there are several.
    let trail = api.get("audit")["entries"].clone();
    let creates = trail.as_array().unwrap().iter().filter(|entry| entry["action"] == "create");
    let counts = creates.map(|entry| entry["detail"].as_str().unwrap().strip_suffix(" links"));
    assert_eq!(counts.map(|count| count.map_or(1, |it| it.parse().unwrap())).sum::<u32>(), 25);
    let all = |query: &str| {
        let mut codes = Vec::new();
        let mut cursor = Some(String::new());
        while let Some(after) = cursor {
            let page = api.get(&format!("links?limit=4&cursor={after}&{query}"));
            codes.extend(
                page["links"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|link| link["short_code"].as_str().unwrap().to_owned()),
            );
            cursor = page["next_cursor"].as_str().map(Into::into);
        }
        codes
    };
    assert_eq!(
        all(""),
        (0..25).rev().filter(|&at| at != 20).map(|at| format!("n{at}")).collect::<Vec<_>>()
    );
    assert_eq!(
        (all("q=N2").join(" "), all("q=%25").join(" "), all("q=page/9").join(" ")),
        ("n24 n23 n22 n21 n2".into(), "n7".into(), "n9".into())
    );
}

/// Sends one request from 64 threads at once.
fn race(send: impl Fn() -> Answer + Sync) -> Vec<Answer> {
    const RACERS: usize = 64;
    let barrier = std::sync::Barrier::new(RACERS);
    let racer = || {
        barrier.wait();
        send()
    };
    std::thread::scope(|scope| {
        let racers: Vec<_> = (0..RACERS).map(|_| scope.spawn(racer)).collect();
        racers.into_iter().map(|racer| racer.join().unwrap()).collect()
    })
}

#[test]
fn of_64_racers_one_wins() {
    let site = Site::new();
    let control = site.control("");
    let api = site.api();
    let answers = race(|| api.send("POST links", json!({"url": URL, "custom_alias": "prize"})));
    let mut statuses: Vec<_> = answers.iter().map(|answer| answer.status).collect();
    statuses.sort_unstable();
    assert!(statuses[0] == 201 && statuses[1..].iter().all(|status| *status == 409));

    let once = api.with("Idempotency-Key", "k");
    let answers = race(|| once.send("POST links", json!({"url": URL})));
    let first = answers.iter().find(|answer| answer.status == 201).unwrap();
    for answer in answers.iter().filter(|answer| answer.status != 409) {
        assert_eq!((answer.status, &answer.body), (201, &first.body));
    }
    assert_eq!(api.get("links")["links"].as_array().unwrap().len(), 2);
    drop(control);
    let _control = site.control("");
    let replay = once.send("POST links", format!(" {{ \"url\": \"{URL}\" }}"));
    assert_eq!(
        (replay.status, &replay.body, replay.header("idempotency-replayed")),
        (201, &first.body, Some("true"))
    );
    once.expect(422, "POST links", json!({"url": "https://example.org/other"}));
    assert_ne!(
        site.user("other", "editor")
            .with("Idempotency-Key", "k")
            .send("POST links", json!({"url": URL}))
            .body,
        first.body
    );
}

#[test]
fn a_generated_code_that_an_alias_has_taken_is_skipped() {
    let site = Site::new();
    site.control("").stop();
    let store = Store::open(site.store()).unwrap();
    let key =
        tokio::runtime::Runtime::new().unwrap().block_on(store.read(|db| db.code_key())).unwrap();
    drop(store);
    let _control = site.control("");
    let api = site.api();
    api.alias(201, &code::code(0, &key));
    api.alias(201, &code::code(1, &key));
    api.expect(204, &format!("DELETE links/{}", code::code(1, &key)), "");
    assert_eq!(api.shorten(URL), code::code(2, &key));
    api.alias(409, &code::code(2, &key));
    assert!(site.metric(API, "carom_keyspace_used_ratio") > 0.0);
}

#[test]
fn an_expired_link_is_purged_and_goes_on_answering_410() {
    let site = Site::new();
    let (api, _servers) = site.both("--purge-after-s 0");
    site.cli(&format!("shorten {URL} --alias brief --expires 2s")).ok();
    eventually("the purge", || api.send("GET links/brief", "").status == 404);
    assert_eq!(site.visit("/brief"), "410");
    site.user("other", "editor").alias(409, "brief");
}

#[test]
fn a_trace_reaches_the_answer_the_log_and_the_audit_trail() {
    let site = Site::new();
    let control = site.control("--log-format json");
    let api = site.api();
    let trace = "4bf92f3577b34da6a3ce929d0e0e4736";
    let answer = api
        .with("traceparent", &format!("00-{trace}-00f067aa0ba902b7-01"))
        .send("POST links", json!({"url": URL}));
    assert!(answer.header("traceparent").unwrap().starts_with(&format!("00-{trace}-")));
    assert_eq!(
        serde_json::from_str::<Value>(control.log().lines().last().unwrap()).unwrap()["trace_id"],
        trace
    );
    let entry = &api.get("audit")["entries"][0];
    assert_eq!(
        (&entry["action"], &entry["detail"], &entry["trace_id"]),
        (&json!("create"), &json!(URL), &json!(trace))
    );
}
