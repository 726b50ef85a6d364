//! Signed URLs, and the keys of the links that they lie under.

use crate::harness::{API, Api, Site, eventually};
use rustix::process::Signal;
use serde_json::json;

const PAGE: &str = "https://example.org/page?a=1#top";

fn path_of(url: &str) -> String {
    format!("/{}", url.splitn(4, '/').last().unwrap())
}

fn sign(site: &Site, flags: &str) -> String {
    path_of(&site.cli(&format!("sign {PAGE} {flags}")).ok())
}

fn states(api: &Api) -> serde_json::Value {
    api.column("links/mail/signing-keys", "state")
}

#[test]
fn a_signed_url_is_answered_and_counted_with_nothing_stored_for_it() {
    let site = Site::new();
    let (api, [control, engine]) = site.both("");
    let signed = site.cli(&format!("sign {PAGE} --json")).json();
    let path = path_of(signed["short_url"].as_str().unwrap());
    let commits = site.metric(API, "carom_feed_sequence");
    let other = path_of(&site.cli("sign https://example.org/other --expires 7d").ok());
    assert_eq!(site.metric(API, "carom_feed_sequence"), commits);
    assert_eq!(site.visit(&other), "302 https://example.org/other");
    assert_eq!(site.visit(&format!("{path}?fbclid=1")), format!("302 {PAGE}"));
    assert!(site.ask(&format!("GET {path}+"), "", "").body.contains("example.org/page"));
    assert_eq!(api.expect(200, "POST explain", json!({"url": path}))["location"], PAGE);

    site.click(&format!("go.example{path}"), "");
    site.click(&format!("go.example{other}"), "");
    let link = format!("links/{}", signed["short_code"].as_str().unwrap());
    eventually("the clicks", || api.get(&link)["total_clicks"] == 2);

    // From the journal with control away, and then from a new snapshot.
    drop((control, engine));
    let engine = site.follower("");
    assert_eq!(site.visit(&path), format!("302 {PAGE}"));
    drop(engine);
    let _servers = (site.control(""), site.follower("--data new --memory 64M"));
    assert_eq!(site.visit(&path), format!("302 {PAGE}"));
}

#[test]
fn an_altered_url_is_caught_by_no_rule_fallback_or_link() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    let path = sign(&site, "--expires 2099-01-01");
    site.write("rows", format!("{path}\thttps://example.org/stolen\n"));
    site.cli("import rows").ok();
    assert_eq!(site.visit(&path), format!("302 {PAGE}"));
    site.cli(&format!("links forget {path}")).ok();

    let mut visitor = site.visitor();
    let altered = |at: usize| {
        let other = if path.as_bytes()[at] == b'1' { "2" } else { "1" };
        [&path[..at], other, &path[at + 1..]].concat()
    };
    for at in 1..path.len() {
        assert_eq!(visitor.get(&altered(at)).status, 404, "{}", altered(at));
    }
    let rule = json!({"long_url": "https://example.org/all", "custom_alias": "*", "pattern": true});
    api.expect(201, "POST links", rule);
    let fields = path.rfind('/').unwrap() + 1;
    for at in (fields..path.len()).filter(|&at| path.as_bytes()[at] != b'.') {
        assert_eq!(visitor.get(&altered(at)).status, 404, "{}", altered(at));
    }
}

#[test]
fn explain_says_what_would_answer_a_signed_url_without_its_link() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    let path = sign(&site, "");
    let explain = || site.cli(&format!("explain {path} --json")).json();
    assert_eq!(explain()["location"], PAGE);
    assert_eq!(explain()["second"], json!(null));

    let rule = json!({"long_url": "https://example.org/all", "custom_alias": "*", "pattern": true});
    api.expect(201, "POST links", rule);
    assert_eq!(explain()["second"]["location"], "https://example.org/all");
}

#[test]
fn a_link_with_keys_takes_no_path_from_another_owner() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    let ann = site.customer("ann");
    ann.alias(201, "docs");
    ann.expect(201, "POST links/docs/signing-keys", "{}");
    api.expect(
        201,
        "POST links",
        json!({"long_url": PAGE, "custom_alias": "docs/*", "pattern": true}),
    );
    for start in ["v1.", "1.2.", "v1.2.3."] {
        assert_eq!(site.visit(&format!("/docs/{start}{}", "x".repeat(43))), format!("302 {PAGE}"));
    }
}

#[test]
fn a_sync_keeps_a_links_keys_and_can_retire_its_signed_urls() {
    let site = Site::new();
    let _servers = site.both("");
    site.write("map", "mail\thttps://example.org/\nother\thttps://example.org/\n");
    site.cli("sync map --set site").ok();
    site.cli("signing-keys add mail").ok();
    let path = sign(&site, "--link http://go.example/mail");
    site.write("map", "other\thttps://example.org/\n");
    site.cli("sync map --set site --dry-run").fails(1, "has signing keys");
    site.cli("sync map --set site").fails(1, "has signing keys");
    assert_eq!(site.visit(&path), format!("302 {PAGE}"));

    site.write("map", "mail\t-\t410\nother\thttps://example.org/\n");
    site.cli("sync map --set site").ok();
    assert_eq!(site.visit(&path), "410");
    site.cli(&format!("sign {PAGE} --link mail")).fails(1, "does not redirect");
    site.cli("sync --set site --rollback").ok();
    assert_eq!(site.visit(&path), format!("302 {PAGE}"));

    site.cli("signing-keys remove mail 1").ok();
    assert_eq!(site.cli("signing-keys add mail --json").json()["number"], 2);
}

