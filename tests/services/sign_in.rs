//! Signing in with Chromium at npm's oidc-provider, and that provider's JWTs at the API.

use crate::{
    browser::{Browser, Manner},
    harness::{API, Api, KEY, Kind, Server, Site, eventually},
};
use serde_json::{Value, json};

/// Two issuers with one signing key, on another site than the dashboard's.
struct Providers {
    ours: String,
    other: String,
    _server: Server,
    _site: Site,
}

impl Providers {
    fn start(dashboard: &Site) -> Self {
        let site = Site::new();
        let [ours, other] = [9000, 9001].map(|port| format!("http://{}", site.address(port)));
        let callback = format!("http://{}/api/v1/session/callback", dashboard.address(API));
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/js/provider.js");
        let server = site.serve(&format!("node {script} {callback} {ours} {other}"), 9001);
        Self { ours, other, _server: server, _site: site }
    }

    fn flags(&self) -> String {
        format!(
            "--oidc-issuer {} --oidc-client-id carom --oidc-client-secret secret --rate-limit 0
             --oidc-group team-ann=editor:ann --oidc-group team-read-*=reader:*",
            self.ours
        )
    }
}

/// The API with the browser's session.
fn with_cookie(site: &Site, browser: &Browser) -> Api {
    let all = browser.devtools("Storage.getCookies", json!({}));
    let session =
        all["cookies"].as_array().unwrap().iter().find(|cookie| cookie["name"] == "carom_session");
    let cookie =
        format!("carom_session={}", session.map_or("", |it| it["value"].as_str().unwrap()));
    site.anonymous().with("Cookie", &cookie).with("X-Carom-Dashboard", "1")
}

fn sign_in(browser: &Browser, name: &str) {
    browser.devtools("Storage.clearCookies", json!({}));
    browser.command("url", json!({"url": "about:blank"}));
    browser.open("");
    browser.presses("Sign in with your organization");
    browser.types("Name", &format!("{name}\n"));
}

#[test]
fn a_person_signs_in_and_stays_so_across_a_restart_and_on_another_control() {
    let (site, elsewhere) = (Site::new(), Site::new());
    let providers = Providers::start(&site);
    let (database, _server) = site.database(Kind::Postgres, "pg", "");
    let flags = format!("{} --store {}", providers.flags(), database.url(&database.create()));
    let control = site.control(&flags);
    let _other = elsewhere.control(&flags);
    site.api().alias(201, "admins");
    let browser = Browser::new(&site, Manner::Desktop);
    sign_in(&browser, "ann");
    browser.types("Long URL", "https://example.org/by-ann\n");
    browser.sees("https://go.example/");
    let entry = site.api().get("audit")["entries"][0].take();
    assert_eq!(
        entry["person"],
        json!({"issuer": providers.ours, "subject": "ann", "name": "ann@example.org"})
    );

    drop(control);
    let _control = site.control(&flags);
    let sessions = [&site, &elsewhere].map(|site| with_cookie(site, &browser));
    for session in &sessions {
        assert_eq!(session.column("links", "owner"), json!(["ann"]));
        session.expect(403, "GET keys", "");
    }
    site.cli(&format!("people sign-out {}", entry["key_id"].as_str().unwrap())).ok();
    sessions[1].expect(401, "GET links", "");

    sign_in(&browser, "read-ann");
    browser.sees("by-ann");
    with_cookie(&site, &browser).alias(403, "no");
    sign_in(&browser, "stranger");
    browser.sees("stranger@example.org is in no group that has a role here");
}

