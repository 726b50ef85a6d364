//! Making, changing and finding links and rules.

use super::{IPHONE, in_every_manner, session};
use crate::{
    browser::Manner,
    harness::{BROWSER, Ran},
};
use serde_json::json;
use std::process::Command;

#[test]
fn a_first_link_is_made_disabled_and_deleted() {
    in_every_manner("", |site, api, browser| {
        browser.sees("There are no links yet");
        browser.presses("Alias, title, tags and expiry");
        browser.types("Alias", "first");
        browser.types("Expires: day", "01022099");
        browser.types("Long URL", "example.org:8080/page\n");
        browser.sees("https://go.example/first");
        assert_eq!(site.visit("/first"), "302 https://example.org:8080/page");
        assert_eq!(api.get("links/first")["expires_at"], "2099-01-02T18:29:59Z");

        browser.types("Alias", "first");
        browser.types("Long URL", "https://example.org/other\n");
        assert!(browser.error_beside("Alias").contains("is taken. Choose another"));
        browser.does_not_see("Open its page");

        // Now and then a scroll ends just as the address changes.
        browser.script("addEventListener('popstate', () => dispatchEvent(new Event('scrollend')))");
        browser.presses("go.example/first");
        assert_eq!(browser.script("scrollY"), 0);
        for (name, answer) in
            [("Disable", "410"), ("Undo", "302"), ("Block", "451"), ("Lift the block", "302")]
        {
            browser.presses(name);
            assert!(site.visit("/first").starts_with(answer), "{name}");
        }
        browser.presses("Delete");
        browser.presses("Delete it");
        browser.sees("There are no links yet");
        assert_eq!(site.visit("/first"), "410");
    });
}

#[test]
fn the_editor_sets_routes_splits_and_utm_fields_and_tries_them() {
    in_every_manner("", |site, _, browser| {
        browser.types("Long URL", "https://example.org/all");
        browser.presses("New link");
        browser.types("Alias", "app");
        browser.presses("Routes and splits");
        browser.presses("Add a split");
        browser.types("Variant 1: destination", "https://example.org/a");
        browser.types("Variant 2: destination", "nonsense");
        browser.types("Weight#2", "0");
        browser.presses("Add a condition to route 1");
        browser.chooses("Condition", "Language");
        browser.types("Is one of", "de, fr");
        browser.presses("Add a route");
        browser.ticks("iOS");
        browser.types("Its destination", "apps.example.org/ios");
        browser.presses("Move up route 2");
        browser.presses("UTM fields");
        browser.types("Source", "mail\n");
        assert!(browser.error_beside("Variant 2: destination").contains("is not a URL"));
        browser.types("Variant 2: destination", "https://example.org/b\n");
        browser.sees("2 routes");
        let answer = |headers: &str| site.ask("GET /app", headers, "").brief();
        assert_eq!(answer(BROWSER), "302 https://example.org/all?utm_source=mail");
        assert_eq!(answer("Accept-Language: fr\r\n"), "302 https://example.org/a?utm_source=mail");
        assert_eq!(
            answer(&format!("User-Agent: {IPHONE}\r\nAccept-Language: de\r\n")),
            "302 https://apps.example.org/ios?utm_source=mail"
        );

        browser.types("Language", "de-AT\n");
        browser.sees("Its route 2 takes this visitor, with variant 1");
        browser.chooses("Device", "iPhone");
        browser.presses("Try it");
        browser.sees("sent to https://apps.example.org/ios?utm_source=mail");
    });
}

