//! The same map in carom and in the server that it was written for.

use crate::harness::{Server, Site, Visitor, eventually};
use std::process::Command;

const PEER: u16 = 9000;
const REQUESTS: [&str; 17] = [
    "/about",
    "/ABOUT",
    "/about?x=1",
    "/two%20words",
    "/caf%C3%A9",
    "/old/a/b",
    "/old/",
    "/Old/a",
    "/old/exact",
    "/u/ann/posts",
    "/U/ann/posts",
    "/u/ann/x/posts",
    "/img/a.gif",
    "/img/a.gifs",
    "/twice",
    "/nothing",
    "/",
];

fn start(site: &Site, command: &mut Command) -> Server {
    let server = site.spawn(command.env("PATH", "/usr/sbin:/usr/bin").current_dir(site.path("")));
    eventually("the peer", || Visitor::try_new(site.address(PEER)).is_ok());
    server
}

fn nginx(site: &Site, of: &str) -> Server {
    let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path .;"))
        .concat();
    let server = format!(
        "listen {}; absolute_redirect off; if ($to) {{ return 301 $to; }} return 404;",
        site.address(PEER)
    );
    let http = format!(
        "access_log off; {temporary} map {of} $to {{ include map; }} server {{ {server} }}"
    );
    site.write(
        "conf",
        format!("daemon off; master_process off; pid pid; events {{}} http {{ {http} }}"),
    );
    start(site, Command::new("nginx").args(["-e", "stderr", "-c", "conf", "-p"]).arg(site.path("")))
}

fn haproxy(site: &Site) -> Server {
    let rules = "http-request redirect code 301 location %[path,map(map)] if { path,map(map) -m found }\nhttp-request return status 404";
    site.write(
        "conf",
        format!(
            "frontend links\nmode http\ntimeout client 60s\nbind {}\n{rules}\n",
            site.address(PEER)
        ),
    );
    start(site, Command::new("haproxy").args(["-db", "-f", "conf"]))
}

/// Serves the file `map` in carom too, and counts the redirects that both give.
fn compare(site: &Site) -> usize {
    site.run("snapshot build map -o s").ok();
    let _engine = site.engine("--snapshot s");
    let answers = REQUESTS.map(|request| {
        let theirs = Visitor::try_new(site.address(PEER)).unwrap().get(request).brief();
        assert_eq!(site.visit(request), theirs, "{request}");
        theirs
    });
    answers.iter().filter(|answer| answer.starts_with("301")).count()
}

#[test]
fn an_nginx_map() {
    let site = Site::new();
    site.write(
        "map",
        "/about https://example.org/about;\n\"/two words\" /two;\n/café /cafe;\n~^/old/(.*)$ /new/$1;\n~^/old/a/ /never;\n/old/exact /exact;\n\
         ~*^/u/([^/]+)/posts$ https://example.org/?user=$1;\n~^/img/(.*)\\.gif$ /img/$1.png;\n",
    );
    let _nginx = nginx(&site, "$uri");
    assert_eq!(compare(&site), 11);
}

#[test]
fn an_haproxy_map() {
    let site = Site::new();
    site.write("map", "# moved\n/about  https://example.org/about\n/two%20words /two\n/caf%C3%A9 /cafe\n/twice /first\n/twice /second\n");
    let _haproxy = haproxy(&site);
    assert_eq!(compare(&site), 5);
}

#[test]
fn both_servers_take_our_exports() {
    for format in ["nginx", "haproxy"] {
        let site = Site::new();
        let _control = site.control("");
        site.write("rows", "/about\thttps://example.org/a;b{\"\\c\"}#d\n/two words\t/two\n/café\t/cafe\n/gone\t\t410\n");
        site.cli("import rows").ok();
        assert!(
            site.cli(&format!("export --format {format} -o map"))
                .stderr
                .contains("left out: /gone")
        );
        let _peer = if format == "nginx" { nginx(&site, "$request_uri") } else { haproxy(&site) };
        for file in ["map", "rows"] {
            let checked =
                site.run(&format!("check {file} --against http://{} --json", site.address(PEER)));
            let differences =
                &serde_json::from_str::<serde_json::Value>(&checked.stdout).unwrap()["differences"];
            assert_eq!(differences, u8::from(file == "rows"), "{format}: {}", checked.stdout);
        }
    }
}
