//! The dashboard's flows in a real browser.

use crate::{
    browser::Browser,
    harness::{API, BROWSER, KEY, Ran, Site, eventually},
};
use carom_table::clicks::{Batch, Click, DAY_MS};
use serde_json::json;
use std::process::Command;

const MARKUP: &str = "<img/src=x/onerror=alert(1)>";

fn signed_in(site: &Site) -> Browser {
    let browser = Browser::new(site);
    browser.open("");
    browser.types("key", &format!("{KEY}\n"));
    browser.sees("All links");
    browser
}

#[test]
fn every_flow_works_by_keyboard_and_markup_stays_text() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    let browser = signed_in(&site);
    assert_eq!(browser.script("document.cookie"), "");
    browser.presses("Alias, title, tags and expiry");
    [("alias", "first"), ("title", MARKUP), ("tags", MARKUP)]
        .into_iter()
        .for_each(|(name, text)| browser.types(name, text));
    browser.types("long_url", &format!("https://example.org/{MARKUP}\n"));
    browser.sees("https://go.example/first");
    browser.presses("Copy");
    browser.sees("Copied");
    browser.types("q", "nothing like it");
    browser.sees("No links here");
    site.send("GET /first", &format!("{BROWSER}Referer: https://<img>x/\r\n"));
    eventually("the click", || api.get("links/first")["total_clicks"] == 1);

    browser.open("link?code=first");
    browser.sees("<img>x");
    assert_eq!(
        browser
            .script("[document.images.length, document.body.innerText.split('<img').length - 1]"),
        json!([2, 4])
    );
    browser.types("long_url", "/edited\n");
    browser.sees("/edited");
    for (label, answer) in
        [("Disable", "410"), ("Enable", "302"), ("Block", "451"), ("Delete", "410")]
    {
        browser.presses(label);
        // A confirmation is accepted by the next command.
        eventually(answer, || browser.script("1") == 1 && site.visit("/first").starts_with(answer));
    }
    browser.sees("All links");

    site.write("upload.csv", "code,url\nup,https://example.org/up\nbad,\n");
    browser.presses("Import");
    browser.types("file", &site.path("upload.csv").display().to_string());
    browser.presses("Preview");
    browser.sees("destination URL is missing");
    assert_eq!(site.visit("/up"), "404");
    browser.presses("Import now");
    browser.sees("Imported");
    assert_eq!(site.visit("/up"), "302 https://example.org/up");

    browser.presses("Domains");
    browser.types("root_url", "https://example.org/home");
    browser.types("name", "two.example\n");
    eventually("the domain", || site.visit("two.example/") == "302 https://example.org/home");
    browser.presses("Keys");
    browser.sees("Make a key");
    browser.types("name", "ci\n");
    browser.sees("once: carom_");
    for (page, text) in
        [("Engines", "connected"), ("API", "Create a link"), ("Sign out", "API key")]
    {
        browser.presses(page);
        browser.sees(text);
    }
    let errors = browser.command("se/log", json!({"type": "browser"}));
    assert!(
        errors
            .as_array()
            .unwrap()
            .iter()
            .all(|error| error["message"].as_str().unwrap().contains("401")),
        "{errors}"
    );
}

/// A month of made-up clicks on these codes.
fn made_up_clicks(codes: &[&str]) -> Batch {
    let phone = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.1 Mobile/15E148 Safari/604.1";
    let desktop = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36";
    let texts = [
        phone,
        desktop,
        BROWSER[12..].trim(),
        "curl/8",
        "news.example",
        "",
        "social.example",
        "mail.example",
        "US",
        "DE",
        "IN",
        "BR",
    ];
    let (now_ms, mut random) = (carom_engine::Now::read().unix_ms, fastrand::Rng::with_seed(1));
    let click = |_| {
        let mut skewed = |count: u64| random.u64(..count).min(random.u64(..count));
        let texts = [skewed(4), 4 + skewed(4), 8 + skewed(4), 5].map(|at| at as u32);
        Click {
            at_ms: now_ms - skewed(30 * DAY_MS),
            key: skewed(codes.len() as u64) as u32,
            visitor: skewed(3000) as u32,
            texts,
        }
    };
    let (keys, misses) = (
        codes.iter().map(|code| code.as_bytes().into()).collect(),
        vec![("go.example/sprnig".into(), 41), ("go.example/old/prices".into(), 17)],
    );
    Batch {
        shipper: 1,
        number: 1,
        weight: 1,
        keys,
        texts: texts.map(Into::into).into(),
        clicks: (0..20_000).map(click).collect(),
        misses,
    }
}

#[test]
fn pages_fit_a_phone_and_the_qr_code_decodes() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    let links = [("spring", "Spring launch"), ("guide", "Getting started"), ("jobs", "Open roles")];
    for (code, title) in links {
        api.expect(201, "POST links", json!({"url": format!("https://example.org/2031/{code}?utm_source=short-link"), "custom_alias": code, "title": title, "tags": ["launch"]}));
    }
    let request = |request: ureq::RequestBuilder<_>| {
        request.header("Authorization", format!("Bearer {KEY}")).config().proxy(None).build()
    };
    request(ureq::post(format!("http://{}/api/v1/clicks", site.address(API))))
        .send(made_up_clicks(&links.map(|(code, _)| code)).encode())
        .unwrap();
    let browser = signed_in(&site);
    for (page, name, text) in
        [("", "links", "sprnig"), ("link?code=spring", "link", "news.example")]
    {
        browser.open(page);
        browser.sees(text);
        browser.shoot(name, 1120, "light");
        browser.shoot(&format!("{name}-phone"), 375, "dark");
    }
    for format in ["png", "svg"] {
        let image = ureq::get(format!(
            "http://{}/api/v1/links/spring/qr?format={format}",
            site.address(API)
        ))
        .header("Authorization", format!("Bearer {KEY}"));
        site.write(
            format,
            image.config().proxy(None).build().call().unwrap().body_mut().read_to_vec().unwrap(),
        );
    }
    Ran::of(Command::new("rsvg-convert").args(["svg", "-o", "drawn"]).current_dir(site.path("")))
        .ok();
    let decoded = Ran::of(
        Command::new("zbarimg")
            .args(["--raw", "--quiet", "png", "drawn"])
            .current_dir(site.path("")),
    )
    .ok();
    assert_eq!(decoded, ["https://go.example/spring"; 2].join("\n"));
}

#[test]
fn a_visitors_report_is_reviewed() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    api.alias(201, "bad");
    let browser = Browser::new(&site);
    browser.command(
        "url",
        json!({"url": format!("http://{}/report?url=go.example/bad", site.address(API))}),
    );
    browser.types("reason", &format!("{MARKUP}\n"));
    browser.sees("Thank you");

    let browser = signed_in(&site);
    browser.presses("Abuse");
    browser.sees(&format!("Reported once: {MARKUP}"));
    browser.shoot("abuse", 400, "dark");
    for (label, answer) in [("Take down example.org", "451"), ("Lift", "302")] {
        browser.presses(label);
        eventually(answer, || browser.script("1") == 1 && site.visit("/bad").starts_with(answer));
    }
    browser.sees("No report awaits review");
}
