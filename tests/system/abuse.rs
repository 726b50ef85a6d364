//! Keeping harmful destinations out, and taking them down.

use crate::harness::{Api, Asked, Site, StandIn, eventually};
use serde_json::{Value, json};
use std::sync::{Arc, Mutex};

#[track_caller]
fn refused(api: &Api, url: &str, why: &str) {
    let problem = api.expect(422, "POST links", json!({"url": url}));
    assert!(problem["detail"].as_str().unwrap().contains(why), "{url}: {problem}");
}

/// An edit, a bulk create and an import, with a good row beside the bad one.
#[track_caller]
fn refused_on_every_way_in(api: &Api, url: &str) {
    api.expect(
        422,
        &format!("PATCH links/{}", api.shorten("https://example.org/")),
        json!({"url": url}),
    );
    let bulk = api.expect(
        200,
        "POST bulk",
        json!({"links": [{"url": "https://example.org/"}, {"url": url}]}),
    );
    assert_eq!((&bulk["failed"], &bulk["results"][1]["error"]["status"]), (&json!(1), &json!(422)));
    let import = api.expect(
        200,
        "POST import?dry_run=true",
        format!("good\thttps://example.org/\nbad\t{url}\n"),
    );
    assert_eq!((&import["added"], &import["refused"][0]["line"]), (&json!(1), &json!(2)));
}

#[test]
fn deceptive_and_private_destinations_are_refused() {
    let site = Site::new();
    let _control = site.control("--rate-limit 0");
    let (admin, editor) = (site.api(), site.user("ann", "editor"));
    for host in
        ["аррӏе.com", "pаypal.com", "xn--80ak6aa92e.com", "gοοgle.co", "ɡoogle.com", "lınkedın.com"]
    {
        refused(&admin, &format!("https://{host}/"), "imitates");
    }
    refused(&admin, "https://bank.example@evil.example/", "user name");
    for host in [
        "10.0.0.1",
        "0x7f.1",
        "2130706433",
        "0177.0.0.1",
        "0",
        "169.254.1.1",
        "100.64.0.1",
        "１２７.０.０.１",
        "%31%30.0.0.1",
        "[::1]",
        "[::ffff:192.168.0.1]",
        "[fd00::1]",
        "[64:ff9b::a00:1]",
        "[2002:a00:1::]",
        "LOCALHOST.",
        "a.localhost",
        "printer.local",
        "intranet",
    ] {
        refused(&editor, &format!("http://{host}:81/"), "private");
    }
    refused(&editor, "http://%65xample.org/", "disguised");
    refused(&editor, "http://xn--a.localhost/", "not valid");
    refused_on_every_way_in(&editor, "http://192.168.0.1/");
    admin.shorten("http://10.0.0.1/");
    for host in [
        "münchen.de",
        "bücher.example",
        "例え.jp",
        "пример.рф",
        "сахар.ru",
        "ελλάδα.gr",
        "blåbær.no",
        "kırmızı.com.tr",
        "한국.kr",
        "EXAMPLE.org:8443",
        "192.0.2.1",
        "[2001:db8::1]",
    ] {
        editor.shorten(&format!("https://{host}/a@b"));
    }
}

#[test]
fn blocklists_of_every_shape_apply_reload_and_block_what_exists() {
    let site = Site::new();
    site.write(
        "hosts",
        "# hosts\r\n127.0.0.1 localhost\r\n0.0.0.0 one.example Two.example # two\r\n",
    );
    site.write(
        "plain",
        "# domain, url\nthree.example\n<junk>\nhttps://shared.example/bad%20page\n",
    );
    site.write("phish.csv", "A title\r\rphish_id,url,phish_detail_url\n1,\"http://shared.example/a,b?x=1\",http://www.phishtank.com/1\n");
    site.write(
        "phish.json",
        "// a comment\n[{\"phish_id\": 2, \"url\": \"http://four.example/login\"}]",
    );
    let (api, [control, _engine]) = site.both("--blocklist hosts,plain,phish.csv,phish.json");
    for url in [
        "one.example",
        "a.TWO.example./x",
        "three.example:81",
        "shared.example/bad page/?utm=1#x",
        "shared.example/a,b?x=1",
        "four.example/%6cogin",
    ] {
        refused(&api, &format!("https://{url}"), "blocklist");
    }
    refused_on_every_way_in(&api, "https://one.example/");
    let [kept, later] = ["https://shared.example/a,b?x=2", "https://notone.example/"]
        .map(|url| format!("/{}", api.shorten(url)));
    assert!(control.log().contains("plain, line 3"));

    site.write("plain", "notone.example\n");
    eventually("the block", || site.visit(&later) == "451");
    assert!(site.visit(&kept).starts_with("302"));
    api.shorten("https://three.example/");
    site.write("phish.json", "[{");
    eventually("a warning", || control.log().contains("the lists in use stay"));
    refused(&api, "https://four.example/login", "blocklist");
    site.cli("control --data other --api 127.0.0.1:0 --blocklist absent")
        .fails(1, "absent (--blocklist)");
    site.write("page", "<html>\n<p>Try again later\n");
    site.cli("control --data other --api 127.0.0.1:0 --blocklist page")
        .fails(1, "no URL; line 1 has");
}

