//! Control feeds Workers KV, and the worker in `deploy/edge` answers from it on Cloudflare's runtime.

use crate::harness::{
    API, Answer, Api, BROWSER, Kind, Server, Site, VISITORS, Visitor, eventually,
};
use serde_json::{Map, Value, json};
use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, Instant},
};

const CLOUDFLARE: u16 = 9000;
const WORKER: u16 = 9001;
const HOSTS: [&str; 4] = ["go.example", "shared.example", "ann.example", "unknown.example"];
const TARGETS: [&str; 4] = ["a.example.org", "b.example.org", "c.example.org", "d.example.org"];
const CODES: u32 = 500;

/// Stopped and not killed, so that it ends its workerd.
struct Cloudflare(Option<Server>);

impl Drop for Cloudflare {
    fn drop(&mut self) {
        self.0.take().map(Server::stop);
    }
}

fn cloudflare(site: &Site) -> Cloudflare {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/js/edge.js");
    let [api, worker, engine] = [CLOUDFLARE, WORKER, VISITORS].map(|port| site.address(port));
    Cloudflare(Some(site.serve(&format!("node {script} {api} {worker} {engine}"), CLOUDFLARE)))
}

fn flag(site: &Site, token: &str, namespace: &str) -> String {
    format!(
        "--edge cloudflare://{token}@account/{namespace}?api=http://{}",
        site.address(CLOUDFLARE)
    )
}

fn stand_in(site: &Site, path: &str) -> Value {
    Visitor::try_new(site.address(CLOUDFLARE)).unwrap().get(path).json()
}

/// The destination of each link in a namespace, and the hosts that it takes for shared.
fn contents(site: &Site, namespace: &str) -> BTreeMap<String, Value> {
    let all: Map<_, _> =
        serde_json::from_value(stand_in(site, &format!("/dump/{namespace}"))).unwrap();
    let shown = |value: Value| value.get("location").cloned().unwrap_or(value);
    all.into_iter().map(|(name, value)| (name, shown(value))).collect()
}

/// Reading a namespace is slow, so this asks less often than `eventually`.
#[track_caller]
fn await_contents(site: &Site, namespace: &str, expected: &BTreeMap<String, Value>) {
    let deadline = Instant::now() + Duration::from_secs(180);
    loop {
        let found = contents(site, namespace);
        let differs = |name: &&String| found.get(*name) != expected.get(*name);
        let wrong: BTreeSet<_> = found.keys().chain(expected.keys()).filter(differs).collect();
        if wrong.is_empty() {
            return;
        }
        assert!(Instant::now() < deadline, "{namespace} differs in {wrong:?}");
        std::thread::sleep(Duration::from_secs(1));
    }
}

fn visit(visitor: &mut Visitor, method: &str, host: &str, target: &str) -> Answer {
    let request = format!("{method} {target} HTTP/1.1\r\nHost: {host}\r\n{BROWSER}\r\n");
    visitor.send(request).unwrap();
    visitor.answer().unwrap()
}

fn path_of(code: u32) -> String {
    match code % 10 {
        0 => format!("%C3%A9%20{code}"),
        1 => format!("c{}/", code + 1),
        _ => format!("c{code}"),
    }
}

/// Most paths have one link, and some have several, with other domains or a query.
fn random_row(random: &mut fastrand::Rng) -> Value {
    let code = random.u32(..CODES);
    let domains = ["", "", "shared.example", "ann.example"];
    let query = if code.is_multiple_of(13) && random.bool() { "?id=1" } else { "" };
    let mut row = json!({
        "code": format!("/{}{query}", path_of(code)),
        "domain": domains[if code % 7 < 2 { random.usize(..4) } else { code as usize % 4 }],
        "long_url": format!("https://{}/{}?x=%C3%A9", random.choice(TARGETS).unwrap(), random.u32(..)),
        "redirect_status": random.choice([301, 302, 302, 307, 308]),
    });
    let (member, value) = match random.u8(..16) {
        0 => ("state", json!("disabled")),
        // No import lifts a block, so all links would end up with one.
        1 if code.is_multiple_of(31) => ("state", json!("blocked")),
        2 => ("confirm", json!(true)),
        3 => {
            ("routes", json!([{"when": {"device": ["linux"]}, "long_url": "https://example.org/"}]))
        }
        4 => ("forward_query", json!(true)),
        5 => ("cache_seconds", json!(60)),
        6 => ("expires_at", json!("2099-01-01T00:00:00Z")),
        _ => return row,
    };
    row[member] = value;
    row
}

