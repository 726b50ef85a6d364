//! Domains, owners, keys, webhooks, the audit trail, abuse and engines.

use super::{MARKUP, in_every_manner, session, sign_in};
use crate::{
    browser::{Browser, Manner},
    harness::{KEY, SECURE, Site, StandIn, eventually},
};
use serde_json::json;

#[test]
fn a_customer_gets_a_domain_a_key_and_a_limit_and_is_deleted() {
    in_every_manner("", |site, _, browser| {
        browser.goes_to("Owners");
        browser.types("Most links", "1");
        browser.types("Name", "acme\n");
        browser.sees("0 of 1");

        browser.goes_to("Domains");
        browser.types("Host name", "a,b.example\n");
        assert!(browser.error_beside("Host name").contains("is not a host name"));
        browser.chooses("Owner", "acme");
        browser.types("Host name", "acme.example\n");
        browser.sees("It belongs to acme");
        browser.presses("Pages");
        browser.types("For unknown paths (404)", "<h1>Lost</h1>");
        browser.types("The bare domain goes to", "https://example.org/home\n");
        browser.sees("Saved.");
        assert_eq!(site.visitor().get("acme.example/none").body, "<h1>Lost</h1>");
        browser.goes_to("Domains");
        browser.types("Host name", "ACME.example\n");
        assert!(browser.error_beside("Host name").contains("It exists"));
        assert_eq!(site.visit("acme.example/"), "302 https://example.org/home");
        browser.presses("acme.example");
        assert_eq!(browser.value_of("For unknown paths (404)"), "<h1>Lost</h1>");

        browser.goes_to("Keys and people");
        browser.types("Name", "acme\n");
        assert!(browser.error_beside("Owner").contains("There is an owner named acme"));
        browser.chooses("Owner", "acme");
        browser.presses("Make a key");
        let theirs = site.bearing(
            browser.script("document.querySelector('.notice code').textContent").as_str().unwrap(),
        );
        theirs.alias_on(201, "acme.example", "one");
        theirs.alias_on(403, "acme.example", "two");
        assert_eq!(site.visit("acme.example/one"), "302 https://example.org/one");

        browser.goes_to("Owners");
        browser.presses("Delete acme");
        browser.types("Type its name to go on", "acme\n");
        browser.sees("acme is deleted");
        theirs.expect(401, "GET links", "");
        assert!(!site.visit("acme.example/one").starts_with("302"));
        browser.goes_to("Audit trail");
        browser.sees("delete owner");
    });
}

#[test]
fn a_domains_page_shows_why_its_certificate_has_failed_and_then_that_it_has_one() {
    for manner in Manner::ALL {
        let site = Site::new();
        let (_pebble, authority) = crate::acme::pebble(&site);
        let _control = site.control(&format!("--acme-domains --acme-check=false {authority}"));
        site.customer("ann");
        let browser = Browser::new(&site, manner);
        sign_in(&browser, KEY);
        browser.open("domain?name=ann.example");
        browser.sees("acme:error:connection");
        let _engine = site.follower(&format!("--tls-listen {}", site.address(SECURE)));
        browser.presses("Try again now");
        browser.sees("It has a certificate.");
        eventually("its use", || site.secure_visitor("ann.example", "http/1.1").is_ok());
    }
}

#[test]
fn a_webhook_is_added_and_its_deliveries_are_shown_and_repeated() {
    in_every_manner("", |_, api, browser| {
        let receiver = StandIn::start(|_| (200, Vec::new()));
        browser.goes_to("Webhooks");
        browser.ticks("A link is clicked");
        browser.types("Address to call", &format!("{}/hook\n", receiver.url));
        browser.sees("whsec_");
        api.alias(201, "told");
        let id = api.column("webhooks", "id")[0].take();
        let deliveries =
            || api.column(&format!("webhooks/{}/deliveries", id.as_str().unwrap()), "at");
        eventually("a delivery", || deliveries()[0].is_string());
        browser.presses(&format!("{}/hook", receiver.url));
        browser.sees("delivered: 200");
        assert_eq!(browser.value_of("A link is clicked"), false);
        browser.presses(&format!("Send again from {}", deliveries()[0].as_str().unwrap()));
        browser.presses("Go ahead");
        eventually("a second delivery", || deliveries()[1].is_string());
        browser.presses("Pause");
        assert_eq!(api.column("webhooks", "is_enabled"), json!([false]));
    });
}

