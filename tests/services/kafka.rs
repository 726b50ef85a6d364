//! Kafka's codecs, TLS and SASL, against librdkafka's mock cluster behind `.ci/broker.py`.

use crate::{
    clickhouse::{batch, clickhouse, ship},
    harness::{Authority, Ran, Server, Site, eventually, now_ms},
};
use serde_json::Value;
use std::{collections::BTreeMap, process::Command};

const OPEN: u16 = 9092;
const SECURE: u16 = 9093;

fn broker(site: &Site) -> Server {
    let ip = site.address(SECURE).ip().to_string();
    Authority::new(site).issue(site, "broker", &ip);
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/broker.py");
    site.serve(&format!("python3 {script} {ip} broker.pem broker.key"), SECURE)
}

/// Has kcat write a record of one request for an unknown path. That also creates the topic.
fn produce(site: &Site, topic: &str, codec: &str) {
    let path = format!("{codec}/{}", "compressible".repeat(10));
    site.write("record", format!("carom_clicks_v1\t0\n{path}\t1\t1\t1\n"));
    let arguments = format!("-P -b {} -t {topic} -z {codec} record", site.address(OPEN));
    Ran::of(Command::new("kcat").args(arguments.split(' ')).current_dir(site.path(""))).ok();
}

/// How often the unknown paths that start like this were asked for.
fn requests(site: &Site, start: &str) -> u64 {
    let answer = site.api().send("GET analytics", "").body;
    let tops: serde_json::Value = serde_json::from_str(&answer).unwrap();
    let paths = tops["unknown_paths"].as_array().into_iter().flatten();
    let wanted = paths.filter(|path| path["target"].as_str().unwrap().starts_with(start));
    wanted.map(|path| path["requests"].as_u64().unwrap()).sum()
}

#[test]
fn records_in_every_codec_are_consumed() {
    let site = Site::new();
    let (_clickhouse, flags) = clickhouse(&site);
    let _broker = broker(&site);
    let codecs = ["none", "gzip", "snappy", "lz4", "zstd"];
    for codec in codecs {
        produce(&site, "carom-clicks", codec);
    }
    let flags = format!("{flags} --kafka kafka://{}", site.address(OPEN));
    let control = site.control(&flags);
    for codec in codecs {
        eventually(codec, || requests(&site, codec) == 1);
    }

    drop(control);
    produce(&site, "zstd", "none");
    let control = site.control(&format!("{flags}/zstd"));
    eventually("advice", || control.log().contains("compression.type is zstd; set that to"));
}

#[test]
fn routes_and_variants_pass_through_kafka() {
    let site = Site::new();
    let (_clickhouse, flags) = clickhouse(&site);
    let _broker = broker(&site);
    produce(&site, "carom-clicks", "none");
    let _control = site.control(&format!("{flags} --kafka kafka://{}", site.address(OPEN)));
    let embedded = Site::new();
    let _embedded = embedded.control("");
    let batch = batch(1, now_ms());
    for site in [&site, &embedded] {
        site.api().alias(201, "c1");
        ship(site, &batch);
        ship(site, &batch);
    }
    let report = |site: &Site| site.api().get("links/c1/analytics?group_by=variant");
    assert!(report(&embedded)["groups"]["de/b"].as_u64() > Some(0));
    eventually("the same report", || report(&site) == report(&embedded));
}

#[test]
fn clicks_pass_over_tls_with_each_kind_of_login() {
    let site = Site::new();
    let (_clickhouse, flags) = clickhouse(&site);
    let _broker = broker(&site);
    produce(&site, "carom-clicks", "none");
    let start = |password: &str, rest: &str| {
        let url = format!("kafkas://carom:{password}@{}", site.address(SECURE));
        site.control(&format!("{flags} --kafka {url}{rest}"))
    };
    let now_ms = now_ms();
    for (number, query) in (1..).zip(["", "?sasl=scram-sha-256", "?sasl=scram-sha-512"]) {
        let _control = start("se/cret", &format!("{query} --ca-file ca.pem"));
        ship(&site, &batch(number, now_ms));
        eventually(query, || requests(&site, "x/gone") == 2 * u64::from(number));
    }

    let control = start("mistyped", " --ca-file ca.pem");
    eventually("the refusal", || control.log().contains("SaslAuthenticationFailed"));
    assert!(!control.log().contains("mistyped"));
    drop(control);
    let control = start("se/cret", "");
    eventually("distrust", || control.log().contains("UnknownIssuer"));
}