/// `urls.search` of Safe Browsing 5. It lists one host, or is down.
fn safe_browsing(listed: Arc<Mutex<Option<&'static str>>>) -> StandIn {
    StandIn::start(move |Asked { head, .. }| {
        let query = head
            .split(' ')
            .nth(1)
            .and_then(|target| target.strip_prefix("/v5/urls:search?"))
            .unwrap();
        let urls: Vec<_> = url::form_urlencoded::parse(query.as_bytes())
            .filter(|(name, _)| name == "urls")
            .map(|(_, url)| url)
            .collect();
        let Some(host) = *listed.lock().unwrap() else { return (503, Vec::new()) };
        if !head.contains("x-goog-api-key: secret") || urls.len() > 50 || query.len() > 8000 {
            return (400, Vec::new());
        }
        let field =
            |number: u8, bytes: &[u8]| [&[number << 3 | 2, bytes.len() as u8], bytes].concat();
        let threat = field(1, &[field(1, format!("{host}/").as_bytes()), field(2, &[2])].concat());
        let is_hit = urls.iter().any(|url| url.contains(&format!("{host}/")));
        (200, [if is_hit { threat } else { Vec::new() }, field(2, &[0x08, 1])].concat())
    })
}

#[test]
fn safe_browsing_refuses_threats_and_a_rescan_finds_what_an_outage_let_in() {
    let (site, listed) = (Site::new(), Arc::new(Mutex::new(Some("bad.example"))));
    let service = safe_browsing(listed.clone());
    let flags = format!("--safe-browsing-key secret --safe-browsing-url {}", service.url);
    let (api, _servers) = site.both(&format!("{flags} --rescan-every-s 1"));
    refused(&api, "https://www.bad.example/x", "Safe Browsing");
    refused(&api, &format!("https://bad.example/{}", "%20".repeat(2600)), "Safe Browsing");
    refused_on_every_way_in(&api, "https://bad.example/y");
    let many: Vec<_> = (0..120).map(|at| json!({"url": format!("https://{}.example/{at}", if at == 77 { "bad" } else { "good" })})).collect();
    assert_eq!(api.expect(200, "POST bulk", json!({"links": many}))["failed"], 1);

    *listed.lock().unwrap() = None;
    let slipped = format!("/{}", api.shorten("https://bad.example/z"));
    let strict = Site::new();
    let _control = strict.control(&format!("{flags} --safe-browsing-required"));
    strict.api().alias(503, "a");
    *listed.lock().unwrap() = Some("bad.example");
    eventually("the re-scan", || site.visit(&slipped) == "451");
}

#[test]
fn an_anonymous_caller_solves_a_captcha() {
    let site = Site::new();
    let service = StandIn::start(|asked| {
        (200, json!({"success": asked.body == "secret=s&response=solved"}).to_string().into())
    });
    let _control =
        site.control(&format!("--anonymous --captcha-url {} --captcha-secret s", service.url));
    for (token, status) in [(Value::Null, 403), (json!("guessed"), 403), (json!("solved"), 201)] {
        site.anonymous().expect(
            status,
            "POST links",
            json!({"url": "https://example.org/", "captcha_token": token}),
        );
    }
    site.api().alias(201, "a");
}

#[test]
fn a_report_leads_to_a_takedown_that_every_engine_has_when_it_returns() {
    let site = Site::new();
    let (api, [_control, engine]) = site.both("");
    let codes = ["https://bad.example/1", "https://www.BAD.example/2", "https://good.example/"]
        .map(|url| api.shorten(url));
    let statuses = || codes.each_ref().map(|code| site.visitor().get(&format!("/{code}")).status);
    for code in [&codes[0], &codes[0], &codes[2], "absent"] {
        site.anonymous().expect(
            202,
            "POST reports",
            json!({"url": format!("go.example/{code}+"), "reason": "phishing"}),
        );
    }
    site.user("ann", "editor").expect(403, "GET reports", "");
    let queue = site.cli("abuse reports --json").json()["reports"].take();
    assert_eq!((queue.as_array().unwrap().len(), &queue[0]["count"]), (2, &json!(2)));

    api.expect(
        204,
        &format!("PUT reports/{}", queue[0]["id"]),
        json!({"decision": "take_down_domain"}),
    );
    assert_eq!(
        (statuses(), site.visit(&format!("/{}+", codes[0]))),
        ([451, 451, 302], "451".into())
    );
    assert_eq!(api.get(&format!("links/{}", codes[1]))["status"], "blocked");
    refused(&api, "https://bad.example/3", "taken down");
    drop(engine);
    let _fresh = site.follower("--data fresh");
    assert_eq!(statuses(), [451, 451, 302]);

    site.cli(&format!("abuse block {}", queue[1]["id"])).ok();
    site.cli("abuse lift bad.example").ok();
    assert_eq!((statuses(), api.get("reports")), ([302, 302, 451], json!({"reports": []})));
    assert!(
        (0..10).any(|_| site.anonymous().send("POST reports", json!({"url": "x"})).status == 429)
    );
}

#[test]
fn traces_reach_a_collector_under_the_callers_span() {
    let (site, collector) = (Site::new(), StandIn::start(|_| (200, Vec::new())));
    let _control = site.control(&format!("--otlp-endpoint {}", collector.url));
    let parent = |flags| format!("00-{}-{}-{flags}", "a".repeat(32), "b".repeat(16));
    site.api().with("traceparent", &parent("00")).alias(201, "unsampled");
    site.api().with("traceparent", &parent("01")).alias(201, "sampled");
    let spans = || {
        let spans = |asked: Asked| {
            serde_json::from_str::<Value>(&asked.body).unwrap()["resourceSpans"][0]["scopeSpans"][0]
                ["spans"]
                .as_array()
                .unwrap()
                .clone()
        };
        collector.asked().into_iter().flat_map(spans).collect::<Vec<_>>()
    };
    eventually("the spans", || spans().len() >= 3);
    let [commit, _, request] = &spans()[..] else { panic!("{:?}", spans()) };
    assert_eq!(
        [&request["name"], &request["parentSpanId"], &commit["parentSpanId"]],
        [&json!("POST /api/v1/links"), &json!("b".repeat(16)), &request["spanId"]]
    );
}
