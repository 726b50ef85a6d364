//! Certificates from Pebble, Let's Encrypt's test authority.

use crate::harness::{ADMIN, API, Authority, Ran, SECURE, Site, VISITORS, Visitor, eventually};
use serde_json::json;
use std::process::Command;

#[test]
fn control_obtains_and_renews_certificates_and_an_engine_keeps_them() {
    let site = Site::new();
    let [directory, management, dns, dns_management] =
        [14000, 15000, 8053, 8055].map(|port| site.address(port));
    Authority::new(&site).issue(&site, "pebble", &directory.ip().to_string());
    std::fs::rename(site.path("ca.pem"), site.path("pebble-ca.pem")).unwrap();
    let settings = json!({"listenAddress": directory, "managementListenAddress": management, "certificate": "pebble.pem", "privateKey": "pebble.key",
        "httpPort": VISITORS, "tlsPort": 1, "certificateValidityPeriod": 20});
    site.write("pebble.json", json!({"pebble": settings}).to_string());
    let dns_flags = format!(
        "-dns01={dns} -management={dns_management} -defaultIPv4={} -defaultIPv6= -http01= -https01= -tlsalpn01=",
        dns.ip()
    );
    let _dns = site.spawn(Command::new("pebble-challtestsrv").args(dns_flags.split(' ')));
    let mut pebble = Command::new("pebble");
    pebble
        .current_dir(site.path(""))
        .env("PEBBLE_VA_NOSLEEP", "1")
        .env("PEBBLE_WFE_NONCEREJECT", "0")
        .args(["-config", "pebble.json", "-dnsserver", &dns.to_string()]);
    let _pebble = site.spawn(&mut pebble);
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

    let control = site.control(&format!("--acme one.example,two.example --acme-directory https://{directory}/dir --ca-file pebble-ca.pem"));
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
