//! The dashboard's sessions, and calls from other origins.

use crate::harness::Site;

#[test]
fn a_session_outlives_a_restart_and_ends_with_its_key() {
    let site = Site::new();
    let control = site.control("");
    let key = site.cli("keys create ann --json").json();
    let sign_in = || {
        let answer = site.bearing(key["key"].as_str().unwrap()).send("POST session", "");
        let cookie = answer.header("set-cookie").unwrap().split(';').next().unwrap();
        site.anonymous().with("Cookie", cookie).with("X-Carom-Dashboard", "1")
    };
    let (one, other) = (sign_in(), sign_in());
    drop(control);
    let _control = site.control("");
    assert_eq!(one.alias(201, "a")["owner"], "ann");
    one.expect(200, "DELETE session", "");
    one.expect(401, "GET links", "");
    other.get("links");
    site.cli(&format!("keys revoke {}", key["id"].as_str().unwrap())).ok();
    other.expect(401, "GET links", "");
}

#[test]
fn only_the_origins_that_are_named_may_call_and_never_with_a_cookie() {
    let site = Site::new();
    let preflight = |origin: &str| {
        let asking =
            site.anonymous().with("Origin", origin).with("Access-Control-Request-Method", "POST");
        let answer = asking.send("OPTIONS /rest/v3/short-urls", "");
        assert_eq!(answer.header("access-control-allow-credentials"), None);
        answer.header("access-control-allow-origin") == Some(origin)
            && answer
                .header("access-control-allow-headers")
                .is_some_and(|names| names.contains("x-api-key"))
    };
    let control = site.control("");
    assert!(!preflight("https://app.example"));
    drop(control);
    let _control = site.control("--cors-origin https://app.example/");
    assert!(preflight("https://app.example") && !preflight("https://other.example"));
    let refusal = site.anonymous().with("Origin", "https://app.example").send("GET links", "");
    assert_eq!(
        (refusal.status, refusal.header("access-control-allow-origin")),
        (401, Some("https://app.example"))
    );
}
