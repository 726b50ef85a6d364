//! `carom sync`: a named set of links equals its files.

use crate::harness::{Done, KEY, Site, eventually};
use serde_json::json;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

fn rows(count: usize, place: &str) -> String {
    (0..count).map(|number| format!("/page{number}\t/{place}/{number}\n")).collect()
}

#[test]
fn a_sync_prints_its_rows_touches_nothing_else_and_can_be_taken_back() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    api.alias(201, "byhand");
    site.write("map", "/a /1\n/b /2\n/docs/old /3\n/docs/* /all/:splat\n");
    assert!(site.cli("sync map --set site").ok().contains("+ a → 301 /1  (map, line 1)"));
    site.write("map", "/b /two\n/c /4\n/docs/* /all/:splat\n");
    let answers = || ["/a", "/b", "/c", "/docs/old"].map(|target| site.visit(target));
    let first = answers();
    let preview = site.cli("sync map --set site --dry-run").ok();
    for line in [
        "~ b → 301 /two  (map, line 1)\n    long_url: /2 → /two",
        "+ c",
        "- a",
        "1 added, 1 changed, 2 removed",
    ] {
        assert!(preview.contains(line), "{line} in {preview}");
    }
    assert_eq!(answers(), first);

    assert_eq!(site.cli("sync map --set site --json").json()["version"], 2);
    assert_eq!(answers(), ["404", "301 /two", "301 /4", "301 /all/old"]);
    assert!(site.cli("sync map --set site").ok().contains("version 2, and nothing changed"));
    site.user("other", "editor").alias(409, "a");
    site.cli("sync --set site --rollback").ok();
    assert_eq!(answers(), first);
    assert!(site.visit("/byhand").starts_with("302"));
    site.cli("sync --set site --rollback").fails(1, "no earlier version");
    assert_eq!(site.cli("sync --list --json").json()["sets"][0]["versions"][0]["links"], 4);
}

#[test]
fn explain_knows_where_a_synced_link_stands_today() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    let place = |path: &str| {
        let found = site.cli(&format!("explain {path} --json")).json();
        json!([found["matched"]["file"], found["matched"]["line"]])
    };
    site.write("map", "/a /1\n/docs/* /all/:splat\n");
    site.write("rows.csv", "source,destination,ignore_case\n/B,/2,true\n");
    site.cli("sync map rows.csv --set site").ok();
    assert_eq!(["/a", "/docs/x"].map(place), [json!(["map", 1]), json!(["map", 2])]);
    assert_eq!(place("/b"), json!(["rows.csv", 2]));

    site.write("map", "# moved\n/a /1\n/docs/* /all/:splat\n");
    assert!(site.cli("sync map rows.csv --set site").ok().contains("version 1, and nothing"));
    assert_eq!(place("/a"), json!(["map", 2]));
    site.write("map", "/docs/* /all/:splat\n\n\n/a /other\n");
    site.cli("sync map rows.csv --set site").ok();
    assert_eq!(place("/a"), json!(["map", 4]));
    site.cli("sync --set site --rollback").ok();
    assert_eq!(place("/a"), json!(["map", 2]));

    api.alias(201, "byhand");
    api.expect(200, "PUT sets/direct", rows(2, "new"));
    assert_eq!(["/byhand", "/page1"].map(place), [json!([null, null]), json!([null, 2])]);
}

#[test]
fn a_sync_that_looks_like_a_mistake_changes_nothing() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    api.alias(201, "byhand");
    site.write("all", rows(20, "new"));
    site.cli("sync all --set site").ok();
    for (content, why) in [
        (String::new(), "--allow-removal"),
        (rows(10, "newer"), "remove 10 of the set's 20"),
        (rows(20, "newer") + "/bad\tjavascript:x\n", "line 21"),
        (rows(20, "newer") + "byhand\t/mine\n", "in no set"),
    ] {
        site.write("mistake", content);
        site.cli("sync mistake --set site").fails(1, why);
        assert_eq!(["/page0", "/page19"].map(|it| site.visit(it)), ["301 /new/0", "301 /new/19"]);
    }
    site.cli("sync all --set other").fails(1, "in the set site");
    let refused = site.user("user", "editor").expect(200, "PUT sets/site", rows(1, "theirs"));
    assert!(refused["held_back"].is_string());
    site.cli("sync mistake --set site --adopt").ok();
    assert_eq!(site.visit("/byhand"), "302 /mine");
    site.write("empty", "");
    site.cli("sync empty --set site --allow-removal").ok();
    assert_eq!(site.visit("/page0"), "404");
}

#[test]
fn visitors_never_see_half_of_a_sync() {
    const ROWS: usize = 1500;
    let site = Site::new();
    let _servers = site.both("");
    let deploy = |version: usize| {
        site.write(
            "map",
            rows(ROWS, &version.to_string()) + &format!("/rule/*\t/{version}/:splat\n"),
        );
        assert_eq!(site.cli("sync map --set site --json").json()["is_atomic"], true);
    };
    deploy(0);
    let is_over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let _ending = Done(&is_over);
        scope.spawn(|| {
            let mut visitor = site.visitor();
            let mut latest = 0;
            for target in ["/page0", "/rule/x", "/page999", "/page1499"]
                .iter()
                .cycle()
                .take_while(|_| !is_over.load(Relaxed))
            {
                let version: usize =
                    visitor.get(target).brief().split('/').nth(1).unwrap().parse().unwrap();
                assert!(version >= latest, "{target} has {version} after another had {latest}");
                latest = version;
            }
        });
        for version in 1..=4 {
            deploy(version);
        }
    });
}