/// Gives the number of links that it has changed.
fn change_at_random(site: &Site, api: &Api, random: &mut fastrand::Rng) -> u64 {
    let identity = |row: &Value| ["code", "domain"].map(|name| row[name].to_string());
    let rows: BTreeMap<_, _> =
        (0..CODES * 2).map(|_| random_row(random)).map(|row| (identity(&row), row)).collect();
    let file: String = rows.values().map(|row| format!("{row}\n")).collect();
    let outcome = api.expect(200, "POST import?format=jsonl&on_conflict=replace", file);
    let is_simple = |row: &&Value| !row["code"].to_string().contains(['?', '%']);
    let gone = rows.values().filter(is_simple).filter(|_| random.u8(..8) == 0);
    let gone =
        Vec::from_iter(gone.map(|row| json!({"code": row["code"], "domain": row["domain"]})));
    api.expect(200, "POST bulk/delete", json!({"links": gone}));
    site.cli(&format!("links forget c{}", random.u32(..CODES)));
    outcome["added"].as_u64().unwrap() + outcome["changed"].as_u64().unwrap()
}

/// By the manual's rule, from an export.
fn plain_links(api: &Api, taken_down: &str) -> BTreeMap<String, Value> {
    let export = api.send("GET export?format=jsonl&with_deleted=true", "").body;
    let rows: Vec<Value> = export.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let text = |row: &Value, name: &str| row[name].as_str().unwrap_or_default().to_owned();
    let path = |row: &Value| {
        let source = text(row, "code").replace('é', "%C3%A9").replace(' ', "%20");
        source.trim_start_matches('/').split('?').next().unwrap().to_owned()
    };
    let has_query = |row: &Value| text(row, "code").contains('?');
    let is_outranked = |row: &Value| {
        rows.iter().filter(|other| path(other) == path(row)).any(|other| {
            let [own, others] = [row, other].map(|row| text(row, "domain"));
            (own.is_empty() && !others.is_empty())
                || (has_query(other) && (others.is_empty() || others == own))
        })
    };
    let is_plain = |row: &&Value| {
        ["routes", "confirm", "state"].iter().all(|member| row[member].is_null())
            && !text(row, "long_url").contains(taken_down)
            && !has_query(row)
            && !is_outranked(row)
    };
    let entry = |row: &Value| {
        (format!("link:{}/{}", text(row, "domain"), path(row)), row["long_url"].clone())
    };
    let shared = HOSTS[..2].iter().map(|host| (format!("shared:{host}"), json!(true)));
    rows.iter().filter(is_plain).map(entry).chain(shared).collect()
}

#[test]
fn after_random_changes_and_kills_the_edge_has_the_plain_links_and_answers_as_the_engine() {
    let site = Site::new();
    let _cloudflare = cloudflare(&site);
    let flags = ["one", "two"].map(|namespace| flag(&site, "the-token", namespace)).join(" ");
    let (api, [mut control, _engine]) = site.both(&flags);
    site.cli("domains set shared.example").ok();
    site.cli("domains set ann.example --owner admin").ok();
    let random = &mut fastrand::Rng::with_seed(19);
    let mut changes = 0;
    for batch in 1.. {
        changes += change_at_random(&site, &api, random);
        // Control's rounds are a second or two apart, and the kills have to land among its calls.
        std::thread::sleep(Duration::from_millis(random.u64(..200)));
        if batch % 35 == 0 {
            drop(control);
            control = site.control(&flags);
            stand_in(&site, "/fail/1");
        }
        if changes >= 100_000 {
            break;
        }
    }
    for command in ["takedown c.example.org", "takedown d.example.org", "lift c.example.org"] {
        site.cli(&format!("abuse {command}")).ok();
    }
    let expected = plain_links(&api, "d.example.org");
    assert!(expected.len() > 100, "only {} links are plain", expected.len());
    for namespace in ["one", "two"] {
        await_contents(&site, namespace, &expected);
    }

    let mut worker = Visitor::try_new(site.address(WORKER)).unwrap();
    let mut engine = site.visitor();
    let mut at_the_edge = 0;
    for _ in 0..3000 {
        let path = path_of(random.u32(..CODES));
        let ending = random.choice(["", "", "", "?id=1", "?fbclid=x", "/", "."]).unwrap();
        let target = format!("/{path}{ending}");
        let host = random.choice(HOSTS).unwrap();
        let method = if random.u8(..10) == 0 { "DELETE" } else { "GET" };
        let [theirs, ours] = [&mut worker, &mut engine].map(|it| visit(it, method, host, &target));
        let shown =
            |answer: &Answer| (answer.brief(), answer.header("cache-control").map(String::from));
        assert_eq!(shown(&theirs), shown(&ours), "{method} {host}{target}");
        at_the_edge += u32::from(theirs.header("x-answered-by").is_none());
    }
    assert!(at_the_edge > 200, "the worker has answered only {at_the_edge} by itself");
    assert_eq!(stand_in(&site, "/violations"), json!([]));
}

