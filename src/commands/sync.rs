//! `carom sync`

use super::changes;
use crate::{
    args::api::Sync,
    client::{Client, with_query},
    output::{columns, print, text},
    progress::{self, Progress, counted},
};
use anyhow::{Result, bail};
use carom_loader::{Batch, Options};
use serde_json::{Value, json};

const BYTES_MAX: usize = 32 << 20;

pub fn run(client: &Client, args: &Sync, json: bool) -> Result<()> {
    let Some(set) = &args.set else { return list(client, json) };
    let flags = [
        ("dry_run", args.dry_run),
        ("allow_removal", args.allow_removal),
        ("adopt", args.adopt),
        ("skip_bad", args.skip_bad),
    ];
    let parameters = flags.map(|(name, is_set)| (name, is_set.then_some("true")));
    let path = format!("sets/{}", crate::client::encode(set).to_string().replace("%2E", "."));
    let mut result = if args.rollback {
        let result =
            client.patiently("POST", &with_query(&format!("{path}/rollback"), &parameters), b"")?;
        for row in result["refused"].as_array().into_iter().flatten() {
            say!("error: {}", text(&row["reason"]));
        }
        changes::placed(result, |_| None)
    } else {
        send(client, args, &with_query(&path, &parameters))?
    };
    result["dry_run"] = args.dry_run.into();
    print(json, &result, describe(&result, set, args.dry_run))?;
    match result["held_back"].as_str() {
        Some(why) => bail!("nothing was changed: {}", text(&why.into())),
        None => Ok(()),
    }
}

fn send(client: &Client, args: &Sync, path: &str) -> Result<Value> {
    // If control is away or refuses the key, say so before the files are read, which can take long.
    client.patiently("GET", "sets", b"")?;
    let inputs = args.files.inputs();
    let (summaries, result) = Progress::during(&inputs, args.skip_bad, |progress| {
        let options = Options { invent_codes: true, ..args.files.options() };
        let mut staged =
            carom_loader::stage(&inputs, &std::env::temp_dir(), &options, args.skip_bad, progress)?;
        let Batch { lines, origins } =
            staged.next_batch(usize::MAX, BYTES_MAX + 1)?.unwrap_or_default();
        if lines.len() > BYTES_MAX {
            bail!(
                "a set may have {} MiB of links\n  help: split the files among several sets, or use `carom import`",
                BYTES_MAX >> 20
            );
        }
        let placed = with_places(&lines, origins.iter().map(|origin| origin.place(&inputs)));
        if placed.len() > BYTES_MAX {
            say!("note: the set is too large for `carom explain` to know its files and lines");
        }
        let body = if placed.len() > BYTES_MAX { &lines } else { &placed };
        let result = client.patiently("PUT", path, body)?;
        changes::report(changes::refusals(&result, &origins)?, &inputs, progress);
        let place = |line: &Value| Some(changes::origin(&origins, line)?.place(&inputs));
        anyhow::Ok((staged.built.inputs, changes::placed(result, place)))
    })?;
    progress::describe(&summaries);
    Ok(result)
}

/// Adds to each of the JSON Lines where it has come from, which control keeps for `carom explain`.
fn with_places(lines: &[u8], places: impl Iterator<Item = (String, u64)>) -> Vec<u8> {
    let mut placed = Vec::new();
    for (object, (file, line)) in lines.split_inclusive(|&byte| byte == b'\n').zip(places) {
        let members = object.strip_prefix(b"{").expect("each line is an object");
        placed
            .extend(format!("{{\"synced_from\":{},", json!({"file": file, "line": line})).bytes());
        placed.extend(members);
    }
    placed
}

fn describe(result: &Value, set: &str, is_dry_run: bool) -> String {
    let count = |name: &str| result[name].as_u64().unwrap_or(0);
    let counts = ["added", "changed", "removed", "moved", "unchanged"].into_iter();
    let counts = counts
        .filter(|name| *name != "moved" || count(name) > 0)
        .map(|name| format!("{} {name}", count(name)));
    let counts = Vec::from_iter(counts).join(", ");
    let listed = count("added") + count("changed") + count("removed");
    let version = count("version");
    let verdict = if is_dry_run {
        format!("dry run, nothing was changed: {counts}")
    } else if !result["held_back"].is_null() {
        format!("held back: {counts}")
    } else if listed + count("moved") == 0 {
        format!("{set} is at version {version}, and nothing changed: {counts}")
    } else {
        format!("{set} is at version {version}: {counts}")
    };
    let pace = if result["is_atomic"] == false {
        "\nit is too large for one step, so visitors see it arrive in parts"
    } else {
        ""
    };
    let outside = match count("outside") {
        0 => String::new(),
        rows => format!(
            "\nthe links of {} were there already, and stay outside the set; --adopt takes them in",
            counted(rows, "row")
        ),
    };
    format!("{}{verdict}{pace}{outside}", changes::lines(&result["changes"], listed))
}

fn list(client: &Client, json: bool) -> Result<()> {
    let answer = client.get("sets")?;
    let row = |set: &Value| {
        let versions = set["versions"].as_array().cloned().unwrap_or_default();
        let mut row = versions.last().cloned().unwrap_or_else(|| json!({}));
        row["set"] = set["name"].clone();
        row["kept"] = counted(versions.len() as u64, "version").into();
        row
    };
    let rows: Value = answer["sets"].as_array().into_iter().flatten().map(row).collect();
    print(json, &answer, columns(&rows, &["set", "version", "links", "synced_at", "kept"]))
}
