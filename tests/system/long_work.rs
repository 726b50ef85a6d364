//! Work that takes many transactions.

use crate::harness::{API, Api, KEY, Site, Visitor, eventually};
use serde_json::{Value, json};

/// More than one transaction takes.
const MANY: usize = 9000;

fn bulk(count: usize, link: impl Fn(usize) -> Value) -> Value {
    json!({"links": Vec::from_iter((0..count).map(link))})
}

fn count(site: &Site) -> usize {
    site.cli("export --format jsonl").ok().lines().count()
}

/// Sends an import and does not wait for its answer. Returns once its first rows are stored.
fn begin_import(site: &Site, rows: usize) -> Visitor {
    let body = String::from_iter((0..rows).map(|at| format!("c{at}\t/to/{at}\n")));
    let mut caller = Visitor::try_new(site.address(API)).unwrap();
    let head =
        format!("POST /api/v1/import HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {KEY}\r\n");
    caller.send(format!("{head}Content-Length: {}\r\n\r\n{body}", body.len())).unwrap();
    eventually("the first rows", || site.api().send("GET links/c0", "").status == 200);
    caller
}

#[test]
fn other_writes_get_in_between_and_an_import_stops_when_its_caller_has_gone() {
    let site = Site::new();
    let _control = site.control("");
    let (api, ann) = (site.api(), site.user("ann", "editor"));
    let caller = begin_import(&site, 60_000);
    ann.alias(201, "between");
    api.expect(200, "PUT links/between/status", json!({"status": "blocked"}));
    drop(caller);
    eventually("the upload to be dropped", || {
        std::fs::read_dir(site.path("carom-data/control/scratch")).unwrap().count() == 0
    });
    // Rows are stored in the order of their codes.
    api.expect(404, "GET links/c9999", "");
}

#[test]
fn an_upload_of_several_chunks_is_taken_once_or_refused_whole() {
    let site = Site::new();
    let _control = site.control("");
    let api = site.api();
    // Each tag takes far more room in memory than in the file.
    let tags = Vec::from_iter((0..50).map(|at| format!("t{at}"))).join("|");
    let rows = String::from_iter((0..25_000).map(|at| format!("c{at},/to/{at},{tags}\n")));
    let file = format!("code,url,tags\nbad,javascript:1,\n{rows}c0,/elsewhere,\n");

    let too_many = String::from_iter((0..175_000).map(|at| format!("d{at},/,\n")));
    api.expect(422, "POST import", format!("{file}{too_many}"));
    assert_eq!(count(&site), 0);

    let done = api.expect(200, "POST import", file);
    let refused = done["refused"].as_array().unwrap().iter().map(|row| &row["line"]);
    assert_eq!(Vec::from_iter(refused), [2, 25_003]);
    assert_eq!((&done["added"], &done["unchanged"]), (&json!(25_000), &json!(0)));
    assert_eq!(api.get("links/c24999")["long_url"], "/to/24999");
    // Each chunk is stored in the order of its codes, so in a single one `c9999` would be the last.
    assert_eq!(api.get("links")["links"][0]["short_code"], "c24999");
}

#[test]
fn a_bulk_request_that_broke_off_goes_on_where_it_was() {
    let site = Site::new();
    let api = site.api().with("Idempotency-Key", "k");
    let body =
        bulk(3 * MANY, |at| json!({"url": format!("https://example.org/{at}"), "title": "t"}));
    let control = site.control("");
    std::thread::scope(|scope| {
        scope.spawn(|| api.try_send("POST bulk", body.to_string()));
        eventually("the first part", || api.get("links")["links"] != json!([]));
        drop(control);
    });
    let _control = site.control("");
    let first = api.send("POST bulk", &body);
    assert_eq!((first.json()["failed"].as_u64(), count(&site)), (Some(0), 3 * MANY));
    let last = first.json()["results"][3 * MANY - 1]["short_code"].take();
    let link = api.get(&format!("links/{}", last.as_str().unwrap()));
    assert_eq!(link["long_url"], body["links"][3 * MANY - 1]["url"]);

    let again = api.send("POST bulk", format!("{body:#}"));
    assert_eq!((again.header("idempotency-replayed"), &again.body), (Some("true"), &first.body));
    api.expect(422, "POST bulk", bulk(1, |_| json!({"url": "https://example.org/"})));
    assert_eq!(count(&site), 3 * MANY);
}

