//! One change to many links, and its result as people read it.

use crate::{
    args::listing::Selection,
    client::Client,
    commands::{changes, print, text},
    progress::counted,
};
use anyhow::{Result, ensure};
use serde_json::{Value, json};

pub fn edit(client: &Client, selection: Selection, mut change: Value, json: bool) -> Result<()> {
    change["where"] = json!({});
    for (name, value) in selection.criteria {
        ensure!(
            change["where"].get(&name).is_none(),
            "--where names {name} twice; several tags go with commas"
        );
        change["where"][name] = value.into();
    }
    change["dry_run"] = selection.dry_run.into();
    report(&client.call("PATCH", "bulk", &change)?, selection.dry_run, json)
}

/// Fails if any link has stayed as it was though it should have changed.
pub fn report(result: &Value, is_dry_run: bool, json: bool) -> Result<()> {
    let count = |name: &str| result[name].as_u64().unwrap_or(0);
    let listed = result["changes"].as_array().map(Vec::as_slice).unwrap_or_default();
    let mut out = String::new();
    for link in listed {
        out += &format!("~ {}\n{}", text(&link["short_url"]), changes::fields(&link["fields"]));
    }
    if let Some(more @ 1..) = count("changed").checked_sub(listed.len() as u64) {
        out += &format!("… and {more} more\n");
    }
    let verb = if is_dry_run { "would change" } else { "changed" };
    out += &format!(
        "{verb} {}, and left {} as they were",
        counted(count("changed"), "link"),
        count("unchanged")
    );
    print(json, result, out)?;
    for link in result["refused"].as_array().into_iter().flatten() {
        say!("refused {}: {}", text(&link["short_url"]), text(&link["reason"]));
    }
    ensure!(count("failed") == 0, "{} could not be changed", counted(count("failed"), "link"));
    Ok(())
}
