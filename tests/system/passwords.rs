//! Links with a password or a confirmation, on an engine with no control.

use crate::harness::{BROWSER, DRIVERS, Server, Site, VISITORS, Visitor, eventually};
use serde_json::json;

const SECRET: &str = "https://example.org/secret";
const RIGHT: &str = "password=open+s%C3%A9same%26";

fn start(flags: &str) -> (Site, Server) {
    let site = Site::new();
    let links = json!([
        {"short_code": "locked", "long_url": SECRET, "password": "open sésame&", "redirect_status": 307, "forward_query": true},
        {"short_code": "other", "long_url": SECRET, "password": "open sésame&"},
        {"short_code": "asks", "long_url": SECRET, "confirm": true, "preview": {"title": "A title"}},
        {"short_code": "api", "long_url": "/posted", "redirect_status": 307},
    ]);
    site.snapshot_of("s", links);
    let engine = site.engine(&format!("--snapshot s {flags}"));
    (site, engine)
}

#[test]
fn only_the_right_password_or_the_button_gives_the_destination() {
    for driver in DRIVERS {
        let (site, engine) = start(&format!("--io {driver} --access-log log"));
        let slack = "User-Agent: Slackbot-LinkExpanding 1.0\r\n";
        for (request, headers, body, status, words) in [
            ("GET /locked", BROWSER, "", 200, r#"name="password""#),
            ("GET /locked?password=open+s%C3%A9same%26", "", "", 200, r#"name="password""#),
            ("GET /locked+", BROWSER, "", 200, "only when it is opened"),
            ("POST /locked", BROWSER, "password=open", 403, "wrong"),
            ("POST /locked", BROWSER, "", 403, "wrong"),
            ("POST /locked", BROWSER, &format!("{RIGHT}&x={}", "x".repeat(2000)), 403, "wrong"),
            ("PUT /locked", BROWSER, RIGHT, 405, ""),
            ("GET /asks", BROWSER, "", 200, r#"<form method="post">"#),
            ("GET /asks+", BROWSER, "", 200, "only when it is opened"),
            ("GET /asks", slack, "", 200, "A title"),
        ] {
            let answer = site.ask(request, headers, body);
            assert!(
                answer.status == status && answer.body.contains(words),
                "{request}: {answer:?}"
            );
            assert!(!format!("{answer:?}").contains("secret"), "{request}: {answer:?}");
        }
        // The second time, the engine knows the password without hashing it.
        for _ in 0..2 {
            let answer = site.ask("POST /locked?a=1", BROWSER, &format!("other=1&{RIGHT}"));
            assert_eq!(answer.brief(), format!("303 {SECRET}?a=1"));
            assert_eq!(answer.header("cache-control"), Some("private, no-store"));
            assert_eq!(site.ask("POST /locked", BROWSER, "password=open").status, 403);
        }
        assert_eq!(site.ask("POST /locked", "", "password=open+se%CC%81same%26").status, 303);
        assert_eq!(site.ask("PUT /asks", "", "").header("allow"), Some("GET, HEAD, POST"));
        assert_eq!(site.ask("POST /asks", BROWSER, "").brief(), format!("303 {SECRET}"));
        assert_eq!(site.ask("POST /api", BROWSER, "a=b").brief(), "307 /posted");
        let log = || std::fs::read_to_string(site.path("log")).unwrap();
        eventually("the log", || log().contains("/api"));
        assert!(!(log() + &engine.log()).contains("secret") && !log().contains("same"));
    }
}

#[test]
fn a_form_is_read_however_it_is_framed_and_split() {
    let (site, _engine) = start("");
    let head = "POST /locked HTTP/1.1\r\nHost: x\r\n";
    let sized = format!("{head}Content-Length: {}\r\n", RIGHT.len());
    let (first, second) = RIGHT.split_at(5);
    let chunked = format!(
        "{head}Transfer-Encoding: chunked\r\n\r\n5\r\n{first}\r\n{:x}\r\n{second}\r\n0\r\n\r\n",
        second.len()
    );
    let mut visitor = site.visitor();
    for request in [format!("{sized}X: {}\r\n\r\n{RIGHT}", "x".repeat(600)), chunked] {
        let requests = format!("{request}GET /api HTTP/1.1\r\nHost: x\r\n\r\n");
        for step in [requests.len(), 7] {
            for piece in requests.as_bytes().chunks(step) {
                visitor.send(piece).unwrap();
            }
            assert_eq!([(); 2].map(|()| visitor.answer().unwrap().status), [303, 307]);
        }
    }
    let upload = "Content-Type: application/json\r\nContent-Length: 2\r\nExpect: 100-continue\r\n";
    let mut uploader = site.visitor();
    uploader.send(format!("POST /api HTTP/1.1\r\nHost: x\r\n{upload}\r\n")).unwrap();
    assert_eq!(uploader.answer().unwrap().status, 307);
    visitor.send(format!("{sized}Expect: 100-continue\r\n\r\n")).unwrap();
    assert_eq!(visitor.answer().unwrap().status, 100);
    visitor.send(RIGHT).unwrap();
    visitor.0.get_ref().shutdown(std::net::Shutdown::Write).unwrap();
    assert_eq!(visitor.answer().unwrap().status, 303);
}

#[test]
fn wrong_passwords_shut_out_their_sender_and_nobody_else() {
    let (site, _engine) = start("");
    let post = |client: &str, form: &str| {
        let mut visitor = Visitor::from(client, site.address(VISITORS));
        let length = form.len();
        visitor
            .send(format!(
                "POST /locked HTTP/1.1\r\nHost: x\r\nContent-Length: {length}\r\n\r\n{form}"
            ))
            .unwrap();
        visitor.answer().unwrap().status
    };
    std::thread::scope(|scope| {
        let crowd: Vec<_> = (0..40).map(|_| scope.spawn(|| post("127.0.0.2", RIGHT))).collect();
        assert!(crowd.into_iter().all(|visitor| visitor.join().unwrap() == 303));
    });
    let wrong: Vec<_> = (0..30).map(|at| post("127.0.0.2", &format!("password={at}"))).collect();
    assert_eq!(wrong[..10], [403; 10]);
    assert!(wrong.iter().filter(|&&status| status == 429).count() >= 15, "{wrong:?}");
    assert_eq!(post("127.0.0.3", RIGHT), 303);
}

#[test]
fn a_crowd_that_guesses_at_one_link_keeps_nobody_from_another() {
    let (site, _engine) = start("");
    let post = |client: usize, path: &str, form: &str| {
        let mut visitor = Visitor::from(&format!("127.0.1.{client}"), site.address(VISITORS));
        let head = format!("POST {path} HTTP/1.1\r\nHost: x\r\nContent-Length: {}", form.len());
        visitor.send(format!("{head}\r\n\r\n{form}")).unwrap();
        visitor
    };
    let mut crowd: Vec<_> =
        (1..=90).map(|client| post(client, "/locked", &format!("password={client}"))).collect();
    // The cores take them in no fixed order.
    let (early, late) = crowd.split_at_mut(45);
    assert!(late.iter_mut().rev().any(|guesser| guesser.answer().unwrap().status == 503));
    assert_eq!(post(91, "/other", RIGHT).answer().unwrap().status, 303);
    assert!(early.iter_mut().any(|guesser| guesser.answer().unwrap().status == 403));
}
