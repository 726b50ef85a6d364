//! The dashboard where it is set up otherwise than by default.

use super::{session, sign_in};
use crate::{
    browser::{Browser, Manner},
    harness::{API, Authority, KEY, Kind, Site, eventually},
};
use serde_json::json;

#[test]
fn over_https_the_cookie_is_secure() {
    let site = Site::new();
    Authority::new(&site).issue(&site, "one", "dashboard.example");
    let _control = site.control(&format!(
        "--api-tls-listen {} --api-tls-cert one.pem --api-tls-key one.key",
        site.address(8443)
    ));
    let mut browser = Browser::new(&site, Manner::Desktop);
    browser.origin = "https://dashboard.example:8443".into();
    sign_in(&browser, KEY);
    let cookie = browser.devtools("Storage.getCookies", json!({}))["cookies"][0].take();
    assert_eq!(
        json!([cookie["name"], cookie["secure"], cookie["httpOnly"]]),
        json!(["carom_session", true, true])
    );
    browser.types("Long URL", "https://example.org/\n");
    browser.sees("Open its page");
}

#[test]
fn copy_works_on_plain_http_away_from_loopback() {
    let site = Site::new();
    let _control = site.control("");
    site.api().alias(201, "copied");
    let mut browser = Browser::new(&site, Manner::Desktop);
    browser.origin = format!("http://dashboard.example:{API}");
    sign_in(&browser, KEY);
    assert_eq!(browser.script("'clipboard' in navigator"), false);
    browser.presses("Copy go.example/copied");
    browser.sees("Copied.");
    browser.types("Long URL", "");
    browser.devtools("Input.dispatchKeyEvent", json!({"type": "keyDown", "commands": ["paste"]}));
    assert_eq!(browser.value_of("Long URL"), "https://go.example/copied");
    browser.types("Long URL", "https://example.org/\n");
    browser.sees("Open its page");
}

#[test]
fn a_visitors_country_comes_from_the_engines_database() {
    let site = Site::new();
    let data = std::env::var("CAROM_TEST_DATA").expect("CAROM_TEST_DATA names the real inputs");
    let _control = site.patient_control("");
    let _engine = site.follower(&format!(
        "--trusted-proxy 127.0.0.0/8 --geoip {data}/geo/GeoLite2-Country-Test.mmdb"
    ));
    site.api().alias(201, "a");
    site.click("go.example/a", "X-Forwarded-For: 81.2.69.160\r\n");
    eventually("the click", || site.api().get("links/a")["total_clicks"] == 1);
    let browser = Browser::new(&site, Manner::Desktop);
    sign_in(&browser, KEY);
    browser.open("link?code=a");
    browser.sees("United Kingdom");
}

#[test]
fn on_mysql_and_with_clickhouse_down_links_can_still_be_edited() {
    let databases = Site::new();
    let (database, _server) = databases.database(Kind::Mysql, "mysql", "");
    let flags = format!(
        "--store {} --clickhouse http://{}/default",
        database.url(&database.create()),
        databases.address(8123)
    );
    session(Manner::Desktop, &flags, |site, _, browser| {
        browser.presses("Alias, title, tags and expiry");
        browser.types("Alias", "größe");
        browser.types("Long URL", "https://example.org/1\n");
        browser.types("Search", "GRÖSSE");
        browser.presses("go.example/größe");
        browser.sees("ClickHouse has failed");
        browser.presses("Settings");
        browser.types("Destination", "https://example.org/2\n");
        assert_eq!(site.visit("/gr%C3%B6%C3%9Fe"), "302 https://example.org/2");
    });
}
