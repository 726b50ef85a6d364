//! Real clients and a real load balancer, over TLS.

use crate::{
    browser::{Browser, Manner},
    harness::{
        ADMIN, Authority, DRIVERS, Ran, SECURE, Server, Site, VISITORS, Visitor, eventually,
    },
};
use std::process::Command;

fn start(flags: &str) -> (Site, Server, String) {
    let site = Site::new();
    site.snapshot(
        "s",
        &format!(
            "a\t/b+\nb\thttps://example.org/b\nlong\t/{}\napi\t/posted\t307\n",
            "x".repeat(8000)
        ),
    );
    Authority::new(&site).issue(&site, "one", &site.address(SECURE).ip().to_string());
    let engine = site.engine(&format!("--snapshot s {} {flags}", site.tls_flags()));
    let url = format!("https://{}", site.address(SECURE));
    (site, engine, url)
}

fn run(site: &Site, line: &str) -> String {
    let mut words = line.split_whitespace();
    Ran::of(
        Command::new(words.next().unwrap())
            .args(words)
            .current_dir(site.path(""))
            .env("NO_PROXY", "*"),
    )
    .ok()
}

#[test]
fn curl_speaks_both_versions_of_http_over_both_of_tls() {
    let (site, _engine, url) = start("--hsts-s 9");
    site.write("body", vec![b'x'; 300_000]);
    for (http, version) in [("--http1.1", "1.1"), ("--http2", "2")] {
        for (flags, path, expected) in [
            ("--tls-max 1.2", "b", "302,https://example.org/b".into()),
            ("--tlsv1.3 --head", "b", "302,https://example.org/b".into()),
            ("", "long", format!("302,/{}", "x".repeat(8000))),
            ("", "none", "404,".into()),
            ("--data-binary @body", "api", "307,/posted".into()),
            ("--data x", "b", "405,".into()),
        ] {
            let shown =
                "%{http_version},%header{strict-transport-security},%{http_code},%header{location}";
            assert_eq!(
                run(
                    &site,
                    &format!(
                        "curl -sS --cacert ca.pem -o out -w {shown} {http} {flags} {url}/{path}"
                    )
                ),
                format!("{version},max-age=9,{expected}")
            );
        }
    }
}

#[test]
fn h2load_gets_every_answer_on_both_drivers() {
    for io in DRIVERS {
        let (site, _engine, url) = start(&format!("--io {io}"));
        for (flags, protocol) in [
            ("--h1 -m 8", "http/1.1"),
            ("-m 500", "h2"),
            ("-m 100 -w 2 -W 16 --header-table-size 0", "h2"),
        ] {
            let report =
                run(&site, &format!("h2load -n 9600 -c 4 {flags} {url}/b {url}/long {url}/none"));
            assert!(
                report.contains(&format!("protocol: {protocol}"))
                    && report.contains("6400 3xx, 3200 4xx")
                    && report.contains("0 errored"),
                "{report}"
            );
        }
    }
}

#[test]
fn chromium_follows_a_redirect_to_a_preview() {
    let (site, _engine, url) = start("");
    let browser = Browser::new(&site, Manner::Desktop);
    for (url, protocol) in [(url, "h2"), (format!("http://{}", site.address(VISITORS)), "http/1.1")]
    {
        browser.command("url", serde_json::json!({"url": format!("{url}/a")}));
        browser.sees("https://example.org/b");
        assert_eq!(
            browser.script("performance.getEntriesByType('navigation')[0].nextHopProtocol"),
            protocol
        );
    }
    browser.shoot("preview");
}

#[test]
fn haproxy_names_its_client_in_both_versions_of_proxy() {
    let (site, _engine, _) = start(
        "--cores 1 --proxy-protocol --trusted-proxy 127.0.0.1 --exempt ::1 --client-misses-max 1",
    );
    let route = |(port, option)| {
        format!(
            "listen l{port}\nbind {}\nserver carom {} {option} source 127.0.0.1\n",
            site.address(port),
            site.address(VISITORS)
        )
    };
    site.write(
        "conf",
        [(9001, "send-proxy"), (9002, "send-proxy-v2 proxy-v2-options crc32c")].map(route).concat(),
    );
    let _haproxy =
        site.spawn(Command::new("/usr/sbin/haproxy").args(["-db", "-f"]).arg(site.path("conf")));
    eventually("HAProxy", || Visitor::try_new(site.address(9002)).is_ok());
    for (port, client) in [(9001, "127.0.0.2"), (9002, "127.0.0.3")] {
        let mut visitor = Visitor::from(client, site.address(port));
        assert_eq!(visitor.get("/b").status, 302);
        eventually("the limit on that client", || visitor.get("/none").status == 429);
    }
    assert_eq!(site.metric(ADMIN, "carom_requests_total{status=\"400\"}"), 0.0);
}
