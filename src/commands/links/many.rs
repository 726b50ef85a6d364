//! One change to many links, and its result as people read it.

use crate::{
    args::listing::Selection,
    client::Client,
    commands::changes,
    output::{print, text},
    progress::counted,
};
use anyhow::{Result, ensure};
use serde_json::{Value, json};

pub fn check_choice(codes: &[String], all: bool, selection: &Selection) -> Result<()> {
    let has_criteria = !selection.criteria.is_empty() || selection.domain.is_some();
    ensure!(
        all || has_criteria || !codes.is_empty(),
        "say which links: give codes, --where, --domain or --all"
    );
    let is_url = |code: &String| code.contains("://");
    ensure!(
        !codes.iter().any(is_url),
        "this takes codes, and not short URLs; name their domain with --domain"
    );
    Ok(())
}

pub fn edit(client: &Client, selection: Selection, mut change: Value, json: bool) -> Result<()> {
    change["where"] = json!({});
    let domain = selection.domain.map(|domain| ("domain".to_owned(), domain));
    for (name, value) in selection.criteria.into_iter().chain(domain) {
        ensure!(
            change["where"].get(&name).is_none(),
            "--where names {name} twice; several tags go with commas"
        );
        change["where"][name] = value.into();
    }
    change["dry_run"] = selection.dry_run.into();
    report(&client.call("PATCH", "bulk", &change)?, json)
}

/// Fails if any link has stayed as it was though it should have changed.
pub fn report(result: &Value, json: bool) -> Result<()> {
    let count = |name: &str| result[name].as_u64().unwrap_or(0);
    let listed = result["changes"].as_array().map(Vec::as_slice).unwrap_or_default();
    let mut out = String::new();
    for link in listed {
        out += &format!("~ {}\n{}", text(&link["short_url"]), changes::fields(&link["fields"]));
    }
    if let Some(more @ 1..) = count("changed").checked_sub(listed.len() as u64) {
        out += &format!("… and {more} more\n");
    }
    let [change, leave] =
        if result["dry_run"] == true { ["would change", "leave"] } else { ["changed", "left"] };
    out += &format!(
        "{change} {}, and {leave} {} unchanged",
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