#[test]
fn a_person_chooses_among_their_owners_and_goes_on_after_an_admin_has_signed_them_out() {
    for manner in Manner::ALL {
        let site = Site::new();
        let providers = Providers::start(&site);
        let (api, _servers) =
            site.both(&format!("{} --oidc-group team-bea=editor:bea", providers.flags()));
        let browser = Browser::new(&site, manner);
        sign_in(&browser, "ann+bea");
        browser.sees("There are no links yet");
        if manner == Manner::Phone {
            browser.presses("Menu");
        }
        browser.chooses("Owner", "bea");
        browser.open("new");
        browser.types("Alias", "hers");
        browser.types("Destination", "https://example.org/bea");

        let admin = Browser::new(&site, manner);
        crate::dashboard::sign_in(&admin, KEY);
        admin.goes_to("Keys and people");
        admin.presses("Sign out ann+bea@example.org");
        admin.presses("Sign them out");
        admin.sees("Nobody is signed in");

        browser.presses("Make the link");
        browser.presses("Sign in with your organization");
        browser.sees("what you typed earlier");
        browser.presses("Make the link");
        assert_eq!(site.visit("/hers"), "302 https://example.org/bea");
        assert_eq!(api.get("links/hers")["owner"], "bea");
    }
}

#[test]
fn an_answer_with_a_wrong_state_nonce_issuer_or_client_signs_nobody_in() {
    let site = Site::new();
    let providers = Providers::start(&site);
    let _control = site.control(&format!(
        "{} --dashboard-url http://{}",
        providers.flags(),
        site.address(API)
    ));
    let browser = Browser::new(&site, Manner::Desktop);
    // Begins a sign-in, and sends the browser to the provider with one part of the URL changed.
    let sign_in_with = |part: &str, changed: &str| {
        let begun = site.anonymous().send("GET session/start", "");
        let (name, value) =
            begun.header("set-cookie").unwrap().split(';').next().unwrap().split_once('=').unwrap();
        browser.devtools("Storage.clearCookies", json!({}));
        browser.devtools(
            "Network.setCookie",
            json!({"name": name, "value": value, "url": format!("http://{}/", site.address(API))}),
        );
        browser.command(
            "url",
            json!({"url": begun.header("location").unwrap().replacen(part, changed, 1)}),
        );
        browser.types("Name", "ann\n");
    };
    for (part, changed, refusal) in [
        ("&state=", "&state=x", "its state is not that of a sign-in"),
        ("&nonce=", "&nonce=x", "nonce mismatch"),
        (&providers.ours, &providers.other, "comes from another issuer"),
        ("client_id=carom", "client_id=other", "the provider has refused the code"),
    ] {
        sign_in_with(part, changed);
        browser.sees(refusal);
        with_cookie(&site, &browser).expect(401, "GET links", "");
    }
    sign_in_with("", "");
    browser.sees("There are no links yet");
}

fn token(issuer: &str, audience: &str, lifetime_s: u32) -> String {
    let resource = format!("urn:{audience}:{lifetime_s}");
    let form = [("grant_type", "client_credentials"), ("resource", &resource)];
    let request =
        ureq::post(issuer.replace("//", "//other:secret@") + "/token").config().proxy(None).build();
    let text = request.send_form(form).unwrap().body_mut().read_to_string().unwrap();
    serde_json::from_str::<Value>(&text).unwrap()["access_token"].as_str().unwrap().into()
}

#[test]
fn the_api_takes_the_providers_tokens_and_no_others() {
    let site = Site::new();
    let providers = Providers::start(&site);
    let _control = site.control(&providers.flags());
    let good = token(&providers.ours, "carom", 600);
    assert_eq!(site.bearing(&good).alias(201, "a")["owner"], "ann");
    assert_eq!(site.api().get("audit?code=a")["entries"][0]["person"]["subject"], "other");
    site.bearing(&good).expect(403, "POST session", "");

    site.cli("owners delete ann --yes").ok();
    site.bearing(&good).alias(403, "b");
    site.cli("owners create ann").ok();
    site.bearing(&good).alias(201, "b");

    let brief = token(&providers.ours, "carom", 1);
    eventually("the expiry", || site.bearing(&brief).send("GET links", "").status == 401);
    let (signed, _) = good.rsplit_once('.').unwrap();
    for (token, refusal) in [
        (token(&providers.other, "carom", 600), "Invalid issuer"),
        (token(&providers.ours, "elsewhere", 600), "Invalid audiences"),
        (format!("{signed}.{}", brief.rsplit_once('.').unwrap().1), "its signature does not hold"),
        (brief, "Expired"),
    ] {
        let detail = site.bearing(&token).expect(401, "GET links", "")["detail"].to_string();
        assert!(detail.contains(refusal), "{detail}");
    }
}
