//! Certificates from Pebble, Let's Encrypt's test authority.

use crate::harness::{
    ADMIN, API, Authority, Ran, SECURE, Server, Site, StandIn, VISITORS, Visitor, environment_of,
    eventually,
};
use serde_json::json;
use std::{process::Command, sync::mpsc};

/// Pebble and its DNS server, and the flags with which control uses them.
pub fn pebble(site: &Site) -> ([Server; 2], String) {
    let [directory, management, dns, dns_management] =
        [14000, 15000, 8053, 8055].map(|port| site.address(port));
    Authority::new(site).issue(site, "pebble", &directory.ip().to_string());
    std::fs::rename(site.path("ca.pem"), site.path("pebble-ca.pem")).unwrap();
    let settings = json!({"listenAddress": directory, "managementListenAddress": management, "certificate": "pebble.pem", "privateKey": "pebble.key",
        "httpPort": VISITORS, "tlsPort": 1, "certificateValidityPeriod": 20});
    site.write("pebble.json", json!({"pebble": settings}).to_string());
    let dns_flags = format!(
        "-dns01={dns} -management={dns_management} -defaultIPv4={} -defaultIPv6= -http01= -https01= -tlsalpn01=",
        dns.ip()
    );
    let dns_server = site.spawn(Command::new("pebble-challtestsrv").args(dns_flags.split(' ')));
    let mut pebble = Command::new("pebble");
    pebble
        .current_dir(site.path(""))
        .env("PEBBLE_VA_NOSLEEP", "1")
        .env("PEBBLE_WFE_NONCEREJECT", "0")
        .args(["-config", "pebble.json", "-dnsserver", &dns.to_string()]);
    let pebble = site.spawn(&mut pebble);
    eventually("Pebble", || {
        [directory, management].iter().all(|&address| Visitor::try_new(address).is_ok())
    });
    Ran::of(
        Command::new("curl").current_dir(site.path("")).args(
            format!(
                "-sS --noproxy * --cacert pebble-ca.pem -o ca.pem https://{management}/roots/0"
            )
            .split(' '),
        ),
    )
    .ok();
    (
        [pebble, dns_server],
        format!("--acme-directory https://{directory}/dir --ca-file pebble-ca.pem"),
    )
}

#[test]
fn a_failed_challenge_is_logged_in_the_authoritys_words() {
    let site = Site::new();
    let (_pebble, authority) = pebble(&site);
    let control = site.control(&format!("--acme one.example {authority}"));
    eventually("the failure", || control.log().contains("tried again in 2m"));
    let log = control.log();
    assert!(log.contains("connection refused") && log.contains("acme:error:connection"), "{log}");
}

#[test]
fn control_obtains_and_renews_certificates_and_an_engine_keeps_them() {
    let site = Site::new();
    let (_pebble, authority) = pebble(&site);
    let control = site.control(&format!("--acme one.example,two.example {authority}"));
    let flags = format!("--https-only --tls-listen {}", site.address(SECURE));
    let engine = site.follower(&flags);
    site.write("rows", "/*\t/everything\n");
    site.cli("import rows --match pattern").ok();
    let served =
        |host| site.secure_visitor(host, "http/1.1").ok().map(|visitor| visitor.certificate());
    eventually("both certificates", || served("one.example").and(served("two.example")).is_some());
    assert_eq!(site.visit("one.example/a"), "301 https://one.example/a");
    assert!(site.metric(API, "carom_certificate_expiry") > 0.0);
    site.user("ann", "editor").expect(403, "GET certificates", "");

    let first = served("one.example");
    eventually("a renewal", || served("one.example").is_some_and(|now| Some(now) != first));
    drop((control, engine));
    let _engine = site.start(&mut site.follower_command(&flags), ADMIN);
    assert!(served("one.example").is_some());
}

