//! What holds for every form and button: once only, nothing typed is lost, and nothing is overwritten.

use super::{session, sign_in};
use crate::{
    browser::{Browser, Manner},
    harness::{KEY, Site, eventually},
};
use serde_json::json;

#[test]
fn a_double_click_acts_once() {
    session(Manner::Desktop, "", |site, api, browser| {
        for alias in ["a", "b"] {
            api.alias(201, alias);
            site.anonymous().expect(202, "POST reports", json!({"url": alias}));
        }
        browser.open("link?code=a");
        browser.double_clicks("Disable");
        assert_eq!(site.visit("/a"), "410");
        assert_eq!(browser.script("document.activeElement.textContent"), "Enable");

        browser.open("abuse");
        browser.double_clicks("Block go.example/a");
        browser.double_clicks("Block it");
        assert_eq!(["/a", "/b"].map(|path| site.visit(path)), ["451", "302 https://example.org/b"]);
        assert_eq!(browser.script("document.querySelectorAll('dialog').length"), 0);

        browser.open("keys");
        browser.types("Name", "ci");
        browser.double_clicks("Make a key");
        browser.sees("shown only this once");
        assert_eq!(api.column("keys", "name"), json!(["admin", "ci"]));
    });
}

#[test]
fn only_what_was_changed_is_sent_and_a_conflict_is_shown() {
    session(Manner::Desktop, "", |site, api, browser| {
        api.alias(201, "a");
        api.expect(200, "POST import", "source,destination,status\n/gone,,410\n");
        browser.open("link?code=a&tab=settings");
        api.expect(200, "PATCH links/a", json!({"long_url": "https://example.org/theirs"}));
        browser.types("Title", "Mine\n");
        browser.sees("somebody has changed this link meanwhile (Destination)");
        assert_eq!(
            [browser.value_of("Destination"), browser.value_of("Title")],
            ["https://example.org/theirs", "Mine"]
        );
        browser.presses("Save");
        assert_eq!(
            (site.visit("/a"), api.get("links/a")["title"].take()),
            ("302 https://example.org/theirs".into(), json!("Mine"))
        );
        assert_eq!(browser.script("document.activeElement.textContent"), "Save");

        browser.types("Destination", "https://example.org/typed");
        browser.presses("Disable");
        browser.open("link?code=gone&tab=settings");
        browser.types("Title", "Still gone\n");
        browser.sees("Saved.");
        assert_eq!(site.visit("/gone"), "410");

        browser.open("link?code=a&tab=settings");
        browser.command("refresh", json!({}));
        browser.presses("Enable");
        assert_eq!(browser.value_of("Destination"), "https://example.org/typed");
        browser.presses("Save");
        assert_eq!(site.visit("/a"), "302 https://example.org/typed");

        browser.types("Title", "Mine again");
        api.expect(200, "PATCH links/a", json!({"title": "Theirs"}));
        api.expect(200, "PUT links/a/status", json!({"status": "blocked"}));
        browser.presses("Disable");
        browser.sees("Nothing was done");
        browser.sees("Somebody else has changed this too: Title");
        assert_eq!(site.visit("/a"), "451");
    });
}

#[test]
fn a_create_whose_answer_is_lost_makes_one_link() {
    session(Manner::Desktop, "", |_, api, browser| {
        browser.script("(real => fetch = (...given) => (fetch = real, real(...given).then(() => Promise.reject(new TypeError()))))(fetch)");
        browser.types("Long URL", "https://example.org/once\n");
        browser.sees("The server did not answer");
        browser.command("refresh", json!({}));
        browser.presses("Shorten");
        browser.sees("Open its page");
        assert_eq!(api.column("links", "long_url"), json!(["https://example.org/once"]));
    });
}

#[test]
fn a_preview_that_a_change_has_overtaken_is_not_offered() {
    session(Manner::Desktop, "", |site, api, browser| {
        api.alias(201, "a");
        site.write("a.tsv", "a\thttps://example.org/replaced\n");
        browser.open("import");
        browser.picks_file("Link file", site.path("a.tsv"));
        browser.chooses("Where a code has a link already", "Replace the existing link");
        browser.script("(real => fetch = (...given) => new Promise(done => window.release = done).then(() => real(...given)))(fetch)");
        browser.presses_without_waiting("Preview");
        eventually("the upload", || browser.script("'release' in window") == true);
        browser.script("[document.querySelector('[name=on_conflict]')].map(it => (it.value = 'keep', it.dispatchEvent(new Event('input', {bubbles: true})), release()))");
        browser.sees("Preview it again");
        browser.does_not_see("Import now");
    });
}

#[test]
fn a_session_outlives_control_and_is_renewed_in_place() {
    let site = Site::new();
    let control = site.control("");
    let _engine = site.follower("");
    let key = site.cli("keys create ann --rate-limit 3 --json").json();
    let secret = key["key"].as_str().unwrap();
    let browser = Browser::new(&site, Manner::Keyboard);
    sign_in(&browser, secret);
    drop(control);
    let _control = site.control("");
    browser.types("Long URL", "https://example.org/after-a-restart\n");
    browser.sees("Open its page");

    browser.devtools("Storage.clearCookies", json!({}));
    browser.types("Long URL", "https://example.org/after-signing-in\n");
    browser.sees("Your session has ended");
    browser.types("API key", "wrong\n");
    assert!(browser.error_beside("API key").contains("not valid"));
    browser.types("API key", &format!("{secret}\n"));
    browser.sees("2 links");

    eventually("the limit", || {
        browser.types("Long URL", "https://example.org/more\n");
        browser.text().contains("too many requests")
    });
    site.cli(&format!("keys revoke {}", key["id"].as_str().unwrap())).ok();
    browser.presses("Sign out");
    browser.sees("API key");
    sign_in(&browser, KEY);
    assert_eq!(browser.value_of("Long URL"), "");
}
