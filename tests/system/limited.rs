//! `max_clicks`: who spends a click, and that a fleet never spends too many.

use crate::harness::{ADMIN, API, BROWSER, Server, Site, eventually};
use serde_json::json;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const SECRET: &str = "https://example.org/secret";

#[test]
fn a_one_time_link_survives_previews_and_opens_once() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    let over = "https://example.org/over";
    api.expect(
        201,
        "POST links",
        json!({"long_url": SECRET, "custom_alias": "once", "max_clicks": 1, "expired_url": over}),
    );
    let agents = [
        "Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)",
        "WhatsApp/2.23.20.0 A",
        "TelegramBot (like TwitterBot)",
        "Mozilla/5.0 (compatible; Discordbot/2.0; +https://discordapp.com)",
        "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_11_1) AppleWebKit/601.2.4 (KHTML, like Gecko) Version/9.0.1 Safari/601.2.4 facebookexternalhit/1.1 Facebot Twitterbot/1.0",
    ];
    let prefetches = ["Sec-Purpose: prefetch;prerender", "Purpose: prefetch", "X-Moz: prefetch"];
    let headers = agents.map(|agent| format!("User-Agent: {agent}\r\n"));
    for headers in headers.into_iter().chain(prefetches.map(|line| format!("{BROWSER}{line}\r\n")))
    {
        let page = site.ask("GET /once", &headers, "");
        assert!(
            page.status == 200 && !format!("{page:?}").contains("secret"),
            "{headers}: {page:?}"
        );
    }
    let mut visitor = site.visitor();
    visitor.send(format!("HEAD /once HTTP/1.0\r\n{BROWSER}\r\n")).unwrap();
    let head = visitor.rest().unwrap();
    assert!(head.starts_with("HTTP/1.1 200") && !head.contains("secret"), "{head}");
    assert!(!site.ask("GET /once+", BROWSER, "").body.contains("secret"));

    assert_eq!(site.ask("GET /once", BROWSER, "").brief(), format!("302 {SECRET}"));
    assert_eq!(site.ask("GET /once", BROWSER, "").brief(), format!("302 {over}"));
    assert_eq!(site.ask("POST /once", BROWSER, "").brief(), format!("303 {over}"));
    eventually("the click", || api.get("links/once")["total_clicks"] == 1);
}

#[test]
fn a_wrong_password_spends_nothing_and_a_relay_passes_the_spending_on() {
    let (site, downstream) = (Site::new(), Site::new());
    let (api, [control, _relay]) = site.both("");
    api.expect(
        201,
        "POST links",
        json!({"long_url": SECRET, "custom_alias": "a", "max_clicks": 1, "password": "p"}),
    );
    api.expect(
        201,
        "POST links",
        json!({"long_url": SECRET, "custom_alias": "b", "max_clicks": 1}),
    );
    api.alias(201, "plain");
    let _engine = downstream.follower_of(site.address(ADMIN), "");
    let statuses = ["q", "p", "p"]
        .map(|it| downstream.ask("POST /a", BROWSER, &format!("password={it}")).status);
    assert_eq!(statuses, [403, 303, 410]);
    drop(control);
    for site in [&site, &downstream] {
        assert_eq!(["GET /b", "GET /plain"].map(|it| site.ask(it, BROWSER, "").status), [503, 302]);
        let page = site.ask("POST /b", "Accept: text/html\r\n", "");
        assert!(page.status == 503 && page.body.contains("in a moment"), "{page:?}");
    }
}

#[test]
fn a_control_with_another_store_neither_spends_nor_counts_an_engines_clicks() {
    let (site, downstream) = (Site::bare(), Site::new());
    let (api, [control, _relay]) = site.both("");
    let create = |code: &str, max_clicks: u32| {
        let link = json!({"long_url": SECRET, "custom_alias": code, "max_clicks": max_clicks});
        site.api().expect(201, "POST links", link);
    };
    create("both", 1);
    create("ours", 5);
    api.alias(201, "plain");
    site.cli("backup saved").ok();
    let _engine = downstream.follower_of(site.address(ADMIN), "");
    drop(control);

    std::fs::remove_dir_all(site.path("carom-data/control")).unwrap();
    let _control = site.control("");
    create("both", 100);
    for site in [&site, &downstream] {
        let statuses =
            ["both", "ours", "plain"].map(|it| site.ask(&format!("GET /{it}"), BROWSER, "").status);
        assert_eq!(statuses, [503, 503, 302]);
        eventually("the spool", || site.metric(ADMIN, "carom_click_spool_bytes") > 0.0);
    }
    assert_eq!(site.api().get("links/both")["spent_clicks"], 0);

    site.cli("restore saved").ok();
    eventually("the clicks", || site.api().get("links/plain")["total_clicks"] == 2);
    assert_eq!([&downstream, &site].map(|it| it.ask("GET /both", BROWSER, "").status), [302, 410]);
}

/// Gives how many of 1,000 visitors were redirected. `after_each` gets how many have been so far.
fn race(fleet: &[(Site, Server)], code: &str, after_each: impl Fn(usize) + Sync) -> usize {
    let redirected = AtomicUsize::new(0);
    std::thread::scope(|scope| {
        for number in 0..50 {
            let (redirected, after_each) = (&redirected, &after_each);
            scope.spawn(move || {
                for visit in 0..20 {
                    let (site, _) = &fleet[(number + visit) % fleet.len()];
                    let answer = site.ask(&format!("GET /{code}"), BROWSER, "");
                    assert!([302, 410, 503].contains(&answer.status), "{answer:?}");
                    let added = usize::from(answer.status == 302);
                    let so_far = redirected.fetch_add(added, Relaxed) + added;
                    after_each(so_far);
                }
            });
        }
    });
    redirected.into_inner()
}

#[test]
fn three_engines_never_give_more_than_the_limit() {
    let site = Site::new();
    let start_control = || site.patient_control("");
    let mut control = start_control();
    let fleet = [(); 3].map(|()| {
        let downstream = Site::new();
        let engine = downstream.follower_of(site.address(API), "--cores 1");
        (downstream, engine)
    });
    for code in ["calm", "killed1", "killed40", "killed90"] {
        site.api().expect(
            201,
            "POST links",
            json!({"long_url": SECRET, "custom_alias": code, "max_clicks": 100}),
        );
    }
    assert_eq!(race(&fleet, "calm", drop), 100);
    for kill_at in [1, 40, 90] {
        let code = format!("killed{kill_at}");
        let doomed = std::sync::Mutex::new(Some(control));
        let before = race(&fleet, &code, |so_far| {
            drop(doomed.lock().unwrap().take_if(|_| so_far >= kill_at));
        });
        assert!(doomed.into_inner().unwrap().is_none(), "only {before} were redirected");
        control = start_control();
        let after = race(&fleet, &code, drop);
        assert!(before + after <= 100, "{before} and {after} around the kill at {kill_at}");
        assert_eq!(site.api().get(&format!("links/{code}"))["spent_clicks"], 100);
    }
}