/// A control that looks names up in the site's file `hosts`, and knows the engine's port.
fn control_with_hosts(site: &Site, flags: &str) -> Server {
    let control = site.keyed(&format!("control --public-url http://go.example:{VISITORS} {flags}"));
    let mut command = Command::new("unshare");
    command.args(["--mount", "sh", "-c", r#"mount --bind hosts /etc/hosts && exec "$@""#, "sh"]);
    command.arg(control.get_program()).args(control.get_args()).current_dir(site.path(""));
    command.envs(environment_of(&control));
    site.start(&mut command, API)
}

#[test]
fn a_domain_that_is_added_gets_a_certificate_once_its_name_leads_here() {
    let (site, nowhere) = (Site::new(), Site::new());
    let (here, away) = (site.address(0).ip(), nowhere.address(0).ip());
    let ([pebble, _dns], authority) = pebble(&site);
    site.write("hosts", format!("{here} ann.example\n{away} bea.example\n"));
    let _control = control_with_hosts(&site, &format!("--acme-domains {authority}"));
    let _engine = site.follower(&format!("--tls-listen {}", site.address(SECURE)));
    let (ann, bea) = (site.customer("ann"), site.customer("bea"));
    ann.alias_on(201, "ann.example", "a");
    eventually("ann's certificate", || site.secure_visitor("ann.example", "http/1.1").is_ok());
    let mut visitor = site.secure_visitor("ann.example", "http/1.1").unwrap();
    assert_eq!(ann.get("domains/ann.example")["certificate"]["state"], "issued");

    let beas = || bea.get("domains/bea.example")["certificate"].take();
    eventually("the check", || beas()["state"] == "waiting");
    assert!(beas()["error"].to_string().contains("does not lead to an engine"));
    assert!(pebble.log().contains("ann.example") && !pebble.log().contains("bea.example"));
    // With ann's certificate, the client would be the one to end the handshake.
    for host in ["bea.example", "unknown.example"] {
        let refusal = site.secure_visitor(host, "http/1.1").err().unwrap().to_string();
        assert!(refusal.contains("received fatal alert"), "{refusal}");
    }

    site.write("hosts", format!("{here} ann.example bea.example\n"));
    bea.expect(202, "POST domains/bea.example/certificate", "");
    eventually("bea's certificate", || site.secure_visitor("bea.example", "http/1.1").is_ok());
    assert_eq!(visitor.get("ann.example/a").status, 302);
    site.cli("domains remove bea.example").ok();
    eventually("its removal", || site.secure_visitor("bea.example", "http/1.1").is_err());
}

#[test]
fn the_api_shows_the_authoritys_last_error() {
    let site = Site::new();
    let (_pebble, authority) = pebble(&site);
    let _control = site.control(&format!("--acme-domains --acme-check=false {authority}"));
    let ann = site.customer("ann");
    eventually("the failure", || {
        ann.get("domains/ann.example")["certificate"]["state"] == "failed"
    });
    assert!(site.cli("domains show ann.example").ok().contains("acme:error:connection"));
}

/// Pebble has no rate limits, so a stand-in plays an authority that has.
#[test]
fn retry_after_is_heeded_even_after_a_restart() {
    let site = Site::new();
    let (sender, requests) = mpsc::channel();
    let authority = StandIn::with_headers("Retry-After: 7200\r\n", move |_| {
        sender.send(()).unwrap();
        let problem = json!({"type": "urn:ietf:params:acme:error:rateLimited", "status": 429});
        (429, problem.to_string().into())
    });
    let flags = format!("--acme one.example --acme-directory {}", authority.url);
    let control = site.control(&flags);
    eventually("the failure", || control.log().contains("tried again in 2h"));
    // That line is logged before its commit, and a later write is answered after both.
    site.api().alias(201, "a");
    drop(control);
    let control = site.control(&flags);
    eventually("the wait", || control.log().contains("wants no order for one.example for 1h 5"));
    assert_eq!(requests.try_iter().count(), 1);
}