#[test]
fn an_edit_keeps_each_routes_label_and_the_utm_fields() {
    in_every_manner("", |site, api, browser| {
        let routes = json!([
            {"when": {"language": "de"}, "long_url": "https://example.org/de"},
            {"split": [{"long_url": "https://example.org/a", "weight": 1}]},
        ]);
        let link = json!({"long_url": "https://example.org/old", "custom_alias": "app", "routes": routes, "utm": {"source": "a b"}});
        api.expect(201, "POST links", link);
        browser.open("link?code=app&tab=settings");
        browser.presses("Move up route 2");
        browser.sees("No visitor gets here");
        browser.presses("Remove route 2");
        browser.presses("Add a route");
        browser.does_not_see("No visitor gets here");
        browser.ticks("iOS");
        browser.types("Its destination", "https://example.org/ios?utm_source=own#top");
        browser.types("Variant 1: destination", "https://example.org/b#top");
        browser.types("Destination", "https://example.org/new?x=1\n");
        browser.sees("Saved.");
        let saved = api.get("links/app");
        assert_eq!(saved["long_url"], "https://example.org/new?x=1&utm_source=a%20b");
        // The first has been another route's label, and the second is the split's.
        assert_eq!(
            [&saved["routes"][0]["name"], &saved["routes"][1]["name"]],
            [&json!("3"), &json!(null)]
        );
        let answer = |headers: &str| site.ask("GET /app", headers, "").brief();
        assert_eq!(answer(BROWSER), "302 https://example.org/b?utm_source=a%20b#top");
        assert_eq!(
            answer(&format!("User-Agent: {IPHONE}\r\n")),
            "302 https://example.org/ios?utm_source=own#top"
        );

        browser.types("Destination", "https://example.org/new\n");
        crate::harness::eventually("the fields to be gone", || {
            api.get("links/app")["long_url"] == "https://example.org/new"
        });

        let rule = json!({"long_url": "https://example.org/:slug", "custom_alias": "p/:id", "pattern": true});
        api.expect(201, "POST links", rule);
        browser.open("link?code=p/:id&pattern=true");
        browser.sees("with a literal :slug");
    });
}

#[test]
fn the_editor_sets_a_schedule_a_limit_and_a_password() {
    in_every_manner("", |site, api, browser| {
        api.alias(201, "once");
        browser.open("link?code=once&tab=settings");
        browser.presses("Schedule and limit");
        browser.types("Starts: day", "01022099");
        browser.types("Limit of clicks", "once\n");
        assert!(browser.error_beside("Limit of clicks").contains("whole number"));
        browser.types("Limit of clicks", "1\n");
        browser.sees("not found until Jan 2, 2099, 12:00 AM GMT+5:30");
        assert_eq!(site.visit("/once"), "404");

        browser.types("Starts: day", "01022020");
        browser.types("Expires: day", "01022021\n");
        assert_eq!(
            browser.error_beside("Expires: day"),
            "That time has passed. Choose a later one."
        );
        browser.types("Expires: day", "01022099");
        browser.types("Destination after its end", "https://example.org/over");
        browser.presses("Password");
        browser.types("Password", "sesame\n");
        browser.sees("Saved.");
        let post =
            |password| site.ask("POST /once", BROWSER, &format!("password={password}")).brief();
        assert_eq!([post("wrong"), post("sesame")], ["403", "303 https://example.org/once"]);
        crate::harness::eventually("its end", || {
            site.visit("/once") == "302 https://example.org/over"
        });
    });
}

#[test]
fn rules_are_made_shown_in_their_order_and_tried() {
    in_every_manner("", |site, _, browser| {
        for (kind, label, source, destination) in [
            ("pattern", "Pattern", "blog/*", "https://example.org/news/:splat"),
            ("regex", "Regular expression", r"^/blog/old/(\d+)$", "https://example.org/archive/$1"),
        ] {
            browser.goes_to("Rules");
            browser.presses(&format!("New {kind} rule"));
            browser.types("Destination", destination);
            browser.types(label, &format!("{source}\n"));
            browser.sees("Discard changes");
            browser.does_not_see("QR code");
        }
        assert_eq!(site.visit("/blog/old/7"), "302 https://example.org/archive/7");
        browser.goes_to("Rules");
        let listed = browser
            .script("[...document.querySelectorAll('a.source')].map(it => it.textContent.trim())");
        assert_eq!(listed, json!([r"^/blog/old/(\d+)$", "/blog/*"]));
        browser.types("Address", "go.example/blog/post\n");
        browser.sees("sent to https://example.org/news/post");
    });
}

