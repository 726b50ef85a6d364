//! The files in `deploy/`, before the programs that read them.

use crate::harness::{ADMIN, API, Ran, Site, Visitor};
use serde_json::{Value, json};
use std::{collections::HashSet, fs, process::Command};

const DEPLOY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/deploy");

fn read(name: &str) -> String {
    fs::read_to_string(format!("{DEPLOY}/{name}")).unwrap()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|char: char| !char.is_alphanumeric() && char != '_')
}

/// What a control and an engine serve.
fn metrics(site: &Site) -> [String; 2] {
    let _servers = site.both("");
    [API, ADMIN].map(|port| Visitor::try_new(site.address(port)).unwrap().get("/metrics").body)
}

fn assert_metrics_exist(queries: &str) {
    let served = metrics(&Site::new()).concat();
    let served: HashSet<_> = served.lines().filter_map(|line| words(line).next()).collect();
    let names: Vec<_> = words(queries).filter(|word| word.starts_with("carom_")).collect();
    assert!(!names.is_empty(), "the queries name no metric");
    for name in names {
        assert!(served.contains(name), "no server has {name}");
    }
}

#[test]
fn prometheus_can_read_the_metrics() {
    let site = Site::new();
    for text in metrics(&site) {
        site.write("metrics", text);
        let checked = Ran::of(
            Command::new("promtool")
                .args(["check", "metrics"])
                .stdin(fs::File::open(site.path("metrics")).unwrap()),
        );
        // Status 3 is advice on names.
        assert!(matches!(checked.code, Some(0 | 3)), "{}", checked.stderr);
    }
}

#[test]
fn each_alert_fires_when_it_should_and_on_metrics_that_exist() {
    let test = ["test", "rules", "alerts.test.yml"];
    Ran::of(Command::new("promtool").current_dir(DEPLOY).args(test)).ok();
    let rules = read("alerts.yml");
    assert_metrics_exist(&rules);
    let alerts: Vec<_> = words(&rules).filter(|word| word.starts_with("Carom")).collect();
    assert!(!alerts.is_empty());
    for file in ["alerts.test.yml", "../docs/runbook.md"] {
        let text = read(file);
        for alert in &alerts {
            assert!(text.contains(alert), "{file} lacks {alert}");
        }
    }
}

#[test]
fn the_grafana_dashboard_has_sound_queries_on_metrics_that_exist() {
    let dashboard: Value = serde_json::from_str(&read("grafana.json")).unwrap();
    let panels = dashboard["panels"].as_array().unwrap();
    let plots = panels.iter().filter(|panel| panel["type"] != "row");
    let as_rule = |target: &Value| {
        let query = target["expr"].as_str().unwrap().replace("$__rate_interval", "5m");
        json!({"record": "plot", "expr": query})
    };
    let rules: Vec<_> =
        plots.flat_map(|plot| plot["targets"].as_array().unwrap()).map(as_rule).collect();
    assert!(!rules.is_empty());
    let rules = json!({"groups": [{"name": "plots", "rules": rules}]}).to_string();
    let site = Site::new();
    site.write("rules.yml", &rules);
    let check = ["check", "rules", "--lint=none"];
    Ran::of(Command::new("promtool").args(check).arg(site.path("rules.yml"))).ok();
    assert_metrics_exist(&rules);
}

#[test]
fn systemd_accepts_the_unit() {
    let site = Site::new();
    let unit = read("carom.service");
    site.write("carom.service", unit.replace("/usr/bin/carom", &crate::harness::binary()));
    let verified = Ran::of(
        Command::new("systemd-analyze")
            .args(["verify", "--man=no"])
            .arg(site.path("carom.service")),
    );
    assert!(
        verified.code == Some(0) && !verified.stderr.contains("carom.service"),
        "{}",
        verified.stderr
    );
}
