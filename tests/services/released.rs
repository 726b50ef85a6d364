//! An engine of the first release, beside this control. `.ci/released` builds it and runs these.

use crate::{
    acme::pebble,
    harness::{ADMIN, API, Authority, BROWSER, Ran, SECURE, Site, environment_of, eventually},
};
use serde_json::json;
use std::{net::UdpSocket, process::Command};

/// The same command, for the released binary.
fn released(ours: &Command) -> Command {
    let mut command =
        Command::new(std::env::var("CAROM_TEST_RELEASED").expect("the binary's path"));
    command.args(ours.get_args()).current_dir(ours.get_current_dir().unwrap()).env_clear();
    command.envs(environment_of(ours));
    command
}

/// Creates a link of each kind that the first release does not know, and gives their codes. Also
/// creates a regex rule and a plain link.
fn create_links(site: &Site, prefix: &str) -> Vec<String> {
    let url = "https://example.org/secret";
    let members = [
        json!({"routes": [{"when": {"device": "linux"}, "long_url": "https://example.org/linux"}]}),
        json!({"password": "p"}),
        json!({"confirm": true}),
        json!({"max_clicks": 1}),
        json!({"starts_at": "2100-01-01T00:00:00Z"}),
    ];
    let mut codes = Vec::new();
    for (at, mut link) in members.into_iter().enumerate() {
        codes.push(format!("{prefix}{at}"));
        link["long_url"] = url.into();
        link["custom_alias"] = codes[at].clone().into();
        site.api().expect(201, "POST links", link);
    }
    let rule =
        json!({"regex": true, "custom_alias": format!("^/{prefix}/(.*)"), "long_url": "/new/$1"});
    site.api().expect(201, "POST links", rule);
    site.api().alias(201, &format!("{prefix}-plain"));
    codes
}

#[test]
#[ignore = "needs the released binary, which .ci/released builds"]
fn it_follows_serves_plain_links_and_redirects_no_other() {
    let site = Site::new();
    let control = site.patient_control("");
    let mut codes = create_links(&site, "in-snapshot");
    let old = site.start(&mut released(&site.follower_command("")), ADMIN);
    codes.extend(create_links(&site, "in-feed"));
    site.api().expect(
        200,
        "PATCH domains/go.example",
        json!({"robots_txt": "User-agent: *", "blocked_page": "<p>No"}),
    );
    site.api().alias(201, "edited");
    site.api().expect(200, "PATCH links/edited", json!({"password": "p"}));
    codes.push("edited".into());
    // Enough for it to compact, so that its own files hold what it does not understand.
    site.write(
        "rows",
        (0..3000).map(|at| format!("c{at}\t/{}\n", "x".repeat(2000))).collect::<String>(),
    );
    site.cli("import rows").ok();
    eventually("a compaction", || site.metric(ADMIN, "carom_compactions_total") >= 1.0);

    for code in &codes {
        assert_eq!(site.ask(&format!("GET /{code}"), BROWSER, "").brief(), "410", "{code}");
        assert!(!site.ask(&format!("GET /{code}+"), BROWSER, "").body.contains("secret"));
    }
    for prefix in ["in-snapshot", "in-feed"] {
        assert_eq!(site.ask(&format!("GET /{prefix}-plain"), BROWSER, "").status, 302);
        assert_eq!(site.visit(&format!("/{prefix}/a")), "404");
    }
    eventually("its click", || site.api().get("links/in-feed-plain")["total_clicks"] == 1);
    assert_eq!(site.metric(ADMIN, "carom_snapshot_downloads_total"), 1.0);
    assert_eq!(site.metric(API, "carom_engines_connected"), 1.0);

    // This release finds everything in the directory that the old one leaves, with no control.
    assert!(old.stop().success());
    drop(control);
    let _new = site.follower("");
    for prefix in ["in-snapshot", "in-feed"] {
        assert_eq!(
            site.ask(&format!("GET /{prefix}0"), BROWSER, "").brief(),
            "302 https://example.org/linux"
        );
        assert_eq!(site.ask(&format!("POST /{prefix}1"), BROWSER, "password=p").status, 303);
        assert_eq!(site.visit(&format!("/{prefix}/a")), "302 /new/a");
    }
    assert_eq!(site.visitor().get("go.example/robots.txt").body, "User-agent: *");
}

