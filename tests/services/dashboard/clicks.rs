//! Reading clicks.

use super::{MARKUP, in_every_manner, made_up_clicks};
use crate::browser::today;
use carom_table::clicks::ClickedKey;
use serde_json::{Value, json};

/// As Chromium writes it in English.
fn grouped(count: &Value) -> String {
    match count.as_u64().unwrap() {
        count @ ..1000 => count.to_string(),
        count => format!("{},{:03}", count / 1000, count % 1000),
    }
}

#[test]
fn an_overview_is_narrowed_read_and_downloaded() {
    in_every_manner("", |site, api, browser| {
        let rows = "code,url,tags,created\na,https://example.org/,launch,2020-01-01\nb,https://example.org/,,2020-01-01\n";
        api.expect(200, "POST import", rows);
        site.ship(&made_up_clicks(vec![b"a".into(), b"b".into()], &format!("=1+{MARKUP}")));
        let today = today();
        let [first, last] = [9, 3].map(|days| today - jiff::Span::new().days(days));
        let clicks = |filter: &str| {
            api.get(&format!("overview?from={first}&to={last}&tz=Asia/Kolkata&{filter}"))
        };

        browser.goes_to("Overview");
        browser.types("Tag", "launch");
        browser.chooses("Period", "Choose the days");
        browser.types("First day", &first.strftime("%m%d%Y").to_string());
        browser.types("Last day", &last.strftime("%m%d%Y").to_string());
        browser.sees(&format!("Clicks\n{}\n", grouped(&clicks("tag=launch")["clicks"])));
        browser.sees("▲");
        browser.presses("Germany");
        let german = clicks("tag=launch&country=DE");
        browser.sees(&format!("Clicks\n{}\n", grouped(&german["clicks"])));
        browser.sees("Köln");
        browser.does_not_see("Chicago");
        let read = browser.reads_first_bar();
        assert!(
            read.starts_with(&format!(
                "{}: {} clicks, against",
                first.strftime("%b %-d, %Y"),
                german["series"][0]["clicks"]
            )),
            "{read}"
        );

        browser.presses("Download CSV");
        let file =
            String::from_utf8(browser.downloaded(&format!("clicks-launch-DE-{first}-{last}.csv")))
                .unwrap();
        assert!(file.contains(&format!("\"city\",\"Köln\",{}\r\n", german["clicks"])), "{file}");
        assert!(file.contains(&format!("\"referrer\",\"'=1+{MARKUP}\",")), "{file}");
        browser.presses("Stop filtering by Germany");
        browser.sees("Chicago");

        browser.presses("Redirect go.example/sprnig");
        browser.types("Destination", "example.org/spring\n");
        browser.sees("has a link now");
        assert_eq!(site.visit("go.example/sprnig"), "302 https://example.org/spring");
    });
}

#[test]
fn a_links_page_has_its_variants_side_by_side_and_a_year_of_bars() {
    in_every_manner("", |site, api, browser| {
        let split = json!([{"name": "red", "long_url": "https://example.org/r", "weight": 3}, {"name": "blue", "long_url": "https://example.org/b", "weight": 1}]);
        let link = json!({"short_code": "ab", "long_url": "https://example.org/", "routes": [{"split": split}], "created_at": "2020-01-01"});
        api.expect(200, "POST import", link);
        let key = |variant: &str| {
            let mut bytes = Vec::new();
            ClickedKey { key: b"ab", route: b"1", variant: variant.as_bytes() }.encode(&mut bytes);
            bytes
        };
        site.ship(&made_up_clicks(vec![key("red"), key("blue")], "mail.example"));
        browser.open("link?code=ab");
        browser.chooses("Period", "Last year");
        assert!(
            browser
                .script("document.querySelector('.bars').getBoundingClientRect().height")
                .as_f64()
                > Some(50.0)
        );
        let counts = api.get("links/ab/analytics")["variant_distribution"].take();
        let row = browser
            .script("[...document.querySelector('tbody tr').cells].map(cell => cell.textContent)");
        assert_eq!(
            row,
            json!(["1/red", "https://example.org/r", grouped(&counts["1/red"]), "75%", "75%"])
        );
        browser.presses("1/blue");
        browser.sees(&format!("Clicks\n{}\n", grouped(&counts["1/blue"])));
        browser.presses("Visits");
        browser.sees("Köln, Germany");
        browser.presses("History");
        browser.sees("import");
    });
}