#[test]
fn a_large_sync_goes_in_parts_and_a_ruleset_loses_its_old_rules() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    site.write("map", rows(2500, "new"));
    site.write(
        ".htaccess",
        "RewriteEngine On\nRewriteRule ^x/(.*) /first/$1 [R,L]\nRewriteRule ^x /second [R,L]\n",
    );
    assert_eq!(site.cli("sync map .htaccess --set site --json").json()["is_atomic"], false);
    site.write(".htaccess", "RewriteEngine On\nRewriteRule ^x /second [R,L]\n");
    let synced = site.cli("sync map .htaccess --set site --json").json();
    assert_eq!(["removed", "moved", "changed"].map(|name| &synced[name]), [1, 1, 0]);
    assert_eq!(["/x/a", "/page2499"].map(|it| site.visit(it)), ["302 /second", "301 /new/2499"]);

    api.expect(200, "DELETE data?code=page7", "");
    site.cli("sync --set site --rollback").ok();
    assert_eq!(["/x/a", "/page7"].map(|it| site.visit(it)), ["302 /first/a", "410"]);
    assert_eq!(api.get("links/page8")["set"], json!("site"));
}

#[test]
fn an_equal_link_joins_a_set_only_by_adoption() {
    let site = Site::new();
    let _servers = site.both("");
    site.write("two", rows(2, "new"));
    site.write("one", rows(1, "new"));
    site.cli("import two").ok();
    assert!(site.cli("sync two --set site").ok().contains("2 rows were there already"));
    site.cli("sync one --set site").ok();
    assert_eq!(site.visit("/page1"), "301 /new/1");
    assert!(site.cli("sync two --set site --adopt").ok().contains("2 changed"));
    site.cli("sync one --set site").ok();
    assert_eq!(site.visit("/page1"), "404");
}

#[test]
fn sets_keep_to_their_own_rules_and_their_owners_links() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    site.write(".htaccess", "RewriteEngine On\nRewriteRule ^x /a [R,L]\nRewriteRule ^y /b [R,L]\nRewriteRule ^z /c [R,L]\nRewriteRule ^two$ /2 [R=301,L]\n");
    site.cli("sync .htaccess --set two").ok();
    site.write(
        ".htaccess",
        "RewriteEngine On\nRewriteRule ^one$ /1 [R=301,L]\nRewriteRule . - [L]\n",
    );
    site.cli("sync .htaccess --set one").ok();
    assert_eq!(["/one", "/two"].map(|it| site.visit(it)), ["301 /1", "301 /2"]);
    assert!(site.cli("import .htaccess").ok().starts_with("nothing changed"));

    let user = site.user("user", "editor");
    user.alias(201, "theirs");
    user.expect(204, "DELETE links/theirs", "");
    site.write("rows", "theirs\t/mine\n");
    site.cli("sync rows --set rows --adopt").fails(1, "another owner's");

    site.write("rows", rows(2, "new"));
    site.cli("sync rows --set rows").ok();
    api.expect(200, "PUT links/page0/status", json!({"status": "blocked"}));
    site.write("rows", rows(2, "newer"));
    site.cli("sync rows --set rows").ok();
    assert_eq!(["/page0", "/page1"].map(|it| site.visit(it)), ["451", "301 /newer/1"]);

    site.write("rows", "/page1\t/newer/1\n");
    site.cli("sync rows --set rows").ok();
    api.expect(200, "PUT links/page0/status", json!({"status": "active"}));
    site.cli("sync rows --set rows").ok();
    assert_eq!(site.visit("/page0"), "404");
}

#[test]
fn a_rollback_gives_a_used_link_no_new_clicks() {
    let site = Site::new();
    let _servers = site.both("");
    site.write("rows", r#"{"code": "once", "long_url": "https://e.org/", "max_clicks": 1}"#);
    site.cli("sync rows --set site").ok();
    let visit = || site.ask("POST /once", "User-Agent: Mozilla/5.0\r\n", "").status;
    assert_eq!(visit(), 303);
    site.write("rows", rows(1, "new"));
    site.cli("sync rows --set site").ok();
    site.cli("sync --set site --rollback").ok();
    assert_eq!(site.cli("links get once --json").json()["spent_clicks"], 1);
}

#[test]
fn a_sync_whose_caller_has_gone_ends_before_the_next_begins() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    site.write("many", rows(6000, "new"));
    let mut caller =
        site.command("sync many --set site").env("CAROM_API_KEY", KEY).spawn().unwrap();
    eventually("the first slice", || api.get("links?limit=1")["links"][0].is_object());
    caller.kill().unwrap();
    caller.wait().unwrap();
    site.write("one", "/only\t/1\n");
    site.cli("sync one --set site --allow-removal").ok();
    assert_eq!(api.get("links")["links"].as_array().unwrap().len(), 1);
}
