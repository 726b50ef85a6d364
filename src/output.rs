//! A command's result on standard output, for people or as JSON.

use crate::terminal;
use anyhow::Result;
use serde_json::Value;
use std::{fmt::Display, io::Write};

/// A longer cell is shown whole, but does not widen its column.
const COLUMN_CHARS_MAX: usize = 60;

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
    let mut lines = Vec::new();
    for (name, value) in object.as_object().into_iter().flatten() {
        let value = text(value);
        if !value.is_empty() {
            lines.push(format!("{:16} {value}", name.replace('_', " ")));
        }
    }
    lines.join("\n")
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
    let mut lines: Vec<Vec<String>> = vec![header];
    for row in rows.as_array().into_iter().flatten() {
        lines.push(names.iter().map(|&name| text(&row[name])).collect());
    }
    let width = |column: usize| {
        let longest = lines.iter().map(|line| line[column].chars().count()).max();
        longest.unwrap_or(0).min(COLUMN_CHARS_MAX)
    };
    let widths: Vec<_> = (0..names.len()).map(width).collect();
    let align = |line: &Vec<String>| {
        line.iter()
            .zip(&widths)
            .map(|(cell, &width)| format!("{cell:width$}  "))
            .collect::<String>()
    };
    lines.iter().map(|line| align(line).trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}