fn numbered_rows(count: u32) -> String {
    let row = |at| {
        format!(
            "n{at:03},https://old.example/{at},Reise {at} in Österreich,{},{at}\n",
            if at % 2 == 0 { "even" } else { "odd" }
        )
    };
    format!("code,url,title,tags,clicks\n{}", String::from_iter((0..count).map(row)))
}

#[test]
fn many_links_are_found_selected_and_changed() {
    in_every_manner("", |site, api, browser| {
        api.expect(200, "POST import", numbered_rows(120));
        browser.types("Search", "österreich 11 ");
        browser.sees("11 links");
        browser.chooses("Order", "Least clicked");
        browser.ticks("Select go.example/n011");
        browser.ticks("Select go.example/n110");
        browser.command("refresh", json!({}));
        browser.sees("2 selected");
        browser.presses("Delete");
        browser.presses("Delete them");
        assert_eq!(
            ["/n011", "/n110", "/n111"].map(|path| site.visit(path)),
            ["410", "410", "302 https://old.example/111"]
        );

        browser.types("Search", "");
        browser.presses("Filters");
        browser.types("Tag", "odd");
        browser.ticks("Select all");
        browser.presses("Select all that match");
        browser.presses("Find and replace");
        browser.types("Find in destinations", "old.");
        browser.types("Replace it with", "new.\n");
        assert_eq!(site.visit("/n119"), "302 https://old.example/119");
        browser.presses("Change 59 links");
        assert_eq!(
            ["/n118", "/n119"].map(|path| site.visit(path)),
            ["302 https://old.example/118", "302 https://new.example/119"]
        );

        browser.goes_to("Tags");
        browser.presses("Rename odd");
        browser.types("New name", "moved\n");
        browser.sees("59 links changed");
        assert_eq!(api.get("links/n119")["tags"], json!(["moved"]));
    });
}

#[test]
fn back_brings_the_search_the_rows_the_place_and_the_focus_back() {
    session(Manner::Desktop, "", |_, api, browser| {
        api.expect(200, "POST import", numbered_rows(120));
        browser.types("Search", "reise");
        browser.presses("Show more");
        assert_eq!(browser.script("document.activeElement.textContent"), "go.example/n069");
        browser.presses("go.example/n030");
        browser.sees("Clicks of all time\n30");
        browser.command("back", json!({}));
        browser.sees("The first 100 links");
        browser.settle();
        assert_eq!(browser.value_of("Search"), "reise");
        let focus = "[document.activeElement].map(it => [it.textContent, Math.abs(it.getBoundingClientRect().top - innerHeight / 2) < 50])[0]";
        assert_eq!(browser.script(focus), json!(["go.example/n030", true]));
    });
}

#[test]
fn a_qr_code_has_its_size_its_colours_and_its_name_and_decodes() {
    in_every_manner("", |site, api, browser| {
        api.alias(201, "spring");
        browser.open("link?code=spring");
        browser.presses("QR code");
        browser.chooses("Size", "At least 512 pixels");
        // The system's own dialog for colours is beyond ChromeDriver's reach.
        browser.script("document.querySelector('[name=color]').value = '#0b3a62'");
        for format in ["png", "svg"] {
            browser.presses(&format!("Download {}", format.to_uppercase()));
            site.write(format, browser.downloaded(&format!("qr-go.example-spring.{format}")));
        }
        let png = std::fs::read(site.path("png")).unwrap();
        assert!((512..560).contains(&u32::from_be_bytes(png[16..20].try_into().unwrap())));
        assert!(png.windows(6).any(|palette| palette == [255, 255, 255, 0x0b, 0x3a, 0x62]));
        assert!(std::fs::read_to_string(site.path("svg")).unwrap().contains("#0b3a62"));
        let run = |program, arguments: &[&str]| {
            Ran::of(Command::new(program).args(arguments).current_dir(site.path(""))).ok()
        };
        run("rsvg-convert", &["svg", "-o", "drawn"]);
        assert_eq!(
            run("zbarimg", &["--raw", "--quiet", "png", "drawn"]),
            ["https://go.example/spring"; 2].join("\n")
        );
    });
}
