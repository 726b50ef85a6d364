//! Keeping harmful destinations out, and taking them down.

use crate::harness::{Api, Asked, Site, StandIn, eventually};
use serde_json::{Value, json};
use std::sync::{Arc, Mutex, mpsc};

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
    refused(&admin, "https://bank.example\\@evil.example/", "different hosts");
    refused(&admin, "http://bank.example:80\\a:b@127.0.0.1", "different hosts");
    admin.shorten("https://bank.example/\\@page");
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

/// `urls.search` of Safe Browsing 5. It lists one host, or is down. It refuses `odd.example`.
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
        let is_odd = urls.iter().any(|url| url.contains("odd.example"));
        if !head.contains("x-goog-api-key: secret")
            || is_odd
            || urls.len() > 50
            || query.len() > 8000
        {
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
    let site = Site::new();
    let listed = Arc::new(Mutex::new(Some("bad.example")));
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

/// Stores the links `c0`, `c1` and so on while no service is asked.
fn store_links(site: &Site, urls: impl Iterator<Item = String>) {
    let _control = site.control("");
    let link = |(at, url)| json!({"custom_alias": format!("c{at}"), "url": url});
    let links: Vec<_> = urls.enumerate().map(link).collect();
    assert_eq!(site.api().expect(200, "POST bulk", json!({"links": links}))["failed"], 0);
}

fn is_blocked(site: &Site, code: &str) -> bool {
    site.api().get(&format!("links/{code}"))["status"] == "blocked"
}

#[test]
fn a_url_that_safe_browsing_refuses_hides_no_other() {
    let site = Site::new();
    let service = safe_browsing(Arc::new(Mutex::new(Some("bad.example"))));
    let urls = || {
        (0..120).map(|at| match at {
            0 => "https://odd.example/".to_owned(),
            1 | 119 => format!("https://bad.example/{at}"),
            _ => format!("https://good.example/{at}"),
        })
    };
    store_links(&site, urls());
    let flags = format!("--safe-browsing-key secret --safe-browsing-url {}", service.url);
    let _control = site.control(&format!("{flags} --rescan-every-s 1"));
    eventually("the re-scan", || is_blocked(&site, "c1") && is_blocked(&site, "c119"));
    let links: Vec<_> = urls().map(|url| json!({"url": url + "?new"})).collect();
    assert_eq!(site.api().expect(200, "POST bulk", json!({"links": links}))["failed"], 2);
}

#[test]
fn a_rescan_keeps_to_its_budget_and_goes_on_where_it_stopped() {
    let site = Site::new();
    let service = safe_browsing(Arc::new(Mutex::new(Some("bad.example"))));
    let host = |at| if at == 120 { "bad" } else { "good" };
    store_links(&site, (0..200).map(|at| format!("https://{}.example/{at}", host(at))));
    let start = |calls| {
        let flags = format!("--safe-browsing-key secret --safe-browsing-url {}", service.url);
        site.control(&format!("{flags} --rescan-every-s 1 --rescan-calls-per-day {calls}"))
    };
    for _ in 0..2 {
        let control = start(2);
        eventually("the budget's end", || control.log().contains("--rescan-calls-per-day"));
        assert_eq!(service.asked().len(), 2);
    }
    let control = start(2);
    refused(&site.api(), "https://bad.example/new", "Safe Browsing");
    assert!(!is_blocked(&site, "c120"));
    drop(control);
    let _control = start(4);
    eventually("the rest", || is_blocked(&site, "c120"));
}

#[test]
fn a_wrong_key_or_a_spent_quota_costs_few_calls() {
    for (status, calls) in [(400, 2), (429, 1)] {
        let site = Site::new();
        let (sender, requests) = mpsc::channel();
        let service = StandIn::start(move |_| {
            sender.send(()).unwrap();
            (status, Vec::new())
        });
        let flags = format!("--safe-browsing-key k --safe-browsing-url {}", service.url);
        let _control = site.control(&flags);
        let link = |at| json!({"url": format!("https://example.org/{at}")});
        site.api().expect(
            200,
            "POST bulk",
            json!({"links": (0..120).map(link).collect::<Vec<_>>()}),
        );
        assert_eq!(requests.try_iter().count(), calls);
    }
}

#[test]
fn a_captchas_score_and_error_codes_count() {
    // The token says what the service is to answer.
    let service = StandIn::start(|asked| {
        let (_, token) = url::form_urlencoded::parse(asked.body.as_bytes()).last().unwrap();
        let (status, verdict) = token.split_once(' ').unwrap();
        (status.parse().unwrap(), verdict.into())
    });
    let site = Site::new();
    let flags = format!(
        "--anonymous --anonymous-rate-limit 100 --captcha-url {} --captcha-secret s",
        service.url
    );
    let create = |status, token: &str| {
        let link = json!({"url": "https://example.org/", "captcha_token": token});
        site.anonymous().expect(status, "POST links", link).to_string()
    };
    let control = site.control(&flags);
    for (token, status, words) in [
        (r#"200 {"success": true, "score": 0.5}"#, 201, "short_url"),
        (r#"200 {"success": true, "score": 0.3}"#, 403, "for a bot"),
        (r#"200 {"success": true, "score": 0.0, "score_reason": []}"#, 201, "short_url"),
        (r#"200 {"success": false, "error-codes": ["timeout-or-duplicate"]}"#, 403, "duplicate"),
        (r#"400 {"success": false, "error-codes": ["invalid-input-response"]}"#, 403, "response"),
        (
            r#"200 {"success": false, "error-codes": ["invalid-input-secret"]}"#,
            503,
            "--captcha-secret",
        ),
        (
            r#"400 {"success": false, "error-codes": ["invalid-input-secret"]}"#,
            503,
            "--captcha-secret",
        ),
        (r#"500 {"success": true}"#, 503, "no verdict"),
        ("200 <html>", 503, "no verdict"),
    ] {
        assert!(create(status, token).contains(words), "{token}");
    }
    assert!(control.log().contains("invalid-input-secret"));
    drop(control);
    let _control = site.control(&format!("{flags} --captcha-score-min 0.3"));
    create(201, r#"200 {"success": true, "score": 0.3}"#);
    site.run("control --captcha-score-min 5").fails(2, "from 0 to 1");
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
    let site = Site::new();
    let collector = StandIn::start(|_| (200, Vec::new()));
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
