//! Every page, with no data and with long names full of markup: it fits, axe-core finds no serious
//! violation, and the markup stays text. The screenshots are left in `target/tmp/screenshots`.

use super::{MARKUP, made_up_clicks, session};
use crate::{
    browser::{Browser, ESCAPE, Manner},
    harness::{Api, Site},
};
use serde_json::json;

/// Those up to `api` could be bookmarked in the first release.
const PAGES: [&str; 19] = [
    "",
    "import",
    "domains",
    "abuse",
    "keys",
    "engines",
    "api",
    "new",
    "new?kind=regex",
    "overview",
    "rules",
    "tags",
    "domain?name=*",
    "syncs",
    "export",
    "webhooks",
    "owners",
    "audit",
    "nonsense",
];

fn judge(browser: &Browser, name: &str) {
    if browser.script("'axe' in window") == false {
        let axe = concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/js/node_modules/axe-core/axe.min.js");
        browser.script(&format!(
            "(() => {{{}\n}})()",
            std::fs::read_to_string(axe).expect(".ci/js/check installs it")
        ));
    }
    let serious = "axe.run({resultTypes: ['violations']}).then(({violations}) => violations
        .filter(it => ['serious', 'critical'].includes(it.impact)).map(it => [it.id, it.nodes[0].html, it.nodes[0].failureSummary]))";
    for (width, scheme) in [(375, "dark"), (1280, "light")] {
        browser.resize(width, 800);
        browser.devtools(
            "Emulation.setEmulatedMedia",
            json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
        );
        browser.settle();
        browser.shoot(&format!(
            "{}-{scheme}",
            name.replace(|char: char| !char.is_alphanumeric(), "-")
        ));
        assert_eq!(browser.script(serious), json!([]), "{name}, {scheme}");
        let is_too_wide = "[document.documentElement, ...document.querySelectorAll('dialog, .card')].some(it => it.scrollWidth > it.clientWidth)";
        assert_eq!(browser.script(is_too_wide), false, "{name} at {width} px");
    }
    assert_eq!(
        browser.script("document.querySelectorAll('main img, dialog img').length"),
        0,
        "{name}"
    );
    browser.does_not_see("Try again\n");
}

#[test]
fn with_no_data() {
    session(Manner::Desktop, "", |_, api, browser| {
        for page in PAGES {
            browser.open(page);
            judge(browser, &format!("empty {page}"));
        }
        api.alias(201, "a");
        for tab in ["clicks", "settings", "visits"] {
            browser.open(&format!("link?code=a&tab={tab}"));
            judge(browser, &format!("empty link {tab}"));
        }
        browser.presses("Sign out");
        browser.sees("API key");
        judge(browser, "sign in");
        browser.command("url", json!({"url": format!("{}/report", browser.origin)}));
        judge(browser, "report");
    });
}

/// Gives the pages of some of the things that it makes.
fn furnish(site: &Site, api: &Api) -> Vec<String> {
    let long = format!("{MARKUP}{}", "W".repeat(70));
    let host = format!("{}.{}.example", "w".repeat(60), "m".repeat(40));
    let url = format!("https://{}.example.org/{MARKUP}?{}", "w".repeat(60), "m".repeat(150));
    let code = "W".repeat(50);
    let key = api.expect(
        201,
        "POST keys",
        json!({"name": long, "role": "editor", "expires_at": "2099-01-01T00:00:00Z"}),
    );
    api.expect(
        200,
        &format!("PATCH domains/{host}"),
        json!({"owner": key["owner"], "unknown_page": MARKUP, "root_url": url}),
    );
    let routes = json!([
        {"name": "apps", "when": {"device": ["ios"], "header": {"x-a": {"regex": "^b"}}, "from": "2020-01-01T00:00:00Z"}, "long_url": url},
        {"split": [{"long_url": url, "weight": 7}, {"long_url": "https://example.org/b", "weight": 3}]},
    ]);
    let links = [
        json!({"short_code": "spring", "long_url": "https://example.org/2031/spring?utm_source=newsletter", "title": "Spring launch", "tags": ["launch"]}),
        json!({"short_code": code, "long_url": url, "title": long, "tags": [long, "launch"], "routes": routes, "max_clicks": 5}),
        json!({"short_code": "short", "domain": host, "long_url": url, "state": "disabled"}),
        json!({"short_code": format!("^/{code}/(.*)$"), "regex": true, "long_url": "https://example.org/$1"}),
    ];
    for mut link in links {
        link["created_at"] = "2020-01-01".into();
        assert_eq!(api.expect(200, "POST import", link)["refused"], json!([]));
    }
    site.ship(&made_up_clicks(vec![b"spring".into(), code.clone().into()], &long));
    site.anonymous().expect(202, "POST reports", json!({"url": code, "reason": long}));
    api.expect(204, &format!("PUT takedowns/a{}", &host[1..]), json!({"reason": long}));
    let webhook = api.expect(
        201,
        "POST webhooks",
        json!({"url": format!("http://{}/{code}{code}", site.address(9))}),
    );
    for version in 0..2 {
        api.expect(
            200,
            &format!("PUT sets/{code}"),
            format!("synced\thttps://example.org/{version}\n"),
        );
    }
    let mut pages = vec![
        "link?code=spring".into(),
        format!("domain?name={host}"),
        format!("webhook?id={}", webhook["id"].as_str().unwrap()),
        "?selected=code%3Dspring&status=active".into(),
    ];
    pages.extend(
        ["clicks", "settings", "visits", "history"]
            .map(|tab| format!("link?code={code}&tab={tab}")),
    );
    pages
}

#[test]
fn with_long_names_and_markup() {
    session(Manner::Desktop, "", |site, api, browser| {
        let own = furnish(site, api);
        browser.goes_to("Links");
        let mut with_markup = Vec::new();
        for (at, page) in PAGES.into_iter().chain(own.iter().map(String::as_str)).enumerate() {
            browser.open(page);
            judge(browser, &format!("full {at} {page:.20}"));
            if browser.text().contains(MARKUP) {
                with_markup.push(page);
            }
        }
        assert!(
            ["", "abuse", "keys", "overview", "tags", "owners"]
                .iter()
                .all(|page| with_markup.contains(page)),
            "{with_markup:?}"
        );

        site.write(
            "rows.csv",
            format!("code,url,{MARKUP}\nnew,https://example.org/{MARKUP},\nbad,{MARKUP},\n"),
        );
        browser.open("import");
        browser.picks_file("Link file", site.path("rows.csv"));
        browser.presses("Preview");
        judge(browser, "full preview");
        for (page, control) in [
            ("link?code=spring", "QR code"),
            ("link?code=spring", "Delete"),
            ("?selected=all", "Disable"),
        ] {
            browser.open(page);
            browser.presses(control);
            judge(browser, &format!("full dialog {control}"));
            browser.keys(ESCAPE);
        }
        browser.open("api");
        browser.presses("POST /api/v1/links Create a link editor");
        for shown in ["curl -X POST", "list of Route", "A value is refused"] {
            browser.sees(shown);
        }
        judge(browser, "full operation");
    });
}