#[test]
fn a_long_bulk_request_can_be_repeated_with_other_spacing() {
    let site = Site::new();
    let _control = site.control("");
    let api = site.api().with("Idempotency-Key", "k");
    let body = bulk(3000, |at| json!({"url": format!("https://example.org/{at:0>1000}")}));
    let first = api.send("POST bulk", &body);
    let again = api.send("POST bulk", body.to_string().replace("\":", &format!("\":{:100}", "")));
    assert_eq!((first.status, again.header("idempotency-replayed")), (200, Some("true")));
    assert!(again.body == first.body);
    assert_eq!(count(&site), 3000);
}

#[test]
fn an_import_reports_rows_in_the_order_of_its_file() {
    let site = Site::new();
    let _control = site.control("");
    let rows = |to: &str| format!("zebra\t/{to}\nmole\t/{to}\nant\t/{to}\n");
    site.write("old.tsv", rows("old"));
    site.write("new.tsv", rows("new"));
    site.cli("import old.tsv").ok();
    let refused = site.cli("import new.tsv").stderr;
    let places = ["zebra", "mole", "ant"].map(|code| refused.find(&format!("{code:?}")).unwrap());
    assert!(places.is_sorted(), "{refused}");

    let done = site.cli("import new.tsv --on-conflict replace --json").json();
    let places =
        done["changes"].as_array().unwrap().iter().map(|row| json!([row["line"], row["source"]]));
    assert_eq!(json!(Vec::from_iter(places)), json!([[1, "zebra"], [2, "mole"], [3, "ant"]]));
}

#[test]
fn reuse_finds_the_oldest_link_that_is_still_alike() {
    let site = Site::new();
    let _control = site.control("");
    let (api, ann) = (site.api(), site.user("ann", "editor"));
    let url = |at: usize| format!("https://example.org/{}", at % 600);
    let made =
        api.expect(200, "POST bulk", bulk(1800, |at| json!({"url": url(at)})))["results"].take();
    let code = |at: usize| made[at]["short_code"].as_str().unwrap();
    let reuse = |status, api: &Api, mut link: Value| {
        link["reuse"] = true.into();
        api.expect(status, "POST links", link)["short_code"].take()
    };
    assert_eq!(reuse(200, &api, json!({"url": url(599)})), code(599));
    api.expect(204, &format!("DELETE links/{}", code(599)), "");
    api.expect(
        200,
        &format!("PATCH links/{}", code(1199)),
        json!({"url": "https://example.org/new"}),
    );
    assert_eq!(reuse(200, &api, json!({"url": url(599)})), code(1799));
    assert_eq!(reuse(200, &api, json!({"url": "https://example.org/new"})), code(1199));
    assert_eq!(reuse(200, &api, json!({"url": url(1), "custom_alias": code(601)})), code(601));
    reuse(409, &api, json!({"url": url(2), "custom_alias": code(601)}));
    for (api, link) in [
        (&ann, json!({"url": url(1)})),
        (&api, json!({"url": url(1), "redirect_status": 301})),
        (&api, json!({"url": url(1), "unguessable": true})),
    ] {
        assert_eq!(reuse(201, api, link.clone()), reuse(200, api, link));
    }
    let twice = bulk(2, |_| json!({"url": "https://example.org/twice", "reuse": true}));
    let twice = api.expect(200, "POST bulk", twice)["results"].take();
    assert_eq!(twice[0], twice[1]);
}