/// People's and bots' clicks by short URL and minute, as the last line on each has them.
fn counts_of_flink(site: &Site, events: &str) -> BTreeMap<[String; 2], [u64; 2]> {
    site.write("events.jsonl", events);
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/flink.py");
    let changes = Ran::of(Command::new("python3").arg(script).arg(site.path("events.jsonl"))).ok();
    let rows =
        changes.lines().filter_map(|line| line.strip_prefix("+I[").or(line.strip_prefix("+U[")));
    let count = |row: &str| {
        let [url, minute, people, bots] =
            row.trim_end_matches(']').split(", ").collect::<Vec<_>>()[..]
        else {
            panic!("Flink has printed {row}");
        };
        ([url, minute].map(String::from), [people, bots].map(|count| count.parse().unwrap()))
    };
    rows.map(count).collect()
}

#[test]
fn each_click_becomes_an_event_and_flink_counts_them_as_control_does() {
    let site = Site::new();
    let _broker = broker(&site);
    // The mock cluster makes a topic only for a client that asks for it by name.
    let kcat = |arguments: &str| {
        let brokers = site.address(OPEN).to_string();
        Ran::of(
            Command::new("kcat").args(["-b", &brokers, "-t", "events"]).args(arguments.split(' ')),
        )
        .ok()
    };
    kcat("-L");
    let topic = format!("kafka://{}/events", site.address(OPEN));
    site.cli(&format!(
        "control --clickhouse http://{}/x --kafka {topic} --kafka-events {topic}",
        site.address(9)
    ))
    .fails(1, "another topic");
    let _control = site.control(&format!("--kafka-events {topic}"));
    let api = site.api();
    let codes = ["c1", "c5", "c6"];
    api.aliases(201, &codes);
    let now = jiff::Timestamp::now();
    ship(&site, &batch(1, now.as_millisecond() as u64));

    let events = kcat("-C -e -q");
    let records: Vec<Value> =
        events.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let in_the_log = api.get("events?type=link.clicked&limit=20");
    let in_the_log = in_the_log["events"].as_array().unwrap();
    assert!(in_the_log.len() == 20 && in_the_log.iter().all(|event| records.contains(event)));

    let mut ours = BTreeMap::new();
    let from = now - jiff::SignedDuration::from_hours(10 * 24);
    for code in codes {
        let report = api.get(&format!("links/{code}/analytics?granularity=minute&from={from}"));
        for bucket in report["series"].as_array().unwrap() {
            let minute = bucket["time"].as_str().unwrap()[..16].replace('T', " ");
            let counts = ["clicks", "bot_clicks"].map(|name| bucket[name].as_u64().unwrap());
            if counts != [0; 2] {
                ours.insert([format!("https://go.example/{code}"), minute], counts);
            }
        }
    }
    assert!(ours.len() > 100, "only {} minutes have clicks", ours.len());
    // Every event comes twice, as after a crash.
    assert_eq!(counts_of_flink(&site, &format!("{events}\n{events}\n")), ours);
}

#[test]
fn no_click_reaches_clickhouse_before_its_event_has_reached_kafka() {
    let site = Site::new();
    let (_clickhouse, flags) = clickhouse(&site);
    let topic = format!("kafka://{}/carom-events", site.address(OPEN));
    let _control = site.control(&format!("{flags} --kafka-events {topic}"));
    let api = site.api();
    api.alias(201, "c1");
    let batch = batch(1, now_ms());
    assert_eq!(api.try_send("POST clicks", &batch).unwrap().status, 503);
    assert_eq!(requests(&site, "x/gone"), 0);

    let _broker = broker(&site);
    produce(&site, "carom-events", "none");
    ship(&site, &batch);
    eventually("the batch", || requests(&site, "x/gone") == 2);
}