#[test]
#[ignore = "needs the released binary, which .ci/released builds"]
fn it_serves_a_link_with_signing_keys_shows_none_of_them_and_holds_signing_up() {
    let site = Site::new();
    let _control = site.patient_control("");
    let _old = site.start(&mut released(&site.follower_command("")), ADMIN);
    site.api().alias(201, "mail");
    let key = site.api().expect(201, "POST links/mail/signing-keys", "{}");
    assert_eq!(key["state"], "pending");
    site.cli("sign https://example.org/ --link mail").fails(1, "too old for signed URLs");
    assert_eq!(site.visit("/mail"), "302 https://example.org/mail");
    for path in ["/signed/mail", "/signed/mail+", "/", "/unknown"] {
        let answer = site.ask(&format!("GET {path}"), BROWSER, "");
        assert!(answer.status == 404 && !answer.body.contains(key["secret"].as_str().unwrap()));
    }
}

#[test]
#[ignore = "needs the released binary, which .ci/released builds"]
fn it_takes_a_new_snapshot_of_plain_links_and_refuses_any_other_by_name() {
    let site = Site::new();
    let get = || Ran::of(&mut released(&site.command("snapshot get s a")));
    site.snapshot("s", "a\t/to\n");
    assert_eq!(get().ok(), "/to");
    site.snapshot_of("s", json!([{"short_code": "a", "long_url": "/to", "confirm": true}]));
    get().fails(1, "version 2");
}

#[test]
#[ignore = "needs the released binary, which .ci/released builds"]
fn its_controls_certificate_is_kept_and_its_engine_gets_new_ones() {
    let site = Site::new();
    let (_pebble, authority) = pebble(&site);
    let old_control = site.keyed(&format!("control --acme one.example {authority}"));
    let old_control = site.start(&mut released(&old_control), API);
    let flags = format!("--tls-listen {}", site.address(SECURE));
    let _old_engine = site.start(&mut released(&site.follower_command(&flags)), ADMIN);
    let is_served = |host| site.secure_visitor(host, "http/1.1").is_ok();
    eventually("the first certificate", || is_served("one.example"));
    let stored = || site.api().get("certificates")["certificates"][0]["chain"].take();
    let first = stored();
    old_control.stop();

    let control = site.control("");
    assert!(first.is_string() && stored() == first);
    control.stop();
    let _control = site.control(&format!("--acme-domains --acme-check=false {authority}"));
    site.cli("domains set ann.example --owner ann").ok();
    eventually("the new domain's certificate", || is_served("ann.example"));
}

#[test]
#[ignore = "needs the released binary, which .ci/released builds"]
fn it_hands_over_to_an_engine_with_http3_and_takes_over_from_one() {
    let site = Site::new();
    Authority::new(&site).issue(&site, "one", "go.example");
    site.snapshot("s", "a\t/a\n");
    let command =
        |flags| site.command(&format!("engine --snapshot s {} {flags}", site.tls_flags()));
    let mut engine = site.start(&mut released(&command("")), ADMIN);
    for mut successor in [command("--take-over --http3"), released(&command("--take-over"))] {
        let mut old = std::mem::replace(&mut engine, site.spawn(&mut successor));
        assert!(old.child.wait().unwrap().success());
        let answer = site.secure_visitor("go.example", "http/1.1").unwrap().get("/a");
        assert_eq!(answer.brief(), "302 /a");
        let has_http3 = successor.get_args().any(|flag| flag == "--http3");
        assert_eq!(answer.header("alt-svc").is_some(), has_http3);
        // The kernel takes a ring down after its process has gone, and the ring holds the socket.
        eventually("the port", || UdpSocket::bind(site.address(SECURE)).is_err() == has_http3);
    }
}
