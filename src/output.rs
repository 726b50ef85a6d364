//! A command's result on standard output, for people or as JSON.

use crate::terminal;
use anyhow::Result;
use serde_json::Value;
use std::{fmt::Display, io::Write};

/// Prints a command's result, for people or as one JSON document.
pub fn print(json: bool, document: &Value, text: impl Display) -> Result<()> {
    let result = if json { format!("{document:#}") } else { text.to_string() };
    Ok(writeln!(std::io::stdout(), "{}", terminal::lines(&result))?)
}

/// The same for one page of a list. People also hear how to get the next.
pub fn print_page(json: bool, page: &Value, text: impl Display) -> Result<()> {
    print(json, page, text)?;
    if let Some(cursor) = page["next_cursor"].as_str().filter(|_| !json) {
        say!("there are more: pass --cursor {}", terminal::value(cursor));
    }
    Ok(())
}

/// An object's members that are set, one on each line.
pub fn members(object: &Value) -> String {
    let all = object
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, value)| (name.replace('_', " "), text(value)));
    let lines = all
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| format!("{name:16} {value}"));
    Vec::from_iter(lines).join("\n")
}

/// A value for a terminal: without quotes, and on one line.
pub fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => terminal::value(text),
        Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(", "),
        other => terminal::value(&other.to_string()),
    }
}

/// These members of each object in `rows`, aligned under their names.
pub fn columns(rows: &Value, names: &[&str]) -> String {
    let header = names.iter().map(|name| name.replace('_', " ").to_uppercase()).collect();
    let cells = rows
        .as_array()
        .into_iter()
        .flatten()
        .map(|row| names.iter().map(|&name| text(&row[name])).collect());
    let lines: Vec<Vec<String>> = std::iter::once(header).chain(cells).collect();
    let widths: Vec<_> = (0..names.len())
        .map(|at| lines.iter().map(|line| line[at].chars().count()).max().unwrap_or(0).min(60))
        .collect();
    let align = |line: &Vec<String>| {
        line.iter()
            .zip(&widths)
            .map(|(cell, &width)| format!("{cell:width$}  "))
            .collect::<String>()
    };
    lines.iter().map(|line| align(line).trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}
