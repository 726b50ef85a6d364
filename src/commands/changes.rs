//! The rows that an import or a sync changes, as people read them.

use crate::output::text;
use anyhow::{Context, Result};
use carom_link::Refusal;
use carom_loader::{Input, Observer, Origin};
use serde_json::Value;
use std::fmt::Write;

/// Where a row has come from, given its line in the request, which control counts from 1.
pub fn origin(origins: &[Origin], line: &Value) -> Option<Origin> {
    origins.get((line.as_u64()? as usize).checked_sub(1)?).copied()
}

/// The rows that control has refused.
pub fn refusals(result: &Value, origins: &[Origin]) -> Result<Vec<(Origin, Refusal)>> {
    let rows = result["refused"].as_array().map(Vec::as_slice).unwrap_or_default();
    let refusal = |row: &Value| {
        let origin =
            origin(origins, &row["line"]).context("control refused a row that was not sent")?;
        Ok((origin, Refusal::new(text(&row["reason"]))))
    };
    rows.iter().map(refusal).collect()
}

/// Tells `observer` of each, in the order of the files.
pub fn report(mut refusals: Vec<(Origin, Refusal)>, inputs: &[Input], observer: &impl Observer) {
    refusals.sort_by_key(|(origin, _)| *origin);
    for (origin, refusal) in refusals {
        observer.problem(origin.problem(inputs, refusal));
    }
}

/// Gives each row of an answer the file and the line that `place` makes of the line that was sent.
pub fn placed(mut result: Value, place: impl Fn(&Value) -> Option<(String, u64)>) -> Value {
    for list in ["changes", "refused"] {
        for row in result.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
            let (file, line) = place(&row["line"]).unzip();
            row["file"] = file.into();
            row["line"] = line.into();
        }
    }
    result
}

/// One line for each row, and one for each member that changes. There are `total` such rows.
pub fn lines(changes: &Value, total: u64) -> String {
    let rows = changes.as_array().map(Vec::as_slice).unwrap_or_default();
    let mut out = String::new();
    for row in rows {
        let sign = match row["action"].as_str() {
            Some("add") => '+',
            Some("remove") => '-',
            _ => '~',
        };
        let place = row["file"]
            .as_str()
            .map(|_| format!("  ({}, line {})", text(&row["file"]), row["line"]));
        let _ = writeln!(
            out,
            "{sign} {} → {}{}",
            text(&row["source"]),
            text(&row["summary"]),
            place.unwrap_or_default()
        );
        out += &fields(&row["fields"]);
    }
    if let Some(more @ 1..) = total.checked_sub(rows.len() as u64) {
        let _ = writeln!(out, "… and {more} more");
    }
    out
}

/// One indented line for each member that changes.
pub fn fields(fields: &Value) -> String {
    let mut out = String::new();
    for field in fields.as_array().into_iter().flatten() {
        let [from, to] = ["from", "to"]
            .map(|side| if field[side].is_null() { "(none)".into() } else { text(&field[side]) });
        let change = if from == to { "changes".into() } else { format!("{from} → {to}") };
        let _ = writeln!(out, "    {}: {change}", text(&field["name"]));
    }
    out
}
