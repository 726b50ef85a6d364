//! Real clients at a link with a password or a button.

use crate::{
    browser::{Browser, Manner},
    harness::{Authority, Ran, SECURE, Server, Site, StandIn, VISITORS},
};
use serde_json::json;
use std::process::Command;

fn start() -> (Site, Server, String) {
    let site = Site::new();
    let links = json!([
        {"short_code": "locked", "long_url": "/asks", "password": "a é&+%"},
        {"short_code": "asks", "long_url": "/end+", "confirm": true},
        {"short_code": "end", "long_url": "https://example.org/end"},
    ]);
    site.snapshot_of("s", links);
    Authority::new(&site).issue(&site, "one", &site.address(SECURE).ip().to_string());
    let engine = site.engine(&format!("--snapshot s {}", site.tls_flags()));
    let url = format!("https://{}", site.address(SECURE));
    (site, engine, url)
}

#[test]
fn chromium_gets_through_the_form_and_the_button() {
    let (site, _engine, url) = start();
    let browser = Browser::new(&site, Manner::Desktop);
    for url in [url, format!("http://{}", site.address(VISITORS))] {
        browser.command("url", json!({"url": format!("{url}/locked")}));
        for (password, then) in [("wrong", "That password is wrong"), ("a é&+%", "Open this link?")]
        {
            browser.types("Password", password);
            browser.presses("Open the link");
            browser.sees(then);
        }
        browser.presses("Open the link");
        browser.sees("https://example.org/end");
        browser.command("url", json!({"url": format!("{url}/none")}));
        browser.sees("This link was not found");
    }
}

#[test]
fn a_double_click_on_a_slow_network_opens_a_one_time_link() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    let destination = StandIn::start(|_| (200, b"<p>Arrived".into()));
    let link =
        json!({"long_url": destination.url, "custom_alias": "a", "max_clicks": 1, "confirm": true});
    api.expect(201, "POST links", link);
    let browser = Browser::new(&site, Manner::Desktop);
    browser.command("url", json!({"url": format!("http://{}/a", site.address(VISITORS))}));
    let slow = json!({"offline": false, "latency": 1500, "throughput": 1_000_000});
    browser.command("chromium/network_conditions", json!({"network_conditions": slow}));
    browser.script("[0, 500].map(ms => setTimeout(() => document.forms[0][0].click(), ms))");
    browser.sees("Arrived");
}

#[test]
fn curl_posts_a_password_in_both_versions_of_http() {
    let (site, _engine, url) = start();
    for version in ["--http1.1", "--http2"] {
        for framing in ["X-Framing: usual", "Transfer-Encoding: chunked", "Expect: 100-continue"] {
            for (password, expected) in [("a é&+%", "303 /asks"), (&*"x".repeat(5000), "403")] {
                let mut curl = Command::new("curl");
                curl.args(["-sS", "--cacert", "ca.pem", "-o", "out", "--noproxy", "*", version]);
                curl.args(["-w", "%{http_code} %header{location}", "-H", framing]);
                curl.args([
                    "--data-urlencode",
                    &format!("password={password}"),
                    &format!("{url}/locked"),
                ]);
                assert_eq!(
                    Ran::of(curl.current_dir(site.path(""))).ok(),
                    expected,
                    "{version} {framing}"
                );
            }
        }
    }
}
