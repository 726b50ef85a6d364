//! `carom engines`

use crate::{
    client::Client,
    output::{columns, print},
};
use anyhow::Result;
use serde_json::{Value, json};

pub fn run(client: &Client, json: bool) -> Result<()> {
    let all = client.get("engines")?;
    let row = |engine: &Value| {
        let state = match engine["connected"].as_bool() {
            Some(true) => "connected".into(),
            _ => format!("silent for {} s", engine["seconds_since_contact"]),
        };
        json!({
            "engine": engine["place"],
            "version": engine["version"].as_str().unwrap_or("the first release"),
            "state": state,
            "commits_behind": engine["lag"],
            "requests_a_second": engine["requests_per_second"].as_f64().map(|rate| rate as u64),
        })
    };
    let rows: Vec<_> = all["engines"].as_array().into_iter().flatten().map(row).collect();
    if rows.is_empty() && !json {
        say!("no engine has followed this control in the last few minutes");
    }
    let shown = ["engine", "version", "state", "commits_behind", "requests_a_second"];
    print(json, &all, columns(&rows.into(), &shown))
}