#[test]
fn a_domain_ignores_case_wholly_or_not_at_all() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    let rows = (0..1200).map(|at| format!("https://one.example/Code{at}\t/to/{at}\n"));
    api.expect(
        200,
        "POST import",
        String::from_iter(rows) + "https://one.example/code999\t/other\nPlain\t/x\n",
    );
    let ignore_case = |status, on: bool| {
        api.expect(status, "PATCH domains/one.example", json!({"ignore_case": on}))
    };
    let answers =
        || ["one.example/CODE0", "one.example/code999", "/plain"].map(|target| site.visit(target));
    ignore_case(409, true);
    assert_eq!(answers(), ["404", "301 /other", "404"]);
    api.expect(204, "DELETE links/code999?domain=one.example", "");
    ignore_case(200, true);
    assert_eq!(answers(), ["301 /to/0", "410", "404"]);
    assert_eq!(site.visit("one.example/CODE999"), "301 /to/999");
    ignore_case(200, false);
    assert_eq!(answers(), ["404", "410", "404"]);
}

#[test]
fn erasing_an_owner_leaves_the_feed_whole_for_everyone_else() {
    let site = Site::new();
    let (api, [_control, engine]) = site.both("");
    let ann = site.user("ann", "editor");
    api.alias(201, "early");
    engine.stop();
    let secret = |at: usize| json!({"url": format!("https://secret.example/{at}"), "custom_alias": format!("s{at}")});
    ann.expect(200, "POST bulk", bulk(1200, secret));
    ann.with("Idempotency-Key", "k").expect(201, "POST links", secret(1200));
    ann.expect(200, "PATCH links/s7", json!({"url": "https://secret.example/edited"}));
    api.alias(201, "late");
    api.expect(200, "PATCH domains/*", json!({"ignore_case": true}));
    assert_eq!(api.expect(200, "DELETE data?owner_id=ann", "")["erased"], 1201);

    site.cli("backup backup").ok();
    let holds_secret = |bytes: &[u8]| bytes.windows(14).any(|window| window == b"secret.example");
    assert!(!holds_secret(&std::fs::read(site.path("backup")).unwrap()));
    let _engine = site.follower("");
    assert_eq!(site.metric(crate::harness::ADMIN, "carom_snapshot_downloads_total"), 0.0);
    assert_eq!(
        ["/S7", "/s1200", "/LATE"].map(|target| site.visit(target)),
        ["410", "410", "302 https://example.org/late"]
    );
    eventually("the engine's files to be clean", || {
        let files = std::fs::read_dir(site.path("carom-data/engine")).unwrap();
        !files
            .flat_map(|file| std::fs::read(file.unwrap().path()))
            .any(|bytes| holds_secret(&bytes))
    });
}

#[test]
fn a_backup_made_under_writes_holds_one_state() {
    let site = Site::new();
    let _control = site.control("");
    let api = site.api();
    api.expect(
        200,
        "POST bulk",
        bulk(MANY, |at| json!({"url": "https://example.org/0", "custom_alias": format!("c{at}")})),
    );
    let last = format!("c{}", MANY - 1);
    let done = std::sync::atomic::AtomicBool::new(false);
    std::thread::scope(|scope| {
        let _ending = crate::harness::Done(&done);
        // In any one state, the first link is as new as the last, or one step newer.
        scope.spawn(|| {
            for step in (1..).take_while(|_| !done.load(std::sync::atomic::Ordering::Relaxed)) {
                for code in ["c0", &last] {
                    api.expect(
                        200,
                        &format!("PATCH links/{code}"),
                        json!({"title": step.to_string()}),
                    );
                }
            }
        });
        eventually("the first step", || api.get(&format!("links/{last}"))["title"].is_string());
        site.cli("backup backup").ok();
    });
    site.cli("restore backup").ok();
    let step = |code: &str| {
        api.get(&format!("links/{code}"))["title"].as_str().unwrap().parse::<u64>().unwrap()
    };
    assert!([0, 1].contains(&(step("c0") - step(&last))));
    assert_eq!(count(&site), MANY);
}
