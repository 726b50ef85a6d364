//! Import, sync and export.

use super::{MARKUP, in_every_manner};
use crate::browser::today;
use serde_json::json;

#[test]
fn a_file_is_previewed_mended_imported_and_exported() {
    in_every_manner("", |site, api, browser| {
        api.alias(201, "taken");
        let refused: String = (0..230).map(|at| format!("/bad{at},,,\n")).collect();
        let rows = |last: &str| {
            format!(
                "Old page,url,Remark,title\n/blog/*,https://example.org/b,,\n/taken,https://example.org/new,,=1+{MARKUP}\n{last}"
            )
        };
        site.write("old.csv", rows(&refused));
        browser.goes_to("Import");
        browser.picks_file("Link file", site.path("old.csv"));
        browser.presses("How it is read");
        browser.types("Old path or code", "Old page\n");
        for shown in [
            "It is read as: CSV",
            "not read",
            "https://example.org/b",
            "literally",
            "choose to replace",
            "The first 50 of 231",
        ] {
            browser.sees(shown);
        }
        browser.does_not_see("--");
        browser.presses("Download all refusals");
        assert_eq!(
            browser.downloaded("refused-rows.csv").iter().filter(|byte| **byte == b'\n').count(),
            232
        );

        browser.chooses("Where a code has a link already", "Replace the existing link");
        browser.does_not_see("Import now");
        browser.chooses("Matching", "Patterns with * and :name");
        site.write("old.csv", rows("/mended,https://example.org/m,,\n"));
        browser.presses("Preview");
        assert!(browser.error_beside("Link file").contains("Choose it again"));
        browser.picks_file("Link file", site.path("old.csv"));
        browser.presses("Preview");
        assert_eq!(site.visit("/mended"), "404");
        browser.presses("Import now");
        browser.sees("Imported");
        assert_eq!(
            ["/mended", "/taken", "/blog/x"].map(|path| site.visit(path)),
            ["m", "new", "b"].map(|end| format!("301 https://example.org/{end}"))
        );

        let secret = json!({"long_url": "https://example.org/s", "custom_alias": "taken2", "password": "sesame-street"});
        api.expect(201, "POST links", secret);
        browser.open("?q=taken");
        browser.presses("Export them");
        browser.presses("Download");
        browser.sees("The file lacks 1 link");
        browser.sees("/taken2: it has a password");
        let today = today();
        let file = String::from_utf8(browser.downloaded(&format!("links-{today}.csv"))).unwrap();
        assert!(file.lines().count() == 2 && file.contains(&format!("'=1+{MARKUP}")), "{file}");
    });
}

#[test]
fn a_set_is_synced_and_rolled_back_and_a_backup_restored() {
    in_every_manner("", |site, api, browser| {
        api.expect(200, "PUT sets/site", "a\thttps://example.org/1\n");
        browser.goes_to("Export");
        browser.presses("Download a backup");
        let today = today();
        site.write("backup", browser.downloaded(&format!("carom-{today}.backup")));

        site.write("site.tsv", "code\turl\texpires\na\thttps://example.org/2\t03/04/2099\n");
        browser.goes_to("Syncs");
        browser.presses("How it is read");
        browser.chooses("Date order", "Day first");
        browser.picks_file("Link file", site.path("site.tsv"));
        browser.types("The set's name", "site\n");
        browser.presses("Sync now");
        assert_eq!(site.visit("/a"), "302 https://example.org/2");
        assert!(api.get("links/a")["expires_at"].as_str().unwrap().starts_with("2099-04-0"));
        browser.presses("Roll back site");
        browser.presses("Go back");
        assert_eq!(site.visit("/a"), "302 https://example.org/1");

        api.expect(200, "PATCH links/a", json!({"is_disabled": true}));
        browser.goes_to("Export");
        browser.presses("Restore one");
        browser.picks_file("Backup", site.path("backup"));
        browser.presses("Replace everything");
        browser.sees("The store is as it was");
        crate::harness::eventually("the restore", || {
            site.visit("/a") == "302 https://example.org/1"
        });
    });
}
