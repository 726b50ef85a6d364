//! What an operator can learn of a running installation.

use crate::harness::{API, Ran, Site, eventually};
use rustix::process::Signal;

/// Each check that is not about the machine, with its verdict and what it has found.
fn diagnosis(ran: Ran) -> Vec<String> {
    let report = ran.json();
    let findings = report["findings"].as_array().unwrap().iter();
    let line = |it: &serde_json::Value| {
        ["check", "verdict", "found"].map(|member| it[member].as_str().unwrap()).join(": ")
    };
    findings.map(line).skip_while(|line| !line.starts_with("clock source")).skip(1).collect()
}

#[test]
fn the_doctor_and_the_list_of_engines_show_what_is_running() {
    let site = Site::new();
    assert_eq!(diagnosis(site.cli("doctor --json")), [""; 0]);
    let _control = site.control("");
    site.api().alias(201, "a");
    assert_eq!(
        diagnosis(site.cli("doctor --json")),
        ["control: ok: ready", "last backup: warning: never", "engines: warning: 0 of 0 in step"]
    );
    assert!(diagnosis(site.run("doctor --json")).contains(&"engines: warning: unknown".into()));

    let engine = site.follower("");
    site.cli("backup saved").ok();
    let healthy = [
        "control: ok: ready",
        "last backup: ok: 0 h ago",
        "engines: ok: 1 of 1 in step",
        "engine: ok: ready",
        "engine's feed: ok: current",
    ];
    eventually("health", || diagnosis(site.cli("doctor --json")) == healthy);
    assert!(site.cli("engines").ok().contains("connected"));
    assert_eq!(site.cli("engines --json").json()["engines"][0]["lag"], 0);

    engine.signal(Signal::STOP);
    assert_eq!(diagnosis(site.cli("doctor --json"))[3..], ["engine: warning: not ready"]);
    drop(engine);
    eventually("the engine's end", || site.cli("engines").ok().contains("silent for"));
    assert_eq!(diagnosis(site.cli("doctor --json"))[2], "engines: warning: 0 of 1 in step");
}

#[test]
fn control_logs_an_engine_that_it_refuses_and_only_once() {
    let site = Site::new();
    let control = site.control("");
    let _engine = site.spawn(site.follower_command("").env("CAROM_API_KEY", "mistyped"));
    let refusals = || site.api().try_send("GET /metrics", "").unwrap().body;
    eventually("the first refusal", || refusals().contains("status=\"401\""));
    for _ in 0..5 {
        site.bearing("mistyped").expect(401, "GET feed?after=x", "");
    }
    let log = control.log();
    assert_eq!(log.matches("refused the feed to an engine at 127.").count(), 1, "{log}");
    assert!(log.contains("its API key is") && !log.contains("mistyped"), "{log}");
    assert_eq!(site.metric(API, "carom_engines_connected"), 0.0);
}