#[test]
fn links_with_keys_count_as_rules_and_an_owner_made_anew_can_sign() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    let signing = json!({"long_url": PAGE});
    let ann = site.customer("ann");
    api.expect(200, "PATCH owners/ann", json!({"max_rules": 1}));
    let first = ann.expect(200, "POST sign", signing.clone());
    ann.alias(201, "mail");
    ann.expect(403, "POST links/mail/signing-keys", "{}");

    site.cli("owners delete ann --yes").ok();
    let second = site.customer("ann").expect(200, "POST sign", signing);
    let answers = [first, second].map(|it| site.visit(&path_of(it["short_url"].as_str().unwrap())));
    assert_eq!(answers, ["404".into(), format!("302 {PAGE}")]);
}

#[test]
fn it_follows_its_expiry_its_link_and_takedowns() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    let brief = sign(&site, "--expires 1s");
    eventually("the expiry", || site.visit(&brief) == "410");

    api.alias(201, "mail");
    site.cli(&format!("sign {PAGE} --link mail")).fails(1, "has no signing key");
    site.cli("signing-keys add mail").ok();
    let path = sign(&site, "--link mail");
    for (command, answer) in [
        ("links edit mail --status 307", format!("307 {PAGE}")),
        ("links disable mail", "410".into()),
        ("links block mail", "451".into()),
        ("links enable mail", format!("307 {PAGE}")),
        ("abuse takedown example.org", "451".into()),
        ("abuse lift example.org", format!("307 {PAGE}")),
    ] {
        site.cli(command).ok();
        assert_eq!(site.visit(&path), answer, "{command}");
    }
    site.cli("links edit mail --confirm").fails(1, "signing keys");
    site.write("rows", "mail\thttps://example.org/replaced\n");
    site.cli("import rows --on-conflict replace").ok();
    assert_eq!(site.visit(&path), format!("302 {PAGE}"));

    site.cli("links delete mail").ok();
    api.alias(201, "mail");
    assert_eq!(site.visit(&path), "404");
}

#[test]
fn a_new_key_signs_only_once_every_engine_has_it_and_the_old_one_holds_until_it_is_removed() {
    let site = Site::new();
    let _control = site.control("--engine-wait-ms 1000");
    let api = site.api();
    let engine = site.follower("");
    api.alias(201, "mail");
    site.cli("signing-keys add mail").ok();
    eventually("the first key", || states(&api) == json!(["signing"]));
    let old = sign(&site, "--link mail");

    engine.signal(Signal::STOP);
    let added = site.cli("signing-keys add mail --delay 0 --json").json();
    assert!(added["state"] == "pending" && added["awaited_engine"].is_string(), "{added}");
    assert_eq!(sign(&site, "--link mail"), old);
    engine.signal(Signal::CONT);
    eventually("the second key", || states(&api) == json!(["accepted", "signing"]));
    let new = sign(&site, "--link mail");
    assert!(new.starts_with("/mail/2."), "{new}");

    site.cli("signing-keys add mail").ok();
    assert_eq!(states(&api), json!(["accepted", "signing", "pending"]));
    assert_eq!([&old, &new].map(|path| site.visitor().get(path).status), [302, 302]);
    assert_eq!(site.cli("signing-keys remove mail 1").stderr, "");
    eventually("the removal", || site.visit(&old) == "404");
    assert_eq!(site.visit(&new), format!("302 {PAGE}"));
    site.cli("signing-keys remove mail 2").warns("nothing can be signed");
}

#[test]
fn only_admins_and_a_domains_owner_get_a_secret_and_nothing_shows_it_again() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    let ann = site.customer("ann");
    ann.alias(201, "shared");
    assert!(ann.expect(201, "POST links/shared/signing-keys", "{}")["secret"].is_null());
    for refused in ["http://10.0.0.1/", "https://go.example/loop", "mailto:a@example.org"] {
        ann.expect(422, "POST sign", json!({"long_url": refused, "short_code": "shared"}));
    }

    ann.alias_on(201, "ann.example", "mail");
    let key = ann.expect(201, "POST links/mail/signing-keys?domain=ann.example", "{}");
    let secret = key["secret"].as_str().unwrap();
    for route in [
        "links",
        "links/mail/signing-keys?domain=ann.example",
        "export?format=jsonl",
        "data?owner_id=ann",
        "events",
        "audit",
    ] {
        let answer = api.send(&format!("GET {route}"), "");
        assert!(answer.status == 200 && !answer.body.contains(secret), "{route}: {answer:?}");
    }
    let asked = json!({"long_url": PAGE, "short_code": "mail", "domain": "ann.example"});
    let path = path_of(ann.expect(200, "POST sign", asked)["short_url"].as_str().unwrap());
    assert_eq!(site.visit(&format!("ann.example{path}")), format!("302 {PAGE}"));
    assert_eq!(site.visit(&format!("go.example{path}")), "404");
    api.expect(409, "PATCH domains/ann.example", json!({"owner": null}));

    site.cli("backup saved").ok();
    site.cli("owners delete ann --yes").ok();
    assert_eq!(site.visit(&format!("ann.example{path}")), "404");
    site.cli("backup erased").ok();
    let holds_secret =
        |name| String::from_utf8_lossy(&std::fs::read(site.path(name)).unwrap()).contains(secret);
    assert_eq!(["saved", "erased"].map(holds_secret), [true, false]);
    site.cli("restore saved").ok();
    eventually("the restore", || site.visit(&format!("ann.example{path}")).starts_with("302"));
}
