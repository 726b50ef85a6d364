//! `carom abuse`

use crate::{
    args::api::Abuse,
    client::{Client, encode},
    output::{columns, print},
};
use anyhow::Result;
use serde_json::{Value, json};
use std::collections::HashSet;

pub fn run(client: &Client, command: Abuse, json: bool) -> Result<()> {
    let change = |method, path: String, body: Value, outcome: String| {
        client.send(method, &path, body.to_string())?;
        print(json, &json!({"done": outcome}), &outcome)
    };
    match command {
        Abuse::Reports => {
            let queue = client.get("reports")?;
            let rows = queue["reports"].as_array().into_iter().flatten().map(report_row).collect();
            print(json, &queue, columns(&rows, &["id", "count", "link", "destination", "reason"]))
        }
        Abuse::Takedowns => {
            let all = client.get("takedowns")?;
            print(json, &all, columns(&all["takedowns"], &["domain", "at", "reason"]))
        }
        Abuse::Dismiss { id } => change(
            "PUT",
            format!("reports/{id}"),
            json!({"decision": "dismiss"}),
            format!("report {id} is dismissed"),
        ),
        Abuse::Block { id } => change(
            "PUT",
            format!("reports/{id}"),
            json!({"decision": "block"}),
            format!("the link of report {id} answers 451"),
        ),
        Abuse::Takedown { domain, reason } => change(
            "PUT",
            format!("takedowns/{}", encode(&domain)),
            json!({"reason": reason}),
            format!("links to {domain} answer 451"),
        ),
        Abuse::Lift { domain } => change(
            "DELETE",
            format!("takedowns/{}", encode(&domain)),
            json!({}),
            format!("links to {domain} redirect again"),
        ),
    }
}

fn report_row(report: &Value) -> Value {
    json!({
        "id": report["id"],
        "count": report["count"],
        "link": report["link"]["short_url"],
        "destination": destinations(report),
        "reason": report["reason"],
    })
}

/// All of them, since `long_url` may be a decoy that no visitor is sent to. Those that were reported
/// come first.
fn destinations(report: &Value) -> Vec<&str> {
    let link = &report["link"];
    let reasons = report["reasons"].as_array().into_iter().flatten();
    let mut urls: Vec<_> =
        reasons.filter_map(|it| it["destinations"].as_array()).flatten().collect();
    urls.push(&link["long_url"]);
    for route in link["routes"].as_array().into_iter().flatten() {
        urls.push(&route["long_url"]);
        let variants = route["split"].as_array().into_iter().flatten();
        urls.extend(variants.map(|variant| &variant["long_url"]));
    }
    urls.push(&link["expired_url"]);
    let mut seen = HashSet::new();
    let texts = urls.into_iter().filter_map(Value::as_str);
    texts.filter(|url| !url.is_empty() && seen.insert(*url)).collect()
}