#[test]
fn a_visitors_report_is_reviewed_by_what_it_showed() {
    in_every_manner("", |site, api, browser| {
        for alias in ["bad", "same"] {
            api.expect(
                201,
                "POST links",
                json!({"custom_alias": alias, "long_url": "https://evil.example/"}),
            );
        }
        browser.command(
            "url",
            json!({"url": format!("{}/report?url=elsewhere.example/bad", browser.origin)}),
        );
        browser.types("What is wrong with it", MARKUP);
        browser.presses("Send the report");
        assert!(browser.error_beside("The short link").contains("No link of this service"));
        browser.types("The short link", "go.example/bad)\n");
        browser.sees("The link will be reviewed");
        api.expect(200, "PATCH links/bad", json!({"long_url": "https://innocent.example/"}));

        browser.open("abuse");
        browser.sees(MARKUP);
        browser.sees("When it was reported, it led to");
        browser.presses("Take down evil.example");
        browser.presses("Take it down");
        assert_eq!(
            ["/bad", "/same"].map(|path| site.visit(path)),
            ["302 https://innocent.example/", "451"]
        );
        browser.sees("GMT+5:30");
        for junk in [".shady.example", "*", "a.example,b.example"] {
            browser.types("Destination domain", &format!("{junk}\n"));
            assert!(browser.error_beside("Destination domain").contains("Give one host name"));
        }
        browser.types("Destination domain", "example\n");
        browser.sees("a whole top-level domain");
        browser.presses("Cancel");
        assert_eq!(api.column("takedowns", "domain"), json!(["evil.example"]));

        api.expect(200, "PUT links/same/status", json!({"status": "blocked"}));
        browser.open("link?code=same");
        browser.sees("evil.example, which is taken down, so every visitor is refused. By itself it is blocked");
        browser.presses("Lift the block");
        browser.sees("By itself it is active");
        browser.presses("See the takedowns");
        browser.presses("Lift evil.example");
        browser.presses("Lift it");
        assert_eq!(site.visit("/same"), "302 https://evil.example/");
    });
}

#[test]
fn an_engine_keeps_its_row_over_a_restart_and_the_page_outlives_a_failure() {
    for manner in Manner::ALL {
        let site = Site::new();
        let control = site.control("");
        let engine = site.follower("");
        let browser = Browser::new(&site, manner);
        sign_in(&browser, KEY);
        browser.goes_to("Engines");
        browser.sees("connected");
        browser.sees(env!("CARGO_PKG_VERSION"));
        drop(engine);
        browser.sees("away");
        browser.sees("Unknown");
        let _engine = site.follower("");
        browser.sees("connected");
        browser.does_not_see("away");
        drop(control);
        browser.sees("The server did not answer");
        browser.does_not_see("connected");
        let _control = site.control("");
        browser.sees("connected");
    }
}

#[test]
fn each_role_is_offered_only_what_it_can_do() {
    session(Manner::Desktop, "", |site, api, browser| {
        site.customer("ann").alias_on(201, "ann.example", "hers");
        api.alias(201, "admins");
        let menu = "[...document.querySelectorAll('#menu a')].map(it => it.textContent).join(' ')";
        for (role, pages) in [
            ("editor", "Links Overview Rules Tags Domains Import Syncs Export Webhooks API"),
            ("reader", "Links Overview Rules Tags Domains Syncs Export API"),
        ] {
            browser.presses("Sign out");
            browser.sees("API key");
            sign_in(
                browser,
                &site.cli(&format!("keys create {role} --role {role} --owner ann")).ok(),
            );
            assert_eq!(browser.script(menu), pages);
            browser.does_not_see("admins");
            browser.open("link?code=hers&domain=ann.example&tab=settings");
            browser.does_not_see("Block");
            assert_eq!(browser.text().contains("Disable"), role == "editor");
            for page in [
                "overview",
                "rules",
                "tags",
                "domains",
                "domain?name=ann.example",
                "syncs",
                "export",
            ] {
                browser.open(page);
                browser.does_not_see("Try again");
            }
            browser.open("keys");
            browser.sees("This page is not for your role");
        }
    });
}
