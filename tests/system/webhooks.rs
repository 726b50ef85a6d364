//! Events by webhook. `tests/services` has a library of Standard Webhooks check their signatures.

use crate::harness::{API, Api, Site, StandIn, eventually};
use serde_json::{Value, json};
use std::{
    collections::HashSet,
    io::{self, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::{
        Arc,
        atomic::{AtomicU16, Ordering::Relaxed},
    },
};

const ALLOW_LOOPBACK: &str = "--webhook-allow 127.0.0.0/8";

/// It answers with the status that is in the cell.
fn receiver(status: u16) -> (StandIn, Arc<AtomicU16>) {
    let status = Arc::new(AtomicU16::new(status));
    let theirs = status.clone();
    (StandIn::start(move |_| (theirs.load(Relaxed), Vec::new())), status)
}

fn received(receiver: &StandIn) -> Vec<Value> {
    let bodies =
        receiver.asked().into_iter().map(|asked| serde_json::from_str(&asked.body).unwrap());
    bodies
        .flat_map(|body: Value| body["events"].as_array().cloned().unwrap_or(vec![body]))
        .collect()
}

fn codes(receiver: &StandIn) -> String {
    received(receiver).iter().filter_map(|event| event["data"]["short_code"].as_str()).collect()
}

/// Creates a webhook, and gives its path in the API.
fn subscribe(api: &Api, webhook: Value) -> String {
    format!("webhooks/{}", api.expect(201, "POST webhooks", webhook)["id"].as_str().unwrap())
}

fn wait_for_error(api: &Api, path: &str, text: &str) {
    eventually(text, || api.get(path)["error"].as_str().is_some_and(|error| error.contains(text)));
}

#[test]
fn a_failed_delivery_is_logged_and_repeated_and_all_can_be_replayed() {
    let site = Site::new();
    let _control = site.control(ALLOW_LOOPBACK);
    let admin = site.api();
    let ann = site.customer("ann");
    ann.alias(201, "z");
    let (receiver, status) = receiver(500);
    let path =
        subscribe(&ann, json!({"url": receiver.url, "events": ["link.created"], "batch_size": 1}));
    assert!(ann.get(&path).get("secret").is_none());
    ann.alias(201, "a");
    admin.alias(201, "x");
    ann.expect(204, "DELETE links/a", "");
    ann.alias(201, "b");
    wait_for_error(&ann, &path, "it answers 500");
    eventually("the metric", || site.metric(API, "carom_webhooks_failing") == 1.0);
    status.store(200, Relaxed);
    let log = format!("{path}/deliveries");
    eventually("both", || ann.get(&log)["deliveries"][1]["status"] == 200);
    assert_eq!(codes(&receiver), "ab");
    let [second, first, failed] = [0, 1, 2].map(|at| ann.get(&log)["deliveries"][at].take());
    assert_eq!((&failed["status"], &failed["message_id"]), (&json!(500), &first["message_id"]));
    assert_eq!(first["message_id"], receiver.asked()[0].header("webhook-id"));

    ann.expect(200, &format!("POST {path}/replay"), json!({"cursor": second["cursor"]}));
    eventually("the replay", || codes(&receiver) == "abb");
    site.cli(&format!("webhooks replay {}", &path["webhooks/".len()..])).ok();
    eventually("the whole replay", || codes(&receiver) == "abbzab");

    status.store(410, Relaxed);
    ann.alias(201, "c");
    eventually("its end", || ann.get(&path)["is_enabled"] == false);
    status.store(200, Relaxed);
    ann.expect(200, &format!("PATCH {path}"), json!({"is_enabled": true}));
    eventually("what has waited", || codes(&receiver) == "abbzabc");
}

#[test]
fn an_owners_webhook_reaches_no_private_address_and_follows_no_redirect() {
    let site = Site::new();
    let control = site.control(ALLOW_LOOPBACK);
    let ann = site.customer("ann");
    let (inside, _) = receiver(200);
    let by_name = inside.url.replace("127.0.0.1", "localhost");
    let location = format!("Location: {}\r\n", inside.url).leak();
    let moved = StandIn::with_headers(location, |_| (307, Vec::new()));
    let path = subscribe(&ann, json!({"url": moved.url}));
    ann.alias(201, "a");
    wait_for_error(&ann, &path, "redirects are not followed");
    ann.expect(200, &format!("PATCH {path}"), json!({"url": inside.url, "is_enabled": false}));

    // What was allowed when it was saved is judged again at each call.
    control.stop();
    let _control = site.control("");
    ann.expect(200, &format!("PATCH {path}"), json!({"is_enabled": true}));
    wait_for_error(&ann, &path, "a private address");
    let as_number = inside.url.replace("127.0.0.1", "2130706433");
    for url in [&inside.url, &by_name, &as_number, "ftp://example.org/"] {
        ann.expect(422, "POST webhooks", json!({"url": url}));
        ann.expect(422, &format!("PATCH {path}"), json!({"url": url}));
    }
    assert!(inside.asked().is_empty());

    site.cli(&format!("webhooks create {}", inside.url)).ok();
    ann.alias(201, "b");
    eventually("the admin's", || codes(&inside) == "b");
}

#[test]
fn endpoints_that_never_answer_hold_up_no_other() {
    let site = Site::new();
    let _control = site.control(ALLOW_LOOPBACK);
    let (ann, bea) = (site.customer("ann"), site.customer("bea"));
    let silent = TcpListener::bind(site.address(9000)).unwrap();
    let stuck = [(); 10]
        .map(|()| subscribe(&ann, json!({"url": format!("http://{}/", site.address(9000))})));
    ann.alias(201, "a");
    let _calls = [(); 10].map(|()| silent.accept().unwrap());
    let (receiver, _) = receiver(200);
    subscribe(&bea, json!({"url": receiver.url}));
    bea.alias(201, "b");
    eventually("the other's event", || codes(&receiver) == "b");
    for path in stuck {
        assert_eq!(
            ann.get(&format!("{path}/deliveries"))["deliveries"],
            json!([]),
            "it has timed out"
        );
    }
}

/// Otherwise the next test could count a delivery that a kill has cut short.
#[test]
fn the_receiver_takes_only_whole_requests() {
    const REQUEST: &str = "POST / HTTP/1.1\r\ncontent-length: 2\r\n\r\n{}";
    let (receiver, _) = receiver(200);
    for sent_bytes in 0..=REQUEST.len() {
        let mut client = TcpStream::connect(receiver.url.trim_start_matches("http://")).unwrap();
        client.write_all(&REQUEST.as_bytes()[..sent_bytes]).unwrap();
        client.shutdown(Shutdown::Write).unwrap();
        let answer = io::read_to_string(client).unwrap();
        assert_eq!(answer.is_empty(), sent_bytes < REQUEST.len(), "after {sent_bytes} bytes");
    }
    assert_eq!(received(&receiver), [json!({})]);
}

#[test]
fn no_click_is_lost_across_kills_of_control_and_an_outage_of_the_receiver() {
    const ROUNDS: usize = 4;
    const CLICKS_PER_ROUND: usize = 1500;
    let site = Site::new();
    let (api, [mut control, _engine]) = site.both("");
    api.alias(201, "a");
    let (receiver, status) = receiver(200);
    subscribe(&api, json!({"url": receiver.url, "events": ["link.clicked"]}));
    let mut visitor = site.visitor();
    for round in 0..ROUNDS {
        status.store(if round % 2 == 0 { 200 } else { 503 }, Relaxed);
        for _ in 0..CLICKS_PER_ROUND {
            assert_eq!(visitor.get("/a").status, 302);
        }
        eventually("a first batch", || !receiver.asked().is_empty());
        drop(control);
        control = site.control("");
    }
    status.store(200, Relaxed);
    let distinct = || {
        HashSet::<_>::from_iter(received(&receiver).iter().map(|event| event["id"].to_string()))
            .len()
    };
    eventually("all clicks", || distinct() >= ROUNDS * CLICKS_PER_ROUND);
    assert_eq!(distinct(), ROUNDS * CLICKS_PER_ROUND);
    assert!(receiver.asked().len() < CLICKS_PER_ROUND / 10, "they come in batches");
}