#[test]
fn an_edge_is_filled_counts_its_clicks_and_follows_a_restore() {
    let site = Site::new();
    let _cloudflare = cloudflare(&site);
    let (api, [control, _engine]) = site.both(&flag(&site, "mistyped", "one"));
    api.alias(201, "kept");
    eventually("the alert", || site.metric(API, "carom_edges_failing") == 1.0);
    assert!(control.log().contains("Authentication error") && !control.log().contains("mistyped"));
    drop(control);

    for server in ["control", "up"] {
        site.cli(&format!("{server} {}", flag(&site, "the-token", "one"))).fails(1, "--public-url");
    }
    let control = site.control(&flag(&site, "the-token", "one"));
    site.cli("backup saved").ok();
    api.alias(201, "later");
    let mut expected = BTreeMap::from([
        ("shared:go.example".into(), json!(true)),
        ("link:/kept".into(), json!("https://example.org/kept")),
        ("link:/later".into(), json!("https://example.org/later")),
    ]);
    await_contents(&site, "one", &expected);
    let mut worker = Visitor::try_new(site.address(WORKER)).unwrap();
    let answer = visit(&mut worker, "GET", "go.example", "/kept");
    assert_eq!((answer.status, answer.header("x-answered-by")), (302, None));
    eventually("the click", || api.get("links/kept")["total_clicks"] == 1);
    assert_eq!(
        visit(&mut worker, "GET", "go.example", &format!("/{}", "x".repeat(600))).status,
        404
    );

    site.cli("restore saved").ok();
    expected.remove("link:/later");
    await_contents(&site, "one", &expected);

    // With nothing to write, only every other round makes a call that can fail.
    drop(control);
    let control = site.control(&flag(&site, "mistyped", "one"));
    eventually("a longer wait", || control.log().contains("tried again in 4s"));
    assert!(!control.log().contains("works again"));
}

#[test]
fn a_link_leaves_the_edge_when_a_crowd_of_queries_arrives_on_its_path() {
    for kind in [None, Some(Kind::Postgres), Some(Kind::Mysql)] {
        let site = Site::new();
        let _cloudflare = cloudflare(&site);
        let mut flags = flag(&site, "the-token", "one");
        let server = kind.map(|kind| site.database(kind, "db", ""));
        if let Some((database, _)) = &server {
            flags += &format!(" --store {}", database.url(&database.create()));
        }
        let _control = site.control(&flags);
        let api = site.api();
        site.cli("domains set a.example").ok();
        api.alias(201, "page");
        api.alias_on(201, "a.example", "sale");
        let mut expected = BTreeMap::from([
            ("shared:go.example".into(), json!(true)),
            ("shared:a.example".into(), json!(true)),
            ("link:/page".into(), json!("https://example.org/page")),
            ("link:a.example/sale".into(), json!("https://example.org/sale")),
        ]);
        await_contents(&site, "one", &expected);

        let rows = (0..300).flat_map(|id| {
            ["page", "sale"].map(|path| format!("/{path}?id={id}\thttps://example.org/{id}\n"))
        });
        api.expect(200, "POST import?format=tsv", String::from_iter(rows));
        expected.retain(|name, _| !name.starts_with("link:"));
        await_contents(&site, "one", &expected);
    }
}

#[test]
fn an_audit_outlasts_a_lapsed_cursor_and_removes_the_host_of_an_old_public_url() {
    let site = Site::new();
    let _cloudflare = cloudflare(&site);
    let flag = flag(&site, "the-token", "one");
    let control = site.control(&flag);
    // The host's entry is listed after the links, and so on the second page.
    let codes = (0..400).map(|number| format!("c{number}"));
    let rows = codes.clone().map(|code| format!("{code}\thttps://example.org/\n"));
    site.api().expect(200, "POST import?format=tsv", String::from_iter(rows));
    let mut expected: BTreeMap<_, _> =
        codes.map(|code| (format!("link:/{code}"), json!("https://example.org/"))).collect();
    expected.insert("shared:go.example".into(), json!(true));
    await_contents(&site, "one", &expected);
    drop(control);

    stand_in(&site, "/lapse");
    let command = format!("control --public-url https://new.example {flag}");
    let _control = site.start(&mut site.keyed(&command), API);
    expected.remove("shared:go.example");
    expected.insert("shared:new.example".into(), json!(true));
    await_contents(&site, "one", &expected);
}
