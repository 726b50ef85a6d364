//! Other people's clients, unchanged: Shlink's, YOURLS's, Standard Webhooks' and a generated one.

use crate::harness::{API, KEY, Ran, Site, StandIn, VISITORS, eventually};
use serde_json::json;
use std::process::Command;

/// `script` is a path in the repository.
fn run(site: &Site, script: &str, arguments: &[&str]) -> Ran {
    let interpreter = if script.ends_with(".js") { "node" } else { "python3" };
    let mut command = Command::new("timeout");
    command.args(["120", interpreter, &format!("{}/{script}", env!("CARGO_MANIFEST_DIR"))]);
    Ran::of(command.args(arguments).current_dir(site.path("")).env("NO_PROXY", "*"))
}

fn url(site: &Site, port: u16) -> String {
    format!("http://{}", site.address(port))
}

#[test]
fn shlinks_sdk_works() {
    let site = Site::new();
    let _servers = site.both("");
    site.cli("domains set ann.example --owner ann").ok();
    let key = site.cli("keys create ann --rate-limit 0").ok();
    run(&site, ".ci/js/shlink.js", &[&url(&site, API), &url(&site, VISITORS), &key]).ok();
}

#[test]
fn two_clients_of_yourls_work() {
    let site = Site::new();
    let _servers = site.both("");
    let key = site.cli("keys create ann").ok();
    run(&site, "tests/clients/yourls_clients.py", &[&url(&site, API), &key]).ok();
    assert_eq!(site.visit("/first"), "302 https://example.org/?a=1&b=2");
}

#[test]
fn standardwebhooks_verifies_deliveries() {
    let site = Site::new();
    let _control = site.control("");
    let api = site.api();
    let receiver = StandIn::start(|_| (200, Vec::new()));
    let secret = site.cli(&format!("webhooks create {}", receiver.url)).ok();
    api.expect(201, "POST links", json!({"long_url": "https://example.org/", "title": "Één"}));
    eventually("the delivery", || !receiver.asked().is_empty());
    let asked = receiver.asked().remove(0);
    let names = ["webhook-id", "webhook-timestamp", "webhook-signature"];
    let headers =
        serde_json::Value::from_iter(names.map(|name| (name, asked.header(name)))).to_string();
    let verify =
        |secret, body| run(&site, "tests/clients/verify_webhook.py", &[secret, &headers, body]);
    assert_eq!(verify(&secret, &asked.body).json()["events"][0]["data"]["title"], "Één");
    let altered = asked.body.replace("example.org", "example.net");
    verify(&secret, &altered).fails(1, "No matching signature");
}

#[test]
fn a_generated_python_client_has_every_operation() {
    let site = Site::new();
    let _control = site.control("");
    site.write("openapi.json", site.anonymous().get("openapi.json").to_string());
    let flags =
        "generate --path openapi.json --meta none --output-path carom_client --fail-on-warning";
    Ran::of(
        Command::new("openapi-python-client").args(flags.split(' ')).current_dir(site.path("")),
    )
    .ok();
    let operations =
        run(&site, "tests/clients/generated_client.py", &[&url(&site, API), KEY]).json();
    assert!(operations.as_u64() >= Some(60), "{operations}");
}
